-- Scans along axes. Each slice is read and written once, unless it is split: then its parts are
-- folded first, and each is scanned from the total of those before it. On a GPU, split rows take a
-- single pass too, and so do split columns where blocks can wait for each other.
local column_pass = require("layers.column_pass")
local parameters = require("parameters")
local persistent = require("layers.persistent")
local read_ahead = require("layers.read_ahead")
local slice_settings = require("layers.slice_settings")
local slices = require("layers.slices")

---@param problem Problem
---@param config table
---@param device Device
---@return boolean
local function is_persistent(problem, config, device)
  return config.strategy == "split" and problem.layout ~= "columns" and device.kind == "gpu"
      and persistent.can_run(device)
end

local params = parameters.extend(slice_settings.params,
  { streaming = parameters.streaming, read_ahead = read_ahead.parameter })

for _, name in ipairs { "items_per_thread", "staging" } do
  params[name] = parameters.extend(params[name], { default = function(problem, device, config)
    local owner = is_persistent(problem, config, device) and persistent or slice_settings
    return parameters.evaluate(owner.params[name].default, problem, device, config)
  end })
end

-- Named with no strategy, it keeps on a GPU to the rule of SliceScan in AcceleratedKernels.jl.
params.strategy = parameters.extend(params.strategy, { default = function(problem, device)
  if device.kind == "gpu" then return problem.more_slices_than_length and "thread" or "block" end
  return parameters.evaluate(slice_settings.params.strategy.default, problem, device)
end })

---@type Variant
return {
  operation = "scan",
  takes = "axes",
  summary = "Along axes: a thread, warp or block for each slice, a sweep over rows, or a split",
  reproducible = true,
  params = params,

  advice = function(problem, device)
    return { strategy = device.kind == "gpu" and slice_settings.gpu_strategy(problem, device) or nil }
  end,

  reject = function(problem, config, device)
    return (is_persistent(problem, config, device) and persistent or slices).reject(problem, config, device)
  end,

  in_sequence = slices.in_sequence,
  keeps_map = slices.keeps_map,

  build = function(k, problem, config, device)
    if is_persistent(problem, config, device) then return persistent.build(k) end
    if config.strategy == "split" and device.forward_progress and column_pass.launch_if_worthwhile(k) then return end
    local walker = slices.walker(k)
    if problem.keeps_map then
      slices.keep_parts(k, walker, true)
      return
    end
    local split = slices.are_split(k) and slices.split(k, walker) or nil
    slices.launch(k, "scan_slices", walker, {
      scans = true,
      prefix = function(slice)
        if not split then return "ak_reached(ak_no_prefix())" end -- It is never combined.
        return ("ak_fold_parts(io, totals, %s, part%s)"):format(slice, split.joined and " * joined" or "")
      end,
    }, split)
  end,
}
