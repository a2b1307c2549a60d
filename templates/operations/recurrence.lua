-- ak_recurrence: a scan of the pairs (b, a), each of which stands for the step from h to a * h + b.
local extend = require("parameters").extend
local paired = require("kit.paired")
local quote = require("kit.linker").quote
local scan = require("operations.scan")
local seen = require("kit.values").seen
local users_text = require("dialects.users_text")

---@param problem Problem gains a view for each x1_next, x2_next, ... that its texts mention
local function add_next_views(problem)
  local texts = problem.map .. "\n" .. (problem.store or "")
  for number = 1, 16 do
    local view, name = problem.view["x" .. number], ("x%d_next"):format(number)
    if view and view.per_element and users_text.mentions(problem, texts, name) then
      problem.view[name] = extend(view, { name = name, follows = view })
      table.insert(problem.views, problem.view[name])
    end
  end
end

---@type Operation
return {
  rereads_carry_in = true,

  adapt = function(problem)
    problem.value = paired.type(problem.value, problem.value)
    problem.runs_as, problem.is_fused = "scan", (problem.map or problem.store) ~= nil
    problem.op = { name = "recurrence", commutative = false, zero_wins = problem.map ~= nil }
    problem.map = problem.map or "" -- The rest of its text needs the kit.
    add_next_views(problem)
  end,

  untuned = scan.untuned,

  install = function(k)
    local problem = k.problem
    local function number(view, name) return k.convert(seen(view.type), problem.number, name) end
    problem.map = ("T a = %s, b = %s;\n%sreturn ak_pair_of(b, %s);"):format(number(problem.view.x1, "x1"),
      number(problem.view.src, "x"), problem.op.zero_wins and ("{\n%s\n;}\n"):format(quote("map", problem.map)) or "",
      paired.factor(problem.value, "a"))
    scan.install(k)
  end,
}
