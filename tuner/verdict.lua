-- What is stored of a problem: its choices in the order in which Auto takes them. The confirmed points come first, and
-- then the default, so that Auto never reaches the rest: the other variants' best settings, for calls that name those.
local Space = require("search.space")
local aktune = require("aktune")
local session = require("session")
local summary = require("summary")

local verdict = {}

local CLEAR_LEAD = 1.1 -- Nothing confirms the best settings of a variant that lost, so they need a clear lead.

---@param task Task
---@param point Point
---@param seconds number
---@return table
local function describe_choice(task, point, seconds)
  local candidate = assert(task.client:candidate(point))
  return { algorithm = candidate.algorithm, variant_hash = point.variant.hash or "",
    source_hash = candidate.source_hash, reproducible = candidate.reproducible, seconds = seconds }
end

---A variant that this search has not timed keeps what was stored.
---@param task Task
---@param variant table
---@param scale number turns scores into the verdict's times
---@return table?
local function describe_variant(task, variant, scale)
  local best, usual = task.search:best_of(variant), variant.default_point
  if not best then
    local old = Space.find_named(task.history.tuning and task.history.tuning.choices, variant.name) or {}
    local point = task.search.space:find(old.algorithm)
    return point and not point.has_failed and old.variant_hash == (variant.hash or "") and old or nil
  end
  if usual and usual.score and usual.score < CLEAR_LEAD * best.score then best = usual end
  return describe_choice(task, best, scale * best.score)
end

---@param task Task
---@param confirmed table[] challengers
---@param seconds number? the default's
---@return table[]
local function list_choices(task, confirmed, seconds)
  local space, choices = task.search.space, {}
  for place, each in ipairs(confirmed) do
    choices[place] = describe_choice(task, each.point, seconds / each.gain.median)
  end
  if seconds then table.insert(choices, describe_choice(task, space.default, seconds)) end
  local leading, scale = #choices, seconds and space.default.score and seconds / space.default.score or 1
  for _, variant in ipairs(space.variants) do
    local choice = not Space.find_named(choices, variant.name) and describe_variant(task, variant, scale)
    local place = leading
    while choice and place < #choices and choices[place + 1].seconds < choice.seconds do place = place + 1 end
    if choice then table.insert(choices, place + 1, choice) end
  end
  return choices
end

---A verdict has the times of the latest visit if there was one, and otherwise those of the search.
---@param task Task
---@param is_settled boolean
---@return table tuning, table yardsticks
local function describe_tuning(task, is_settled)
  local trial, untuned = task.confirmation, task.search.space.default
  local seconds = untuned and not untuned.has_failed and (trial.default_seconds or untuned.score) or nil
  local yardsticks = seconds and trial.yardsticks or task.search.yardsticks
  local confirmed = seconds and trial:rank() or {}
  local choices, gain = list_choices(task, confirmed, seconds), confirmed[1] and confirmed[1].gain or {}
  return {
    label = task.label, call = task.note, bytes = task.bytes, choices = choices, seal = aktune.seal(choices[1] or {}),
    default_algorithm = untuned and (task.client:candidate(untuned) or {}).algorithm or "", default_seconds = seconds,
    copy_seconds = yardsticks.copy > 0 and yardsticks.copy or nil,
    visits = is_settled and 1 + trial.visits or 0, gain_low = gain.low, gain_high = gain.high,
  }, yardsticks
end

---An unsettled verdict is the default for now, and never displaces a choice that Auto takes. A new one is announced.
---@param task Task
---@param kind "unsettled"|"new"|"revised"
function verdict.store(task, kind)
  local search, old = task.search, task.history.tuning
  local has_choice = search.incumbent ~= search.space.default or task.is_settled or summary.is_current(old)
  if kind == "unsettled" and has_choice then return end
  local tuning, yardsticks = describe_tuning(task, kind ~= "unsettled")
  local seconds, limit = summary.winner(tuning).seconds, task:limit_seconds(yardsticks)
  -- If every point failed, there is a verdict only in that an old choice has to go.
  if not seconds and not (old and search.is_exhausted) then return end
  local read = { stage = summary.LIMIT_STAGE, algorithm = "read", source_hash = "", bytes = task.bytes, status = "ok",
    seconds = limit, samples = 0 }
  task:store(search.times_read and limit > 0 and read or nil, tuning)
  task.is_settled = task.is_settled or kind ~= "unsettled"
  if kind ~= "new" or not seconds then return end
  local outcome = summary.keeps_default(tuning) and "the default stays"
    or tuning.default_seconds and ("%.2fx the default"):format(tuning.default_seconds / seconds)
    or "the default does not work"
  session.say("%s: %.1f GB/s, %s, after %.0f s", task.title, task.bytes / seconds / 1e9, outcome, session.elapsed())
end

---Enters the measurements of the history that still hold.
---@param task Task
---@return boolean # whether its verdict has taken all of them into account
function verdict.recall(task)
  local search, tuning = task.search, task.history.tuning
  -- A stored row counts only if it is about the very kernels that its algorithm stands for today.
  local function point_of(row, bytes)
    local point = bytes == task.bytes and not session.settings.fresh and search.space:find(row.algorithm)
    return point and task.client:run_of(point) == row.source_hash and point
  end
  local final_run = nil -- That of the last final, unless a point has been tried since.
  for _, row in ipairs(task.history.measurements) do
    local point = point_of(row, row.bytes)
    if point then
      if row.stage == "final" and not final_run and row.seconds then search:rescale(point, row.seconds) end
      search:enter(point, row.seconds)
      task.client.was_run[row.source_hash], final_run = true, row.stage == "final" and row.run
    end
  end
  local winner = final_run and summary.is_current(tuning) and point_of(summary.winner(tuning), tuning.bytes)
  if not winner or tuning.run < final_run or winner.has_failed then return false end
  return not search:best(function(point) return not Space.find_named(tuning.choices, point.variant.name) end)
end

return verdict
