-- ak_recurrence: a scan of the pairs (b, a), each of which stands for the step from h to a * h + b.
local paired = require("kit.paired")
local scan = require("operations.scan")
local seen = require("kit.values").seen

---@type Operation
return {
  rereads_carry_in = true,

  adapt = function(problem)
    problem.value = paired.type(problem.value, problem.value)
    problem.runs_as = "scan"
    problem.op = { name = "affine", commutative = false }
    problem.map = "" -- Its text needs the kit.
  end,

  untuned = scan.untuned,

  install = function(k)
    local problem = k.problem
    local function number(view, name) return k.convert(seen(view.type), problem.number, name) end
    problem.map = ("ak_pair_of(%s, %s)"):format(number(problem.view.src, "x"),
      paired.factor(problem.value, number(problem.view.x1, "x1")))
    scan.install(k)
  end,
}
