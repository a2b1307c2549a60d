-- The block layer: a tile of block_size * items_per_thread elements, read once, folded, and
-- scanned when its prefix is known.
local block_scan = require("layers.block_scan")
local chunk = require("layers.chunk")
local compaction = require("layers.compaction")
local sizes = require("sizes")
local staging = require("layers.staging")
local team = require("layers.team")
local write_back = require("layers.write_back")

local tile = {}

---On a CPU device the private data of a whole block lies on one thread's stack.
local MAX_CPU_BLOCK_BYTES = 1 << 20
local MAX_GPU_THREAD_BYTES = 64 << 10
---About as many T as a thread keeps besides its items.
local WORKING_VALUES = 16

---@param problem Problem
---@param config table
---@param device Device
---@return integer lanes that work as a team
local function team_lanes(problem, config, device)
  return write_back.applies(problem, config, device) and 1 or block_scan.lanes(config, device)
end

---@param problem Problem
---@param config table
---@param device Device
---@return Type memory the shared struct
local function memory_type(problem, config, device)
  -- Bulk copies are fastest into memory that is aligned to 128 bytes.
  local alignment = math.max(config.staging == "bulk" and 128 or 16, problem.acc.alignment,
    chunk.input(problem).alignment)
  local function padded(bytes) return sizes.cdiv(bytes, alignment) * alignment end
  local staged = config.staging ~= "registers" and config.block_size * config.items_per_thread or 0
  local teams = config.block_size // team_lanes(problem, config, device)
  local size = compaction.applies(problem, config, device) and compaction.shared_bytes(problem, config)
      or padded(staged * chunk.input(problem).size) + padded(teams * problem.acc.size + 16)
  return { name = "tile_memory", c = "ak_tile_memory", kind = "custom", size = size, alignment = alignment }
end

---@param problem Problem
---@param config table
---@param device Device
---@return string? reason
function tile.reject_private(problem, config, device)
  local size = math.max(problem.acc.size, chunk.input(problem).size, problem.dst.size)
  local bytes = (config.items_per_thread + WORKING_VALUES) * size
  if bytes > MAX_GPU_THREAD_BYTES and device.kind == "gpu"
      or bytes * config.block_size > MAX_CPU_BLOCK_BYTES and device.kind == "cpu" then
    return ("block_size=%d with items_per_thread=%d does not fit in private memory, at %d bytes an element; try "
      .. "smaller ones"):format(config.block_size, config.items_per_thread, size)
  end
end

---@param problem Problem
---@param config table
---@param device Device
---@param more_bytes? integer of shared memory that the algorithm needs besides
---@return string? reason
function tile.reject(problem, config, device, more_bytes)
  if config.block_scan == "warp_shuffle" and device.warp_size == 1 then
    return "block_scan=warp_shuffle needs shuffles, which this device lacks; try raking"
  end
  local bytes = (config.stages or 1) * memory_type(problem, config, device).size + 2 * problem.acc.size + 128
      + (more_bytes or 0)
  if bytes > device.shared_bytes then
    return ("block_size=%d with items_per_thread=%d and staging=%s needs %d bytes of shared memory, and the device "
      .. "has %d; try smaller ones"):format(config.block_size, config.items_per_thread, config.staging, bytes,
      device.shared_bytes)
  end
  return tile.reject_private(problem, config, device) or staging.reject(problem, config, device)
end

local TILE = [[
  typedef struct __attribute__((aligned(${alignment}))) {
      @if is_staged
      ak_chunk chunks[${chunks}];
      @end
      T totals[${teams}];
      @if is_bulk
      uint64_t arrival;
      @end
  } ak_tile_memory;

  // Reads `count` elements from `first` on, and gives every thread their total.
  AK_FUNCTION T ak_tile_fold(ak_share *share, AK_SHARED ak_tile_memory *memory, ak_views *io,
                             int64_t first, int count) {
      const int team = ${team}, start = team * ${span};
      const int teams = (count + ${span} - 1) / ${span};
      @if begins_staging
      ak_begin_staging(memory, io, first, count);
      @end
      @if is_staged
      ak_end_staging(memory, io, first, count);
      @end
      @if folds_runs
      if (count == ${length}) memory->totals[team] = ak_fold_run(memory->chunks, io, first);
      else
      @end
      if (start < count) {
          const T total = ak_team_fold(share, ${mine}io, first + start, count - start);
          ${leader}memory->totals[team] = total;
      }
      return ak_join_teams(memory->totals, teams);
  }

  // Stores the tile's results. `prefix` is all that precedes it, and is absent if `first` is 0.
  AK_FUNCTION void ak_tile_scan(ak_share *share, AK_SHARED ak_tile_memory *memory, ak_views *io,
                                int64_t first, int count, ak_prefix prefix) {
      const int team = ${team}, start = team * ${span};
      prefix = ak_enter_team(prefix, first > 0, memory->totals, start < count ? team : 0);
      @if writes_back
      if (count == ${length}) ak_scan_and_write_back(share, memory->chunks, io, first, prefix);
      else
      @end
      if (start < count) ak_team_scan(share, ${mine}io, first + start, count - start, prefix);
  }
]]

---@param k Kit
local function install_teams(k)
  local problem, config = k.problem, k.config
  local lanes, is_staged = team_lanes(problem, config, k.device), config.staging ~= "registers"
  local items, width = config.items_per_thread, chunk.width(problem, config.items_per_thread)
  local writes_back = write_back.applies(problem, config, k.device)
  team.install(k, lanes, items, is_staged, writes_back)
  block_scan.install_teams(k, config.block_size // lanes)
  if is_staged then staging.install(k) end
  if writes_back then write_back.install(k) end
  k.define(TILE, {
    span = lanes * items, teams = config.block_size // lanes, team = team.number(lanes), leader = team.leader(lanes),
    length = config.block_size * items, chunks = config.block_size * items // width,
    alignment = memory_type(problem, config, k.device).alignment,
    mine = is_staged and ("memory->chunks + start / %d, "):format(width), is_staged = is_staged,
    is_bulk = config.staging == "bulk", begins_staging = is_staged and (config.stages or 1) == 1,
    writes_back = writes_back, folds_runs = writes_back and not problem.segmented,
  })
end

---Defines ak_tile_fold and ak_tile_scan, which the whole block calls, in that order. A barrier must
---come before each fold but the first. With several stages, ak_begin_staging must come before that.
---@param k Kit
---@return integer length of a tile
---@return Type memory the shared struct that both take
function tile.install(k)
  local problem, config = k.problem, k.config
  block_scan.install(k)
  if compaction.applies(problem, config, k.device) then compaction.install(k) else install_teams(k) end
  return config.block_size * config.items_per_thread, memory_type(problem, config, k.device)
end

---Covers a size class that fits one tile with one launch and no scratch.
---@param k Kit
---@param length integer
---@param memory Type
---@return boolean launched
function tile.launch_if_single(k, length, memory)
  if k.problem.length_bound > length then return false end
  k.launch {
    name = "scan_tile", groups = 1, threads = k.config.block_size, shared = { memory = memory },
    with = { has_stages = (k.config.stages or 1) > 1 }, body = [[
      @if has_stages
      ak_begin_staging(memory, io, 0, (int)io->length);
      @end
      ak_share share;
      ak_tile_fold(&share, memory, io, 0, (int)io->length);
      ak_tile_scan(&share, memory, io, 0, (int)io->length, ak_no_prefix());
    ]],
  }
  return true
end

return tile
