-- A CPU's walker for slices that interleave in memory. A thread sweeps over the rows of a band of
-- items_per_thread neighbouring slices, with a running value for each, so every access is contiguous.
local accumulator = require("kit.accumulator")
local extend = require("parameters").extend
local hints = require("cpu.hints")
local layout = require("cpu.pack_layout")
local members = require("cpu.members")
local operators = require("operators")
local outlet = require("cpu.outlet")
local pack = require("cpu.pack")
local row_of = require("cpu.sweep_row")
local sizes = require("sizes")
local views = require("kit.views")

---What one pass over a band is made of.
---@class Band
---@field lanes integer         columns that go as a vector
---@field packed Kit            whose packs have so many
---@field arrays string         the names of those that hold the states
---@field has_outer boolean
---@field has_identity boolean  otherwise the first element is a case of its own
---@field has_results boolean   a row's outputs lie side by side, at `results`
---@field outlet table|false    as outlet.install gives it, if `results` is in a stage
---@field unit integer|false    the alignment at which a row streams by itself, where `is_direct`
---@field unroll string|false   for a narrow band, whose states stay in registers

local COLUMN = [[
  @if has_outer
  // The parts of a column nest, so what precedes this one is kept apart.
  typedef struct { ak_accumulator own; T outer; } ak_column;

  #define ak_shown(state) ak_combine((state).outer, ak_accumulated((state).own))
  @else
  typedef struct { ak_accumulator own; } ak_column;

  #define ak_shown(state) ak_accumulated((state).own)
  @end

  AK_FUNCTION ak_column ak_get_column(int64_t j, ${parameters}) {
      ak_column state = AK_BLANK;
      ${read}
      return state;
  }

  AK_FUNCTION void ak_set_column(int64_t j, ak_column state, ${parameters}) {
      ${write}
  }

  // Without an identity these may be blank, and are then never combined.
  AK_FUNCTION T ak_identity(void) { return (T)${identity}; }

  AK_FUNCTION T ak_opening(ak_views *io) { return ${opening}; }
]]

local BAND = [[
  const int64_t columns = ${columns}, bands = (columns + ${band} - 1) / ${band};
  const int64_t band = group * ${threads} + ak_thread(), column = band % bands * ${band};
  const int64_t slice = band / bands * columns + column;
  if (slice >= io->slices) return;
  ak_views leftmost = ak_slice(io, slice);
  ${states}
  ${stage}
  ${sweep}
]]

local SWEEP = [[
  // The last vector may overlap the one before it. Its states are moved up, to come after all the others.
  const int64_t overlap = width > ${lanes} ? -width & (${lanes} - 1) : 0, whole = width + overlap - ${lanes};
  const int64_t rows_ahead = 1 + ${ahead} / (int)width;
  ${open}
  for (int64_t j = whole + ${lanes} - 1; overlap && j >= whole; j--)
      ak_set_column(j, ak_get_column(j - overlap, ${arrays}), ${arrays});
  @if outlet
  const int64_t batch = ak_dst_at(io, 1) - ak_dst_at(io, 0) == width ? ${outlet.rows} : 1;
  for (int64_t k = first; k < end;) {
      AK_GLOBAL ${c} *const to = ak_dst_at(&leftmost, k);
      ${c} *results = stage;
      // A wide row of whole cache lines needs no stage, and is written while it is read.
      const bool is_direct = ${is_direct};
      ${rebase}
      for (const int64_t stop = ak_min((k | (batch - 1)) + 1, end); k < stop; k++, results += width) {
          ${row}
      }
      if (!is_direct) ak_pour(io, to, stage, (int)(results - stage));
  }
  @else
  for (int64_t k = first; k < end; k++) {
      @if four_rows
      // A narrow fold is bound by the operator's latency, unless it takes several rows at a time.
      for (; k > first && k + 4 <= end; k += 4) {
          ${prefetches}
          ${rebase_fours}
          ${four_rows}
      }
      if (k == end) break;
      @end
      @if has_results
      AK_GLOBAL ${c} *const results = ak_dst_at(&leftmost, k);
      @end
      ${rebase}
      ${row}
  }
  @end
  for (int64_t j = whole; overlap && j < width; j++)
      ak_set_column(j, ak_get_column(j + overlap, ${arrays}), ${arrays});
  ${close}
]]

local EACH_COLUMN = [[
  ${unroll}
  for (int64_t j = 0; j < ${count}; j++) {
      ak_views one = ak_beside(&leftmost, j);
      ak_column state = ${state};
      ${statements}
      ak_set_column(j, state, ${arrays});
  }
]]

local FOUR_ROWS = [[
  const T ab = ak_combine(ak_element(&one, k), ak_element(&one, k + 1));
  const T cd = ak_combine(ak_element(&one, k + 2), ak_element(&one, k + 3));
  state.own = ak_accumulate(state.own, ak_combine(ab, cd));
]]

