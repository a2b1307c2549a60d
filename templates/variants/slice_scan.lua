-- Scans along axes. Each slice is read and written once, unless it is split: then its parts are
-- folded first, and each is scanned from the total of those before it.
local slices = require("layers.slices")

local params = slices.parameters()
params.streaming = require("layers.streaming")

---@type Variant
return {
  contract = 1,
  operation = "scan",
  takes = "axes",
  summary = "Along axes: a thread, warp or block for each slice, a sweep over rows, or a split",
  reproducible = true,
  params = params,
  reject = slices.reject,

  build = function(k, _, config)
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
      prefix = function(slice) return split and ("ak_fold_parts(io, totals, %s, part)"):format(slice) or "ak_nothing()" end,
    }, split)
  end,
}
