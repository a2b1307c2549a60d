-- aktune show and aktune devices: what the database holds, beside the devices of this machine.
local Space = require("search.space")
local aktune = require("aktune")
local console = require("cli.console")
local summary = require("summary")

local commands = {}

local ANY_SCAN = { operation = "scan", op = "add", src = { type = "i32", shape = { 1 } }, in_place = true }

---@param stored table one of the devices of an export
---@param device table
---@return boolean
local function is_same(stored, device)
  return stored.backend == device.backend and stored.name == device.name and stored.driver == device.driver
    and stored.compute_units == device.compute_units
end

---@param stored table
---@return table? device, string? id the one of this machine that it is, opened
local function open_stored(stored)
  -- Listing would load every driver.
  for _, id in ipairs(stored.backend == "host" and { "host" } or aktune.list_devices()) do
    local device = id:find(stored.backend, 1, true) == 1 and aktune.open(id)
    if device and is_same(stored, device) then return device, id end
    if device then aktune.close(device.handle) end
  end
end

---Whether the winner was measured with other templates than today's, or as another file of the user's.
---@param device table it gets its `known` variants at first need
---@param tuning table
---@return boolean
local function is_stale(device, tuning)
  local winner = summary.winner(tuning)
  if not summary.has_todays_kernels(tuning) then return true end
  if winner.variant_hash == "" then return false end
  device.known = device.known or aktune.variants(ANY_SCAN, device.handle)
  return (Space.find_named(device.known, winner.algorithm) or {}).hash ~= winner.variant_hash
end

---@param stored table
---@param rows table[]
local function add_rows(stored, rows)
  local device, id = open_stored(stored)
  local title = ("%s (%s, %d compute units, driver %s)%s"):format(id or stored.backend, stored.name,
    stored.compute_units, stored.driver, id and "" or ", not on this machine")
  for _, problem in ipairs(stored.problems) do
    local row = summary.row(title, problem)
    if row then rows[#rows + 1], row.id, row.stale = row, id, device and is_stale(device, problem.tuning) end
  end
  if device then aktune.close(device.handle) end
end

---@param arguments table
function commands.show(arguments)
  local only, rows = arguments.device and assert(aktune.open(arguments.device)), {}
  for _, stored in ipairs(assert(aktune.export(true)).devices) do
    if not only or is_same(stored, only) then add_rows(stored, rows) end
  end
  if only then aktune.close(only.handle) end
  if not rows[1] then io.stderr:write("Nothing is tuned yet; aktune tune does that.\n") end
  console.answer(arguments, rows, summary.OPTIONAL .. " id stale")
end

---@param arguments table
---@return integer status
function commands.devices(arguments)
  local export, failure = aktune.export(false)
  if not export then console.say("%s", failure) end -- All are untuned, as for the library.
  local entries, ids = {}, aktune.list_devices()
  for _, id in ipairs(ids) do
    local device, reason = aktune.open(id)
    if device then
      local entry = { id = id, name = device.name, backend = device.backend, tuned = false,
        architecture = device.architecture, driver = device.driver, facts = device.facts }
      for _, stored in ipairs(export and export.devices or {}) do
        entry.tuned = entry.tuned or is_same(stored, device) and stored.problems[1] ~= nil
      end
      table.insert(entries, entry)
      aktune.close(device.handle)
    else
      console.say("%s: %s", id, reason)
    end
  end
  console.answer(arguments, entries)
  return #entries == #ids and console.DONE or console.FAILED
end

return commands
