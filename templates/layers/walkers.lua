-- The ways to walk along slices, with a thread, a warp or a block for each.
--
-- A walker's body covers elements `first` to before `end` of the slices that fall to `group`. It
-- scans them or only folds them, as the pass says.
local hints = require("cpu.hints")
local sizes = require("sizes")
local span = require("cpu.span")
local team = require("layers.team")
local tile = require("layers.tile")

---@class Pass
---@field scans boolean
---@field prefix? fun(slice: string): string  an expression for all that precedes `first`
---@field deliver? fun(views: string, slice: string, total: string): string  takes a fold's result

---@class Walker
---@field groups Size|integer    that cover all slices
---@field slices? integer        that a group takes, if they are consecutive
---@field shared? table
---@field body fun(pass: Pass): string

local walkers = {}

---@param k Kit
---@return Walker
local function lone_thread(k)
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

local IN_STEPS = [[
  const int64_t slice = ${slice};
  ${leave}
  ak_views row = ak_slice(io, slice);
  ak_accumulator running = ${prefix};
  for (int64_t k = first; k < end; k += ${step}) {
      const int count = (int)ak_min(end - k, ${step});
      ak_share share;
      const T total = ak_${layer}_fold(&share, ${memory}&row, k, count);
      ${scan}
      running = k > ${origin} ? ak_accumulate_total(running, total) : ak_accumulator_of(total);
      ${barrier}
  }
  ${deliver}
]]

---@param k Kit
---@param lanes integer that share a slice
---@param with table
---@return fun(pass: Pass): string
local function in_steps(k, lanes, with)
  return function(pass)
    with.prefix = pass.scans and ("ak_accumulator_of(%s)"):format(pass.prefix("slice")) or "AK_BLANK"
    with.origin = pass.scans and "0" or "first"
    with.scan = pass.scans
        and k.fill("ak_${layer}_scan(&share, ${memory}&row, k, count, ak_accumulated(running));", with)
    with.deliver = not pass.scans and team.leader(lanes) .. pass.deliver("&row", "slice", "ak_accumulated(running)")
    return k.fill(IN_STEPS, with)
  end
end

---@param k Kit
---@param lanes integer
---@return Walker
local function teams(k, lanes)
  local per_block, items = k.config.block_size // lanes, k.config.items_per_thread
  team.install(k, lanes, items, false)
  return {
    groups = sizes.cdiv(k.problem.slices, per_block),
    slices = per_block,
    body = in_steps(k, lanes, { layer = "team", memory = false, barrier = false, step = lanes * items,
      slice = ("group * %d + %s"):format(per_block, team.number(lanes)), leave = "if (slice >= io->slices) return;" }),
  }
end

---@param k Kit
---@return Walker
function walkers.thread(k) return k.device.kind == "cpu" and lone_thread(k) or teams(k, 1) end

---Short slices share a warp, each with no more lanes than it can use.
---@param k Kit
---@return Walker
function walkers.warp(k)
  local needed = sizes.floor_power(2 * sizes.cdiv(k.problem.length_bound, k.config.items_per_thread) - 1)
  return teams(k, math.min(needed, k.device.warp_size, k.config.block_size))
end

---@param k Kit
---@return Walker
function walkers.block(k)
  local length, memory = tile.install(k)
  return {
    groups = k.problem.slices,
    slices = 1,
    shared = { memory = memory },
    body = in_steps(k, k.config.block_size, { layer = "tile", memory = "memory, ", barrier = "ak_barrier();",
      step = length, slice = "group", leave = false }),
  }
end

return walkers
