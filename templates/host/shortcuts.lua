-- The usual scans whose pace the arithmetic sets. The tests in a kernel's loop would show in those, so each gets
-- a copy of the loop in which the compiler knows their outcome. Every copy lengthens the build.
local fill = require("text").fill

---By kernel: how the source is read and the results are written, the outlet's way, and whether a fold goes along.
local PASSES = {
  add_u32 = { "AS_IS AS_IS CACHED alone", "AS_IS AS_IS CACHED folds", "U8 AS_IS STREAMED folds" },
  add_u64 = { "AS_IS AS_IS CACHED alone", "AS_IS AS_IS STREAMED folds", "BOOL AS_IS STREAMED folds",
    "I32 AS_IS STREAMED folds" },
  add_f32 = { "AS_IS AS_IS CACHED alone", "AS_IS AS_IS CACHED folds", "AS_IS AS_IS STREAMED folds",
    "F16 AS_IS STREAMED folds", "F16 F16 STREAMED folds", "BF16 BF16 STREAMED folds", "BF16 BF16 STREAMED alone" },
  add_f64 = { "AS_IS AS_IS CACHED alone", "AS_IS AS_IS STREAMED folds", "F32 AS_IS STREAMED folds" },
  mul_u64 = { "AS_IS AS_IS STREAMED folds" },
  mul_c64 = { "AS_IS AS_IS STREAMED folds" },
  min_i32 = { "AS_IS AS_IS CACHED alone" },
  max_i32 = { "AS_IS AS_IS CACHED alone" },
  min_f32 = { "AS_IS AS_IS CACHED alone" },
  max_f32 = { "AS_IS AS_IS CACHED alone" },
}

local SEGMENTS = { add_f32 = { "AS_IS AS_IS STREAMED" }, add_f64 = { "AS_IS AS_IS CACHED" } }

local SWEEPS = { add_f32 = { "F16 F16 STREAMED", "BF16 BF16 STREAMED" } }

local PASS = [[
  if (scans && !!folds == ${folds} && at && at < end && !scan.exclusive && !s.ahead.other_pace && s.out.way == ${way} &&
      scan.src.access == HOST_${src} && fold.src.access == HOST_${src} && scan.dst_access == HOST_${dst})
      steps_${name}(&s, &scan, &fold, at, stop, ${folds}, true, true);
  else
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
      local src, dst, way, company = case:match("(%S+) (%S+) (%S+) ?(%S*)")
      branches[index] = fill(template, names, { src = src, dst = dst, way = way, folds = tostring(company == "folds") })
    end
    return branches
  end
end

return {
  of_pass = branches_of(PASS, PASSES),
  of_segments = branches_of(SEGMENT, SEGMENTS),
  of_sweep = branches_of(SWEEP, SWEEPS),
}
