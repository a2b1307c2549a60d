-- How running values become results: exclusive or inclusive, store, conversion, and the total.
local bodies = require("kit.bodies")
local operands = require("kit.operands")
local paired = require("kit.paired")
local values = require("kit.values")
local views = require("kit.views")

local stores = {}

---What an operation does with running values.
---@class Results
---@field put string|false  statements that store for element `k`, given `y` and the values `before` and `after` it
---@field total? string      statements that take the `total` of a slice, if not the usual ones
---@field y? string         the type that a user's store sees `y` as, if not T
---@field unstored? { type: Type, value: string }  what dst gets without a user's store, if not `y`

local PUT = [[
  // Stores a running value as result number `at`, which is that of element k.
  AK_FUNCTION void ak_put_results(ak_views *io, int64_t at, int64_t k, ${V} y) {
      ${dst}
      ${indices}
  }

  AK_FUNCTION void ak_put(ak_views *io, int64_t k, T before, T after) {
      const ${V} y = ${result};
      ${put}
  }

  // Takes the running values on both sides of element k. There is none before element 0.
  AK_FUNCTION void ak_store(ak_views *io, int64_t k, T before, T after) {
      ak_put(io, k, before, after);
      @if has_total
      if (k == io->length - 1) ak_store_total(io, after);
      @end
  }
]]

local OUTPUT = [[
  AK_FUNCTION ${c} ak_output(ak_views *io, int64_t k, ${V} y) {
      ${declare}
      const ${c} output = ${output};
      ${store}
      return output;
  }
]]

---A user's store sets y1, y2, ... as if they were its own variables.
local MORE_OUTPUTS = { declare = "${c} ${name} = AK_BLANK;", store = "${element} = ${converted};",
  parameter = "${c} *ak_${name}", argument = "&${name}", define = "#define ${name} (*ak_${name})",
  undefine = "#undef ${name}" }

---ak_output makes of a running value `y` what dst gets for element `k`, and stores what extra_out gets.
---@param k Kit
---@param results Results
local function define_output(k, results)
  local problem, more = k.problem, {}
  local from, output = problem.value, "y"
  for hole, template in pairs(MORE_OUTPUTS) do
    more[hole] = {}
    for index, view in ipairs(views.more_outputs(problem)) do
      local type = values.seen(view.type)
      more[hole][index] = k.fill(template, { c = type.c, name = view.name, element = views.element(view, "k"),
        converted = k.convert(type, view.type, view.name) })
    end
  end
  if problem.store then
    local sees_element = problem.view.dst.per_element or problem.compacts == true
    local declarations, arguments = operands.list(k, sees_element and "k")
    local function joined(first, middle, last)
      return table.concat(table.move(last, 1, #last, #middle + 2, { first, table.unpack(middle) }), ", ")
    end
    from = values.seen(problem.dst)
    output = ("ak_result(%s)"):format(joined(paired.number(problem.value, "y"), arguments, more.argument))
    for _, line in ipairs(more.define) do k.emit(line) end
    bodies.emit(k, "store", from,
      ("ak_result(%s)"):format(joined((results.y or "T") .. " y", declarations, more.parameter)), problem.store)
    for _, line in ipairs(more.undefine) do k.emit(line) end
  elseif results.unstored then
    from, output = results.unstored.type, results.unstored.value
  end
  k.define(OUTPUT, more, { c = problem.dst.c, V = k.value, output = k.convert(from, problem.dst, output) })
end

---@param k Kit gains has_total
---@param instead? string
function stores.define_total(k, instead)
  local problem, view = k.problem, k.problem.view
  local total, lines = problem.segmented and "total.value" or "total", { instead }
  if problem.reduces then lines[1] = ("ak_put_results(io, 0, 0, %s);"):format(total) end
  if view.carry_out and not instead then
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
---@param results Results
function stores.install(k, results)
  local problem, view = k.problem, k.problem.view
  stores.define_total(k, results.total)
  define_output(k, results)

  function k.result(is_first, is_head)
    local member = problem.segmented and ".value" or ""
    if not problem.exclusive then return "after" .. member end
    local before = ("%s ? %s : before%s"):format(is_first, k.opening, member)
    return problem.segmented and ("%s ? %s : %s"):format(is_head, k.start, before) or before
  end

  k.define(PUT, results, {
    V = k.value, result = k.result("k == 0", "ak_is_head(io, k)"), has_total = k.has_total,
    dst = view.dst ~= nil and views.element(view.dst, "at") .. " = ak_output(io, k, y);",
    indices = view.indices ~= nil and views.element(view.indices, "at") .. " = y.beside < 0 ? -1 : y.beside;",
  })
end

return stores
