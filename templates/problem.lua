-- Turns the core's description of a call into the problem that templates work from.
local sizes = require("sizes")
local types = require("types")

---@class View
---@field name string          in kernel text: "src", "carry_in", "x1"
---@field type Type
---@field output boolean
---@field scalar boolean       one value in the host's memory
---@field per_element boolean  has src's shape
---@field per_slice boolean
---@field dense_along boolean
---@field dense_across boolean
---@field at integer           where the frame has its pointer
---@field offset Size|integer
---@field strides (Size|integer)[]  by dimension, from 0

---All that the templates know of an operation. Each is one file in operations/.
---@class Operation
---@field adapt? fun(problem: Problem)  changes what the core described
---@field untuned fun(problem: Problem, device: Device): string  the algorithm that an untuned Auto takes
---@field install fun(k: Kit)           adds the parts of the kit that its algorithms use
---@field is_open? boolean              outside variants may serve it
---@field rereads_carry_in? boolean     a block may read carry_in after another has written carry_out

---@class Problem
---@field operation string     the name of its `kind`
---@field kind Operation
---@field layout "whole"|"rows"|"columns"
---@field has_axes boolean
---@field more_slices_than_length boolean
---@field exclusive boolean
---@field reverse boolean
---@field segmented boolean
---@field compacts? boolean   only some elements are stored, each at its rank among them
---@field commutative boolean
---@field exact boolean       no grouping changes a bit
---@field length Size
---@field slices Size
---@field length_bound integer
---@field slices_bound integer
---@field outer_rank integer
---@field inner_rank integer
---@field extents Size[]       by dimension, from 0
---@field element Type         what a map gives, and an element becomes
---@field value Type           the running type
---@field acc Type             T: the running type, with a flag if there are segments
---@field src Type
---@field dst Type
---@field op { name: string, body: string?, helpers: string?, commutative: boolean }
---@field map string?
---@field store string?
---@field views View[]
---@field view table<string, View>
---@field frame table<string, integer>

---@param described table
---@return Type
local function type_of(described)
  if not described.source then return types[described.name] end
  described.kind, described.c = "custom", "ak_" .. described.name .. "_t"
  return described
end

---@param problem Problem
---@param view table
local function add_view(problem, view)
  local extra = view.role:match("^extra%[(%d)%]")
  view.name = extra and "x" .. extra + 1 or view.role
  view.type = type_of(view.type)
  view.offset = sizes.symbol(view.at + problem.frame.view_offset)
  view.strides = {}
  for dimension = 0, problem.outer_rank + problem.inner_rank - 1 do
    view.strides[dimension] = sizes.symbol(view.at + problem.frame.view_strides + 8 * dimension)
  end
  problem.view[view.name] = view
end

---@param problem table as core/plan/request.c writes it
---@return Problem
return function(problem)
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
  local view, value = problem.view, problem.value
  problem.src, problem.dst = view.src.type, view.dst and view.dst.type or value
  problem.segmented = (view.heads or view.keys or view.offsets) ~= nil
  problem.commutative = problem.op.commutative and not problem.segmented
  problem.acc = {
    name = value.name,
    c = "T",
    size = value.size + (problem.segmented and value.alignment or 0),
    alignment = value.alignment,
    kind = problem.segmented and "custom" or value.kind,
  }
  return problem
end
