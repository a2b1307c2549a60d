-- The vector kernel across columns, with a row of carries.
local fill = require("text").fill

local SWEEP = [[
  INLINE ${V} restart_${name}(const uint8_t *heads, size_t at, ${V} init, ${V} before) {
      return heads ? ${restarted} : before;
  }

  // Wide rows go in memory's order. Narrow ones would wait for each carry to be stored and loaded,
  // so they go down the columns with the carry in a register.
  static void sweep_${name}(const host_span *span) {
      const ${T} *src = span->src, *ahead = (const ${T} *)span->ahead;
      ${T} *dst = span->dst, *carry = span->carry;
      const uint8_t *heads = span->heads;
      const size_t width = span->width, end = span->rows * width, full = width - width % ${count};
      const bool exclusive = span->exclusive;
      const ${V} init = splat_${type}(span->init ? *(const ${T} *)span->init : identity_${name});
      if (width * sizeof(${T}) >= HOST_WIDE_ROW_BYTES) {
          outlet out = outlet_open(dst, span->streaming);
          for (size_t row = 0; row < end; row += width) {
              if (dst && full < width) out = outlet_open(dst + row, false);
              for (size_t column = 0, at = row; column < full; column += ${count}, at += ${count}) {
                  __builtin_prefetch(ahead + at);
                  const ${V} before = restart_${name}(heads, at, init, load_${type}(carry + column));
                  const ${V} after = ${op}(before, load_${type}(src + at)), y = exclusive ? before : after;
                  store_${type}(carry + column, after);
                  if (dst) outlet_put(&out, &y, 1);
              }
          }
          outlet_close(&out);
      } else {
          for (size_t column = 0; column < full; column += ${count}) {
              ${V} after = load_${type}(carry + column);
              for (size_t at = column; at < end; at += width) {
                  __builtin_prefetch(ahead + at);
                  const ${V} before = restart_${name}(heads, at, init, after);
                  after = ${op}(before, load_${type}(src + at));
                  if (dst) store_${type}(dst + at, exclusive ? before : after);
              }
              store_${type}(carry + column, after);
          }
      }
      if (full < width) host_serial_${name}(span, full);
  }
]]

---@param v Vector
---@param names KernelNames
---@return string
return function(v, names)
  return fill(SWEEP, names, { restarted = v:choose(("masks_u%d(heads + at)"):format(names.bits), "init", "before") })
end
