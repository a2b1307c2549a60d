-- The vector kernels of one instruction set: scan, segmented scan, fold and sweep for each operator
-- and type. Every operator that has a vector form commutes, which the fold relies on.
local Vector = require("host.vector")
local catalogue = require("host.catalogue")
local fill = require("text").fill

local operator = [[
  INLINE ${V} ${op}(${V} a, ${V} b) { return ${expression}; }
  static const ${T} identity_${name} = ${identity};
  host_serial_kernel host_serial_${name};
]]

local scan = [[
  // Only the last line depends on the previous vector, so vectors overlap in the pipeline.
  INLINE ${V} step_${name}(${V} x, ${V} *carry, bool exclusive) {
      const ${V} identity = splat_${type}(identity_${name});
      ${scan_lanes}
      ${V} before = ${before};
      ${join_lanes}
      ${V} y = ${op}(*carry, exclusive ? ${shifted} : x);
      *carry = ${op}(*carry, ${last});
      return y;
  }

  // The one loop over cache lines, so that a fold groups alike with and without a scan beside it.
  INLINE void pass_${name}(const host_span *scan, const host_span *fold, bool exclusive) {
      const host_span *lead = fold ? fold : scan;
      const ${T} *src = scan ? scan->src : NULL, *folded = fold ? fold->src : NULL;
      const ${T} *ahead = (const ${T} *)lead->ahead;
      ${T} *dst = scan ? scan->dst : NULL;
      const size_t end = lead->rows - lead->rows % ${line};
      const bool streaming = scan && scan->streaming;
      ${V} carry = splat_${type}(scan ? *(${T} *)scan->carry : 0);
      ${declare_sums}
      for (size_t at = 0; at < end; at += ${line}) {
          __builtin_prefetch(ahead + at);
          if (fold) {
              ${fold_line}
          }
          if (!scan) continue;
          ${scan_line}
          if (streaming) {
              ${stream_line}
          } else {
              ${store_line}
          }
      }
      if (fold) {
          ${V} total = splat_${type}(*(${T} *)fold->carry);
          ${join_sums}
          step_${name}(sum0, &total, false);
          *(${T} *)fold->carry = total[0];
          if (end < fold->rows) finish(fold, end, sizeof(${T}), host_serial_${name});
      }
      if (scan) {
          *(${T} *)scan->carry = carry[0];
          if (end < scan->rows) finish(scan, end, sizeof(${T}), host_serial_${name});
      }
  }

  NONNULL static void scan_${name}(const host_span *span) {
      if (span->exclusive) pass_${name}(span, NULL, true);
      else pass_${name}(span, NULL, false);
  }

  NONNULL static void fold_${name}(const host_span *span) { pass_${name}(NULL, span, false); }

  NONNULL static void fused_${name}(const host_span *scan, const host_span *fold) {
      if (scan->exclusive) pass_${name}(scan, fold, true);
      else pass_${name}(scan, fold, false);
  }
]]

local segmented = [[
  // `cut` grows from the heads to mark the elements to which nothing earlier may be added.
  static void segmented_${name}(const host_span *span) {
      const ${T} *src = span->src;
      ${T} *dst = span->dst;
      const uint8_t *heads = span->heads;
      const size_t end = span->rows - span->rows % ${count};
      const ${T} *ahead = (const ${T} *)span->ahead;
      const bool exclusive = span->exclusive, streaming = span->streaming;
      const ${V} identity = splat_${type}(identity_${name}), zero = {0};
      const ${V} init = span->init ? splat_${type}(*(const ${T} *)span->init) : identity;
      ${V} carry = splat_${type}(*(${T} *)span->carry);
      for (size_t at = 0; at < end; at += ${count}) {
          __builtin_prefetch(ahead + at);
          const ${U} head = masks_u${bits}(heads + at);
          ${U} cut = head;
          ${V} x = ${op}(${seed}, load_${type}(src + at));
          ${cut_lanes}
          const ${V} next = ${next_carry};
          x = ${uncut};
          store_${type}(dst + at, exclusive ? ${preceding} : x, streaming);
          carry = next;
      }
      *(${T} *)span->carry = carry[0];
      if (end < span->rows) finish(span, end, sizeof(${T}), host_serial_${name});
  }
]]

