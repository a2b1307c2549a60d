-- One problem on one device, the unit in which the tuner spends its time: sets up its space, recalls earlier runs,
-- searches, and has what it finds confirmed. It prints its troubles, and only a broken database ends the session.
local Client = require("worker.client")
local Confirmation = require("search.confirm")
local Search = require("search.state")
local Space = require("search.space")
local Timing = require("search.paired_timing")
local aktune = require("aktune")
local catalog = require("operations.catalog")
local drafts = require("drafts")
local explore = require("search.explore")
local run_final = require("search.final")
local session = require("session")
local summary = require("summary")
local verdict = require("verdict")

---@class Task also has all that aktune.problem tells of its call
---@field [string] any
---@field device table with the `lags` of its variants on the problems so far, and their `hangs`
---@field weight number how much it matters, against the others
---@field least_seconds number it gets this much, even if later tasks then get none
---@field share number? of its limit, with what Auto runs, by a look or from an earlier run; 0 if it has no limit
---@field was_seen boolean? it needs no look
---@field was_tuned boolean? an earlier run has stored a verdict that still holds
---@field is_settled boolean? this run has stored a verdict on it
---@field is_decided boolean? no point has been tried since the latest final
---@field finished boolean? more exploring would gain nothing, or it cannot be tuned
---@field next_visit number by the clock; infinite if it wants none
---@field search Search from its look or its first turn on, like the next three
---@field client Client
---@field confirmation Confirmation
---@field history table what the database held before this run
local Task = {}
Task.__index = Task

local DOUBTFUL_LAG, MOST_HANGS = 3, 2

---@param device table
---@param note table
---@return Task
function Task.new(device, note)
  local task = assert(aktune.problem(note))
  local key = task.key
  task.id = table.concat({ device.id, key.operation, key.layout, key.src, key.acc, key.dst, key.op, key.features,
    key.length_class, key.slices_class }, " ")
  task.device, task.note, task.label, task.limit = device, note, drafts.label(note, key), catalog[key.operation].limit
  task.title = device.id .. " " .. task.label
  task.least_seconds, task.next_visit, task.turns, task.timed, task.failed = 0, math.huge, 0, 0, 0
  return setmetatable(task, Task)
end

---@param reason string
function Task:abandon(reason)
  session.say("%s cannot be tuned: %s", self.title, reason)
  self.finished, self.abandoned = true, true
end

---Writes to the database, as of this run.
---@param measurement table?
---@param tuning table?
function Task:store(measurement, tuning)
  local problem = { measurements = { measurement }, tuning = tuning }
  for name, value in pairs(self.key) do problem[name] = value end
  for _, row in pairs({ measurement, tuning }) do row.run = self.device.started end
  aktune.add_problem(self.device.run, problem)
end

---The variants that run on the device, and for the host those that it borrows from cc.
---@param task Task
---@return table[]?, string? failure
local function list_variants(task)
  local variants = {}
  for _, device in ipairs({ task.device, task.device.compiler }) do
    local known, failure = aktune.variants(task.note, device.handle)
    if not known then return nil, failure end
    for _, variant in ipairs(known) do
      if device ~= task.device then variant.borrowed, variant.fallback = true, nil end
      for _, backend in ipairs(variant.backends) do
        if backend == device.backend then table.insert(variants, variant) end
      end
    end
  end
  return variants
end

---@param task Task
---@return string? failure
local function begin_search(task)
  local variants, failure = list_variants(task)
  if not variants then return failure end
  local present, refusal = aktune.generate(task.note, task.device.handle)
  if not present then return refusal end
  local space, excess = Space.new(variants, present.algorithm)
  if not space or not space.variants[1] then return excess or "it would run on an OpenCL CPU device; tune that one" end
  task.history, task.client = aktune.history(task.device.run, task.key), Client.new(task)
  task.search = Search.new(space, task.client, present.algorithm, session.settings.seed)
  task.search.times_read, task.confirmation = task.limit == "read", Confirmation.new(task.search)
  task.is_decided = verdict.recall(task)
end

---Turns the session to the task. Where arrays lie affects their speed, so each visit has new ones.
---@return Search? # nil if it cannot be tuned
function Task:take_up()
  session.subject, session.best = self.title, ""
  Client.unload()
  local failure = not self.search and begin_search(self)
  if failure then self:abandon(failure) end
  return self.search
end

---@return integer # those that a verdict still needs
function Task:visits_left() return self.search and not self.search.stopped and self.confirmation:visits_left() or 0 end

---@return number
local function timing_seconds() return math.min(0.25, session.settings.budget / 40) end

---A visit makes new arrays, and has its rounds however slow the calls are.
---@return number
function Task:visit_seconds()
  local search = self.search
  local round = search and ((search.space.default or {}).score or 0) + ((search:best() or {}).score or 0) or 0
  return math.max(timing_seconds(), (Timing.FEWEST_ROUNDS + 1) * round) + self.bytes / 500e6
end

---@return number # the least time between two visits
function Task.visit_spacing()
  return math.min(2, session.settings.budget == math.huge and session.elapsed() / 10 or session.settings.budget / 60)
end

---A confirmed choice goes on being visited while the run lasts anyway, for a small share of the time.
function Task:plan_next_visit()
  local wait, best = Task.visit_spacing(), not self.search.stopped and self.confirmation:rank()[1]
  if self:visits_left() == 0 then
    wait = best and (wait + 8 * self:visit_seconds()) * math.sqrt(best.fresh_visits) or math.huge
  end
  self.next_visit = aktune.now() + wait
end

