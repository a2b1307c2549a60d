-- The kernels that stage data for one instruction set: convert, scale, mark, compact and stream.
-- Most are plain loops, which the compiler vectorises.
local Vector = require("host.vector")
local is_nan = require("is_nan")
local type_op_pairs = require("host.type_op_pairs")
local conversions = require("conversions")
local fill = require("text").fill
local join = require("text").join
local operators = require("operators")
local rearrangements = require("host.rearrangements")
local types = require("types")

local f16c = {
  f16_to_f32 = "_mm256_storeu_ps(out + at, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(in + at))));",
  f32_to_f16 = "_mm_storeu_si128((void *)(out + at), _mm256_cvtps_ph(_mm256_loadu_ps(in + at), 0));",
}

---Integers of one size convert alike, unless the source's sign is to be extended.
---@param from Type
---@param to Type
---@return Type from, Type to
local function plainest(from, to)
  local function unsigned(type) return type.kind == "integer" and types["u" .. type.size * 8] or type end
  if from.kind == "integer" and to.kind == "bool" then return unsigned(from), to end
  if from.kind == "bool" then return from, unsigned(to) end
  if from.kind ~= "integer" or to.kind ~= "integer" then return from, to end
  return to.size <= from.size and unsigned(from) or from, unsigned(to)
end

---@param isa Isa
---@param from Type
---@param to Type
---@param parts table<string, string[]>
local function add_conversion(isa, from, to, parts)
  local name = from.name .. "_to_" .. to.name
  local function call(a, b, value) return ("%s_to_%s(%s)"):format(a.name, b.name, value) end
  local plain_from, plain_to = plainest(from, to)
  local copies = plain_from == plain_to and from.kind ~= "bool"
  local holes = {
    name = name, from = from, to = to, body = conversions.body(from, to, call) or "return x;",
    loop = copies and "NULL" or ("convert_%s_to_%s"):format(plain_from.name, plain_to.name),
    has_own_loop = not copies and plain_from == from and plain_to == to,
    eights = isa.from_f16 and f16c[name] and "for (; at + 8 <= count; at += 8) " .. f16c[name] or false,
  }
  table.insert(parts.declarations, fill("INLINE ${to.c} ${name}(${from.c} x);", holes))
  table.insert(parts.conversions, fill('{{"${from.name}", "${to.name}"}, ${loop}},', holes))
  table.insert(parts.definitions, fill([[
    INLINE ${to.c} ${name}(${from.c} x) {
        ${body}
    }
    @if has_own_loop
    static void ${loop}(void *restrict to, const void *restrict from, size_t count) {
        const ${from.c} *in = from;
        ${to.c} *out = to;
        size_t at = 0;
        ${eights}
        for (; at < count; at++) out[at] = ${name}(in[at]);
    }
    @end
  ]], holes))
end

local OF_TYPE = [[
  @if has_own_mark
  static void ${mark}(uint8_t *restrict heads, const void *keys, const void *before, size_t count) {
      size_t at = 0;
      @if in_vectors
      // GCC would narrow each comparison in many steps. Instead each keeps another of its bytes, and one shuffle
      // puts them all in order. The last step overlaps the one before.
      for (; count >= ${bytes} && at < count; at += ${bytes}) {
          if (at > count - ${bytes}) at = count - ${bytes};
          ${U} marks = {0};
          EACH_ROW(${size}) {
              const size_t first = at * ${size} + (size_t)row * ${bytes};
              const ${V} a = load_${type}((const char *)before + first), b = load_${type}((const char *)keys + first);
              marks |= (${U})(${differ}) & (((${U}){0} + 1) << 8 * row);
          }
          store_u8(heads + at, SHUFFLE(vector_u8, (vector_u8)marks, (vector_u8)marks, ${in_order}));
      }
      @end
      for (; at < count; at++) {
          const ${T} a = ((const ${T} *)before)[at], b = ((const ${T} *)keys)[at];
          heads[at] = ${differ};
      }
  }
  @end
  @if rounds
  static void ${skip}(void *to, const void *from, size_t count, const void *instead) {
      const ${T} *in = from, neutral = *(const ${T} *)instead;
      ${T} *out = to;
      for (size_t at = 0; at < count; at++) out[at] = ${is_nan} ? neutral : in[at];
  }
  @end
  INLINE ${T} multiply_${type}(${T} a, ${T} b) {
      ${multiply}
  }
  static void ${scale}(void *to, const void *from, size_t count, const void *factor) {
      const ${T} *in = from, by = *(const ${T} *)factor;
      ${T} *out = to;
      for (size_t at = 0; at < count; at++) out[at] = multiply_${type}(in[at], by);
  }
]]

