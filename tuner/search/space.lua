-- Every combination of settings of every variant for one problem, numbered from 0. Within a variant, a point's digits
-- are its positions on the axes, so that a neighbour is one addition away.

---@class Axis one parameter
---@field name string
---@field values (integer|string)[] integers are in rising order; words have none
---@field stride integer
---@field recompiles boolean

---@class Point
---@field number integer
---@field variant table as workbench_variants gives it, with its `axes`, its `default_point`, and `first` and `count`
---@field at table<Axis, integer> its place among the values of each axis
---@field text string as an algorithm string
---@field score number? seconds, from a ratio to the pacemaker's, so that it does not follow the machine's changing load
---@field has_failed boolean?
---@field is_illegal boolean?

---@class Space
---@field variants table[] the owner may mark some `borrowed` (from cc), `left_out`, or `doubted` (it lost elsewhere)
---@field points table<integer, Point> those that have been asked for
---@field count integer
---@field default Point? what an untuned Auto takes, if that is in the space
local Space = {}
Space.__index = Space

local MOST_AXES, MOST_POINTS = 32, 1 << 20

---Names are the same whatever their letter case and underscores.
---@param algorithm string
---@return string
function Space.variant_of(algorithm) return (algorithm:match("^ *([^ ,]*)"):lower():gsub("_", "")) end

---The first of some variants or choices that is of the same variant as `algorithm`.
---@param list table[]?
---@param algorithm string
---@return table?
function Space.find_named(list, algorithm)
  for _, each in ipairs(list or {}) do
    if Space.variant_of(each.name or each.algorithm) == Space.variant_of(algorithm) then return each end
  end
end

---@param algorithm string?
---@param name string
---@return (integer|string)?
function Space.setting_of(algorithm, name)
  local text = algorithm and algorithm:match(" " .. name:gsub("%p", "%%%0") .. "=([^ ]*)")
  return text and text:find("^-?%d+$") and math.tointeger(tonumber(text)) or text
end

---@param values (integer|string)[]
---@param value (integer|string)?
---@return integer?
local function place_of(values, value)
  for place, each in ipairs(values) do
    if each == value then return place end
  end
end

---@param values (integer|string)[] gains the value, in its place, unless it is there
---@param value (integer|string)?
function Space.add_value(values, value)
  if not value or place_of(values, value) then return end
  local place = #values + 1
  while math.type(value) and math.type(values[place - 1] or "") and values[place - 1] > value do place = place - 1 end
  table.insert(values, place, value)
end

---@param variant table
---@param incumbent string?
---@return string? failure
function Space:add(variant, incumbent)
  if #(variant.params or {}) > MOST_AXES then return "a variant has more than 32 parameters" end
  variant.axes, variant.first, variant.count = {}, self.count, 1
  for _, param in ipairs(variant.params or {}) do
    local axis = { name = param.name, values = {}, stride = variant.count, recompiles = param.recompiles ~= false }
    for _, value in ipairs(param.try or {}) do Space.add_value(axis.values, value) end
    Space.add_value(axis.values, Space.setting_of(variant.default, param.name))
    Space.add_value(axis.values, Space.setting_of(incumbent, param.name))
    if axis.values[1] then variant.axes[#variant.axes + 1], variant.count = axis, variant.count * #axis.values end
    if self.count + variant.count > MOST_POINTS then
      return "the variants have more than 2^20 combinations of settings"
    end
  end
  self.variants[#self.variants + 1], self.count = variant, self.count + variant.count
  variant.default_point = self:find(variant.default)
  if variant.fallback then self.default = variant.default_point end
end

---The settings of the defaults and of the incumbent are added to the values to try.
---@param variants table[] those with a refusal are passed over
---@param incumbent string?
---@return Space?, string? failure
function Space.new(variants, incumbent)
  local space = setmetatable({ variants = {}, points = {}, count = 0 }, Space)
  local holder = Space.find_named(variants, incumbent or "")
  for _, variant in ipairs(variants) do
    local failure = not variant.refusal and space:add(variant, variant == holder and incumbent or nil)
    if failure then return nil, failure end
  end
  return space
end

---@param number integer
---@return Point
function Space:point(number)
  if self.points[number] then return self.points[number] end
  local variant = self.variants[1]
  for _, each in ipairs(self.variants) do variant = each.first <= number and each or variant end
  local point = { number = number, variant = variant, at = {}, text = variant.name }
  for _, axis in ipairs(variant.axes) do
    point.at[axis] = (number - variant.first) // axis.stride % #axis.values + 1
    point.text = ("%s %s=%s"):format(point.text, axis.name, axis.values[point.at[axis]])
  end
  self.points[number] = point
  return point
end

---@param point Point
---@param axis Axis
---@param place integer
---@return Point # the one that differs only in having this place on the axis
function Space:move(point, axis, place) return self:point(point.number + (place - point.at[axis]) * axis.stride) end

---@param algorithm string?
---@return Point?
function Space:find(algorithm)
  local variant = Space.find_named(self.variants, algorithm or "")
  if not variant then return nil end
  local number = variant.first
  for _, axis in ipairs(variant.axes) do
    local place = place_of(axis.values, Space.setting_of(algorithm, axis.name))
    if not place then return nil end
    number = number + (place - 1) * axis.stride
  end
  return self:point(number)
end

return Space
