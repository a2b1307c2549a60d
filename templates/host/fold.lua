-- The statements with which the loop of scan.lua folds a column. They leave in sums[0] a vector
-- whose elements, combined in order, are the total.
local neighbours = require("neighbours")
local text = require("text")

---@class Folding
---@field lines integer  that one stride takes
---@field stride string  takes those from `at` on
---@field rest string    takes the whole lines after the last stride

local LINES_IN_TREE = 4

local REST_IN_ORDER = [[
  for (size_t at = strided; at < end; at += ${count}) {
      const ${V} x = load_${type}(folded + at);
      sums[0] = ${appended};
  }
]]

---An exact operator may keep a total in each lane.
---@param v Vector
---@param names KernelNames
---@return Folding
local function in_any_order(v, names)
  local line, rest = {}, {}
  for index = 0, names.per_line - 1 do
    local with = { index = index, offset = index * v.count }
    line[index + 1] = text.fill("sums[${index}] = ${name}(sums[${index}], load_${type}(folded + at + ${offset}));",
      with, names)
    rest[index] = text.fill("sums[0] = ${name}(sums[0], sums[${index}]);", with, names)
  end
  return { lines = 1, stride = table.concat(line, "\n"), rest = table.concat(rest, "\n") }
end

---Any other folds a few lines at a time as a tree, so that little waits for the previous sums.
---@param v Vector
---@param names KernelNames
---@return Folding
local function in_order(v, names)
  local stored, tree = neighbours.as_stored(v.count), {}
  local moved = "vector_f" .. names.bits -- GCC takes three instructions to pick among integers.
  local function combined(a, b, pairing)
    return ("%s(%s, %s)"):format(names.name, v:pick(a, b, pairing.earlier, moved), v:pick(a, b, pairing.later, moved))
  end
  local function subtree(first, vectors)
    local name, order = ("x%d_%d"):format(first, first + vectors), stored
    local value
    if vectors == 1 then
      value = ("load_%s(folded + at + %d)"):format(names.type, first * v.count)
    else
      local a, a_order = subtree(first, vectors // 2)
      local b, b_order = subtree(first + vectors // 2, vectors // 2)
      local pairing = neighbours.pair(a_order, b_order, v.lane)
      value, order = combined(a, b, pairing), pairing.order
    end
    tree[#tree + 1] = ("%s %s = %s;"):format(v.c, name, value) .. (vectors == 1 and (" PIN(%s);"):format(name) or "")
    return name, order
  end
  local root, order = subtree(0, LINES_IN_TREE * names.per_line)
  tree[#tree + 1] = ("sums[0] = %s;"):format(combined("sums[0]", root, neighbours.pair(stored, order)))
  local appended = combined("sums[0]", "x", neighbours.pair(stored, stored))
  return { lines = LINES_IN_TREE, stride = table.concat(tree, "\n"),
    rest = text.fill(REST_IN_ORDER, { appended = appended }, names) }
end

---@param v Vector
---@param names KernelNames
---@return Folding
return function(v, names) return (names.exact and in_any_order or in_order)(v, names) end
