-- What a search knows of its points. It reaches a device only through a rig, so that it runs as well on recorded
-- measurements.

---@class Rig
---@field now fun(self): number
---@field is_legal fun(self, point: Point): any it may cease to be, once another with the very same run is tried
---@field run_of fun(self, point: Point): string? equal for points that make the very same run; nil for an illegal one
---@field foresee fun(self, points: Point[]) the first of these is sampled next, and the rest may follow
---@field sample fun(self, point: table): number|"failed"|"stopped" seconds of one call; a stop is no point's fault
---@field was_busy fun(self): boolean whether other work took the processors since this was last asked
---@field report fun(self, point: Point, stage: "search"|"final", samples: integer) a final reports its leader first

---@class Search
---@field space Space
---@field rig Rig
---@field seed integer
---@field tried Point[] in order
---@field incumbent Point? what Auto takes now
---@field pacemaker Point? the opponent in duels: a point that is about as fast as the best
---@field times_read boolean? for the owner to set: a read is timed wherever a copy is
---@field yardsticks {copy: number, read: number} seconds, from the look or the latest final; 0 where unknown
---@field was_disturbed boolean? samples were discarded
---@field stopped boolean? nothing more can be measured
---@field is_exhausted boolean? more time would not be used
local Search = { TIE = 1.02 } -- two times whose ratio is below this are a tie
Search.__index = Search

---@param space Space
---@param rig Rig
---@param incumbent string?
---@param seed integer
---@return Search
function Search.new(space, rig, incumbent, seed)
  return setmetatable({ space = space, rig = rig, seed = seed, tried = {}, incumbent = space:find(incumbent),
    yardsticks = { copy = 0, read = 0 } }, Search)
end

---@param point Point
---@param score number? none for a failure
function Search:enter(point, score)
  if not point.score and not point.has_failed then table.insert(self.tried, point) end
  point.score, point.has_failed = score, not score
end

---@param accepts (fun(point: Point): any)?
---@return Point? # the one with the lowest score
function Search:best(accepts)
  local best = nil
  for _, point in ipairs(self.tried) do
    if point.score and (not best or point.score < best.score) and (not accepts or accepts(point)) then best = point end
  end
  return best
end

---@param variant table
---@return Point?
function Search:best_of(variant) return self:best(function(point) return point.variant == variant end) end

---Whether the point is neither tried nor illegal.
---@param point Point?
---@return boolean
function Search:is_open(point)
  if not point or point.score or point.has_failed then return false end
  point.is_illegal = point.is_illegal or not self.rig:is_legal(point)
  return not point.is_illegal
end

---Whether the samples since this was last asked have to be discarded.
---@return boolean
function Search:was_busy()
  local was_busy = self.rig:was_busy()
  self.was_disturbed = self.was_disturbed or was_busy
  return was_busy
end

---Puts all scores on the scale of a final in which the leader took this long. The margin keeps a point that missed
---the final from passing the leader.
---@param leader Point
---@param seconds number
function Search:rescale(leader, seconds)
  if not leader.score then return end
  local scale = Search.TIE * seconds / leader.score
  for _, point in ipairs(self.tried) do point.score = point.score and point.score * scale end
end

return Search
