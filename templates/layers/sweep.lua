-- The walker for slices that interleave in memory: it sweeps over rows, carrying a running value for
-- each of a band of neighbouring slices, so that every access is contiguous.
local hints = require("layers.hints")
local pack = require("layers.pack")
local sizes = require("sizes")

local BAND = [[
  const int64_t columns = ${columns}, bands = (columns + ${band} - 1) / ${band};
  const int64_t band = group * ${threads} + ak_thread(), column = band % bands * ${band};
  const int64_t slice = band / bands * columns + column;
  if (slice >= io->slices) return;
  ak_views leftmost = ak_slice(io, slice);
  T running[${band}] __attribute__((aligned(128)));
  ${rows}
]]

local ROWS = [[
  ${open}
  for (int64_t k = ${from}; k < end; k++) {
      ${packs}
      ${step}
  }
  ${close}
]]

local PACKS = [[
  for (int j = 0; j < packed; j += 2 * ${lanes}) {
      ak_views left = ak_beside(&leftmost, j), right = ak_beside(&left, ${lanes});
      ${prefetch}
      const ak_pack before_a = ${carried_a}, before_b = ${carried_b};
      const ak_pack after_a = ak_combine_packs(before_a, ak_load_across(&left, k));
      const ak_pack after_b = ak_combine_packs(before_b, ak_load_across(&right, k));
      ${store}
      ${carried_a} = after_a;
      ${carried_b} = after_b;
  }
]]

