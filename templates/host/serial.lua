-- Kernels that take one element at a time: for operators with no vector form, and for the columns
-- that do not fill a vector.
local catalogue = require("host.catalogue")
local fill = require("text").fill

local kernel = [[
  ${combine}

  void host_serial_${name}(const host_span *span, size_t first) {
      const ${T} *src = span->src, *init = span->init;
      ${T} *dst = span->dst, *carry = span->carry;
      const uint8_t *heads = span->heads;
      const size_t width = span->width, end = span->rows * width;
      const bool exclusive = span->exclusive;
      size_t column = first;

      // Two columns at a time hide each other's latency.
      for (; !heads && column + 2 <= width; column += 2) {
          ${T} left = carry[column], right = carry[column + 1];
          for (size_t at = column; at < end; at += width) {
              ${T} next_left = combine_${name}(left, src[at]);
              ${T} next_right = combine_${name}(right, src[at + 1]);
              if (dst && exclusive) dst[at] = left, dst[at + 1] = right;
              else if (dst) dst[at] = next_left, dst[at + 1] = next_right;
              left = next_left, right = next_right;
          }
          carry[column] = left, carry[column + 1] = right;
      }
      for (; column < width; column++) {
          ${T} before = carry[column];
          for (size_t at = column; at < end; at += width) {
              bool restarts = heads && heads[at];
              if (restarts && init) before = *init;
              ${T} after = restarts && !init ? src[at] : combine_${name}(before, src[at]);
              if (dst && exclusive) dst[at] = before;
              else if (dst) dst[at] = after;
              before = after;
          }
          carry[column] = before;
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

    ${definitions}
    const host_serial_kernels host_serial_table[] = {
        ${rows}
        {0},
    };
  ]], { prelude = catalogue.prelude(), definitions = definitions, rows = rows })
end
