-- The shuffles of one element type that scans and folds are made of. Each is a function of two vectors.
--
-- Four vectors are paired off twice, which leaves one vector of the totals of four neighbours. Where crossing
-- lanes is dear, those totals alternate between two lanes. They are then paired a third time, into a vector whose
-- lanes are equal, and nothing after that has to cross.
local neighbours = require("neighbours")
local text = require("text")

---@alias Define fun(name: string, body: string)

---@param v Vector
---@param define Define
local function define_pairings(v, define)
  local order = neighbours.as_stored(v.count)
  for _, level in ipairs { "ones", "twos" } do
    local stays = level == "ones" or v.pairs_lanes
    local pairing, back = neighbours.pair(order, order, stays and v.lane or nil), {}
    for at = 1, v.count do back[pairing.earlier[at] + 1], back[pairing.later[at] + 1] = at - 1, v.count + at - 1 end
    define("earlier_" .. level, v:pick("a", "b", pairing.earlier))
    define("later_" .. level, v:pick("a", "b", pairing.later))
    define("first_" .. level, v:pick("a", "b", table.move(back, 1, v.count, 1, {})))
    define("second_" .. level, v:pick("a", "b", table.move(back, v.count + 1, 2 * v.count, 1, {})))
    order = pairing.order
  end

  local totals = v.totals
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
  for step = 1, v.holes.steps do
    local distance = 1 << step - 1
    local reach
    if v.isa.permutes and v.pairs_off then
      reach = v:shuffle("a", "b", function(index) return index >= distance and index - distance or nil end)
    elseif distance < v.lane then
      reach = v:shift("a", distance, "b")
    else
      local lane_ends = v:shuffle("a", "a", function(index) return index | (v.lane - 1) end)
      reach = v:shift(lane_ends, distance, "b", true)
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

---@param v Vector
---@return string
return function(v)
  local lines, totals = {}, v.totals
  local function define(name, body)
    lines[#lines + 1] = text.fill("INLINE ${V} ${name}_${type}(${V} a, ${V} b) { return ${body}; }",
      { name = name, body = body }, v.holes)
  end
  if v.pairs_off then define_pairings(v, define) end
  define_steps(v, define)
  define("reversed", v:shuffle("a", "a", function(index) return v.count - 1 - index end))
  define("last", v:shuffle("a", "a", function(index) return index | (totals - 1) end))
  define("only_first", v:shuffle("a", "b", function(index) return index % totals == 0 and index or nil end))
  if v.pairs_lanes then
    define("other_lane", v.typed(v.isa.other_lane))
    define("lane_of_each", v.typed(v.isa.lane_of_each))
  end

  -- Each gets the one before it, and the first gets `b`.
  if totals == v.lane then
    define("preceding", v:shift("a", 1, "b"))
  elseif v.isa.permutes and v.pairs_off then
    define("preceding", v:shuffle("a", "b", function(index) return index > 0 and index - 1 or nil end))
  else
    define("preceding", v:shift("a", 1, v:shift("a", v.lane, "b", true)))
  end
  return table.concat(lines, "\n")
end
