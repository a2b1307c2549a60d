-- The SIMD layer of a CPU device: a pack is as many T as fill a register.
-- Only built-in operators have packs, so there is always an identity to pad with.
local conversions = require("conversions")
local operators = require("operators")
local sizes = require("sizes")
local text = require("text")
local types = require("types")
local views = require("kit.views")

local pack = {}

local SIGNED = { "char", "short", [4] = "int", [8] = "long" }

---@param type Type
---@param lanes integer
---@return string
local function vector_of(type, lanes)
  if type.kind == "float" and not type.stored_only then return type.c .. lanes end
  return (type.signed and "" or "u") .. SIGNED[type.size] .. lanes
end

---@param problem Problem
---@param lanes integer
---@param operator Operator?
---@return string? expression in the vectors a and b
local function vector_operator(problem, lanes, operator)
  if not operator or problem.value.kind == "complex" then return nil end
  local unsigned = vector_of(types["u" .. 8 * problem.value.size], lanes)
  return operator.vector(problem.value, {
    bits = function(vector) return ("as_%s(%s)"):format(unsigned, vector) end,
    typed = function(vector) return ("as_%s(%s)"):format(vector_of(problem.value, lanes), vector) end,
    select = function(comparison, yes, no) return ("(%s ? %s : %s)"):format(comparison, yes, no) end,
  })
end

