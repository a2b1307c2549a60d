-- The launches that some calls need whatever their algorithm: for large scalars, for carries that
-- may share memory, and for slices with no elements.
local sizes = require("sizes")
local views = require("kit.views")

local edges = {}

---A scalar travels as kernel arguments, a piece at a time, so it has been read when the call
---returns and a graph can capture it.
---@param k Kit
---@param view View
local function stage_scalar(k, view)
  local copy = k.scratch("u8", view.type.size)
  for offset = 0, view.type.size - 1, 512 do
    local size = math.min(512, view.type.size - offset)
    k.define("typedef struct { uint8_t bytes[${size}]; } ak_piece${size};", { size = size })
    k.launch_always({
      name = "stage_" .. size, groups = 1, threads = 1, args = { to = copy, at = offset }, with = { size = size },
      body = "*(AK_GLOBAL ak_piece${size} *)(to + at) = piece;",
    }, { declaration = ("ak_piece%d piece"):format(size), bytes = { view.at, offset, size } })
  end
  view.at, view.offset = copy.buffer, copy.offset
end

---@param k Kit
---@param launch table
---@param groups Size|integer 0 or 1, to leave the launch out or not
local function launch_per_slice(k, launch, groups)
  local threads = math.min(k.problem.slices_bound > 1 and 64 or 1, k.device.max_threads)
  launch.threads, launch.groups = threads, sizes.cdiv(k.problem.slices, threads) * groups
  launch.body = k.fill([[
    const int64_t slice = ak_group() * ${threads} + ak_thread();
    if (slice >= io->slices) return;
    *io = ak_slice(io, slice);
    ${body}
  ]], launch)
  k.launch_always(launch)
end

---carry_out may be carry_in, which blocks may read at any time; so they read a copy.
---@param k Kit
local function stage_carries(k)
  local problem, view = k.problem, k.problem.view.carry_in
  local copy = k.scratch(view.type, problem.slices)
  launch_per_slice(k, { name = "copy_carries", args = { copy = copy },
    body = ("copy[slice] = %s;"):format(views.element(view)) }, 1)
  view.at, view.offset = copy.buffer, copy.offset
  local stride = view.type.size ---@type Size|integer
  for dimension = problem.outer_rank - 1, 0, -1 do
    view.strides[dimension] = stride
    stride = problem.extents[dimension] * stride
  end
end

---@param k Kit
function edges.launch(k)
  local problem, view = k.problem, k.problem.view
  for _, each in ipairs(problem.views) do
    if each.scalar and not each.output and views.form(each) == "memory" then stage_scalar(k, each) end
  end
  if problem.kind.rereads_carry_in and view.carry_in and view.carry_out and not view.carry_in.scalar
      and views.form(view.carry_in) == "memory" then
    stage_carries(k)
  end
  if k.has_total and k.when_empty then
    local total = problem.segmented and "{" .. k.when_empty .. "}" or k.when_empty
    local body = ("const T total = %s;\nak_store_total(io, total);"):format(total)
    launch_per_slice(k, { name = "close_empty_slices", body = body }, 1 - sizes.min(problem.length, 1))
  end
end

return edges
