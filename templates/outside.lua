-- Loads a variant from the user's folder into a sandbox, and checks its form.
local contract = require("kit.contract")
local extend = require("parameters").extend
local sorted_pairs = require("text").sorted_pairs
local sources = require("sources")

local VARIANT_FIELDS = { contract = "number", operation = "string", reproducible = "boolean", build = "function",
  summary = "string", takes = "string", backends = "table", params = "table", reject = "function",
  tile_length = "function" }

local PARAMETER_FIELDS = { default = "number or string or function", try = "table or function", summary = "string",
  minimum = "number", maximum = "number", choices = "table", recompiles = "boolean or function",
  by_warps = "boolean" }

---Standard output may hold a result, so this writes to standard error.
---@param ... any
local function say(...)
  local words = table.pack(...)
  for index = 1, words.n do words[index] = tostring(words[index]) end
  sources.say(table.concat(words, "\t", 1, words.n))
end

---All that an outside variant can reach. It gets copies, so that it cannot disturb the kit.
---@return table
local function sandbox()
  local globals = {
    assert = assert, error = error, ipairs = ipairs, pairs = sorted_pairs, print = say, select = select,
    tonumber = tonumber, tostring = tostring, type = type,
    math = extend(math, {}), string = extend(string, {}), table = extend(table, {}),
  }
  globals.math.random, globals.math.randomseed, globals.string.dump = nil, nil, nil
  return globals
end

---@param variant any
---@return string? mistake
local function find_mistake(variant)
  if type(variant) ~= "table" then return "it must return a table" end
  if variant.contract ~= 1 then return "it must have contract = 1, the only one that this version knows" end
  if variant.operation ~= "reduce" and variant.operation ~= "scan" then
    return 'operation must be one of "reduce", "scan"'
  end
  if type(variant.reproducible) ~= "boolean" then return "reproducible must be true or false" end
  if type(variant.build) ~= "function" then return "build must be a function" end
  local mistake = contract.wrong_field(variant, VARIANT_FIELDS, "a variant")
  if mistake then return mistake end
  if not ({ whole = true, axes = true, any = true })[variant.takes or "whole"] then
    return 'takes must be "whole", "axes" or "any"'
  end
  for _, backend in ipairs(variant.backends or {}) do
    if backend ~= "opencl" and backend ~= "cuda" then return 'backends may hold "opencl" and "cuda"' end
  end
  for name, parameter in sorted_pairs(variant.params or {}) do
    if not tostring(name):find("^%l[%l%d_]*$") or type(parameter) ~= "table" or not parameter.default then
      return ("params.%s needs a lower-case name and a table with a default"):format(name)
    end
    mistake = mistake or contract.wrong_field(parameter, PARAMETER_FIELDS, "params." .. name)
  end
  return mistake
end

---@param name string
---@return Variant
return function(name)
  local path = sources.folder .. "/" .. name .. ".lua"
  local source, hash = sources.read(path)
  if not source then error(hash, 0) end
  if source:find("\0") or source:find("^\27") then
    error(path .. ":1: it is not plain text; save it as UTF-8, with no NUL characters", 0)
  end
  local globals, is_copy = sandbox(), false
  function globals.built_in_layers(version)
    globals.setmetatable, is_copy = setmetatable, true
    return (require("copies").open_layers(version))
  end
  local chunk, mistake = load((source:gsub("^\xEF\xBB\xBF", "")), "@" .. path, "t", globals)
  if not chunk then error(mistake, 0) end
  local variant = chunk()
  mistake = not (is_copy and type(variant) == "table") and find_mistake(variant) or nil
  if mistake then error(("%s:1: %s"):format(path, mistake), 0) end
  variant.hash = hash
  if not is_copy then contract.confine(variant, name .. ".lua", source) end
  return variant
end
