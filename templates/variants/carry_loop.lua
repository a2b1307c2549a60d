-- ak_loop: each slice in sequence, slices in parallel.
local band = require("layers.band")
local hints = require("cpu.hints")
local lockstep = require("cpu.lockstep")
local operands = require("kit.operands")
local parameters = require("parameters")
local quote = require("kit.linker").quote
local seen = require("kit.values").seen
local sizes = require("sizes")
local staging = require("layers.staging")
local tile = require("layers.tile")
local tile_settings = require("layers.tile_settings")
local views = require("kit.views")

-- On a GPU each thread takes a slice.
local BY_TILES = [[
  const int64_t group = ak_group(), first = 0, end = io->length;
  ${place}
  T carry = AK_BLANK;
  if (has_slice) carry = ak_first_carry(&one);
  for (int64_t top = 0; top < end; top += ${steps}) {
      ${begin}
      @if stages
      ak_enter_stage(&one, stage, top, 0, column, 15);
      @end
      if (has_slice)
          for (int step = 0; step < rows; step++) ak_take_step(&one, top + step, &carry, false);
      ${finish}
      @if stages
      ak_barrier();
      @end
  }
  if (has_slice) ak_store_total(&one, carry);
]]

-- A CPU's thread takes a band of slices in step, which hides the step's latency and reads interleaved
-- slices a line at a time. Slices that share an output go to one thread.
local IN_BANDS = [[
  const int64_t columns = ${columns}, span = ${span}, spans = (columns + span - 1) / span;
  const int64_t own = ak_group() * ${block_size} + ak_thread(), first = own % spans * span;
  if (own / spans * columns >= io->slices) return;
  for (int64_t column = first; column < ak_min(first + span, columns); column += ${band}) {
      const int64_t leftmost = own / spans * columns + column;
      const int width = (int)ak_min(columns - column, ${band});
      ak_views corner = ak_slice(io, leftmost);
      T carries[${band}];
      for (int j = 0; j < width; j++) {
          ak_views one = ${slice};
          carries[j] = ak_first_carry(&one);
      }
      for (int64_t k = 0; k < io->length; k++) {
          ${prefetches}
          for (int j = 0; j < width; j++) {
              ak_views one = ${slice};
              ak_take_step(&one, k, &carries[j], column + j > 0);
          }
      }
      for (int j = 0; j < width; j++) {
          ak_views one = ${slice};
          ak_store_total(&one, carries[j]);
      }
  }
]]

local STEP = [[
  AK_FUNCTION void ak_step(${parameters}) {
      T carry = *ak_carry;
      ${locals}
      {
]]

local AFTER_STEP = [[
      ;}
      *ak_carry = carry;
      ${keeps}
  }

  AK_FUNCTION T ak_first_carry(ak_views *io) { return ${opening}; }

  // A slice that `follows` another finds in the shared outputs what that one left.
  AK_FUNCTION void ak_take_step(ak_views *io, int64_t k, T *carry, bool follows) {
      ${finds}
      ak_step(${arguments});
      ${puts}
  }
]]

---@param k Kit
local function define_step(k)
  local declarations, values = operands.list(k, "k")
  local with = { locals = {}, puts = {}, keeps = {}, finds = {}, opening = k.opening }
  local function add_output(name, type, view)
    local y, place = seen(type), view and views.element(view, "k")
    local c = y.kind == "bool" and "bool" or y.c
    table.insert(declarations, ("%s *ak_%s"):format(c, name))
    table.insert(values, "&" .. name)
    table.insert(with.locals, ("%s %s = *ak_%s;"):format(c, name, name))
    table.insert(with.keeps, ("*ak_%s = %s;"):format(name, name))
    table.insert(with.finds, ("%s %s = AK_BLANK;"):format(c, name))
    if not view then return end
    table.insert(with.puts, ("%s = %s;"):format(place, k.convert(y, type, name)))
    if view.shared then table.insert(with.finds, ("if (follows) %s = %s;"):format(name, k.convert(type, y, place))) end
  end
  add_output("y", k.problem.dst, k.problem.view.dst)
  for _, view in ipairs(views.more_outputs(k.problem)) do add_output(view.name, view.type, view) end
  with.parameters = "T *ak_carry, " .. table.concat(declarations, ", ")
  with.arguments = "carry, " .. table.concat(values, ", ")
  k.emit(table.concat({ k.fill(STEP, with), quote("step", k.problem.op.body), k.fill(AFTER_STEP, with) }, "\n"))
end

---@param problem Problem
---@return boolean # whether slices take turns at an output
local function shares(problem)
  for _, view in ipairs(problem.views) do
    if view.shared then return true end
  end
  return false
end

