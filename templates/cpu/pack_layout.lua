-- Where the lanes of a pack lie in memory: side by side as a vector, or to be reached one by one.
local extend = require("parameters").extend
local pack = require("cpu.pack")
local views = require("kit.views")

local layout = {}

---How the lanes of a pack lie: along one slice, or across neighbouring ones.
---@class Direction
---@field name string
---@field dense string  the view's field that says its lanes are adjacent in memory
---@field backward boolean
---@field lane string   declares `lane` and `at`, the `io` and `k` of lane j

local EACH_LANE = [[
  ${unroll}
  for (int j = 0; j < ${lanes}; j++) {
      ${lane}
      ${statement}
  }
]]

---The kit as it would be for plain numbers under a built-in operator, where running values are more than numbers.
---@param k Kit
---@param operator string
---@return Kit
function layout.of_numbers(k, operator)
  local problem = { value = k.problem.number, op = { name = operator }, map = false }
  setmetatable(problem, { __index = k.problem })
  return setmetatable({ problem = problem, value = k.problem.number.c }, { __index = k })
end

---The vector at an address that is aligned only for its elements, to read or assign. PoCL would
---split a vloadN into pieces.
---@param k Kit
---@param type Type
---@param address string
---@param space? string its qualifier, unless it is private
---@return string
function layout.at(k, type, address, space)
  local vector = pack.vector(type, pack.lanes(k))
  k.define("typedef ${vector} __attribute__((aligned(${size}), may_alias)) ak_loose_${vector};",
    { vector = vector }, type)
  return ("(*(%sak_loose_%s *)(%s))"):format(space and space .. " " or "", vector, address)
end

---@param k Kit
---@param vector string
---@param to Type
---@return string
function layout.cast(k, vector, to)
  return ("__builtin_convertvector(%s, %s)"):format(vector, pack.vector(to, pack.lanes(k)))
end

---@param k Kit
---@param direction Direction
---@param view View
---@param first? string the pack's first element, if not k
---@return string? address of the lowest lane, if the lanes are a vector in memory
function layout.address_of(k, direction, view, first)
  local kind = view.type.kind
  if kind == "complex" or kind == "custom" then return nil end
  if not view[direction.dense] or views.form(view) ~= "memory" then return nil end
  local to_lowest = direction.backward and " + " .. pack.lanes(k) - 1 or ""
  return ("ak_%s_at(io, %s%s)"):format(view.name, first or "k", to_lowest)
end

---The direction as it is within one line of a view whose axes do not merge, if ak_NAME_adjoins.
---@param k Kit
---@param direction Direction
---@param view View
---@return Direction?
function layout.in_line(k, direction, view)
  return direction.name == "along" and views.has_lines(k, view) and extend(direction, { dense = "per_element" }) or nil
end

---@param k Kit
---@param direction Direction
---@param type Type
---@param vector string
---@return string vector turned from the order of memory to that of the scan, or back
function layout.ordered(k, direction, type, vector)
  if not direction.backward then return vector end
  local lanes, name = pack.lanes(k), pack.vector(type, pack.lanes(k))
  k.define("AK_FUNCTION ${name} ak_reverse_${name}(${name} x) { return ${reversed}; }",
    { name = name, reversed = pack.shuffle("x", "x", lanes, function(lane) return lanes - 1 - lane end) })
  return ("ak_reverse_%s(%s)"):format(name, vector)
end

---@param k Kit
---@param direction Direction
---@param statement string
---@param is_text? boolean whether it runs a user's text, and lanes share nothing
---@return string
function layout.each_lane(k, direction, statement, is_text)
  -- Written out, divisions and searches would take a minute to compile, and gain nothing.
  local is_short = k.problem.inner_rank <= 1 and not k.problem.view.offsets
  local in_simd = is_text and k.problem.inner_rank <= 1 and k.dialect.in_simd and k.dialect.in_simd(pack.lanes(k))
  return k.fill(EACH_LANE,
    { lanes = pack.lanes(k), statement = statement, unroll = in_simd or is_short and "#pragma unroll" }, direction)
end

---Statements that return a vector of `type`, whose lanes are `value` for each j.
---@param k Kit
---@param direction Direction
---@param type Type
---@param value string
---@param is_text? boolean as for each_lane
---@return string
function layout.gather(k, direction, type, value, is_text)
  local bytes = pack.lanes(k) * type.size
  return k.fill([[
    ${c} gathered[${lanes}];
    ${each}
    ${name} whole = ${vector};
    ${hide}
    return whole;
  ]], { name = pack.vector(type, pack.lanes(k)),
    hide = bytes >= 16 and bytes <= k.device.vector_bytes and "ak_hide(whole); // Or LLVM makes it in odd pieces.",
    c = type.c, lanes = pack.lanes(k), vector = layout.at(k, type, "gathered"),
    each = layout.each_lane(k, direction, ("gathered[j] = %s;"):format(value), is_text) })
end

return layout
