-- A serial scan by the first lane, of values that pass through every shuffle and atomic on their way.
local SCAN = [[
  const int thread = ak_thread(), last = AK_WARP_SIZE - 1;
  if (thread == 0) {
      ak_atomic_exchange(word, 12);
      ak_atomic_min(word, 10);
      ak_atomic_max(word, 14);
      ak_atomic_and(word, 7);
      ak_atomic_or(word, 8);
      ak_atomic_compare_exchange(word, 13, 0);
      ak_atomic_compare_exchange(word, 14, 41);
      ak_publish(word + 1, ak_atomic_add(word, 1) + ak_groups());
      *is_right = ak_peek(word + 1) == 42 && ak_wait(word) == 42;
  }
  ak_barrier();
  if (thread > last || !*is_right) return;
  T before = AK_BLANK;
  for (int64_t k = 0; k < io->length; k++) {
      // Only the last lane but one has the right element.
      const T own = ak_load(io, ak_lane() >= last - 1 && (ak_lane() < last || last == 0) ? k : 0);
      const T item = ak_shuffle(ak_shuffle_up(own, 1), last);
      const T after = k > 0 ? ak_combine(before, item) : item;
      if (thread == 0) ak_store(io, k, before, after);
      before = after;
  }
]]

return {
  contract = 1,
  operation = "scan",
  reproducible = true,
  params = { block_size = { default = 64 } },
  build = function(k, problem, config)
    print("building for", problem.acc.size, nil)
    k.launch { name = "scan", groups = 1, threads = config.block_size, body = SCAN,
      args = { word = k.signals(2) }, shared = { is_right = { "u8", 1 } } }
  end,
}
