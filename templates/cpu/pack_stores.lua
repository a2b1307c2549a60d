-- Stores two packs, converted, through the caches or past them.
local conversions = require("conversions")
local layout = require("cpu.pack_layout")
local pack = require("cpu.pack")
local types = require("types")
local views = require("kit.views")

local address_of, at, cast, gather = layout.address_of, layout.at, layout.cast, layout.gather

local OUTPUT = [[
  AK_FUNCTION ${vector} ak_output_along(ak_views *io, int64_t k, ak_vector y) {
      ${convert}
  }
]]

local OUTPUTS = [[
  const ${vector} a = ${a};
  const ${vector} b = ${b};
  AK_GLOBAL ${c} *const to = ${address};
]]

local BY_VECTORS = [[
  @if streams
  // Streaming pays for whole lines that are not in the cache already, as they are in place.
  AK_FUNCTION bool ak_can_stream_along(ak_views *io, int64_t k) {
      return ${pays} && (uintptr_t)(${address}) % sizeof(${vector}) == 0;
  }

  AK_FUNCTION void ak_stream_along(ak_views *io, int64_t k, ak_vector y, ak_vector next_y) {
      ${outputs}
      ak_store_past_caches(${low}, (AK_GLOBAL ${vector} *)to);
      ak_store_past_caches(${high}, (AK_GLOBAL ${vector} *)to + 1);
  }
  @end

  // Two packs go together, so that a streamed cache line is filled without a pause.
  AK_FUNCTION void ak_store_along(ak_views *io, int64_t k, ak_vector y, ak_vector next_y) {
      @if streams
      if (__builtin_expect(ak_can_stream_along(io, k), 1)) {
          ak_stream_along(io, k, y, next_y);
          return;
      }
      @end
      ${outputs}
      @if half
      if (${pays} && (uintptr_t)to % sizeof(${half}) == 0) {
          AK_GLOBAL ${half} *const halves = (AK_GLOBAL ${half} *)to;
          const union { ${vector} whole[2]; ${half} halves[4]; } both = {{${low}, ${high}}};
          #pragma unroll
          for (int j = 0; j < 4; j++) ak_store_past_caches(both.halves[j], halves + j);
          return;
      }
      @end
      @if prefetches
      __builtin_prefetch((const void *)((uintptr_t)to ${onward} 1024), 1);
      @end
      ${first} = ${low};
      ${second} = ${high};
  }
]]

local BY_LANES = [[
  AK_FUNCTION void ak_store_lanes(ak_views *io, int64_t k, ak_vector y) {
      @if in_line
      if (ak_dst_adjoins(io, k, ${lanes})) {
          ${in_line} = ${output};
          return;
      }
      @end
      ${scatter}
  }

  AK_FUNCTION void ak_store_along(ak_views *io, int64_t k, ak_vector y, ak_vector next_y) {
      ak_store_lanes(io, k, y);
      ak_store_lanes(io, k + ${lanes}, next_y);
  }
]]

local TO_BF16 = [[
  const uint${lanes} bits = as_uint${lanes}(y);
  const uint${lanes} rounded = ak_select(y != y, bits >> 16 | 0x40, (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  return __builtin_convertvector(rounded, ushort${lanes});
]]

---@param k Kit
---@param is_vector boolean
---@return string statements that return what dst gets for the vector `y`, or else store it
local function make_outputs(k, is_vector)
  local problem, lanes = k.problem, pack.lanes(k)
  local from, to = problem.value, problem.dst
  if is_vector and not problem.store then
    if from == to then return "return y;" end
    if not conversions.body(from, to, k.convert) then return ("return %s;"):format(cast(k, "y", to)) end
    if from == types.f32 and to == types.bf16 then return k.fill(TO_BF16, { lanes = lanes }) end
    if from == types.f32 and to == types.f16 then
      return ("ushort%d bits;\nvstore_half%d_rte(y, 0, (ak_half *)&bits);\nreturn bits;"):format(lanes, lanes)
    end
  end
  local output = "ak_output(io, k + j, lanes[j])"
  return k.fill([[
    ${c} lanes[${lanes}];
    ${scattered} = y;
    ${outputs}
  ]], {
    c = from.c, lanes = lanes, scattered = at(k, from, "lanes"),
    outputs = is_vector and gather(k, to, output, problem.store ~= nil)
        or layout.each_lane(k, ("*ak_dst_at(io, k + j) = %s;"):format(output)),
  })
end

---Defines ak_store_along.
---@param k Kit
---@return boolean streams whether there are ak_can_stream_along and ak_stream_along as well
return function(k)
  if not k.problem.stores_each then return false end
  local dst, lanes, backward = k.problem.dst, pack.lanes(k), k.problem.reverse
  local address = address_of(k, k.problem.view.dst) or false
  if address then k.define(OUTPUT, { vector = pack.vector(dst, lanes), convert = make_outputs(k, true) }) end
  if not (address and k.problem.view.dst.dense_along) then
    k.define(BY_LANES, {
      lanes = lanes, scatter = make_outputs(k, false),
      in_line = address and at(k, dst, address, "AK_GLOBAL"),
      output = address and layout.ordered(k, dst, "ak_output_along(io, k, y)"),
    })
    return false
  end
  local hints = k.device.cache_hints == true
  local streams = k.config.streaming == 1 and hints
  local pays = views.form(k.problem.view.src) == "memory" and "io->dst != io->src" or "true"
  -- Where short runs end within a line, most lines would be part streamed and part not.
  if k.problem.length_bound * dst.size <= 2048 then pays = pays .. " && io->length * " .. dst.size .. " % 64 == 0" end
  local pair = { c = dst.c, vector = pack.vector(dst, lanes),
    a = layout.ordered(k, dst, "ak_output_along(io, k, y)"),
    b = layout.ordered(k, dst, ("ak_output_along(io, k + %d, next_y)"):format(lanes)),
    address = backward and address .. " - " .. lanes or address }
  k.define(BY_VECTORS, pair, {
    outputs = k.fill(OUTPUTS, pair), streams = streams, pays = pays,
    half = streams and lanes * dst.size >= 32 and pack.vector(dst, lanes // 2),
    prefetches = hints, onward = backward and "-" or "+",
    low = backward and "b" or "a", high = backward and "a" or "b",
    first = at(k, dst, "to", "AK_GLOBAL"), second = at(k, dst, "to + " .. lanes, "AK_GLOBAL"),
  })
  return streams
end
