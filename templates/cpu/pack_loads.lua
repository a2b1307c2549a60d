-- Loads a pack: its values, converted and scaled, and its heads.
local conversions = require("conversions")
local layout = require("cpu.pack_layout")
local operators = require("operators")
local pack = require("cpu.pack")
local text = require("text")
local types = require("types")
local views = require("kit.views")

local address_of, at, cast, gather = layout.address_of, layout.at, layout.cast, layout.gather

local FROM_F16 = [[
  AK_FUNCTION float${lanes} ak_load_halves(AK_GLOBAL const uint16_t *from) {
      float${lanes} wide = vload_half${lanes}(0, (AK_GLOBAL const ak_half *)from);
      ${hide}
      return wide;
  }
]]

local MARK = [[
  // Sets a bit of `marks` for each head among the 64 elements from `marked` on.
  AK_FUNCTION void ak_mark_heads(ak_views *io, int64_t marked) {
      io->marked = marked;
      io->marks = 0;
      @if reverse
      ak_find_gap(io, io->length - marked + 1);
      for (uint64_t bit; io->entry > 0 && (bit = io->length - marked - (uint64_t)io->below) < 64;) {
          io->marks |= (uint64_t)1 << bit;
          io->above = io->below;
          io->below = --io->entry > 0 ? ak_offset(io, io->entry - 1) : -1;
      }
      @else
      ak_find_gap(io, marked);
      for (uint64_t bit; (bit = (uint64_t)io->above - marked) < 64;) {
          io->marks |= (uint64_t)1 << bit;
          io->below = io->above;
          io->above = ++io->entry < io->offset_count ? ak_offset(io, io->entry) : INT64_MAX;
      }
      @end
  }
]]

local OFFSET_HEADS = [[
  if ((uint64_t)(k - io->marked) > 64 - ${lanes}) ak_mark_heads(io, k);
  const ${bits} marks = ak_splat(${bits}, (${c})(io->marks >> (k - io->marked))), own = {${own}};
  return __builtin_convertvector((marks & own) == own, ak_mask);
]]

local LOADS = [[
  AK_FUNCTION ak_vector ak_values_along(ak_views *io, int64_t k) {
      @if in_line
      if (ak_src_adjoins(io, k, ${lanes})) {
          ${in_line}
      }
      @end
      ${values}
  }

  @if segmented
  AK_FUNCTION ak_mask ak_heads_along(ak_views *io, int64_t k) {
      ${heads}
  }

  AK_FUNCTION ak_pack ak_load_along(ak_views *io, int64_t k) {
      ak_pack x = {ak_values_along(io, k), ak_heads_along(io, k)};
      ${restart}
      return x;
  }
  @else
  #define ak_load_along ak_values_along
  @end
]]

local pack_loads = {}

---@param k Kit
---@param view View
---@return string? vector the view's elements as running values, in scan order, if vector instructions can make them
function pack_loads.converted(k, view)
  local from, to, lanes, address = view.type, k.problem.value, pack.lanes(k), address_of(k, view)
  if not address then return nil end
  local vector = at(k, from, address, "AK_GLOBAL")
  if from.name == "f16" then
    k.define(FROM_F16, { lanes = lanes,
      hide = lanes >= 4 and "ak_hide(wide); // Or halves would be compared, one by one." })
    vector, from = ("ak_load_halves(%s)"):format(address), types.f32
  elseif from.name == "bf16" then
    vector, from = ("as_float%d(%s << 16)"):format(lanes, cast(k, vector, types.u32)), types.f32
  end
  if from.kind == "bool" or to.kind == "bool" then
    vector = cast(k, ("-(%s != ak_splat(%s, 0))"):format(vector, pack.vector(from, lanes)), to)
  elseif conversions.body(from, to, k.convert) then
    return nil
  elseif from ~= to then
    vector = cast(k, vector, to)
  end
  return layout.ordered(k, to, vector)
end

---@param k Kit
---@return string? statements that return the values of a pack, if they can be read as a vector
local function read_values(k)
  local problem, scale = k.problem, k.problem.view.scale
  local vector = not problem.map and pack_loads.converted(k, problem.view.src)
  if problem.keeps_map and problem.element == problem.value then
    vector = at(k, problem.value, "io->kept + k")
  end
  if not vector then return nil end
  if scale then
    local factor = k.convert(scale.type, problem.value, views.element(scale))
    vector = ("ak_multiply_vectors(%s, ak_splat(ak_vector, %s))"):format(vector, factor)
  end
  if not problem.skip_nan then return ("return %s;"):format(vector) end
  return ("const ak_vector x = %s;\nreturn ak_select(x != x, ak_splat(ak_vector, %s), x);"):format(vector,
    operators[problem.op.name].neutral(problem.value))
end

---@param k Kit
---@return string statements that return the mask of a pack's heads
local function read_heads(k)
  local heads, keys, flag = k.problem.view.heads, k.problem.view.keys, pack.flag(k.problem.value)
  local one_by_one = gather(k, flag, "ak_is_head(io, k + j) ? -1 : 0")
  if k.problem.view.offsets then
    local lanes, bits = pack.lanes(k), types["u" .. 8 * math.max(flag.size, 2)]
    k.define(MARK, { reverse = k.problem.reverse == true })
    return k.fill(OFFSET_HEADS, { lanes = lanes, bits = pack.vector(bits, lanes), c = bits.c,
      own = text.join(lanes, ", ", function(lane) return 1 << lane end) })
  end
  local marks = heads or keys and keys.type.kind == "integer" and keys
  local address = marks and marks.dense_along and address_of(k, marks)
  if not (marks and address) then return one_by_one end

  local other = heads and ("ak_splat(%s, 0)"):format(pack.vector(marks.type, pack.lanes(k)))
      or at(k, marks.type, address_of(k, marks, "k - 1") or "", "AK_GLOBAL")
  local differs = at(k, marks.type, address, "AK_GLOBAL") .. " != " .. other
  local together = ("return %s;"):format(layout.ordered(k, flag, cast(k, differs, flag)))
  return heads and together or ("if (k > 0) %s\n%s"):format(together, one_by_one)
end

---Defines ak_load_along, for the pack of elements k, k + 1, ...
---@param k Kit
function pack_loads.define(k)
  local problem, values = k.problem, read_values(k)
  local segmented, is_in_line = problem.segmented == true, views.has_lines(k, problem.view.src)
  k.define(LOADS, {
    segmented = segmented,
    lanes = pack.lanes(k),
    in_line = is_in_line and values or false,
    values = not is_in_line and values
        or gather(k, problem.value, "ak_value_of(io, ak_input(io, k + j))", problem.map ~= nil),
    heads = segmented and read_heads(k),
    restart = k.start ~= nil and "x.value = ak_select(x.head, ak_combine_vectors(AK_STARTS, x.value), x.value);",
  })
end

return pack_loads
