-- Kernels that take one element at a time: for operators with no vector form, and for the columns
-- that do not fill a vector.
local catalogue = require("host.catalogue")
local fill = require("text").fill

local kernel = [[
  ${combine}

  // Several columns at a time hide each other's latency.
  INLINE void columns_${name}(const host_span *span, size_t first, int count) {
      const ${T} *src = (const ${T} *)span->src + first, *ahead = (const ${T} *)span->ahead;
      ${T} *dst = span->dst, *carry = (${T} *)span->carry + first, before[3];
      const size_t width = span->width, end = span->rows * width;
      const bool exclusive = span->exclusive;
      EACH_COLUMN before[column] = carry[column];
      for (size_t at = 0; at < end; at += width) {
          __builtin_prefetch(ahead + at);
          ${T} after[3];
          EACH_COLUMN after[column] = combine_${name}(before[column], src[at + column]);
          if (dst && exclusive) EACH_COLUMN dst[first + at + column] = before[column];
          else if (dst) EACH_COLUMN dst[first + at + column] = after[column];
          EACH_COLUMN before[column] = after[column];
      }
      EACH_COLUMN carry[column] = before[column];
  }

  INLINE void segments_${name}(const host_span *span, size_t column) {
      const ${T} *src = span->src, *init = span->init;
      ${T} *dst = span->dst, before = ((${T} *)span->carry)[column];
      const uint8_t *heads = span->heads;
      const size_t width = span->width, end = span->rows * width;
      const bool exclusive = span->exclusive;
      for (size_t at = column; at < end; at += width) {
          if (heads[at] && init) before = *init;
          ${T} after = heads[at] && !init ? src[at] : combine_${name}(before, src[at]);
          dst[at] = exclusive ? before : after;
          before = after;
      }
      ((${T} *)span->carry)[column] = before;
  }

  void host_serial_${name}(const host_span *span, size_t first) {
      for (size_t left; (left = span->width - first);) {
          if (span->heads) segments_${name}(span, first++);
          else if (left == 1) columns_${name}(span, first++, 1);
          else if (left == 2 || left == 4) columns_${name}(span, first, 2), first += 2;
          else columns_${name}(span, first, 3), first += 3;
      }
  }
]]

local row = '{"${type.name}", "${op}", &(const ${type.c}){${neutral}}, host_serial_${kernels}},'

---@return string
return function()
  local definitions, rows = {}, {}
  for _, pair in ipairs(catalogue.pairs) do
    if pair.kernels == pair.name then
      table.insert(definitions,
        fill(kernel, { T = pair.type.c, name = pair.name, combine = catalogue.combine(pair) }) .. "\n")
    end
    local neutral = pair.operator.neutral(pair.type)
    table.insert(rows, fill(row, {
      type = pair.type,
      op = pair.op,
      kernels = pair.kernels,
      neutral = neutral:match("^ak_make_%w+%((.*)%)$") or neutral,
    }))
  end
  return fill([[
    ${prelude}
    #define EACH_COLUMN _Pragma("GCC unroll 3") for (int column = 0; column < count; column++)

    ${definitions}
    const host_serial_kernels host_serial_table[] = {
        ${rows}
        {0},
    };
  ]], { prelude = catalogue.prelude(), definitions = definitions, rows = rows })
end
