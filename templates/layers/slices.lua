-- What scans and reductions along slices share: their settings, the choice of a walker, and the
-- splitting of slices that are too few to keep the device busy.
local parameters = require("parameters")
local read_ahead = require("layers.read_ahead")
local sizes = require("sizes")
local tile = require("layers.tile")
local walkers = require("layers.walkers")

local slices = {}

---A part is at least this long, so that its total is a small share of the memory that it covers.
local MIN_PART = 1024

---@param problem Problem
---@param config table
---@param device Device
---@return "thread"|"warp"|"block"|"sweep"
local function walker_name(problem, config, device)
  if config.strategy ~= "split" then return config.strategy end
  return problem.layout == "columns" and "sweep" or device.kind == "cpu" and "thread" or "block"
end

---@param problem Problem
---@return boolean
local function is_worth_splitting(problem)
  return problem.length_bound >= 4 * MIN_PART and 1.0 * problem.length_bound * problem.slices_bound >= 1 << 18
end

---@param problem Problem
---@return integer
local function default_items(problem) return math.min(tile.default_items(problem), problem.length_bound) end

---@type table<string, Parameter>
local ON_GPUS = parameters.extend(tile.params, {
  strategy = {
    summary = "who takes a slice: a thread, a warp or a block; a sweep over rows; or several, split",
    choices = { "thread", "warp", "block", "sweep", "split" },
    default = function(problem, device)
      local are_few = problem.slices_bound < 4 * device.compute_units
      if problem.operation == "reduce" and are_few and is_worth_splitting(problem) then return "split" end
      return problem.more_slices_than_length and "thread" or "block"
    end,
    try = function(problem, device)
      if problem.layout == "columns" then return { "thread", "sweep", "split" } end
      return device.warp_size > 1 and { "thread", "warp", "block", "split" } or { "thread", "block", "split" }
    end,
  },
  block_size = {
    summary = "threads in a block",
    default = function(problem, device, config)
      local enough = config.strategy == "block" and math.max(32, problem.length_bound // 4) or device.max_threads
      return math.min(tile.default_threads(problem, device), enough)
    end,
    try = { 64, 128, 256, 512, 1024 },
  },
  items_per_thread = {
    summary = "elements that each thread takes at a time; in a CPU's sweep, slices",
    default = default_items,
    try = function(problem, device)
      local list = tile.items_to_try(problem, device)
      while list[1] > 1 do table.insert(list, 1, list[1] // 2) end
      return list
    end,
  },
})

---@type table<string, Parameter>
local ON_CPUS = {
  strategy = {
    default = function(problem, device)
      local is_columns = problem.layout == "columns"
      -- A band narrower than this shares too many of its lines and pages with its neighbours.
      local at_once = is_columns and problem.slices_bound * problem.dst.size // 1024 or problem.slices_bound
      if at_once < device.compute_units and is_worth_splitting(problem) then return "split" end
      return is_columns and "sweep" or "thread"
    end,
    try = function(problem) return { problem.layout == "columns" and "sweep" or "thread", "split" } end,
  },
  block_size = {
    -- A block is the unit that cores share out, so short slices go several to one.
    default = function(problem, device, config)
      local are_short = config.strategy == "thread" and problem.length_bound < 256 and problem.slices_bound >= 4096
      return (are_short or config.strategy == "block") and tile.default_threads(problem, device) or 1
    end,
    try = function(problem) return problem.layout == "columns" and { 1 } or { 1, 16, 256 } end,
  },
  items_per_thread = {
    default = function(problem, device, config)
      if walker_name(problem, config, device) ~= "sweep" then return default_items(problem) end
      local share = problem.slices_bound // (config.strategy == "split" and 1 or device.compute_units)
      local widest = (8 << 10) // problem.acc.size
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

slices.params = parameters.where(ON_GPUS, function(device) return device.kind == "cpu" end, ON_CPUS)

---@param problem Problem
---@param config table
---@param device Device
---@return string? reason
function slices.reject(problem, config, device)
  local walker = walker_name(problem, config, device)
  if walker == "warp" and device.warp_size == 1 then return "strategy=warp needs the shuffles of CUDA; try block" end
  if walker == "block" then return tile.reject(problem, config, device) end
  if config.staging ~= "registers" then return ("staging=%s goes with strategy=block only"):format(config.staging) end
  return tile.reject_private(problem, config, device)
end

---@param k Kit
---@return Walker
function slices.walker(k)
  local name = walker_name(k.problem, k.config, k.device)
  if name ~= "sweep" then return walkers[name](k) end
  return require(k.device.kind == "cpu" and "cpu.sweep" or "layers.sweep")(k)
end

---@param k Kit
---@param name string
---@param walker Walker
---@param pass Pass
---@param split? table from slices.split
function slices.launch(k, name, walker, pass, split)
  local lead = not split and walker.slices and read_ahead.of_slices(k, walker.slices)
  k.launch {
    name = name, threads = k.config.block_size, shared = walker.shared,
    args = split or { lead = lead or nil },
    groups = split and walker.groups * split.parts or walker.groups,
    with = { walk = walker.body(pass), read_ahead = lead and "ak_read_ahead(io, group, lead);" or false },
    body = split and [[
      const int64_t group = ak_group() / parts, part = ak_group() % parts;
      const int64_t first = part * part_length, end = ak_min(first + part_length, io->length);
      ${walk}
    ]] or [[
      const int64_t group = ak_group(), first = 0, end = io->length;
      ${read_ahead}
      ${walk}
    ]],
  }
end

---Cuts each slice into parts, launches the fold of each, and defines ak_fold_parts.
---@param k Kit
---@param walker Walker
---@return table split the arguments for a kernel that goes on from the parts' totals
function slices.split(k, walker)
  local problem, device = k.problem, k.device
  local wanted = device.compute_units * (device.kind == "cpu" and 8 or 4)
  local at_once = problem.layout == "columns" and sizes.cdiv(problem.slices_bound, device.kind == "cpu"
    and k.config.items_per_thread or 32) or problem.slices_bound
  local most = sizes.clamp(sizes.cdiv(wanted, at_once), 1, sizes.cdiv(problem.length_bound, MIN_PART))
  local part_length = sizes.max(sizes.cdiv(sizes.cdiv(problem.length, most), MIN_PART), 1) * MIN_PART
  local parts = sizes.min(sizes.cdiv(problem.length, part_length), most)
  local split = { parts = parts, part_length = part_length, totals = k.scratch(problem.acc, parts * problem.slices) }

  k.define [[
    // The total of a slice's first `count` parts.
    AK_FUNCTION T ak_fold_parts(ak_views *io, AK_GLOBAL const T *totals, int64_t slice, int64_t count) {
        T sum = totals[slice];
        for (int64_t part = 1; part < count; part++) sum = ak_combine(sum, totals[part * io->slices + slice]);
        return sum;
    }
  ]]
  slices.launch(k, "fold_parts", walker, {
    scans = false,
    deliver = function(_, slice, total) return ("totals[part * io->slices + %s] = %s;"):format(slice, total) end,
  }, split)
  return split
end

return slices
