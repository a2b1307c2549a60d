-- Ranks the points that differ from a good one in a single setting.
--
-- A point's outlook is the ratio of time that it is expected to have to the leader's. A change of setting is expected
-- to do again what it did between two measured points, and an unseen change to do nothing, so that a change that hurt
-- is not paid for twice.
local REACH = 1.15 -- the worst outlook that is worth a measurement
local PER_STEP = 1.03 -- nearer values come first
local CHEAPNESS = 3 -- with nothing to compile, the reach is to this power
local LAST_RESORT = 1.12 -- the outlook of a doubted or failing variant
local PATIENCE, MOST_FAILURES, MOST_DRAWS = 32, 3, 64

---@alias Propose fun(point: Point, outlook: number)

---What going from one place on the axis to another did to the fastest point that has tried it.
---@param space Space
---@param timed Point[]
---@param axis Axis
---@return table<integer, {score: number, effect: number}>[] # by the two places
local function seen_changes(space, timed, axis)
  local changes = {}
  for from = 1, #axis.values do changes[from] = {} end
  for _, before in ipairs(timed) do
    local seen = changes[before.at[axis]]
    for to = 1, #axis.values do
      local after = space:move(before, axis, to)
      if (after.score or after.has_failed) and (not seen[to] or before.score < seen[to].score) then
        seen[to] = { score = before.score, effect = after.score and after.score / before.score or PER_STEP }
      end
    end
  end
  return changes
end

---Along ordered values, a change is expected to do at least the harm of a smaller one.
---@param space Space
---@param timed Point[]
---@param axis Axis
---@param handicap number turns a score into an outlook
---@param propose Propose
local function propose_along(space, timed, axis, handicap, propose)
  local changes, power = seen_changes(space, timed, axis), axis.recompiles and 1 or 1 / CHEAPNESS
  for _, parent in ipairs(timed) do
    local outlook, from = handicap * parent.score, parent.at[axis]
    for _, step in ipairs(outlook <= REACH ^ CHEAPNESS and { -1, 1 } or {}) do
      local expected = 1.0
      for to = from + step, step < 0 and 1 or #axis.values, step do
        expected = changes[from][to] and changes[from][to].effect or expected
        propose(space:move(parent, axis, to), (outlook * expected) ^ power)
        expected = math.type(axis.values[1]) and math.max(expected, 1) * PER_STEP or 1
      end
    end
  end
end

---For a variant with no working point: its default, and failing that a few drawn by lot.
---@param search Search
---@param variant table
---@param tried integer
---@param propose Propose
local function propose_start(search, variant, tried, propose)
  local point = variant.default_point
  math.randomseed(search.seed)
  for _ = 1, tried < MOST_FAILURES and MOST_DRAWS or 0 do
    if search:is_open(point) then return propose(point, (variant.doubted or tried > 0) and LAST_RESORT or 0) end
    point = search.space:point(variant.first + math.random(variant.count) - 1)
  end
end

---@param search Search
---@param variant table
---@param propose Propose
local function propose_for(search, variant, propose)
  local timed, tried, since_gain, record = {}, 0, 0, math.huge
  for _, point in ipairs(search.tried) do
    if point.variant == variant then
      tried, since_gain, timed[#timed + 1] = tried + 1, since_gain + 1, point.score and point
      if point.score and point.score * search.TIE < record then record, since_gain = point.score, 0 end
    end
  end
  if not timed[1] then return propose_start(search, variant, tried, propose) end
  if since_gain >= PATIENCE then return end
  -- Some calls may take only reproducible variants, so those compete among themselves.
  local best, bar = search:best_of(variant).score, search:best(function(rival)
    return not rival.variant.left_out and (rival.variant.reproducible or not variant.reproducible)
  end).score
  -- A lag is mostly forgiven at first, since the settings may be to blame, and less so with each that is tried.
  local handicap = (best / bar) ^ math.min(1, (3 + tried) / 40) / best
  for _, axis in ipairs(variant.axes) do propose_along(search.space, timed, axis, handicap, propose) end
end

---@param search Search
---@param most integer
---@return Point[] # open ones that may beat the leader, best first
return function(search, most)
  local proposals, points, is_listed = {}, {}, {}
  local function propose(point, outlook)
    if outlook > REACH or point.score then return end
    table.insert(proposals, { point = point, outlook = outlook, order = #proposals })
  end
  for _, variant in ipairs(search.space.variants) do
    if not variant.left_out then propose_for(search, variant, propose) end
  end
  table.sort(proposals, function(a, b) return a.outlook < b.outlook or a.outlook == b.outlook and a.order < b.order end)
  for _, each in ipairs(proposals) do
    if #points < most and not is_listed[each.point] and search:is_open(each.point) then
      points[#points + 1], is_listed[each.point] = each.point, true
    end
  end
  return points
end
