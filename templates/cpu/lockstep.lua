-- A band of slices that one thread takes in step, a slice to each SIMD lane. Whatever the step is, it is a loop over
-- independent lanes of small local arrays, which is what compilers vectorise best. A mover fills those arrays, the
-- stages, with a tile of some steps of every slice, and empties that of the results.
--
-- Lanes that have no slice of their own repeat a neighbour's, so a step never sees values that it would not otherwise.
local accumulator = require("kit.accumulator")
local members = require("cpu.members")
local parameters = require("parameters")
local sizes = require("sizes")
local users_text = require("dialects.users_text")
local views = require("kit.views")

local lockstep = {}

---What is done in each lane. All are statements, which see the lane's `state` and its views `one`.
---@class LaneWork
---@field state Type
---@field open? string   sets the state before the first step
---@field first? string  takes element 0, if that is a case of its own
---@field step string    takes element k
---@field rebase? string is due every so many steps, as in kit/accumulator.lua
---@field close? string  takes the last state

---@class BandShape
---@field band integer        slices
---@field lanes integer       in a vector
---@field unit integer        lanes that are stepped together
---@field step_bytes integer
---@field columns? integer    a power of two that bounds them, in planes that are turned

---How a band's tiles are moved. A stage has a row of `live` lanes for each step, in the order of memory.
---@class Mover
---@field groups Size|integer
---@field args? table       of the kernel
---@field width integer     the most lanes
---@field unit integer      of which `live` is a multiple
---@field steps integer     in a tile
---@field slack integer     steps that the last tile may have beyond that
---@field place string      finds the band of `group`: declares `corner`, the views of its first slice, and `live`
---@field each fun(statements: string, are_owned: boolean): string  for each lane `j`, or each with a slice of its own
---@field facts fun(view: View, reach: table): table  fills the next six for a staged view, as `reach_of` does
---@field declare string    its stage, and whatever else lasts as long as the band
---@field begin? string     a tile, whose lowest element in memory is `low`
---@field fetch? string     an input's elements for step k
---@field lanes string      a pointer to the elements of a `row` from lane `chunk` on
---@field meanwhile string  its share of the traffic with memory; `turn` counts a tile's chunks
---@field finish string     a tile's results
---@field flush? string     what is left at the end of the band

local WALK = [[
  const int64_t group = ak_group();
  ${place}
  ${declare}
  ${states}
  ${open}
  for (int64_t start = 0, steps; start < length; start += steps) {
      steps = length - start <= ${steps} + ${slack} ? length - start : ${steps};
      const int64_t low = ${low};
      uint64_t turn = 1;
      ${begin}
      for (int64_t step = 0; step < steps; step++) {
          const int64_t k = start + step, row = ${row};
          ${fetch}
          @if first
          if (k == 0) {
              ${first}
              continue;
          }
          @end
          ${rebase}
          ${step}
      }
      ${finish}
  }
  ${flush}
  ${close}
]]

local IN_LANES = [[
  for (int64_t chunk = 0; chunk < live; chunk += ${unit}, turn++) {
      ${meanwhile}
      ${pointers}
      ${in_simd}
      for (int64_t j = 0; j < ${unit}; j++) ${name}(io, k, j, ${arguments});
  }
]]

-- The kit reaches element k of a slice through its views, so these are made to have that element in the stage.
local LANE = [[
  AK_FUNCTION void ${name}(const ak_views *io, int64_t k, int64_t j, ${parameters}) {
      ak_views one = *io;
      ${redirections}
      ${state.c} state = AK_BLANK;
      ${read}
      ${statements}
      ${write}
  }
]]

---More than this for one lane's elements or state is no work for SIMD.
local LARGEST_ELEMENT, LARGEST_STATE = 16, 256

