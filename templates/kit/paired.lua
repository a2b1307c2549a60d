-- ak_pair, and the operators on it: a minimum or maximum with its position, and a recurrence.
local operators = require("operators")
local pairs_of = require("pairs")

local paired = {}

---@param number Type
---@param beside Type
---@return Type
function paired.type(number, beside)
  local half = math.max(number.size, beside.size)
  return { name = "pair", c = "ak_pair", kind = "custom", size = 2 * half, number = number, beside = beside,
    alignment = math.max(number.alignment, beside.alignment) }
end

local PAIR = [[
  typedef struct { ${number.c} number; ${beside.c} beside; } ak_pair;

  AK_FUNCTION ak_pair ak_pair_of(${number.c} number, ${beside.c} beside) {
      const ak_pair pair = {number, beside};
      return pair;
  }
]]

local RANKED = [[
  AK_FUNCTION ak_pair ${name}(ak_pair earlier, ak_pair later) {
      const ${c} a = earlier.number, b = later.number;
      const bool wins = (earlier.beside == ${nowhere} && later.beside >= 0) || (${wins});
      return ak_pair_of(wins ? b : a, wins ? later.beside : earlier.beside);
  }

  AK_FUNCTION ak_pair ak_rank(ak_views *io, ${c} x, int64_t k) { return ak_pair_of(x, ${unless_skipped}${position}); }
]]

local AFFINE = [[
  AK_FUNCTION ak_pair ${name}(ak_pair a, ak_pair b) {
      return ak_pair_of(ak_affine_step(a.number, b.beside, b.number), ak_affine_times(a.beside, b.beside));
  }
]]

---A number that comes from no element, such as init.
---@param type Type the pair
---@param number string
---@param is_neutral? boolean
---@return string
function paired.seed(type, number, is_neutral)
  local position = is_neutral and pairs_of.NOWHERE or -1
  local beside = type.beside.rounds and operators.mul.neutral(type.beside) or position
  return ("ak_pair_of(%s, %s)"):format(number, beside)
end

---@param k Kit
function paired.install(k)
  local problem, number = k.problem, k.problem.number
  k.define(PAIR, problem.value)
  if problem.value.beside.rounds then
    k.define("${functions}", { functions =
      pairs_of.affine(number, { inline = "AK_FUNCTION", name = "ak_affine", flushes = k.device.kind == "cpu" }) })
    k.define(AFFINE, { name = k.operator })
    return
  end
  k.define(RANKED, {
    name = k.operator, c = number.c, nowhere = pairs_of.NOWHERE, wins = pairs_of.wins(problem.op.name, number),
    unless_skipped = problem.op.name:find("^nan") ~= nil and "x != x ? -1 : ",
    position = problem.reverse and "io->length - 1 - k" or "k",
  })
end

return paired
