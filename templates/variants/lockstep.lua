-- Along axes on cc, with a slice to each SIMD lane. A slice's elements are combined in sequence, so any operator, map
-- and store runs in SIMD, and nothing is spent on the ends of short slices.
local accumulator = require("kit.accumulator")
local lockstep = require("cpu.lockstep")
local parameters = require("parameters")

local FIRST = [[
  const T item = ak_load(&one, 0);
  ${put}
  state = ak_accumulator_of(item);
]]

local STEP = [[
  const ak_accumulator before = state;
  state = ak_accumulate(before, ak_element(&one, k));
  ${put}
]]

---@type Variant
return {
  operation = { "scan", "reduce" },
  backends = { "cc" },
  takes = "axes",
  summary = "Along axes: bands of slices in step, a slice to each SIMD lane",
  reproducible = true,
  params = parameters.extend(lockstep.params(lockstep.can_run), {
    items_per_thread = {
      summary = "slices that a thread takes in step",
      default = lockstep.default_band,
      try = lockstep.bands_to_try,
    },
  }),

  reject = function(problem, _, device)
    if lockstep.can_run(problem, device) then return nil end
    return "it takes several slices along one axis, of small elements, without keys or offsets; try "
        .. (problem.reduces and "block_reduce" or "slice_scan")
  end,

  in_sequence = function() return true end,

  build = function(k, problem)
    local scans = not problem.reduces
    lockstep.launch(k, "lockstep", {
      state = accumulator.type(problem),
      first = k.fill(FIRST, { put = scans and "ak_put(&one, 0, item, item);" }),
      step = k.fill(STEP, { put = scans and "ak_put(&one, k, ak_accumulated(before), ak_accumulated(state));" }),
      rebase = accumulator.compensates(problem) and "state = ak_rebase(state);" or nil,
      close = k.has_total and "ak_store_total(&one, ak_accumulated(state));" or nil,
    })
  end,
}