---The views that have a stage.
---@param problem Problem
---@return View[]
local function staged_views(problem)
  local list = {}
  for _, view in ipairs(problem.views) do
    if view.per_element and not view.scalar then list[#list + 1] = view end
  end
  return list
end

---@param problem Problem
---@param device Device
---@return boolean
function lockstep.can_run(problem, device)
  for _, view in ipairs(staged_views(problem)) do
    if view.type.size > LARGEST_ELEMENT or view.shared then return false end
  end
  return device.backend == "cc" and problem.inner_rank == 1 and problem.acc.size <= LARGEST_STATE
      and problem.outer_rank >= 1 and problem.outer_rank <= (problem.layout == "columns" and 2 or 1)
      and not (problem.view.keys or problem.view.offsets)
end

---What one step of one slice takes of all stages.
---@param problem Problem
---@return integer bytes
local function step_bytes(problem)
  local bytes = 0
  for _, view in ipairs(staged_views(problem)) do bytes = bytes + view.type.size end
  return math.max(bytes, 1)
end

---@param problem Problem
---@param device Device
---@return integer
local function lanes_of(problem, device)
  return device.vector_bytes // sizes.clamp(math.min(problem.src.size, problem.number.alignment), 4, 8)
end

---Planes of at most this many columns are turned, several at a time. A row is a plane of one column.
local NARROW = 32

---@param problem Problem
---@return integer? columns a power of two that bounds them, if planes are turned
local function narrow_columns(problem)
  if problem.layout ~= "columns" then return 1 end
  local width = problem.outer_rank == 2 and problem.narrow_width
  return width and width <= NARROW and problem.slices_bound >= 16 * width and sizes.floor_power(2 * width - 1) or nil
end

---Whether a scan or reduction does better so than along its slices or in a sweep.
---@param problem Problem
---@param device Device
---@return boolean
function lockstep.pays(problem, device)
  if not (problem.has_axes and lockstep.can_run(problem, device)) then return false end
  if problem.is_fused then return problem.slices_bound >= 4 * device.compute_units end -- All else goes one by one.
  local columns = narrow_columns(problem)
  if not columns or problem.slices_bound < 32 * columns * device.compute_units then return false end
  local lacks_packs = problem.op.body ~= nil or problem.op.name == "mul" and problem.multiplies
  local is_costly = users_text.is_costly(problem, problem.map) or users_text.is_costly(problem, problem.store)
  -- Along a row, its last elements go one by one, and a fold has its lanes to put together.
  local longest = is_costly and 512 or problem.reduces and 128 or 0
  return problem.layout == "columns" or lacks_packs or problem.length_bound <= longest
end

---@param problem Problem
---@return integer[]
function lockstep.bands_to_try(problem)
  local list, band = {}, narrow_columns(problem) and 256 or sizes.floor_power(math.min(problem.slices_bound, 2048))
  while #list < 6 and (band >= 4 or #list == 0) do
    table.insert(list, 1, band)
    band = band // 2
  end
  return list
end

---The slices in a band, untuned.
---@param problem Problem
---@param device Device
---@return integer
function lockstep.default_band(problem, device)
  local lanes, columns = lanes_of(problem, device), narrow_columns(problem)
  local share = problem.slices_bound // device.compute_units
  if columns then
    -- Four vectors hide a step's latency. Short slices need more to make a tile; of long ones, fewer stay in the cache.
    local slice_bytes = problem.length_bound * problem.src.size
    local vectors = sizes.clamp((128 << 10) // (lanes * columns * problem.length_bound * step_bytes(problem)), 2, 4)
    local wanted = math.max(vectors * lanes, (4 << 10) // slice_bytes)
    return sizes.floor_power(sizes.clamp(share, 1, math.min(wanted, 256)))
  end
  -- A narrower band would share too many of its cache lines with its neighbours, which only a slow step can afford.
  local least_bytes = users_text.is_costly(problem, problem.op.body) and 64 or 1024
  local least = math.min(problem.slices_bound, least_bytes // problem.src.size)
  local most = math.min(8192 // step_bytes(problem), 16384 // problem.acc.size)
  return sizes.floor_power(math.min(math.max(share, least), most))
end

---A setting that only a band in SIMD has a use for. Elsewhere it is `unused`.
---@param parameter Parameter
---@param unused integer
---@param applies fun(problem: Problem, device: Device, config: table): boolean
---@return Parameter
local function of_bands(parameter, unused, applies)
  return parameters.extend(parameter, {
    default = function(problem, device, config)
      return applies(problem, device, config) and parameters.evaluate(parameter.default, problem, device) or unused
    end,
    try = function(problem, device)
      return lockstep.can_run(problem, device) and parameters.evaluate(parameter.try, problem, device) or { unused }
    end,
  })
end

---@param applies fun(problem: Problem, device: Device, config: table): boolean whether the slices go in step
---@return table<string, Parameter>
function lockstep.params(applies)
  local function can_stream(problem) return problem.stores_each and not narrow_columns(problem) end
  return {
    streaming = of_bands(parameters.extend(parameters.streaming, {
      default = function(problem, device)
        return can_stream(problem) and parameters.evaluate(parameters.streaming.default, problem, device) or 0
      end,
      try = function(problem) return can_stream(problem) and { 0, 1 } or { 0 } end,
    }), 0, applies),
    vectors = of_bands({ summary = "on cc, vectors of slices that are stepped at a time", minimum = 1, maximum = 4,
      default = 2, try = { 1, 2, 4 } }, 1, applies),
    prefetch_bytes = of_bands({ summary = "on cc, how far beyond its next tile a band reads ahead; 0 for never",
      maximum = 1 << 20, default = 1024, try = { 0, 256, 1024, 4096 } }, 0, applies),
    exact_shape = of_bands({ summary = "on cc, 1 for a kernel that is made for the exact narrow extents", maximum = 1,
      -- Unless the compiler knows, most of a square's work is for nothing if a plane is narrower, and the end of each
      -- narrow row is tested lane by lane. That is worth a kernel for each width only if the columns are long.
      default = function(problem)
        local length, width = problem.narrow_length, problem.narrow_width
        if narrow_columns(problem) then return (length or 8) * (width or 1) < 8 and 1 or 0 end
        return width and problem.length_bound >= 1 << 15 and 1 or 0
      end,
      try = function(problem) return (problem.narrow_length or problem.narrow_width) and { 0, 1 } or { 0 } end,
    }, 0, applies),
  }
end

---@param k Kit
---@return Mover
local function mover_for(k)
  local problem, columns = k.problem, narrow_columns(k.problem)
  local bytes = step_bytes(problem)
  -- Stages and states are on the stack.
  local band = sizes.floor_power(math.min(k.config.items_per_thread, (32 << 10) // math.max(bytes, problem.acc.size)))
  if not columns then band = math.max(band, 4) end -- Compilers make nothing of half a register.
  local lanes = math.min(lanes_of(problem, k.device), band)
  local shape = { band = band, lanes = lanes, step_bytes = bytes,
    unit = sizes.floor_power(math.min(band, lanes * k.config.vectors)),
    columns = columns }
  return require(columns and "cpu.band_of_planes" or "cpu.band_of_columns")(k, shape)
end

---What a template needs in order to reach a view's elements by its strides, and to prefetch them.
---@param k Kit
---@param view View
---@return table
local function reach_of(k, view)
  local problem, is_memory, c = k.problem, views.form(view) == "memory", view.type.c
  return { name = view.name, c = c, size = view.type.size, output = view.output, is_memory = is_memory,
    address = is_memory and "char *" or "int64_t", read = is_memory and ("*(const %s *)"):format(c),
    along = views.stride(problem, view, problem.outer_rank), onward = problem.reverse and "-",
    across = views.stride(problem, view, problem.outer_rank - 1),
    lead = k.config.prefetch_bytes, prefetches = is_memory and k.config.prefetch_bytes > 0 }
end

local OF_STAGES = {
  pointers = "${const}${c} *const ${name}_lanes = ${lanes};",
  parameters = "${const}${c} *${name}_lanes",
  arguments = "${name}_lanes",
  redirections = [[
    @if is_lazy
    one.${name} = ${name}_lanes[j] - (${at} - io->${name});
    @else
    one.${name} = (char *)(${name}_lanes + j) - ((const char *)${at} - io->${name});
    @end
  ]],
}

---What each array of a band adds to the holes of WALK, IN_LANES and LANE.
---@param k Kit
---@param mover Mover
---@param work LaneWork
---@return table
local function lay_out(k, mover, work)
  local states = members.arrays(work.state, mover.width)
  local lists = { declare = {}, begin = {}, fetch = {}, meanwhile = {}, finish = {}, pointers = {},
    parameters = {}, arguments = {}, redirections = {} }
  local function add_stage(view, lanes, at)
    local with = { name = view.name, c = view.type.c, const = not view.output and "const ", lanes = lanes, at = at,
      is_lazy = views.form(view) == "lazy" }
    for hole, template in pairs(OF_STAGES) do table.insert(lists[hole], k.fill(template, with)) end
  end
  for _, view in ipairs(staged_views(k.problem)) do
    local reach = reach_of(k, view)
    local facts = mover.facts(view, reach)
    add_stage(view, k.fill(mover.lanes, reach, facts), ("ak_%s_at(io, k)"):format(view.name))
    for _, hole in ipairs { "declare", "begin", "meanwhile", view.output and "finish" or "fetch" } do
      table.insert(lists[hole], k.fill(mover[hole] or "", reach, facts))
    end
  end
  local carry_in = k.problem.view.carry_in
  if work.first and carry_in and not carry_in.scalar then
    add_stage(carry_in, "openings + chunk", "io->carry_in")
    table.insert(lists.declare, ("%s openings[%d];"):format(carry_in.type.c, mover.width))
    table.insert(lists.declare, mover.each(("openings[j] = *(const %s *)one.carry_in;"):format(carry_in.type.c), false))
  end
  for index, name in ipairs(states.names) do
    table.insert(lists.parameters, states.parameters[index])
    table.insert(lists.arguments, name .. " + chunk")
  end
  return parameters.extend(parameters.extend(states, lists),
    { parameters = table.concat(lists.parameters, ",\n    "), arguments = table.concat(lists.arguments, ", ") })
end

---@param k Kit
---@param name string of the kernel
---@param work LaneWork
function lockstep.launch(k, name, work)
  local mover, reverse = mover_for(k), k.problem.reverse
  local arrays = lay_out(k, mover, work)
  local function in_lanes(stepper, statements)
    k.define(LANE, arrays, { name = stepper, state = work.state, statements = statements })
    return k.fill(IN_LANES, arrays, { name = stepper, unit = mover.unit, in_simd = k.dialect.in_simd(mover.unit) })
  end
  local function with_state(statements) return k.fill("${state.c} state = AK_BLANK;\n" .. statements, work, arrays) end
  local body = k.fill(WALK, arrays, {
    low = reverse and "start + steps - 1" or "start", row = reverse and "steps - 1 - step" or "step",
    open = work.open ~= nil and mover.each(with_state("${open}\n${write}"), false),
    first = work.first ~= nil and in_lanes("ak_lane_first", work.first),
    step = in_lanes("ak_lane_step", work.step),
    rebase = work.rebase ~= nil and accumulator.when_due(k, 1, 1, in_lanes("ak_lane_rebase", work.rebase)),
    flush = mover.flush or false,
    close = work.close ~= nil and mover.each(with_state("${read}\n${close}"), true),
  }, mover)
  k.launch { name = name, groups = mover.groups, threads = 1, args = mover.args, body = body }
end

return lockstep
