-- What scans and reductions along slices share: the choice of a walker, and the splitting of slices
-- that are too few to keep the device busy.
local extend = require("parameters").extend
local kept_map = require("cpu.kept_map")
local prefix = require("kit.prefix")
local sizes = require("sizes")
local sweep = require("layers.sweep")
local tile = require("layers.tile")
local walkers = require("layers.walkers")

local slices = {}

---A part is at least this long, so that its total is a small share of the memory that it covers.
local MIN_PART = 1024

---Parts that nest are added up plainly, so the error of a float sum limits their number.
local MOST_NESTED_PARTS = 512

---A part whose mapped values are kept has at most this many bytes of them, while there are not too many parts.
local KEPT_BYTES = 128 << 10

---@param problem Problem
---@param config table
---@param device Device
---@return "thread"|"warp"|"block"|"sweep"
function slices.walker_name(problem, config, device)
  if config.strategy ~= "split" then return config.strategy end
  return problem.layout == "columns" and "sweep" or device.kind == "cpu" and "thread" or "block"
end

---@param problem Problem
---@param config table
---@param device Device
---@return string? reason
function slices.reject(problem, config, device)
  local walker = slices.walker_name(problem, config, device)
  if walker == "warp" and device.warp_size == 1 then
    return "strategy=warp needs shuffles, which this device lacks; try block"
  end
  if walker == "block" then return tile.reject(problem, config, device) end
  if walker == "sweep" and device.kind == "gpu" then
    return tile.reject_memory(problem, config, device, sweep.bytes(problem, config, device) + 128)
  end
  if config.staging ~= "registers" then
    return ("staging=%s goes with strategy=block, or with a GPU's sweep"):format(config.staging)
  end
  return tile.reject_private(problem, config, device)
end

---A CPU's thread gains more from multiplying as a loop does than from sharing the slice.
---@param problem Problem
---@param config table
---@param device Device
---@return boolean
function slices.in_sequence(problem, config, device)
  local walker = slices.walker_name(problem, config, device)
  return device.kind == "cpu" and (walker == "thread" or walker == "sweep")
end

---@param problem Problem
---@param config table
---@param device Device
---@return boolean
function slices.keeps_map(problem, config, device)
  local is_one_band = problem.layout == "columns" and problem.outer_rank == 1
      and config.items_per_thread >= problem.slices_bound
      and not (problem.reduces and problem.slices_bound > 16) -- One fold of rows that fill vectors keeps nothing.
  return config.strategy == "split" and (is_one_band or problem.outer_rank == 0) and config.block_size == 1
      and kept_map.pays(problem, device)
end

---@param k Kit
---@return boolean
function slices.are_split(k) return k.config.strategy == "split" and not k.problem.in_sequence end

---@param k Kit
---@return Walker
function slices.walker(k)
  prefix.reserve(k, 1)
  local name = slices.walker_name(k.problem, k.config, k.device)
  if name ~= "sweep" then return require("cpu.short_rows")(k) or walkers[name](k) end
  return k.device.kind == "cpu" and require("cpu.sweep")(k) or sweep.walker(k)
end

---@param k Kit
---@param name string
---@param walker Walker
---@param pass Pass
---@param split? table from slices.split
function slices.launch(k, name, walker, pass, split)
  k.launch {
    name = name, threads = walker.threads or k.config.block_size, shared = walker.shared, resident = walker.resident,
    groups = split and walker.groups * split.parts or walker.groups, args = split, with = { walk = walker.body(pass) },
    body = split and [[
      const int64_t group = ak_group() / parts, part = ak_group() % parts;
      const int64_t first = part * part_length, end = ak_min(first + part_length, io->length);
      ${walk}
    ]] or [[
      const int64_t group = ak_group(), first = 0, end = io->length;
      ${walk}
    ]],
  }
end

---Cuts each slice into parts, and defines ak_fold_parts.
---@param k Kit
---@param wanted integer parts of each
---@param least integer of which a part's length is a multiple
---@return table split
---@return integer most parts that a slice can have
local function cut(k, wanted, least)
  local problem = k.problem
  local most = sizes.clamp(wanted, 1, sizes.cdiv(problem.length_bound, least))
  if problem.nests then most = math.min(most, MOST_NESTED_PARTS) end
  local part_length = sizes.max(sizes.cdiv(sizes.cdiv(problem.length, most), least), 1) * least
  local parts = sizes.min(sizes.cdiv(problem.length, part_length), most)
  k.define([[
    // The total of a slice's first `count` parts.
    AK_FUNCTION T ak_fold_parts(ak_views *io, AK_GLOBAL const T *totals, int64_t slice, int64_t count) {
        @if nests
        T sum = totals[slice];
        for (int64_t part = 1; part < count; part++) sum = ak_combine(sum, totals[part * io->slices + slice]);
        return sum;
        @else
        ak_accumulator sum = ak_accumulator_of(totals[slice]);
        for (int64_t part = 1; part < count; part++) sum = ak_accumulate_total(sum, totals[part * io->slices + slice]);
        return ak_accumulated(sum);
        @end
    }
  ]], problem)
  return { parts = parts, part_length = part_length, totals = k.scratch(problem.acc, parts * problem.slices) }, most
end

---Cuts the slices into parts that fit a core's cache, and launches their fold; or, with `scans`, all of a scan.
---@param k Kit
---@param walker Walker
---@param scans boolean
---@return table split as from slices.split
---@return integer most
function slices.keep_parts(k, walker, scans)
  local problem = k.problem
  local wanted = problem.length_bound // math.max(KEPT_BYTES // (problem.slices_bound * problem.element.size), 1)
  local split, most = cut(k, math.min(wanted, MOST_NESTED_PARTS), 16)
  local function walk(pass) return "const int64_t group = 0;\n" .. walker.body(pass) end
  kept_map.launch(k, split,
    walk { scans = false, deliver = function(_, slice, total) return ("totals[%s] = %s;"):format(slice, total) end },
    scans and walk { scans = true, prefix = function(slice) return ("sums[%s]"):format(slice) end })
  return split, most
end

---Cuts each slice into parts, launches the fold of each, and defines ak_fold_parts.
---@param k Kit
---@param walker Walker
---@return table split the arguments for a kernel that goes on from the parts' totals
---@return integer most parts that a slice can have
function slices.split(k, walker)
  local problem, device = k.problem, k.device
  if problem.keeps_map then return slices.keep_parts(k, walker, false) end
  local wanted = device.compute_units * ((device.kind == "cpu" or problem.reduces) and 8 or 4)
  local at_once = problem.layout == "columns" and sizes.cdiv(problem.slices_bound, device.kind == "cpu"
    and k.config.items_per_thread or 32) or problem.slices_bound
  local split, most = cut(k, sizes.cdiv(wanted, at_once), MIN_PART)
  local folded, onward, sharers = split, split, math.max(sizes.cdiv(device.compute_units, at_once), 2)
  if device.kind == "cpu" and not (problem.reduces or problem.nests) and sharers <= 4 then
    -- Each of a few cores scans several parts in a row, so that the last core's need no fold.
    local joined = math.max(most // sharers, 1)
    onward = extend(split, { parts = sizes.cdiv(split.parts, joined), part_length = split.part_length * joined,
      joined = joined })
    folded = extend(split, { parts = (onward.parts - 1) * joined })
  end
  slices.launch(k, "fold_parts", walker, {
    scans = false,
    deliver = function(_, slice, total) return ("totals[part * io->slices + %s] = %s;"):format(slice, total) end,
  }, folded)
  return onward, most
end

return slices
