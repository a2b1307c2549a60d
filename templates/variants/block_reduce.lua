-- ak_reduce: the fold that a scan along slices begins with, and nothing after it.
local slices = require("layers.slices")
local sizes = require("sizes")

---@type Variant
return {
  contract = 1,
  operation = "reduce",
  takes = "any",
  summary = "Folds each slice, in parts if there are few",
  reproducible = true,
  params = require("layers.slice_settings").params,
  reject = slices.reject,

  build = function(k, problem, config)
    local walker = slices.walker(k)
    if config.strategy ~= "split" then
      slices.launch(k, "fold_slices", walker, {
        scans = false,
        deliver = function(views, _, total) return ("ak_store_total(%s, %s);"):format(views, total) end,
      })
      return
    end
    k.launch {
      name = "join_parts", groups = sizes.cdiv(problem.slices, config.block_size), threads = config.block_size,
      args = slices.split(k, walker),
      body = [[
        const int64_t slice = ak_group() * ${block_size} + ak_thread();
        if (slice >= io->slices) return;
        ak_views row = ak_slice(io, slice);
        ak_store_total(&row, ak_fold_parts(io, totals, slice, parts));
      ]],
    }
  end,
}
