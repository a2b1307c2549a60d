-- What a stored tuning says. Tunings and problems are those of the export format.
local aktune = require("aktune")
local catalog = require("operations.catalog")

local summary = {
  LIMIT_REACHED = 0.9, -- From this share of its limit on, a problem is not worth a search.
  LIMIT_STAGE = "limit", -- A read's time is stored as a measurement of this stage, in the run of its tuning.
  OPTIONAL = "gbps copy_gbps limit of_limit gain gain_low gain_high", -- The keys that a row may lack.
}

---@param tuning table?
---@return table # its first choice; empty if it has none
function summary.winner(tuning) return tuning and tuning.choices[1] or {} end

---Whether its winner was measured with today's templates.
---@param tuning table
---@return boolean
function summary.has_todays_kernels(tuning) return tuning.seal == aktune.seal(summary.winner(tuning)) end

---Whether that holds, and it is settled.
---@param tuning table?
---@return boolean
function summary.is_current(tuning)
  return tuning ~= nil and (tuning.visits or 0) > 0 and summary.has_todays_kernels(tuning)
end

---@param tuning table
---@return boolean
function summary.keeps_default(tuning) return (summary.winner(tuning).algorithm or "") == tuning.default_algorithm end

---@param problem table with a tuning
---@return number? # the time beside that of its limit, the speed that no algorithm can pass
function summary.limit_seconds(problem)
  local limit = (catalog[problem.operation] or {}).limit
  for _, row in ipairs(limit == "read" and problem.measurements or {}) do
    if row.stage == summary.LIMIT_STAGE and row.run == problem.tuning.run then return row.seconds end
  end
  return limit == "copy" and problem.tuning.copy_seconds or nil
end

---@param dividend number?
---@param divisor number?
---@return number?
local function ratio(dividend, divisor) return divisor and dividend and dividend > 0 and dividend / divisor or nil end

---A problem as `tune`, `show` and `report` present it.
---@param device string
---@param problem table
---@return table? # nil if it has no choice
function summary.row(device, problem)
  local tuning, winner = problem.tuning, summary.winner(problem.tuning)
  if not winner.seconds then return nil end
  local gigabytes, is_settled = tuning.bytes / 1e9, (tuning.visits or 0) > 0
  return {
    device = device, problem = tuning.label, algorithm = winner.algorithm, seconds = winner.seconds,
    outcome = summary.keeps_default(tuning) and (is_settled and "default" or "unsettled")
      or is_settled and "faster" or "unconfirmed",
    gbps = ratio(gigabytes, winner.seconds), copy_gbps = ratio(gigabytes, tuning.copy_seconds),
    limit = (catalog[problem.operation] or {}).limit, of_limit = ratio(summary.limit_seconds(problem), winner.seconds),
    gain = ratio(tuning.default_seconds, winner.seconds), gain_low = tuning.gain_low, gain_high = tuning.gain_high,
    default_algorithm = tuning.default_algorithm, tuned = tuning.run, choices = tuning.choices,
  }
end

return summary