---@param problem Problem
---@param config table
---@param rows? integer in place of items_per_thread
---@return StageShape
local function shape_of(problem, config, rows)
  local is_wide = problem.layout == "columns" and (problem.narrow_width or math.huge) >= config.block_size
  return { columns = config.block_size, rows = rows or config.items_per_thread,
    are_apart = problem.outer_rank > 1 and not is_wide }
end

---@param problem Problem
---@param config table
---@param device Device
---@return string? reason
local function reject(problem, config, device)
  if config.staging == "registers" then return tile.reject_private(problem, config, device, device.kind == "gpu") end
  if device.kind == "cpu" or shares(problem) then return "staging needs a GPU, and outputs that no slices share" end
  return tile.reject_memory(problem, config, device, band.bytes(problem, config, shape_of(problem, config)))
end

---A warp reads columns coalesced as they are, so those are staged only if that widens the accesses.
---@param problem Problem
---@param device Device
---@param config table
---@return boolean
local function stages_well(problem, device, config)
  return device.kind == "gpu" and (problem.layout == "rows" or staging.pays(problem, shape_of(problem, config, 16)))
end

---@param problem Problem
---@param device Device
---@param config table
---@return boolean
local function is_in_simd(problem, device, config)
  local fewest = problem.layout == "columns" and 2 or 4 -- Transposing two rows would gain nothing.
  return lockstep.can_run(problem, device) and config.items_per_thread >= fewest
end

---@type Variant
return {
  operation = "loop",
  takes = "any",
  summary = "A sequential loop over each slice, slices in parallel",
  reproducible = true,
  params = parameters.extend(lockstep.params(is_in_simd), {
    block_size = {
      summary = "threads in a block",
      try = function(_, device) return device.kind == "cpu" and { 1 } or { 32, 64, 128, 256 } end,
      default = function(problem, device)
        return device.kind == "cpu" and 1 or math.min(64, device.max_threads, problem.slices_bound)
      end,
    },
    items_per_thread = {
      summary = "on a CPU, slices that a thread takes in step; on a GPU, steps that are staged at a time",
      try = function(problem, device)
        if lockstep.can_run(problem, device) then return { 1, 2, table.unpack(lockstep.bands_to_try(problem)) } end
        return device.kind == "cpu" and { 1, 2, 4, 8, 16, 64, 256 } or { 4, 8, 16, 32, 64 }
      end,
      default = function(problem, device, config)
        if device.kind == "gpu" then
          local bytes = staging.type(problem, shape_of(problem, config, 64)).size
          return sizes.floor_power(math.min(64, (12 << 10) * 64 // bytes, problem.length_bound))
        end
        if lockstep.can_run(problem, device) then return lockstep.default_band(problem, device) end
        local most = problem.layout == "columns" and 256 or 4
        return sizes.floor_power(math.min(most, problem.slices_bound // device.compute_units, 4096 // problem.acc.size))
      end,
    },
    staging = tile_settings.best_staging(stages_well, reject),
  }),
  reject = reject,

  build = function(k, problem, config, device)
    local threads, items, is_shared = config.block_size, config.items_per_thread, shares(problem)
    define_step(k)
    if is_in_simd(problem, device, config) then
      return lockstep.launch(k, "carry_loop", {
        state = problem.value,
        open = "state = ak_first_carry(&one);",
        step = "ak_take_step(&one, k, &state, false);",
        close = k.has_total and "ak_store_total(&one, state);" or nil,
      })
    end
    if device.kind == "gpu" and not is_shared then
      local walk = band.install(k, shape_of(problem, config))
      return k.launch { name = "carry_loop", groups = walk.groups, threads = threads, shared = { stages = walk.stages },
        body = k.fill(BY_TILES, walk, { steps = items, stages = false }) }
    end
    -- Bands keep to the last outer axis, where slices are found without dividing, unless that is narrow.
    local width = device.kind == "cpu" and items or 1
    local is_wide = problem.layout == "columns" and width > 1 and (problem.narrow_width or width) >= width
    local keeps_axis = is_shared or is_wide
    local columns = sizes.max(keeps_axis and problem.extents[problem.outer_rank - 1] or problem.slices, 1)
    local spans = problem.slices // columns * (is_shared and 1 or sizes.cdiv(columns, width))
    k.launch {
      name = "carry_loop", groups = sizes.cdiv(spans, threads), threads = threads, body = IN_BANDS,
      with = { band = width, span = is_shared and "columns" or width,
        columns = keeps_axis and views.columns(problem) or "io->slices",
        slice = keeps_axis and "ak_beside(&corner, j)" or "ak_slice(io, leftmost + j)",
        prefetches = hints.prefetch(k, { io = "&corner", k = "k + 2", lead = 0, dense = "dense_across",
          outputs = true }, math.min(width, 1024 // problem.acc.size)) },
    }
  end,
}
