-- The settings that every tiled algorithm shares: their defaults, and the values worth trying.
local block_scan = require("layers.block_scan")
local chunk = require("layers.chunk")
local extend = require("parameters").extend
local sizes = require("sizes")
local staging = require("layers.staging")

local tile_settings = {}

---@param problem Problem
---@param device Device
---@return integer
function tile_settings.default_threads(problem, device)
  local size = math.max(problem.acc.size, chunk.input(problem).size, problem.dst.size)
  return sizes.floor_power(math.min(256, device.max_threads, math.min(device.shared_bytes, 32 << 10) // 2 // size))
end

---@param problem Problem
---@param bytes integer
---@return integer items that come to about so many bytes
local function items_in(problem, bytes)
  return math.max(1, bytes // math.max(chunk.widest(problem), problem.compacts and 1 or problem.acc.size // 2))
end

---Whether a tile had better wait in shared memory than in registers.
---@param problem Problem
---@param device Device
---@return boolean
function tile_settings.stages_well(problem, device)
  return device.kind == "gpu" and not problem.compacts and staging.pays(problem, { columns = 1, rows = 1 })
end

---Threads that read their runs from a stage never meet in a bank if each run is an odd number of accesses long. Those
---are of 16 bytes in a whole array. A row may begin anywhere, and is read element by element.
---@param problem Problem
---@param items integer
---@return integer # the nearest such number
function tile_settings.odd_items(problem, items)
  local unit = math.max((problem.outer_rank == 0 and 16 or 4) // problem.src.size, 1)
  return (items // unit | 1) * unit
end

---@param problem Problem
---@param device Device
---@param threads integer
---@param blocks integer that are to share a compute unit
---@return integer bytes for the stages of each, beside its threads' totals
function tile_settings.room(problem, device, threads, blocks)
  return (device.shared_per_unit or (2 * device.shared_bytes)) // blocks - (1 << 10) - threads * problem.acc.size
end

---As many as leave room for four blocks; but where blocks share a slice, only while there are tiles enough for the GPU.
---@param problem Problem
---@param device Device
---@param config table
---@return integer
function tile_settings.staged_items(problem, device, config)
  local threads = config.block_size
  local fitting = math.min(tile_settings.room(problem, device, threads, 4), 48 << 10) // (config.stages or 1) * 1024
      // staging.type(problem, { columns = 1, rows = 1024 * threads }).size
  local part = config.strategy == "block" and 1 or math.min(2 * problem.slices_bound / device.compute_units, 1)
  local share, unit = part * problem.length_bound, tile_settings.odd_items(problem, 0)
  return tile_settings.odd_items(problem, math.max(math.min(fitting - unit, 175, math.floor(share) // threads), 0))
end

---The setting `staging`, by default the best way that the other settings leave room for.
---@param pays fun(problem: Problem, device: Device, config: table): boolean
---@param reject fun(problem: Problem, config: table, device: Device): string?
---@return Parameter
function tile_settings.best_staging(pays, reject)
  return extend(tile_settings.params.staging, { default = function(problem, device, config)
    for _, name in ipairs(pays(problem, device, config) and { "bulk", "async", "shared" } or {}) do
      if not reject(problem, setmetatable({ staging = name }, { __index = config }), device) then return name end
    end
    return "registers"
  end })
end

---Powers of two divide the usual rows and suit registers. Odd numbers suit a stage.
---@param problem Problem
---@param device Device
---@return integer[]
function tile_settings.items_to_try(problem, device)
  if device.kind == "cpu" then return { 1, 3, 4, 7, 8, 12, 16, 24, 32, 48 } end
  local list, is_staged = {}, tile_settings.stages_well(problem, device)
  local function add(items)
    if items > (list[#list] or 0) then list[#list + 1] = items end
  end
  for _, bytes in ipairs { 16, 32, 64, 96, 128, 160, 192, 256 } do
    local items = is_staged and math.max(bytes // problem.src.size, 1) or items_in(problem, bytes)
    if not is_staged or bytes & (bytes - 1) == 0 and bytes <= 128 and problem.outer_rank > 0 then add(items) end
    if is_staged then add(tile_settings.odd_items(problem, items)) end
  end
  return list
end

---@param problem Problem
---@return integer
function tile_settings.default_items(problem)
  return sizes.floor_power(math.min(8, 64 // problem.acc.size, items_in(problem, 64)))
end

---@type table<string, Parameter>
tile_settings.params = {
  block_size = {
    summary = "threads in a block", by_warps = true,
    try = function(_, device)
      return device.kind == "cpu" and { 4, 16, 64, 256, 1024 } or { 64, 128, 192, 256, 384, 512, 1024 }
    end,
    default = tile_settings.default_threads,
  },
  items_per_thread = {
    summary = "elements that each thread takes of a tile",
    try = tile_settings.items_to_try,
    default = tile_settings.default_items,
  },
  block_scan = {
    summary = "how a block scans its threads' totals",
    choices = block_scan.names,
    try = function(problem, device)
      local list = problem.nests and { "raking" } or { "hillis_steele", "blelloch", "sklansky", "raking" }
      list[#list + 1] = device.warp_size > 1 and "warp_shuffle" or nil
      return list
    end,
    default = function(_, device) return device.warp_size > 1 and "warp_shuffle" or "raking" end,
  },
  staging = {
    summary = "where a tile waits for its prefix, and how it gets there",
    choices = staging.names,
    try = function(_, device)
      if device.kind == "cpu" then return { "registers" } end
      return { "registers", "shared", device.async_copy and "async" or nil, device.bulk_copy and "bulk" or nil }
    end,
    default = "registers",
  },
}

return tile_settings
