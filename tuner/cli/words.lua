-- The words of the command line as values. A wrong one gets a message that says what was given and what would do, and
-- gives nil, or if it is a name ends aktune; `option` is the one to blame, without dashes.
local console = require("cli.console")

local words = { MOST_AXES = 8 }

local MOST_ELEMENTS, HUGE = 1 << 58, math.maxinteger -- Sizes stop at HUGE, which is then refused as too large.
local MULTIPLIERS = { [""] = 1, k = 1000, m = 1000000, g = 1000000000, t = 1000000000000,
  ki = 1 << 10, mi = 1 << 20, gi = 1 << 30, ti = 1 << 40 }
local SECONDS = { [""] = 1, ms = 1e-3, s = 1, m = 60, min = 60, h = 3600 }
local FORMATS = " csv tsv txt json jsonl yaml xml html htm md npy npz xls xlsx ods parquet feather arrow h5 hdf5 mat"
  .. " pt pkl pdf png svg jpg gz zip "
-- What NumPy, PyTorch or CUB calls one of our types or operators.
local SYNONYMS = " bool_=bool int8=i8 int16=i16 int32=i32 int64=i64 uint8=u8 uint16=u16 uint32=u32 uint64=u64"
  .. " float16=f16 half=f16 bfloat16=bf16 float32=f32 single=f32 float64=f64 double=f64 complex64=c64 complex128=c128"
  .. " sum=add cumsum=add plus=add +=add prod=mul cumprod=mul product=mul multiply=mul *=mul"
  .. " minimum=min cummin=min maximum=max cummax=max bitwise_and=and bitwise_or=or bitwise_xor=xor"
  .. " logsumexp=logaddexp logcumsumexp=logaddexp "

---@param option string
---@param text string in any letter case, or another library's name
---@param names string with spaces between them
---@return string name
function words.choice(option, text, names)
  for name in names:gmatch("%S+") do
    local is_synonym = not text:find("=") and SYNONYMS:find((" %s=%s "):format(text:lower(), name), 1, true)
    if is_synonym or text:lower() == name then return name end
  end
  return console.misuse("--%s: '%s' is unknown; choose from %s", option, text, names)
end

---@param option string
---@param text string|false|nil
---@return any name nil without a text
function words.type(option, text)
  return text and words.choice(option, text, "bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 f16 bf16 c64 c128") or nil
end

---@param text string
---@return string name
function words.operator(text)
  if text:lower() == "ascending" or text:lower() == "descending" then
    console.misuse("--op: '%s' is an order, which only --operation sort takes", text)
  end
  return words.choice("op", text, "add mul min max and or xor logaddexp last")
end

---@param text string
---@param separator string?
---@return string[] # the words between commas, or between such characters
function words.list(text, separator)
  local list = {}
  for word in text:gmatch(separator and "([^" .. separator .. "]*)" or " *([^,]*)") do list[#list + 1] = word end
  return list
end

---@param digits string
---@return integer
function words.size(digits) return math.tointeger(tonumber("0" .. digits)) or HUGE end

---@param a integer
---@param b integer
---@return integer
local function times(a, b) return (b == 0 or a <= HUGE // b) and a * b or HUGE end

---@param base integer
---@param exponent integer
---@return integer
local function power(base, exponent)
  return exponent == 0 and 1 or times(base, power(base, math.min(exponent, 64) - 1))
end

---@param text string such as "1000", "1.5m", "64ki", "1e6" or "2^26"
---@return integer?
local function extent_of(text)
  local base, exponent = text:gsub("%*%*", "^"):match("^(%d+)%^(%d+)$")
  if base then return power(words.size(base), words.size(exponent)) end
  local whole, decimals, suffix = text:match("^(%d+)%.?(%d*)(.*)")
  local multiplier = whole and (MULTIPLIERS[suffix] or suffix:find("^e%d+$") and power(10, words.size(suffix:sub(2))))
  if not multiplier then return nil end
  local fraction, divisor = times(words.size(decimals), multiplier), power(10, #decimals)
  if fraction == HUGE or fraction % divisor ~= 0 then return nil end
  return math.min(times(words.size(whole), multiplier), HUGE - fraction // divisor) + fraction // divisor
end

---Whether the bytes of such an array fit in 63 bits for any built-in type.
---@param shape integer[]
---@return boolean
function words.fits(shape)
  local elements = 1
  for _, extent in ipairs(shape) do elements = times(elements, math.max(extent, 1)) end
  return elements <= MOST_ELEMENTS
end

---@param option string
---@param text string extents joined by "x"; an underscore may part digits, as in 1_000
---@return integer[]?
function words.shape(option, text)
  local shape = {}
  for axis, word in ipairs(words.list(text:lower():gsub("(%d)_%f[%d]", "%1"), "x")) do
    shape[axis] = extent_of(word)
    local fault = not shape[axis] and "is not a shape; write 1000, 20M, 2^26 or 4096x4096"
      or axis > words.MOST_AXES and ("has more than %d axes"):format(words.MOST_AXES)
      or not words.fits(shape) and "is too large; the limit is 2^58 elements"
    if fault then return console.say("--%s: '%s' %s", option, text, fault) end
  end
  return shape
end

---@param option string
---@param text string "90s", "1.5m", "2h", "500ms", or a bare number of seconds
---@return number? seconds positive and finite
function words.duration(option, text)
  local amount, unit = text:lower():match("^(.-[%d.])(%a*)$")
  local seconds = (tonumber(amount or "") or 0) * 1.0 * (SECONDS[unit] or 0)
  if seconds > 0 and seconds < math.huge then return seconds end
  console.say("--%s: '%s' is not a positive duration; write 500ms, 90s, 10m or 2h", option, text)
end

---@param option string
---@param text string
---@param least integer
---@param most integer
---@return integer?
function words.integer(option, text, least, most)
  local value = text:find("^%s*[+-]?%d+$") and math.tointeger(tonumber(text))
  if value and value >= least and value <= most then return value end
  console.say("--%s: '%s' is not an integer from %d to %d", option, text, least, most)
end

---Whether the path ends like a well-known kind of file that is not one of ours. Any other name suits every output.
---@param path string|false
---@param ours string such as " html htm "
---@return boolean
function words.names_other_format(path, ours)
  local ending = (" %s "):format(path and path:lower():match("%.(%w+)$") or "")
  return FORMATS:find(ending) ~= nil and not ours:find(ending)
end

return words
