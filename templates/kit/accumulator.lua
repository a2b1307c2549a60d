-- ak_accumulator: a running value that takes any number of operands, one after another.
--
-- Small terms added to a large float would be rounded away. So a long float sum is kept in two parts,
-- a base and the sum of the recent terms. Rebasing moves the recent part into the base and leaves
-- what did not fit. That is Kahan's summation, done seldom. For all else an accumulator is a T.
local operators = require("operators")

local accumulator = {}

---The most additions between two rebasings.
accumulator.STEPS = 256

local PLAIN = [[
  typedef T ak_accumulator;

  #define ak_accumulator_of(x) (x)

  #define ak_accumulate ak_combine

  #define ak_accumulate_total ak_combine

  #define ak_accumulated(sum) (sum)
]]

-- With the base first, Clang would pass it and a segment's value as one vector, by way of the stack.
local COMPENSATED = [[
  // A sum in two parts, so that small terms are not lost beside a large total.
  typedef struct { T recent; ${V} base; } ak_accumulator;

  AK_FUNCTION ak_accumulator ak_accumulator_of(T x) {
      ak_accumulator sum = {x, x${value}};
      sum.recent${value} = ${identity};
      return sum;
  }

  AK_FUNCTION ak_accumulator ak_accumulate(ak_accumulator sum, T x) {
      ${restart}
      sum.recent = ak_combine(sum.recent, x);
      return sum;
  }

  AK_FUNCTION T ak_accumulated(ak_accumulator sum) {
      sum.recent${value} = ${add}(sum.base, sum.recent${value});
      return sum.recent;
  }

  // What rounding takes from base + recent; nothing, if that is not finite or would change their sum.
  AK_FUNCTION ${real} ak_left_over(${real} base, ${real} recent) {
      const ${real} total = base + recent, left = recent - (total - base);
      return total + left == total ? left : 0;
  }

  AK_FUNCTION ak_accumulator ak_rebase(ak_accumulator sum) {
      const ${V} base = sum.base, recent = sum.recent${value};
      sum.base = ${add}(base, recent);
      sum.recent${value} = ${left_over};
      return sum;
  }

  // For the total of a tile, beside which rebasing costs nothing.
  #define ak_accumulate_total(sum, total) ak_rebase(ak_accumulate(sum, total))
]]

---@param problem Problem
---@return boolean
function accumulator.compensates(problem)
  return problem.op.name == "add" and problem.value.rounds == true and problem.length_bound > accumulator.STEPS
end

---@param problem Problem
---@return Type
function accumulator.type(problem)
  local base = accumulator.compensates(problem) and math.max(problem.value.size, problem.acc.alignment) or 0
  local size = problem.acc.size + base
  local members = base > 0 and { recent = problem.acc, base = problem.value } or problem.acc.members
  return { name = "accumulator", c = "ak_accumulator", kind = "custom", size = size, alignment = problem.acc.alignment,
    members = members }
end

---Guards statements that rebase, in a loop whose `k` goes up by `stride`.
---@param k Kit
---@param stride integer
---@param additions integer that one turn of the loop chains
---@param statements string
---@return string|false
function accumulator.when_due(k, stride, additions, statements)
  return accumulator.compensates(k.problem) and k.fill([[
    if (__builtin_expect((k & ${mask}) < ${stride}, 0)) {
        ${statements}
    }
  ]], { mask = accumulator.STEPS // additions * stride - 1, stride = stride, statements = statements })
end

---@param k Kit
function accumulator.install(k)
  if not accumulator.compensates(k.problem) then return k.define(PLAIN) end
  local value, segmented = k.problem.value, k.problem.segmented
  local identity = operators.add.identity(value)
  k.define(COMPENSATED, {
    V = k.value, add = k.operator, value = segmented and ".value", identity = identity, real = (value.part or value).c,
    restart = segmented and ("if (x.head) sum.base = %s;"):format(identity),
    left_over = not value.part and "ak_left_over(base, recent)"
        or ("ak_make_%s(ak_left_over(base.re, recent.re), ak_left_over(base.im, recent.im))"):format(value.name),
  })
end

return accumulator
