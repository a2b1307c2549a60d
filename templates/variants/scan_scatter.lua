-- ak_findall: a count of the matches so far, whose store puts each match at its rank. The kit does
-- both, so this is the device's best way to scan a whole array, and no flags are ever stored.
local scan_prefixes = require("variants.scan_prefixes")
local single_pass = require("variants.single_pass")

---@param device Device
---@return Variant
local function scan_for(device)
  return (device.kind == "cpu" or device.forward_progress) and single_pass or scan_prefixes
end

local params = {}
for name, parameter in pairs(single_pass.params) do
  local function from_scan(field)
    return function(problem, device, config)
      local value = (scan_for(device).params[name] or parameter)[field]
      if type(value) == "function" then return value(problem, device, config) end
      return value
    end
  end
  if name ~= "streaming" then
    params[name] = setmetatable({ try = from_scan("try"), default = from_scan("default"), recompiles = from_scan("recompiles") },
      { __index = parameter })
  end
end

---@type Variant
return {
  contract = 1,
  operation = "findall",
  summary = "Counts matches with a scan and stores each at its rank, in the same pass",
  reproducible = true,
  params = params,
  reject = function(problem, config, device) return scan_for(device).reject(problem, config, device) end,
  build = function(k, problem, config, device) scan_for(device).build(k, problem, config, device) end,
}
