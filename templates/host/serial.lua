-- Kernels that take one element at a time: for operators with no vector form, and for the last
-- rows of a span, which the vector kernels leave.
local grouped = require("host.grouped")
local type_op_pairs = require("host.type_op_pairs")
local paired = require("host.paired")
local fill = require("text").fill

local kernel = [[
  INLINE ${T} combine_${name}(${T} a, ${T} b) {
      ${combine}
  }

  // Several columns at a time hide each other's latency.
  INLINE void columns_${name}(const host_span *span, size_t first, int count, const ${T} *bases) {
      const ${T} *src = (const ${T} *)span->src.data + first, *ahead = (const ${T} *)span->prefetch.dense.at;
      ${T} *dst = span->dst, *carry = (${T} *)span->carry + first, before[3], base[3], far[3];
      const size_t width = span->width, end = span->rows * width;
      const bool exclusive = span->exclusive;
      EACH_COLUMN before[column] = carry[column];
      if (bases) EACH_COLUMN {
          base[column] = bases[first + column];
          far[column] = *(span->far ? (const ${T} *)span->far + first + column : (const ${T} *)span->identity);
      }
      for (size_t at = 0; at < end; at += width) {
          __builtin_prefetch(ahead + at);
          ${T} after[3];
          EACH_COLUMN after[column] = combine_${name}(before[column], src[at + column]);
          if (dst && exclusive) EACH_COLUMN dst[first + at + column] = NESTED(${name}, before[column]);
          else if (dst) EACH_COLUMN dst[first + at + column] = NESTED(${name}, after[column]);
          EACH_COLUMN before[column] = after[column];
      }
      EACH_COLUMN carry[column] = before[column];
  }

  INLINE void segments_${name}(const host_span *span, size_t column, ${T} *bases) {
      const ${T} *src = span->src.data, *init = span->init;
      ${T} *dst = span->dst, before = ((${T} *)span->carry)[column], base = bases ? bases[column] : before;
      const uint8_t *heads = span->heads;
      const size_t width = span->width, end = span->rows * width;
      const bool exclusive = span->exclusive;
      for (size_t at = column; at < end; at += width) {
          if (heads[at] && init) before = *init;
          if (heads[at] && bases) base = *(const ${T} *)span->identity;
          ${T} after = heads[at] && !init ? src[at] : combine_${name}(before, src[at]);
          dst[at] = RESULT(${name}, base, exclusive ? before : after);
          before = after;
      }
      ((${T} *)span->carry)[column] = before;
      if (bases) bases[column] = base;
  }

  INLINE void all_${name}(const host_span *span, ${T} *bases) {
      for (size_t first = 0, left; (left = span->width - first);) {
          if (span->heads) segments_${name}(span, first++, bases);
          else if (left == 1) columns_${name}(span, first++, 1, bases);
          else if (left == 2 || left == 4) columns_${name}(span, first, 2, bases), first += 2;
          else columns_${name}(span, first, 3, bases), first += 3;
      }
  }

  void host_serial_${name}(const host_span *span) {
      @if is_product
      ${T} *const product = span->carry;
      for (size_t at = 0; span->is_lost && at < span->rows; at++) {
          *product *= ((const ${T} *)span->src.data)[at];
          *span->is_lost |= !isnormal(*product);
      }
      if (span->is_lost) return;
      if (span->base) *product *= *(${T} *)span->base, *(${T} *)span->base = 1;
      @end
      if (${float_sum} && span->base) all_${name}(span, span->base);
      else all_${name}(span, NULL);
  }
]]

local ROW = [[
  {{"${type}", "${op}"}, ${exact}, ${real_bytes},
   &(const ${T}){${neutral}}, &(const ${T}){${identity}}, host_serial_${kernels}, ${grouped}},
]]

---@param value string
---@return string what initialises a constant of that value
local function initialiser(value) return value:match("^ak_make_%w+%((.*)%)$") or value end

---@return string
return function()
  local definitions, rows = {}, {}
  for _, pair in ipairs(type_op_pairs.all) do
    local operator, type = pair.operator, pair.type
    local with = {
      T = type.c, type = type.name, combine = operator.scalar(type),
      exact = tostring(pair.exact), float_sum = tostring(pair.float_sum),
      real_bytes = type.rounds and (type.part or type).size or 0,
      grouped = pair.is_ranked and "NULL" or "grouped_" .. pair.kernels,
      neutral = initialiser(operator.neutral(type)),
      identity = initialiser((operator.identity or operator.neutral)(type)),
    }
    if pair.kernels == pair.name then
      local template = pair.is_recurrence and paired.RECURRENCE or kernel
      table.insert(definitions, (pair.is_ranked and paired.ranked(pair) or fill(template, with, pair)) .. "\n")
      if not pair.is_ranked then table.insert(definitions, fill(grouped, pair, with) .. "\n") end
    end
    table.insert(rows, fill(ROW, with, pair))
  end
  return fill([[
    #define EACH_COLUMN _Pragma("GCC unroll 3") for (int column = 0; column < count; column++)
    #define RESULT(name, base, recent) (bases ? combine_##name(base, recent) : (recent))
    #define NESTED(name, recent) RESULT(name, far[column], RESULT(name, base[column], recent))

    ${definitions}
    const host_serial_kernels host_serial_table[] = {
        ${rows}
        {.key = {0}},
    };
  ]], { definitions = definitions, rows = rows })
end
