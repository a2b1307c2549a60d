-- Loading and storing packs: as vectors where the lanes are adjacent in memory and no user's text
-- comes between, and otherwise lane by lane, through the kit's own loads and stores.
local conversions = require("conversions")
local pack = require("cpu.pack")
local text = require("text")
local types = require("types")
local views = require("kit.views")

local pack_access = {}

---How the lanes of a pack lie: along one slice, or across neighbouring ones.
---@class Direction
---@field name string
---@field dense string  the view's field that says its lanes are adjacent in memory
---@field backward boolean
---@field extent string  the elements that lie side by side, at most `bound`
---@field bound integer
---@field lane string   declares `lane` and `at`, the `io` and `k` of lane j
---@field next string   declares `next_io` and `next_k`, those of the next pack

local EACH_LANE = [[
  ${unroll}
  for (int j = 0; j < ${lanes}; j++) {
      ${lane}
      ${statement}
  }
]]

local OFFSET_HEADS = [[
  // Most packs lie within the gap between offsets that was found last.
  const int64_t first_cut = ${cut}, last_cut = first_cut ${to_last_cut};
  if (first_cut > io->below && last_cut > io->below && first_cut < io->above && last_cut < io->above)
      return (ak_mask)(0);
  ${one_by_one}
]]

local OUTPUTS = [[
  ${next}
  const ${vector} a = ak_output_${name}(io, k, y)${order};
  const ${vector} b = ak_output_${name}(next_io, next_k, next_y)${order};
  AK_GLOBAL ${c} *const to = ${address};
]]

local STORE_VECTORS = [[
  ${stream}
  ${outputs}
  ${stream_halves}
  ${prefetch}
  ${first} = ${low};
  ${second} = ${high};
]]

local STREAM_VECTORS = [[
  // Streaming pays for whole lines that are not in the cache already, as they are in place.
  AK_FUNCTION bool ak_can_stream_${name}(ak_views *io, int64_t k) {
      return ${pays} && (uintptr_t)(${address}) % sizeof(${vector}) == 0;
  }

  AK_FUNCTION void ak_stream_${name}(ak_views *io, int64_t k, ak_vector y, ak_vector next_y) {
      ${outputs}
      __builtin_nontemporal_store(${low}, (AK_GLOBAL ${vector} *)to);
      __builtin_nontemporal_store(${high}, (AK_GLOBAL ${vector} *)to + 1);
  }
]]

local STREAM_IF_ALIGNED = [[
  if (__builtin_expect(ak_can_stream_${name}(io, k), 1)) {
      ak_stream_${name}(io, k, y, next_y);
      return;
  }
]]

local STREAM_HALVES = [[
  if (${pays} && (uintptr_t)to % sizeof a.lo == 0) {
      AK_GLOBAL ${half} *const halves = (AK_GLOBAL ${half} *)to;
      __builtin_nontemporal_store(${low}.lo, halves);
      __builtin_nontemporal_store(${low}.hi, halves + 1);
      __builtin_nontemporal_store(${high}.lo, halves + 2);
      __builtin_nontemporal_store(${high}.hi, halves + 3);
      return;
  }
]]

local FROM_F16 = [[
  AK_FUNCTION float${lanes} ak_load_halves(AK_GLOBAL const uint16_t *from) {
      float${lanes} wide = vload_half${lanes}(0, (AK_GLOBAL const half *)from);
      ${hide}
      return wide;
  }
]]

local TO_BF16 = [[
  const uint${lanes} bits = as_uint${lanes}(y);
  const uint${lanes} rounded = y != y ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return __builtin_convertvector(rounded, ushort${lanes});
]]

---The vector at an address that is aligned only for its elements, to read or assign. PoCL would
---split a vloadN into pieces.
---@param k Kit
---@param type Type
---@param address string
---@param space? string its qualifier, unless it is private
---@return string
function pack_access.at(k, type, address, space)
  local vector = pack.vector(type, pack.lanes(k))
  k.define("typedef ${vector} __attribute__((aligned(${size}), may_alias)) ak_loose_${vector};",
    { vector = vector }, type)
  return ("(*(%sak_loose_%s *)(%s))"):format(space and space .. " " or "", vector, address)
end

local at = pack_access.at

---@param k Kit
---@param vector string
---@param to Type
---@return string
local function cast(k, vector, to)
  return ("__builtin_convertvector(%s, %s)"):format(vector, pack.vector(to, pack.lanes(k)))
end

---@param k Kit
---@param direction Direction
---@param view View
---@param first? string the pack's first element, if not k
---@return string? address of the lowest lane, if the lanes are a vector in memory
local function address_of(k, direction, view, first)
  local kind = view.type.kind
  if kind == "complex" or kind == "custom" then return nil end
  if not view[direction.dense] or views.form(view) ~= "memory" then return nil end
  return ("ak_%s_at(io, %s%s)"):format(view.name, first or "k", direction.backward and " + " .. pack.lanes(k) - 1 or "")
