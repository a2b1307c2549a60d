-- Where elements lie. Every kernel gets all of a call's arrays as one `ak_views`, and reaches them
-- by scan order: element k is the k-th to be combined, whatever the strides and the direction.
local sizes = require("sizes")
local text = require("text")

local views = {}

---Larger scalars would crowd a kernel's parameters, so they are copied to scratch first.
local MAX_SCALAR_PARAMETER = 32

---@param view View
---@return "lazy"|"value"|"memory"
function views.form(view)
  if view.type.name == "index" then return "lazy" end
  return view.scalar and not view.output and view.type.size <= MAX_SCALAR_PARAMETER and "value" or "memory"
end

---Whether kernels find its elements in shared memory, if the problem `is_staged`; see layers/staging.lua.
---@param view View
---@return boolean
function views.can_stage(view) return view.per_element and not view.scalar and views.form(view) == "memory" end

---@param view View
---@return boolean
local function is_vector(view)
  return not (view.scalar or view.per_element or view.per_slice or view.per_segment)
end

---@param problem Problem
---@param view View
---@param dimension integer
---@return boolean
local function needs_stride(problem, view, dimension)
  if view.scalar or is_vector(view) then return not view.scalar and dimension == 0 end
  if dimension >= problem.outer_rank then return not view.per_slice and not view.dense_along end
  return not (view.dense_across and dimension == problem.outer_rank - 1)
end

---@param problem Problem
---@param view View
---@param dimension integer
---@return string
function views.stride(problem, view, dimension)
  if not needs_stride(problem, view, dimension) then return tostring(view.type.size) end
  return ("io->%s_stride%d"):format(view.name, dimension)
end

---A line is the elements along the last axis, where the axes do not merge. A CPU's thread remembers
---the line that it is in, because to find an element in any other takes divisions.
---@param k Kit
---@param view? View otherwise, whether any view has
---@return boolean
function views.has_lines(k, view)
  if k.device.kind ~= "cpu" or k.problem.inner_rank < 2 then return false end
  return not view or view.per_element and not view.dense_along
end

---@param view View
---@return string
local function pointer_to(view, c) return ("AK_GLOBAL %s%s *"):format(view.output and "" or "const ", c) end

