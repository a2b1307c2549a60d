-- A CPU's walker for slices that interleave in memory. A thread sweeps over the rows of a band of
-- items_per_thread neighbouring slices, with a running value for each, so every access is contiguous.
local accumulator = require("kit.accumulator")
local hints = require("cpu.hints")
local layout = require("cpu.pack_layout")
local pack = require("cpu.pack")
local pack_access = require("cpu.pack_access")
local sizes = require("sizes")
local views = require("kit.views")

local BAND = [[
  const int64_t columns = ${columns}, bands = (columns + ${band} - 1) / ${band};
  const int64_t band = group * ${threads} + ak_thread(), column = band % bands * ${band};
  const int64_t slice = band / bands * columns + column;
  if (slice >= io->slices) return;
  ak_views leftmost = ak_slice(io, slice);
  T running[${band}] __attribute__((aligned(128)));
  ${bases}
  ${rows}
]]

local COLUMNS = [[
  #define ak_column(j) running[j]

  #define ak_set_column(j, sum) running[j] = (sum)
]]

local COLUMNS_WITH_BASES = [[
  // Each part of the accumulators has a row of its own, so that columns can go in vectors.
  #define ak_column(j) ((ak_accumulator){bases[j], running[j]})

  #define ak_set_column(j, sum) { const ak_accumulator both = (sum); bases[j] = both.base; running[j] = both.recent; }
]]

local IN_PACKS = [[
  const int packed = width - width % (2 * ${lanes}), rows_ahead = 1 + ${ahead} / width;
  ${open}
  ${unzip}
  for (int64_t k = first; k < end; k++) {
      ${find_cut}
      ${settle}
      for (int j = 0; j < packed; j += 2 * ${lanes}) {
          ak_views left = ak_beside(&leftmost, j), right = ak_beside(&left, ${lanes});
          ${prefetch}
          const ak_vector a = ak_sweep(&left, k, ${values} + j${left_base});
          const ak_vector b = ak_sweep(&right, k, ${values} + j + ${lanes}${right_base});
          ${store}
      }
      ${rest}
  }
  ${zip}
]]

local SWEEP = [[
  AK_FUNCTION ak_vector ak_sweep(ak_views *io, int64_t k, T *running${take_bases}) {
      const ak_pack before = ${carried}, after = ak_combine_packs(before, ak_load_across(io, k));
      ${carried} = after;
      return ${plus_base}${result};
  }
]]

local SWEEP_SEGMENTS = [[
  AK_FUNCTION ak_vector ak_sweep(ak_views *io, int64_t k, ak_value *running${take_bases}) {
      const ak_pack before = {${carried}, ak_splat(ak_mask, 0)}, x = ak_load_across(io, k);
      const ak_vector after = ak_combine_packs(before, x).value;
      ${carried} = after;
      ${drop_base}
      return ${plus_base}${result};
  }
]]

local UNZIP = [[
  ak_value values[${band}] __attribute__((aligned(128)));
  for (int j = 0; j < packed; j++) values[j] = running[j].value;
]]

local SETTLE_PACKS = [[
  for (int j = 0; j < packed; j += ${lanes}) ak_settle_lanes((ak_vector *)(bases + j), (ak_vector *)(${values} + j));
  ${rest}
]]

local ONE_BY_ONE = [[
  // With no identity to begin from, the first row is a case of its own.
  ${open}
  int64_t k = first + 1;
  ${faster}
  for (; k < end; k++) {
      ${prefetches}
      ${find_cut}
      ${settle}
      ${row}
  }
]]

local STEP = [[
  const T before = ak_accumulated(ak_column(j));
  ak_set_column(j, ak_accumulate(ak_column(j), ak_element(&one, k)));
  const T after = ak_accumulated(ak_column(j));
  ${put}
]]

---A narrow band keeps its running values in registers.
---@param k Kit
---@return boolean
local function is_narrow(k) return hints.unrolls(k.config.items_per_thread, k.problem.acc) end

---@param k Kit
---@return string|false
local function find_cut(k)
  return k.problem.view.offsets ~= nil and "ak_is_head(&leftmost, k); // The columns inherit its search of the offsets."
