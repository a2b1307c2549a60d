-- ak_scan: each element of dst gets a running value.
local combining = require("kit.combining")
local lockstep = require("cpu.lockstep")

---@type Operation
return {
  rereads_carry_in = true,

  untuned = function(problem, device)
    if device.backend == "host" then return "partitioned" end
    if problem.view.groups then return "group_tables" end
    if lockstep.pays(problem, device) then return "lockstep" end
    if problem.layout ~= "whole" then return "slice_scan" end
    return (device.kind == "cpu" or require("layers.persistent").can_run(device)) and "single_pass" or "scan_prefixes"
  end,

  install = function(k) combining(k, { put = "ak_put_results(io, k, k, y);" }) end,
}
