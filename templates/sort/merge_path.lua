-- Merging two sorted runs of entries in shared memory. Each thread fills a few neighbouring places of the
-- result, and finds by bisection how many of those before them come from the first run.
--
-- A user's order may contradict itself, and then the threads' shares may overlap. That is checked, and such runs
-- are left as they are, so that no record is lost.
local keys = require("sort.keys")
local types = require("types")

local merge_path = {}

local MERGE = [[
  // Merges [first, middle) with [middle, end). The whole block calls it, after a barrier.
  AK_FUNCTION void ak_merge_entries(AK_SHARED ak_entry *entries, ${splits}int first, int middle, int end) {
      const int at = ak_thread() * ${items}, stop = at + ${items} < end ? at + ${items} : end;
      int a = at - (end - middle) > first ? at - (end - middle) : first, a_end = middle, b_end = end;
      for (int high = at < middle ? at : middle; at < end && a < high;) {
          const int probe = (a + high) / 2;
          if (ak_is_less(entries[ak_slot(middle + at - 1 - probe)], entries[ak_slot(probe)])) high = probe;
          else a = probe + 1;
      }
      @if distrusts
      splits[ak_thread()] = a;
      if (ak_thread() == 0) splits[${threads}] = 0;
      ak_barrier();
      if (stop < end) a_end = splits[ak_thread() + 1];
      if (at < end && (a_end < a || a_end - a > stop - at)) ak_atomic_or(splits + ${threads}, 1);
      ak_barrier();
      if (splits[${threads}]) a = at < middle ? at : middle, a_end = stop < middle ? stop : middle;
      b_end = middle + stop - a_end;
      @end

      int b = middle + at - a;
      ak_entry merged[${items}], of_a = AK_BLANK, of_b = AK_BLANK;
      if (at < end && a < a_end) of_a = entries[ak_slot(a)];
      if (at < end && b < b_end) of_b = entries[ak_slot(b)];
      #pragma unroll
      for (int item = 0; item < ${items}; item++) {
          if (at + item >= end) continue;
          const bool takes_b = a >= a_end || (b < b_end && ak_is_less(of_b, of_a));
          merged[item] = takes_b ? of_b : of_a;
          if (takes_b && ++b < b_end) of_b = entries[ak_slot(b)];
          if (!takes_b && ++a < a_end) of_a = entries[ak_slot(a)];
      }
      ak_barrier();
      #pragma unroll
      for (int item = 0; item < ${items}; item++)
          if (at + item < end) entries[ak_slot(at + item)] = merged[item];
      ak_barrier();
  }
]]

---@param k Kit
---@return boolean
local function has_splits(k) return k.problem.op.body ~= nil and k.config.block_size > 1 end

---Defines ak_slot, which spreads the threads' runs over the banks of shared memory, and ak_merge.
---@param k Kit
function merge_path.install(k)
  local threads, distrusts = k.config.block_size, has_splits(k)
  k.define(threads > 1 and "#define ak_slot(at) ((at) + ((at) >> 4))" or "#define ak_slot(at) (at)")
  k.define(MERGE, { threads = threads, items = k.config.items_per_thread, distrusts = distrusts,
    splits = distrusts and "AK_SHARED uint32_t *splits, " })
  k.define("#define ak_merge(first, middle, end) ak_merge_entries(entries, ${splits}first, middle, end)",
    { splits = distrusts and "thread_splits, " })
end

---@param k Kit
---@param places integer
---@return table # the shared memory of a kernel that uses ak_merge
function merge_path.shared(k, places)
  local threads = k.config.block_size
  return {
    entries = { keys.entry(k.problem), places + (threads > 1 and places >> 4 or 0) },
    thread_splits = has_splits(k) and { types.u32, threads + 1 } or nil,
  }
end

return merge_path
