-- From options to a device, and to the calls on it.
local aktune = require("aktune")
local console = require("cli.console")
local drafts = require("drafts")
local words = require("cli.words")

local problem, seen = {}, {}

---@param id string
---@return table description empty if the device will not open
local function look_at(id)
  if not seen[id] then
    seen[id] = aktune.open(id) or {}
    aktune.close(seen[id].handle)
  end
  return seen[id]
end

---@param name string the one that opened it, or empty
---@param backend string
---@return string id "opencl:0" for "opencl"
local function listed_name(name, backend)
  if backend == "host" then return "host" end -- Listing would load every driver.
  for _, id in ipairs(aktune.list_devices()) do
    if name == "" and look_at(id).is_gpu or name ~= "" and id:sub(1, #name) == name:lower() then return id end
  end
  return name ~= "" and name or backend
end

---@param name string|false without one $AK_DEVICE, else the first GPU, else the host
---@return table device with its `id`, for a variable that is to be closed
function problem.open(name)
  local device = assert(aktune.open(name))
  device.id = listed_name(name or os.getenv("AK_DEVICE") or "", device.backend)
  return setmetatable(device, { __close = function() aktune.close(device.handle) end })
end

---@param arguments table
---@return table draft
function problem.describe(arguments)
  local operation = drafts.operation_of(arguments)
  local type = words.type("type", arguments.type or operation.usual_type or "i32")
  return drafts.make(operation, arguments, type, console.insist(words.shape("shape", arguments.shape or "2^24")))
end

---The backend's device of that name, else its first: the file may be from another machine.
---@param wanted string
---@param name string?
---@return string? id
local function find_device(wanted, name)
  if wanted == "host" then return "host" end -- Listing would load every driver.
  local ids = {}
  for _, id in ipairs(aktune.list_devices()) do
    if id == wanted or id:match("^[^:]*") == wanted then table.insert(ids, id) end
  end
  for _, id in ipairs(name and ids[2] and ids or {}) do
    if look_at(id).name == name then return id end
  end
  return ids[1]
end

---The `device` of each is a listed name; it has none if the file names none, or --device overrules it.
---@param arguments table
---@return table[] notes the calls of --workload that can be run
function problem.list_recorded(arguments)
  local path, notes = arguments.workload, {}
  for index, note in ipairs(assert(aktune.workload(path))) do
    local wanted = note.op ~= "callback" and not arguments.device and note.device ~= "" and note.device
    note.device = wanted and find_device(wanted:lower(), note.device_name) or nil
    if note.op == "callback" then
      console.say("%s: passing over calls[%d], whose operator is a C function", path, index - 1)
    elseif wanted and not note.device then
      console.say('%s: passing over calls[%d]: this machine has no device "%.40s"; --device names another', path,
        index - 1, wanted)
    else
      table.insert(notes, note)
    end
  end
  return notes
end

---@alias Action fun(arguments: table, device: table, call: table): table

---@param arguments table
---@param note table
---@param action Action
---@param answer table gets the call's JSON
local function run_recorded(arguments, note, action, answer)
  answer.problem, answer.count = drafts.label(note, assert(aktune.problem(note)).key), note.count or aktune.null
  local device <close> = problem.open(note.device or arguments.device)
  local calls = note.count and (", %d call%s"):format(note.count, note.count == 1 and "" or "s") or ""
  if not arguments.json then print(("== %s on %s%s"):format(answer.problem, device.id, calls)) end
  answer.device = device.id
  answer.result = action(arguments, device, note)
  if not arguments.json then console.answer(arguments, answer.result) end
end

---Prints what `action` makes of the problem, or of each call of --workload. One that fails does not stop the others.
---@param arguments table
---@param action Action
---@return integer? status
function problem.run(arguments, action)
  if not arguments.workload then
    local device <close> = problem.open(arguments.device)
    return console.answer(arguments, action(arguments, device, problem.describe(arguments)))
  end
  local answers, status = {}, console.DONE
  for index, note in ipairs(problem.list_recorded(arguments)) do
    if index > 1 and not arguments.json then print() end
    answers[index] = {}
    local is_done, failure = pcall(run_recorded, arguments, note, action, answers[index])
    if not is_done then status = console.say("%s", failure) or console.FAILED end
  end
  assert(answers[1], "the workload has no call to run")
  if arguments.json then aktune.print_json(answers) end
  return status
end

return problem
