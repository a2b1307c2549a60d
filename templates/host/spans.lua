-- The vector kernels of one instruction set: scan, segmented scan, fold and sweep for each operator
-- and type. Every operator that has a vector form commutes, which the fold relies on.
local Vector = require("host.vector")
local catalogue = require("host.catalogue")
local fill = require("text").fill
local join = require("text").join
local outlet = require("host.outlet")
local types = require("types")

local operator = [[
  INLINE ${V} ${op}(${V} a, ${V} b) {
      ${body}
  }
  static const ${T} identity_${name} = ${identity};
  host_serial_kernel host_serial_${name};
]]

local scan = [[
  // Only the last stage depends on the previous vector.
  INLINE void step_${name}(${V} *x, int count, ${V} *carry, bool exclusive) {
      const ${V} identity = splat_${type}(identity_${name});
      ${V} before[${per_line}], total[${per_line}];
      ${stages}
      EACH_VECTOR {
          x[at] = ${op}(*carry, exclusive ? ${shifted} : x[at]);
          *carry = ${op}(*carry, total[at]);
      }
  }

  // The one loop over cache lines, so that a fold groups alike with and without a scan beside it.
  INLINE void pass_${name}(const host_span *scan, const host_span *fold, bool exclusive) {
      const host_span *lead = fold ? fold : scan;
      const ${T} *src = scan ? scan->src : NULL, *folded = fold ? fold->src : NULL;
      uintptr_t ahead = lead->ahead;
      outlet out = outlet_open(scan ? scan->dst : NULL, scan && scan->streaming);
      const size_t end = lead->rows - lead->rows % ${line};
      ${V} carry = splat_${type}(scan ? *(${T} *)scan->carry : 0);
      ${declare_sums}
      const size_t turn = lead->next ? end - HOST_PREFETCH_BYTES / sizeof(${T}) : end;
      for (size_t at = 0, stop = turn; at < end; stop = end, ahead = lead->next - turn * sizeof(${T})) {
          for (; at < stop; at += ${line}) {
              __builtin_prefetch((const void *)(ahead + at * sizeof(${T})));
              if (fold) {
                  ${fold_line}
              }
              if (!scan) continue;
              ${V} x[] = {${scan_line}};
              step_${name}(x, ${per_line}, &carry, exclusive);
              outlet_put(&out, x, ${per_line});
          }
      }
      outlet_close(&out);
      if (fold) {
          ${V} total = splat_${type}(*(${T} *)fold->carry);
          ${join_sums}
          step_${name}(&sum0, 1, &total, false);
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
      outlet out = outlet_open(span->dst, span->streaming);
      const uint8_t *heads = span->heads;
      const size_t end = span->rows - span->rows % ${count};
      const ${T} *ahead = (const ${T} *)span->ahead;
      const bool exclusive = span->exclusive;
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
          if (exclusive) x = ${preceding};
          outlet_put(&out, &x, 1);
          carry = next;
      }
      outlet_close(&out);
      *(${T} *)span->carry = carry[0];
      if (end < span->rows) finish(span, end, sizeof(${T}), host_serial_${name});
  }
]]

