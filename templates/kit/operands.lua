-- What a user's map, store or step sees of an element: x, its position i, and x1, x2, ...
local seen = require("kit.values").seen
local types = require("types")
local views = require("kit.views")

local operands = {}

---@param view View
---@return string? name in the user's text, if that sees it
function operands.name(view) return view.name == "src" and "x" or view.name:match("^x%d.*") end

---@param k Kit
---@param at string|false an expression for the element, in scan order; false leaves only the scalars
---@param loaded? table<View, string> expressions for elements that need not be read from the views `io`
---@return string[] declarations
---@return string[] values
---@return string[] names
function operands.list(k, at, loaded)
  local declarations, values, names = {}, {}, {}
  local function add(c, name, value)
    declarations[#names + 1], values[#names + 1], names[#names + 1] = c .. " " .. name, value, name
  end
  for _, view in ipairs(k.problem.views) do
    local name = operands.name(view)
    if name and (at or not view.per_element) then
      local element = loaded and loaded[view] or views.element(view, at or nil)
      local type = seen(view.type)
      element = k.convert(view.type, type, element)
      add(type.c, name, not view.follows and element
        or ("%s < io->length - 1 ? %s : %s"):format(at, element, k.convert(types.u8, type, "0")))
    end
  end
  if at then add("int64_t", "i", k.problem.reverse and ("io->length - 1 - (%s)"):format(at) or at) end
  return declarations, values, names
end

return operands
