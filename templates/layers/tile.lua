-- The block layer: a tile of block_size * items_per_thread elements, read once, folded, and
-- scanned when its prefix is known.
local block_scan = require("layers.block_scan")
local chunk = require("layers.chunk")
local compaction = require("layers.compaction")
local run = require("layers.run")
local sizes = require("sizes")
local staging = require("layers.staging")
local team = require("layers.team")

local tile = {}

---On a CPU device the private data of a whole block lies on one thread's stack.
local MAX_CPU_BLOCK_BYTES = 1 << 20
local MAX_GPU_THREAD_BYTES = 64 << 10
---About as many T as a thread keeps besides its items.
local WORKING_VALUES = 16

---@param problem Problem
---@param config table
---@param device Device
---@return Type memory the shared struct
local function memory_type(problem, config, device)
  local is_staged = config.staging ~= "registers"
  local stage = is_staged and staging.type(problem, { columns = 1, rows = config.block_size * config.items_per_thread })
  local alignment = math.max(stage and stage.alignment or 16, problem.acc.alignment)
  local teams = config.block_size // (is_staged and 1 or block_scan.lanes(config, device))
  local size = compaction.applies(problem, config, device) and compaction.shared_bytes(problem, config)
      or (sizes.cdiv(stage and stage.size or 0, alignment) + sizes.cdiv(teams * problem.acc.size, alignment))
      * alignment
  return { name = "tile_memory", c = "ak_tile_memory", kind = "custom", size = size, alignment = alignment }
end

---@param problem Problem
---@param config table
---@param device Device
---@param in_runs? boolean a thread takes its items one by one, and keeps none
---@return string? reason
function tile.reject_private(problem, config, device, in_runs)
  local size = math.max(problem.acc.size, chunk.input(problem).size, problem.dst.size)
  local bytes = config.items_per_thread * (in_runs and 1 or size) + WORKING_VALUES * size
  if bytes > MAX_GPU_THREAD_BYTES and device.kind == "gpu"
      or bytes * config.block_size > MAX_CPU_BLOCK_BYTES and device.kind == "cpu" then
    return ("block_size=%d with items_per_thread=%d does not fit in private memory, at %d bytes an element; try "
      .. "smaller ones"):format(config.block_size, config.items_per_thread, size)
  end
end

---@param problem Problem
---@param config table
---@param device Device
---@param bytes integer of shared memory that a block needs
---@return string? reason
function tile.reject_memory(problem, config, device, bytes)
  if bytes > device.shared_bytes then
    return ("block_size=%d with items_per_thread=%d and staging=%s needs %d bytes of shared memory, and the device "
      .. "has %d; try smaller ones"):format(config.block_size, config.items_per_thread, config.staging, bytes,
      device.shared_bytes)
  end
  return tile.reject_private(problem, config, device, true) or staging.reject(config, device)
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
  return tile.reject_memory(problem, config, device, bytes + (more_bytes or 0))
      or tile.reject_private(problem, config, device, config.staging ~= "registers")
end

-- In registers, each team takes a span. In a stage each thread takes a run, and is a team of its own.
local TILE = [[
  typedef struct __attribute__((aligned(${alignment}))) {
      @if is_staged
      ak_stage stage;
      @end
      T totals[${teams}];
  } ak_tile_memory;

  typedef int ak_share; // Unless a team keeps its elements there.

  // Reads `rows` elements from `first` on, and gives every thread their total.
  AK_FUNCTION T ak_tile_fold(ak_share *share, AK_SHARED ak_tile_memory *memory, ak_views *io,
                             int64_t first, int rows) {
      const int team = ${team}, start = team * ${span}, count = rows - start;
      T total = AK_BLANK;
      @if is_staged
      AK_SHARED ak_stage *const stage = &memory->stage;
      @if begins_staging
      ak_begin_staging(stage, io, ak_tile_at(first, rows));
      @end
      ak_end_staging(stage);
      ${fold_run}
      @else
      if (count > 0) total = ak_team_fold(share, io, first + start, count);
      @end
      ${leader}memory->totals[team] = total;
      return ak_join_teams(memory->totals, (rows + ${span} - 1) / ${span});
  }

  // Stores the tile's results. `prefix` is all that precedes it, and is absent if `first` is 0.
  AK_FUNCTION void ak_tile_scan(ak_share *share, AK_SHARED ak_tile_memory *memory, ak_views *io,
                                int64_t first, int rows, ak_prefix prefix) {
      const int team = ${team}, start = team * ${span}, count = rows - start;
      const ak_prefix own = ak_enter_team(prefix, first > 0, memory->totals, count > 0 ? team : 0);
      @if is_staged
      AK_SHARED ak_stage *const stage = &memory->stage;
      ${scan_run}
      ak_unstage(stage, io, ak_tile_at(first, rows));
      @else
      if (count > 0) ak_team_scan(share, io, first + start, count, own);
      @end
  }
]]

---@param k Kit
local function install_teams(k)
  local config, is_staged = k.config, k.problem.is_staged
  local lanes, items = is_staged and 1 or block_scan.lanes(config, k.device), config.items_per_thread
  local with = { span = lanes * items, teams = config.block_size // lanes, team = team.number(lanes),
    leader = team.leader(lanes), alignment = memory_type(k.problem, config, k.device).alignment,
    is_staged = is_staged, begins_staging = (config.stages or 1) == 1 }
  if is_staged then
    staging.install(k, { columns = 1, rows = config.block_size * items })
    with.fold_run, with.scan_run = run.install(k, "io", "first", 0)
  else
    team.install(k, lanes, items)
  end
  block_scan.install_teams(k, with.teams)
  k.define(TILE, with)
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
      ak_begin_staging(&memory->stage, io, ak_tile_at(0, (int)io->length));
      @end
      ak_share share;
      ak_tile_fold(&share, memory, io, 0, (int)io->length);
      ak_tile_scan(&share, memory, io, 0, (int)io->length, ak_no_prefix());
    ]],
  }
  return true
end

return tile