end

---Runs statements for each column `j` of the band, whose views are `one`.
---@param k Kit
---@param statements string
---@param from? string
---@return string
local function each_column(k, statements, from)
  return k.fill([[
    ${unroll}
    for (int j = ${from}; j < width; j++) {
        ak_views one = ak_beside(&leftmost, j);
        ${statements}
    }
  ]], { statements = statements, from = from or 0, unroll = is_narrow(k) and "#pragma unroll" })
end

---@param k Kit
---@param pass Pass
---@return string
local function step(k, pass)
  return k.fill(STEP, { put = pass.scans and "ak_put(&one, k, before, after);" })
end

local SETTLE = "ak_set_column(j, ak_settle(ak_column(j)));"

---@param k Kit
---@param rows integer in one turn of the loop
---@return string|false
local function settle(k, rows) return accumulator.when_due(k, rows, rows, each_column(k, SETTLE)) end

---@param k Kit
---@param pass Pass
---@return string
local function in_packs(k, pass)
  local problem, lanes = k.problem, pack.lanes(k)
  local prefix = pass.scans and pass.prefix("slice + j") or "AK_IDENTITY"
  local segmented = problem.segmented == true
  local before = segmented and "ak_select(x.head, AK_STARTS, before.value)" or "before"
  local has_base, base = accumulator.compensates(problem), layout.at(k, problem.value, "bases")
  k.define(segmented and SWEEP_SEGMENTS or SWEEP, {
    carried = layout.at(k, problem.value, "running"),
    result = problem.exclusive and "(" .. before .. ")" or "after",
    take_bases = has_base and (", %s *bases"):format(k.value),
    plus_base = has_base and base .. " + ",
    drop_base = has_base and ("%s = ak_select(x.head, AK_IDENTITIES, %s);"):format(base, base),
  })
  local values = segmented and "values" or "running"
  return k.fill(IN_PACKS, {
    find_cut = find_cut(k),
    lanes = lanes,
    ahead = 1024 // problem.src.size,
    open = each_column(k, ("ak_set_column(j, ak_accumulator_of(first == 0 ? ak_opening(&one) : %s));"):format(prefix)),
    values = values,
    left_base = has_base and ", bases + j",
    right_base = has_base and ", bases + j + " .. lanes,
    unzip = segmented and k.fill(UNZIP, { band = k.config.items_per_thread }),
    zip = segmented and "for (int j = 0; j < packed; j++) running[j].value = values[j];",
    settle = accumulator.when_due(k, 1, 1,
      k.fill(SETTLE_PACKS, { lanes = lanes, values = values, rest = each_column(k, SETTLE, "packed") })),
    prefetch = k.device.cache_hints == true and problem.view.src.dense_across
        and "__builtin_prefetch((const void *)(uintptr_t)ak_src_at(&left, k + rows_ahead));",
    store = pass.scans and "ak_store_across(&left, k, a, b);",
    rest = each_column(k, step(k, pass), "packed"),
  })
end

---A narrow fold is bound by the operator's latency, unless it takes several rows at a time.
---@param k Kit
---@param prefetches string[]
---@return string
local function fold_in_fours(k, prefetches)
  return k.fill([[
    for (; k + 4 <= end; k += 4) {
        ${prefetches}
        ${settle}
        ${rows}
    }
  ]], { prefetches = prefetches, settle = settle(k, 4), rows = each_column(k, k.fill [[
    const T ab = ak_combine(ak_element(&one, k), ak_element(&one, k + 1));
    const T cd = ak_combine(ak_element(&one, k + 2), ak_element(&one, k + 3));
    ak_set_column(j, ak_accumulate(ak_column(j), ak_combine(ab, cd)));
  ]]) })
end

