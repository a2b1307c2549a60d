-- The ways for a block to scan values in shared memory. None needs a neutral element. Their loops
-- run to a count that is known only at run time: PoCL takes minutes over unrolled barriers.
local prefix = require("kit.prefix")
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

local TOTALS = [[
  // Takes each team's total, and gives all of theirs. The whole block calls it.
  AK_FUNCTION T ak_join_teams(AK_SHARED T *totals, int teams) {
      ak_block_scan(totals, teams);
      return totals[teams - 1];
  }

  #define ak_enter_team(prefix, has_prefix, totals, team) ak_enter(prefix, has_prefix, (totals)[(team) - 1], (team) > 0)
]]

-- Two levels cost each element less than those of a tree would.
local NESTED_TOTALS = [[
  AK_FUNCTION T ak_runs_before(AK_SHARED const T *totals, int team) {
      T sum = ak_identity();
      #pragma unroll
      for (int end = ${run}; end < ${teams}; end += ${run})
          if (end <= team) sum = ak_combine(sum, totals[end - 1]);
      return sum;
  }

  // Takes each team's total, and gives all of theirs. The whole block calls it, and a few threads scan a run each.
  AK_FUNCTION T ak_join_teams(AK_SHARED T *totals, int teams) {
      const int start = ak_thread() * ${run};
      ak_barrier();
      if (start < teams) {
          T sum = totals[start];
          #pragma unroll
          for (int at = 1; at < ${run}; at++)
              if (start + at < teams) totals[start + at] = sum = ak_combine(sum, totals[start + at]);
      }
      ak_barrier();
      return ak_combine(ak_runs_before(totals, teams - 1), totals[teams - 1]);
  }

  AK_FUNCTION ak_prefix ak_enter_team(ak_prefix prefix, bool has_prefix, AK_SHARED const T *totals, int team) {
      return ak_enter(ak_nest(prefix, ak_runs_before(totals, team)), true, totals[team - 1], team % ${run} > 0);
  }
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

---Defines ak_join_teams, and ak_enter_team, which goes on from what that leaves in the totals.
---@param k Kit
---@param teams integer in a block
function block_scan.install_teams(k, teams)
  local run = math.min(teams, teams > 256 and 32 or 16)
  prefix.reserve(k, 2)
  k.define(k.problem.nests and NESTED_TOTALS or TOTALS, { teams = teams, run = run })
end

return block_scan
