-- The ways to walk along slices, with a thread, a warp or a block for each.
--
-- A walker's body covers elements `first` to before `end` of the slices that fall to `group`. It
-- scans them or only folds them, as the pass says.
local block_scan = require("layers.block_scan")
local hints = require("cpu.hints")
local prefix = require("kit.prefix")
local sizes = require("sizes")
local span = require("cpu.span")
local team = require("layers.team")
local tile = require("layers.tile")
local warp = require("layers.warp")

---@class Pass
---@field scans boolean
---@field prefix? fun(slice: string): string  a T for all that precedes `first`, if that is not 0
---@field deliver? fun(views: string, slice: string, total: string): string  takes a fold's result

---@class Walker
---@field groups Size|integer    that cover all slices
---@field threads? integer       in a block, if not block_size
---@field resident? integer     as in a Launch
---@field shared? table
---@field body fun(pass: Pass): string

local walkers = {}

local IN_STEPS = [[
  const int64_t slice = ${slice};
  ${leave}
  ak_views row = ak_slice(io, slice);
  ${prefix}
  ak_accumulator running = AK_BLANK;
  for (int64_t k = first; k < end; k += ${step}) {
      const int count = (int)ak_min(end - k, ${step});
      ak_share share;
      const T total = ak_${layer}_fold(&share, ${memory}&row, k, count);
      ${scan}
      running = k > first ? ak_accumulate_total(running, total) : ak_accumulator_of(total);
      ${barrier}
  }
  ${deliver}
]]

---@param k Kit
---@param lanes integer that share a slice
---@param with table
---@return fun(pass: Pass): string
local function in_steps(k, lanes, with)
  prefix.reserve_sum(k)
  return function(pass)
    with.prefix = pass.scans and ("const ak_prefix outer = %s;"):format(prefix.of_part(pass.prefix("slice")))
    with.scan = pass.scans and k.fill(
      "ak_${layer}_scan(&share, ${memory}&row, k, count, ak_enter_sum(outer, first > 0, running, k > first));", with)
    with.deliver = not pass.scans and team.leader(lanes) .. pass.deliver("&row", "slice", "ak_accumulated(running)")
    return k.fill(IN_STEPS, with)
  end
end

---@param k Kit
---@param lanes integer
---@return Walker
local function teams(k, lanes)
  local per_block, items = k.config.block_size // lanes, k.config.items_per_thread
  team.install(k, lanes, items)
  return {
    groups = sizes.cdiv(k.problem.slices, per_block),
    body = in_steps(k, lanes, { layer = "team", memory = false, barrier = false, step = lanes * items,
      slice = ("group * %d + %s"):format(per_block, team.number(lanes)), leave = "if (slice >= io->slices) return;" }),
  }
end

---@param k Kit
---@return Walker
function walkers.thread(k)
  if k.device.kind ~= "cpu" then return teams(k, 1) end
  span.install(k)
  return {
    groups = sizes.cdiv(k.problem.slices, k.config.block_size),
    body = function(pass)
      local work = pass.scans and ("ak_scan_span(&row, first, stop, %s);"):format(pass.prefix("slice"))
          or pass.deliver("&row", "slice", "ak_fold_span(&row, first, stop)")
      return k.fill([[
        const int64_t slice = group * ${threads} + ak_thread(), k = first;
        if (slice >= io->slices) return;
        ak_views row = ak_slice(io, slice);
        ${prefetches}
        ${work}
      ]], {
        threads = k.config.block_size,
        prefetches = k.problem.length_bound <= 16
            and hints.prefetch(k, { io = "&row", dense = "dense_along", outputs = true }, 1),
        work = hints.for_each_count("stop", "end", k.problem.length_bound, k.problem.acc, work),
      })
    end,
  }
end

---On CUDA, short slices share a warp, each with no more lanes than it can use.
---@param k Kit
---@return Walker
function walkers.warp(k)
  local needed = sizes.floor_power(2 * sizes.cdiv(k.problem.length_bound, k.config.items_per_thread) - 1)
  local threads = k.device.backend == "cuda" and math.min(needed, k.config.block_size) or k.config.block_size
  return teams(k, warp.lanes(k.device, threads))
end

-- A fold needs no prefixes, so each team takes a run of its own, and no barrier holds up the loads.
local FOLD_IN_RUNS = [[
  const int64_t slice = group, run = (end - first + ${step} - 1) / ${step} * ${span};
  const int64_t from = first + ${team} * run, to = ak_min(from + run, end);
  ak_views row = ak_slice(io, slice);
  ak_accumulator running = AK_BLANK;
  for (int64_t k = from; k < to; k += ${span}) {
      ak_share share;
      const T total = ak_team_fold(&share, &row, k, (int)ak_min(to - k, ${span}));
      running = k > from ? ak_accumulate_total(running, total) : ak_accumulator_of(total);
  }
  ${leader}memory->totals[${team}] = ak_accumulated(running);
  const int teams = (int)((end - first + run - 1) / run);
  ak_block_scan(memory->totals, teams);
  if (ak_thread() == 0) ${deliver}
]]

---@param k Kit
---@return Walker
function walkers.block(k)
  local length, memory = tile.install(k)
  local lanes = block_scan.lanes(k.config, k.device)
  local by_tiles = in_steps(k, k.config.block_size, { layer = "tile", memory = "memory, ", barrier = "ak_barrier();",
    step = length, slice = "group", leave = false })
  return {
    groups = k.problem.slices,
    shared = { memory = memory },
    body = function(pass)
      local groups_as_scan = pass.scans or k.problem.nests
      if groups_as_scan or lanes == 1 or k.config.staging ~= "registers" then return by_tiles(pass) end
      return k.fill(FOLD_IN_RUNS, { step = length, span = lanes * k.config.items_per_thread, team = team.number(lanes),
        leader = team.leader(lanes), deliver = pass.deliver("&row", "slice", "memory->totals[teams - 1]") })
    end,
  }
end

return walkers
