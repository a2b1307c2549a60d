-- One sitting of the tuner: its settings, its clock, its processes, and a line on a terminal that shows its progress.
-- Only this process writes to the database, and it never runs a kernel.
local aktune = require("aktune")
local await = require("worker.await")
local busy = require("busy")

local session = {
  settings = {}, -- the command line, with `budget` and `deadline` in seconds, and a `seed`
  started = 0.0,
  processes = { aktune.new_process() }, -- the first is the worker that measures
  interrupted = false,
  budget_binds = false, -- not before the first look or turn has ended, so that each run gets on
  discarded = 0, drifted = 0, -- counts of timings
  subject = "", best = "", -- for the line of progress,
  fraction = 0.0, -- like this share of the work, for when there is no budget to go by
}

local GRACE = 0.04 -- Work in hand may run this far past the budget before it is cut off.
local LONGEST_BUSY_SECONDS, BAR_WIDTH, ERASE_LINE = 60, 16, "\r\27[K"

local drawn_at, busy_since = nil, nil

---@return number
function session.elapsed() return aktune.now() - session.started end

---@return number
function session.time_left() return session.settings.budget - session.elapsed() end

---Cheap, since it draws a few times a second at most.
local function draw()
  local elapsed, budget = session.elapsed(), session.settings.budget
  local width = not (drawn_at and elapsed - drawn_at < 0.2) and aktune.terminal_width(io.stderr)
  if not width then return end
  local fraction = budget < math.huge and math.min(1, elapsed / budget) or session.fraction
  local left = math.ceil(math.max(0, (budget < math.huge and budget or elapsed / fraction) - elapsed))
  local line = ("[%-" .. BAR_WIDTH .. "s] %s left  %s  %s"):format(("#"):rep(math.floor(fraction * BAR_WIDTH)),
    left < 1e7 and ("%d:%02d"):format(left // 60, left % 60) or "?:??", session.subject, session.best)
  io.stderr:write(ERASE_LINE .. line:sub(1, width - 1))
  drawn_at = elapsed
end

---Prints a line that stays, on a terminal or not.
---@param format string
---@param ... string|number
function session.say(format, ...)
  io.stderr:write((drawn_at and ERASE_LINE or "") .. format:format(...) .. "\n")
  drawn_at = nil
end

function session.finish()
  if drawn_at then io.stderr:write(ERASE_LINE) end
  for _, process in ipairs(session.processes) do aktune.kill(process) end
end

---Whether the machine has been busy for so long that the sitting ends.
---@return boolean?
function session.stayed_busy() return busy_since and aktune.now() - busy_since > LONGEST_BUSY_SECONDS end

---Whether other work disturbed the samples since this was last asked. The user is told.
---@return boolean
function session.was_busy()
  local was_busy = busy.judge() and not session.settings["allow-busy"]
  if was_busy and session.discarded == 0 then
    session.say("Other work is using the processors; times taken meanwhile are discarded.")
  end
  session.discarded = session.discarded + (was_busy and 1 or 0)
  busy_since = was_busy and (busy_since or aktune.now())
  return was_busy
end

---@param seconds number? how long to wait for Ctrl-C
---@return boolean
function session.is_over(seconds)
  session.interrupted = session.interrupted or aktune.wait_for_stop(seconds or 0)
  return session.interrupted or session.stayed_busy()
    or session.budget_binds and session.time_left() < -GRACE * session.settings.budget
end

---Returns at that time of the clock, or when the session is over.
---@param time number
function session.sleep_until(time)
  while time > aktune.now() and not session.is_over(math.min(time - aktune.now(), 0.05)) do draw() end
end

---@param process userdata
---@param seconds number
---@return table? reply nil if the session is over
function session.await(process, seconds)
  draw()
  return await(process, seconds, function()
    draw()
    return session.is_over()
  end)
end

return session
