-- Lays out a custom type as a C compiler would. A layout has an `alignment`, and `bytes` with "x" for each that
-- belongs to a field and "." for padding.
local padding = {}

local MOST_BYTES = 1024 -- of any type
local SIZES = { unsigned = 4, signed = 4, int = 4, char = 1, short = 2, long = 8, bool = 1, float = 4, double = 8,
  int8_t = 1, uint8_t = 1, int16_t = 2, uint16_t = 2, int32_t = 4, uint32_t = 4, int64_t = 8, uint64_t = 8 }

---@param words string a scalar type, or the name of an earlier typedef
---@param typedefs table<string, table>
---@return table? layout
local function named_type(words, typedefs)
  local size = nil
  for word in words:gmatch("%S+") do
    if not SIZES[word] then return typedefs[words:match("^%s*(.-)%s*$")] end
    size = word == "int" and size or SIZES[word]
  end
  return size and { bytes = ("x"):rep(size), alignment = size }
end

---@param bytes string
---@param alignment integer
---@return string
local function aligned(bytes, alignment) return bytes .. ("."):rep(-#bytes % alignment) end

---@param body string what stands between a struct's braces
---@param typedefs table<string, table>
---@return table? layout
local function lay_out(body, typedefs)
  local bytes, alignment = "", 1
  for declaration in body:gsub("%s+$", ""):gmatch("[^;]+") do
    local words, fields = declaration:match("^([%w_%s]+)%f[%w_](.*)")
    local type = words and named_type(words, typedefs)
    if not type then return nil end
    for field in fields:gmatch("[^,]+") do
      local count = 1.0
      for extent in field:gmatch("%b[]") do count = count * (tonumber(extent:sub(2, -2)) or math.huge) end
      if not field:gsub("%b[]", ""):find("^%s*[%w_]+%s*$") or not math.tointeger(count) then return nil end
      if #bytes + count * #type.bytes > MOST_BYTES then return nil end
      bytes, alignment = aligned(bytes, type.alignment) .. type.bytes:rep(count), math.max(alignment, type.alignment)
    end
  end
  return { bytes = aligned(bytes, alignment), alignment = alignment }
end

---The result counts only if its size and alignment are those that the type was defined with.
---@param source string
---@param name string
---@param size integer
---@param alignment integer
---@return string bytes empty if the source is not understood
function padding.find(source, name, size, alignment)
  local rest, typedefs = source:gsub("/%*.-%*/", " "):gsub("//[^\n]*", " "), {}
  while not typedefs[name] do
    local body, defined, after = rest:match("^%s*typedef%s+struct%s*[%w_]*%s*(%b{})%s*([%w_]+)%s*;(.*)")
    local layout = body and lay_out(body:sub(2, -2), typedefs)
    if not body then
      body, defined, after = rest:match("^%s*typedef%s([%w_%s]+)%f[%w_]([%w_]+)%s*;(.*)")
      layout = body and named_type(body, typedefs)
    end
    if not layout then return "" end
    typedefs[defined], rest = layout, after
  end
  return #typedefs[name].bytes == size and typedefs[name].alignment == alignment and typedefs[name].bytes or ""
end

return padding
