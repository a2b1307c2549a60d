-- Waits for a worker's reply. Time is counted in the waits alone, so that Ctrl-Z does not look like a hang.
local aktune = require("aktune")

local TICK_SECONDS = 0.05

---@param process userdata it is gone if it crashed or hung, which the reply's status tells, or if there is no reply
---@param seconds number
---@param gives_up (fun(): boolean)? asked at every tick
---@param ticks integer? those that earlier waits have used of these seconds
---@return table? reply, integer? ticks
return function(process, seconds, gives_up, ticks)
  for tick = ticks or 0, math.ceil(seconds / TICK_SECONDS) - 1 do
    local reply = aktune.listen(process, TICK_SECONDS)
    if reply then return reply, tick end
    if gives_up and gives_up() then return aktune.kill(process) end
  end
  aktune.kill(process)
  return { status = "hang", reason = ("no answer within %g s; see --deadline"):format(seconds) }
end
