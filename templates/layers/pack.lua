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

---The vector at an address that is aligned only for its elements, to read or assign. PoCL would
---split a vloadN into pieces.
---@param k Kit
---@param type Type
---@param space string "AK_GLOBAL ", or empty for private memory
---@param address string
---@return string
function pack.at(k, type, space, address)
  local vector = vector_of(type, pack.lanes(k))
  k.define("typedef ${vector} __attribute__((aligned(${size}), may_alias)) ak_loose_${vector};",
    { vector = vector, size = type.size })
  return ("(*(%sak_loose_%s *)(%s))"):format(space, vector, address)
end

---@param vector string
---@param to string the name of a vector type
---@return string
local function cast(vector, to) return ("__builtin_convertvector(%s, %s)"):format(vector, to) end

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

---In each step the upper half of every run of lanes takes the last lane of the lower half.
---@param k Kit
---@param lanes integer
local function define_scan(k, lanes)
  local steps, within = {}, 16 // k.problem.value.size
  define_shuffle(k, "ak_last_of_blocks", function(lane) return math.min(lane | within - 1, lanes - 1) end)
  k.define([[
    // Shuffles are cheap within blocks of 128 bits, and so are moves of whole blocks. Left to merge
    // the two, LLVM goes by way of whichever register is at hand, and so waits for the carry.
    AK_FUNCTION ak_pack ak_block_ends(ak_pack x) {
        ak_pack ends = ak_last_of_blocks(x, x);
    #ifdef __AVX__
        __asm__("" : ${operands});
    #endif
        return ends;
    }
  ]], { operands = k.problem.segmented and '"+v"(ends.value), "+v"(ends.head)' or '"+v"(ends)' })
  for power = 0, 3 do
    local half = 1 << power
    if half >= lanes then break end
    local crosses = half >= within
    define_shuffle(k, "ak_reach_" .. half, function(lane)
      return lane & half ~= 0 and (crosses and (lane & -half) - within + lane % within or (lane & -half) - 1)
    end)
    steps[#steps + 1] = ("x = ak_combine_packs(ak_reach_%d(%s, identity), x);"):format(half, crosses and "ak_block_ends(x)" or "x")
  end
  k.define([[
    AK_FUNCTION ak_pack ak_scan_pack(ak_pack x) {
        const ak_pack identity = ak_spread(AK_IDENTITY);
        ${steps}
        return x;
    }
  ]], { steps = steps })
end

---@param k Kit
---@param with table
local function define_arithmetic(k, with)
  local lanes = with.lanes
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

  define_scan(k, lanes)
  define_shuffle(k, "ak_last_lanes", function() return lanes - 1 end)
  define_shuffle(k, "ak_shift_in", function(lane) return lane > 0 and lane - 1 end)
  define_shuffle(k, "ak_keep_first", function(lane) return lane == 0 and 0 end)
end

---How the lanes of a pack lie: along one slice, or across neighbouring ones.
---@class Direction
---@field name string
---@field dense string  the view's field that says its lanes are adjacent in memory
---@field lane string   declares `lane` and `at`, the `io` and `k` of lane j
---@field next string   declares `next_io` and `next_k`, those of the next pack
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
  local loaded = at and src.kind ~= "complex" and pack.at(k, src, "AK_GLOBAL ", at)
  if at and src.name == "f16" then
    loaded, src = ("vload_half%d(0, (AK_GLOBAL const half *)%s)"):format(lanes, at), types.f32
  elseif at and src.name == "bf16" then
    loaded, src = ("as_float%d(%s << 16)"):format(lanes, cast(loaded, "uint" .. lanes)), types.f32
  end
  if loaded and (src.kind == "bool" or value.kind == "bool") then
    loaded = cast(("-(%s != (%s)(0))"):format(loaded, vector_of(src, lanes)), "uchar" .. lanes)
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
      ak_vector value = ${gathered};
    ]], { V = k.value, lanes = lanes, lane = direction.lane, gathered = pack.at(k, problem.value, "", "lanes") })
  end
  local scale = problem.view.scale
  return k.fill([[
    ak_vector value = ${loaded}${order};
    ${scale}
  ]], { loaded = src == value and loaded or cast(loaded, with.vector), order = order(direction, lanes),
    scale = scale ~= nil and ("value = ak_multiply_vectors(value, (ak_vector)(%s));"):format(
      k.convert(scale.type, problem.value, views.element(scale))) })
end

