-- Groups in any order. A slice is cut into spans, and a block folds each span into a table of its own, with an
-- entry for each group. Each group's entries are then scanned across the tables, and each span from its table.
local accumulator = require("kit.accumulator")
local sizes = require("sizes")
local views = require("kit.views")

local ENTRY = [[
  typedef struct { ak_accumulator sum; uint8_t has; } ak_tally;

  AK_FUNCTION ak_tally ak_extend(ak_tally tally, T x) {
      tally.sum = tally.has ? ak_accumulate_total(tally.sum, x) : ak_accumulator_of(x);
      tally.has = 1;
      return tally;
  }

  // Both the results of a span and the prefix of the next come from here, so that they have the same bits.
  AK_FUNCTION ak_tally ak_follow(ak_tally prefix, ak_tally own) {
      return own.has ? ak_extend(prefix, ak_accumulated(own.sum)) : prefix;
  }
]]

local WALK = [[
  const int64_t part = ak_group() % parts, end = ak_min((part + 1) * span, io->length), table = ak_group() * groups;
  const int thread = ak_thread();
  const ak_tally empty = AK_BLANK;
  *io = ak_slice(io, ak_group() / parts);
  for (int64_t at = thread; at < groups; at += ${block_size}) tallies[table + at] = ${opening};
  ak_global_barrier();
  for (int64_t k = part * span + thread, first = part * span; first < end; first += ${block_size}, k += ${block_size}) {
      const uint64_t group = numbers[thread] = k < end ? (uint64_t)${group} : (uint64_t)-1;
      const bool counts = group < (uint64_t)groups;
      if (counts) values[thread] = ak_element(io, k);
      ak_barrier();

      // Of the threads that hold elements of one group, the first takes them all.
      bool leads = counts;
      for (int at = 0; at < ${block_size}; at++) leads &= (at >= thread) | (numbers[at] != group);
      ak_tally own = leads ? tallies[table + group] : empty;
      @if stores
      const ak_tally prefix = leads && part ? prefixes[table + group] : empty;
      @end
      for (int at = 0; at < ${block_size}; at++) {
          if (!leads || numbers[at] != group) continue;
          const ak_tally before = own, after = own = ak_extend(before, values[at]);
          @if stores
          values[at] = ak_accumulated(ak_follow(prefix, ${shown}).sum);
          @end
      }
      if (leads) tallies[table + group] = own;
      ak_global_barrier();
      @if stores
      if (counts) ak_put_results(io, k, k, values[thread]);
      @end
  }
]]

local JOIN = [[
  const int64_t number = ak_group() * ${block_size} + ak_thread(), slice = number / groups, group = number % groups;
  if (slice >= io->slices) return;
  ak_tally prefix = AK_BLANK;
  for (int64_t part = 0, at = slice * parts * groups + group; part < parts; part++, at += groups) {
      @if stores
      prefixes[at] = prefix;
      @end
      prefix = ak_follow(prefix, tallies[at]);
  }
  @if not stores
  *io = ak_slice(io, slice);
  ak_put_results(io, group, 0, prefix.has ? ak_accumulated(prefix.sum) : ${when_empty});
  @end
]]

---@type Variant
return {
  operation = "groups",
  takes = "any",
  summary = "For groups in any order: a table of running values for each span, and a scan across the tables",
  reproducible = true,
  params = {
    block_size = {
      summary = "threads in a block, which take one element each at a time",
      try = function(_, device) return device.kind == "cpu" and { 1 } or { 32, 64, 128 } end,
      default = function(_, device) return device.kind == "cpu" and 1 or math.min(64, device.max_threads) end,
    },
    tables = {
      summary = "the most tables for each compute unit",
      minimum = 1,
      try = { 1, 4, 16 },
      default = function(_, device) return device.kind == "cpu" and 1 or 16 end,
    },
  },
  in_sequence = function(_, _, device) return device.kind == "cpu" end,

  build = function(k, problem, config, device)
    local threads, stores, sum = config.block_size, problem.stores_each, accumulator.type(problem)
    local groups = sizes.max(sizes.symbol(problem.frame.offset_count, problem.groups_bound + 1) - 1, 0)
    -- A table is worth clearing only for about as many elements as it has entries.
    local most = problem.in_sequence and 1 or sizes.cdiv(device.compute_units * config.tables, problem.slices_bound)
    local parts = sizes.min(sizes.max(problem.length // math.max(problem.groups_bound, 1024), 1), most)
    local tally, tables = { c = "ak_tally", size = sum.size + sum.alignment }, parts * problem.slices
    local args = { groups = groups, parts = parts, span = sizes.cdiv(problem.length, parts),
      tallies = k.scratch(tally, tables * groups), prefixes = stores and k.scratch(tally, tables * groups) or nil }
    k.define(ENTRY)

    local function walk(name, blocks, is_last)
      k.launch_always { name = name, groups = blocks, threads = threads, body = WALK, args = args,
        shared = { numbers = { "u64", threads }, values = threads },
        with = { stores = is_last, shown = problem.exclusive and "before" or "after",
          group = views.element(problem.view.groups, "k"),
          opening = k.opening and ("part ? empty : ak_extend(empty, %s)"):format(k.opening) or "empty" } }
    end
    local needs_totals = stores and sizes.min(parts - 1, 1) or 1
    walk("fold_spans", tables * needs_totals, false)
    k.launch_always { name = "join_tables", groups = sizes.cdiv(groups * problem.slices, threads) * needs_totals,
      threads = threads, body = JOIN, args = args, with = { stores = stores, when_empty = k.when_empty or false } }
    if stores then walk("scan_spans", tables, true) end
  end,
}
