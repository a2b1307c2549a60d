-- Turns the core's description of a call into the problem that templates work from.
local operators = require("operators")
local paired = require("kit.paired")
local scaled = require("kit.scaled")
local sizes = require("sizes")
local types = require("types")

---@class View
---@field name string          in kernel text: "src", "carry_in", "x1"
---@field type Type
---@field output boolean
---@field scalar boolean       one value in the host's memory
---@field per_element boolean  has src's shape
---@field per_slice boolean
---@field per_segment boolean
---@field dense_along boolean
---@field dense_across boolean
---@field interleaved boolean  a slice's neighbour is nearer than its own next element, or shares its cache lines
---@field gapless boolean      dense in the layout's order: any matrices of columns follow each other
---@field uniform boolean      all its elements are one and the same
---@field shared boolean       the slices along the last outer axis take turns at this output
---@field is_staged? boolean
---@field follows? View       each element is the next one of that view, in scan order
---@field at integer           where the frame has its pointer
---@field offset Size|integer
---@field strides (Size|integer)[]  by dimension, from 0

---All that the templates know of an operation. Each is one file in operations/.
---@class Operation
---@field adapt? fun(problem: Problem)  changes what the core described
---@field untuned fun(problem: Problem, device: Device): string  the algorithm that an untuned Auto takes
---@field install fun(k: Kit)           adds the parts of the kit that its algorithms use
---@field launch? fun(k: Kit)           adds launches that come before those of any algorithm
---@field rereads_carry_in? boolean     a block may read carry_in after another has written carry_out

---@class Problem
---@field operation string     the name of its `kind`
---@field kind Operation
---@field layout "whole"|"rows"|"columns"
---@field has_axes boolean
---@field is_transposed boolean  src is densest in another direction than the layout's
---@field more_slices_than_length boolean
---@field exclusive boolean
---@field reverse boolean
---@field segmented boolean
---@field skip_nan boolean    and the operator does not see to that itself
---@field runs_as? string     the operation whose algorithms it takes, if not its own
---@field counts_heads? boolean  the flag of a T is the number of heads
---@field keeps_ends? boolean  only the running value at the end of each segment is stored
---@field stores_each boolean  dst gets a result for each element, and nothing else does
---@field reduces boolean     there is one result for each slice
---@field compacts? boolean   only some elements are stored, each at its rank among them
---@field commutative boolean
---@field exact boolean       no grouping changes a bit
---@field multiplies boolean  floats, in a product or a recurrence
---@field is_fused? boolean   a recurrence has a user's map or store
---@field in_sequence boolean they are multiplied as a loop does, never with each other; so they need no kit/scaled.lua
---@field is_staged? boolean  see layers/staging.lua
---@field keeps_map? boolean  see cpu/kept_map.lua
---@field nests boolean       see kit/prefix.lua
---@field go_in_sequence fun()
---@field length Size
---@field slices Size
---@field length_bound integer
---@field slices_bound integer
---@field groups_bound integer
---@field narrow_length? integer  the exact length of a slice, where slices lie along axes and it is at most 128
---@field narrow_width? integer   the exact last outer extent of the columns layout, where it is at most 128
---@field outer_rank integer
---@field inner_rank integer
---@field extents Size[]       by dimension, from 0
---@field element Type         what a map gives, and an element becomes
---@field number Type          the running type, as users see it
---@field value Type           that, or a pair of it and what kit/paired.lua keeps beside it
---@field scanned? Type        what blocks scan, if not values: a sort's counts
---@field flag Type            what a T with segments has for its head
---@field acc Type             T: the running type, with a flag if there are segments
---@field src Type
---@field dst Type
---@field op { name: string, body: string?, helpers: string?, commutative: boolean, zero_wins: boolean? }
---@field map string?
---@field store string?
---@field integer_map boolean    the map must not give floats for an integer
---@field integer_store boolean  the store must not give floats for an integer
---@field views View[]
---@field view table<string, View>
---@field frame table<string, integer>

---@param described string|table a built-in type's name, or a custom type
---@return Type
local function type_of(described)
  if type(described) == "string" then return types[described] end
  described.kind, described.c = "custom", "ak_" .. described.name .. "_t"
  return described