local STREAMED = [[
  if (leftmost.dst != leftmost.src && ak_dst_at(io, 1) - ak_dst_at(io, 0) == width) {
      for (; k < end && (uintptr_t)ak_dst_at(&leftmost, k) % 16; k++) {
          ${prefetches}
          ${settle_row}
          ${row}
      }
      while (k + ${rows} <= end) {
          ${prefetches}
          ${settle_rows}
          AK_GLOBAL uint4 *const to = (AK_GLOBAL uint4 *)ak_dst_at(&leftmost, k);
          union { ${c} items[${rows} * ${band}]; uint4 vectors[${band}]; } outputs;
          #pragma unroll
          for (int row = 0; row < ${rows}; row++, k++) {
              ${kept_row}
          }
          #pragma unroll
          for (int j = 0; j < width; j++) ak_store_past_caches(outputs.vectors[j], to + j);
      }
  }
]]

---Rows that follow each other without a gap can be streamed, a few at a time, unless in place.
---@param k Kit
---@param prefetches string[]
---@return string|false
local function scan_streaming(k, prefetches)
  local problem, dst = k.problem, k.problem.dst
  if k.config.streaming ~= 1 or not k.device.cache_hints or problem.reverse or 16 % dst.size ~= 0
      or not (problem.stores_each and problem.view.dst.dense_across and problem.view.src.dense_across) then
    return false
  end
  local keep = k.fill([[
    outputs.items[row * width + j] = ak_output(&one, k, ${y});
  ]], { y = k.result("false", "ak_is_head(&one, k)") })
  return k.fill(STREAMED, {
    c = dst.c, rows = 16 // dst.size, band = k.config.items_per_thread, prefetches = prefetches,
    settle_row = settle(k, 1), settle_rows = settle(k, 16 // dst.size),
    row = each_column(k, step(k, { scans = true })),
    kept_row = each_column(k, k.fill(STEP, { put = keep })),
  })
end

---@param k Kit
---@param pass Pass
---@return string
local function one_by_one(k, pass)
  local narrow = is_narrow(k)
  local function prefetches(outputs)
    local at = { io = "&leftmost", dense = "dense_across", backward = k.problem.reverse, outputs = outputs }
    return narrow and hints.prefetch(k, at, 1) or {}
  end
  return k.fill(ONE_BY_ONE, {
    find_cut = find_cut(k),
    open = each_column(k, pass.scans and k.fill([[
      const T before = ${prefix}, item = ak_load(&one, first);
      const T after = first > 0 ? ak_combine(before, item) : item;
      ak_put(&one, first, before, after);
      ak_set_column(j, ak_accumulator_of(after));
    ]], { prefix = pass.prefix("slice + j") }) or "ak_set_column(j, ak_accumulator_of(ak_load(&one, first)));"),
    settle = settle(k, 1),
    faster = narrow and (pass.scans and scan_streaming or fold_in_fours)(k, prefetches(false)),
    prefetches = prefetches(pass.scans),
    row = each_column(k, step(k, pass)),
  })
end

---@param k Kit
---@return Walker
return function(k)
  local problem, band, threads = k.problem, k.config.items_per_thread, k.config.block_size
  local has_packs = pack.lanes(k) > 1 and not is_narrow(k)
  if has_packs then
    pack.install(k)
    pack_access.across(k)
  end
  local has_base = accumulator.compensates(problem)
  k.define(has_base and COLUMNS_WITH_BASES or COLUMNS)
  local last = problem.outer_rank - 1
  local columns = sizes.max(last > 0 and problem.extents[last] or problem.slices, 1)
  return {
    groups = sizes.cdiv(problem.slices // columns * sizes.cdiv(columns, band), threads),
    body = function(pass)
      -- Packs do not keep track of heads, which the total of a segmented part needs.
      local rows = k.fill("${rows}\n${close}", {
        rows = (has_packs and (pass.scans or not problem.segmented) and in_packs or one_by_one)(k, pass),
        close = not pass.scans and each_column(k, pass.deliver("&one", "slice + j", "ak_accumulated(ak_column(j))"))
            or k.has_total
            and each_column(k, "if (end == io->length) ak_store_total(&one, ak_accumulated(ak_column(j)));"),
      })
      local width = ("ak_min(columns - column, %d)"):format(band)
      return k.fill(BAND, { columns = views.columns(problem), band = band, threads = threads,
        bases = has_base and ("%s bases[%d] __attribute__((aligned(128)));"):format(k.value, band),
        rows = hints.for_each_count("width", width, band, problem.acc, rows) })
    end,
  }
end