---Defines ak_column, which is what a band keeps for each.
---@param k Kit
---@param lanes integer
---@return table holes
local function define_columns(k, lanes)
  local problem, has_outer = k.problem, k.problem.nests and k.config.strategy == "split"
  local built_in = pack.lanes(k) > 1 and operators[problem.op.name] -- Those that have packs have an identity.
  local parts = { own = accumulator.type(problem), outer = has_outer and problem.acc or nil }
  local state = extend(parts.own, { c = "ak_column", members = parts })
  local states = members.arrays(state, sizes.cdiv(k.config.items_per_thread, lanes) * lanes)
  local holes = extend(states, { has_outer = has_outer, has_identity = problem.nests or built_in and true or false,
    parameters = table.concat(states.parameters, ",\n    "), arrays = table.concat(states.names, ", ") })
  k.define(COLUMN, holes, {
    identity = built_in and ("{%s}"):format((built_in.identity or built_in.neutral)(problem.value)) or "AK_BLANK",
    opening = k.opening and (problem.segmented and "(T){%s}" or "%s"):format(k.opening) or "ak_identity()",
  })
  return holes
end

---@param k Kit
---@param pass Pass
---@param band Band
---@return string statements that take all rows, given the band's `width`
local function sweep(k, pass, band)
  local problem = k.problem
  local function each_column(statements, count, state)
    return k.fill(EACH_COLUMN, band, { statements = statements, count = count or "width",
      state = state or ("ak_get_column(j, %s)"):format(band.arrays) })
  end
  local before = pass.scans and pass.prefix("slice + j") or "ak_identity()"
  local open = ("{ak_accumulator_of(first > 0 ? %s : ak_opening(&one))%s}"):format(
    problem.nests and "ak_identity()" or before,
    band.has_outer and (", first > 0 ? %s : ak_identity()"):format(before) or "")
  local rebasing = each_column("state.own = ak_rebase(state.own);", "width + overlap")
  local in_fours = band.unroll and not (pass.scans or problem.nests or problem.in_sequence)
  return k.fill(SWEEP, band, {
    ahead = 1024 // problem.src.size, open = each_column(false, "width", open), row = row_of(k, pass, band),
    rebase = accumulator.when_due(k, 1, 1, rebasing), rebase_fours = accumulator.when_due(k, 4, 4, rebasing),
    is_direct = band.unit and ("batch == 1 && ak_may_stream(io, to, %d) && width * %d %% %d == 0"):format(band.unit,
      problem.dst.size, band.unit) or "false",
    four_rows = in_fours and each_column(k.fill(FOUR_ROWS)),
    close = not pass.scans and each_column(pass.deliver("&one", "slice + j", "ak_accumulated(state.own)"))
        or k.has_total and each_column("if (end == io->length) ak_store_total(&one, ak_shown(state));"),
  })
end

---@param k Kit
---@return Walker
return function(k)
  local problem, items, threads = k.problem, k.config.items_per_thread, k.config.block_size
  local is_narrow = hints.unrolls(items, problem.acc)
  local is_dense = problem.stores_each and problem.view.dst.dense_across
  local packed = problem.op.name == "recurrence" and layout.of_numbers(k, "add") or k
  local has_vectors = problem.reduces or is_dense and problem.dst.kind ~= "complex" and problem.dst.kind ~= "custom"
  local lanes = has_vectors and not (is_narrow or problem.is_fused) and pack.lanes(packed) or 1
  local holes = define_columns(k, lanes)
  local last = problem.outer_rank - 1
  local columns = sizes.max(last > 0 and problem.extents[last] or problem.slices, 1)
  return {
    groups = sizes.cdiv(problem.slices // columns * sizes.cdiv(columns, items), threads),
    body = function(pass)
      local has_results = pass.scans and is_dense
      local staging = has_results and (not problem.reverse or outlet.is_wide(k, items)) and outlet.install(k, items)
      local bytes = lanes * problem.dst.size
      local band = extend(holes, {
        packed = packed, stage = staging and staging.stage or false,
        unit = staging and lanes > 1 and bytes >= 16 and outlet.is_wide(k, items) and math.max(bytes, 64) or false,
        c = problem.dst.c, lanes = lanes, has_results = has_results, outlet = staging or false,
        step = pass.scans and "ak_scan_column" or "ak_fold_column", unroll = is_narrow and "#pragma unroll",
        prefetches = is_narrow and hints.prefetch(k, { io = "&leftmost", dense = "dense_across",
          backward = problem.reverse, outputs = pass.scans and not staging }, 1),
      })
      local width = ("ak_min(columns - column, %d)"):format(items)
      return k.fill(BAND, band, { columns = views.columns(problem), band = items, threads = threads,
        sweep = hints.for_each_count("width", width, items, problem.acc, sweep(k, pass, band)) })
    end,
  }
end
