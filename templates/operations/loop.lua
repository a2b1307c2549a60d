-- ak_loop: nothing is combined, so its algorithm needs only the first carry and a way to store the last.
local linker = require("kit.linker")
local loads = require("kit.loads")
local refuse = require("refuse")
local stores = require("kit.stores")
local views = require("kit.views")

local Y = "%f[%w_]y%f[^%w_]"
local OPENS_STATEMENT = { ["else"] = true, ["do"] = true }

-- Each may write to y: an assignment, an increment, its address, a member, or the argument of a macro.
local WRITES = { Y .. "[%s)]*=[^=]", Y .. "[%s)]*[-+*/%%&|^]=", Y .. "%s*[<>][<>]=", Y .. "[%s)]*[-+][-+]",
  "[-+][-+][%s(]*" .. Y, "&[%s(]*" .. Y, Y .. "[%s)]*%.", "[(,]%s*" .. Y .. "%s*[,)]" }

---@param code string
---@return string code without the rest of each block that declares a y of its own
local function without_shadows(code)
  for at, word in code:gmatch("()([%a_][%w_]*)%s+" .. Y .. "%s*[=;,]") do
    if not OPENS_STATEMENT[word] then
      local first = at --[[@as integer]]
      local length = #(("{" .. code:sub(first) .. "}"):match("^%b{}") or "") - 2
      return code:sub(1, first - 1) .. without_shadows(code:sub(first + math.max(length, #word)))
    end
  end
  return code
end

---False only where it is certain: what a macro does with y is not known.
---@param body string
---@param helpers string
---@return boolean
local function may_set_y(body, helpers)
  body = linker.code(body)
  for directive in (linker.code(helpers) .. "\n" .. body):gmatch("#[^\n]*") do
    if directive:find(Y) then return true end
  end
  local code = without_shadows((body:gsub("%.%s*" .. Y, ""):gsub("%->%s*" .. Y, "")))
  for _, write in ipairs(WRITES) do
    if code:find(write) then return true end
  end
  return false
end

---@type Operation
return {
  adapt = function(problem)
    if problem.view.dst and not may_set_y(problem.op.body or "", problem.op.helpers or "") then
      refuse.argument("the step never sets y, so every output would be zero; assign to y without declaring it, "
        .. "as in y = carry;")
    end
  end,

  untuned = function() return "carry_loop" end,

  install = function(k)
    views.install(k)
    loads.find_seeds(k)
    stores.define_total(k)
  end,
}
