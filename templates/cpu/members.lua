-- Takes a type apart into its numbers, so that each can have an array, and so a vector, of its own.
local code = require("kit.linker").code
local text = require("text")

local members = {}

---More than this many are left in one piece.
local MOST = 32

---@param type Type
---@return string[]? # nil unless it is plainly a struct of named members, and of arrays of a given length
local function declared_members(type)
  local source, name = code(type.source), type.name
  local body = source:match("typedef%s+struct%s*[%w_]*%s*{([^{}]*)}%s*" .. name .. "%s*;")
  -- A macro may stand for anything, and a member's type may be an array.
  if not body or source:find("#") or source:find("typedef[^{;]*%[") or body:find("[^%w_%s,;%[%]]") then return nil end
  local list = {}
  for declarator in body:gmatch("([^,;]+)[,;]") do
    local member, count = declarator:match("([%a_][%w_]*)%s*%[%s*([1-9]%d?)%s*%]%s*$")
    for index = 0, (tonumber(count) or 0) - 1 do list[#list + 1] = (".%s[%d]"):format(member, index) end
    if not member then
      member = not declarator:find("%[") and declarator:match("([%a_][%w_]*)%s*$")
      if not member then return nil end
      list[#list + 1] = "." .. member
    end
  end
  return #list <= MOST and list or nil
end

---@param type Type
---@return string[] designators such as ".low" or ".h[2]", which cover it; "" is the whole
local function designators(type)
  if not type.members then return type.part and { ".re", ".im" } or type.source and declared_members(type) or { "" } end
  local list = {}
  for name, member in text.sorted_pairs(type.members) do
    for _, inner in ipairs(designators(member)) do list[#list + 1] = (name ~= "" and "." or "") .. name .. inner end
  end
  return list
end

local OF_EACH = {
  names = "${name}",
  states = "${c} ${name}[${count}] __attribute__((aligned(64)));",
  parameters = "${c} *${name}",
  read = "state${member} = ${name}[j];",
  write = "${name}[j] = state${member};",
}

---The arrays that hold `count` values, of which `state` is number j.
---@param type Type
---@param count integer
---@return table # for each hole of OF_EACH, a line for each array
function members.arrays(type, count)
  local holes = {}
  for hole, template in pairs(OF_EACH) do
    holes[hole] = {}
    for index, member in ipairs(designators(type)) do
      holes[hole][index] = text.fill(template, { name = "states" .. index, member = member, count = count,
        c = ("__typeof__((*(__private %s *)0)%s)"):format(type.c, member) })
    end
  end
  return holes
end

return members
