-- The host's algorithm: threads and SIMD in one pass over memory. Its kernels are made at build
-- time by templates/host, so this file only declares it and its settings.

return {
  contract = 1,
  operation = { "scan", "reduce", "findall" },
  backends = { "host" },
  reproducible = true,
  summary = "Threads and SIMD on the host, in one pass over memory.",
  params = {
    tile_bytes = {
      try = { 32 << 10, 64 << 10, 128 << 10, 256 << 10, 512 << 10 },
      -- A small array needs smaller tiles to keep two threads evenly busy.
      default = function(problem)
        return problem.length_bound <= (512 << 10) // problem.acc.size and 64 << 10 or 128 << 10
      end,
      minimum = 1,
      maximum = 1 << 30,
      recompiles = false,
      summary = "What a thread takes at a time; two such tiles should fit its own cache.",
    },
    thread_bytes = {
      try = { 64 << 10, 256 << 10, 1 << 20, 4 << 20 },
      default = 256 << 10,
      minimum = 0,
      maximum = 1 << 62,
      recompiles = false,
      summary = "Arrays of at least this size are shared among threads.",
    },
    stream_bytes = {
      try = { 1 << 20, 8 << 20, 64 << 20, 1 << 40 },
      -- Beyond this, source and destination no longer fit the cache together.
      default = function(_, device) return device.cache_bytes // 2 end,
      minimum = 0,
      maximum = 1 << 62,
      recompiles = false,
      summary = "Results of at least this size are written past the caches.",
    },
  },
}
