-- aktune tune: measures devices and stores their best settings.
local Space = require("search.space")
local aktune = require("aktune")
local choices = require("report.choices")
local console = require("cli.console")
local drafts = require("drafts")
local problem = require("cli.problem")
local schedule = require("schedule")
local session = require("session")
local spend_budget = require("budget")
local summary = require("summary")

local commands = {}

---@param task Task
local function check_variant_names(task)
  for _, name in ipairs(session.settings.algorithms) do
    local variants = assert(aktune.variants(task.note, task.device.handle))
    if name and (name:find("=") or not Space.find_named(variants, name)) then
      console.say("tune takes the bare name of an algorithm, not '%s'; the names are:", name)
      for _, variant in ipairs(variants) do io.stderr:write("  ", variant.name, "\n") end
      aktune.quit(console.USAGE)
    end
  end
end

---@param notes table[]? none if the usual problems are wanted
local function plan(notes)
  local settings, needs_usual = session.settings, not notes
  for _, note in ipairs(notes or {}) do needs_usual = needs_usual or (note.device or "") == "" end
  if needs_usual then schedule.open_usual(settings.device or os.getenv("AK_DEVICE") or "") end
  if not notes then schedule.add_usual(settings.budget) end
  for _, note in ipairs(notes or {}) do schedule.add(note) end
  if not schedule.tasks[1] then error("there is nothing to tune", 0) end
  if settings.workload then schedule.follow_workload(settings.budget) end
  check_variant_names(schedule.tasks[1])
end

local function tell_of_disturbances()
  if session.discarded > 0 then
    session.say("%s %d of the timings had to be discarded because the machine was busy. Tune again when it is quiet, "
      .. "or give --allow-busy.", session.stayed_busy() and "Stopped early:" or "Note:", session.discarded)
  end
  if session.drifted > 0 then
    session.say("Note: %d visits did not count because the speed of a plain copy had changed, as it does when a device "
      .. "is throttled or shared.", session.drifted)
  end
end

---@return integer status
local function print_outcome()
  local rows, worked_on, is_finished = {}, {}, true
  for _, device in ipairs(schedule.devices) do
    for _, task in ipairs(schedule.tasks) do
      local row = task.device == device and summary.row(device.id, aktune.history(device.run, task.key))
      if row then rows[#rows + 1], row.timed, row.failed = row, task.timed, task.failed end
      if row and row.tuned == device.started then table.insert(worked_on, row) end
      is_finished = is_finished and task.finished and task:visits_left() == 0
    end
  end
  tell_of_disturbances()
  session.say("%s after %.0f s: %d of %d problems have a result in %s.%s",
    session.interrupted and "Interrupted" or "Done", session.elapsed(), #rows, #schedule.tasks,
    aktune.setting("tunedb"), is_finished and "" or " Another run goes on from here.")
  local gains = worked_on[1] and "In this run: " .. choices.gains(worked_on) .. "\n"
  console.answer(session.settings, rows, summary.OPTIONAL)
  io.stdout:flush()
  if gains and session.settings.json then io.stderr:write(gains) elseif gains then io.write("\n", gains) end
  return session.interrupted and console.INTERRUPTED or rows[1] and console.DONE or console.FAILED
end

---@param arguments table
---@return integer status
function commands.tune(arguments)
  aktune.hold_stops()
  session.started = aktune.now()
  local notes = arguments.workload and problem.list_recorded(arguments)
    or arguments.describes_problem and drafts.combine(drafts.operation_of(arguments), arguments)
  session.settings, arguments.deadline = arguments, arguments.deadline or 15.0
  arguments.budget = arguments.budget or arguments.exhaustive and math.huge or 120.0
  local _ <close> = setmetatable({}, { __close = session.finish })
  plan(notes)
  for _, device in ipairs(schedule.devices) do
    device.run, device.started = aktune.begin_run(device.handle)
    session.say("Tuning %s (%s)", device.id, device.name)
  end
  schedule.add_old_choices()
  spend_budget()
  return print_outcome()
end

return commands
