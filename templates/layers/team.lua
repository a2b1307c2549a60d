-- A team is the lanes of a warp, or one thread where there are no shuffles. It covers its span in
-- rounds, each lane taking the next chunk, so that every access of a round is coalesced. Loops skip
-- their last rounds with `continue`: after a `break`, AMD's compiler keeps arrays in memory.
local chunk = require("layers.chunk")
local prefix = require("kit.prefix")
local warp = require("layers.warp")

local team = {}

local TEAM = [[
  // What a thread keeps between the fold and the scan.
  typedef struct {
      bool aligned;
      ak_chunk chunks[${rounds}];
      ${own_heads}
      ${own_kept}
  } ak_share;

  AK_FUNCTION T ak_fold_rounds(ak_share *share, ak_views *io, int64_t first, int count, bool aligned) {
      ${lane}
      // Every load is issued before the first is used.
      ${unroll}
      for (int round = 0; round < ${rounds}; round++) {
          const int at = ${at};
          if (round * ${round_items} >= count) continue;
          share->chunks[round] = ak_load_chunk(io, first + at, count - at, aligned);
          ${load_heads}
      }
      T total = AK_BLANK;
      ${unroll}
      for (int round = 0; round < ${rounds}; round++) {
          const int at = ${at};
          @if is_alone
          if (at < count) total = ak_fold_chunk(io, ${chunk}first + at, count - at, total, round > 0);
          @else
          const int remaining = count - round * ${round_items};
          if (remaining <= 0) continue;
          T sum = AK_BLANK;
          if (at < count) sum = ak_fold_chunk(io, ${chunk}first + at, count - at, sum, false);
          @if nests
          share->kept[round] = sum;
          @end
          sum = ak_warp_scan(sum, at < count ? lane : -1);
          @if not nests
          T before = ak_shuffle_up(sum, 1);
          if (round > 0 && at < count) before = lane == 0 ? total : ak_combine(total, before);
          share->kept[round] = before;
          @end
          sum = ak_shuffle(sum, remaining >= ${round_items} ? ${last_lane} : (remaining - 1) / ${width});
          total = round == 0 ? sum : ak_combine(total, sum);
          @end
      }
      return total;
  }

  AK_FUNCTION void ak_scan_rounds(ak_share *share, ak_views *io, int64_t first, int count, bool aligned,
                                  ak_prefix prefix) {
      ${lane}
      prefix = ak_enter_last(prefix);
      ${unroll}
      for (int round = 0; round < ${rounds}; round++) {
          const int at = ${at};
          @if is_alone
          if (at < count) prefix = ak_scan_chunk(io, ${chunk}first + at, count - at, aligned, prefix);
          @elif nests
          // Scanning the lanes again is cheaper than keeping all their levels in registers.
          if (round * ${round_items} >= count) continue;
          T levels[${steps}];
          const T sum = ak_warp_levels(levels, share->kept[round], at < count ? lane : -1);
          ak_prefix own = prefix;
          #pragma unroll
          for (int step = ${steps} - 1; step >= 0; step--) own = ak_nest(own, levels[step]);
          if (at < count) ak_scan_chunk(io, ${chunk}first + at, count - at, aligned, ak_enter_last(own));
          if ((round + 1) * ${round_items} < count) prefix = ak_extended(prefix, true, ak_shuffle(sum, ${last_lane}));
          @else
          if (at >= count) continue;
          const T before = ak_enter(prefix, first > 0, share->kept[round], round > 0 || lane > 0);
          ak_scan_chunk(io, ${chunk}first + at, count - at, aligned, before);
          @end
      }
  }

  // A full, aligned span gets a copy of the code in which every test is a constant.
  AK_FUNCTION T ak_team_fold(ak_share *share, ak_views *io, int64_t first, int count) {
      share->aligned = ak_is_aligned(io, first);
      if (count >= ${span} && share->aligned) return ak_fold_rounds(share, io, first, ${span}, true);
      return ak_fold_rounds(share, io, first, count, share->aligned);
  }

  AK_FUNCTION void ak_team_scan(ak_share *share, ak_views *io, int64_t first, int count, ak_prefix prefix) {
      if (count >= ${span} && share->aligned) ak_scan_rounds(share, io, first, ${span}, true, prefix);
      else ak_scan_rounds(share, io, first, count, share->aligned, prefix);
  }
]]

---@param lanes integer
---@return string expression for the thread's team within its block
function team.number(lanes)
  return lanes > 1 and ("(int)((uint32_t)ak_thread() / %d)"):format(lanes) or "ak_thread()"
end

---@param lanes integer
---@return string guard that leaves the statement after it to one lane of each team
function team.leader(lanes) return lanes > 1 and ("if ((ak_thread() & %d) == 0) "):format(lanes - 1) or "" end

---Defines ak_share, which is what one lane keeps between ak_team_fold and ak_team_scan. Both take
---the team's `count` elements from `first` on.
---@param k Kit
---@param lanes integer
---@param items integer of each lane
function team.install(k, lanes, items)
  local problem = k.problem
  local width = chunk.width(problem, items)
  chunk.install(k, width)
  if lanes > 1 then warp.install(k, lanes) end
  prefix.reserve(k, lanes > 1 and 2 + warp.steps(lanes) or 1)

  local rounds, index = items // width, lanes > 1 and ("round * %d + lane"):format(lanes) or "round"
  k.define(TEAM, {
    width = width, rounds = rounds, round_items = lanes * width, span = lanes * items,
    lane = lanes > 1 and "const int lane = ak_lane();", last_lane = lanes - 1, steps = warp.steps(lanes),
    is_alone = lanes == 1, nests = problem.nests,
    at = (lanes > 1 and "(" .. index .. ")" or index) .. (width > 1 and " * " .. width or ""),
    -- Registers can only be indexed by constants; on a CPU, unrolling buys nothing but compile time.
    unroll = k.device.kind == "gpu" and items * problem.acc.size <= 1024 and problem.acc.size <= 64
        and "#pragma unroll" or "#pragma unroll 1",
    chunk = "share->chunks[round], " .. (problem.segmented and "share->heads[round], " or ""),
    own_heads = problem.segmented and ("uint32_t heads[%d];"):format(rounds),
    own_kept = lanes > 1 and ("T kept[%d]; // %s"):format(rounds,
      problem.nests and "Each chunk's total." or "All that precedes each chunk in the span."),
    load_heads = problem.segmented and "share->heads[round] = ak_load_heads(io, first + at, count - at);",
  })
end

return team
