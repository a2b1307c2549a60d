-- Parameters that several variants share, and ways to put tables of them together.
local parameters = {}

---Stores that bypass a CPU's caches: a gain beyond the cache, a loss within it.
---@type Parameter
parameters.streaming = {
  summary = "1 for stores that bypass the cache, on CPU devices",
  maximum = 1,
  try = function(_, device) return device.cache_hints and { 0, 1 } or { 0 } end,
  default = function(problem, device)
    local bytes = 1.0 * problem.length_bound * problem.slices_bound * (problem.src.size + problem.dst.size)
    return device.cache_hints and bytes >= device.cache_bytes and 1 or 0
  end,
}

---@param summary string
---@param try integer[]|fun(problem: Problem, device: Device): integer[]
---@param default integer
---@return Parameter
function parameters.delay(summary, try, default)
  return { summary = summary, try = try, default = default, maximum = 1000000, recompiles = false }
end

---A parameter that is not worth searching.
---@param value integer|string
---@return Parameter
function parameters.fixed(value) return { try = { value }, default = value } end

---A field that is either a value or a function that gives one.
---@param field any
---@param problem Problem
---@param device Device
---@param config? table
---@return any
function parameters.evaluate(field, problem, device, config)
  if type(field) == "function" then return field(problem, device, config) end
  return field
end

---A copy of a parameter, or of a table of them, with more fields or other ones.
---@param base table
---@param more table
---@return table
function parameters.extend(base, more)
  local all = {}
  for _, fields in ipairs { base, more } do
    for name, value in pairs(fields) do all[name] = value end
  end
  return all
end

---A variant has the same parameters everywhere, but the values worth having may differ. On devices
---that pass `test`, those named in `instead` take their default, `try` and `recompiles` from there.
---@param base table<string, Parameter>
---@param test fun(device: Device): boolean
---@param instead table<string, Parameter>
---@return table<string, Parameter>
function parameters.where(base, test, instead)
  local all = {}
  for name, usual in pairs(base) do
    local function either(field)
      return function(problem, device, config)
        local parameter = test(device) and instead[name] or usual
        return parameters.evaluate(parameter[field], problem, device, config)
      end
    end
    all[name] = parameters.extend(usual,
      { default = either("default"), try = either("try"), recompiles = either("recompiles") })
  end
  return all
end

return parameters
