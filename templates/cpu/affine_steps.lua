-- A span's steps for a recurrence of real numbers: two vectors of terms, and their factors beside them. The
-- vectors, shuffles, loads and stores are those that a sum of the terms would have.
local layout = require("cpu.pack_layout")
local pack = require("cpu.pack")
local pack_access = require("cpu.pack_access")
local pack_loads = require("cpu.pack_loads")
local views = require("kit.views")

local affine_steps = {}

local ENDS = [[
  typedef T ak_folding;

  #define ak_fold_begin(io, k, end) (*(k) == 0 ? ak_first_state(io) : ak_pair_of(0, 1))

  #define ak_fold_end(io, sum) (sum)

  typedef T ak_running;

  #define ak_scan_begin(io, k, end, prefix) (*(k) == 0 ? ak_first_state(io) : (prefix))

  #define ak_scan_end(sum) (sum)

  AK_FUNCTION T ak_first_state(ak_views *io) { return ${opening}; }
]]

local STEPS = [[
  typedef struct { ak_vector terms, factors; } ak_steps;

  AK_FUNCTION ak_vector ak_step_lanes(ak_vector h, ak_steps by) {
      return ak_select(h == 0, by.terms, by.factors * h + by.terms);
  }

  AK_FUNCTION ak_steps ak_compose(ak_steps a, ak_steps b) {
      return (ak_steps){ak_step_lanes(a.terms, b), ak_select(a.factors == 0, a.factors, a.factors * b.factors)};
  }

  // Each lane gets the steps of all lanes up to it, composed.
  AK_FUNCTION ak_steps ak_steps_at(ak_views *io, int64_t k) {
      const ak_vector zero = ak_splat(ak_vector, 0), one = ak_splat(ak_vector, 1);
      ak_steps x = {${terms}, ${factors}};
      ${scan}
      return x;
  }

  AK_FUNCTION T ak_all_steps(ak_steps x) { return ak_pair_of(x.terms[${last}], x.factors[${last}]); }

  AK_FUNCTION ak_folding ak_fold_step(ak_views *io, int64_t k, ak_folding sum) {
      return ak_combine(sum, ak_combine(ak_all_steps(ak_steps_at(io, k)), ak_all_steps(ak_steps_at(io, k + ${lanes}))));
  }
]]

local STEP = [[
  AK_FUNCTION ak_running ${name}(ak_views *io, int64_t k, ak_running sum) {
      const ak_vector a = ak_step_lanes(ak_splat(ak_vector, sum.number), ak_steps_at(io, k));
      const ak_vector b = ak_step_lanes(ak_last_lanes(a, a), ak_steps_at(io, k + ${lanes}));
      ${store}(io, k, a, b);
      return ak_pair_of(b[${last}], 0);
  }
]]

---@param k Kit
---@return Kit
local function as_sum(k)
  local problem = { value = k.problem.number, op = { name = "add" }, map = false }
  setmetatable(problem, { __index = k.problem })
  return setmetatable({ problem = problem, value = k.problem.number.c }, { __index = k })
end

---@param k Kit
---@return string? terms an expression for those of a vector, if there are vectors
---@return string? factors
local function loads(k)
  local problem, a, sum = k.problem, k.problem.view.x1, as_sum(k)
  if problem.segmented or problem.length_bound < 4 * pack.lanes(sum) or pack.lanes(sum) == 1 then return nil end
  local direction = pack_access.direction_along(sum)
  local is_narrowed = problem.dst.stored_only and problem.number.size == 4
  if not ((problem.dst == problem.number or is_narrowed) and layout.address_of(sum, direction, problem.view.dst)) then
    return nil
  end
  local factors = a.scalar and ("ak_splat(ak_vector, %s)"):format(k.convert(a.type, problem.number, views.element(a)))
      or pack_loads.converted(sum, direction, a)
  return factors and pack_loads.converted(sum, direction, problem.view.src), factors
end

---@param k Kit
---@return integer? step nil if this problem has no such steps
---@return boolean? streams
function affine_steps.install(k)
  local terms, factors = loads(k)
  if not terms then return nil end
  local sum = as_sum(k)
  local lanes, scan = pack.lanes(sum), {}
  pack.install(sum)
  local streams = pack_access.along(sum)
  for index, reach in ipairs(pack.reaches(sum)) do
    scan[index] = ("x = ak_compose((ak_steps){%s, %s}, x);"):format(reach("x.terms", "zero"), reach("x.factors", "one"))
  end
  local with = { lanes = lanes, last = lanes - 1, terms = terms, factors = factors, scan = scan }
  k.define(STEPS, with)
  k.define(STEP, with, { name = "ak_scan_step", store = "ak_store_along" })
  if streams then k.define(STEP, with, { name = "ak_stream_step", store = "ak_stream_along" }) end
  k.define(ENDS, { opening = k.opening or "ak_pair_of(0, 1)" })
  return 2 * lanes, streams
end

return affine_steps