local sweep = [[
  // Wide rows go in memory's order. Narrow ones would wait for each carry to be stored and loaded,
  // so they go down the columns with the carry in a register.
  static void sweep_${name}(const host_span *span) {
      const ${T} *src = span->src, *ahead = (const ${T} *)span->ahead;
      ${T} *dst = span->dst, *carry = span->carry;
      const size_t width = span->width, end = span->rows * width, full = width - width % ${count};
      const bool exclusive = span->exclusive, streaming = span->streaming;
      if (width * sizeof(${T}) >= HOST_WIDE_ROW_BYTES) {
          for (size_t row = 0; row < end; row += width)
              for (size_t column = 0, at = row; column < full; column += ${count}, at += ${count}) {
                  __builtin_prefetch(ahead + at);
                  ${V} before = load_${type}(carry + column);
                  ${V} after = ${op}(before, load_${type}(src + at));
                  store_${type}(carry + column, after, false);
                  if (dst) store_${type}(dst + at, exclusive ? before : after, streaming);
              }
      } else {
          for (size_t column = 0; column < full; column += ${count}) {
              ${V} before = load_${type}(carry + column);
              for (size_t at = column; at < end; at += width) {
                  __builtin_prefetch(ahead + at);
                  ${V} after = ${op}(before, load_${type}(src + at));
                  if (dst) store_${type}(dst + at, exclusive ? before : after, false);
                  before = after;
              }
              store_${type}(carry + column, before, false);
          }
      }
      if (full < width) host_serial_${name}(span, full);
  }
]]

---Calls `make` with 1, 2, 4, ... below `limit`, and lists what it returns.
---@param limit integer
---@param make fun(distance: integer): string
---@return string[]
local function doubling(limit, make)
  local lines = {}
  while 1 << #lines < limit do lines[#lines + 1] = make(1 << #lines) end
  return lines
end

---@param count integer
---@param template string  with the holes ${index} and ${offset}
---@param step integer
---@param values table
---@return string[]
local function repeated(count, template, step, values)
  local lines = {}
  for index = 0, count - 1 do
    local own = { index = index, offset = index * step }
    lines[index + 1] = fill(template, setmetatable(own, { __index = values }))
  end
  return lines
end

---The holes of the scan: each lane is scanned, then given the total of the lanes `before` it.
---@param v Vector
---@param holes table
local function describe_scan(v, holes)
  local lanes, op = v.count // v.lane, holes.op
  holes.scan_lanes = doubling(v.lane, function(distance)
    return ("x = %s(%s, x);"):format(op, v:shift("x", distance, "identity"))
  end)
  holes.before = lanes > 1 and v:shift_lanes(v:lane_ends("x"), 1, "identity") or "identity"
  holes.join_lanes = doubling(lanes - 1, function(distance)
    return ("before = %s(%s, before);"):format(op, v:shift_lanes("before", distance, "identity"))
  end)
  if lanes > 1 then table.insert(holes.join_lanes, ("x = %s(before, x);"):format(op)) end
  holes.shifted, holes.last = v:shift("x", 1, "before"), v:last("x")

  local per_line = 64 // v.isa.bytes
  holes.line = per_line * v.count
  local function each(template) return repeated(per_line, template, v.count, holes) end
  holes.scan_line =
    each "${V} y${index} = step_${name}(load_${type}(src + at + ${offset}), &carry, exclusive);"
  holes.stream_line = each "store_${type}(dst + at + ${offset}, y${index}, true);"
  holes.store_line = each "store_${type}(dst + at + ${offset}, y${index}, false);"
  holes.declare_sums = each "${V} sum${index} = splat_${type}(identity_${name});"
  holes.fold_line = each "sum${index} = ${op}(sum${index}, load_${type}(folded + at + ${offset}));"
  holes.join_sums = { table.unpack(each "sum0 = ${op}(sum0, sum${index});", 2) }
end