end

---@param k Kit
---@param direction Direction
---@return string swizzle between the order of memory and that of the scan
local function order(k, direction)
  local lanes = pack.lanes(k)
  if not direction.backward then return "" end
  return ".s" .. text.join(lanes, "", function(lane) return ("%x"):format(lanes - 1 - lane) end)
end

---@param k Kit
---@param direction Direction
---@param statement string
---@return string
local function each_lane(k, direction, statement)
  -- Written out, divisions and searches would take a minute to compile, and gain nothing.
  local is_short = k.problem.inner_rank <= 1 and not k.problem.view.offsets
  return k.fill(EACH_LANE,
    { lanes = pack.lanes(k), statement = statement, unroll = is_short and "#pragma unroll" }, direction)
end

---Statements that end by giving `target` a vector of `type`, whose lanes are `value` for each j.
---@param k Kit
---@param direction Direction
---@param target string
---@param type Type
---@param value string
---@return string
local function gather(k, direction, target, type, value)
  return k.fill([[
    ${c} gathered[${lanes}];
    ${each}
    ${target} ${vector};
  ]], { c = type.c, lanes = pack.lanes(k), target = target, vector = at(k, type, "gathered"),
    each = each_lane(k, direction, ("gathered[j] = %s;"):format(value)) })
end

---@param k Kit
---@param address string
---@return string? vector src as running values, if vector instructions can make them
local function converted_src(k, address)
  local from, to, lanes = k.problem.src, k.problem.value, pack.lanes(k)
  local vector = at(k, from, address, "AK_GLOBAL")
  if from.name == "f16" then
    k.define(FROM_F16, { lanes = lanes,
      hide = lanes >= 4 and "ak_hide(wide); // Or halves would be compared, one by one." })
    vector, from = ("ak_load_halves(%s)"):format(address), types.f32
  elseif from.name == "bf16" then
    vector, from = ("as_float%d(%s << 16)"):format(lanes, cast(k, vector, types.u32)), types.f32
  end
  if from.kind == "bool" or to.kind == "bool" then
    return cast(k, ("-(%s != (%s)(0))"):format(vector, pack.vector(from, lanes)), to)
  end
  if conversions.body(from, to, k.convert) then return nil end
  return from == to and vector or cast(k, vector, to)
end

---@param k Kit
---@param direction Direction
---@return string statements that return the values of a pack
local function read_values(k, direction)
  local problem, scale = k.problem, k.problem.view.scale
  local address = not problem.map and address_of(k, direction, problem.view.src)
  local vector = address and converted_src(k, address)
  if not vector then return gather(k, direction, "return", problem.value, "ak_value_of(lane, ak_input(lane, at))") end
  vector = vector .. order(k, direction)
  if not scale then return ("return %s;"):format(vector) end
  local factor = k.convert(scale.type, problem.value, views.element(scale))
  return ("return ak_multiply_vectors(%s, (ak_vector)(%s));"):format(vector, factor)
end

---@param k Kit
---@param direction Direction
---@return string statements that return the mask of a pack's heads
local function read_heads(k, direction)
  local heads, keys, flag = k.problem.view.heads, k.problem.view.keys, pack.flag(k.problem.value)
  local one_by_one = gather(k, direction, "return", flag, "ak_is_head(lane, at) ? -1 : 0")
  if k.problem.view.offsets then
    return k.fill(OFFSET_HEADS, {
      cut = k.problem.reverse and "io->length - k" or "k",
      to_last_cut = (k.problem.reverse and "- " or "+ ") .. (direction.name == "along" and pack.lanes(k) - 1 or 0),
      one_by_one = one_by_one,
    })
  end
  local marks = heads or keys and keys.type.kind == "integer" and keys
  local address = marks and address_of(k, direction, marks)
  if not (marks and address) then return one_by_one end

  local other = heads and ("(%s)(0)"):format(pack.vector(marks.type, pack.lanes(k)))
      or at(k, marks.type, address_of(k, direction, marks, "k - 1") or "", "AK_GLOBAL")
  local differs = at(k, marks.type, address, "AK_GLOBAL") .. " != " .. other
  local together = ("return %s%s;"):format(cast(k, differs, flag), order(k, direction))
  return heads and together or ("if (k > 0) %s\n%s"):format(together, one_by_one)
end

---@param k Kit
---@param direction Direction
local function define_load(k, direction)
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
    restart = k.start ~= nil
        and ("x.value = x.head ? ak_combine_vectors((ak_vector)((ak_value)%s), x.value) : x.value;"):format(k.start),
  }, direction)
end

