-- One thread working alone through a run of elements, a cache line at a time where there are packs.
--
-- A fold groups its operands the same way whether it runs alone or beside a scan, so any worker
-- that folds a span gets the same bits.
local pack = require("layers.pack")
local views = require("kit.views")

local span = {}

local PREFETCH_BYTES = 1024

---@param k Kit
local function define_scalar_steps(k)
  k.define "typedef T ak_running;"
  k.define [[
    AK_FUNCTION T ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
        T sum = AK_BLANK;
        if (*k < end) sum = ak_load(io, (*k)++);
        return sum;
    }
  ]]
  k.define "AK_FUNCTION T ak_fold_step(ak_views *io, int64_t k, T sum) { return ak_combine(sum, ak_element(io, k)); }"
  k.define "#define ak_fold_lanes(sum) (sum)"
  k.define [[
    AK_FUNCTION T ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
        if (*k > 0 || end == 0) return prefix;
        const T first = ak_load(io, 0);
        ak_put(io, (*k)++, first, first);
        return first;
    }
  ]]
  k.define "#define ak_scan_step ak_scan_one"
  k.define "#define ak_first_lane(running) (running)"
end

---@param k Kit
---@param lanes integer
---@return string[] statements that ask for the inputs ahead of element k
local function prefetches(k, lanes)
  local lines = {}
  for _, view in ipairs(k.problem.views) do
    if k.device.cache_hints and view.dense_along and not view.output and views.form(view) == "memory" then
      local ahead = PREFETCH_BYTES // k.problem.src.size
      for line = 0, math.max(1, lanes * view.type.size // 64) - 1 do
        lines[#lines + 1] = ("__builtin_prefetch((const void *)(uintptr_t)ak_%s_at(io, k + %d));"):format(view.name,
          ahead + line * 64 // view.type.size)
      end
    end
  end
  return lines
end

---@param k Kit
---@param lanes integer
local function define_pack_steps(k, lanes)
  local problem = k.problem
  pack.install(k)
  k.define "typedef ak_pack ak_running;"
  k.define([[
    AK_FUNCTION ak_pack ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
        const ak_pack opening = ak_spread(*k == 0 ? ak_opening(io) : AK_IDENTITY);
        return ${sum};
    }
  ]], { sum = problem.commutative and "ak_keep_first(opening, ak_spread(AK_IDENTITY))" or "opening" })
  k.define([[
    AK_FUNCTION ak_pack ak_fold_step(ak_views *io, int64_t k, ak_pack sum) {
        ${prefetches}
        const ak_pack a = ak_load_along(io, k), b = ak_load_along(io, k + ${lanes});
        ${fold}
    }
  ]], { lanes = lanes, prefetches = prefetches(k, 2 * lanes), fold = problem.commutative
      and "return ak_combine_packs(sum, ak_combine_packs(a, b));" or k.fill [[
        sum = ak_combine_packs(sum, ak_last_lanes(ak_scan_pack(a), a));
        return ak_combine_packs(sum, ak_last_lanes(ak_scan_pack(b), b));
      ]] })
  k.define("AK_FUNCTION T ak_fold_lanes(ak_pack sum) { return ak_first_lane(${lanes}); }",
    { lanes = problem.commutative and "ak_last_lanes(ak_scan_pack(sum), sum)" or "sum" })
  k.define [[
    AK_FUNCTION ak_pack ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
        return ak_spread(*k == 0 ? ak_opening(io) : prefix);
    }
  ]]

  local y = problem.exclusive and "ak_shift_in(after, carry)" or "after"
  if problem.segmented then y = y .. ".value" end
  if problem.segmented and problem.exclusive then y = ("x.head ? (ak_vector)((ak_value)%s) : %s"):format(k.start, y) end
  k.define([[
    AK_FUNCTION ak_pack ak_scan_along(ak_views *io, int64_t k, ak_pack x, ak_pack carry) {
        const ak_pack alone = ak_scan_pack(x), after = ak_combine_packs(carry, alone);
        ak_store_along(io, k, ${y});
        // This is the last lane of `after`, without a shuffle in the chain from pack to pack.
        return ak_combine_packs(carry, ak_last_lanes(alone, alone));
    }
  ]], { y = y })
  k.define([[
    AK_FUNCTION ak_pack ak_scan_step(ak_views *io, int64_t k, ak_pack carry) {
        const ak_pack a = ak_load_along(io, k), b = ak_load_along(io, k + ${lanes});
        return ak_scan_along(io, k + ${lanes}, b, ak_scan_along(io, k, a, carry));
    }
  ]], { lanes = lanes })
end

---Defines ak_fold_span, ak_scan_span and ak_scan_and_fold. A span is elements k to before end;
---its `prefix` is all that precedes it, and is ignored for a span that begins at 0.
---@param k Kit
function span.install(k)
  local problem = k.problem
  local lanes = pack.lanes(k)
  if problem.length_bound < 2 * lanes then lanes = 1 end
  if lanes > 1 then define_pack_steps(k, lanes) else define_scalar_steps(k) end
  local with = {
    step = lanes > 1 and 2 * lanes or 1,
    prefetches = lanes > 1 and prefetches(k, 2 * lanes),
    total = k.has_total and "if (end == io->length) ak_store_total(io, running);",
    -- A bound that the compiler can see lets it unroll a short slice whole.
    bound = problem.length_bound <= 8 and (" && k < %d"):format(problem.length_bound),
  }
  with.tail = lanes > 1

  k.define [[
    AK_FUNCTION T ak_scan_one(ak_views *io, int64_t k, T before) {
        const T after = ak_combine(before, ak_element(io, k));
        ak_put(io, k, before, after);
        return after;
    }
  ]]
  k.define([[
    AK_FUNCTION T ak_fold_rest(ak_views *io, int64_t k, int64_t end, ak_running sum) {
        for (; k + ${step} <= end${bound}; k += ${step}) sum = ak_fold_step(io, k, sum);
        T total = ak_fold_lanes(sum);
        ${tail}
        return total;
    }
  ]], setmetatable({ tail = with.tail and "for (; k < end; k++) total = ak_combine(total, ak_element(io, k));" },
    { __index = with }))
  k.define([[
    AK_FUNCTION void ak_scan_rest(ak_views *io, int64_t k, int64_t end, ak_running carry) {
        for (; k + ${step} <= end${bound}; k += ${step}) {
            ${prefetches}
            carry = ak_scan_step(io, k, carry);
        }
        T running = ak_first_lane(carry);
        ${tail}
        ${total}
    }
  ]], setmetatable({ tail = with.tail and "for (; k < end; k++) running = ak_scan_one(io, k, running);" },
    { __index = with }))
  k.define [[
    AK_FUNCTION T ak_fold_span(ak_views *io, int64_t k, int64_t end) {
        const ak_running sum = ak_fold_begin(io, &k, end);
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
        ak_running sum = ak_fold_begin(&ahead, &next, next_end);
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
