-- The vector kernels along one column: scan, fold, and both in one loop. If the operator
-- commutes, a fold may be given a reversed column as it lies in memory.
local Vector = require("host.vector")
local fill = require("text").fill
local fold = require("host.fold")
local join = require("text").join

local SCAN = [[
  // Only the last stage depends on the previous vector.
  INLINE void step_${name}(${V} *x, int count, ${V} *carry, ${V} identity, bool exclusive) {
      ${V} before[${per_line}], total[${per_line}];
      EACH_VECTOR PIN(x[at]); // Or GCC loads it again for each use.
      ${stages}
      EACH_VECTOR {
          x[at] = ${name}(*carry, exclusive ? ${shifted} : x[at]);
          *carry = ${name}(*carry, total[at]);
      }
  }

  INLINE void line_${name}(const ${T} *src, ${V} base __attribute__((unused)), ${V} *carry, ${V} identity,
                           bool exclusive, outlet *out) {
      ${V} x[] = {${scan_line}};
      step_${name}(x, ${per_line}, carry, identity, exclusive);
      ${add_base}
      outlet_put(out, x, ${per_line});
  }

  // The one loop, so that a fold groups alike with and without a scan beside it.
  INLINE void pass_${name}(const host_span *scan, const host_span *fold, bool exclusive, outlet out) {
      const host_span *lead = fold ? fold : scan;
      const ${T} *src = scan ? scan->src : NULL, *folded = fold ? fold->src : NULL;
      const size_t stride = (fold ? ${folding.lines} : 1) * ${line};
      const size_t end = lead->rows - lead->rows % ${line}, strided = end - end % stride;
      const size_t turn = lead->next ? strided - HOST_PREFETCH_BYTES / sizeof(${T}) : strided;
      const ${V} identity = identity_${name}(lead), before = scan ? splat_${type}(*(${T} *)scan->carry) : identity;
      // A float sum is a base and the recent terms, which are `carry` for the scan and `total` for the fold.
      ${V} carry = ${float_sum} ? identity : before, scan_base = before, total = identity, fold_base = identity;
      ${V} sums[] = {${identities}};
      for (size_t at = 0; at < strided;) {
          const uintptr_t ahead = at < turn ? lead->ahead : lead->next - turn * sizeof(${T});
          size_t stop = at < turn ? turn : strided;
          ${settle}
          for (; at < stop; at += stride) {
              if (fold) {
                  ${folding.stride}
              }
              ${unroll}
              for (size_t line = 0; line < stride; line += ${line}) {
                  __builtin_prefetch((const void *)(ahead + (at + line) * sizeof(${T})));
                  if (scan) line_${name}(src + at + line, scan_base, &carry, identity, exclusive, &out);
              }
          }
      }
      // In place the two may be one span, so the fold goes first.
      if (fold) {
          ${folding.rest}
          step_${name}(sums, 1, &total, identity, false);
          ${T} own = (${float_sum} ? ${name}(fold_base, total) : total)[0];
          if (end < fold->rows) finish(fold, &own, end, sizeof(${T}), host_serial_${name});
          *(${T} *)fold->carry = ${name}(splat_${type}(*(${T} *)fold->carry), splat_${type}(own))[0];
      }
      if (scan) {
          @if has_lines_left
          for (size_t at = strided; at < end; at += ${line})
              line_${name}(src + at, scan_base, &carry, identity, exclusive, &out);
          @end
          outlet_close(&out);
          *(${T} *)scan->carry = (${float_sum} ? ${name}(scan_base, carry) : carry)[0];
          if (end < scan->rows) finish(scan, scan->carry, end, sizeof(${T}), host_serial_${name});
      }
  }

  // Sums are so cheap that a test in the loop would show, so each usual way has a copy of it.
  INLINE void either_${name}(const host_span *scan, const host_span *fold) {
      const outlet out = outlet_open(scan->dst, scan->streaming);
      @if has_copies
      if (out.way == CACHED && scan->exclusive) pass_${name}(scan, fold, true, out);
      else if (out.way == CACHED) pass_${name}(scan, fold, false, out);
      else if (out.way == STREAMED && !scan->exclusive) pass_${name}(scan, fold, false, out);
      else
      @end
      pass_${name}(scan, fold, scan->exclusive, out);
  }

  NONNULL static void scan_${name}(const host_span *span) { either_${name}(span, NULL); }

  NONNULL static void fold_${name}(const host_span *span) { pass_${name}(NULL, span, false, (outlet){0}); }

  NONNULL static void fused_${name}(const host_span *scan, const host_span *fold) { either_${name}(scan, fold); }
]]

local SETTLE = [[
  const size_t run = HOST_SETTLE_STEPS * ${count}, due = at - at % run + run;
  if (stop > due) stop = due;
  if (at && at % run == 0) {
      if (fold) {
          step_${name}(sums, 1, &total, identity, false);
          sums[0] = identity;
          settle_vector_${real}((vector_${real} *)&fold_base, (vector_${real} *)&total);
      }
      if (scan) settle_vector_${real}((vector_${real} *)&scan_base, (vector_${real} *)&carry);
  }
]]

---Each lane is scanned, then given the total of the lanes `before` it.
---@param v Vector
---@param names KernelNames
---@return string[] stages which leave x scanned and its `total` in every element
local function scan_stages(v, names)
  local lanes, stages = v.count // v.lane, {}
  local x, before, total = "x[at]", "before[at]", "total[at]"
  local function stage(target, value) stages[#stages + 1] = ("STAGE(%s, %s)"):format(target, value) end
  local function op(a, b) return ("%s(%s, %s)"):format(names.name, a, b) end

  for _, distance in ipairs(Vector.distances(v.lane)) do stage(x, op(v:shift(x, distance, "identity"), x)) end
  if lanes == 2 and names.is_sum then -- One more sum costs less than a second crossing.
    local upper = ("((%s){%s})"):format(v.unsigned, join(v.count, ", ", function(at) return -(at // v.lane) end))
    stage(total, v:lane_ends(x))
    stage(before, v:swap_lanes(total))
    stage(total, op(total, before))
    stage(before, v:choose(upper, before, "identity"))
    stage(x, op(before, x))
  else
    stage(before, lanes > 1 and v:shift_lanes(v:lane_ends(x), 1, "identity") or "identity")
    for _, distance in ipairs(Vector.distances(lanes - 1)) do
      stage(before, op(v:shift_lanes(before, distance, "identity"), before))
    end
    if lanes > 1 then stage(x, op(before, x)) end
    stage(total, v:last(x))
  end
  return stages
end

---@param v Vector
---@param names KernelNames
---@return string
return function(v, names)
  local function each(template)
    return join(names.per_line, ", ", function(index)
      return fill(template, { index = index, offset = index * v.count }, names)
    end)
  end
  return fill(SCAN, {
    has_copies = names.is_sum and not v.isa.is_legacy,
    has_lines_left = not names.exact,
    float_sum = tostring(names.float_sum),
    stages = scan_stages(v, names),
    shifted = v:shift("x[at]", 1, "before[at]"),
    identities = each "identity",
    unroll = names.is_sum and not v.isa.is_legacy and "#pragma GCC unroll 4" or "#pragma GCC unroll 1",
    folding = fold(v, names),
    scan_line = each "load_${type}(src + ${offset})",
    settle = names.float_sum and fill(SETTLE, names),
    add_base = names.float_sum and each "x[${index}] = ${name}(base, x[${index}])" .. ";",
  }, names)
end
