-- Makes a function of a user's body: statements or, with no semicolon, an expression.
local linker = require("kit.linker")
local refuse = require("refuse")
local types = require("types")

local bodies = {}

local RETURN = "%f[%w_]return%f[^%w_]"

-- An integer takes the size of what it is added to, and a float does not. core/call/running_type.c looks
-- for the name in the compiler's log. A log also quotes source lines, so it is whole only once pasted.
local DEMAND_INTEGER = [[
  #define ak_is_integer(v) (sizeof((v) + (int64_t)0) > sizeof((v) + 0.0f))

  #ifdef __cplusplus
  #define ak_demand_integer(v, body) static_assert(ak_is_integer(v), "ak_" #body "_gives_floats")
  #else
  #define ak_demand_integer(v, body) typedef char ak_##body##_gives_floats[ak_is_integer(v) ? 1 : -1]
  #endif

  #define ak_${label}_returns(v) do { ak_demand_integer(v, ${label}); return (v); } while (0)
]]

---@param k Kit
---@param label string
---@param result Type
---@return string? opening what goes before a returned value in brackets, if a plain `return` will not do
local function define_return(k, label, result)
  local demanded = label == "map" and k.problem.integer_map or label == "store" and k.problem.integer_store
  if demanded and (result.kind == "integer" or result.kind == "bool") then
    k.define(DEMAND_INTEGER, { label = label })
    return ("ak_%s_returns"):format(label)
  end
  if result.kind ~= "integer" then return nil end
  -- C leaves a float that is out of an integer's range undefined; this macro saturates it.
  local real = k.device.fp64 and types.f64 or types.f32
  k.define([[
    // The test is true of a float and false of an integer, and costs nothing when it runs.
    #define ak_as_${to.name}(v) ((1 ? 1 : (v)) / 2 != 0 ? ${saturated} : (${to.c})(v))
  ]], { to = result, saturated = k.convert(real, result, ("(%s)(v)"):format(real.c)) })
  return "return ak_as_" .. result.name
end

---Puts `opening` in place of each `return`. One that has a directive or a block in it stays
---as it is, since its end is not known.
---@param statements string
---@param opening string
---@return string
local function wrap_returns(statements, opening)
  local code = linker.code(statements):gsub("#[^\n]*", function(directive) return ("#"):rep(#directive) end)
  local pieces, from = {}, 1
  for keyword, first, semicolon in code:gmatch("()" .. RETURN .. "()[^;#{]*();") do
    local value = statements:sub(first --[[@as integer]], semicolon - 1):gsub("^ ", "")
    pieces[#pieces + 1] = ("%s%s((%s))"):format(statements:sub(from, keyword - 1), opening, value)
    from = semicolon
  end
  return table.concat(pieces) .. statements:sub(from)
end

---@param k Kit
---@param label string names the body in the compiler's messages
---@param result Type
---@param signature string
---@param body string
function bodies.emit(k, label, result, signature, body)
  body = body:gsub("^\xEF\xBB\xBF", "")
  local code, opening = linker.code(body), define_return(k, label, result)
  local text
  if not code:find(";") then
    -- NVRTC blames the line on which a macro is called, so that must be the user's first.
    text = opening and linker.quote(label, ("%s((%s\n));"):format(opening, body))
        or ("    return (\n%s\n    );"):format(linker.quote(label, body))
  elseif code:find(RETURN) then
    text = linker.quote(label, opening and wrap_returns(body, opening) or body)
  else
    refuse.argument("the %s has a semicolon but no return; add one, or leave the semicolon out", label)
  end
  k.emit(("AK_FUNCTION %s %s {\n%s\n}"):format(result.kind == "bool" and "bool" or result.c, signature, text))
end

return bodies
