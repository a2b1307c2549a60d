-- One thread working alone through a run of elements, a cache line at a time where there are packs.
--
-- A fold groups its operands the same way whether it runs alone or beside a scan, so any worker
-- that folds a span gets the same bits.
local hints = require("layers.hints")
local pack = require("layers.pack")
local views = require("kit.views")

local span = {}

local FINDALL_STEP = 256

---@param k Kit
---@param step integer
---@return string[]
local function prefetches(k, step)
  return hints.prefetch(k, { io = "io", dense = "dense_along", backward = k.problem.reverse }, step)
end

---@param k Kit
---@param in_fours boolean
local function define_scalar_steps(k, in_fours)
  k.define "typedef T ak_running;"
  k.define "typedef T ak_folding;"
  k.define [[
    AK_FUNCTION T ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
        T sum = AK_BLANK;
        if (*k < end) sum = ak_load(io, (*k)++);
        return sum;
    }
  ]]
  k.define "#define ak_fold_end(io, sum) (sum)"
  k.define [[
    AK_FUNCTION T ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
        if (*k > 0 || end == 0) return prefix;
        const T first = ak_load(io, 0);
        ak_put(io, (*k)++, first, first);
        return first;
    }
  ]]
  k.define "#define ak_first_lane(running) (running)"
  if not in_fours then
    k.define "AK_FUNCTION T ak_fold_step(ak_views *io, int64_t k, T sum) { return ak_combine(sum, ak_element(io, k)); }"
    k.define "#define ak_scan_step ak_scan_one"
    return
  end
  k.define([[
    AK_FUNCTION T ak_fold_step(ak_views *io, int64_t k, T sum) {
        ${prefetches}
        const T ab = ak_combine(ak_element(io, k), ak_element(io, k + 1));
        const T cd = ak_combine(ak_element(io, k + 2), ak_element(io, k + 3));
        return ak_combine(sum, ak_combine(ab, cd));
    }
  ]], { prefetches = prefetches(k, 4) })
  k.define [[
    // A cheap operator is bound by its latency, so only two of these wait for the step before.
    AK_FUNCTION T ak_scan_step(ak_views *io, int64_t k, T before) {
        const T a = ak_element(io, k), ab = ak_combine(a, ak_element(io, k + 1));
        const T c = ak_element(io, k + 2), cd = ak_combine(c, ak_element(io, k + 3));
        const T first = ak_combine(before, a), second = ak_combine(before, ab);
        const T third = ak_combine(second, c), fourth = ak_combine(second, cd);
        ak_put(io, k, before, first);
        ak_put(io, k + 1, first, second);
        ak_put(io, k + 2, second, third);
        ak_put(io, k + 3, third, fourth);
        return fourth;
    }
  ]]
end

---A findall lists the matches of a step without a branch, which no CPU could predict, and then
---stores them.
---@param k Kit
local function define_findall_steps(k)
  local with = { step = FINDALL_STEP, prefetches = prefetches(k, FINDALL_STEP), target = views.element(k.problem.view.dst, "rank") }
  k.define "typedef T ak_running;"
  k.define "typedef T ak_folding;"
  k.define "#define ak_fold_begin(io, k, end) 0"
  k.define "#define ak_scan_begin(io, k, end, prefix) (*(k) == 0 ? 0 : (prefix))"
  k.define "#define ak_fold_end(io, sum) (sum)"
  k.define "#define ak_first_lane(running) (running)"
  k.define([[
    AK_FUNCTION T ak_fold_step(ak_views *io, int64_t k, T sum) {
        ${prefetches}
        for (int j = 0; j < ${step}; j++) sum += ak_element(io, k + j);
        return sum;
    }
  ]], with)
  k.define([[
    AK_FUNCTION T ak_scan_step(ak_views *io, int64_t k, T before) {
        uint8_t matches[${step}];
        int64_t count = 0;
        #pragma unroll 8
        for (int j = 0; j < ${step}; j++) {
            matches[count] = j;
            count += ak_element(io, k + j);
        }
        for (int64_t rank = before; rank < ak_min(before + count, io->capacity); rank++)
            ${target} = ak_output(io, k + matches[rank - before], rank);
        return before + count;
    }
  ]], with)
end

