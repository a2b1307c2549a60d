-- ak_reduce: the fold that a scan along slices begins with, and nothing after it.
local block_scan = require("layers.block_scan")
local slices = require("layers.slices")
local sizes = require("sizes")

local JOIN_BY_THREADS = [[
  const int64_t slice = ak_group() * ${block_size} + ak_thread();
  if (slice >= io->slices) return;
  ak_views row = ak_slice(io, slice);
  ak_store_total(&row, ak_fold_parts(io, totals, slice, parts));
]]

local JOIN_BY_BLOCKS = [[
  const int64_t slice = ak_group(), share = (parts + ${block_size} - 1) / ${block_size}, first = ak_thread() * share;
  const int threads = (int)((parts + share - 1) / share);
  if (first < parts)
      sums[ak_thread()] = ak_fold_parts(io, totals + first * io->slices, slice, ak_min(share, parts - first));
  ak_block_scan(sums, threads);
  ak_views row = ak_slice(io, slice);
  if (ak_thread() == 0) ak_store_total(&row, sums[threads - 1]);
]]

---The most totals that one thread of a GPU joins as quickly as a block would.
local FEW_PARTS = 16

---@type Variant
return {
  operation = "reduce",
  takes = "any",
  summary = "Folds each slice, in parts if there are few",
  reproducible = true,
  params = require("layers.slice_settings").params,
  reject = slices.reject,
  in_sequence = slices.in_sequence,
  keeps_map = slices.keeps_map,

  build = function(k, problem, config, device)
    local walker = slices.walker(k)
    if not slices.are_split(k) then
      slices.launch(k, "fold_slices", walker, {
        scans = false,
        deliver = function(views, _, total) return ("ak_store_total(%s, %s);"):format(views, total) end,
      })
      return
    end
    local split, most_parts = slices.split(k, walker)
    local threads = config.block_size
    if device.kind == "gpu" and most_parts > FEW_PARTS and threads * problem.acc.size <= device.shared_bytes then
      block_scan.install(k)
      k.launch { name = "join_parts", groups = problem.slices, threads = threads, args = split,
        shared = { sums = threads }, body = JOIN_BY_BLOCKS }
    else
      k.launch { name = "join_parts", groups = sizes.cdiv(problem.slices, threads), threads = threads, args = split,
        body = JOIN_BY_THREADS }
    end
  end,
}
