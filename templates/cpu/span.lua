-- One thread working alone through a span: the elements from k to before end.
--
-- It goes in steps, which are of packs where there are any. A fold groups its operands the same way
-- whether it runs alone or beside a scan, so any worker that folds a span gets the same bits. Where spans
-- nest, those are also the bits with which its scan would end, but for the prefix.
local hints = require("cpu.hints")
local pack = require("cpu.pack")
local prefix = require("kit.prefix")

local span = {}

-- The steps define two states, ak_folding and ak_running, and for each how to begin, step and end.
-- Beginning may take the first element, and so move k. The first four definitions here serve steps that lack their own.
local SPANS = [[
  typedef T ak_folding;
  typedef ak_prefix ak_running;
  #define ak_fold_end(io, sum) (sum)
  #define ak_scan_end(sum) (sum)

  AK_FUNCTION ak_prefix ak_scan_one(ak_views *io, int64_t k, ak_prefix before) {
      const ak_prefix after = ak_extended(before, true, ak_element(io, k));
      ak_put(io, k, ak_reached(before), ak_reached(after));
      return after;
  }

  AK_FUNCTION T ak_fold_rest(ak_views *io, int64_t k, int64_t end, ak_folding sum) {
      ${unroll}
      for (; k + ${step} <= end; k += ${step}) {
          ${prefetches}
          sum = ak_fold_step(io, k, sum);
      }
      T total = ak_fold_end(io, sum);
      ${fold_tail}
      return total;
  }

  AK_FUNCTION void ak_scan_rest(ak_views *io, int64_t k, int64_t end, ak_running carry) {
      ${unroll}
      for (; k + ${step} <= end; k += ${step}) {
          ${prefetches}
          carry = ak_scan_step(io, k, carry);
      }
      ak_prefix running = ak_scan_end(carry);
      ${scan_tail}
      ${total}
  }

  AK_FUNCTION T ak_fold_span(ak_views *io, int64_t k, int64_t end) {
      const ak_folding sum = ak_fold_begin(io, &k, end);
      return ak_fold_rest(io, k, end, sum);
  }

  AK_FUNCTION void ak_scan_after(ak_views *io, int64_t k, int64_t end, ak_prefix prefix) {
      const ak_running carry = ak_scan_begin(io, &k, end, prefix);
      ak_scan_rest(io, k, end, carry);
  }

  // `before` is all that precedes the span, and is ignored if it begins at 0.
  AK_FUNCTION void ak_scan_span(ak_views *io, int64_t first, int64_t end, T before) {
      ak_scan_after(io, first, end, ${of_part});
  }

  // Scans one span, which is in the cache, while folding the next, which is not; so reads and
  // writes are in flight together, as in a copy. Either may be the empty span from 0 to 0.
  // Towards the end it prefetches from `leap` further on, where the span after those begins.
  AK_FUNCTION T ak_scan_and_fold(ak_views behind, int64_t first, int64_t end, ak_prefix prefix,
                                 ak_views *io, int64_t k, int64_t next_end, int64_t leap) {
      ak_running carry = ak_scan_begin(&behind, &first, end, prefix);
      ak_folding sum = ak_fold_begin(io, &k, next_end);
      int64_t steps = ak_min(end - first, next_end - k) / ${step};
      @if streams
      // Every instruction in this loop costs time, so it has none of the tests of the next.
      if (ak_can_stream_along(&behind, first))
          for (; steps > ${lead} / ${step}; steps--, first += ${step}, k += ${step}) {
              ${prefetches}
              sum = ak_fold_step(io, k, sum);
              carry = ak_stream_step(&behind, first, carry);
          }
      @end
      for (; steps > 0; steps--, first += ${step}, k += ${step}) {
          const int64_t soon = k < next_end - ${lead} ? k : k + leap;
          ${prefetches_soon}
          sum = ak_fold_step(io, k, sum);
          carry = ak_scan_step(&behind, first, carry);
      }
      ak_scan_rest(&behind, first, end, carry);
      return ak_fold_rest(io, k, next_end, sum);
  }
]]

---@param k Kit
---@param tile? integer
---@return integer step the elements in one
---@return boolean? streams
local function install_steps(k, tile)
  local problem, lanes = k.problem, pack.lanes(k)
  if problem.compacts then return require("cpu.findall_steps")(k) end
  if problem.in_sequence then
    if problem.op.name == "recurrence" then
      local step, streams = require("cpu.recurrence_steps")(k)
      if step then return step, streams end
    end
    return require("cpu.scalar_steps").install(k, false)
  end
  if lanes > 1 and problem.length_bound >= 2 * lanes then return require("cpu.pack_steps")(k, tile) end
  if problem.keeps_ends and problem.length_bound > 32 and problem.value.size <= 16 then
    return require("cpu.end_steps")(k)
  end
  -- A running extreme seldom changes, so its branches are foreseen. Those between neighbours would not be.
  local in_fours = tile ~= nil and hints.is_small(problem.acc) and not problem.view.indices
  return require("cpu.scalar_steps").install(k, in_fours)
end

---Defines ak_fold_span, ak_scan_span, ak_scan_after and ak_scan_and_fold.
---@param k Kit
---@param tile? integer the length of the spans, if they are tiles; otherwise an operator without packs is applied
---strictly in sequence
function span.install(k, tile)
  local problem, step, streams = k.problem, install_steps(k, tile)
  prefix.reserve(k, 1)
  local function prefetches(index)
    local at = { io = "io", k = index, dense = "dense_along", backward = problem.reverse }
    return step > 1 and hints.prefetch(k, at, step)
  end
  k.define(SPANS, {
    step = step, lead = hints.lead(problem) // problem.src.size, of_part = prefix.of_part("before"),
    unroll = step == 1 and hints.unrolls(problem.length_bound, problem.acc) and "#pragma unroll",
    prefetches = prefetches("k"), prefetches_soon = prefetches("soon"), streams = streams == true,
    fold_tail = step > 1 and "for (; k < end; k++) total = ak_combine(total, ak_element(io, k));",
    scan_tail = step > 1 and "for (; k < end; k++) running = ak_scan_one(io, k, running);",
    total = k.has_total and "if (end == io->length) ak_store_total(io, ak_reached(running));",
  })
end

return span
