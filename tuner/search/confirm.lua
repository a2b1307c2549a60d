-- Decides whether a point replaces the default. A challenger has to win three visits by more than their noise, and
-- lose none. Wins are a biased sample, so its gain is then measured afresh, and it is dropped if that ever shows none.
-- The caller makes the visits, with time between them, so that no one state of the machine decides.
local Search = require("search.state")
local Timing = require("search.paired_timing")

---@class Confirmation
---@field search Search
---@field challengers table[]
---@field visits integer those that were not discarded
---@field default_seconds number? in the latest of them,
---@field yardsticks table? like these
---@field copies number[] the copy's time in each visit
local Confirmation = { WINS = 3 }
Confirmation.__index = Confirmation

local MARGIN = 1.03 -- a smaller gain is not worth the risk
local DRIFT = 1.25 -- of the copy, from its usual time
local MOST_CHALLENGERS, MOST_COPIES, MOST_DOUBTS, MOST_DRIFTS = 4, 15, 4, 16

---@param search Search
---@return Confirmation
function Confirmation.new(search)
  return setmetatable({ search = search, challengers = {}, visits = 0, copies = {} }, Confirmation)
end

---Does nothing for nil, the default, or a point that has been a challenger.
---@param point Point?
function Confirmation:add(point)
  if not point or point == self.search.space.default then return end
  local place, copy = #self.challengers + 1, self.search.yardsticks.copy
  for index, each in ipairs(self.challengers) do
    if each.point == point then return end
    if each.is_out and #self.challengers == MOST_CHALLENGERS then place = index end
  end
  if place > MOST_CHALLENGERS then return end
  -- The mean over its wins ranks it. The visits after those alone give the `gain` that is reported.
  self.challengers[place] = { point = point, wins = 0, winning_gain = 1, doubts = 0, drifts = 0, fresh_visits = 0 }
  if not self.copies[1] and copy > 0 then self.copies[1] = copy end
end

---Throttling, or another user of a GPU or of the memory, shows in the copy alone.
---@param copies number[]
---@param seconds number
---@return boolean
local function has_drifted(copies, seconds)
  if seconds <= 0 then return false end
  local usual = Timing.median(copies)
  if #copies < MOST_COPIES then table.insert(copies, seconds) end
  return usual > 0 and math.max(seconds / usual, usual / seconds) > DRIFT
end

---@param mean number the geometric mean of so many values
---@param count integer
---@param value number
---@return number
local function extend_mean(mean, count, value) return mean ^ (count / (count + 1)) * value ^ (1 / (count + 1)) end

---A visit in which the copy drifted cannot speak for a challenger. But the machine may well stay like that, so a loss
---counts all the same.
---@param one table
---@param gain table
---@param drifted boolean
local function judge(one, gain, drifted)
  local has_won = one.wins == Confirmation.WINS
  if gain.median < ((has_won or drifted) and 1 or Search.TIE) then
    one.is_out = true
  elseif drifted then
    one.drifts = one.drifts + 1
    one.is_out = not one.gain and one.drifts == MOST_DRIFTS
  elseif has_won then
    local before = one.gain or gain
    one.gain = { low = math.min(before.low, gain.low), high = math.max(before.high, gain.high),
      median = extend_mean(before.median, one.fresh_visits, gain.median) }
    one.fresh_visits, one.is_out = one.fresh_visits + 1, one.gain.median < Search.TIE
  elseif gain.median < MARGIN or gain.low <= 1 then
    one.doubts = one.doubts + 1
    one.is_out = one.doubts == MOST_DOUBTS
  else
    one.winning_gain, one.wins = extend_mean(one.winning_gain, one.wins, gain.median), one.wins + 1
  end
end

---Times the default, the yardsticks and the challengers in turns.
---@param seconds number for about how long
---@return "counted"|"busy"|"drifted"|"cut short"
function Confirmation:visit(seconds)
  local untuned = assert(self.search.space.default)
  local timing = Timing.new(self.search, untuned):add_yardsticks()
  for _, each in ipairs(self.challengers) do timing:add(not each.is_out and each.point or nil) end
  if not timing:compare(seconds) then
    for _, each in ipairs(self.challengers) do
      each.is_out = each.is_out or untuned.has_failed or each.point.has_failed
    end
    return "cut short"
  end
  if self.search:was_busy() then return "busy" end

  local drifted = has_drifted(self.copies, (Timing.median(timing[2])))
  for _, each in ipairs(self.challengers) do
    if not each.is_out then judge(each, timing:gain_of(each.point), drifted) end
  end
  if not drifted or self.visits == 0 then
    self.default_seconds = Timing.median(timing[1])
    self.yardsticks = timing:yardsticks(self.default_seconds)
  end
  if not drifted then self.visits = self.visits + 1 end
  return drifted and "drifted" or "counted"
end

---@return integer # the fewest further visits after which every challenger is confirmed or out
function Confirmation:visits_left()
  local most = 0
  for _, each in ipairs(self.challengers) do
    if not each.is_out and not each.gain then most = math.max(most, Confirmation.WINS + 1 - each.wins) end
  end
  return most
end

---@return table[] # the confirmed challengers, the best first; on a tie the earlier stays ahead
function Confirmation:rank()
  local ranked = {}
  for _, each in ipairs(self.challengers) do
    local place = #ranked + 1
    while place > 1 and each.winning_gain > Search.TIE * ranked[place - 1].winning_gain do place = place - 1 end
    if each.gain and not each.is_out then table.insert(ranked, place, each) end
  end
  return ranked
end

return Confirmation
