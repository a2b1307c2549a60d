-- Whether other work takes the processors. Whatever of their time was neither idle nor ours went to another process,
-- to interrupts, or to another virtual machine (steal).
local aktune = require("aktune")

local busy = {}

local TOLERATED_SHARE = 0.25 -- Cloud machines often lose a fifth to steal.
local TICK, MEMORY_SECONDS = 0.01, 0.1 -- Idle time is told in ticks, so a verdict takes in some time before it too.

local processors, capacity, foreign = aktune.processors(), 0.0, 0.0 -- Times are summed over the processors.
local running = nil

---@param worker userdata
---@return number # seconds that were idle or ours; NaN if the system does not tell
local function accounted(worker)
  local file <close> = io.open("/proc/stat")
  local ticks, ticks_of = 0, {}
  for number, idle, waiting in (file and file:read("a") or ""):gmatch("\ncpu(%d+) %d+ %d+ %d+ (%d+) (%d+)") do
    ticks_of[tonumber(number)] = idle + waiting
  end
  for _, number in ipairs(processors) do ticks = ticks + (ticks_of[number] or 0) end
  return ticks > 0 and ticks * TICK + os.clock() + aktune.processor_seconds(worker) or 0 / 0
end

---The meter should run only while nothing of ours does but this process and the worker.
---@param worker userdata
function busy.start(worker)
  running = running or { worker = worker, accounted = accounted(worker), since = aktune.now() }
end

function busy.stop()
  if not running then return end
  local known, all = accounted(running.worker) - running.accounted, #processors * (aktune.now() - running.since)
  running = nil
  if known == known then capacity, foreign = capacity + all, foreign + all - known end
end

---Stops the meter, and judges the time that it has run since it was last asked.
---@return boolean
function busy.judge()
  busy.stop()
  local is_busy = foreign > TOLERATED_SHARE * capacity + TICK / 2 * #processors
  local kept = math.min(1, MEMORY_SECONDS * #processors / capacity)
  capacity, foreign = capacity * kept, foreign * kept
  return is_busy
end

return busy
