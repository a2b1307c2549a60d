-- Not a scan, and not listed: the plain copy that aktune measures scans against.
local chunk = require("layers.chunk")
local hints = require("cpu.hints")
local pack = require("cpu.pack")
local pack_access = require("cpu.pack_access")
local parameters = require("parameters")
local sizes = require("sizes")

local BY_PACKS = [[
  int64_t k = ak_group() * ${length};
  const int64_t end = ak_min(k + ${length}, io->length);
  for (; k + 2 * ${lanes} <= end; k += 2 * ${lanes}) {
      ${prefetch}
      ak_store_along(io, k, ak_load_along(io, k), ak_load_along(io, k + ${lanes}));
  }
  for (; k < end; k++) *ak_dst_at(io, k) = *ak_src_at(io, k);
]]

local BY_CHUNKS = [[
  const int64_t k = (ak_group() * ${threads} + ak_thread()) * ${width};
  if (k + ${width} <= io->length && ak_is_aligned(io, k))
      *(AK_GLOBAL ak_chunk *)ak_dst_at(io, k) = ak_load_chunk(io, k, ${width}, true);
  else
      for (int64_t at = k; at < ak_min(k + ${width}, io->length); at++) *ak_dst_at(io, at) = *ak_src_at(io, at);
]]

---@type Variant
return {
  operation = "copy",
  reproducible = true,
  params = { streaming = parameters.streaming },

  build = function(k, problem, _, device)
    if device.kind == "cpu" then
      local length = (256 << 10) // problem.src.size
      pack.install(k)
      pack_access.along(k)
      k.launch { name = "copy", groups = sizes.cdiv(problem.length, length), threads = 1, body = BY_PACKS,
        with = { length = length, lanes = pack.lanes(k),
          prefetch = hints.prefetch(k, { io = "io", dense = "dense_along" }, 1) } }
      return
    end
    local width, threads = 16 // problem.src.size, math.min(256, device.max_threads)
    chunk.install(k, width)
    k.launch { name = "copy", groups = sizes.cdiv(problem.length, threads * width), threads = threads, body = BY_CHUNKS,
      with = { width = width, threads = threads } }
  end,
}