---Times the challengers beside the default, and stores the verdict once there is one.
function Task:visit()
  self:take_up()
  local was_open = self:visits_left() > 0
  local outcome = self.confirmation:visit(timing_seconds())
  if outcome == "drifted" then session.drifted = session.drifted + 1 end
  self:plan_next_visit()
  if outcome == "busy" or self.search.stopped or self:visits_left() > 0 then return end
  verdict.store(self, was_open and "new" or "revised")
end

---Makes challengers of the choices that are stored.
function Task:challenge_stored()
  local search = self:take_up()
  if not search or not search.space.default or summary.is_current(self.history.tuning) then return end
  self.confirmation:add(search.incumbent)
  -- A winner whose rounding varies serves other calls than the one that was tuned.
  local winner = search.space:find(summary.winner(self.history.tuning).algorithm)
  if winner and self.client:candidate(winner) then self.confirmation:add(winner) end
  if self:visits_left() > 0 then self.next_visit = aktune.now() end
end

---A GPU reads no slower than it copies, whatever its untuned reduction does.
---@param yardsticks table
---@return number # 0 if it has no limit
function Task:limit_seconds(yardsticks)
  if self.limit == "read" and self.device.is_gpu then return math.min(yardsticks.read, yardsticks.copy) end
  return yardsticks[self.limit] or 0
end

---Whoever names algorithms, or has written one, wants them timed even where little is to gain.
---@return boolean
function Task:can_be_left()
  return self.share >= summary.LIMIT_REACHED and not session.settings.exhaustive and #session.settings.algorithms == 0
    and (self.device.backend == "host" or aktune.setting("variants", self.device.handle) == "")
end

---Takes its share from the database, if that knows it for today's kernels.
function Task:recall()
  local history = aktune.history(self.device.run, self.key)
  local seconds = summary.winner(history.tuning).seconds
  if not seconds or not summary.has_todays_kernels(history.tuning) or session.settings.fresh then return end
  self.share, self.was_tuned = (summary.limit_seconds(history) or 0) / seconds, summary.is_current(history.tuning)
  self.was_seen = self.was_tuned or self.share < summary.LIMIT_REACHED
  self.finished = self.finished or self.was_tuned and self:can_be_left()
end

---Times what Auto runs beside the limit. A task that has reached that is finished.
function Task:look()
  self.was_seen = true
  local search = self:take_up()
  local present = search and explore.look(search)
  if not search or not present then return end
  self.share = self:limit_seconds(search.yardsticks) / present.score
  self.finished = not search.was_disturbed and self:can_be_left()
  if self.finished and search.space.default and search.space.default.score then
    self.confirmation:add(present)
    self:plan_next_visit()
  end
  if self:visits_left() == 0 then verdict.store(self, self.finished and "new" or "unsettled") end
end

---Auto never takes a float sum or product whose rounding varies, so only a name asks for that.
---@param variant table
---@return boolean
function Task:asks_for(variant)
  local suits_auto = variant.reproducible or not self.must_repeat
  for _, asked in ipairs(session.settings.algorithms) do
    if asked and Space.find_named({ variant }, asked) or not asked and suits_auto then return true end
  end
  return suits_auto and #session.settings.algorithms == 0
end

---Problems count as similar within a factor of 256 in size.
---@param variant table
---@return string
function Task:lag_key(variant)
  local key = self.key
  return table.concat({ key.operation, key.layout, key.length_class // 8, key.slices_class // 8, variant.name }, " ")
end

---@param nominees Point[]
---@param had_final boolean
function Task:challenge_default(nominees, had_final)
  local search, untuned = self.search, self.search.space.default
  if search:is_open(untuned) then return end
  local has_default = untuned and untuned.score
  if has_default then
    self.confirmation:add(search.incumbent and search.incumbent.score and search.incumbent)
    for _, point in ipairs(nominees) do self.confirmation:add(point) end
  end
  self:plan_next_visit()
  local is_settled = self.confirmation:visits_left() == 0 and had_final
    and (search.is_exhausted or #search.tried > 2 and not search.was_disturbed)
  verdict.store(self, (is_settled or not has_default) and "new" or "unsettled")
end

---Goes on from what the database holds. What it finds becomes a challenger of the default.
---@param limit number when to stop, by the clock
function Task:explore(limit)
  local search, lags = self:take_up(), self.device.lags
  if not search then return end
  for _, variant in ipairs(search.space.variants) do
    variant.doubted = (lags[self:lag_key(variant)] or 0) > DOUBTFUL_LAG
    variant.left_out = not self:asks_for(variant) or (self.device.hangs[variant.name] or 0) >= MOST_HANGS
  end
  local tried, seconds = #search.tried, limit - aktune.now()
  local for_final = math.max(seconds / 4, math.min(seconds / 2, 0.3)) -- A quarter, or up to half if there is little.
  search.was_disturbed = false
  explore.run(search, limit < math.huge and limit - for_final or limit, session.settings.exhaustive)
  local is_idle = #search.tried == tried
  self.finished = search.is_exhausted or self.abandoned or is_idle and self.turns > 0 and not search.was_disturbed
  self.turns = self.turns + 1
  if self.is_decided and is_idle then return end

  local nominees, had_final = run_final(search, limit)
  self.is_decided, self.finished = had_final, self.finished and (had_final or not search.was_disturbed)
  if session.interrupted or self.abandoned then return end
  for _, variant in ipairs(search.space.variants) do
    local best = search:best_of(variant)
    if best then lags[self:lag_key(variant)] = best.score / search:best().score end
  end
  self:challenge_default(nominees, had_final)
end

return Task
