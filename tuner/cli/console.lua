-- For the commands that are written in Lua, what console.h is for the others.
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