---The members of ak_views.
---@param k Kit
---@return Binding[] bindings the parameters behind them
---@return string[] declarations
---@return string[] values that they begin with
function views.members(k)
  local problem, bindings, declarations, values = k.problem, {}, {}, {}
  local function add(c, name, value, ...)
    declarations[#values + 1], values[#values + 1] = c .. name .. ";", value
    for _, binding in ipairs { ... } do bindings[#bindings + 1] = binding end
  end
  local function add_size(name, size)
    add("int64_t ", name, "ak_" .. name, { declaration = "int64_t ak_" .. name, size = size })
  end

  add_size("length", problem.length)
  if problem.outer_rank > 0 then add_size("slices", problem.slices) else add("int64_t ", "slices", "1") end
  for dimension = 1, problem.outer_rank + problem.inner_rank - 1 do
    if dimension ~= problem.outer_rank then add_size("extent" .. dimension, problem.extents[dimension]) end
  end
  if problem.compacts or problem.counts_heads then add_size("capacity", sizes.symbol(problem.frame.capacity)) end
  if problem.view.offsets then
    add_size("offset_count", sizes.symbol(problem.frame.offset_count))
    add("int64_t ", "entry, below, above", "0, 0, -1")
    if k.device.kind == "cpu" then add("int64_t ", "marked, marks", "-64, 0") end
  end
  if views.has_lines(k) then add("int64_t ", "line", "0") end
  if problem.is_staged then add("int64_t ", "top", "0") end
  if problem.keeps_map then add(("const %s *"):format(problem.element.c), "kept", "0") end
  for _, view in ipairs(problem.views) do
    local name, form, c = view.name, views.form(view), view.type.c
    if form == "lazy" then
      add_size(name, view.offset)
    elseif form == "value" then
      add(c .. " ", name, "ak_" .. name, { declaration = c .. " ak_" .. name, bytes = { view.at, 0, view.type.size } })
    else
      add(pointer_to(view, "char"), name, ("ak_%s + ak_%s_offset"):format(name, name),
        { declaration = pointer_to(view, "char") .. "ak_" .. name, buffer = view.at },
        { declaration = ("int64_t ak_%s_offset"):format(name), size = view.offset })
    end
    if view.is_staged then
      add("AK_SHARED char *", name .. "_near", "0")
      add("int ", name .. "_step", "0")
    end
    if views.has_lines(k, view) then add("int64_t ", name .. "_line", "0") end
    for dimension = 0, problem.outer_rank + problem.inner_rank - 1 do
      if needs_stride(problem, view, dimension) then
        add_size(name .. "_stride" .. dimension, view.strides[dimension])
      end
    end
  end
  return bindings, declarations, values
end

---@param k Kit
local function define_struct(k)
  local parameters, bindings, declarations, values = {}, views.members(k)
  for index, binding in ipairs(bindings) do parameters[index] = binding.declaration end
  k.define([[
    // The call's arrays, as every kernel gets them. Strides count bytes.
    typedef struct {
        ${declarations}
    } ak_views;

    #define AK_VIEWS_PARAMETERS \
        ${parameters}

    #define AK_VIEWS { \
        ${values} }
  ]], { declarations = declarations, parameters = table.concat(parameters, ", \\\n"),
    values = table.concat(values, ", \\\n") })
end

---@param k Kit
local function define_slicing(k)
  local problem = k.problem
  local function move(dimension, index)
    local lines = {}
    for _, view in ipairs(problem.views) do
      if dimension >= 0 and (view.per_element or view.per_slice or view.per_segment) then
        lines[#lines + 1] = ("moved.%s += %s * %s;"):format(view.name, index, views.stride(problem, view, dimension))
      end
    end
    if problem.keeps_map and dimension == 0 then lines[#lines + 1] = ("moved.kept += %s;"):format(index) end
    return table.concat(lines, "\n")
  end
  local moves = {}
  for dimension = problem.outer_rank - 1, 1, -1 do
    moves[#moves + 1] = move(dimension, "slice % io->extent" .. dimension)
    moves[#moves + 1] = ("slice /= io->extent%d;"):format(dimension)
  end
  moves[#moves + 1] = problem.outer_rank > 0 and move(0, "slice") or nil

  local template = [[
    // ${comment}
    AK_FUNCTION ak_views ${name}(const ak_views *io, int64_t ${index}) {
        ak_views moved = *io;
        ${moves}
        return moved;
    }
  ]]
  k.define(template, { comment = "The views of one slice.", name = "ak_slice", index = "slice", moves = moves })
  k.define(template, { comment = "Those of a later slice, along the last outer axis.", name = "ak_beside",
    index = "steps", moves = move(problem.outer_rank - 1, "steps") })
  k.define(template, { comment = "Those of a later slice, along the first.", name = "ak_plane", index = "steps",
    moves = problem.outer_rank > 0 and move(0, "steps") })
end

local ADDRESS = [[
  AK_FUNCTION int64_t ak_${name}_place(const ak_views *io, int64_t k) {
      int64_t at = 0;
      ${divisions}
      return at + k * ${first_stride};
  }

  AK_FUNCTION ${result}ak_${name}_at(const ak_views *io, int64_t k) {
      ${step_on}
      ${flip}
      @if has_lines
      if (ak_is_in_line(io, k)) return ${cast}(io->${name} + io->${name}_line + k * ${last_stride});
      @end
      return ${cast}(io->${name} + ${place});
  }

  AK_FUNCTION AK_SHARED ${c} *ak_${name}_staged(const ak_views *io, int64_t k) {
      return (AK_SHARED ${c} *)(io->${home}_near + (int)(k - io->top${plus_one}) * io->${home}_step);
  }

  // Whether elements k to k + count - 1 lie side by side.
  AK_FUNCTION bool ak_${name}_adjoins(ak_views *io, int64_t k, int count) {
      ak_enter_line(io, k);
      k += count - 1;
      ${flip}
      return ${last_stride} == ${size} && ak_is_in_line(io, k);
  }
]]

local LINES = [[
  AK_FUNCTION bool ak_is_in_line(const ak_views *io, int64_t k) { return (uint64_t)(k - io->line) < ${extent}; }

  AK_FUNCTION void ak_enter_line(ak_views *io, int64_t k) {
      ${flip}
      if (ak_is_in_line(io, k)) return;
      io->line = k - k % ${extent};
      ${origins}
  }
]]

local FLIP = "k = io->length - 1 - k;"

---@param k Kit
---@param view View
---@return string? # what ak_enter_line does for it
local function define_address(k, view)
  local problem, first, last = k.problem, k.problem.outer_rank, k.problem.outer_rank + k.problem.inner_rank - 1
  local divisions, first_stride = {}, views.stride(problem, view, is_vector(view) and 0 or first)
  for dimension = (is_vector(view) or view.dense_along) and first or last, first + 1, -1 do
    divisions[#divisions + 1] = text.fill([[
      at += k % io->extent${dimension} * ${stride};
      k /= io->extent${dimension};
    ]], { dimension = dimension, stride = views.stride(problem, view, dimension) })
  end
  local lazy = views.form(view) == "lazy"
  local result = lazy and "int64_t " or pointer_to(view, view.type.c)
  local with = {
    name = view.name, size = view.type.size, result = result, cast = not lazy and "(" .. result .. ")",
    c = view.type.c, home = (view.follows or view).name, plus_one = view.follows ~= nil and " + 1",
    step_on = view.follows ~= nil and "k = ak_min(k + 1, io->length - 1);",
    flip = problem.reverse and view.per_element and FLIP, has_lines = views.has_lines(k, view),
    divisions = divisions, first_stride = first_stride, last_stride = views.stride(problem, view, last),
    place = #divisions > 0 and ("ak_%s_place(io, k)"):format(view.name) or "k * " .. first_stride,
  }
  k.define(ADDRESS, with)
  return with.has_lines and text.fill("io->${name}_line = ak_${name}_place(io, k) - k * ${last_stride};", with) or nil
end

---@param problem Problem
---@return View[] # y1, y2, ...
function views.more_outputs(problem)
  local list = {}
  while problem.view["y" .. #list + 1] do list[#list + 1] = problem.view["y" .. #list + 1] end
  return list
end

---The extent of the last outer axis, along which ak_beside moves.
---@param problem Problem
---@return string
function views.columns(problem)
  return problem.outer_rank > 1 and "io->extent" .. problem.outer_rank - 1 or "io->slices"
end

---An expression for an element of a view, which can be assigned to if the view is an output.
---@param view View
---@param k? string not needed for scalars and views of one element a slice
---@return string
function views.element(view, k)
  local form = views.form(view)
  if form ~= "value" and not view.scalar and not view.per_slice and k then
    local where = view.is_staged and "staged" or "at"
    return ("%sak_%s_%s(io, %s)"):format(form == "lazy" and "" or "*", view.name, where, k)
  end
  return form == "memory" and ("*(%s)io->%s"):format(pointer_to(view, view.type.c), view.name) or "io->" .. view.name
end

---@param k Kit
function views.install(k)
  for _, view in ipairs(k.problem.views) do view.is_staged = k.problem.is_staged and views.can_stage(view) end
  define_struct(k)
  define_slicing(k)
  local problem, origins = k.problem, {}
  for _, view in ipairs(problem.views) do
    if (view.output or not view.scalar) and not view.per_slice then origins[#origins + 1] = define_address(k, view) end
  end
  if not views.has_lines(k) then return end
  k.define(LINES, { extent = "io->extent" .. problem.outer_rank + problem.inner_rank - 1, origins = origins,
    flip = problem.reverse and FLIP })
end

return views
