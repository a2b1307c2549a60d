-- The setting for stores that bypass a CPU's caches: a gain beyond the cache, a loss within it.

---@type Parameter
return {
  summary = "1 for stores that bypass the cache, on CPU devices",
  maximum = 1,
  try = function(_, device) return device.cache_hints and { 0, 1 } or { 0 } end,
  default = function(problem, device)
    local bytes = 1.0 * problem.length_bound * problem.slices_bound * (problem.src.size + problem.dst.size)
    return device.cache_hints and bytes > 2 * device.cache_bytes and 1 or 0
  end,
}
