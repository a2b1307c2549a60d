-- The ways for a block to scan values in shared memory. None needs a neutral element. Their loops
-- run to a count that is known only at run time: PoCL takes minutes over unrolled barriers.
local warp = require("layers.warp")

local block_scan = {}

local BODIES = {}

BODIES.hillis_steele = [[
  for (int step = 1; step < count; step *= 2) {
      const bool active = thread >= step && thread < count;
      T sum = AK_BLANK;
      if (active) sum = ak_combine(values[thread - step], values[thread]);
      ak_barrier();
      if (active) values[thread] = sum;
      ak_barrier();
  }
]]

BODIES.blelloch = [[
  // Up the tree, each node takes the total of its leaves; down it, all that precedes them.
  int step = 1;
  for (; step < count; step *= 2) {
      const int at = (2 * thread + 2) * step - 1;
      if (at < count) values[at] = ak_combine(values[at - step], values[at]);
      ak_barrier();
  }
  for (step /= 2; step > 0; step /= 2) {
      const int at = (2 * thread + 3) * step - 1;
      if (at < count) values[at] = ak_combine(values[at - step], values[at]);
      ak_barrier();
  }
]]

BODIES.sklansky = [[
  // The upper half of each run takes the last value of the lower half.
  for (int step = 1; step < count; step *= 2) {
      if (thread < count && (thread & step))
          values[thread] = ak_combine(values[(thread & -step) - 1], values[thread]);
      ak_barrier();
  }
]]

BODIES.raking = [[
  // A few threads each rake a run of ${run}, one rakes the runs' ends, and the rest catch up.
  for (int at = thread * ${run} + 1; at < (thread + 1) * ${run} && at < count; at++)
      values[at] = ak_combine(values[at - 1], values[at]);
  ak_barrier();
  for (int at = 2 * ${run} - 1; thread == 0 && at < count; at += ${run})
      values[at] = ak_combine(values[at - ${run}], values[at]);
  ak_barrier();
  if (thread >= ${run} && thread < count && thread % ${run} != ${run} - 1)
      values[thread] = ak_combine(values[thread - thread % ${run} - 1], values[thread]);
  ak_barrier();
]]

BODIES.warp_shuffle = [[
  T sum = AK_BLANK;
  if (thread - ak_lane() < count) {
      if (thread < count) sum = values[thread];
      sum = ak_warp_scan(sum, thread < count ? ak_lane() : -1);
      if (thread < count) values[thread] = sum;
  }
  ak_barrier();
  if (count <= ${lanes}) return;
  const bool active = thread >= ${lanes} && thread < count;
  for (int at = thread - ak_lane() - 1; active && at > 0; at -= ${lanes}) sum = ak_combine(values[at], sum);
  ak_barrier();
  if (active) values[thread] = sum;
  ak_barrier();
]]

block_scan.names = { "hillis_steele", "blelloch", "sklansky", "raking", "warp_shuffle" }

---@param config table
---@param device Device
---@return integer lanes that work as a team under these settings
function block_scan.lanes(config, device)
  return config.block_scan == "warp_shuffle" and warp.lanes(device, config.block_size or 1) or 1
end

---Defines ak_block_scan.
---@param k Kit
---@param name? string its kind, if not the one that the setting block_scan names
function block_scan.install(k, name)
  name = name or BODIES[k.config.block_scan] and k.config.block_scan or "sklansky"
  local lanes, run = block_scan.lanes({ block_scan = name, block_size = k.config.block_size }, k.device), 2
  if lanes > 1 then warp.install(k, lanes) elseif name == "warp_shuffle" then name = "sklansky" end
  while run * run < (k.config.block_size or 1) do run = run * 2 end
  k.define([[
    // Scans `count` values in place, at most one a thread. The whole block calls it, and needs no
    // barrier before or after.
    AK_FUNCTION void ak_block_scan(AK_SHARED T *values, int count) {
        const int thread = ak_thread();
        ak_barrier();
        ${body}
    }
  ]], { body = k.fill(BODIES[name], { lanes = lanes, run = run }) })
end

return block_scan
