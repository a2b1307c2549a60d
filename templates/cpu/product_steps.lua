-- The steps of a tile of a product of real numbers. Each lane takes a run of four neighbours, or two, and multiplies
-- them in doubles; the runs' totals then go into the running mantissa one by one, so that pieces nest as
-- kit/prefix.lua needs. A step whose factors could leave the range of a double between them goes element by element.
local extend = require("parameters").extend
local layout = require("cpu.pack_layout")
local pack = require("cpu.pack")
local pack_access = require("cpu.pack_access")
local text = require("text")
local transposition = require("cpu.transposition")
local types = require("types")
local views = require("kit.views")

local product_steps = {}

local RUNS = [[
  // products[j] has, for each run, the product of its elements 0 to j.
  typedef struct { ${wide} products[${lanes}]; bool is_wild; } ak_runs;

  AK_FUNCTION void ak_turn_runs(ak_vector *rows) {
      ${transposition}
  }

  // Given __builtin_convertvector, GCC goes by halves.
  #define ak_converted(x, vector) ((vector){${each_lane}})

  #define ak_is_tame(x) ((((x) * (x) >= 0x1p-${reach}) & ((x) * (x) <= 0x1p${reach})) | ((x) == 0))

  AK_FUNCTION ak_runs ak_runs_at(ak_views *io, int64_t k, double mantissa) {
      ak_vector rows[${lanes}];
      #pragma unroll
      for (int j = 0; j < ${lanes}; j++) rows[j] = ak_values_along(io, k + j * ${lanes});
      ak_turn_runs(rows);
      #pragma unroll
      for (int j = 0; j < ${lanes}; j++) ak_hide(rows[j]);
      ak_runs runs;
      runs.products[0] = ak_converted(rows[0], ${wide});
      #pragma unroll
      for (int j = 1; j < ${lanes}; j++)
          runs.products[j] = runs.products[j - 1] * ak_converted(rows[j], ${wide});
      @if is_single
      // A run of floats cannot leave the range by itself, so its total tells all; and after a zero nothing matters.
      const ak_vector totals = ak_converted(runs.products[3], ak_vector), squares = totals * totals;
      runs.is_wild = ak_any_lane(~((squares <= 0x1p${reach}f) & (squares >= 0x1p-${reach}f))) && mantissa != 0;
      @else
      ak_mask tame = ak_is_tame(rows[0]);
      #pragma unroll
      for (int j = 1; j < ${lanes}; j++) tame &= ak_is_tame(rows[j]);
      runs.is_wild = ak_any_lane(~tame);
      @end
      return runs;
  }

  // Takes in the runs' totals, and gives the mantissa that precedes each.
  AK_FUNCTION ${wide} ak_chain(T *product, ${wide} totals) {
      double chain[${lanes} + 1] = {product->mantissa};
      #pragma unroll
      for (int j = 0; j < ${lanes}; j++) chain[j + 1] = chain[j] * totals[j];
      // As ak_rescaled, but with no branch for probabilities to take at random. It is not subnormal.
      const int64_t bits = as_long(chain[${lanes}]), field = bits >> 52 & 2047;
      const int64_t shift = (uint64_t)(field - 1) < 2046 ? field - 1023 : 0;
      product->mantissa = as_double(bits - shift * ((int64_t)1 << 52));
      product->exponent += shift;
      return ak_converted(chain, ${wide});
  }

  AK_FUNCTION double ak_two_to(int64_t exponent) { return as_double((exponent + 1023) << 52); }

  AK_FUNCTION int64_t ak_within(int64_t x, int64_t most) { return ak_min(x < -most ? -most : x, most); }

  #define ak_fold_begin(io, k, end) (*(k) == 0 ? ak_opening(io) : ak_identity())

  AK_FUNCTION T ak_fold_step(ak_views *io, int64_t k, T sum) {
      const ak_runs runs = ak_runs_at(io, k, sum.mantissa);
      if (__builtin_expect(runs.is_wild, 0))
          for (int j = 0; j < ${step}; j++) sum = ak_combine(sum, ak_element(io, k + j));
      else
          ak_chain(&sum, runs.products[${lanes} - 1]);
      return sum;
  }

  #define ak_scan_begin(io, k, end, prefix) ak_nest(prefix, ak_fold_begin(io, k, end))
]]

