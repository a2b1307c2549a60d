-- For the Lua files, what console.h is for the C ones.
local aktune = require("aktune")
local results = require("cli.results")

local console = { DONE = 0, FAILED = 1, USAGE = 2, INTERRUPTED = 130 }

---A message, on standard error.
---@param format string
---@param ... string|number
function console.say(format, ...)
  io.stdout:flush()
  io.stderr:write("aktune: ", format:format(...), "\n")
end

---A mistake on the command line ends aktune at once.
---@param format string
---@param ... string|number
---@return any # never
function console.misuse(format, ...)
  console.say(format, ...)
  return aktune.quit(console.USAGE)
end

---@param value any from words.lua, which has said what is wrong if it is nil
---@return any
function console.insist(value) return value or aktune.quit(console.USAGE) end

---Text from anywhere, for JSON. If it is not UTF-8, its bytes beyond ASCII become "?".
---@param text string
---@return string
function console.text(text) return utf8.len(text) and text or (text:gsub("[\128-\255]", "?")) end

---Prints a command's result as JSON, or has results.lua word it.
---@param arguments table
---@param result table
---@param optional string? the keys that are null in a row of the result that lacks them
function console.answer(arguments, result, optional)
  if not arguments.json then return results[arguments.command](result, arguments) end
  for key in (optional or ""):gmatch("%S+") do
    for _, row in ipairs(result) do
      if row[key] == nil then row[key] = aktune.null end
    end
  end
  aktune.print_json(result)
end

return console
