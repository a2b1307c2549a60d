-- Fills the ${holes} of kernel text, so that a template reads like the code that it makes.
local text = {}

---Drops the indentation that all lines share, and the blank lines around them.
---@param source string
---@return string[]
local function dedent(source)
  local lines, margin = {}, math.maxinteger
  for line in (source .. "\n"):gmatch("(.-)\r?\n") do lines[#lines + 1] = line end
  while lines[#lines] and not lines[#lines]:find("%S") do lines[#lines] = nil end
  for _, line in ipairs(lines) do margin = math.min(margin, line:find("%S") or margin) end
  for index, line in ipairs(lines) do lines[index] = line:sub(margin) end
  return lines
end

---@param scopes table[]
---@param path string a key, or keys joined by dots
---@return any
local function look_up(scopes, path)
  local value = nil ---@type any
  for index = #scopes, 1, -1 do
    if scopes[index][path:match("^[^.]*")] ~= nil then value = scopes[index] end
  end
  for key in path:gmatch("[^.]+") do
    if type(value) ~= "table" or value[key] == nil then error("nothing fills ${" .. path .. "}", 0) end
    value = value[key]
  end
  return value
end

---@param scopes table[]
---@param path string
---@return string
local function spell(scopes, path)
  local value = look_up(scopes, path)
  if value == false then return "" end
  if type(value) == "table" and not getmetatable(value) then return table.concat(value, "\n") end
  if math.type(value) == "float" then
    return tostring(math.tointeger(value) or error("${" .. path .. "} is not a whole number", 0))
  end
  return tostring(value)
end

---Of the branches `@if name`, `@elif name` and `@else`, up to `@end`, keeps the first whose name is not false.
---`not` before a name asks for the reverse.
---@param lines string[]
---@param scopes table[]
---@return string[]
local function choose_lines(lines, scopes)
  local chosen, states = {}, { "keeps" } -- For each open @if: "waits" for its branch, "keeps" lines, or is "done".
  local function test(condition)
    local name, reversals = condition:gsub("^not ", "")
    return (look_up(scopes, name) == false) == (reversals > 0) and "keeps" or "waits"
  end
  for _, line in ipairs(lines) do
    local state, word, condition = states[#states], line:match("^%s*@(%l+)%s*([%w_. ]-)%s*$")
    if word == "if" then
      states[#states + 1] = state == "keeps" and test(condition) or "done"
    elseif (word == "elif" or word == "else") and #states > 1 then
      states[#states] = state ~= "waits" and "done" or word == "else" and "keeps" or test(condition)
    elseif word == "end" and #states > 1 then
      states[#states] = nil
    elseif state == "keeps" then
      chosen[#chosen + 1] = line
    end
  end
  if #states > 1 then error("an @if has no @end", 0) end
  return chosen
end

---A hole takes text, a whole number, a list of lines, or false for nothing. Text of several lines
---is indented like its hole, and a line that held only empty holes disappears.
---@param template string
---@param ... table the first that has a hole's name fills it
---@return string
function text.fill(template, ...)
  local filled, scopes = {}, { ... }
  for _, line in ipairs(choose_lines(dedent(template), scopes)) do
    local indent = line:match("^ *")
    local result, holes = line:gsub("%${([%w_.]+)}", function(path)
      return (spell(scopes, path):gsub("\n([^\n])", "\n" .. indent .. "%1"))
    end)
    if holes == 0 or result:find("%S") then filled[#filled + 1] = result end
  end
  return table.concat(filled, "\n")
end

---Calls `make` with 0 to count - 1 and joins what it returns.
---@param count integer
---@param separator string
---@param make fun(index: integer): string|integer
---@return string
function text.join(count, separator, make)
  local parts = {}
  for index = 0, count - 1 do parts[index + 1] = make(index) end
  return table.concat(parts, separator)
end

---Like `pairs`, in an order that is the same on every run: numbers, then text.
---@generic K, V
---@param map table<K, V>
---@return fun(): K, V
function text.sorted_pairs(map)
  local keys = {}
  for key in next, map do keys[#keys + 1] = key end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    return a < b
  end)
  local index = 0
  return function()
    index = index + 1
    return keys[index], map[keys[index]]
  end
end

return text
