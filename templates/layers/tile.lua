-- The block layer: a tile of block_size * items_per_thread elements, read once, folded, and
-- scanned when its prefix is known.
local block_scan = require("layers.block_scan")
local chunk = require("layers.chunk")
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
---@return integer
local function shared_bytes(problem, config, device)
  local alignment = math.max(16, problem.acc.alignment, chunk.input(problem).alignment)
  local function padded(bytes) return sizes.cdiv(bytes, alignment) * alignment end
  local staged = config.staging ~= "registers" and config.block_size * config.items_per_thread or 0
  local teams = config.block_size // team_lanes(problem, config, device)
  return padded(staged * chunk.input(problem).size) + padded(teams * problem.acc.size) + alignment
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
---@return string? reason
function tile.reject(problem, config, device)
  if config.block_scan == "warp_shuffle" and device.warp_size == 1 then
    return "block_scan=warp_shuffle needs the shuffles of CUDA; try raking"
  end
  local bytes = shared_bytes(problem, config, device) + 2 * problem.acc.size + 64
  if bytes > device.shared_bytes then
    return ("block_size=%d with items_per_thread=%d and staging=%s needs %d bytes of shared memory, and the device "
      .. "has %d; try smaller ones"):format(config.block_size, config.items_per_thread, config.staging, bytes,
      device.shared_bytes)
  end
  return tile.reject_private(problem, config, device) or staging.reject(problem, config, device)
end

---Defines ak_tile_fold and ak_tile_scan, which the whole block calls, in that order. A barrier must
---come between one tile's scan and the next one's fold.
---@param k Kit
---@return integer length of a tile
---@return Type memory the shared struct that both take
function tile.install(k)
  local config = k.config
  local lanes, staged = team_lanes(k.problem, config, k.device), config.staging ~= "registers"
  local items, width = config.items_per_thread, chunk.width(k.problem, config.items_per_thread)
  local writes_back = write_back.applies(k.problem, config, k.device)
  team.install(k, lanes, items, staged, writes_back)
  block_scan.install(k)
  if staged then staging.install(k) end
  if writes_back then write_back.install(k) end

  local with = {
    span = lanes * items, teams = config.block_size // lanes, team = team.number(lanes), leader = team.leader(lanes),
    chunks = staged and ("ak_chunk chunks[%d];"):format(config.block_size * items // width),
    arrival = config.staging == "bulk" and "uint64_t arrival;",
    stage = staged and "ak_stage_tile(memory, io, first, count);",
    mine = staged and ("memory->chunks + start / %d, "):format(width),
    fold = writes_back and not k.problem.segmented and k.fill([[
      share->aligned = ak_is_aligned(io, first);
      if (count == ${length} && share->aligned) {
          memory->totals[team] = ak_fold_run(memory->chunks, io, first);
      } else
    ]], { length = config.block_size * items }) .. " ",
    write_back = writes_back and k.fill([[
      if (count == ${length} && share->aligned) return ak_scan_and_write_back(share, memory->chunks, io, first, prefix);
    ]], { length = config.block_size * items }),
  }
  k.define([[
    typedef struct {
        ${chunks}
        T totals[${teams}];
        ${arrival}
    } ak_tile_memory;
  ]], with)
  k.define([[
    // Reads `count` elements from `first` on, and gives every thread their total.
    AK_FUNCTION T ak_tile_fold(ak_share *share, AK_SHARED ak_tile_memory *memory, ak_views *io,
                               int64_t first, int count) {
        const int team = ${team}, start = team * ${span};
        const int teams = (count + ${span} - 1) / ${span};
        ${stage}
        ${fold}if (start < count) {
            const T total = ak_team_fold(share, ${mine}io, first + start, count - start);
            ${leader}memory->totals[team] = total;
        }
        ak_block_scan(memory->totals, teams);
        return memory->totals[teams - 1];
    }
  ]], with)
  k.define([[
    // Stores the tile's results. `prefix` is all that precedes it, and is ignored if `first` is 0.
    AK_FUNCTION void ak_tile_scan(ak_share *share, AK_SHARED ak_tile_memory *memory, ak_views *io,
                                  int64_t first, int count, T prefix) {
        const int team = ${team}, start = team * ${span};
        if (start >= count) return;
        if (team > 0) prefix = first > 0 ? ak_combine(prefix, memory->totals[team - 1]) : memory->totals[team - 1];
        ${write_back}
        ak_team_scan(share, ${mine}io, first + start, count - start, prefix);
    }
  ]], with)
  return config.block_size * items, {
    name = "tile_memory", c = "ak_tile_memory", kind = "custom", size = shared_bytes(k.problem, config, k.device),
    alignment = math.max(16, k.problem.acc.alignment, k.input.alignment),
  }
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
    body = [[
      ak_share share;
      const T total = ak_tile_fold(&share, memory, io, 0, (int)io->length);
      ak_tile_scan(&share, memory, io, 0, (int)io->length, total);
    ]],
  }
  return true
end

return tile
