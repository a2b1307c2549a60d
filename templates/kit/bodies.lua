-- Makes a function of a user's body: statements or, with no semicolon, an expression.
local linker = require("kit.linker")
local refuse = require("refuse")
local types = require("types")

local bodies = {}

local RETURN = "%f[%w_]return%f[^%w_]"

---C leaves a float that is out of an integer's range undefined; this macro saturates it.
---@param k Kit
---@param result Type
---@return string name
local function define_saturation(k, result)
  local real = k.device.fp64 and types.f64 or types.f32
  k.define([[
    // The test is true of a float and false of an integer, and costs nothing when it runs.
    #define ak_as_${to.name}(v) ((1 ? 1 : (v)) / 2 != 0 ? ${saturated} : (${to.c})(v))
  ]], { to = result, saturated = k.convert(real, result, ("(%s)(v)"):format(real.c)) })
  return "ak_as_" .. result.name
end

---Passes the value of each `return` through a macro. One that has a directive or a block in it stays
---as it is, since its end is not known.
---@param statements string
---@param macro string
---@return string
local function wrap_returns(statements, macro)
  local code = linker.code(statements):gsub("#[^\n]*", function(directive) return ("#"):rep(#directive) end)
  local pieces, from = {}, 1
  for first, semicolon in code:gmatch(RETURN .. "()[^;#{]*();") do
    local value = statements:sub(first --[[@as integer]], semicolon - 1):gsub("^ ", "")
    pieces[#pieces + 1] = ("%s %s((%s))"):format(statements:sub(from, first - 1), macro, value)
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
  local code, macro = linker.code(body), result.kind == "integer" and define_saturation(k, result)
  local text
  if not code:find(";") then
    -- NVRTC blames the line on which a macro is called, so that must be the user's first.
    text = macro and linker.quote(label, ("return %s((%s\n));"):format(macro, body))
        or ("    return (\n%s\n    );"):format(linker.quote(label, body))
  elseif code:find(RETURN) then
    text = linker.quote(label, macro and wrap_returns(body, macro) or body)
  else
    refuse.argument("the %s has a semicolon but no return; add one, or leave the semicolon out", label)
  end
  k.emit(("AK_FUNCTION %s %s {\n%s\n}"):format(result.kind == "bool" and "bool" or result.c, signature, text))
end

return bodies