---@param isa Isa
---@param type Type
---@param parts table<string, string[]>
local function add_type(isa, type, parts)
  local v, kind = Vector.new(isa, type), type.kind
  local kernels = type.stored_only and { scale = "NULL", skip = "NULL", mark = "NULL" } or {
    scale = "scale_" .. type.name, skip = type.rounds and "skip_" .. type.name or "NULL",
    mark = type.part and "NULL" or "mark_" .. (kind == "float" and type.name or type.size),
  }
  table.insert(parts.definitions, type.stored_only and "" or fill(OF_TYPE, v.holes, kernels, {
    has_own_mark = kind == "float" or kind == "integer" and not type.signed, rounds = type.rounds,
    differ = kind == "float" and "(a != b) & ((a == a) | (b == b))" or "a != b",
    in_vectors = isa.widen ~= nil and type.size >= 4,
    in_order = join(isa.bytes, ", ", function(at) return at % v.count * type.size + at // v.count end),
    is_nan = is_nan(type, "in[at]"), multiply = operators.mul.scalar(type),
  }))
  table.insert(parts.types, fill([[
    {"${type}", ${size}, HOST_${access}, reverse_${size}, alternate_${size}, transpose_${size},
     ${scale}, ${skip}, ${mark}},
  ]], v.holes, kernels, { access = type.size <= 4 and type.name:upper() or "STAGED" }))
end

local COMPACT = [[
  // Four positions are always stored, and only the matches kept, so there is no branch to miss.
  static size_t compact(int64_t *positions, const uint8_t *flags, size_t count, int64_t first,
                        uintptr_t ahead, size_t pace) {
      typedef int64_t four __attribute__((vector_size(32), aligned(8)));
      static const four places[16] = { // The bits that are set in each mask.
          {0}, {0}, {1}, {0, 1}, {2}, {0, 2}, {1, 2}, {0, 1, 2},
          {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
      };
      static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
      const uint32_t gather = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0x01020408 : 0x08040201;
      four base = {first, first, first, first};
      size_t found = 0, at = 0;
      for (; at + 64 <= count; at += 64) {
          for (size_t line = 0; line < pace; line++) __builtin_prefetch((const char *)ahead + at * pace + 64 * line);
          vector_u64 any = {0};
          EACH(part, 64 / (int)sizeof any) any |= load_u64(flags + at + (size_t)part * sizeof any);
          uint64_t bits = 0;
          EACH(word, (int)sizeof any / 8) bits |= any[word];
          if (!bits) {
              base += 64;
              continue;
          }
  #pragma GCC unroll 16
          for (int word = 0; word < 16; word++, base += 4) {
              uint32_t mask;
              memcpy(&mask, flags + at + 4 * word, sizeof mask);
              mask = mask * gather >> 24;
              *(four *)(positions + found) = base + places[mask];
              found += counts[mask];
          }
      }
      for (; at < count; found += flags[at++]) positions[found] = first + (int64_t)at;
      return found;
  }
]]

---@param isa Isa
---@return string
return function(isa)
  local parts = { declarations = {}, definitions = {}, conversions = {}, types = {} }
  for name in ("u8 u16 u32 u64 f32 f64"):gmatch("%S+") do
    table.insert(parts.declarations, Vector.new(isa, types[name]):declarations())
  end
  for _, size in ipairs { 1, 2, 4, 8, 16 } do table.insert(parts.definitions, rearrangements(isa, size)) end
  table.insert(parts.definitions, fill(COMPACT))
  for _, from in ipairs(type_op_pairs.types) do
    add_type(isa, from, parts)
    for _, to in ipairs(type_op_pairs.types) do
      if not from.part or to.part or to.kind == "bool" then add_conversion(isa, from, to, parts) end
    end
  end
  return fill([[
    #define EACH_ROW(count) _Pragma("GCC unroll 16") for (int row = 0; row < (count); row++)

    ${halves}

    ${parts.declarations}

    ${parts.definitions}

    // A store to a line that is not in the cache holds up the streamed ones behind it, so the ends are streamed too.
    static void stream_part(uint8_t *to, const uint8_t *from, size_t count) {
        @if streams
        if (((uintptr_t)to | count) % sizeof(int) == 0)
            for (int word; count; count -= sizeof word, to += sizeof word, from += sizeof word) {
                memcpy(&word, from, sizeof word);
                _mm_stream_si32((int *)to, word);
            }
        @end
        if (count) memcpy(to, from, count);
    }

    static void stream(void *restrict to, const void *restrict from, size_t count) {
        const uint8_t *in = from;
        uint8_t *out = to;
        size_t at = -(uintptr_t)to % HOST_LINE_BYTES;
        if (at > count) at = count;
        if (at) stream_part(out, in, at);
        for (; at + HOST_LINE_BYTES <= count; at += HOST_LINE_BYTES) {
            __builtin_prefetch((const void *)((uintptr_t)in + at + HOST_PREFETCH_BYTES));
    #pragma GCC unroll 4
            for (size_t part = at; part < at + HOST_LINE_BYTES; part += ${isa.bytes})
                ${store};
        }
        if (at < count) stream_part(out + at, in + at, count - at);
    }

    static const host_conversion conversions[] = {
        ${parts.conversions}
        {.key = {0}},
    };

    static const host_type types[] = {
        ${parts.types}
        {0},
    };

    const host_moves host_moves_${isa.name} = {conversions, types, compact, stream};
  ]], {
    isa = isa,
    halves = fill(conversions.HALVES, { inline = "INLINE" }),
    store = isa.stream and ("%s((void *)(out + part), (__m%di)load_u8(in + part))"):format(isa.stream, 8 * isa.bytes)
        or "store_u8(out + part, load_u8(in + part))",
    streams = isa.stream ~= nil,
    parts = parts,
  })
end
