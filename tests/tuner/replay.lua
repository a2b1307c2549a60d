-- A rig that replays recorded times, with the noise of a shared machine and a clock of its own.
local Confirmation = require("search.confirm")
local Search = require("search.state")
local Space = require("search.space")
local explore = require("search.explore")
local run_final = require("search.final")

local Replay = { noise = 0, drift = 0, burst_start = 0, burst_seconds = 0, random = 0 }
Replay.__index = Replay

local COPY_SECONDS = 1e-3

---A recording has `variants`, as workbench_variants gives them, and `seconds` by algorithm. An algorithm that it lacks
---is illegal, and one whose time is false fails. The machine may have:
---  noise, drift     of each sample; and slowly, of all alike
---  random           the state of its random numbers
---  fail_at_sample
---  burst_start, burst_seconds, burst_period   other work doubles the time of every point but the one that is `unhurt`
---  notices_bursts, bursts_slow_the_copy
---@param recording table
---@param machine table?
---@param incumbent string?
---@return table
function Replay.new(recording, machine, incumbent)
  local run = setmetatable({ seconds = recording.seconds, clock = 0, samples = 0, reports = 0, outcomes = {} }, Replay)
  for key, value in pairs(machine or {}) do run[key] = value end
  run.space = assert(Space.new(recording.variants, incumbent))
  run.search = Search.new(run.space, run, incumbent, 1)
  run.trial = Confirmation.new(run.search)
  return run
end

---One variant, "v", whose default is n=1, with these times for n = 1, 2, 3.
---@param ... number|false
---@return table
function Replay.three_points(...)
  local first, second, third = ...
  return {
    variants = { { name = "v", hash = "", default = "v n=1", fallback = true, reproducible = true,
      params = { { name = "n", try = { 1, 2, 3 } } } } },
    seconds = { ["v n=1"] = first, ["v n=2"] = second, ["v n=3"] = third },
  }
end

---As erand48, which gives the same numbers everywhere.
function Replay:uniform()
  self.random = (self.random * 0x5DEECE66D + 0xB) & (1 << 48) - 1
  return self.random / 2 ^ 48
end

function Replay:now() return self.clock end

function Replay:is_legal(point) return self.seconds[point.text] ~= nil end

function Replay:run_of(point) return self:is_legal(point) and point.text or nil end

function Replay:foresee(points)
  for _, point in ipairs(points) do assert(self:is_legal(point)) end
  self.clock = self.clock + 0.4 -- To compile and verify.
end

function Replay:sample(point)
  local seconds = point.yardstick and COPY_SECONDS or self.seconds[point.text]
  if seconds and not point.yardstick then self.samples = self.samples + 1 end
  if not seconds or not point.yardstick and self.samples == self.fail_at_sample then return "failed" end
  seconds = seconds * ((1 + self.noise * self:uniform()) * (1 + self.drift * math.sin(self.clock)))
  if self:uniform() < self.noise / 5 then seconds = seconds * 2 end
  local since = self.clock - self.burst_start
  if since >= 0 and since % (self.burst_period or math.huge) < self.burst_seconds then
    local is_hurt = point.yardstick and self.bursts_slow_the_copy or not point.yardstick and point.text ~= self.unhurt
    seconds, self.was_in_burst = is_hurt and seconds * 2 or seconds, true
  end
  self.clock = self.clock + math.max(seconds, 1e-3)
  return seconds
end

function Replay:was_busy()
  local noticed = self.was_in_burst and self.notices_bursts
  self.was_in_burst = false
  return noticed
end

function Replay:report(_, stage)
  if stage == "search" then self.reports = self.reports + 1 end
end

---Explores and runs a final.
---@param budget number
---@return string nominee
function Replay:nominate(budget)
  explore.run(self.search, 0.75 * budget, false)
  self.nominee = assert(run_final(self.search, budget)[1])
  return self.nominee.text
end

---Makes visits two seconds apart.
---@return table? challenger the confirmed one; nil if the default stays
function Replay:confirm()
  self.trial:add(self.nominee)
  while self.trial:visits_left() > 0 do
    self.clock = self.clock + 2
    self.outcomes[self.trial:visit(0.25)] = true
    assert(self.clock < 1000)
  end
  return self.trial:rank()[1]
end

---Runs each function of the table, and ends the program.
---@param tests table<string, function>
function Replay.run_tests(tests)
  local all_passed = true
  for name, test in pairs(tests) do
    local passed, failure = xpcall(test, debug.traceback)
    print(passed and "passed" or "FAILED", name, failure or "")
    all_passed = all_passed and passed
  end
  os.exit(all_passed)
end

return Replay
