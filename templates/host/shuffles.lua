-- The shuffles of one element type that scans and folds are made of. Each is a function of two vectors.
--
-- Four vectors are paired off twice, which leaves one vector of the totals of four neighbours. Where crossing
-- lanes is dear, those totals alternate between two lanes. They are then paired a third time, into a vector whose
-- lanes are equal, and nothing after that has to cross.
local Vector = require("host.vector")
local neighbours = require("neighbours")
local text = require("text")

local shuffles = {}

---@alias Define fun(name: string, body: string)

---Narrower elements are too dear to pair off.
---@param v Vector
---@return boolean
function shuffles.pairs_off(v) return v.type.size >= 4 end

---@param v Vector
---@return boolean
function shuffles.pairs_lanes(v) return v.type.size == 4 and v.isa.lane_of_each ~= nil end

---@param v Vector
---@return integer count of the totals that are scanned at once
function shuffles.totals(v) return shuffles.pairs_lanes(v) and v.lane or v.count end

---@param v Vector
---@param define Define
local function define_pairings(v, define)
  local order = neighbours.as_stored(v.count)
  for _, level in ipairs { "ones", "twos" } do
    local stays = level == "ones" or shuffles.pairs_lanes(v)
    local pairing, back = neighbours.pair(order, order, stays and v.lane or nil), {}
    for at = 1, v.count do back[pairing.earlier[at] + 1], back[pairing.later[at] + 1] = at - 1, v.count + at - 1 end
    define("earlier_" .. level, v:pick("a", "b", pairing.earlier))
    define("later_" .. level, v:pick("a", "b", pairing.later))
    define("first_" .. level, v:pick("a", "b", table.move(back, 1, v.count, 1, {})))
    define("second_" .. level, v:pick("a", "b", table.move(back, v.count + 1, 2 * v.count, 1, {})))
    order = pairing.order
  end

  local totals = shuffles.totals(v)
  for side, name in ipairs { "earlier_totals", "later_totals" } do
    if v.count == 4 and v.lane == 2 then -- Whole lanes first; GCC would end with a slow permutation.
      define(name, v:pick(v:pick("a", "b", { 0, 1, 4, 5 }), v:pick("a", "b", { 2, 3, 6, 7 }),
        { side - 1, side + 3, side + 1, side + 5 }))
    else
      define(name, v:shuffle("b", "a", function(index)
        local source = 2 * (index % totals) + side - 1
        local own = index - index % totals + source % totals
        return source >= totals and own or nil, own
      end))
    end
  end
end

---Step N of a scan combines each element of `a` with reachN, which takes from `b` where there is nothing earlier.
---@param v Vector
---@param define Define
local function define_steps(v, define)
  for step, distance in ipairs(Vector.distances(shuffles.totals(v))) do
    local reach
    if v.isa.permutes and shuffles.pairs_off(v) then
      reach = v:shuffle("a", "b", function(index) return index >= distance and index - distance or nil end)
    elseif distance < v.lane then
      reach = v:shift("a", distance, "b")
    else
      reach = v:shift_lanes(v:lane_ends("a"), distance // v.lane, "b")
    end
    define("reach" .. step, reach)
    if v.type.rounds then
      define("partner" .. step, distance == v.lane and v.isa.other_lane and v.typed(v.isa.other_lane)
        or v:shuffle("a", "a", function(index) return index ~ distance end))
      define("halves" .. step, distance == v.lane and v.isa.lane_of_each and v.typed(v.isa.lane_of_each)
        or v:shuffle("b", "a", function(index) return index & distance ~= 0 and index or nil end))
    end
  end
end

---The steps in which the totals of four neighbours become the total of all. In each, `partner` exchanges the two halves
---of every piece, and `halves` takes the earlier ones from `a` and the later ones from `b`.
---@param v Vector of a float or complex type
---@return { partner: string, halves: string }[]
function shuffles.doublings(v)
  local list = { shuffles.pairs_lanes(v) and { partner = "other_lane", halves = "lane_of_each" } or nil }
  for step in ipairs(Vector.distances(shuffles.totals(v))) do
    list[#list + 1] = { partner = "partner" .. step, halves = "halves" .. step }
  end
  return list
end

---@param v Vector
---@return string
function shuffles.declarations(v)
  local lines, totals = {}, shuffles.totals(v)
  local function define(name, body)
    lines[#lines + 1] = text.fill("INLINE ${V} ${name}_${type}(${V} a, ${V} b) { return (void)b, ${body}; }",
      { V = v.c, name = name, type = v.type.name, body = body })
  end
  if shuffles.pairs_off(v) then define_pairings(v, define) end
  define_steps(v, define)
  define("reversed", v:shuffle("a", "a", function(index) return v.count - 1 - index end))
  define("last", v:shuffle("a", "a", function(index) return index | (totals - 1) end))
  define("only_first", v:shuffle("a", "b", function(index) return index % totals == 0 and index or nil end))
  if shuffles.pairs_lanes(v) then
    define("other_lane", v.typed(v.isa.other_lane))
    define("lane_of_each", v.typed(v.isa.lane_of_each))
  end

  -- Each gets the one before it, and the first gets `b`.
  if totals == v.lane then
    define("preceding", v:shift("a", 1, "b"))
  elseif v.isa.permutes and shuffles.pairs_off(v) then
    define("preceding", v:shuffle("a", "b", function(index) return index > 0 and index - 1 or nil end))
  else
    define("preceding", v:shift("a", 1, v:shift_lanes("a", 1, "b")))
  end
  return table.concat(lines, "\n")
end

return shuffles