---@param k Kit
---@return integer lanes 1 if this problem has no packs
function pack.lanes(k)
  local problem = k.problem
  local lanes = sizes.clamp(k.device.vector_bytes // problem.value.size, 1, 16)
  local has_packs = k.device.kind == "cpu" and problem.operation ~= "findall"
  return has_packs and lanes > 1 and vector_operator(problem, lanes, operators[problem.op.name]) and lanes or 1
end

---Rearranges `x` into a new pack; where `source` gives no lane, the lane comes from `filler`.
---@param k Kit
---@param name string
---@param source fun(lane: integer): integer|false
local function define_shuffle(k, name, source)
  local lanes = pack.lanes(k)
  local function shuffled(vector, member)
    return ("(%s)(%s)"):format(vector, text.join(lanes, ", ", function(lane)
      local from = source(lane)
      return ("%s%s.s%x"):format(from and "x" or "filler", member, from or lane)
    end))
  end
  k.define([[
    AK_FUNCTION ak_pack ${name}(ak_pack x, ak_pack filler) {
        const ak_pack result = ${result};
        return result;
    }
  ]], { name = name, result = not k.problem.segmented and shuffled("ak_pack", "")
      or ("{%s,\n    %s}"):format(shuffled("ak_vector", ".value"), shuffled("ak_mask", ".head")) })
end

---@param k Kit
---@param with table
local function define_arithmetic(k, with)
  local lanes, size = with.lanes, k.problem.value.size
  k.define("typedef ${vector} ak_vector;", with)
  k.define("typedef ${mask} ak_mask;", with)
  k.define("AK_FUNCTION ak_vector ak_combine_vectors(ak_vector a, ak_vector b) { return ${operator}; }", with)
  k.define("AK_FUNCTION ak_vector ak_multiply_vectors(ak_vector a, ak_vector b) { return ${product}; }", with)
  if k.problem.segmented then
    k.define "typedef struct { ak_vector value; ak_mask head; } ak_pack;"
    k.define [[
      AK_FUNCTION ak_pack ak_combine_packs(ak_pack a, ak_pack b) {
          const ak_pack result = {b.head ? b.value : ak_combine_vectors(a.value, b.value), a.head | b.head};
          return result;
      }
    ]]
    k.define [[
      AK_FUNCTION ak_pack ak_spread(T x) {
          const ak_pack result = {(ak_vector)(x.value), x.head ? (ak_mask)(-1) : (ak_mask)(0)};
          return result;
      }
    ]]
    k.define "AK_FUNCTION T ak_first_lane(ak_pack x) { return (T){x.value.s0, x.head.s0 != 0}; }"
  else
    k.define "typedef ak_vector ak_pack;"
    k.define "#define ak_combine_packs ak_combine_vectors"
    k.define "AK_FUNCTION ak_pack ak_spread(T x) { return (ak_pack)(x); }"
    k.define "AK_FUNCTION T ak_first_lane(ak_pack x) { return x.s0; }"
  end
  k.define("#define AK_IDENTITY ((T){${identity}})", with)
  k.define("AK_FUNCTION T ak_opening(ak_views *io) { return (T){${opening}}; }", with)

  -- Shifts are cheap within 128 bits and dear across, so only the last steps cross.
  local steps, within = {}, math.min(lanes, 16 // size)
  for power = 0, 3 do
    local step = 1 << power
    if step >= lanes then break end
    define_shuffle(k, "ak_reach_" .. step, function(lane)
      if step < within then return lane % within >= step and lane - step end
      return lane & step ~= 0 and (lane & -step) - 1
    end)
    steps[#steps + 1] = ("x = ak_combine_packs(ak_reach_%d(x, identity), x);"):format(step)
  end
  k.define([[
    AK_FUNCTION ak_pack ak_scan_pack(ak_pack x) {
        const ak_pack identity = ak_spread(AK_IDENTITY);
        ${steps}
        return x;
    }
  ]], { steps = steps })
  define_shuffle(k, "ak_last_lanes", function() return lanes - 1 end)
  define_shuffle(k, "ak_shift_in", function(lane) return lane > 0 and lane - 1 end)
  define_shuffle(k, "ak_keep_first", function(lane) return lane == 0 and 0 end)
end

---How the lanes of a pack lie: along one slice, or across neighbouring ones.
---@class Direction
---@field name string
---@field dense string  the view's field that says its lanes are adjacent in memory
---@field lane string   makes `io` and `k` those of lane j
---@field backward boolean

---@param direction Direction
---@param view View
---@param lanes integer
---@return string? address of the lowest lane, if they are adjacent
local function address(direction, view, lanes)
  if not view[direction.dense] or views.form(view) ~= "memory" then return nil end
  return ("ak_%s_at(io, k%s)"):format(view.name, direction.backward and " + " .. lanes - 1 or "")
end

---@param direction Direction
---@param lanes integer
---@return string swizzle between the order of memory and that of the scan
local function order(direction, lanes)
  return direction.backward and ".s" .. text.join(lanes, "", function(j) return ("%x"):format(lanes - 1 - j) end) or ""
end

---@param k Kit
---@param from Type
---@param to Type
---@return boolean
local function is_cast(k, from, to)
  return to.kind ~= "complex" and from.kind ~= "complex" and from.kind ~= "custom"
      and to.kind ~= "custom" and not conversions.body(from, to, k.convert)
end

---@param k Kit
---@param direction Direction
---@param with table
---@return string statements that set the vector `value`
local function read_values(k, direction, with)
  local problem, lanes = k.problem, with.lanes
  local src, value = problem.src, problem.value
  local at = not problem.map and address(direction, problem.view.src, lanes)
  local loaded = at and ("vload%d(0, %s)"):format(lanes, at)
  if at and src.name == "f16" then
    loaded, src = ("vload_half%d(0, (AK_GLOBAL const half *)%s)"):format(lanes, at), types.f32
  elseif at and src.name == "bf16" then
    loaded, src = ("as_float%d(convert_uint%d(%s) << 16)"):format(lanes, lanes, loaded), types.f32
  elseif at and (src.kind == "bool" or value.kind == "bool") and src.kind ~= "complex" then
    loaded = ("convert_uchar%d(-(%s != (%s)(0)))"):format(lanes, loaded, vector_of(src, lanes))
    src, value = types.u8, value.kind == "bool" and types.u8 or value
  end
  if not (at and is_cast(k, src, value)) then
    return k.fill([[
      ${V} lanes[${lanes}];
      #pragma unroll
      for (int j = 0; j < ${lanes}; j++) {
          ${lane}
          lanes[j] = ak_value_of(lane, ak_input(lane, at));
      }
      ak_vector value = vload${lanes}(0, lanes);
    ]], { V = k.value, lanes = lanes, lane = direction.lane })
  end
  local scale = problem.view.scale
  return k.fill([[
    ak_vector value = ${convert}(${loaded})${order};
    ${scale}
  ]], { convert = src ~= value and "convert_" .. with.vector, loaded = loaded, order = order(direction, lanes),
    scale = scale ~= nil and ("value = ak_multiply_vectors(value, (ak_vector)(%s));"):format(
      k.convert(scale.type, problem.value, views.element(scale))) })
end

---@param k Kit
---@param direction Direction
---@param with table
---@return string statements that set the mask `head`
local function read_heads(k, direction, with)
  local view, lanes = k.problem.view, with.lanes
  local marks = view.heads or view.keys
  local at = marks and marks.type.kind == "integer" or view.heads
  at = at and address(direction, marks, lanes)
  local one_by_one = k.fill([[
    ${flag} flags[${lanes}];
    #pragma unroll
    for (int j = 0; j < ${lanes}; j++) {
        ${lane}
        flags[j] = ak_is_head(lane, at) ? -1 : 0;
    }
    head = vload${lanes}(0, flags);
  ]], { flag = SIGNED[k.problem.value.size], lanes = lanes, lane = direction.lane })
  if not at then return one_by_one end
  local other = view.heads and ("(%s)(0)"):format(vector_of(marks.type, lanes))
      or ("vload%d(0, %s %s 1)"):format(lanes, at, direction.backward and "+" or "-")
  local together = ("head = convert_%s(vload%d(0, %s) != %s)%s;"):format(with.mask, lanes, at, other, order(direction, lanes))
  if view.heads then return together end
  return k.fill([[
    if (k > 0) {
        ${together}
    } else {
        ${one_by_one}
    }
  ]], { together = together, one_by_one = one_by_one })
end

---@param k Kit
---@param direction Direction
---@param with table
---@return string statements that store the vector `y`
local function write_values(k, direction, with)
  local problem, lanes = k.problem, with.lanes
  local dst, value = problem.dst, problem.value
  local at = dst.kind ~= "custom" and dst.kind ~= "complex" and address(direction, problem.view.dst, lanes)
  local each = k.fill([[
    ${V} lanes[${lanes}];
    vstore${lanes}(y, 0, lanes);
    ${outputs}
    #pragma unroll
    for (int j = 0; j < ${lanes}; j++) {
        ${lane}
        ${target} = ak_output(lane, at, lanes[j]);
    }
  ]], { V = k.value, lanes = lanes, lane = direction.lane, target = at and "outputs[j]" or "*ak_dst_at(lane, at)",
    outputs = at and ("%s outputs[%d];"):format(dst.c, lanes) or false })
  if not at then return each end

  local vector, output = vector_of(dst, lanes), nil
  if not problem.store and (dst == value or is_cast(k, value, dst)) then
    each, output = "", dst == value and "y" or ("convert_%s(y)"):format(vector)
  elseif not problem.store and dst.name == "f16" and value == types.f32 then
    each = ("uint16_t outputs[%d];\nvstore_half%d_rte(y, 0, (half *)outputs);"):format(lanes, lanes)
  end
  return k.fill([[
    ${each}
    const ${vector} output = ${output}${order};
    AK_GLOBAL ${c} *const to = ${at};
    ${streaming}vstore${lanes}(output, 0, to);
  ]], { each = each, vector = vector, output = output or ("vload%d(0, outputs)"):format(lanes),
    order = order(direction, lanes), c = dst.c, at = at, lanes = lanes,
    streaming = k.config.streaming == 1 and k.device.cache_hints == true and k.fill([[
      if ((uintptr_t)to % sizeof output == 0) __builtin_nontemporal_store(output, (AK_GLOBAL ${vector} *)to);
      else${space}
    ]], { vector = vector, space = " " }) })
end

---@param k Kit
---@param direction Direction
---@param with table
local function define_access(k, direction, with)
  local segmented = k.problem.segmented
  k.define([[
    AK_FUNCTION ak_pack ak_load_${name}(ak_views *io, int64_t k) {
        ${values}
        ${finish}
    }
  ]], { name = direction.name, values = read_values(k, direction, with), finish = segmented and k.fill([[
      ak_mask head;
      ${heads}
      ${restart}
      return (ak_pack){value, head};
    ]], { heads = read_heads(k, direction, with), restart = k.start ~= nil
        and ("value = head ? ak_combine_vectors((ak_vector)((ak_value)%s), value) : value;"):format(k.start) })
    or "return value;" })
  if k.problem.operation == "reduce" then return end
  k.define([[
    AK_FUNCTION void ak_store_${name}(ak_views *io, int64_t k, ak_vector y) {
        ${statements}
    }
  ]], { name = direction.name, statements = write_values(k, direction, with) })
end

---Defines ak_pack and its arithmetic, ak_load_along and ak_store_along, the same across, and
---ak_prefetch.
---@param k Kit
function pack.install(k)
  local problem, lanes = k.problem, pack.lanes(k)
  local operator, value = operators[problem.op.name], problem.value
  local identity = (operator.identity or operator.neutral)(value)
  local with = {
    lanes = lanes, vector = vector_of(value, lanes), mask = SIGNED[value.size] .. lanes,
    operator = vector_operator(problem, lanes, operator), product = vector_operator(problem, lanes, operators.mul),
    identity = identity, opening = k.opening or identity,
  }
  define_arithmetic(k, with)
  define_access(k, { name = "along", dense = "dense_along", backward = problem.reverse,
    lane = "ak_views *const lane = io;\nconst int64_t at = k + j;" }, with)
  define_access(k, { name = "across", dense = "dense_across", backward = false,
    lane = "ak_views beside = ak_beside(io, j), *const lane = &beside;\nconst int64_t at = k;" }, with)
end

return pack