---The holes of the segmented scan, which takes the same steps with a mask beside the values.
---@param v Vector
---@param holes table
local function describe_segmented(v, holes)
  local function choose(mask, yes, no)
    return v.typed(("SELECT(%s, %s, %s)"):format(mask, v.bits(yes), v.bits(no)))
  end
  local function add(earlier) return ("%s(%s, x)"):format(holes.op, choose("cut", "identity", earlier)) end
  local function step(move)
    return ("x = %s;\ncut |= %s;"):format(add(move("x", "identity")), v.bits(move("cut", "zero")))
  end
  holes.cut_lanes = doubling(v.lane, function(distance)
    return step(function(value, filler) return v:shift(value, distance, filler) end)
  end)
  for _, line in ipairs(doubling(v.count // v.lane, function(lanes)
    return step(function(value, filler) return v:shift_lanes(v:lane_ends(value), lanes, filler) end)
  end)) do
    table.insert(holes.cut_lanes, line)
  end
  local lane_before = v.count > v.lane and v:shift_lanes(v:lane_ends("x"), 1, "carry") or "carry"
  holes.seed = choose("head", "init", "identity")
  holes.uncut = add("carry")
  -- Equal to the last of the results, but with no shuffle between one carry and the next.
  holes.next_carry =
    ("%s(%s, %s)"):format(holes.op, choose(v.bits(v:last("cut")), "identity", "carry"), holes.last)
  holes.preceding = choose("head", "init", v:shift("x", 1, lane_before))
end

---@param pair Pair
---@param v Vector
---@param expression string
---@return string
local function kernels(pair, v, expression)
  local holes = {
    T = pair.type.c,
    V = v.c,
    U = v.unsigned,
    type = pair.type.name,
    bits = pair.type.size * 8,
    count = v.count,
    name = pair.name,
    op = pair.name,
    expression = expression,
    identity = (pair.operator.identity or pair.operator.neutral)(pair.type),
  }
  describe_scan(v, holes)
  describe_segmented(v, holes)
  return fill(table.concat({ operator, scan, segmented, sweep }, "\n"), holes) .. "\n"
end

---Defines masks_uN, which widens bytes of 0 and 1 to elements of no bits and all bits.
---@param v Vector
---@return string
local function masks(v)
  local widen = v.isa.widen and v.type.size > 1 and v.isa.widen(v.type.size * 8, "heads")
  return fill([[
    INLINE ${V} masks_${name}(const uint8_t *heads) {
        ${body}
    }
  ]], {
    V = v.c,
    name = v.type.name,
    body = widen and ("return -%s;"):format(v.typed(widen)) or fill([[
      uint8_t bytes __attribute__((vector_size(${count})));
      memcpy(&bytes, heads, sizeof bytes);
      return -__builtin_convertvector(bytes, ${c});
    ]], v),
  })
end

---@param isa Isa
---@return string
return function(isa)
  local declarations, definitions, rows = {}, {}, {}
  for _, type in ipairs(catalogue.types) do
    if type.kind == "integer" or type.kind == "float" and not type.stored_only then
      local v = Vector.new(isa, type)
      table.insert(declarations, v:declarations())
      if v.c == v.unsigned then table.insert(declarations, masks(v)) end
    end
  end
  for _, pair in ipairs(catalogue.pairs) do
    local v = Vector.new(isa, pair.type)
    local expression = pair.operator.vector(pair.type, v)
    if expression then
      if pair.kernels == pair.name then table.insert(definitions, kernels(pair, v, expression)) end
      table.insert(rows, fill([[
        {"${type.name}", "${op}", &identity_${kernels},
         scan_${kernels}, fold_${kernels}, fused_${kernels}, segmented_${kernels}, sweep_${kernels}},
      ]], pair))
    end
  end
  return fill([[
    ${prelude}
    ${macros}
    #define NONNULL __attribute__((nonnull))

    ${declarations}

    // Leaves the elements of one column from `done` on to the serial kernel.
    __attribute__((noinline))
    static void finish(const host_span *span, size_t done, size_t size, host_serial_kernel *serial) {
        host_span rest = *span;
        rest.rows -= done;
        rest.src = (const char *)rest.src + done * size;
        if (rest.dst) rest.dst = (char *)rest.dst + done * size;
        if (rest.heads) rest.heads += done;
        serial(&rest, 0);
    }

    ${definitions}
    static const host_vector_kernels kernels[] = {
        ${rows}
        {0},
    };

    extern const host_conversion host_conversions_${moves}[];
    extern const host_type host_types_${moves}[];
    host_compact host_compact_${moves};
    host_convert host_stream_${moves};
    const host_isa host_isa_${isa.name} = {
        "${isa.name}", ${isa.bytes}, kernels,
        host_conversions_${moves}, host_types_${moves}, host_compact_${moves}, host_stream_${moves},
    };
  ]], {
    isa = isa,
    moves = isa.moves or isa.name,
    prelude = catalogue.prelude(isa.header),
    macros = Vector.macros(isa),
    declarations = declarations,
    definitions = definitions,
    rows = rows,
  })
end