local STEP = [[
  AK_FUNCTION ak_running ${name}(ak_views *io, int64_t k, ak_running sum) {
      const ak_runs runs = ak_runs_at(io, k, sum.levels[0].mantissa);
      if (__builtin_expect(runs.is_wild, 0)) {
          for (int j = 0; j < ${step}; j++) sum = ak_scan_one(io, k + j, sum);
          return sum;
      }
      // The first power of two is exact, so that a result is rounded as ak_unscaled would round it.
      const int64_t whole = sum.levels[0].exponent + sum.levels[1].exponent;
      // Probabilities soon come to nothing, and to underflow at every step would be slow.
      const bool vanishes = whole < -1700 && sum.levels[0].mantissa * sum.levels[1].mantissa * 0 == 0;
      const int64_t exponent = vanishes ? 0 : whole, first = ak_within(exponent, ${first_most});
      const double outer = sum.levels[1].mantissa * (vanishes ? 0 : ak_two_to(first));
      const ${wide} before = ak_chain(&sum.levels[0], runs.products[${lanes} - 1]);
      ak_vector rows[${lanes}];
      #pragma unroll
      for (int j = 0; j < ${lanes}; j++) {
          const ${wide} results = (${inner}) * outer${rest};
          rows[j] = ak_converted(results, ak_vector);
          ak_hide(rows[j]);
      }
      ak_turn_runs(rows);
      #pragma unroll
      for (int j = 0; j < ${lanes}; j += 2) ${store}(io, k + j * ${lanes}, rows[j], rows[j + 1]);
      return sum;
  }
]]

---`reach` bounds the exponent of a square: of a run's total in f32, of an element in f64. With it a step's mantissas
---stay so far inside the range that, past `first_most`, f32 results are 0 or infinite, and f64 needs one more factor.
local FORMATS = {
  [4] = { is_single = true, reach = 124, first_most = 1000, rest = false },
  [8] = { is_single = false, reach = 40, first_most = 660, rest = " * ak_two_to(ak_within(exponent - first, 1022))" },
}

---Whether a scan of a whole array has these steps.
---@param problem Problem
---@param device Device
---@return boolean
function product_steps.suit(problem, device)
  local function is_plain(view)
    return view.dense_along and views.form(view) == "memory" and view.type.kind == "float"
        and (view.type == problem.number or view.type.stored_only == true and problem.number == types.f32)
  end
  return problem.op.name == "mul" and problem.multiplies and problem.stores_each and problem.layout == "whole"
      and device.kind == "cpu" and device.fp64 and device.vector_bytes >= 16
      and not device.interpreted -- Oclgrind's search for uninitialised values dies on these steps.
      and not (problem.segmented or problem.map or problem.store or problem.view.scale or problem.skip_nan)
      and is_plain(problem.view.src) and is_plain(problem.view.dst)
end

---@param k Kit
---@return integer step
---@return boolean streams
function product_steps.install(k)
  local problem, number = k.problem, k.problem.number
  local plain = layout.of_numbers(k, "mul")
  plain.device = extend(k.device, { vector_bytes = math.min(k.device.vector_bytes, 4 * number.size) })
  local lanes = pack.lanes(plain)
  pack.install(plain)
  local streams = pack_access.along(plain)
  local with = { lanes = lanes, step = lanes * lanes, wide = "double" .. lanes,
    transposition = transposition(number.size, lanes),
    each_lane = text.join(lanes, ", ", function(lane) return ("(x)[%d]"):format(lane) end),
    inner = problem.exclusive and "j ? before * runs.products[j ? j - 1 : 0] : before" or "before * runs.products[j]" }
  local format = FORMATS[number.size]
  k.define(RUNS, with, format)
  k.define(STEP, with, format, { name = "ak_scan_step", store = "ak_store_along" })
  if streams then k.define(STEP, with, format, { name = "ak_stream_step", store = "ak_stream_along" }) end
  return with.step, streams
end

return product_steps
