-- Decides what is tuned, on which devices and in what order.
local Task = require("task")
local aktune = require("aktune")
local console = require("cli.console")
local drafts = require("drafts")
local summary = require("summary")

local devices, tasks = {}, {} -- Tasks are in order of importance.
local schedule = { devices = devices, tasks = tasks }
local known = {} -- The tasks, by their ids.
local usual = {} -- The devices that take the calls which name none.

local MINOR_WEIGHT = 0.1

---@param name string
---@return table? device nil after a message
local function open_device(name)
  local device, failure = aktune.open(name)
  if not device then return console.say("%s", failure) end
  local is_host = device.backend == "host"
  device.id = is_host and "host" or ("%s:%d"):format(device.backend, name:match(":(%d+)") or 0)
  -- The kernels of cc compete with the host's own.
  device.compiler = is_host and aktune.probe("cc") and aktune.open("cc:0") or nil
  device.lags, device.hangs = {}, {}
  table.insert(devices, device)
  return device
end

---@param id string
---@return table
local function find_device(id)
  for _, device in ipairs(devices) do
    if device.id == id then return device end
  end
  return open_device(id) or aktune.quit(console.FAILED)
end

---The host is listed first and tuned last. A device that will not open is passed over, and so is cc, to which the
---host's problems go if they have source text.
---@param name string a device, "all", or empty for the first GPU, else every device
function schedule.open_usual(name)
  local wants_all = name:lower() == "all"
  for _, id in ipairs((wants_all or name == "") and aktune.list_devices() or {}) do
    local device = id ~= "host" and id ~= "cc:0" and open_device(id)
    if device and device.is_gpu and not wants_all then
      while devices[2] do aktune.close(table.remove(devices, 1).handle) end
      name = device.id
      break
    end
  end
  find_device((wants_all or name == "") and "host" or name)
  table.move(devices, 1, #devices, 1, usual)
end

---A search is shorter where nothing is compiled.
---@param device table
---@return number
local function cost_of(device) return (device.backend ~= "host" or device.compiler) and 1 or 0.5 end

---The device's task with the call's key.
---@param device table
---@param note table
---@return Task, boolean is_new
local function find_task(device, note)
  local task = Task.new(device, note)
  if known[task.id] then return known[task.id], false end
  task.weight, task.calls = cost_of(device) * (1 + math.min(3, task.bytes / 2 ^ 27)), 0
  tasks[#tasks + 1], known[task.id] = task, task
  return task, true
end

---@param device table
---@param note table
---@return Task, boolean is_new
local function add_task(device, note)
  local choice = device.backend == "host" and aktune.generate(note, device.handle)
  return find_task(choice and choice.runner == "cc" and find_device("cc:0") or device, note)
end

---Adds a task on the device that the note names, or else on each of the usual ones; but none for a call with no
---elements, on which any candidate is right.
---@param note table it loses what the recording added: where it ran, and how often
function schedule.add(note)
  local id, count = note.device or "", math.max(1, note.count or 1)
  note.device, note.device_name, note.count = nil, nil, nil
  for _, extent in ipairs(note.src.shape) do
    if extent == 0 then return end
  end
  for _, device in ipairs(id == "" and usual or { find_device(id) }) do
    local task = add_task(device, note)
    task.calls = task.calls + 1.0 * count
  end
end

---Puts first, and gives the most time to, the tasks on which a recorded program spends the most. Calls on a device are
---only queued, so a recording cannot time them. Their size tells enough.
---@param budget number
function schedule.follow_workload(budget)
  for index, task in ipairs(tasks) do
    local overhead = task.device.backend == "host" and 1e-7 or 1e-5
    local bytes_per_second = task.device.is_gpu and 1e12 or 2e10
    task.weight, task.index = task.calls * (overhead + task.bytes / bytes_per_second), index
    task.least_seconds = cost_of(task.device) * math.min(2, budget / 60)
  end
  table.sort(tasks, function(a, b) return a.weight > b.weight or a.weight == b.weight and a.index < b.index end)
end

---What is tuned when nothing is asked for.
---@param budget number
function schedule.add_usual(budget)
  local problems = drafts.list_usual()
  for _, of_minor_devices in ipairs({ false, true }) do
    for _, problem in ipairs(problems) do
      for _, device in ipairs(usual) do
        -- Arrays on an OpenCL CPU device are rare beside the host's, where both are tuned unasked.
        if of_minor_devices == (device.backend ~= "host" and not device.is_gpu and #usual > 1) then
          local task, is_new = add_task(device, problem.note)
          if is_new then task.least_seconds = cost_of(device) * problem.seconds * math.min(1, budget / 120) end
          if is_new and of_minor_devices then task.weight = task.weight * MINOR_WEIGHT end
        end
      end
    end
  end
end

---Another version may have had another key for the same call, so its tuning is filed anew.
---@param device table
---@param tuning table
local function add_old_choice(device, tuning)
  local problem = not summary.is_current(tuning) and aktune.problem(tuning.call)
  if not problem then return end
  if not summary.has_todays_kernels(tuning) then aktune.refile(tuning.call, problem.key) end
  if summary.keeps_default(tuning) then return end
  local task, is_new = find_task(device, tuning.call)
  task.has_old_choice, task.finished = true, task.finished or is_new
end

---Adds tasks for the stored choices that today's kernels have not confirmed, those from another driver too.
function schedule.add_old_choices()
  local export = assert(aktune.export(false))
  for _, device in ipairs(devices) do
    for _, stored in ipairs(export.devices) do
      if stored.backend == device.backend and stored.name == device.name
          and stored.compute_units == device.compute_units then
        for _, problem in ipairs(stored.problems) do add_old_choice(device, problem.tuning) end
      end
    end
  end
end

return schedule
