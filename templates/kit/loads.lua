-- How an element becomes a T: map, conversion, scale, heads, and the value that a slice opens with.
-- Because the opening value is folded into element 0, an algorithm needs no neutral and no init.
local bodies = require("kit.bodies")
local operands = require("kit.operands")
local operators = require("operators")
local fill = require("text").fill
local views = require("kit.views")

local loads = {}

---@param k Kit
---@param name string
---@return string? expression the view's one element, in the running type
local function given(k, name)
  local view = k.problem.view[name]
  return view and k.convert(view.type, k.problem.value, views.element(view))
end

---@param k Kit gains start, opening and when_empty
function loads.find_seeds(k)
  local problem = k.problem
  local built_in = operators[problem.op.name]
  local neutral = given(k, "neutral") or built_in and ("(%s)"):format(built_in.neutral(problem.value))
  k.start = given(k, "init") or problem.exclusive and neutral or nil
  k.opening = given(k, "carry_in") or k.start
  k.when_empty = k.opening or neutral
end

---ak_input gives an element as it is best kept until it is needed, and ak_value_of does the rest.
---@param k Kit
---@return boolean is_value if there is nothing left to do
local function define_input(k)
  local problem = k.problem
  local value = problem.element
  local input = views.element(problem.view.src, "k")
  k.input = problem.src
  if problem.map then
    local declarations, arguments = operands.list(k, "k")
    bodies.emit(k, "map", value, ("ak_map(%s)"):format(table.concat(declarations, ", ")), problem.map)
    k.input, input = value, ("ak_map(%s)"):format(table.concat(arguments, ", "))
  end
  k.define("AK_FUNCTION ${c} ak_input(ak_views *io, int64_t k) { return ${input}; }", { c = k.input.c, input = input })

  local converted = k.convert(k.input, value, "input")
  if problem.view.scale then converted = ("ak_multiply(%s, %s)"):format(converted, given(k, "scale")) end
  k.define("AK_FUNCTION ${V} ak_value_of(ak_views *io, ${c} input) { return ${converted}; }",
    { V = k.value, c = k.input.c, converted = converted })
  return converted == "input"
end

---@param k Kit
local function define_heads(k)
  local view = k.problem.view
  local body = "return false;"
  if view.heads then
    body = ("return %s != 0;"):format(views.element(view.heads, "k"))
  elseif view.keys then
    local function key(at) return k.convert(view.keys.type, view.keys.type, views.element(view.keys, at)) end
    body = ("return k > 0 && %s != %s;"):format(key("k"), key("k - 1"))
  elseif view.offsets then
    local function offset(at) return "(int64_t)" .. views.element(view.offsets, at) end
    body = fill([[
      // No offset lies between `below` and `above`, which is number `entry`. A cut outside them
      // is most likely in the next gap; failing that, it is searched for.
      const int64_t cut = ${cut};
      if (cut <= io->below || cut > io->above) {
          const int64_t guess = io->entry ${onward} 1;
          int64_t low = 0, high = io->offset_count;
          if (guess > 0 && guess < high) {
              if (${before_guess} < cut) low = guess;
              if (${at_guess} >= cut) high = guess;
          }
          while (low < high) {
              const int64_t middle = low + (high - low) / 2;
              if (${at_middle} < cut) low = middle + 1;
              else high = middle;
          }
          io->entry = low;
          io->below = low > 0 ? ${before_low} : -1;
          io->above = low < io->offset_count ? ${at_low} : INT64_MAX;
      }
      return cut == io->above;
    ]], { cut = k.problem.reverse and "io->length - k" or "k", onward = k.problem.reverse and "-" or "+",
      before_guess = offset("guess - 1"), at_guess = offset("guess"), at_middle = offset("middle"),
      before_low = offset("low - 1"), at_low = offset("low") })
  end
  k.define([[
    AK_FUNCTION bool ak_is_head(ak_views *io, int64_t k) {
        ${body}
    }
  ]], { body = body })
end

---@param k Kit gains the seeds, input, item and return_seeded
function loads.install(k)
  local segmented = k.problem.segmented
  loads.find_seeds(k)
  local is_value = define_input(k)
  define_heads(k)

  function k.item(input, head)
    local value = is_value and input or ("ak_value_of(io, %s)"):format(input)
    return segmented and ("ak_lift(io, %s, %s)"):format(value, head) or value
  end

  function k.return_seeded(item, is_first)
    if not k.opening then return ("return %s;"):format(item) end
    return ("const T item = %s;\nreturn %s ? ak_seed(io, item) : item;"):format(item, is_first)
  end

  k.define([[
    AK_FUNCTION T ak_lift(ak_views *io, ak_value value, bool head) {
        ${restart}
        const T item = {value, head};
        return item;
    }
  ]], { restart = k.start ~= nil and ("if (head) value = ak_operator(%s, value);"):format(k.start) })
  k.define(segmented and [[
    AK_FUNCTION T ak_seed(ak_views *io, T first) {
        if (!first.head) first.value = ak_operator(${opening}, first.value);
        return first;
    }
  ]] or "AK_FUNCTION T ak_seed(ak_views *io, T first) { return ak_combine(${opening}, first); }",
    { opening = k.opening or false })
  k.define([[
    // Element k by itself, without the value that its slice opens with.
    AK_FUNCTION T ak_element(ak_views *io, int64_t k) { return ${item}; }
  ]], { item = k.item("ak_input(io, k)", "ak_is_head(io, k)") })
  k.define([[
    AK_FUNCTION T ak_load(ak_views *io, int64_t k) {
        ${body}
    }
  ]], { body = k.return_seeded("ak_element(io, k)", "k == 0") })
end

return loads
