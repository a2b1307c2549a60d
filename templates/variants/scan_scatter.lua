-- ak_findall: a count of the matches so far, whose store puts each match at its rank. The kit does
-- both, so this is the device's best way to scan a whole array, and no flags are ever stored.
local parameters = require("parameters")
local persistent = require("layers.persistent")
local scan_prefixes = require("variants.scan_prefixes")
local single_pass = require("variants.single_pass")

---@param device Device
---@return boolean
local function needs_two_passes(device) return device.kind == "gpu" and not persistent.can_run(device) end

---@param device Device
---@return Variant
local function scan_for(device) return needs_two_passes(device) and scan_prefixes or single_pass end

local params = parameters.where(single_pass.params, needs_two_passes, scan_prefixes.params)
params.streaming = nil

---@type Variant
return {
  operation = "findall",
  summary = "Counts matches with a scan and stores each at its rank, in the same pass",
  reproducible = true,
  params = params,
  reject = function(problem, config, device) return scan_for(device).reject(problem, config, device) end,
  build = function(k, problem, config, device) scan_for(device).build(k, problem, config, device) end,
}
