-- The vector kernels along one column: scan, fold, and both in one loop. Every operator that has a
-- vector form commutes, which the fold relies on.
local Vector = require("host.vector")
local fill = require("text").fill
local join = require("text").join

local SCAN = [[
  // Only the last stage depends on the previous vector.
  INLINE void step_${name}(${V} *x, int count, ${V} *carry, bool exclusive) {
      const ${V} identity = splat_${type}(identity_${name});
      ${V} before[${per_line}], total[${per_line}];
      EACH_VECTOR PIN(x[at]); // Or GCC loads it again for each use.
      ${stages}
      EACH_VECTOR {
          x[at] = ${name}(*carry, exclusive ? ${shifted} : x[at]);
          *carry = ${name}(*carry, total[at]);
      }
  }

  // The one loop over cache lines, so that a fold groups alike with and without a scan beside it.
  INLINE void pass_${name}(const host_span *scan, const host_span *fold, bool exclusive, outlet out) {
      const host_span *lead = fold ? fold : scan;
      const ${T} *src = scan ? scan->src : NULL, *folded = fold ? fold->src : NULL;
      uintptr_t ahead = lead->ahead;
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

  // Sums are so cheap that a test in the loop would show, so each usual way has a copy of it.
  INLINE void either_${name}(const host_span *scan, const host_span *fold, bool exclusive) {
      const outlet out = outlet_open(scan->dst, scan->streaming);
      if (${is_sum} && out.way == CACHED) pass_${name}(scan, fold, exclusive, out);
      else if (${is_sum} && out.way == STREAMED) pass_${name}(scan, fold, exclusive, out);
      else pass_${name}(scan, fold, exclusive, out);
  }

  NONNULL static void scan_${name}(const host_span *span) {
      if (span->exclusive) either_${name}(span, NULL, true);
      else either_${name}(span, NULL, false);
  }

  NONNULL static void fold_${name}(const host_span *span) { pass_${name}(NULL, span, false, (outlet){0}); }

  NONNULL static void fused_${name}(const host_span *scan, const host_span *fold) {
      if (scan->exclusive) either_${name}(scan, fold, true);
      else either_${name}(scan, fold, false);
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
  local per_line = names.per_line
  local function each(template, separator)
    return join(per_line, separator or "\n", function(index)
      return fill(template, { index = index, offset = index * v.count }, names)
    end)
  end
  return fill(SCAN, {
    is_sum = tostring(names.is_sum),
    stages = scan_stages(v, names),
    shifted = v:shift("x[at]", 1, "before[at]"),
    scan_line = each("load_${type}(src + at + ${offset})", ", "),
    declare_sums = each "${V} sum${index} = splat_${type}(identity_${name});",
    fold_line = each "sum${index} = ${name}(sum${index}, load_${type}(folded + at + ${offset}));",
    join_sums = join(per_line - 1, "\n", function(index)
      return ("sum0 = %s(sum0, sum%d);"):format(names.name, index + 1)
    end),
  }, names)
end