local sweep = [[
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

---@param limit integer
---@return integer[] distances 1, 2, 4, ... below the limit
local function doubling(limit)
  local distances = {}
  while 1 << #distances < limit do distances[#distances + 1] = 1 << #distances end
  return distances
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
---@param is_sum boolean
local function describe_scan(v, holes, is_sum)
  local lanes, stages = v.count // v.lane, {}
  local x, before, total = "x[at]", "before[at]", "total[at]"
  local function stage(target, value) stages[#stages + 1] = ("STAGE(%s, %s)"):format(target, value) end
  local function op(a, b) return ("%s(%s, %s)"):format(holes.op, a, b) end

  for _, distance in ipairs(doubling(v.lane)) do stage(x, op(v:shift(x, distance, "identity"), x)) end
  if lanes == 2 and is_sum then -- One more sum costs less than a second crossing of the lanes.
    local upper = ("((%s){%s})"):format(v.unsigned, join(v.count, ", ", function(at) return -(at // v.lane) end))
    stage(total, v:lane_ends(x))
    stage(before, v:swap_lanes(total))
    stage(total, op(total, before))
    stage(before, v:choose(upper, before, "identity"))
    stage(x, op(before, x))
  else
    stage(before, lanes > 1 and v:shift_lanes(v:lane_ends(x), 1, "identity") or "identity")
    for _, distance in ipairs(doubling(lanes - 1)) do
      stage(before, op(v:shift_lanes(before, distance, "identity"), before))
    end
    if lanes > 1 then stage(x, op(before, x)) end
    stage(total, v:last(x))
  end
  holes.stages, holes.shifted = stages, v:shift(x, 1, before)

  local per_line = 64 // v.isa.bytes
  holes.per_line, holes.line = per_line, per_line * v.count
  local function each(template) return repeated(per_line, template, v.count, holes) end
  holes.scan_line = table.concat(each "load_${type}(src + at + ${offset})", ", ")
  holes.declare_sums = each "${V} sum${index} = splat_${type}(identity_${name});"
  holes.fold_line = each "sum${index} = ${op}(sum${index}, load_${type}(folded + at + ${offset}));"
  holes.join_sums = { table.unpack(each "sum0 = ${op}(sum0, sum${index});", 2) }
end

---The holes of the segmented scan, which takes the same steps with a mask beside the values.
---@param v Vector
---@param holes table
local function describe_segmented(v, holes)
  local function choose(mask, yes, no) return v:choose(mask, yes, no) end
  local function add(earlier) return ("%s(%s, x)"):format(holes.op, choose("cut", "identity", earlier)) end
  holes.cut_lanes = {}
  local function step(move)
    table.insert(holes.cut_lanes, ("x = %s;"):format(add(move("x", "identity"))))
    table.insert(holes.cut_lanes, ("cut |= %s;"):format(v.bits(move("cut", "zero"))))
  end
  for _, distance in ipairs(doubling(v.lane)) do
    step(function(value, filler) return v:shift(value, distance, filler) end)
  end
  for _, lanes in ipairs(doubling(v.count // v.lane)) do
    step(function(value, filler) return v:shift_lanes(v:lane_ends(value), lanes, filler) end)
  end
  local lane_before = v.count > v.lane and v:shift_lanes(v:lane_ends("x"), 1, "carry") or "carry"
  holes.seed = choose("head", "init", "identity")
  holes.uncut = add("carry")
  -- Equal to the last of the results, but with no shuffle between one carry and the next.
  holes.next_carry =
    ("%s(%s, %s)"):format(holes.op, choose(v.bits(v:last("cut")), "identity", "carry"), v:last("x"))
  holes.preceding = choose("head", "init", v:shift("x", 1, lane_before))
end

---@param isa Isa
---@param pair Pair
---@return Vector, string? body, string identity
local function vector_form(isa, pair)
  if pair.name == "add_c64" then -- It is moved as one word, and summed as two floats.
    local v = Vector.new(isa, types.u64)
    local sum = v.typed(v.as(types.f32, "a") .. " + " .. v.as(types.f32, "b"))
    return v, ("return %s;"):format(sum), "0x8000000080000000u"
  end
  local v, own = Vector.new(isa, pair.type), pair.operator
  return v, own.vector(pair.type, v), (own.identity or own.neutral)(pair.type)
end

---@param pair Pair
---@param v Vector
---@param body string
---@param identity string
---@return string
local function kernels(pair, v, body, identity)
  local holes = {
    T = v.type.c,
    V = v.c,
    U = v.unsigned,
    type = v.type.name,
    bits = v.type.size * 8,
    count = v.count,
    name = pair.name,
    op = pair.name,
    body = body,
    identity = identity,
  }
  describe_scan(v, holes, pair.op == "add")
  describe_segmented(v, holes)
  holes.restarted = v:choose(("masks_u%d(heads + at)"):format(holes.bits), "init", "before")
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
    local v, body, identity = vector_form(isa, pair)
    if body then
      if pair.kernels == pair.name then table.insert(definitions, kernels(pair, v, body, identity)) end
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

    ${outlet}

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
    outlet = outlet(isa),
    definitions = definitions,
    rows = rows,
  })
end
