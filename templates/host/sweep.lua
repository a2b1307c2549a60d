-- The vector kernel across columns, with a row of carries.
local fill = require("text").fill

local SWEEP = [[
  // Moves `count` vectors of carries down to a row, and leaves the results in y.
  INLINE void descend_${name}(const host_span *span, size_t row, size_t column, int count, ${V} *carries, ${V} *y) {
      const ${V} init = splat_${type}(*(const ${T} *)span->init);
      const size_t first = row + column;
      __builtin_prefetch((const ${T} *)span->ahead + first);
      if (span->heads) EACH_VECTOR carries[at] = ${restarted};
      EACH_VECTOR {
          const ${V} before = carries[at];
          carries[at] = ${name}(before, load_${type}((const ${T} *)span->src + first + at * ${count}));
          y[at] = span->exclusive ? before : carries[at];
      }
      ${add_bases}
  }

  // Does one cache line of a row.
  INLINE void across_${name}(const host_span *span, size_t row, size_t column, outlet *out) {
      const int count = ${per_line};
      ${T} *carry = (${T} *)span->carry + column;
      ${V} carries[${per_line}], y[${per_line}];
      EACH_VECTOR carries[at] = load_${type}(carry + at * ${count});
      descend_${name}(span, row, column, count, carries, y);
      EACH_VECTOR store_${type}(carry + at * ${count}, carries[at]);
      if (span->dst) outlet_put(out, y, count);
  }

  // Wide rows go in memory's order. Narrow ones would wait for each carry to be stored and loaded,
  // so they go down the columns with the carry in a register.
  static void sweep_${name}(const host_span *given) {
      host_span span = *given; // No store can change a copy.
      const ${T} init = span.init ? *(const ${T} *)span.init : identity_${name}(given)[0];
      span.init = &init;
      ${T} *dst = span.dst, *carry = span.carry;
      const size_t width = span.width, end = span.rows * width;
      const size_t full = width - width % ${count};
      size_t lined = 0;
      if (width * sizeof(${T}) >= HOST_WIDE_ROW_BYTES) {
          lined = width - width % ${line};
          outlet out = outlet_open(dst, span.streaming);
          for (size_t row = 0; row < end; row += width) {
              if (dst && lined < width) out = outlet_open(dst + row, false);
              for (size_t column = 0; column < lined; column += ${line}) across_${name}(&span, row, column, &out);
          }
          outlet_close(&out);
      }
      for (size_t column = lined; column < full; column += ${count}) {
          ${V} running = load_${type}(carry + column), y;
          for (size_t row = 0; row < end; row += width) {
              descend_${name}(&span, row, column, 1, &running, &y);
              if (dst) store_${type}(dst + row + column, y);
          }
          store_${type}(carry + column, running);
      }
      if (full < width) host_serial_${name}(given, full);
  }
]]

local ADD_BASES = [[
  if (span->base) EACH_VECTOR {
      ${T} *const place = (${T} *)span->base + column + at * ${count};
      ${V} base = load_${type}(place);
      if (span->heads) store_${type}(place, base = ${dropped});
      y[at] = ${name}(base, y[at]);
  }
]]

---@param v Vector
---@param names KernelNames
---@return string
return function(v, names)
  local heads = ("masks_u%d(span->heads + first + at * %d)"):format(names.bits, v.count)
  local dropped = v:choose(heads, ("identity_%s(span)"):format(names.name), "base")
  return fill(SWEEP, names, {
    restarted = v:choose(heads, "init", "carries[at]"),
    add_bases = names.float_sum and fill(ADD_BASES, names, { dropped = dropped }),
  })
end
