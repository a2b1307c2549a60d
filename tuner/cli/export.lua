-- aktune export, import and report, which move the database as text.
local aktune = require("aktune")
local console = require("cli.console")
local words = require("cli.words")

local commands = {}

---@param path string|false a file, which appears whole or not at all; else standard output
---@param text string
local function publish(path, text)
  if path and aktune.is_same_file(path, aktune.setting("tunedb")) then
    console.misuse("%s is the database itself; write to another file", path)
  end
  if path then aktune.write_file(path, text) else io.write(text) end
end

---@param arguments table
function commands.export(arguments)
  if words.names_other_format(arguments.output, arguments.csv and " csv txt " or " json txt ") then
    console.misuse("-o %s names another format; export writes JSON, or with --csv CSV", arguments.output)
  end
  local export = assert(aktune.export(not arguments["choices-only"], not arguments.csv))
  publish(arguments.output, arguments.csv and require("report.csv").make(export) or export)
end

---@param arguments table
function commands.import(arguments)
  local devices, tunings, measurements = assert(aktune.import(arguments.operand)).devices, 0, 0
  for _, device in ipairs(devices) do
    for _, problem in ipairs(device.problems or {}) do
      tunings, measurements = tunings + (problem.tuning and 1 or 0), measurements + #(problem.measurements or {})
    end
  end
  console.answer(arguments, { devices = #devices, tunings = tunings, measurements = measurements })
end

---@param arguments table
function commands.report(arguments)
  local path = arguments.output
  if not path then console.misuse("report needs a file to write: -o FILE.html") end
  if words.names_other_format(path, " html htm ") then
    console.misuse("-o %s names another format, but report writes HTML", path)
  end
  publish(path, require("report.page").make(assert(aktune.export(true))))
  if arguments.json then aktune.print_json({ output = console.text(path) }) end
end

return commands
