-- aktune scan: scans a NumPy file, or numbers on the command line. An array is as in bridge/arrays.c.
local aktune = require("aktune")
local catalog = require("operations.catalog")
local console = require("cli.console")
local drafts = require("drafts")
local npy = require("cli.npy")
local words = require("cli.words")

local commands = {}

---@param numbers string[]
---@return string
local function natural_type(numbers)
  local widest = "i64"
  for _, text in ipairs(numbers) do
    local word = text:lower():match("^%s*[+-]?(.-)%s*$")
    if word:find("[ij]$") then return "c128" end
    if not (word:find("^%d+$") or word:find("^0x%x+$") or word == "true" or word == "false") then widest = "f64" end
  end
  return widest
end

---@param arguments table
---@return table array
local function read_values(arguments)
  local numbers = arguments.values == "" and {} or words.list(arguments.values)
  local type = words.type("type", arguments.type or natural_type(numbers))
  local array = { type = type, shape = console.insist(words.shape("shape", arguments.shape or tostring(#numbers))) }
  if aktune.bytes_of(array) ~= aktune.bytes_of({ type = type, shape = { #numbers } }) then
    console.misuse("--shape %s does not fit %d values", arguments.shape, #numbers)
  end
  aktune.allocate(array)
  for position, text in ipairs(numbers) do aktune.parse_element(array, position, text, "values") end
  return array
end

---@param arguments table
---@return table array
local function read_file(arguments)
  if arguments.shape then console.misuse("--shape is for --values; a file has a shape of its own") end
  local type = words.type("type", arguments.type)
  local array = assert(npy.read(arguments.operand))
  if type and type ~= array.type then
    console.misuse("%s holds %s, not --type %s; --out-type converts the result", arguments.operand, array.type,
      arguments.type)
  elseif not arguments.output and not arguments.json then
    console.misuse("scan needs -o OUT.npy for the result, or --json to print it")
  end
  return array
end

---By the rule of ak_scan_new.
---@param arguments table
---@param src string
---@return string
local function output_type(arguments, src)
  local option = arguments["out-type"] and "out-type" or arguments.acctype and "acctype"
  if option then return words.type(option, arguments[option]) end
  if arguments.map or arguments.store then
    console.misuse("--map and --store can give any type; say which with --out-type or --acctype")
  end
  local op = not arguments["op-source"] and words.operator(arguments.op or "add")
  if op ~= "add" and op ~= "mul" then return src end
  return src:find("^u") and "u64" or (src:find("^i") or src == "bool") and "i64" or src
end

---@param array table
local function print_text(array)
  local row = array.shape[#array.shape] or 1
  for position = 1, array.count do io.write(aktune.spell(array, position), position % row == 0 and "\n" or " ") end
  if array.count == 0 then print() end
end

---What JSON has no number for is a string.
---@param array table
---@return (number|string)[]
local function list_values(array)
  local values = {}
  for position = 1, array.count do
    local value = aktune.get(array, position)
    local is_number = math.abs(value) < math.huge and not (array.type:find("^c") or array.type == "u64" and value < 0)
    values[position] = is_number and value or aktune.spell(array, position)
  end
  return values
end

---@param arguments table
function commands.scan(arguments)
  local path = arguments.output
  if arguments.operand and arguments.values or not (arguments.operand or arguments.values) then
    console.misuse("scan takes either a file, IN.npy -o OUT.npy, or --values 1,2,3")
  elseif words.names_other_format(path, " npy ") then
    console.misuse("-o %s does not name a .npy file. %s", path, npy.OTHER_FORMATS)
  end
  local src = (arguments.operand and read_file or read_values)(arguments)
  local kind = arguments.heads and "heads" or arguments.keys and "keys" or "offsets"
  local cuts = arguments[kind] and assert(npy.read(arguments[kind]))
  local dst = { type = output_type(arguments, src.type), shape = src.shape }
  if dst.type == "bf16" and path then console.misuse("a .npy file cannot hold bf16; use --out-type f32") end
  assert(pcall(aktune.allocate, dst), ("out of memory for a result of %d bytes"):format(aktune.bytes_of(dst)))
  arguments["out-type"] = dst.type
  local device = assert(aktune.open(arguments.device))
  local draft = drafts.make(catalog.scan, arguments, src.type, src.shape)
  if cuts then draft.note[kind] = { type = cuts.type, shape = cuts.shape } end
  aktune.scan(draft, device.handle, dst, src, cuts, arguments.algorithm)
  aktune.close(device.handle)
  if path then npy.write(path, dst) elseif not arguments.json then print_text(dst) end
  if not arguments.json then return end
  aktune.print_json({ type = dst.type, shape = dst.shape, values = not path and list_values(dst) or nil })
end

return commands
