-- The serial kernels whose elements are pairs: a number and its position, or a term and its factor.
local fill = require("text").fill
local pairs_of = require("pairs")

local paired = {}

local RANKED = [[
  INLINE int wins_${name}(${T} a, ${T} b) { return ${wins}; }

  // New records are rare, so the kernel first looks whether a run could hold one at all.
  INLINE bool is_dull_${name}(${T} a, const ${T} *run, uintptr_t ahead) {
      for (size_t at = 0; at < 64 * sizeof a; at += HOST_LINE_BYTES) __builtin_prefetch((const char *)ahead + at);
      @if is_float
      if (a != a) return ${nan_stays};
      if (a == 0 && wins_${name}(a, -a)) return false; // The comparison below takes the two zeros for equal.
      @end
      ${count} losers = 0;
      for (int at = 0; at < 32; at++) losers += (${count})((${first_loses}) + (${second_loses}));
      return losers == 64;
  }

  INLINE void repeat_${name}(${T} *values, int64_t *positions, ${T} best, int64_t where) {
  #pragma GCC unroll 64
      for (int at = 0; at < 64; at++) values[at] = best;
  #pragma GCC unroll 64
      for (int at = 0; at < 64; at++) positions[at] = where;
  }

  void host_serial_${name}(const host_span *given) {
      const host_span span = *given;
      const ${T} *src = span.src.data, *ahead = (const ${T} *)span.prefetch.dense.at;
      const ${T} start = *(const ${T} *)(span.init ? span.init : span.identity);
      const int64_t *positions = span.beside.data;
      ${T} *dst = span.dst;
      for (size_t column = 0; column < span.width; column++) {
          ${T} best = ((${T} *)span.carry)[column];
          int64_t where = ((int64_t *)span.base)[column];
          for (size_t row = 0, at = column; row < span.rows; row++, at += span.width) {
              if (row % 64 == 0 && span.width == 1 && row + 64 <= span.rows && where != HOST_NOWHERE &&
                  !(span.heads && memchr(span.heads + at, 1, 64)) &&
                  is_dull_${name}(best, src + at, (uintptr_t)(ahead + at))) {
                  if (dst) repeat_${name}(dst + at, span.indices + at, best, where);
                  at = row += 63;
                  continue;
              }
              __builtin_prefetch(ahead + at);
              if (span.heads && span.heads[at]) best = start, where = span.init_position;
              const ${T} x = src[at], before = best;
              const int64_t was = where;
              if ((where == HOST_NOWHERE${unless_skipped}) || wins_${name}(best, x)) {
                  best = x;
                  where = positions ? positions[at] : span.position + (int64_t)row * span.step;
              }
              if (!dst) continue;
              dst[at] = span.exclusive ? before : best;
              span.indices[at] = host_max(span.exclusive ? was : where, -1);
          }
          ((${T} *)span.carry)[column] = best;
          ((int64_t *)span.base)[column] = where;
      }
  }
]]

---@param pair Pair
---@return string
function paired.ranked(pair)
  local name, type = pair.op:sub(4), pair.type
  local skips, order = name:find("^nan") ~= nil, name:find("min") and "<" or ">"
  local loses = skips and "!(%s " .. order .. " a)" or "a " .. order .. "= %s"
  return fill(RANKED, {
    name = pair.name, T = type.c, count = ("int%d_t"):format(8 * type.size), wins = pairs_of.wins(name, type),
    is_float = type.kind == "float", nan_stays = tostring(not skips),
    first_loses = loses:format("run[at]"), second_loses = loses:format("run[at + 32]"),
    unless_skipped = skips and " && x == x",
  })
end

paired.RECURRENCE = [[
  INLINE ${T} step_${name}(${T} h, ${T} a, ${T} b) { return combine_add_${type}(combine_mul_${type}(a, h), b); }

  INLINE void columns_${name}(const host_span *span, size_t first, int count) {
      const ${T} *terms = (const ${T} *)span->src.data + first, *factors = (const ${T} *)span->beside.data + first;
      const ${T} *init = span->init;
      const uint8_t *heads = span->heads;
      ${T} *dst = span->dst, *states = (${T} *)span->carry + first, h[3];
      EACH_COLUMN h[column] = states[column];
      for (size_t at = 0, width = span->width, end = span->rows * width; at < end; at += width) {
          __builtin_prefetch((const ${T} *)span->prefetch.dense.at + at);
          EACH_COLUMN {
              const ${T} a = factors[at + column], b = terms[at + column];
              if (heads && heads[first + at + column]) h[column] = init ? step_${name}(*init, a, b) : b;
              else h[column] = span->opens && !at ? b : step_${name}(h[column], a, b);
              if (dst) dst[first + at + column] = h[column];
          }
      }
      EACH_COLUMN states[column] = h[column];
  }

  void host_serial_${name}(const host_span *span) {
      for (size_t first = 0, left; (left = span->width - first);) {
          if (left == 1) columns_${name}(span, first++, 1);
          else if (left == 2 || left == 4) columns_${name}(span, first, 2), first += 2;
          else columns_${name}(span, first, 3), first += 3;
      }
  }
]]

return paired
