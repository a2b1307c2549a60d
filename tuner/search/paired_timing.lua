-- Points that are timed in turns and compared round by round, so that whatever else the machine does hits all alike.

---@class Timing its lanes; the first sets the pace, and is never retired
---@field [integer] table a point's samples, with the `point` itself, and `is_retired` once it takes no more
---@field lane_of table<table, table>
---@field search Search
---@field rounds integer
---@field seconds number spent on all rounds but the first, which may have had to compile
local Timing = { FEWEST_ROUNDS = 9, MOST_ROUNDS = 201 }
Timing.__index = Timing

local MOST_LANES = 16

-- In place of a point: a copy and a read of as many bytes as the problem moves.
local COPY, READ = { yardstick = "copy" }, { yardstick = "read" }

---Does nothing for nil, for a point that is there already, or if all lanes are taken.
---@param point table?
---@return Timing
function Timing:add(point)
  if point and not self.lane_of[point] and #self < MOST_LANES then
    self.lane_of[point] = { point = point }
    self[#self + 1] = self.lane_of[point]
  end
  return self
end

---@param search Search
---@param pacemaker Point?
---@return Timing
function Timing.new(search, pacemaker)
  return setmetatable({ search = search, lane_of = {}, rounds = 0, seconds = 0 }, Timing):add(pacemaker)
end

---@return Timing
function Timing:add_yardsticks() return self:add(COPY):add(self.search.times_read and READ or nil) end

---@param search Search
---@param lane table
---@return boolean
local function take_sample(search, lane)
  local seconds = search.rig:sample(lane.point)
  search.stopped = search.stopped or seconds == "stopped"
  if search.stopped then return false end
  if seconds ~= "failed" and seconds > 0 then
    lane[#lane + 1] = seconds
    return true
  end
  lane.is_retired = true
  if lane.point.yardstick then return true end
  search:enter(lane.point, nil)
  if seconds ~= "failed" then search.rig:report(lane.point, "search", 0) end -- The clock gave nonsense.
  return false
end

---One sample of each lane. The order turns back each round, so that no lane always runs in the wake of the same one.
---The first round begins with the last lane: in a duel, that is the one likely to fail.
---@return boolean # false if the search has stopped, or a point failed; a yardstick that fails only retires
function Timing:round()
  local start = self.search.rig:now()
  for turn = 1, #self do
    local lane = self[self.rounds % 2 == 1 and turn or #self + 1 - turn]
    if not lane.is_retired and not take_sample(self.search, lane) then return false end
  end
  if self.rounds > 0 then self.seconds = self.seconds + (self.search.rig:now() - start) end
  self.rounds = self.rounds + 1
  return true
end

---Goes on until there are so many rounds, and then until `seconds` have passed.
---@param rounds integer
---@param seconds number
---@return boolean
function Timing:run(rounds, seconds)
  while self.rounds < rounds or self.rounds < Timing.MOST_ROUNDS and self.seconds < seconds do
    if not self:round() then return false end
  end
  return true
end

---A round that only warms up, and then at least nine.
---@param seconds number
---@return boolean
function Timing:compare(seconds)
  if not self:round() then return false end
  for _, lane in ipairs(self) do lane[1] = nil end
  return self:run(1 + Timing.FEWEST_ROUNDS, seconds)
end

---@param values number[]
---@return number median 0 if there are none
---@return number[] sorted
function Timing.median(values)
  local count, sorted = #values, { table.unpack(values) }
  table.sort(sorted)
  return count > 0 and math.sqrt(sorted[(count + 1) // 2] * sorted[count // 2 + 1]) or 0, sorted
end

---How many times faster than the pacemaker a point is: the median over the rounds, and bounds that hold the true one
---19 times in 20. They are order statistics, which assume nothing of the shape of the noise.
---@param point table
---@return {low: number, median: number, high: number}
function Timing:gain_of(point)
  local lane, gains = self.lane_of[point] or {}, {}
  for round = 1, math.min(#lane, #self[1]) do gains[round] = self[1][round] / lane[round] end
  local median, sorted = Timing.median(gains)
  local outside = math.max(0, math.floor(#gains / 2 - 0.98 * math.sqrt(#gains)))
  return { low = sorted[1 + outside], median = median, high = sorted[#gains - outside] }
end

---@param point table
---@return number # the median of its ratios to the pacemaker's sample of the same round; 0 if it has none
function Timing:ratio(point)
  local gain = self:gain_of(point).median
  return gain > 0 and 1 / gain or 0
end

---@param pace number the pacemaker's time
---@return {copy: number, read: number}
function Timing:yardsticks(pace) return { copy = pace * self:ratio(COPY), read = pace * self:ratio(READ) } end

return Timing
