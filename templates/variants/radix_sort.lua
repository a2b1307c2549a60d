-- Moves the records by one digit of their keys at a time, the lowest first. The passes are even in number, so
-- that the last ends at home.
--
-- On CUDA one launch counts all the digits, and each pass then reads the records once: a tile learns where its
-- records go by looking back at the counts that earlier tiles have published (Adinets and Merrill's Onesweep).
-- Where blocks may not wait for each other, each pass is a count, a scan of the counts and a scatter.
local block_scan = require("layers.block_scan")
local digit_tiles = require("sort.digit_tiles")
local extend = require("parameters").extend
local keys = require("sort.keys")
local records = require("sort.records")
local sizes = require("sizes")
local types = require("types")

local DIGITS = [[
  AK_FUNCTION int ak_digit(ak_key key, int64_t pass) {
      const int shift = (int)pass * ${bits};
      return (int)(key >> (shift < ${last_shift} ? shift : ${last_shift})) & (${bins} - 1);
  }

  AK_FUNCTION T ak_sum_before(AK_SHARED T *sums, T own, int threads) {
      sums[ak_thread()] = own;
      ak_block_scan(sums, threads);
      return sums[ak_thread()] - own;
  }
]]

-- The two low bits of a word say what the rest is. They count on from pass to pass, so the words are cleared only
-- once: 2 * pass for what the last pass left, one more for the tile's own count, two more for all up to it.
local LOOK_BACK = [[
  AK_FUNCTION void ak_publish_count(T *word, int64_t pass, bool is_prefix, T count) {
      ak_write${word_bits}(word, count << 2 | (2 * (T)pass + 1 + is_prefix) % 4);
  }

  // How many records of the earlier tiles have the digit.
  AK_FUNCTION T ak_look_back(T *own, int64_t pass, T count) {
      T before = 0, seen;
      T *word = own;
      do {
          word -= ${bins};
          while (((seen = ak_read${word_bits}(word)) - 2 * (T)pass) % 4 == 0) ak_pause(50);
          before += seen >> 2;
      } while (seen % 2);
      ak_publish_count(own, pass, true, before + count);
      return before;
  }
]]

local SPAN = [[
  const int64_t slice = group / crew, end = ak_min((group % crew + 1) * span, io->length);
  int64_t first = group % crew * span;
  const ak_slab slab = AK_SLAB(slice);
]]

local COUNT = [[
  const int64_t group = ak_group();
  ${span}
  for (int at = ak_thread(); at < ${digits} * ${bins}; at += ${threads}) tally[at] = 0;
  ak_barrier();
  @if is_alone
  for (; first < end; first++) tally[ak_digit(ak_key_of(&slab, ak_get_${from}(&slab, first)), pass)]++;
  @else
  ${tally}
  @end
  ak_barrier();
  @if looks_back
  for (int at = ak_thread(); at < ${digits} * ${bins}; at += ${threads})
      if (tally[at]) ${add}(counts + slice * ${digits} * ${bins} + at, tally[at]);
  for (int64_t at = group * ${threads} + ak_thread(); at < words; at += ak_groups() * ${threads}) status[at] = 0;
  @else
  for (int at = ak_thread(); at < ${bins}; at += ${threads}) counts[group * ${bins} + at] = tally[at];
  @end
]]

local SCAN_COUNTS = [[
  // Each thread takes its digits in turn, and for each the members of the crew.
  const int members = (int)crew, cells = ak_thread() * ${share} < ${bins} ? members * ${share} : 0;
  const int64_t own = ak_group() * crew * ${bins} + ak_thread() * ${share};
  T before = 0;
  for (int cell = 0; cell < cells; cell++) before += counts[own + cell % members * ${bins} + cell / members];
  before = ak_sum_before(sums, before, (int)threads);
  for (int cell = 0; cell < cells; cell++) {
      const int64_t at = own + cell % members * ${bins} + cell / members;
      const T count = counts[at];
      counts[at] = 0;
      starts[at] = before;
      before += count;
  }
  @if looks_back
  if (ak_group() < ${digits} && ak_thread() == 0) tickets[ak_group()] = 0;
  @end
]]

local SCATTER = [[
  @if looks_back
  // Tiles are taken in the order in which blocks start, so a block only waits for one that is running.
  if (ak_thread() == 0) *ticket = ak_atomic_add(tickets + pass, 1);
  ak_barrier();
  const int64_t group = *ticket;
  ${span}
  const T *const own_starts = starts + (slice * ${digits} + pass) * ${bins};
  @else
  const int64_t group = ak_group();
  ${span}
  AK_GLOBAL T *const own_starts = starts + group * ${bins};
  @end
  @if is_alone
  for (int digit = 0; digit < ${bins}; digit++) next[digit] = own_starts[digit];
  for (; first < end; first++) {
      const ak_record record = ak_get_${from}(&slab, first);
      ak_put_${to}(&slab, next[ak_digit(ak_key_of(&slab, record), pass)]++, record);
  }
  @else
  ${scatter}
  @end
]]

local MOST_ITEMS_IN_REGISTERS = 32

---@param problem Problem
---@param config table
---@return integer passes
---@return integer bits of a digit
local function split_key(problem, config)
  local key_bits = 8 * keys.type(problem).size
  local passes = 2 * sizes.cdiv(key_bits, 2 * config.digit_bits)
  return passes, sizes.cdiv(key_bits, passes)
end

---Slices of a few tiles are better off without a table for every digit.
---@param problem Problem
---@param config table
---@param device Device
---@return boolean
local function looks_back(problem, config, device)
  return device.backend == "cuda" and config.block_size > 1
      and (problem.layout == "whole" or problem.length_bound >= 64 * config.block_size * config.items_per_thread)
end

---@param k Kit
---@param with table
---@param one_each? boolean a block takes one tile
---@return table # arguments of SPAN
local function share_out(k, with, one_each)
  local problem, device = k.problem, k.device
  local tiles = sizes.max(sizes.cdiv(problem.length, with.length), 1)
  if one_each then return { crew = tiles, span = with.length } end
  local resident = device.compute_units * (device.kind == "cpu" and 2 or 4)
  local crew = sizes.min(tiles, sizes.cdiv(resident, problem.slices_bound))
  return { crew = crew, span = sizes.cdiv(tiles, crew) * with.length }
end

---@param k Kit
---@param with table
---@param args table with `counts` and `starts`
local function count_and_scan(k, with, args)
  local spans = share_out(k, with)
  k.launch { name = "count_" .. with.from, groups = spans.crew * k.problem.slices, threads = with.threads,
    body = COUNT, args = extend(args, spans), with = extend(with, { tally = k.fill(digit_tiles.TALLY, with) }),
    shared = { tally = { with.is_alone and k.problem.acc or types.u32, with.digits * with.bins } } }
  k.launch { name = "scan_counts", groups = k.problem.slices * with.digits, threads = with.threads, body = SCAN_COUNTS,
    args = { counts = args.counts, starts = args.starts, tickets = args.tickets, threads = with.threads,
      crew = with.looks_back and 1 or spans.crew },
    with = extend(with, { share = sizes.cdiv(with.bins, with.threads) }), shared = { sums = with.threads } }
end

---@param k Kit
---@param with table
---@param spans table
---@return table # the tables that the launches share
local function reserve_tables(k, with, spans)
  local acc, slices = k.problem.acc, k.problem.slices
  local words = spans.crew * slices * with.bins
  if not with.looks_back then
    local counts = k.scratch(acc, words)
    return { counts = counts, starts = counts }
  end
  k.define(LOOK_BACK, { word_bits = 8 * acc.size }, with)
  return { counts = k.signals(acc, slices * with.digits * with.bins, false), tickets = k.scratch("u32", with.digits),
    starts = k.scratch(acc, slices * with.digits * with.bins), status = k.scratch(acc, words), words = words }
end

---@param problem Problem
---@param device Device
---@return integer # of records in a tile that leaves room for other blocks
local function usual_length(problem, device)
  return math.max(math.min(device.shared_bytes // 2, 48 << 10) // records.type(problem).size, 1)
end

---@type Variant
return {
  operation = "sort",
  takes = "any",
  summary = "Moves records by one digit of their keys at a time; on CUDA in one pass a digit. For built-in orders",
  reproducible = true,
  params = {
    block_size = {
      summary = "threads in a block",
      try = function(_, device) return device.kind == "cpu" and { 1 } or { 128, 256, 512, 1024 } end,
      default = function(problem, device)
        if device.kind == "cpu" then return 1 end
        local wanted = device.backend == "cuda" and 128 * problem.acc.size or 256
        return math.min(wanted, device.max_threads, sizes.floor_power(usual_length(problem, device)))
      end,
    },
    items_per_thread = {
      summary = "records in a tile for each thread; with one thread, the fewest that a block takes",
      try = function(_, device) return device.kind == "cpu" and { 1 << 13, 1 << 16 } or { 4, 6, 8, 12, 16, 20, 24 } end,
      default = function(problem, device, config)
        if config.block_size == 1 then return 1 << 15 end
        local fitting = usual_length(problem, device) * (problem.acc.size // 4) // config.block_size
        return sizes.clamp(fitting, 1, records.bytes(problem) < 4 and 24 or 12)
      end,
    },
    digit_bits = {
      summary = "the most bits of a key that one pass takes",
      minimum = 1,
      maximum = 11,
      try = function(_, device)
        return device.kind == "cpu" and { 6, 8, 11 } or device.backend == "cuda" and { 6, 8 } or { 4, 6 }
      end,
      default = function(_, device, config)
        return (config.block_size == 1 or digit_tiles.lanes(device, config.block_size) > 1) and 8 or 4
      end,
    },
  },

  reject = function(problem, config, device)
    if problem.op.body then return "it cannot follow an order from ak_order_define; try merge_sort" end
    if config.block_size > 1 and config.items_per_thread > MOST_ITEMS_IN_REGISTERS then
      return ("with several threads in a block, items_per_thread is at most %d"):format(MOST_ITEMS_IN_REGISTERS)
    end
    local _, bits = split_key(problem, config)
    local served = looks_back(problem, config, device) and config.block_size * config.items_per_thread or math.huge
    served = math.min(served, problem.length_bound)
    local table_bytes, tables = problem.acc.size << bits, 1.0 * problem.slices_bound * problem.length_bound / served
    if tables * table_bytes > 1 << 20 and 20 * table_bytes > served * records.bytes(problem) then
      return "its counts would take more than 5% of the records' memory; try "
          .. (served < problem.length_bound and "larger tiles" or "merge_sort") .. " or a lower digit_bits"
    end
  end,

  build = function(k, problem, config, device)
    local passes, bits = split_key(problem, config)
    local threads, in_one = config.block_size, looks_back(problem, config, device)
    local with = {
      threads = threads, items = config.items_per_thread, length = threads * config.items_per_thread,
      bits = bits, bins = 1 << bits, last_shift = 8 * keys.type(problem).size - bits, span = k.fill(SPAN),
      is_alone = threads == 1, looks_back = in_one, digits = in_one and passes or 1,
      first_pass = in_one and 0 or "pass", add = problem.acc.size == 4 and "ak_atomic_add" or "ak_add64",
    }
    block_scan.install(k, "warp_shuffle")
    k.define(DIGITS, with)
    local spans = share_out(k, with, in_one)
    local args = extend(records.install(k, true), reserve_tables(k, with, spans))
    local shared = with.is_alone and { next = with.bins } or digit_tiles.install(k, with)
    shared.ticket = in_one and types.u32 or nil
    -- A second block hides the waits of the first. Two have 64 registers a thread, enough for so many records.
    local has_company = threads == 512 and config.items_per_thread <= 12 and records.bytes(problem) <= 8
        and problem.acc.size == 4

    for pass = 0, passes - 1 do
      with.from = pass == 0 and "source" or with.to
      with.to, args.pass = pass % 2 == 0 and "spare" or "home", pass
      if pass == 0 or not in_one then count_and_scan(k, with, args) end
      k.launch { name = "scatter_" .. with.from, groups = spans.crew * problem.slices, threads = threads,
        body = SCATTER, args = extend(extend(args, spans), { threads = threads }), shared = shared,
        resident = has_company and 2 or nil,
        with = extend(with, { scatter = not with.is_alone and k.fill(digit_tiles.SCATTER, with) }) }
    end
  end,
}
