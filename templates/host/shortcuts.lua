-- The usual scans whose pace the arithmetic sets. The tests in a kernel's loop would show in those, so each gets
-- a copy of the loop in which the compiler knows their outcome. Every copy lengthens the build.
local fill = require("text").fill

---By kernel: how the source is read and the results are written, the outlet's way, and what the loop does.
local PASSES = {
  add_u32 = { "AS_IS AS_IS CACHED scan", "AS_IS AS_IS CACHED fold", "AS_IS AS_IS CACHED both",
    "AS_IS AS_IS STREAMED both", "AS_IS AS_IS SKEWED both", "U8 AS_IS STREAMED both" },
  add_u64 = { "AS_IS AS_IS CACHED scan", "AS_IS AS_IS CACHED fold", "AS_IS AS_IS STREAMED both",
    "AS_IS AS_IS SKEWED both", "BOOL AS_IS STREAMED both", "I32 AS_IS STREAMED both" },
  add_f32 = { "AS_IS AS_IS CACHED scan", "AS_IS AS_IS CACHED fold", "AS_IS AS_IS CACHED both",
    "AS_IS AS_IS STREAMED both", "F16 AS_IS STREAMED both", "F16 F16 STREAMED both", "BF16 BF16 STREAMED both",
    "BF16 BF16 STREAMED scan", "AS_IS AS_IS SKEWED both" },
  add_f64 = { "AS_IS AS_IS CACHED scan", "AS_IS AS_IS CACHED fold", "AS_IS AS_IS STREAMED both",
    "AS_IS AS_IS SKEWED both", "F32 AS_IS STREAMED both" },
  mul_u64 = { "AS_IS AS_IS STREAMED both" },
  mul_f64 = { "F32 F32 STREAMED both", "F32 F32 CACHED scan", "F32 AS_IS CACHED fold" },
  min_i32 = { "AS_IS AS_IS CACHED scan" },
  max_i32 = { "AS_IS AS_IS CACHED scan" },
  min_f32 = { "AS_IS AS_IS CACHED scan", "F16 F16 STREAMED both", "BF16 BF16 STREAMED both" },
  max_f32 = { "AS_IS AS_IS CACHED scan", "F16 F16 STREAMED both", "BF16 BF16 STREAMED both" },
}

local SEGMENTS = { add_f32 = { "AS_IS AS_IS STREAMED" }, add_f64 = { "AS_IS AS_IS CACHED" } }

local SWEEPS = { add_f32 = { "F16 F16 STREAMED", "BF16 BF16 STREAMED" } }

local PASS = [[
  if (scan.src.access == HOST_${src} && scan.dst_access == HOST_${dst} && s.out.way == ${way} && !scan.exclusive &&
      fold.src.access == HOST_${src} && !s.ahead.other_pace && !!scans == ${scans} && !!folds == ${folds} &&
      at && at < end) {
      steps_${name}(&s, &scan, &fold, at, stop, ${folds}, ${scans}, ${scans});
      continue;
  }
]]

local SEGMENT = [[
  if (span.src.access == HOST_${src} && span.dst_access == HOST_${dst} && out.way == ${way} && !span.exclusive &&
      !span.init)
      return segments_${name}(span, ahead, out);
]]

local SWEEP = [[
  if (span.src.access == HOST_${src} && span.dst_access == HOST_${dst} && out.way == ${way} && !span.exclusive &&
      span.dst && !span.heads && !ahead.other_pace)
      return sweep_rows_${name}(&span, ahead, out, identity);
]]

---@param template string
---@param cases table<string, string[]>
---@return fun(v: Vector, names: KernelNames): string[] branches to go before the general loop
local function branches_of(template, cases)
  return function(v, names)
    local branches = {}
    for index, case in ipairs(v.isa.widen and cases[names.name] or {}) do
      local src, dst, way, work = case:match("(%S+) (%S+) (%S+) ?(%S*)")
      branches[index] = fill(template, names,
        { src = src, dst = dst, way = way, scans = tostring(work ~= "fold"), folds = tostring(work ~= "scan") })
    end
    return branches
  end
end

return {
  of_pass = branches_of(PASS, PASSES),
  of_segments = branches_of(SEGMENT, SEGMENTS),
  of_sweep = branches_of(SWEEP, SWEEPS),
}
