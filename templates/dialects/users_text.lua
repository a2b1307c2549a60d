-- What a dialect needs to know of the source text that a call brings.
local linker = require("kit.linker")

local users_text = {}

---All of it, without comments and literals.
---@param problem Problem
---@return string
function users_text.code(problem)
  local texts = { problem.op.body or "", problem.op.helpers or "", problem.map or "", problem.store or "",
    problem.value.source }
  for _, view in ipairs(problem.views) do texts[#texts + 1] = view.type.source end
  for index, text in ipairs(texts) do texts[index] = linker.code(text) end
  return table.concat(texts, "\n;\n")
end

---Whether it makes a function, macro or type of this name, which then is not the dialect's to give.
---@param problem Problem
---@param name string
---@return boolean
function users_text.defines(problem, name)
  local code, word = users_text.code(problem), "%f[%w_]" .. name .. "%f[^%w_]"
  return (code:find(word .. "%s*%b()%s*{") or code:find("#%s*define%s+" .. word)
    or code:find("typedef[^;{]*" .. word .. "%s*;") or code:find("}%s*" .. word .. "%s*;")) ~= nil
end

---Whether a body, or a helper that it may use, has such a name in it.
---@param problem Problem
---@param body? string
---@param pattern string
---@return boolean
function users_text.mentions(problem, body, pattern)
  return body ~= nil
      and linker.code(body .. "\n" .. (problem.op.helpers or "")):find("%f[%w_]" .. pattern .. "%f[^%w_]") ~= nil
end

---Whether a body seems to take much longer than an element does to come from memory: it has a function such as exp.
---@param problem Problem
---@param body? string
---@return boolean
function users_text.is_costly(problem, body)
  for stem in ("exp log pow sin cos tan erf gamma cbrt hypot"):gmatch("%l+") do
    if users_text.mentions(problem, body, "[%l_]*" .. stem .. "%w?%w?%w?") then return true end
  end
  return false
end

return users_text
