-- The best few points run a final, because the lowest of many noisy scores is likely to be a lucky one. The final
-- only nominates: confirm.lua decides.
local Timing = require("search.paired_timing")

local CONTENDER = 1.15 -- lags up to this may be noise
local WORTH_COMPILING = 1.1 -- a borrowed point costs each program a compilation
local SHORT_FINAL, LONG_FINAL, COMPARISON_SECONDS = 0.1, 0.6, 0.1
local FINALISTS, LEAST_ROUNDS, ENOUGH_ROUNDS, MOST_ATTEMPTS = 6, 5, 25, 3

---@param search Search
---@param leader Point
---@return Timing
local function gather_finalists(search, leader)
  local timing = Timing.new(search, leader):add_yardsticks()
  local function add_within(lag, point)
    if point and point.score and point.score <= lag * leader.score then timing:add(point) end
  end
  add_within(math.huge, search.incumbent)
  add_within(math.huge, search.space.default)
  local latest = leader ---@type Point?
  for _ = 2, FINALISTS do
    latest = search:best(function(point) return latest and point.score > latest.score end)
    add_within(CONTENDER, latest)
  end
  for _, variant in ipairs(search.space.variants) do add_within(1.5, search:best_of(variant)) end
  return timing
end

---Leaves the time to those that can still win.
---@param timing Timing
---@return boolean # whether the leader has any such rival
local function retire_losers(timing)
  local rounds, is_contested = timing.rounds, false
  local lag = rounds < 3 and 10 or rounds < 9 and 1.5 or rounds < 15 and 1.1 or 1.05
  for place, lane in ipairs(timing) do
    if place > 1 and not lane.point.yardstick and not lane.is_retired then
      lane.is_retired = timing:ratio(lane.point) > lag
      is_contested = is_contested or not lane.is_retired
    end
  end
  return is_contested
end

---@param timing Timing
---@param limit number
---@return boolean? # whether it has a result
local function run(timing, limit)
  while timing:round() do
    local is_enough = not retire_losers(timing) and timing.seconds >= SHORT_FINAL
      or timing.rounds >= ENOUGH_ROUNDS and timing.seconds >= LONG_FINAL
      or timing.rounds == Timing.MOST_ROUNDS or timing.search.rig:now() >= limit
    if is_enough and timing.rounds >= LEAST_ROUNDS then return true end
  end
  return timing.search.stopped and timing.rounds >= LEAST_ROUNDS
end

---@param search Search
---@param timing Timing
local function enter(search, timing)
  local pace = Timing.median(timing[1])
  search:rescale(timing[1].point, pace)
  search.yardsticks = timing:yardsticks(pace)
  for _, lane in ipairs(timing) do
    if not lane.point.yardstick then
      search:enter(lane.point, pace * timing:ratio(lane.point))
      search.rig:report(lane.point, "final", #lane)
    end
  end
end

---Where nothing can be measured, it is not.
---@param search Search
---@param plainer Point
---@param point Point
---@return boolean
local function is_as_fast(search, plainer, point)
  local same_run = search.rig:run_of(plainer)
  if not same_run or plainer.has_failed then return false end
  if same_run == search.rig:run_of(point) then
    search:enter(plainer, point.score)
    return true
  end
  for _ = 1, MOST_ATTEMPTS do
    local timing = Timing.new(search, plainer):add(point)
    if not timing:compare(COMPARISON_SECONDS) then return false end
    if not search:was_busy() then
      local gain = timing:gain_of(point)
      search:enter(plainer, point.score * gain.median)
      search.rig:report(plainer, "final", #timing[1])
      return gain.median < search.TIE or gain.low < 1 and gain.median < 1.04
    end
  end
  return false
end

---A setting with no effect on the problem at hand ends up with whatever value was lucky, and may do harm on the next
---problem. So each has to earn its place, against the same point with that setting at its default.
---@param search Search
---@param point Point
---@return Point?
local function simplify(search, point)
  local usual = point.variant.default_point
  for _, axis in ipairs(usual and point.variant.axes or {}) do
    local plainer = search.space:move(point, axis, usual.at[axis])
    if plainer ~= point and point.score and is_as_fast(search, plainer, point) then point = plainer end
  end
  return point.score and point or search:best()
end

---On a tie the default stays, and else the incumbent, so that results keep their bits from one tuning to the next.
---@param search Search
---@param best Point?
---@return Point?
local function nominate(search, best)
  if not best or not best.score then return nil end
  local own = best.variant.borrowed
    and search:best(function(point) return not point.variant.borrowed and point.score > best.score end)
  if own and own.score < WORTH_COMPILING * best.score then best = own end
  local function holds(point)
    return point and point.score and point.score <= search.TIE * best.score
      and (point.variant.reproducible or not best.variant.reproducible) and point
  end
  return holds(search.space.default) or holds(search.incumbent) or simplify(search, best)
end

---Times the finalists and the yardsticks in turns.
---@param search Search
---@param limit number when to stop, by the rig's clock
---@return Point[] nominees the best point, and the best reproducible one if that is another
---@return boolean had_final whether it was run to its end, on a quiet machine
return function(search, limit)
  local had_final = false
  while not search.stopped do -- A finalist that fails is out for good, so this ends.
    local leader = search:best()
    if not leader then break end
    local timing = gather_finalists(search, leader)
    if run(timing, limit) then
      had_final = not search:was_busy()
      if had_final then enter(search, timing) end
      if had_final or search.rig:now() >= limit then break end
    end
  end
  local best, reproducible = search:best(), search:best(function(point) return point.variant.reproducible end)
  return { nominate(search, best), reproducible ~= best and nominate(search, reproducible) or nil }, had_final
end
