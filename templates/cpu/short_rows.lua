-- A CPU's walker for many short rows whose results are streamed. One thread takes all of a block's rows.
local hints = require("cpu.hints")
local outlet = require("cpu.outlet")
local sizes = require("sizes")

local LONGEST_ROW, FEWEST_ROWS = 16, 16

local BATCHES = [[
  const int64_t batch = ak_beside(io, 1).dst - io->dst == stop * sizeof *stage ? ${outlet.rows} : 1;
  const int64_t last = ak_min((group + 1) * ${rows}, io->slices);
  for (int64_t slice = group * ${rows}; slice < last; slice += batch) {
      ak_views row = ak_slice(io, slice);
      AK_GLOBAL ${c} *const to = ak_dst_at(&row, 0);
      ${c} *staged = stage, *const full = stage + ak_min(last - slice, batch) * stop;
      for (; staged < full; staged += stop, row = ak_beside(&row, 1)) {
          ${prefetches}
          T before = ak_load(&row, 0), after = before;
          staged[0] = ak_output(&row, 0, ${first_result});
          ${unroll}
          for (int64_t k = 1; k < stop; k++, before = after) {
              after = ak_combine(before, ak_element(&row, k));
              staged[k] = ak_output(&row, k, ${result});
          }
          ${total}
      }
      ak_pour(io, to, stage, (int)(full - stage));
  }
]]

---@param k Kit
---@return Walker? # nil if the problem is of another kind
return function(k)
  local problem, rows = k.problem, k.config.block_size
  local suits = k.config.strategy == "thread" and rows >= FEWEST_ROWS and problem.length_bound <= LONGEST_ROW
      and problem.outer_rank == 1 and problem.stores_each and problem.view.dst.dense_along
  local staging = suits and not problem.reverse and outlet.install(k, problem.length_bound)
  if not staging then return nil end
  local batches = k.fill(BATCHES, {
    outlet = staging, rows = rows, c = problem.dst.c,
    prefetches = hints.prefetch(k, { io = "&row", k = "0", dense = "dense_along" }, 1),
    first_result = k.result("true", "ak_is_head(&row, 0)"), result = k.result("false", "ak_is_head(&row, k)"),
    unroll = hints.unrolls(problem.length_bound, problem.acc) and "#pragma unroll",
    total = k.has_total and "ak_store_total(&row, after);",
  })
  local body = staging.stage .. "\n" .. hints.for_each_count("stop", "end", problem.length_bound, problem.acc, batches)
  return { groups = sizes.cdiv(problem.slices, rows), threads = 1, body = function() return body end }
end
