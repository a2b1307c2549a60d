-- The settings of scans and reductions along slices: their defaults, and the values worth trying.
local band = require("layers.band")
local parameters = require("parameters")
local sizes = require("sizes")
local slices = require("layers.slices")
local staging = require("layers.staging")
local sweep = require("layers.sweep")
local tile_settings = require("layers.tile_settings")

local slice_settings = {}

---@param problem Problem
---@param least integer elements in all, for which a second launch pays
---@return boolean
local function is_worth_splitting(problem, least)
  return problem.length_bound >= 4096 and 1.0 * problem.length_bound * problem.slices_bound >= least
end

---@param problem Problem
---@return integer
local function default_items(problem) return math.min(tile_settings.default_items(problem), problem.length_bound) end

---Whether a warp reads and writes rows in whole chunks, as they are.
---@param problem Problem
---@return boolean
local function suits_registers(problem)
  local bytes = (problem.narrow_length or 1) * problem.src.size
  return problem.narrow_length ~= nil and (bytes % 16 == 0 or 16 % bytes == 0) and not problem.is_transposed
      and not (problem.view.indices or problem.multiplies or problem.segmented)
end

---@param problem Problem
---@param device Device
---@param config table
---@return boolean
local function stages_well(problem, device, config)
  local walker = slices.walker_name(problem, config, device)
  if walker == "sweep" then return staging.pays(problem, sweep.shape(problem, config, device, 16)) end
  return walker == "block" and not problem.reduces and tile_settings.stages_well(problem, device)
end

---The strategy that keeps a GPU full and its accesses coalesced.
---@param problem Problem
---@param device Device
---@return string
function slice_settings.gpu_strategy(problem, device)
  local is_columns, units = problem.layout == "columns", device.compute_units
  local at_once = is_columns and problem.slices_bound * math.min(problem.src.size, 4) // 12 or problem.slices_bound
  if at_once < 4 * units and is_worth_splitting(problem, 1 << 15) then return "split" end
  local is_short = problem.length_bound <= 512 and not suits_registers(problem)
  local sweeps = { strategy = "sweep", block_size = tile_settings.default_threads(problem, device) }
  if (is_columns or is_short or problem.is_transposed) and stages_well(problem, device, sweeps) then return "sweep" end
  if problem.length_bound <= (is_columns and 8 or 4) then return "thread" end
  if is_columns then return problem.slices_bound < 2048 * units and "sweep" or "thread" end
  local fills_warp = device.backend == "cuda" or problem.length_bound >= 64
  if device.warp_size > 1 and fills_warp and problem.length_bound <= 512 then return "warp" end
  return problem.more_slices_than_length and problem.length_bound < 128 and "thread" or "block"
end

---As many as there is room to stage, or if a tile then holds whole slices, as few as still do.
---@param problem Problem
---@param device Device
---@param config table
---@return integer
local function sweep_items(problem, device, config)
  local length = problem.narrow_length or problem.length_bound
  local room = tile_settings.room(problem, device, config.block_size, problem.is_fused and 2 or 3)
  local trial = { strategy = config.strategy, staging = device.async_copy and "async" or "shared" }
  local items = problem.src.size < 4 and 56 or 42
  local shape = sweep.shape(problem, config, device, items)
  while items > 1 and band.bytes(problem, trial, shape) > room do
    items = items - 1 - items // 8
    shape = sweep.shape(problem, config, device, items)
  end
  local layers = config.block_size // shape.columns
  if layers == 1 then return math.min(items, sizes.cdiv(length, 4) * 4) end
  return tile_settings.odd_items(problem, math.min(math.max(items - 2, 0), sizes.cdiv(length, layers)))
end

---@type table<string, Parameter>
local ON_GPUS = parameters.extend(tile_settings.params, {
  strategy = {
    summary = "who takes a slice: a thread, a warp or a block; a sweep over rows; or several, split",
    choices = { "thread", "warp", "block", "sweep", "split" },
    default = slice_settings.gpu_strategy,
    try = function(problem, device)
      if problem.layout == "columns" then return { "thread", "sweep", "split" } end
      local list = { "thread", "sweep", "block", "split" }
      if device.warp_size > 1 then table.insert(list, 2, "warp") end
      return list
    end,
  },
  block_size = {
    summary = "threads in a block",
    default = function(problem, device, config)
      local most = tile_settings.default_threads(problem, device)
      if config.strategy ~= "block" then return most end
      local items = stages_well(problem, device, config) and 32 or default_items(problem)
      return math.min(most, math.max(32, problem.length_bound // items))
    end,
    try = { 32, 64, 128, 256, 512, 1024 },
  },
  items_per_thread = {
    summary = "elements that each thread takes at a time; in a CPU's sweep, slices",
    default = function(problem, device, config)
      local walker = slices.walker_name(problem, config, device)
      if walker == "sweep" then return sweep_items(problem, device, config) end
      if stages_well(problem, device, config) then return tile_settings.staged_items(problem, device, config) end
      if walker ~= "block" or not problem.reduces or problem.length_bound < 1 << 16 then
        return default_items(problem)
      end
      -- A fold keeps nothing, so it can have more in flight.
      return sizes.floor_power(64 // math.max(problem.src.size, problem.acc.size // 2))
    end,
    try = function(problem, device)
      local list = tile_settings.items_to_try(problem, device)
      while list[1] > 1 do table.insert(list, 1, list[1] // 2) end
      return list
    end,
  },
  staging = tile_settings.best_staging(stages_well, slices.reject),
})

---@type table<string, Parameter>
local ON_CPUS = {
  strategy = {
    default = function(problem, device)
      local is_columns = problem.layout == "columns"
      -- A band narrower than this shares too many of its lines and pages with its neighbours.
      local band_bytes = problem.reduces and 8192 or 1024 -- A reduction loses nothing by being split.
      local at_once = is_columns and problem.slices_bound * problem.dst.size // band_bytes or problem.slices_bound
      local may_split = at_once < device.compute_units and not problem.multiplies
      if may_split and is_worth_splitting(problem, 1 << 18) then return "split" end
      return is_columns and "sweep" or "thread"
    end,
    try = function(problem)
      return { problem.layout == "columns" and "sweep" or "thread", not problem.multiplies and "split" or nil }
    end,
  },
  block_size = {
    -- A block is the unit that cores share out, so short slices go several to one.
    default = function(problem, device, config)
      local are_short = config.strategy == "thread" and problem.length_bound < 256 and problem.slices_bound >= 4096
      return (are_short or config.strategy == "block") and tile_settings.default_threads(problem, device) or 1
    end,
    try = function(problem) return problem.layout == "columns" and { 1 } or { 1, 16, 256 } end,
  },
  items_per_thread = {
    default = function(problem, device, config)
      if slices.walker_name(problem, config, device) ~= "sweep" then return default_items(problem) end
      local share = problem.slices_bound // (config.strategy == "split" and 1 or device.compute_units)
      local widest = (8 << 10) // (problem.multiplies and problem.number or problem.acc).size
      return math.min(problem.slices_bound, sizes.floor_power(sizes.clamp(share, 16, widest)))
    end,
    try = function(problem)
      if problem.layout ~= "columns" then return { default_items(problem) } end
      local list = { math.min(problem.slices_bound, 8192) }
      while #list < 6 and list[1] > 16 do table.insert(list, 1, list[1] // 2) end
      return list
    end,
  },
  block_scan = parameters.fixed("raking"),
  staging = parameters.fixed("registers"),
}

slice_settings.params = parameters.where(ON_GPUS, function(device) return device.kind == "cpu" end, ON_CPUS)

return slice_settings
