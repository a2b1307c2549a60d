-- How an element becomes a T: map, conversion, scale, heads, and the value that a slice opens with.
-- Because the opening value is folded into element 0, an algorithm needs no neutral and no init.
local bodies = require("kit.bodies")
local is_nan = require("is_nan")
local operands = require("kit.operands")
local operators = require("operators")
local paired = require("kit.paired")
local seen = require("kit.values").seen
local views = require("kit.views")

local loads = {}

---@param k Kit
---@param name string
---@param type? Type if not that of running values
---@return string? expression the view's one element
local function given(k, name, type)
  local view = k.problem.view[name]
  return view and k.convert(view.type, type or k.problem.value, views.element(view))
end

---@param k Kit gains start, opening and when_empty
function loads.find_seeds(k)
  local problem = k.problem
  local built_in = operators[problem.op.name]
  local neutral = given(k, "neutral", problem.number) or built_in and ("(%s)"):format(built_in.neutral(problem.number))
  if problem.value.number then
    neutral = paired.seed(problem.value, neutral or operators.add.neutral(problem.number), true)
  end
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
  if problem.keeps_map then
    k.define("AK_FUNCTION ${c} ak_mapped(ak_views *io, int64_t k) { return ${input}; }", { c = value.c, input = input })
    input = problem.outer_rank > 0 and "io->kept[k * io->slices]" or "io->kept[k]"
  end
  k.define("AK_FUNCTION ${c} ak_input(ak_views *io, int64_t k) { ${enter}return ${input}; }",
    { c = k.input.c, input = input, enter = views.has_lines(k) and "ak_enter_line(io, k); " })

  local converted = k.convert(k.input, value, "input")
  if problem.view.scale then converted = ("ak_multiply(%s, %s)"):format(converted, given(k, "scale", value)) end
  if problem.skip_nan then
    k.define("AK_FUNCTION ${c} ak_unless_nan(${c} x) { return ${is_nan} ? ${neutral} : x; }",
      { c = value.c, is_nan = is_nan(value, "x"), neutral = operators[problem.op.name].neutral(value) })
    converted = ("ak_unless_nan(%s)"):format(converted)
  end
  k.define("AK_FUNCTION ${V} ak_value_of(ak_views *io, ${c} input) { return ${converted}; }",
    { V = problem.value.number and value.c or k.value, c = k.input.c, converted = converted })
  return converted == "input"
end

local GAP = [[
  // Afterwards the cut is past `below` and at most `above`, which is offset number `entry`, and no offset
  // lies between the two. It is most likely in the same gap as the last cut, or in the next.
  AK_FUNCTION void ak_find_gap(ak_views *io, int64_t cut) {
      if (cut > io->below && cut <= io->above) return;
      const int64_t guess = io->entry ${onward} 1;
      int64_t low = 0, high = io->offset_count;
      if (guess > 0 && guess < high) {
          if (ak_offset(io, guess - 1) < cut) low = guess;
          if (ak_offset(io, guess) >= cut) high = guess;
      }
      while (low < high) {
          const int64_t middle = low + (high - low) / 2;
          if (ak_offset(io, middle) < cut) low = middle + 1;
          else high = middle;
      }
      io->entry = low;
      io->below = low > 0 ? ak_offset(io, low - 1) : -1;
      io->above = low < io->offset_count ? ak_offset(io, low) : INT64_MAX;
  }

  AK_FUNCTION int64_t ak_offset(const ak_views *io, int64_t k) { return (int64_t)${offset}; }
]]

---@param k Kit
local function define_heads(k)
  local view = k.problem.view
  local body = "return false;"
  if view.heads then
    body = ("return %s%s != 0;"):format(k.problem.counts_heads and "k > 0 && " or "", views.element(view.heads, "k"))
  elseif view.keys then
    local type = seen(view.keys.type)
    local function key(at) return k.convert(view.keys.type, type, views.element(view.keys, at)) end
    body = k.fill([[
      const ${c} key = ${key}, previous = ${previous};
      return ${differ};
    ]], { c = type.c, key = key("k"), previous = key("k - (k > 0)"),
      differ = type.rounds and "(key != previous) & ((key == key) | (previous == previous))" or "key != previous" })
  elseif view.offsets then
    k.define(GAP, { onward = k.problem.reverse and "-" or "+", offset = views.element(view.offsets, "k") })
    body = ("const int64_t cut = %s;\nak_find_gap(io, cut);\nreturn cut == io->above;"):format(
      k.problem.reverse and "io->length - k" or "k")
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

  function k.item(input, head, at)
    local value = is_value and input or ("ak_value_of(io, %s)"):format(input)
    if k.problem.view.indices then value = ("ak_rank(io, %s, %s)"):format(value, at) end
    if k.problem.value.mantissa or k.problem.value.is_logarithmic then
      value = paired.seed(k.problem.value, value)
    end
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
  ]], { item = k.item("ak_input(io, k)", "ak_is_head(io, k)", "k") })
  k.define([[
    AK_FUNCTION T ak_load(ak_views *io, int64_t k) {
        ${body}
    }
  ]], { body = k.return_seeded("ak_element(io, k)", "k == 0") })
end

return loads
