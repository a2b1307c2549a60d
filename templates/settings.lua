-- Reads and writes algorithm strings, "scan_prefixes block_size=512", and fills in what they omit.
local catalog = require("catalog")
local evaluate = require("parameters").evaluate
local refuse = require("refuse")
local sizes = require("sizes")
local sorted_pairs = require("text").sorted_pairs

local settings = {}

local MAX_TEXT, MAX_VALUE, MAX_BLOCK = 4096, (1 << 31) - 1, 1024

---@param variant Variant
---@param wanted string
---@return string
local function find_key(variant, wanted)
  local keys = {}
  for key in sorted_pairs(variant.params) do keys[#keys + 1] = key end
  return catalog.among(keys, wanted) or refuse.argument("%s has no setting %s; it has %s", variant.name, wanted,
    #keys > 0 and table.concat(keys, ", ") or "none")
end

---@param key string
---@param parameter Parameter
---@param word string
---@return integer|string
local function read_value(key, parameter, word)
  if parameter.choices then
    return catalog.among(parameter.choices, word)
        or refuse.argument("%s=%s is unknown; try %s", key, word, table.concat(parameter.choices, ", "))
  end
  local least = parameter.minimum or ((key == "block_size" or key == "items_per_thread") and 1 or 0)
  local most = parameter.maximum or MAX_VALUE
  local value = word:find("^%-?%d+$") and math.tointeger(tonumber(word))
  if not value or value < least or value > most then
    refuse.argument("%s=%s is not a whole number from %d to %d", key, word, least, most)
  end
  ---@cast value integer
  if key ~= "block_size" then return value end
  if value > MAX_BLOCK then refuse.argument("block_size=%d is more than %d, the most there is", value, MAX_BLOCK) end
  local lower = sizes.floor_power(value)
  if lower ~= value and not (parameter.by_warps and value % 32 == 0) then
    refuse.argument("block_size=%d is not a power of two%s; try %d or %d", value,
      parameter.by_warps and " or a multiple of 32" or "", lower, 2 * lower)
  end
  return value
end

---@param algorithm string
---@return Variant
---@return table<string, integer|string> given
function settings.parse(algorithm)
  if #algorithm > MAX_TEXT then refuse.argument("algorithm is longer than the limit of %d bytes", MAX_TEXT) end
  local name, rest = algorithm:gsub("[%s,]+", " "):gsub(" ?= ?", "="):match("^ ?(%S*)(.*)$")
  local variant, given = catalog.find(name), {}
  for setting in rest:gmatch("%S+") do
    local word_of_key, word = setting:match("^([^=]+)=(.+)$")
    if not word then refuse.argument('"%s" is not a setting; write key=value', setting) end
    local key = find_key(variant, word_of_key)
    if given[key] then refuse.argument("%s is given twice", key) end
    given[key] = read_value(key, variant.params[key], word)
  end
  return variant, given
end

---Completes `given` with defaults. A default may read other settings, so each is worked out when
---it is first asked for.
---@param variant Variant
---@param given table
---@param problem Problem
---@param device Device
---@return table config
function settings.complete(variant, given, problem, device)
  local config = setmetatable({}, {
    __index = function(self, key)
      local parameter = variant.params[key]
      if not parameter then return nil end
      local value = given[key] or evaluate(parameter.default, problem, device, self)
      self[key] = read_value(key, parameter, tostring(math.tointeger(value) or value))
      return self[key]
    end,
  })
  local complete = {}
  for key in sorted_pairs(variant.params) do complete[key] = config[key] end
  return complete
end

---@param config table
---@param include? fun(key: string): any
---@return string
function settings.spell(config, include)
  local words = {}
  for key, value in sorted_pairs(config) do
    if not include or include(key) then words[#words + 1] = key .. "=" .. value end
  end
  return table.concat(words, " ")
end

return settings
