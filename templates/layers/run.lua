-- The thread layer of a staged tile and of a sweep: one thread folds, and later scans, adjacent elements one by one.
local prefix = require("kit.prefix")

local run = {}

-- Unless the kit has its own ak_append, which leaves some work to ak_tidied.
local RUN = [[
  #define ak_append ak_combine
  #define ak_tidied(total) (total)

  AK_FUNCTION T ak_fold_${name}(ak_views *io, int64_t k, int count) {
      T total = ak_load(io, k);
      ${unroll}
      for (int j = 1; j < ${bound}; j++) {
          if (j < count) total = ak_append(total, ak_element(io, k + j));
          if (j % 4 == 3) total = ak_tidied(total);
      }
      return ak_tidied(total);
  }

  AK_FUNCTION void ak_scan_${name}(ak_views *io, int64_t k, int count, ak_prefix prefix) {
      prefix = ak_enter_last(prefix);
      ${unroll}
      for (int at = 0; at < ${bound}; at += ${batch}) {
          // A batch is read together, and stored together, so that compilers make one access of each.
          T items[${batch}];
          ${dst} outputs[${batch}];
          #pragma unroll
          for (int j = 0; j < ${batch}; j++)
              if (at + j < count) items[j] = at + j > 0 ? ak_element(io, k + at + j) : ak_load(io, k);
          #pragma unroll
          for (int j = 0; j < ${batch}; j++) {
              if (at + j >= count) continue;
              const T before = ak_reached(prefix);
              prefix = ak_extended(prefix, at + j > 0 || k > 0, items[j]);
              const T after = ak_reached(prefix);
              @if collects
              outputs[j] = ak_output(io, k + at + j, ${result});
              @else
              ak_put(io, k + at + j, before, after);
              @end
          }
          @if collects
          #pragma unroll
          for (int j = 0; j < ${batch}; j++) *ak_dst_staged(io, k + at + j) = outputs[j];
          @end
      }
      @if has_total
      if (k + count == io->length) ak_store_total(io, ak_reached(prefix));
      @end
  }
]]

-- A whole run gets a copy of the code in which every test is a constant.
local EITHER = [[
  if (count >= ${items}${and_is_even}) {
      ${enter_evenly}
      ${whole};
  } else if (count > 0) {
      ${enter}
      ${part};
  }
]]

---@param k Kit
---@param io string the views of the thread's slice
---@param first string the tile's first element
---@param column string|integer of the slice in the tile
---@return string fold statements that set `total` to that of the `count` elements from row `start` on, if any
---@return string scan statements that store their results, given their prefix `own`
function run.install(k, io, first, column)
  local problem, items = k.problem, k.config.items_per_thread
  prefix.reserve(k, 1)
  -- On a CPU, unrolling buys nothing but compile time; and a search of the offsets is long code.
  local unrolls = k.device.kind == "gpu" and problem.acc.size <= 64 and items <= 256 and not problem.view.offsets
  local in_vectors = unrolls and problem.is_staged and column == 0 and 16 % problem.src.size == 0
      and items * problem.src.size % 16 == 0
  local with = { dst = problem.dst.c, has_total = k.has_total, batch = 1, collects = false,
    result = k.result("k + at + j == 0", "ak_is_head(io, k + at + j)") }
  k.define(RUN, { name = "run", bound = items, unroll = "#pragma unroll" .. (unrolls and "" or " 1"),
    batch = in_vectors and 16 // problem.src.size or 1,
    collects = in_vectors and problem.stores_each and problem.view.dst.is_staged }, with)
  -- PoCL needs loops whose length is the same in all threads.
  k.define(RUN, { name = "part", bound = k.device.kind == "cpu" and items or "count",
    unroll = "#pragma unroll " .. (unrolls and 4 or 1) }, with)
  local function enter(mask) return ("ak_enter_stage(%s, stage, %s, start, %s, %d)"):format(io, first, column, mask) end
  local is_even = in_vectors or problem.is_staged and (problem.layout == "columns" or problem.is_transposed)
  local function either(call)
    return k.fill(EITHER, {
      items = items, and_is_even = is_even and " && " .. enter(15),
      enter_evenly = problem.is_staged and enter(is_even and 0 or 15) .. ";",
      enter = problem.is_staged and enter(15) .. ";",
      whole = call:format("run", io, first, items),
      part = call:format("part", io, first, ("count < %d ? count : %d"):format(items, items)),
    })
  end
  return either("total = ak_fold_%s(%s, %s + start, %s)"), either("ak_scan_%s(%s, %s + start, %s, own)")
end

return run
