-- The steps of a span for a recurrence of real numbers: vectors of terms, and their factors. The
-- vectors, shuffles, loads and stores are those that a sum of the terms would have. One thread takes a whole slice.
local layout = require("cpu.pack_layout")
local pack = require("cpu.pack")
local pack_loads = require("cpu.pack_loads")
local pack_stores = require("cpu.pack_stores")
local views = require("kit.views")

local STEPS = [[
  typedef struct { ak_vector terms, factors; } ak_steps;

  AK_FUNCTION ak_steps ak_steps_at(ak_views *io, int64_t k) { return (ak_steps){${terms}, ${factors}}; }

  AK_FUNCTION ak_vector ak_step_lanes(ak_vector h, ak_steps by) { return by.factors * h + by.terms; }

  AK_FUNCTION ak_steps ak_compose(ak_steps a, ak_steps b) {
      return (ak_steps){ak_step_lanes(a.terms, b), a.factors * b.factors};
  }

  // Each lane gets the steps of all lanes up to it, composed.
  AK_FUNCTION ak_steps ak_scan_steps(ak_steps x) {
      const ak_vector zero = ak_splat(ak_vector, 0), one = ak_splat(ak_vector, 1);
      ${scan}
      return x;
  }

  // Factors above 1 would magnify rounding that a loop may not even have, and tiny ones underflow together.
  AK_FUNCTION ak_mask ak_wild_lanes(ak_vector a) {
      const ak_vector square = a * a;
      return ~(square <= 1) | ((square < ${least_square}) & (a != 0));
  }

  AK_FUNCTION ak_running ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
      @if lacks_opening
      // The first factor has nothing to act on. A state of zero will do for that, if the factor is finite.
      const T first = end > 0 ? ak_element(io, 0) : ${opening};
      if (first.beside - first.beside != 0) {
          ak_put(io, (*k)++, first, first);
          return first;
      }
      @end
      return ${opening};
  }
]]

local STEP = [[
  AK_FUNCTION ak_running ${name}(ak_views *io, int64_t k, ak_running sum) {
      const ak_steps first = ak_steps_at(io, k), second = ak_steps_at(io, k + ${lanes});
      if (__builtin_expect(ak_any_lane(ak_wild_lanes(first.factors) | ak_wild_lanes(second.factors)), 0)) {
          for (int j = 0; j < 2 * ${lanes}; j++) sum = ak_scan_one(io, k + j, sum);
          return sum;
      }
      const ak_vector a = ak_step_lanes(ak_splat(ak_vector, sum.number), ak_scan_steps(first));
      const ak_vector b = ak_step_lanes(ak_last_lanes(a, a), ak_scan_steps(second));
      ${store}(io, k, a, b);
      return ak_pair_of(b[${last}], 0);
  }
]]

---@param k Kit
---@return integer? step nil if this problem has no such steps
---@return boolean? streams
return function(k)
  local problem, view, sum = k.problem, k.problem.view, layout.of_numbers(k, "add")
  local lanes, a, is_single = pack.lanes(sum), view.x1, problem.number.size == 4
  if problem.segmented or problem.is_fused or lanes == 1 or problem.length_bound < 4 * lanes then return nil end
  if not (problem.dst == problem.number or problem.dst.stored_only and is_single) then return nil end
  if not (view.dst.dense_along and view.src.dense_along and (a.scalar or a.dense_along)) then return nil end
  local factors = a.scalar and ("ak_splat(ak_vector, %s)"):format(k.convert(a.type, problem.number, views.element(a)))
      or pack_loads.converted(sum, a)
  local terms, scan = factors and pack_loads.converted(sum, view.src), {}
  if not terms then return nil end
  pack.install(sum)
  for index, reach in ipairs(pack.reaches(sum)) do
    scan[index] = ("x = ak_compose((ak_steps){%s, %s}, x);"):format(reach("x.terms", "zero"), reach("x.factors", "one"))
  end
  k.define(STEPS, { terms = terms, factors = factors, scan = scan,
    least_square = (is_single and "0x1p-%df" or "0x1p-%d"):format((is_single and 240 or 2000) // lanes),
    opening = k.opening or "ak_pair_of(0, 1)", lacks_opening = not k.opening })
  local streams, with = pack_stores(sum), { lanes = lanes, last = lanes - 1 }
  k.define(STEP, with, { name = "ak_scan_step", store = "ak_store_along" })
  if streams then k.define(STEP, with, { name = "ak_stream_step", store = "ak_stream_along" }) end
  return 2 * lanes, streams
end
