-- Prints the results of commands for people. Each function has a command's name, and takes what its --json gives.
local choices = require("report.choices")
local print_columns = require("cli.columns")

local results = {}

---@param format string
---@param ... string|number
local function say(format, ...) io.write(format:format(...), "\n") end

---@param rows table[]
---@param arguments table
function results.tune(rows, arguments) choices.print(rows, arguments.algorithms) end

---@param rows table[]
function results.show(rows)
  choices.print(rows, {})
  if rows[1] then say("\n%s", choices.gains(rows)) end
end

---@param outcome table
function results.check(outcome)
  say("%s: %d passed, %d failed, %d skipped", outcome.device, outcome.passed, outcome.failed, outcome.skipped)
end

---@param entries table[]
function results.devices(entries)
  local rows = {}
  for index, entry in ipairs(entries) do
    local facts = entry.facts
    rows[index] = { entry.id, entry.name, facts.kind, tostring(facts.compute_units), tostring(facts.max_threads),
      ("%.0f"):format(facts.shared_bytes / 2 ^ 10), ("%.0f"):format(facts.memory_bytes / 2 ^ 20),
      entry.tuned and "yes" or "no" }
  end
  print_columns({ "device", "name", "kind", ">units", ">block", ">shared KiB", ">largest MiB", "tuned" }, rows)
end

---@param findings table[]
function results.doctor(findings)
  local rows = {}
  for index, each in ipairs(findings) do rows[index] = { each.part, each.status, each.finding } end
  print_columns({ "part", "status", "finding" }, rows)
end

---@param choice table
function results.explain(choice)
  say("device     %s (%s)\nalgorithm  %s\norigin     %s\nworkspace  %d bytes\n\n%s", choice.device, choice.name,
    choice.algorithm, choice.origin, choice.workspace_bytes, (choice.why:gsub("\n$", "")))
end

---@param timings table[]
function results.bench(timings)
  local first, rows = timings[1], {}
  local function add(seconds, gbps, name)
    rows[#rows + 1] = { ("%.4g"):format(seconds * 1e3), ("%.2f"):format(gbps),
      ("%.2f"):format(first.copy_seconds / seconds), name }
  end
  add(first.copy_seconds, first.copy_gbps, "copy")
  for _, each in ipairs(timings) do add(each.seconds, each.gbps, ("%s (%s)"):format(each.algorithm, each.origin)) end
  print_columns({ ">median ms", ">GB/s", ">of copy", "algorithm" }, rows)
end

---@param before string
---@param list (string|integer)[]?
---@param after string?
---@return string text empty for an empty list
local function listed(before, list, after)
  return list and list[1] and before .. table.concat(list, ", ") .. (after or "") or ""
end

---@param variants table[]
---@param arguments table
function results.variants(variants, arguments)
  for index, variant in ipairs(variants) do
    say("%s%s%s%s%s%s", index > 1 and "\n" or "", variant.name, listed(": ", variant.operations),
      listed(" on ", variant.backends), variant.reproducible and "" or "; rounding may vary",
      (variant.hash or "") == "" and "" or "; from --variants")
    if (variant.summary or "") ~= "" then say("    %s", variant.summary) end
    if variant.refusal then say("    Not for this problem on %s: %s", arguments.device, variant.refusal) end
    for _, param in ipairs(variant.params or {}) do
      say("    %s%s%s", param.name, listed("=", { param.default }), listed("  (tries ", param.try, ")"))
      if (param.summary or "") ~= "" then say("        %s", param.summary) end
    end
  end
end

---@param copy { file: string, text: string }
---@param folder string
function results.copy(copy, folder)
  local path = folder .. "/" .. copy.file
  if io.open(path) then error(path .. " exists already; rename it or delete it first", 0) end
  local file, trouble = io.open(path, "w")
  if not (file and file:write(copy.text) and file:close()) then error(trouble or ("cannot write " .. path), 0) end
  say("Wrote %s. Edit it, then: aktune check --algorithm %s", path, copy.file:sub(1, -5))
end

---@param generated table
function results.emit(generated)
  io.write(generated.source)
  if not generated.resources then return end
  -- As comments, so that the whole output still compiles.
  for line in generated.resources:gmatch("([^\n]*)\n?") do say("// %s", line) end
end

---@param totals table
function results.import(totals)
  say("Merged: devices %d, tunings %d, measurements %d", totals.devices, totals.tunings, totals.measurements)
end

return results
