-- Shares out a sitting's time. A look at each task tells how far it is from its limit. Those with something to gain
-- then take turns at exploring. The visits that confirm what they find come between those turns, and time is kept back
-- for them.
local Confirmation = require("search.confirm")
local aktune = require("aktune")
local session = require("session")
local summary = require("summary")
local tasks = require("schedule").tasks

local LOOKING = 0.4 -- the most that looks take of the time that is left
local REVISITING = 0.1 -- and that visits to choices which are confirmed already take of the time so far
local UNKNOWN_SHARE = 0.5 -- what is assumed of a problem that has no limit, or whose default does not work

local revisiting_seconds = 0.0

---@param measure fun(task: Task): number
---@return number
local function sum(measure)
  local total = 0
  for _, task in ipairs(tasks) do total = total + measure(task) end
  return total
end

local function pay_due_visits()
  for _, task in ipairs(tasks) do
    local start, is_needed = aktune.now(), task:visits_left() > 0
    if task.next_visit <= start and not session.is_over() and (is_needed
        or session.time_left() > 2 * task:visit_seconds() and revisiting_seconds < REVISITING * session.elapsed()) then
      task:visit()
      if not is_needed then revisiting_seconds = revisiting_seconds + aktune.now() - start end
    end
  end
end

---Returns when every challenger is confirmed or out.
local function await_confirmations()
  while not session.is_over() do
    local soonest = math.huge
    for _, task in ipairs(tasks) do
      if task:visits_left() > 0 then soonest = math.min(soonest, task.next_visit) end
    end
    if soonest == math.huge then return end
    session.budget_binds = true
    session.sleep_until(soonest)
    pay_due_visits()
  end
end

---@return number
local function time_beyond_visits()
  return session.time_left() - sum(function(task) return task:visits_left() * task:visit_seconds() end)
end

---Roughly what it takes to make a task's arrays and try one candidate.
---@param task Task
---@return number
local function entry_cost(task) return 0.1 + task.bytes / 200e6 end

---Goes on with the tasks that have not been seen, in their order.
---@return boolean # whether any had a look
local function look_around()
  local limit, any = aktune.now() + LOOKING * time_beyond_visits(), false
  for _, task in ipairs(tasks) do
    if not task.was_seen and not task.finished then
      pay_due_visits()
      if session.is_over() or any and aktune.now() >= limit then break end
      if not session.budget_binds or time_beyond_visits() >= entry_cost(task) then
        task:look()
        any, session.budget_binds = true, true
      end
    end
  end
  return any
end

---Each halving of its share of the limit adds as much.
---@param task Task
---@return number
local function claim_of(task)
  return task.weight * -math.log((task.share or 0) > 0 and math.min(task.share, summary.LIMIT_REACHED) or UNKNOWN_SHARE)
end

---@param task Task
---@param portion number its claim, against those of all that are still to have a turn in this round
---@return boolean # whether there was time for it
local function give_turn(task, portion)
  pay_due_visits()
  -- It must be confirmed in time along with the others. Putting its finalist's settings back takes about as long as
  -- one more visit. But if no budget would see a choice confirmed, one turn's measurements still serve the next run.
  local seconds = time_beyond_visits() - (Confirmation.WINS + 2) * (task:visit_seconds() + task.visit_spacing())
  local is_first = sum(function(each) return each.turns end) == 0
  if is_first then seconds = math.max(seconds, session.time_left() / 2) end
  if session.is_over() or not is_first and seconds < entry_cost(task) then return false end
  session.fraction = sum(function(each) return each.finished and 1 or 0 end) / #tasks
  task:explore(aktune.now() + math.min(seconds, math.max(task.least_seconds, seconds * portion)))
  session.budget_binds = true
  return true
end

---Gives a turn to each task that is unfinished, the most deserving first.
---@param only_new boolean only to those that are new to the search
---@return boolean # whether any had one
local function run_round(only_new)
  local due, any = {}, false
  for _, task in ipairs(tasks) do
    if task.was_seen and not task.finished and not (only_new and (task.turns > 0 or task.was_tuned)) then
      table.insert(due, task)
    end
  end
  while due[1] do
    local first, claims = 1, 0
    for index, task in ipairs(due) do
      first, claims = claim_of(task) > claim_of(due[first]) and index or first, claims + claim_of(task)
    end
    local task = table.remove(due, first)
    any = give_turn(task, claim_of(task) / claims) or any
  end
  return any
end

---Tunes until all tasks are finished or the session is over. Problems that have no verdict yet come first, so that a
---second run reaches what the first did not. Time that is left over goes round again.
return function()
  for _, task in ipairs(tasks) do task:recall() end
  for _, task in ipairs(tasks) do
    if task.has_old_choice and not session.is_over() then task:challenge_stored() end
  end
  local old = sum(function(task) return math.min(task:visits_left(), 1) end)
  if old > 0 then session.say("First confirming or dropping the choices that an earlier version stored: %d", old) end
  await_confirmations()
  repeat
    local has_looked = look_around()
    run_round(true)
  until not has_looked
  repeat until not run_round(false)
  await_confirmations()
end