---On a CPU a thread takes a band of items_per_thread slices.
---@param k Kit
---@return Walker
local function bands(k)
  local problem, band, threads = k.problem, k.config.items_per_thread, k.config.block_size
  local is_narrow = band <= hints.MAX_UNROLLED and problem.acc.size <= 16 -- Then the running values stay in registers.
  local lanes = (problem.segmented or is_narrow) and 1 or pack.lanes(k)
  if lanes > 1 then pack.install(k) end
  local last = problem.outer_rank - 1
  local columns = last > 0 and sizes.max(problem.extents[last], 1) or sizes.max(problem.slices, 1)

  local function each(statements, from)
    return k.fill([[
      ${unroll}
      for (int j = ${from}; j < width; j++) {
          ak_views one = ak_beside(&leftmost, j);
          ${statements}
      }
    ]], { statements = statements, from = from or 0, unroll = is_narrow and "#pragma unroll" })
  end

  local function body(pass)
    local put = pass.scans and "ak_put(&one, k, running[j], after);"
    local open
    if lanes > 1 then
      open = ("const int packed = width - width %% %d, rows_ahead = 1 + %d / width;\n"):format(2 * lanes, 1024 // problem.src.size)
          .. each(("running[j] = first == 0 ? ak_opening(&one) : %s;"):format(pass.scans and pass.prefix("slice + j") or "AK_IDENTITY"))
    else -- With no identity to begin from, the first row is a case of its own.
      open = each(pass.scans and k.fill([[
        const T before = ${prefix}, item = ak_load(&one, first);
        running[j] = first > 0 ? ak_combine(before, item) : item;
        ak_put(&one, first, before, running[j]);
      ]], { prefix = pass.prefix("slice + j") }) or "running[j] = ak_load(&one, first);")
    end
    local rows = k.fill(ROWS, {
      open = open, from = lanes > 1 and "first" or "first + 1",
      packs = lanes > 1 and k.fill(PACKS, { lanes = lanes, carried_a = pack.at(k, problem.value, "", "running + j"),
        carried_b = pack.at(k, problem.value, "", "running + j + " .. lanes),
        prefetch = k.device.cache_hints == true and problem.view.src.dense_across
            and "__builtin_prefetch((const void *)(uintptr_t)ak_src_at(&left, k + rows_ahead));",
        store = pass.scans and k.fill("ak_store_across(&left, k, ${y}_a, ${y}_b);", { y = problem.exclusive and "before" or "after" }) })
        or is_narrow and hints.prefetch(k, { io = "&leftmost", dense = "dense_across", backward = problem.reverse, outputs = true }, 1),
      step = each(k.fill([[
        const T after = ak_combine(running[j], ak_element(&one, k));
        ${put}
        running[j] = after;
      ]], { put = put }), lanes > 1 and "packed" or 0),
      close = not pass.scans and each(pass.deliver("&one", "slice + j", "running[j]"))
          or k.has_total and each("if (end == io->length) ak_store_total(&one, running[j]);"),
    })
    return k.fill(BAND, { columns = last > 0 and "io->extent" .. last or "io->slices", band = band, threads = threads,
      rows = hints.for_each_count("width", ("ak_min(columns - column, %d)"):format(band), is_narrow and band or 0, rows) })
  end
  return { groups = sizes.cdiv(problem.slices // columns * sizes.cdiv(columns, band), threads), body = body }
end

local LAYERS = [[
  const int thread = ak_thread(), column = thread % ${columns}, layer = thread / ${columns};
  const int64_t slice = group * ${columns} + column;
  const bool has_slice = slice < io->slices;
  ak_views one = ak_slice(io, has_slice ? slice : 0);
  T running = ${prefix};
  for (int64_t top = first; top < end; top += ${layers} * ${items}) {
      const int64_t k = top + layer * ${items};
      const int count = has_slice ? (int)ak_min(end - k, ${items}) : 0;
      T items[${items}], total = AK_BLANK;
      ${unroll}
      for (int j = 0; j < ${items}; j++)
          if (j < count) items[j] = ak_load(&one, k + j);
      ${unroll}
      for (int j = 0; j < ${items}; j++)
          if (j < count) total = j == 0 ? items[0] : ak_combine(total, items[j]);
      T before = running;
      ${exchange}
      ${scan}
      if (has_slice) running = top > ${origin} ? ak_combine(running, total) : total;
  }
  ${deliver}
]]

local EXCHANGE = [[
  // The layers scan their totals down each column.
  const int layers = (int)ak_min((end - top + ${items} - 1) / ${items}, ${layers});
  totals_of[thread] = total;
  ak_barrier();
  for (int step = 1; step < layers; step *= 2) {
      if (count > 0 && (layer & step))
          totals_of[thread] = ak_combine(totals_of[((layer & -step) - 1) * ${columns} + column], totals_of[thread]);
      ak_barrier();
  }
  if (count > 0 && layer > 0)
      before = top > ${origin} ? ak_combine(running, totals_of[thread - ${columns}]) : totals_of[thread - ${columns}];
  total = totals_of[(layers - 1) * ${columns} + column];
  ak_barrier();
]]

local SCAN_ITEMS = [[
  ${unroll}
  for (int j = 0; j < ${items}; j++) {
      if (j >= count) break;
      const T after = j == 0 && k == 0 ? items[0] : ak_combine(before, items[j]);
      ak_store(&one, k + j, before, after);
      before = after;
  }
]]

---On a GPU a block is columns of threads, one for each slice, in layers of items_per_thread rows.
---@param k Kit
---@return Walker
local function layers(k)
  local problem, items, threads = k.problem, k.config.items_per_thread, k.config.block_size
  local useful = sizes.floor_power(sizes.cdiv(problem.length_bound, items))
  local columns = math.min(threads, problem.slices_bound, math.max(32, threads // useful))
  local with = { columns = columns, layers = threads // columns, items = items,
    unroll = items * problem.acc.size <= 512 and "#pragma unroll" }
  return {
    groups = sizes.cdiv(problem.slices, columns),
    shared = with.layers > 1 and { totals_of = threads } or nil,
    body = function(pass)
      with.prefix, with.origin = pass.scans and pass.prefix("(has_slice ? slice : 0)") or "AK_BLANK", pass.scans and "0" or "first"
      with.exchange = with.layers > 1 and k.fill(EXCHANGE, with)
      with.scan = pass.scans and k.fill(SCAN_ITEMS, with)
      with.deliver = not pass.scans and "if (has_slice && layer == 0) " .. pass.deliver("&one", "slice", "running")
      return k.fill(LAYERS, with)
    end,
  }
end

---@param k Kit
---@return Walker
return function(k) return k.device.kind == "cpu" and bands(k) or layers(k) end
