-- NumPy's .npy files: a magic string, a version, the header's length, the header, the elements. An array is as in
-- bridge/arrays.c, and a fault is the end of a sentence about the file.
local aktune = require("aktune")
local words = require("cli.words")

local npy = {}

npy.OTHER_FORMATS = [[
aktune scan reads and writes only NumPy's .npy files; it also takes numbers from --values 1,2,3, ]] .. [[
and prints them if there is no -o.
For CSV, text and other formats, use the Python package (docs/python.md):
  sums = akscan.cumsum(numpy.loadtxt("in.csv", delimiter=","), axis=0)
  numpy.savetxt("out.csv", sums, delimiter=",")]]

local MAGIC, LONGEST_HEADER, ALIGNMENT = "\x93NUMPY", 1 << 20, 64
local NATIVE_ORDER = ("I2"):pack(1) == "\1\0" and "<" or ">"
local TYPES = { b1 = "bool", i1 = "i8", i2 = "i16", i4 = "i32", i8 = "i64", u1 = "u8", u2 = "u16", u4 = "u32",
  u8 = "u64", f2 = "f16", f4 = "f32", f8 = "f64", c8 = "c64", c16 = "c128" }
local REFUSALS = { -- by the pattern of a type's code
  ["^O"] = "holds an object array; convert it with .astype() to a numeric type",
  ["^[SU]"] = "holds strings, which cannot be scanned",
  ["^[Mm]"] = "holds datetime or timedelta values; save array.view('int64') instead",
  ["^V"] = "holds a structured or void array; save one numeric field of it",
  ["^[fc]"] = "holds long doubles; convert them to float64 or complex128",
}

---@param text string a Python dictionary
---@return table|string # an array with no elements yet, or a fault
function npy.parse_header(text)
  local rest = text:gsub("%s+", " "):gsub(" ?([{}(),:]) ?", "%1"):gsub('"', "'"):gsub(",?}$", ",}")
  local function take(key, pattern)
    local before, value, after = rest:match(("^(.-)'%s':%s,(.*)"):format(key, pattern))
    if value then rest = before .. after end
    return value
  end
  if rest:find("'descr':%[") then return REFUSALS["^V"] end
  local descr, order, axes = take("descr", "'([^']+)'"), take("fortran_order", "(%a+)"), take("shape", "%(([^():]*)%)")
  if rest ~= "{}" or not (descr and axes) or order ~= "True" and order ~= "False" then return "has a damaged header" end
  local byte_order, code = descr:match("^([<>]?)[|=]?(.*)")
  for pattern, refusal in pairs(REFUSALS) do
    if not TYPES[code] and code:find(pattern) then return refusal end
  end
  if not TYPES[code] then return "has an unknown dtype in its header" end
  local shape = {}
  for word in axes:gmatch("([^,]*),?") do
    local digits = word:match("^(%d+)L?$") -- Python 2 wrote the L.
    if not digits and axes ~= "" then return "has a damaged shape in its header" end
    shape[#shape + 1] = digits and words.size(digits)
  end
  if #shape > words.MOST_AXES then return "has a rank above the limit of 8 axes" end
  if not words.fits(shape) then return "has a shape that is too large, past 2^58 elements" end
  return { type = TYPES[code], shape = shape, is_fortran = order == "True",
    is_swapped = byte_order ~= "" and byte_order ~= NATIVE_ORDER }
end

---@param array table in C order, of any built-in type but bf16
---@return string
function npy.format_header(array)
  local size = aktune.bytes_of({ type = array.type, shape = {} })
  return ("{'descr': '%s%.1s%d', 'fortran_order': False, 'shape': (%s%s), }"):format(size == 1 and "|" or NATIVE_ORDER,
    array.type, size, table.concat(array.shape, ", "), #array.shape == 1 and "," or "")
end

---@param take fun(count: integer): string
---@return table|string # as from parse_header
local function read_header(take)
  local start, cut_off = take(#MAGIC + 2), "is cut off (truncated) within its header"
  if start == "" then return "is empty" end
  if start:find("^PK\3\4") then return "is a zip archive, such as .npz or .xlsx; save the one array with numpy.save" end
  if start:sub(1, #MAGIC) ~= MAGIC:sub(1, #start) then return "is not a .npy file. " .. npy.OTHER_FORMATS end
  if #start < #MAGIC + 2 then return cut_off end
  local format = ({ ["\1\0"] = "<I2", ["\2\0"] = "<I4", ["\3\0"] = "<I4" })[start:sub(-2)]
  if not format then return "has a format version other than 1.0, 2.0 or 3.0" end
  local field = take(format:packsize())
  if #field < format:packsize() then return cut_off end
  local length = format:unpack(field)
  if length > LONGEST_HEADER then return "has a header past the limit of 1 MiB" end
  local text = take(length)
  return #text < length and cut_off or npy.parse_header(text)
end

---@param file file*
---@param take fun(count: integer): string
---@param array table
---@return string? fault
local function read_elements(file, take, array)
  local cut_off = "is cut off (truncated): it has less data than its shape needs"
  local here, size = file:seek(), file:seek("end") -- A pipe tells neither.
  if here and size and file:seek("set", here) + aktune.bytes_of(array) > size then return cut_off end
  if not pcall(aktune.allocate, array) then return "does not fit in memory" end
  local is_whole = aktune.read_elements(array, file, array.is_swapped)
  return take(1) ~= "" and "has more data than its shape needs" or not is_whole and cut_off or nil
end

---@param path string
---@return table? array, string? failure
function npy.read(path)
  local file <close>, failure = io.open(path, "rb")
  if not file then return nil, "cannot read " .. failure end
  local function take(count)
    local bytes, reason = file:read(count)
    return bytes or reason and error(("cannot read %s: %s"):format(path, reason), 0) or ""
  end
  local array = read_header(take)
  local fault = type(array) == "string" and array or read_elements(file, take, array --[[@as table]])
  if fault then return nil, path .. " " .. fault end
  return array --[[@as table]]
end

---@param path string
---@param array table
function npy.write(path, array)
  local text = npy.format_header(array)
  text = text .. (" "):rep(-(#MAGIC + 4 + #text + 1) % ALIGNMENT) .. "\n"
  aktune.write_file(path, MAGIC .. "\1\0" .. ("<s2"):pack(text), array)
end

return npy