end

---@param problem Problem
---@param view table
local function add_view(problem, view)
  local list, index = view.role:match("^(.*)%[(%d+)%]")
  view.name = list and (({ extra = "x", extra_out = "y" })[list] or list) .. index + 1 or view.role
  view.type = type_of(view.type)
  view.offset = sizes.symbol(view.at + problem.frame.view_offset)
  view.strides = {}
  for dimension = 0, problem.outer_rank + problem.inner_rank - 1 do
    view.strides[dimension] = sizes.symbol(view.at + problem.frame.view_strides + 8 * dimension)
  end
  problem.view[view.name] = view
end

---@param problem Problem gains flag and acc
local function decide_acc(problem)
  local value = problem.scanned or problem.value
  local bytes = math.max(math.min(value.alignment, 8),
    problem.counts_heads and (problem.length_bound < 1 << 32 and 4 or 8) or 1)
  problem.flag = types["u" .. 8 * bytes]
  local alignment = problem.segmented and math.max(value.alignment, bytes) or value.alignment
  problem.acc = {
    name = value.name,
    c = "T",
    size = problem.segmented and (sizes.cdiv(value.size, alignment) + 1) * alignment or value.size,
    alignment = alignment,
    kind = problem.segmented and "custom" or value.kind,
    members = problem.segmented and { value = value, head = problem.flag } or { [""] = value },
  }
end

---@param problem Problem gains value and acc anew, and nests
---@param factor Type what a product of factors is kept as
local function decide_factors(problem, factor)
  local is_recurrence = problem.op.name == "recurrence"
  problem.value = is_recurrence and paired.type(problem.number, factor) or factor
  if is_recurrence then problem.element = problem.value end
  problem.nests = problem.nests and factor.mantissa ~= nil
  decide_acc(problem)
end

---@param problem table as core/plan/request.c writes it
---@param device Device
---@return Problem
return function(problem, device)
  local frame = problem.frame
  problem.length = sizes.symbol(frame.length, problem.length_bound)
  problem.slices = problem.outer_rank > 0 and sizes.symbol(frame.slices, problem.slices_bound) or 1
  problem.extents, problem.view = {}, {}
  for dimension = 0, problem.outer_rank + problem.inner_rank - 1 do
    local bound = dimension < problem.outer_rank and problem.slices_bound or problem.length_bound
    problem.extents[dimension] = sizes.symbol(frame.extents + 8 * dimension, bound)
  end
  for _, view in ipairs(problem.views) do add_view(problem, view) end

  problem.value = type_of(problem.acc)
  problem.element, problem.kind = problem.value, require("operations." .. problem.operation)
  if problem.kind.adapt then problem.kind.adapt(problem) end
  local view, op = problem.view, problem.op
  problem.number = problem.value.number or problem.value
  problem.skip_nan = problem.skip_nan and problem.number.rounds == true
  if problem.skip_nan and operators["nan" .. op.name] then op.name, problem.skip_nan = "nan" .. op.name, false end
  if view.indices and not problem.scanned then
    problem.value, op.commutative = paired.type(problem.number, types.i64), false
  end
  if op.name == "logaddexp" and device.kind == "gpu" then
    problem.value = paired.type(problem.number, problem.number)
    problem.value.is_logarithmic = true
  end
  problem.src, problem.dst = view.src.type, view.dst and view.dst.type or problem.number
  problem.stores_each = view.dst ~= nil and view.dst.per_element and not view.indices
  problem.reduces = (view.dst or view.indices or {}).per_slice == true
  problem.segmented = (view.heads or view.keys or view.offsets) ~= nil
  problem.commutative = op.commutative and not problem.segmented
  decide_acc(problem)

  local number = problem.number
  problem.multiplies = number.rounds == true and (op.name == "mul" or op.name == "recurrence")
  problem.in_sequence = false
  problem.nests = (op.name == "add" and number.rounds == true or op.name == "mul" and number.kind == "float")
      and not (problem.reduces or problem.keeps_ends)
  if problem.multiplies then decide_factors(problem, scaled.type(problem, device)) end
  function problem.go_in_sequence()
    problem.in_sequence = true
    decide_factors(problem, number)
  end
  return problem
end
