-- The host's sort: long slices are split into buckets that fit a core's cache, and SIMD networks
-- sort those. It is written in C, in backends/host/sort, so this file only declares its settings.

return {
  operation = "sort",
  backends = { "host" },
  reproducible = true,
  summary = "A stable sort on the host, by radix passes that adapt to the keys and by SIMD networks.",
  params = {
    bucket_length = {
      try = { 16 << 10, 32 << 10, 64 << 10 },
      default = 64 << 10,
      minimum = 128,
      maximum = 64 << 10,
      summary = "The most elements that a thread sorts in its own cache; more are split first.",
    },
    network_length = {
      try = { 256, 512, 1024, 2048, 4096 },
      default = function(_, device) return 64 * device.vector_bytes end,
      minimum = 8,
      maximum = 64 << 10,
      summary = "The most elements that one network sorts; more take a radix pass first.",
    },
    thread_bytes = {
      default = 64 << 10,
      maximum = 1 << 62,
      summary = "Calls that move at least this much are shared among threads.",
    },
  },
}
