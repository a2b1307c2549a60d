-- Scans along axes. Each slice is read and written once, unless it is split: then its parts are
-- folded first, and each is scanned from the total of those before it. Where blocks can wait for
-- each other, split rows take a single pass too.
local parameters = require("parameters")
local persistent = require("layers.persistent")
local read_ahead = require("layers.read_ahead")
local slices = require("layers.slices")

---@param problem Problem
---@param config table
---@param device Device
---@return boolean
local function splits_in_one_pass(problem, config, device)
  return config.strategy == "split" and device.forward_progress and problem.layout ~= "columns"
end

---@type Variant
return {
  contract = 1,
  operation = "scan",
  takes = "axes",
  summary = "Along axes: a thread, warp or block for each slice, a sweep over rows, or a split",
  reproducible = true,
  params = parameters.extend(slices.params, { streaming = parameters.streaming, read_ahead = read_ahead.parameter }),

  reject = function(problem, config, device)
    return (splits_in_one_pass(problem, config, device) and persistent or slices).reject(problem, config, device)
  end,

  build = function(k, problem, config, device)
    if splits_in_one_pass(problem, config, device) then return persistent.build(k) end
    local walker = slices.walker(k)
    local split = config.strategy == "split" and slices.split(k, walker) or nil
    k.define [[
      AK_FUNCTION T ak_nothing(void) {
          const T blank = AK_BLANK;
          return blank;
      }
    ]]
    slices.launch(k, "scan_slices", walker, {
      scans = true,
      prefix = function(slice)
        return split and ("ak_fold_parts(io, totals, %s, part)"):format(slice) or "ak_nothing()"
      end,
    }, split)
  end,
}
