-- Each new point fights a duel with the leader, for only as long as it might win.
local Timing = require("search.paired_timing")
local suggest = require("search.suggest")

local explore = {}

local CLEAR_LEAD = 1.12
local SHORTEST_DUEL = 0.02 -- seconds; one interruption can spoil less
local LONG_LOOK, LONG_DUEL, LEAST_LOOK_ROUNDS = 0.06, 0.1, 5
local MOST_FORESEEN = 24

-- By the rounds so far. Noise only adds time, so a challenger whose fastest sample lags by this much has lost.
local HOPELESS_LAGS = { 3, 1.5, 1.15, 1.15, 1.05 }

---@param timing Timing
---@return boolean
local function duel_is_over(timing)
  local leader, challenger, rounds = timing[1], timing[#timing], timing.rounds
  local spent = timing.seconds + challenger[1]
  if rounds == Timing.MOST_ROUNDS then return true end
  if spent < SHORTEST_DUEL then return false end
  if challenger == leader then return rounds >= 3 end
  return math.min(table.unpack(challenger)) > HOPELESS_LAGS[math.min(rounds, #HOPELESS_LAGS)] * Timing.median(leader)
    or spent >= LONG_DUEL and rounds >= (timing:ratio(challenger.point) < 1 and 9 or 5)
end

---The best score is a lucky one. If each took over as the pacemaker, luck would pile up, and later points would look
---ever faster than earlier ones.
---@param search Search
---@return Point?
local function choose_pacemaker(search)
  local best, score = search:best(), search.pacemaker and search.pacemaker.score
  if not best or not score or score > CLEAR_LEAD * best.score then search.pacemaker = best end
  return search.pacemaker
end

---The point stays open if it is the leader that fails, or if the machine was busy and it can wait.
---@param search Search
---@param point Point
---@param can_wait boolean
local function duel(search, point, can_wait)
  local leader = choose_pacemaker(search)
  local timing = Timing.new(search, leader):add(point)
  repeat
    if not timing:round() then return end
  until duel_is_over(timing)
  if search:was_busy() and can_wait then return end
  search:enter(point, (leader and leader.score or Timing.median(timing[1])) * timing:ratio(point))
  search.rig:report(point, "search", timing.rounds)
end

---Goes through all points, beginning with the best variant's, so that a sweep which is cut short has covered what
---matters most.
---@param search Search
---@return fun(): Point[] # gives the next that are open
local function sweep(search)
  local space, best, swept = search.space, search:best(), 0
  return function()
    local points = {}
    for step = swept, space.count - 1 do
      local point = space:point(((best and best.variant.first or 0) + step) % space.count)
      if not point.variant.left_out and search:is_open(point) then table.insert(points, point) end
      if not points[1] then swept = step + 1 end
      if #points == MOST_FORESEEN then break end
    end
    return points
  end
end

---Without these two, nothing could be said to be an improvement.
---@param search Search
---@return Point[]
local function list_obligatory(search)
  local points, untuned = { search:is_open(search.incumbent) and search.incumbent or nil }, search.space.default
  if untuned ~= search.incumbent and search:is_open(untuned) then table.insert(points, untuned) end
  return points
end

---Measures the incumbent and the default, and sets the yardsticks beside the one that Auto would run.
---@param search Search
---@return Point? # that one; nil if neither works
function explore.look(search)
  while not search.stopped and list_obligatory(search)[1] do duel(search, list_obligatory(search)[1], false) end
  local present = search.incumbent and search.incumbent.score and search.incumbent or search.space.default
  if search.stopped or not present or not present.score then return nil end
  local timing = Timing.new(search, present):add_yardsticks()
  if not timing:run(LEAST_LOOK_ROUNDS, LONG_LOOK) then return nil end
  search:was_busy()
  search.yardsticks = timing:yardsticks(present.score)
  return present
end

---Measures the incumbent and the default, then promising points until none is left.
---@param search Search
---@param limit number when to stop sooner, by the rig's clock
---@param is_exhaustive any every point is then promising
function explore.run(search, limit, is_exhaustive)
  local next_of_sweep = nil
  while not search.stopped do
    local points = list_obligatory(search)
    local can_wait, promising = not points[1], next_of_sweep and {} or suggest(search, MOST_FORESEEN)
    table.move(promising, 1, #promising, #points + 1, points)
    if not points[1] and is_exhaustive then
      next_of_sweep = next_of_sweep or sweep(search)
      points = next_of_sweep()
    end
    search.is_exhausted = not points[1]
    if search.is_exhausted or can_wait and search.rig:now() >= limit then return end
    search.rig:foresee(points)
    duel(search, points[1], can_wait)
  end
end

return explore
