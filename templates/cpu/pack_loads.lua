-- Loads a pack: its values, converted and scaled, and its heads.
local conversions = require("conversions")
local layout = require("cpu.pack_layout")
local operators = require("operators")
local pack = require("cpu.pack")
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

local OFFSET_HEADS = [[
  // Most packs lie within the gap between offsets that was found last.
  const int64_t lowest_cut = ${cut};
  if (lowest_cut > io->below && lowest_cut + ${lanes} <= io->above) return ak_splat(ak_mask, 0);
  ${one_by_one}
]]

local pack_loads = {}

---@param k Kit
---@param direction Direction
---@param view View
---@return string? vector the view's elements as running values, in scan order, if vector instructions can make them
function pack_loads.converted(k, direction, view)
  local from, to, lanes, address = view.type, k.problem.value, pack.lanes(k), address_of(k, direction, view)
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
  return layout.ordered(k, direction, to, vector)
end

---@param k Kit
---@param direction Direction
---@return string statements that return the values of a pack
local function read_values(k, direction)
  local problem, scale = k.problem, k.problem.view.scale
  local vector = not problem.map and pack_loads.converted(k, direction, problem.view.src)
  if not vector then return gather(k, direction, problem.value, "ak_value_of(lane, ak_input(lane, at))") end
  if scale then
    local factor = k.convert(scale.type, problem.value, views.element(scale))
    vector = ("ak_multiply_vectors(%s, ak_splat(ak_vector, %s))"):format(vector, factor)
  end
  if not problem.skip_nan then return ("return %s;"):format(vector) end
  return ("const ak_vector x = %s;\nreturn ak_select(x != x, ak_splat(ak_vector, %s), x);"):format(vector,
    operators[problem.op.name].neutral(problem.value))
end

---@param k Kit
---@param direction Direction
---@return string statements that return the mask of a pack's heads
local function read_heads(k, direction)
  local heads, keys, flag = k.problem.view.heads, k.problem.view.keys, pack.flag(k.problem.value)
  local one_by_one = gather(k, direction, flag, "ak_is_head(lane, at) ? -1 : 0")
  if k.problem.view.offsets and direction.name == "across" then -- They cut every slice alike.
    return "return ak_splat(ak_mask, ak_is_head(io, k) ? -1 : 0);"
  elseif k.problem.view.offsets then
    return k.fill(OFFSET_HEADS, {
      cut = k.problem.reverse and ("io->length - k - %d"):format(pack.lanes(k) - 1) or "k",
      lanes = pack.lanes(k),
      one_by_one = one_by_one,
    })
  end
  local marks = heads or keys and keys.type.kind == "integer" and keys
  local address = marks and address_of(k, direction, marks)
  if not (marks and address) then return one_by_one end

  local other = heads and ("ak_splat(%s, 0)"):format(pack.vector(marks.type, pack.lanes(k)))
      or at(k, marks.type, address_of(k, direction, marks, "k - 1") or "", "AK_GLOBAL")
  local differs = at(k, marks.type, address, "AK_GLOBAL") .. " != " .. other
  local together = ("return %s;"):format(layout.ordered(k, direction, flag, cast(k, differs, flag)))
  return heads and together or ("if (k > 0) %s\n%s"):format(together, one_by_one)
end

---@param k Kit
---@param direction Direction
function pack_loads.define(k, direction)
  local segmented = k.problem.segmented
  k.define([[
    AK_FUNCTION ak_vector ak_${what}_${name}(ak_views *io, int64_t k) {
        ${values}
    }
  ]], { what = segmented and "values" or "load", values = read_values(k, direction) }, direction)
  if not segmented then return end
  k.define([[
    AK_FUNCTION ak_mask ak_heads_${name}(ak_views *io, int64_t k) {
        ${heads}
    }

    AK_FUNCTION ak_pack ak_load_${name}(ak_views *io, int64_t k) {
        ak_pack x = {ak_values_${name}(io, k), ak_heads_${name}(io, k)};
        ${restart}
        return x;
    }
  ]], {
    heads = read_heads(k, direction),
    restart = k.start ~= nil and "x.value = ak_select(x.head, ak_combine_vectors(AK_STARTS, x.value), x.value);",
  }, direction)
end

return pack_loads