---Built-in operators commute, so each lane keeps a sum of its own.
---@param k Kit
---@param lanes integer
local function define_pack_fold(k, lanes)
  k.define "typedef ak_pack ak_folding;"
  k.define [[
    AK_FUNCTION ak_pack ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
        return ak_keep_first(ak_spread(*k == 0 ? ak_opening(io) : AK_IDENTITY), ak_spread(AK_IDENTITY));
    }
  ]]
  k.define([[
    AK_FUNCTION ak_pack ak_fold_step(ak_views *io, int64_t k, ak_pack sum) {
        ${prefetches}
        return ak_combine_packs(sum, ak_combine_packs(ak_load_along(io, k), ak_load_along(io, k + ${lanes})));
    }
  ]], { lanes = lanes, prefetches = prefetches(k, 2 * lanes) })
  k.define "AK_FUNCTION T ak_fold_end(ak_views *io, ak_pack sum) { return ak_first_lane(ak_last_lanes(ak_scan_pack(sum), sum)); }"
end

---Nothing before the last head counts. So the lanes sum the steps since the last that had a head,
---and only that one is folded in order, at the end.
---@param k Kit
---@param lanes integer
local function define_segment_fold(k, lanes)
  k.define "typedef struct { ak_vector since; int64_t headed; bool opens; } ak_folding;"
  k.define [[
    AK_FUNCTION ak_folding ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
        return (ak_folding){ak_spread(AK_IDENTITY).value, -1, *k == 0};
    }
  ]]
  k.define([[
    AK_FUNCTION ak_folding ak_fold_step(ak_views *io, int64_t k, ak_folding sum) {
        ${prefetches}
        const ak_pack a = ak_load_along(io, k), b = ak_load_along(io, k + ${lanes});
        const union { char${lanes} flags; uint${bits}_t words[${words}]; } heads = {__builtin_convertvector(a.head | b.head, char${lanes})};
        const bool has_head = heads.words[0] | heads.words[${words} - 1];
        const ak_vector more = ak_combine_vectors(sum.since, ak_combine_vectors(a.value, b.value));
        sum.since = (ak_mask)(-has_head) ? ak_spread(AK_IDENTITY).value : more;
        sum.headed = has_head ? k : sum.headed;
        return sum;
    }
  ]], { lanes = lanes, prefetches = prefetches(k, 2 * lanes), bits = math.min(8 * lanes, 64), words = (lanes + 7) // 8 })
  k.define([[
    AK_FUNCTION T ak_fold_end(ak_views *io, ak_folding sum) {
        T total = sum.opens ? ak_opening(io) : AK_IDENTITY;
        for (int j = 0; sum.headed >= 0 && j < ${step}; j++) total = ak_combine(total, ak_element(io, sum.headed + j));
        const ak_pack since = {sum.since, (ak_mask)(0)};
        return ak_combine(total, ak_first_lane(ak_last_lanes(ak_scan_pack(since), since)));
    }
  ]], { step = 2 * lanes })
end

---@param k Kit
---@param lanes integer
local function define_pack_steps(k, lanes)
  local problem = k.problem
  pack.install(k)
  k.define "typedef ak_pack ak_running;"
  if problem.segmented then define_segment_fold(k, lanes) else define_pack_fold(k, lanes) end
  k.define [[
    AK_FUNCTION ak_pack ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
        return ak_spread(*k == 0 ? ak_opening(io) : prefix);
    }
  ]]

  local y = problem.exclusive and "ak_shift_in(after, before)" or "after"
  if problem.segmented then y = y .. ".value" end
  if problem.segmented and problem.exclusive then y = ("x.head ? (ak_vector)((ak_value)%s) : %s"):format(k.start, y) end
  k.define([[
    AK_FUNCTION ak_vector ak_advance(ak_views *io, ak_pack *carry, ak_pack x) {
        const ak_pack before = *carry, alone = ak_scan_pack(x), after = ak_combine_packs(before, alone);
        *carry = ${next};
        return ${y};
    }
  ]], {
    y = y,
    -- Both give the same bits. The second keeps a shuffle out of the chain from pack to pack, which
    -- only pays where combining is cheap.
    next = problem.segmented and "ak_last_lanes(after, after)" or "ak_combine_packs(before, ak_last_lanes(alone, alone))",
  })
  k.define([[
    AK_FUNCTION ak_pack ak_scan_step(ak_views *io, int64_t k, ak_pack carry) {
        const ak_vector a = ak_advance(io, &carry, ak_load_along(io, k));
        const ak_vector b = ak_advance(io, &carry, ak_load_along(io, k + ${lanes}));
        ak_store_along(io, k, a, b);
        return carry;
    }
  ]], { lanes = lanes })
end

---Defines ak_fold_span, ak_scan_span and ak_scan_and_fold. A span is elements k to before end;
---its `prefix` is all that precedes it, and is ignored for a span that begins at 0.
---@param k Kit
---@param may_regroup? boolean otherwise an operator without packs is applied strictly in sequence
function span.install(k, may_regroup)
  local problem = k.problem
  local lanes, step = pack.lanes(k), 1
  if problem.operation == "findall" then
    step = FINDALL_STEP
    define_findall_steps(k)
  elseif lanes > 1 and problem.length_bound >= 2 * lanes then
    step = 2 * lanes
    define_pack_steps(k, lanes)
  else
    step = may_regroup and problem.acc.size <= 16 and 4 or 1
    define_scalar_steps(k, step == 4)
  end
  local with = {
    step = step,
    unroll = step == 1 and problem.length_bound <= hints.MAX_UNROLLED and problem.acc.size <= 16 and "#pragma unroll",
    prefetches = step > 1 and prefetches(k, step),
    total = k.has_total and "if (end == io->length) ak_store_total(io, running);",
  }
  with.fold_tail = step > 1 and "for (; k < end; k++) total = ak_combine(total, ak_element(io, k));"
  with.scan_tail = step > 1 and "for (; k < end; k++) running = ak_scan_one(io, k, running);"

  k.define [[
    AK_FUNCTION T ak_scan_one(ak_views *io, int64_t k, T before) {
        const T after = ak_combine(before, ak_element(io, k));
        ak_put(io, k, before, after);
        return after;
    }
  ]]
  k.define([[
    AK_FUNCTION T ak_fold_rest(ak_views *io, int64_t k, int64_t end, ak_folding sum) {
        ${unroll}
        for (; k + ${step} <= end; k += ${step}) sum = ak_fold_step(io, k, sum);
        T total = ak_fold_end(io, sum);
        ${fold_tail}
        return total;
    }
  ]], with)
  k.define([[
    AK_FUNCTION void ak_scan_rest(ak_views *io, int64_t k, int64_t end, ak_running carry) {
        ${unroll}
        for (; k + ${step} <= end; k += ${step}) {
            ${prefetches}
            carry = ak_scan_step(io, k, carry);
        }
        T running = ak_first_lane(carry);
        ${scan_tail}
        ${total}
    }
  ]], with)
  k.define [[
    AK_FUNCTION T ak_fold_span(ak_views *io, int64_t k, int64_t end) {
        const ak_folding sum = ak_fold_begin(io, &k, end);
        return ak_fold_rest(io, k, end, sum);
    }
  ]]
  k.define [[
    AK_FUNCTION void ak_scan_span(ak_views *io, int64_t k, int64_t end, T prefix) {
        const ak_running carry = ak_scan_begin(io, &k, end, prefix);
        ak_scan_rest(io, k, end, carry);
    }
  ]]
  k.define([[
    // Scans one span, which is in the cache, while folding the next, which is not; so reads and
    // writes are in flight together, as in a copy. Either may be the empty span from 0 to 0.
    AK_FUNCTION T ak_scan_and_fold(ak_views *io, int64_t k, int64_t end, T prefix,
                                   int64_t next, int64_t next_end) {
        ak_views ahead = *io;
        ak_running carry = ak_scan_begin(io, &k, end, prefix);
        ak_folding sum = ak_fold_begin(&ahead, &next, next_end);
        for (int64_t steps = ak_min(end - k, next_end - next) / ${step}; steps > 0; steps--) {
            sum = ak_fold_step(&ahead, next, sum);
            carry = ak_scan_step(io, k, carry);
            k += ${step};
            next += ${step};
        }
        ak_scan_rest(io, k, end, carry);
        return ak_fold_rest(&ahead, next, next_end, sum);
    }
  ]], with)
end

return span
