-- The settings that every tiled algorithm shares: their defaults, and the values worth trying.
local block_scan = require("layers.block_scan")
local chunk = require("layers.chunk")
local sizes = require("sizes")
local staging = require("layers.staging")
local write_back = require("layers.write_back")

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

---@param problem Problem
---@return boolean
function tile_settings.writes_back(problem) return write_back.suits(problem) and not problem.segmented end

---Whether a tile had better wait in shared memory than in registers.
---@param problem Problem
---@param device Device
---@return boolean
function tile_settings.stages_well(problem, device)
  return device.kind == "gpu" and chunk.is_copied(problem) and not problem.compacts
      and (device.async_copy == true or device.warp_size == 1 or tile_settings.writes_back(problem))
end

---Odd and even numbers of chunks take different paths, so a list keeps to one kind, and neighbours in
---it are alike.
---@param problem Problem
---@param device Device
---@return integer[]
function tile_settings.items_to_try(problem, device)
  if device.kind == "cpu" then return { 1, 3, 4, 7, 8, 12, 16, 24, 32, 48 } end
  local list, odd, even = {}, { 16, 48, 80, 112, 144, 176, 208, 240 }, { 16, 32, 64, 96, 128, 192, 256 }
  for _, bytes in ipairs(tile_settings.writes_back(problem) and odd or even) do
    local items = items_in(problem, bytes)
    if items ~= list[#list] then list[#list + 1] = items end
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
    summary = "threads in a block",
    try = function(_, device)
      return device.kind == "cpu" and { 4, 16, 64, 256, 1024 } or { 64, 128, 256, 512, 1024 }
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
