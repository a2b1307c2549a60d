-- What a user's map, store or step sees of an element: x, its position i, and x1, x2, ...
local seen = require("kit.values").seen
local views = require("kit.views")

---@param k Kit
---@param per_element boolean false leaves only the scalars
---@return string[] declarations
---@return string[] values for element `k` of the views `io`
---@return string[] names
return function(k, per_element)
  local declarations, values, names = {}, {}, {}
  local function add(c, name, value)
    declarations[#names + 1], values[#names + 1], names[#names + 1] = c .. " " .. name, value, name
  end
  for _, view in ipairs(k.problem.views) do
    local name = view.name == "src" and "x" or view.name:match("^x%d$")
    if name and (per_element or not view.per_element) then
      add(seen(view.type).c, name, k.convert(view.type, seen(view.type), views.element(view, "k")))
    end
  end
  if per_element then add("int64_t", "i", k.problem.reverse and "io->length - 1 - k" or "k") end
  return declarations, values, names
end
