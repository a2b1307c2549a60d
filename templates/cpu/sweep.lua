-- A CPU's walker for slices that interleave in memory. A thread sweeps over the rows of a band of
-- items_per_thread neighbouring slices, with a running value for each, so every access is contiguous.
local accumulator = require("kit.accumulator")
local hints = require("cpu.hints")
local pack = require("cpu.pack")
local rows = require("cpu.sweep_rows")
local sizes = require("sizes")
local sweep_packs = require("cpu.sweep_packs")
local views = require("kit.views")

local BAND = [[
  const int64_t columns = ${columns}, bands = (columns + ${band} - 1) / ${band};
  const int64_t band = group * ${threads} + ak_thread(), column = band % bands * ${band};
  const int64_t slice = band / bands * columns + column;
  if (slice >= io->slices) return;
  ak_views leftmost = ak_slice(io, slice);
  T running[${room}] __attribute__((aligned(128)));
  ${bases}
  ${outers}
  ${stage}
  ${rows}
]]

local COLUMNS = [[
  @if has_base
  // Each part of the accumulators has a row of its own, so that columns can go in vectors.
  #define ak_column(j) ((ak_accumulator){running[j], bases[j]})

  #define ak_set_column(j, sum) { const ak_accumulator both = (sum); bases[j] = both.base; running[j] = both.recent; }
  @else
  #define ak_column(j) running[j]

  #define ak_set_column(j, sum) running[j] = (sum)
  @end

  @if has_outers
  #define ak_shown(j) ak_combine(outers[j], ak_accumulated(ak_column(j)))
  @else
  #define ak_shown(j) ak_accumulated(ak_column(j))
  @end
]]

local OPEN = [[
  @if nests
  // As the packs begin, since a part may be folded in one way and scanned in the other.
  ak_set_column(j, ak_accumulator_of(first == 0 ? ak_opening(&one) : ak_identity()));
  ${outer}
  @elif prefix
  // With no identity to begin from, the first row is a case of its own.
  const T before = ${prefix}, item = ak_load(&one, first);
  const T after = first > 0 ? ak_combine(before, item) : item;
  ak_put(&one, first, before, after);
  ak_set_column(j, ak_accumulator_of(after));
  @else
  ak_set_column(j, ak_accumulator_of(ak_load(&one, first)));
  @end
]]

local ONE_BY_ONE = [[
  ${open}
  int64_t k = first${plus_one};
  @if in_fours
  for (; k + 4 <= end; k += 4) {
      ${prefetches}
      ${settle_fours}
      ${in_fours}
  }
  @end
  ${rows}
]]

-- A narrow fold is bound by the operator's latency, unless it takes several rows at a time.
local FOUR_ROWS = [[
  const T ab = ak_combine(ak_element(&one, k), ak_element(&one, k + 1));
  const T cd = ak_combine(ak_element(&one, k + 2), ak_element(&one, k + 3));
  ak_set_column(j, ak_accumulate(ak_column(j), ak_combine(ab, cd)));
]]

local EITHER = [[
  if (width >= ${lanes}) {
      ${in_packs}
  } else {
      ${one_by_one}
  }
]]

local STEP = [[
  const T before = ak_shown(j);
  ak_set_column(j, ak_accumulate(ak_column(j), ak_element(&one, k)));
  const T after = ak_shown(j);
  ${put}
]]

---A narrow band keeps its running values in registers.
---@param k Kit
---@return boolean
local function is_narrow(k) return hints.unrolls(k.config.items_per_thread, k.problem.acc) end

---Runs statements for each column `j` of the band, whose views are `one`.
---@param k Kit
---@param statements string
---@return string
local function each_column(k, statements)
  return k.fill([[
    ${unroll}
    for (int j = 0; j < width; j++) {
        ak_views one = ak_beside(&leftmost, j);
        ${statements}
    }
  ]], { statements = statements, unroll = is_narrow(k) and "#pragma unroll" })
end

local SETTLE = "ak_set_column(j, ak_settle(ak_column(j)));"

---@param k Kit
---@param pass Pass
---@return string
local function one_by_one(k, pass)
  local narrow, is_staged = is_narrow(k), rows.outlet(k, pass)
  local prefetches = narrow and hints.prefetch(k, { io = "&leftmost", dense = "dense_across",
    backward = k.problem.reverse, outputs = pass.scans and not is_staged }, 1) or {}
  local put = is_staged and ("staged[j] = ak_output(&one, k, %s);"):format(k.result("false", "ak_is_head(&one, k)"))
      or pass.scans and "ak_put(&one, k, before, after);"
  local row = k.fill("${prefetches}\n${columns}",
    { prefetches = prefetches, columns = each_column(k, k.fill(STEP, { put = put })) })
  local nests = k.problem.nests
  local open = k.fill(OPEN,
    { nests = nests, outer = rows.set_outer(k, pass, "j"), prefix = pass.scans and pass.prefix("slice + j") })
  return k.fill(ONE_BY_ONE, {
    open = each_column(k, open), plus_one = not nests and " + 1", prefetches = prefetches,
    in_fours = narrow and not (pass.scans or nests or k.problem.in_sequence) and each_column(k, k.fill(FOUR_ROWS)),
    settle_fours = accumulator.when_due(k, 4, 4, each_column(k, SETTLE)),
    rows = rows.each(k, pass, each_column(k, SETTLE), row),
  })
end

---@param k Kit
---@return Walker
return function(k)
  local problem, band, threads = k.problem, k.config.items_per_thread, k.config.block_size
  local packed = not is_narrow(k) and sweep_packs.install(k)
  local lanes = packed and pack.lanes(packed) or 1
  local room = sizes.cdiv(band, lanes) * lanes
  local has_base = accumulator.compensates(problem)
  k.define(COLUMNS, { has_base = has_base, has_outers = rows.has_outers(k) })
  local last = problem.outer_rank - 1
  local columns = sizes.max(last > 0 and problem.extents[last] or problem.slices, 1)
  return {
    groups = sizes.cdiv(problem.slices // columns * sizes.cdiv(columns, band), threads),
    body = function(pass)
      local staging, in_packs = rows.outlet(k, pass), packed and sweep_packs.body(k, packed, pass, room)
      local swept = k.fill("${rows}\n${close}", {
        rows = in_packs and k.fill(EITHER, { lanes = lanes, in_packs = in_packs, one_by_one = one_by_one(k, pass) })
            or one_by_one(k, pass),
        close = not pass.scans and each_column(k, pass.deliver("&one", "slice + j", "ak_accumulated(ak_column(j))"))
            or k.has_total
            and each_column(k, "if (end == io->length) ak_store_total(&one, ak_shown(j));"),
      })
      local width = ("ak_min(columns - column, %d)"):format(band)
      return k.fill(BAND, { columns = views.columns(problem), band = band, threads = threads,
        room = room, stage = staging and staging.stage,
        bases = has_base and ("%s bases[%d] __attribute__((aligned(128)));"):format(k.value, room),
        outers = rows.has_outers(k) and ("T outers[%d] __attribute__((aligned(128)));"):format(room),
        rows = hints.for_each_count("width", width, band, problem.acc, swept) })
    end,
  }
end
