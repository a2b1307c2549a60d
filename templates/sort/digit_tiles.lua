-- How a block of several threads counts digits, and moves its records by one digit.
--
-- A team is a warp on CUDA, and else one thread. Each team ranks its own records by digit, in its own row of
-- counters. A block scan of all the counters then gives each record its place in the tile. The tile is put in that
-- order in shared memory, so that records of one digit are stored side by side.
local records = require("sort.records")
local sizes = require("sizes")
local types = require("types")

local digit_tiles = {}

digit_tiles.TALLY = [[
  for (; first < end; first += ${length}) {
      ak_key keys[${items}];
      #pragma unroll
      for (int item = 0; item < ${items}; item++) {
          const int64_t k = first + item * ${threads} + ak_thread();
          if (k < end) keys[item] = ak_key_of(&slab, ak_get_${from}(&slab, k));
      }
      #pragma unroll
      for (int item = 0; item < ${items}; item++) {
          if (first + item * ${threads} + ak_thread() >= end) continue;
          #pragma unroll
          for (int later = 0; later < ${digits}; later++)
              ak_atomic_add(tally + later * ${bins} + ak_digit(keys[item], ${first_pass} + later), 1);
      }
  }
]]

local RANK = [[
  // How many of the team's records had this digit before, those of lower lanes included.
  AK_FUNCTION int ak_rank_in_team(AK_SHARED uint16_t *counters, int digit) {
      @if is_warp
      uint32_t peers = 0xffffffffu;
      #pragma unroll
      for (int bit = 1; bit < ${bins}; bit *= 2) {
          const uint32_t ones = __ballot_sync(0xffffffffu, digit & bit);
          peers &= digit & bit ? ones : ~ones;
      }
      const int earlier = counters[digit], lower = __popc(peers & ((1u << (ak_thread() & 31)) - 1));
      __syncwarp();
      if (lower == 0) counters[digit] = (uint16_t)(earlier + __popc(peers));
      __syncwarp();
      return earlier + lower;
      @else
      return counters[digit]++;
      @end
  }

  // The counters in the order of the result: by digit, then by team.
  #define ak_counter(at) counters[(uint32_t)(at) % ${teams} * (${bins} + 1) + (uint32_t)(at) / ${teams}]

  #define ak_digit_total(digit) (((digit) + 1 < ${bins} ? counters[(digit) + 1] : count) - counters[digit])
]]

digit_tiles.SCATTER = [[
  const int thread = ak_thread(), team = (uint32_t)thread / ${lanes};
  const int own_first = team * ${lanes} * ${items} + (uint32_t)thread % ${lanes};
  AK_SHARED uint16_t *const own_counters = counters + team * (${bins} + 1);
  for (; first < end; first += ${length}) {
      const int count = (int)ak_min(end - first, ${length});
      ak_record held[${items}];
      #pragma unroll
      for (int item = 0; item < ${items}; item++) {
          const int at = own_first + item * ${lanes};
          if (at < count) held[item] = ak_get_${from}(&slab, first + at);
      }
      for (int at = thread; at < ${teams} * (${bins} + 1); at += ${threads}) counters[at] = 0;
      ak_barrier();

      // Places past the end take the last digit, and so stay past the end.
      uint32_t ranks[${items}]; // Each below its digit.
      #pragma unroll
      for (int item = 0; item < ${items}; item++) {
          const bool is_real = own_first + item * ${lanes} < count;
          const int digit = is_real ? ak_digit(ak_key_of(&slab, held[item]), pass) : ${bins} - 1;
          ranks[item] = digit << 16 | ak_rank_in_team(own_counters, digit);
      }
      ak_barrier();

      const int rake_first = thread * ${rake}, rake_length = rake_first < ${teams} * ${bins} ? ${rake} : 0;
      T before = 0;
      for (int at = 0; at < rake_length; at++) before += ak_counter(rake_first + at);
      before = ak_sum_before(sums, before, (int)threads);
      for (int at = 0; at < rake_length; at++) {
          const T counted = ak_counter(rake_first + at);
          ak_counter(rake_first + at) = (uint16_t)before;
          before += counted;
      }
      ak_barrier();

      @if looks_back
      for (int digit = thread; digit < ${bins}; digit += ${threads})
          ak_publish_count(status + group * ${bins} + digit, pass, first == 0, ak_digit_total(digit));
      @end
      #pragma unroll
      for (int item = 0; item < ${items}; item++)
          if (own_first + item * ${lanes} < count)
              staged[own_counters[ranks[item] >> 16] + (ranks[item] & 0xffff)] = held[item];
      for (int digit = thread; digit < ${bins}; digit += ${threads}) {
          shifts[digit] = own_starts[digit] - counters[digit];
          @if looks_back
          if (first > 0) shifts[digit] += ak_look_back(status + group * ${bins} + digit, pass, ak_digit_total(digit));
          @else
          own_starts[digit] += ak_digit_total(digit);
          @end
      }
      ak_barrier();

      #pragma unroll
      for (int item = 0; item < ${items}; item++) {
          const int at = item * ${threads} + thread;
          if (at >= count) continue;
          const ak_record record = staged[at];
          ak_put_${to}(&slab, (T)(shifts[ak_digit(ak_key_of(&slab, record), pass)] + at), record);
      }
  }
]]

---@param device Device
---@param threads integer
---@return integer # in a team
function digit_tiles.lanes(device, threads) return device.backend == "cuda" and threads >= 32 and 32 or 1 end

---@param k Kit
---@param with table holes of the radix sort's templates; gains those of SCATTER
---@return table # the shared memory of SCATTER
function digit_tiles.install(k, with)
  with.lanes = digit_tiles.lanes(k.device, with.threads)
  with.teams, with.is_warp = with.threads // with.lanes, with.lanes > 1
  with.rake = sizes.cdiv(with.teams * with.bins, with.threads)
  k.define(RANK, with)
  return {
    staged = { records.type(k.problem), with.length },
    counters = { types.u16, with.teams * (with.bins + 1) },
    sums = with.threads,
    shifts = with.bins,
  }
end

return digit_tiles
