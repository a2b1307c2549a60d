-- How running values become results: exclusive or inclusive, store, conversion, and the total.
local bodies = require("kit.bodies")
local operands = require("kit.operands")
local types = require("types")
local values = require("kit.values")
local views = require("kit.views")

local stores = {}

---ak_output makes of a running value `y` what dst gets for element `k`.
---@param k Kit
local function define_output(k)
  local problem = k.problem
  local from, output = problem.value, "y"
  if problem.store then
    local declarations, arguments = operands(k, problem.operation ~= "reduce")
    table.insert(declarations, 1, problem.operation == "findall" and "int64_t y" or "T y")
    table.insert(arguments, 1, "y")
    from, output = values.seen(problem.dst), ("ak_result(%s)"):format(table.concat(arguments, ", "))
    local signature = ("ak_result(%s)"):format(table.concat(declarations, ", "))
    bodies.emit(k, "store", from, signature, problem.store)
  elseif problem.operation == "findall" then
    from, output = types.i64, "k"
  end
  k.define("AK_FUNCTION ${c} ak_output(ak_views *io, int64_t k, ${V} y) { return ${output}; }",
    { c = problem.dst.c, V = k.value, output = k.convert(from, problem.dst, output) })
end

---@param k Kit
local function define_total(k)
  local problem, view = k.problem, k.problem.view
  local total, lines = problem.segmented and "total.value" or "total", {}
  if problem.operation == "reduce" then
    lines[1] = ("%s = ak_output(io, 0, %s);"):format(views.element(view.dst), total)
  end
  if view.carry_out then
    lines[#lines + 1] = ("%s = %s;"):format(views.element(view.carry_out),
      k.convert(problem.value, view.carry_out.type, total))
  end
  k.has_total = #lines > 0
  k.define([[
    // Takes the running value after the last element of a slice.
    AK_FUNCTION void ak_store_total(ak_views *io, T total) {
        ${lines}
    }
  ]], { lines = lines })
end

---@param k Kit gains has_total and result
function stores.install(k)
  local problem = k.problem
  define_total(k)
  if problem.operation == "loop" then return end
  define_output(k)

  function k.result(is_first, is_head)
    local member = problem.segmented and ".value" or ""
    if not problem.exclusive then return "after" .. member end
    local before = ("%s ? %s : before%s"):format(is_first, k.opening, member)
    return problem.segmented and ("%s ? %s : %s"):format(is_head, k.start, before) or before
  end

  local put = problem.operation == "findall" and "if (after != y && (int64_t)y < io->capacity) ${ranked} = ${output};"
      or problem.operation == "reduce" and "" or "${element} = ${output};"
  k.define([[
    AK_FUNCTION void ak_put(ak_views *io, int64_t k, T before, T after) {
        const ${V} y = ${result};
        ${put}
    }
  ]], { V = k.value, result = k.result("k == 0", "ak_is_head(io, k)"), put = k.fill(put, {
    output = "ak_output(io, k, y)", element = views.element(problem.view.dst, "k"),
    ranked = views.element(problem.view.dst, "y") }) })
  k.define([[
    // Takes the running values on both sides of element k. There is none before element 0.
    AK_FUNCTION void ak_store(ak_views *io, int64_t k, T before, T after) {
        ak_put(io, k, before, after);
        ${total}
    }
  ]], { total = k.has_total and "if (k == io->length - 1) ak_store_total(io, after);" })
end

return stores
