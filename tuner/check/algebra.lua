-- In a worker: looks for values on which an operator breaks the laws that a scan relies on. Scanning the rows of an
-- n x 2 array applies it to n pairs, whatever its algebra. An array is as in bridge/arrays.c.
local aktune = require("aktune")
local console = require("cli.console")
local problem = require("cli.problem")

local algebra, get, put = {}, aktune.get, aktune.put

local TRIALS = 4096 -- triples
local SMALL = { 1, 2, 3, 0, -1, -2, 5, 10 }

---@param type string
---@param value_at fun(trial: integer): number, number? its real and imaginary parts
---@return table column with an element for each trial
local function tabulate(type, value_at)
  local column = aktune.allocate({ type = type, shape = { TRIALS } })
  for trial = 1, TRIALS do put(column, trial, value_at(trial)) end
  return column
end

---Every triple of a few small numbers comes first, so that a counterexample is easy to follow.
---@param type string
---@param period integer the trials for which one of those stays
---@return table column
local function draw(type, period)
  return tabulate(type, function(trial)
    if trial <= (#SMALL) ^ 3 then return SMALL[(trial - 1) // period % #SMALL + 1] end
    if not type:find("^[fc]") then return math.random(0) // (1 << trial % 63) end
    local size = trial % 2 == 0 and 0x1p-63 or 0x1p-53
    return math.random(0) * size, math.random(0) * size
  end)
end

---Floats differ if they do by far more than the rounding of anything in the trial.
---@param first table
---@param second table
---@param involved table[] the columns of operands and of their results
---@return integer? trial
local function first_difference(first, second, involved)
  local tolerance = (first.type == "f64" or first.type == "c128") and 1e-9 or 1e-4
  for trial = 1, TRIALS do
    local largest, x, x_imaginary = 0.0, get(first, trial)
    local y, y_imaginary = get(second, trial)
    if math.type(x) == "integer" and x ~= y then return trial end
    for _, column in ipairs(involved) do
      local real, imaginary = get(column, trial)
      largest = math.max(largest, math.abs(real), math.abs(imaginary))
    end
    if math.max(0, math.abs(x - y), math.abs(x_imaginary - y_imaginary)) > largest * tolerance then return trial end
  end
end

---Evaluates the operator on the device itself. In a counterexample, (a b) c is `left` and a (b c) is `right`.
---@param request table
---@return table findings
local function examine(request)
  local type, device = request.type, assert(aktune.open(request.device))
  local scan = problem.describe({ type = type, shape = TRIALS .. "x2", axis = "1", ["op-source"] = request.body })
  local rows = aktune.allocate({ type = type, shape = { TRIALS, 2 } })
  local function op(first, second)
    for trial = 1, TRIALS do
      put(rows, 2 * trial - 1, get(first, trial))
      put(rows, 2 * trial, get(second, trial))
    end
    aktune.scan(scan, device.handle, rows, rows)
    return tabulate(type, function(trial) return get(rows, 2 * trial) end)
  end
  math.randomseed(request.seed)
  local a, b, c = draw(type, #SMALL * #SMALL), draw(type, #SMALL), draw(type, 1)
  local ab, bc = op(a, b), op(b, c)
  local left, right = op(ab, c), op(a, bc)
  local involved, spell = { a, b, c, ab, bc, left, right }, aktune.spell
  local findings = { trials = TRIALS, commutative = not first_difference(ab, op(b, a), involved) }
  local trial = first_difference(left, right, involved)
  findings.counterexample = trial and { a = spell(a, trial), b = spell(b, trial), c = spell(c, trial),
    left = spell(left, trial), right = spell(right, trial) }
  if not request.neutral then return findings end
  local neutral = aktune.allocate({ type = type, shape = { TRIALS } })
  for position = 1, TRIALS do aktune.parse_element(neutral, position, request.neutral, "neutral") end
  trial = first_difference(op(neutral, a), a, involved) or first_difference(op(a, neutral), a, involved)
  findings.changed = trial and spell(a, trial)
  return findings
end

---@param request table
---@return table reply
function algebra.serve(request)
  local is_done, result = pcall(examine, request)
  if is_done then return { status = "ok", findings = result } end
  return { status = "error", reason = console.text(tostring(result)) }
end

return algebra