---@param k Kit
---@param direction Direction
---@param with table
---@return string statements that set the mask `head`
local function read_heads(k, direction, with)
  local view, lanes = k.problem.view, with.lanes
  local marks, flag = view.heads or view.keys, types["i" .. 8 * k.problem.value.size]
  local at = marks and marks.type.kind == "integer" or view.heads
  at = at and address(direction, marks, lanes)
  local one_by_one = k.fill([[
    ${flag} flags[${lanes}];
    #pragma unroll
    for (int j = 0; j < ${lanes}; j++) {
        ${lane}
        flags[j] = ak_is_head(lane, at) ? -1 : 0;
    }
    head = ${gathered};
  ]], { flag = flag.c, lanes = lanes, lane = direction.lane, gathered = pack.at(k, flag, "", "flags") })
  if not at then return one_by_one end
  local other = view.heads and ("(%s)(0)"):format(vector_of(marks.type, lanes))
      or pack.at(k, marks.type, "AK_GLOBAL ", at .. (direction.backward and " + 1" or " - 1"))
  local differs = pack.at(k, marks.type, "AK_GLOBAL ", at) .. " != " .. other
  local together = ("head = %s%s;"):format(cast(differs, with.mask), order(direction, lanes))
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
---@param target string
---@return string statements that give `target` the result for each lane of `y`
local function output_by_lanes(k, direction, target)
  return k.fill([[
    ${V} lanes[${lanes}];
    ${scattered} = y;
    #pragma unroll
    for (int j = 0; j < ${lanes}; j++) {
        ${lane}
        ${target} = ak_output(lane, at, lanes[j]);
    }
  ]], { V = k.value, lanes = pack.lanes(k), lane = direction.lane, target = target,
    scattered = pack.at(k, k.problem.value, "", "lanes") })
end

---@param k Kit
---@param direction Direction
---@return string statements that return what dst gets for the vector `y`
local function output_vector(k, direction)
  local problem, lanes = k.problem, pack.lanes(k)
  local dst, value = problem.dst, problem.value
  if not problem.store and dst == value then return "return y;" end
  if not problem.store and is_cast(k, value, dst) then return ("return %s;"):format(cast("y", vector_of(dst, lanes))) end
  local to_half = not problem.store and dst.name == "f16" and value == types.f32
  return k.fill([[
    ${c} outputs[${lanes}] __attribute__((aligned(64)));
    ${fill}
    return ${gathered};
  ]], { c = dst.c, lanes = lanes, gathered = pack.at(k, dst, "", "outputs"),
    fill = to_half and ("vstore_half%d_rte(y, 0, (half *)outputs);"):format(lanes) or output_by_lanes(k, direction, "outputs[j]") })
end

---Two packs are stored together, so that a streamed cache line is filled without a pause.
---@param k Kit
---@param direction Direction
local function define_store(k, direction)
  local dst, lanes = k.problem.dst, pack.lanes(k)
  local at = dst.kind ~= "custom" and dst.kind ~= "complex" and address(direction, k.problem.view.dst, lanes)
  local with = { name = direction.name, next = direction.next, vector = at and vector_of(dst, lanes) or "void",
    body = at and output_vector(k, direction) or output_by_lanes(k, direction, "*ak_dst_at(lane, at)") }
  k.define([[
    AK_FUNCTION ${vector} ak_output_${name}(ak_views *io, int64_t k, ak_vector y) {
        ${body}
    }
  ]], with)
  with.body = k.fill("ak_output_${name}(io, k, y);\nak_output_${name}(next_io, next_k, next_y);", with)
  if at then
    with.c, with.order, with.lanes = dst.c, order(direction, lanes), lanes
    with.at = direction.backward and at .. " - " .. lanes or at
    with.low, with.high = direction.backward and "b" or "a", direction.backward and "a" or "b"
    with.first, with.second = pack.at(k, dst, "AK_GLOBAL ", "to"), pack.at(k, dst, "AK_GLOBAL ", "to + " .. lanes)
    with.streaming = k.config.streaming == 1 and k.device.cache_hints == true and k.fill([[
      if (__builtin_expect((uintptr_t)to % sizeof a == 0, 1)) {
          __builtin_nontemporal_store(${low}, (AK_GLOBAL ${vector} *)to);
          __builtin_nontemporal_store(${high}, (AK_GLOBAL ${vector} *)to + 1);
          return;
      }
    ]], with)
    with.body = k.fill([[
      const ${vector} a = ak_output_${name}(io, k, y)${order};
      const ${vector} b = ak_output_${name}(next_io, next_k, next_y)${order};
      AK_GLOBAL ${c} *const to = ${at};
      ${streaming}
      ${first} = ${low};
      ${second} = ${high};
    ]], with)
  end
  k.define([[
    AK_FUNCTION void ak_store_${name}(ak_views *io, int64_t k, ak_vector y, ak_vector next_y) {
        ${next}
        ${body}
    }
  ]], with)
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
  if k.problem.operation ~= "reduce" then define_store(k, direction) end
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
    lane = "ak_views *const lane = io;\nconst int64_t at = k + j;",
    next = ("ak_views *const next_io = io;\nconst int64_t next_k = k + %d;"):format(lanes) }, with)
  define_access(k, { name = "across", dense = "dense_across", backward = false,
    lane = "ak_views beside = ak_beside(io, j), *const lane = &beside;\nconst int64_t at = k;",
    next = ("ak_views beside = ak_beside(io, %d), *const next_io = &beside;\nconst int64_t next_k = k;"):format(lanes) }, with)
end

return pack
