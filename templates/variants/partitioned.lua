-- The host's algorithm: threads and SIMD in one pass over memory. Its kernels are made at build
-- time by templates/host, so this file only declares it and its settings.
local strategies = require("host_strategies")

local THREAD_BYTES = 256 << 10

---Beyond this, source and destination no longer fit the cache together.
---@param device Device
---@return integer
local function stream_bytes(_, device) return device.cache_bytes // 2 end

---The nearest threshold that decides this problem the other way. Any other would change nothing
---here, might win by luck, and would then mislead Auto at the sizes nearby.
---@param problem Problem
---@param element Type
---@param threshold integer
---@return integer[]
local function other_side(problem, element, threshold)
  local bytes = math.floor(math.min(2.0 ^ 60, 1.0 * problem.length_bound * problem.slices_bound * element.size))
  return { bytes >= threshold and 2 * bytes or bytes // 2 }
end

return {
  operation = { "scan", "reduce", "findall", "groups" },
  backends = { "host" },
  reproducible = true,
  summary = "Threads and SIMD on the host, in one pass over memory.",
  reject = strategies.reject,
  params = {
    strategy = strategies.parameter,
    tile_bytes = {
      try = { 32 << 10, 48 << 10, 64 << 10, 96 << 10, 128 << 10, 256 << 10, 512 << 10 },
      default = 64 << 10,
      minimum = 1,
      maximum = 1 << 30,
      summary = "What a thread takes at a time; three such tiles should fit its own cache.",
    },
    thread_bytes = {
      try = function(problem) return other_side(problem, problem.src, THREAD_BYTES) end,
      default = THREAD_BYTES,
      maximum = 1 << 62,
      summary = "Arrays of at least this size are shared among threads.",
    },
    stream_bytes = {
      try = function(problem, device) return other_side(problem, problem.dst, stream_bytes(problem, device)) end,
      default = stream_bytes,
      maximum = 1 << 62,
      summary = "Results of at least this size are written past the caches.",
    },
  },
}