---@param k Kit
---@param direction Direction
---@param is_vector boolean
---@return string statements that return what dst gets for the vector `y`, or else store it
local function make_outputs(k, direction, is_vector)
  local problem, lanes = k.problem, pack.lanes(k)
  local from, to = problem.value, problem.dst
  if is_vector and not problem.store then
    if from == to then return "return y;" end
    if not conversions.body(from, to, k.convert) then return ("return %s;"):format(cast(k, "y", to)) end
    if from == types.f32 and to == types.bf16 then return k.fill(TO_BF16, { lanes = lanes }) end
    if from == types.f32 and to == types.f16 then
      return ("ushort%d bits;\nvstore_half%d_rte(y, 0, (half *)&bits);\nreturn bits;"):format(lanes, lanes)
    end
  end
  local output = "ak_output(lane, at, lanes[j])"
  return k.fill([[
    ${c} lanes[${lanes}];
    ${scattered} = y;
    ${outputs}
  ]], {
    c = from.c, lanes = lanes, scattered = at(k, from, "lanes"),
    outputs = is_vector and gather(k, direction, "return", to, output)
        or each_lane(k, direction, ("*ak_dst_at(lane, at) = %s;"):format(output)),
  })
end

---@param k Kit
---@return boolean
local function may_stream(k) return k.config.streaming == 1 and k.device.cache_hints == true end

---@param k Kit
---@param direction Direction
---@param address string
---@return string
local function store_vectors(k, direction, address)
  local dst, lanes, backward = k.problem.dst, pack.lanes(k), direction.backward
  local with = {
    c = dst.c, vector = pack.vector(dst, lanes), order = order(k, direction),
    address = backward and address .. " - " .. lanes or address,
    prefetch = k.device.cache_hints == true
        and ("__builtin_prefetch((const void *)((uintptr_t)to %s 1024), 1);"):format(backward and "-" or "+"),
    low = backward and "b" or "a", high = backward and "a" or "b",
    first = at(k, dst, "to", "AK_GLOBAL"), second = at(k, dst, "to + " .. lanes, "AK_GLOBAL"),
  }
  local tests = { views.form(k.problem.view.src) == "memory" and "io->dst != io->src" or "true" }
  -- Where short runs end within a line, most lines would be part streamed and part not.
  if direction.bound * dst.size <= 2048 then tests[2] = ("%s * %d %% 64 == 0"):format(direction.extent, dst.size) end
  with.pays, with.outputs = table.concat(tests, " && "), k.fill(OUTPUTS, with, direction)
  if may_stream(k) then k.define(STREAM_VECTORS, with, direction) end
  with.stream = may_stream(k) and k.fill(STREAM_IF_ALIGNED, direction)
  with.stream_halves = may_stream(k) and lanes * dst.size >= 32
      and k.fill(STREAM_HALVES, with, { half = pack.vector(dst, lanes // 2) })
  return k.fill(STORE_VECTORS, with, direction)
end

---@param k Kit
---@param direction Direction
---@return boolean streams
local function define_store(k, direction)
  local address = address_of(k, direction, k.problem.view.dst)
  k.define([[
    AK_FUNCTION ${result} ak_output_${name}(ak_views *io, int64_t k, ak_vector y) {
        ${outputs}
    }

    // Two packs go together, so that a streamed cache line is filled without a pause.
    AK_FUNCTION void ak_store_${name}(ak_views *io, int64_t k, ak_vector y, ak_vector next_y) {
        ${stores}
    }
  ]], {
    result = address and pack.vector(k.problem.dst, pack.lanes(k)) or "void",
    outputs = make_outputs(k, direction, address ~= nil),
    stores = address and store_vectors(k, direction, address)
        or k.fill("${next}\nak_output_${name}(io, k, y);\nak_output_${name}(next_io, next_k, next_y);", direction),
  }, direction)
  return address ~= nil and may_stream(k)
end

---@param k Kit
---@param direction Direction
---@return boolean streams
local function define_access(k, direction)
  define_load(k, direction)
  return k.problem.operation ~= "reduce" and define_store(k, direction)
end

---Defines ak_load_along and ak_store_along, for packs of elements k, k + 1, ...
---@param k Kit
---@return boolean streams whether there are ak_can_stream_along and ak_stream_along as well
function pack_access.along(k)
  return define_access(k, {
    name = "along", dense = "dense_along", backward = k.problem.reverse,
    extent = "io->length", bound = k.problem.length_bound,
    lane = "ak_views *const lane = io;\nconst int64_t at = k + j;",
    next = ("ak_views *const next_io = io;\nconst int64_t next_k = k + %d;"):format(pack.lanes(k)),
  })
end

---Defines ak_load_across and ak_store_across, for packs of element k of neighbouring slices.
---@param k Kit
function pack_access.across(k)
  local beside = "ak_views beside = ak_beside(io, %s), *const %s = &beside;\nconst int64_t %s = k;"
  define_access(k, {
    name = "across", dense = "dense_across", backward = false,
    extent = views.columns(k.problem), bound = k.problem.slices_bound,
    lane = beside:format("j", "lane", "at"),
    next = beside:format(pack.lanes(k), "next_io", "next_k"),
  })
end

return pack_access
