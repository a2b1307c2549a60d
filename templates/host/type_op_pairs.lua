-- The types and operators that the host has kernels for.
local operators = require("operators")
local types = require("types")

local type_op_pairs = {}

---Unsigned types come before the types that may borrow their kernels.
---@type Type[]
type_op_pairs.types = {}
for name in ("u8 u16 u32 u64 i8 i16 i32 i64 bool f32 f64 f16 bf16 c64 c128"):gmatch("%S+") do
  table.insert(type_op_pairs.types, types[name])
end

local operators_of = {
  bool = "and or xor add mul min max last argmin argmax",
  integer = "and or xor add mul min max last argmin argmax",
  float = "add mul min max logaddexp last nanmin nanmax nanlast argmin argmax argnanmin argnanmax recurrence",
  complex = "add mul last nanlast recurrence",
}

---@class Pair
---@field type Type
---@field op string
---@field operator Operator  for argmin that is min, and for recurrence add
---@field is_ranked boolean  its elements have their positions beside them
---@field name string
---@field commutes boolean
---@field exact boolean      operands may be taken in any order
---@field is_recurrence boolean  its operator is "recurrence", and its elements have their factors beside them
---@field float_sum boolean
---@field is_product boolean    of real floats
---@field is_widened boolean    it runs as f64 does: multiplied with each other, f32 factors near 1 round with a bias
---@field has_identity boolean  no complex number leaves an infinite one as it is when they are multiplied
---@field is_costly boolean
---@field saturates boolean  its running value soon stops changing
---@field kernels string  the name of the pair whose kernels it runs, which may be its own

---@type Pair[]
type_op_pairs.all = {}
for _, type in ipairs(type_op_pairs.types) do
  for op in (type.stored_only and "" or operators_of[type.kind]):gmatch("%S+") do
    -- Only a comparison can tell a signed integer from its bits, and a bool is a byte of 0 or 1.
    local twin = type.name
    if type.signed and not op:find("min") and not op:find("max") then twin = "u" .. type.size * 8 end
    local twin_op = op
    if type.kind == "bool" then twin, twin_op = "u8", ({ add = "or", mul = "and" })[op] or op end
    local is_recurrence, is_ranked = op == "recurrence", op:find("^arg") ~= nil
    local operator = operators[is_recurrence and "add" or op:gsub("^arg", "")]
    local commutes = not (is_recurrence or is_ranked or operator.is_ordered)
    table.insert(type_op_pairs.all, {
      type = type,
      op = op,
      is_ranked = is_ranked,
      operator = operator,
      name = op .. "_" .. type.name,
      commutes = commutes,
      exact = commutes and not (type.rounds and operator.rounds),
      is_recurrence = is_recurrence,
      float_sum = type.rounds == true and op == "add",
      is_product = type.kind == "float" and op == "mul",
      is_widened = type == types.f32 and op == "mul",
      has_identity = not (type.part and op == "mul"),
      is_costly = op == "logaddexp",
      saturates = op == "and" or op == "or" or op:find("min$") ~= nil or op:find("max$") ~= nil,
      kernels = twin_op .. "_" .. twin,
    })
  end
end

return type_op_pairs
