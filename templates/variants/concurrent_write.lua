-- any and all. Whoever finds an element that decides the answer says so, and the others leave when they see that.
local chunk = require("layers.chunk")
local sizes = require("sizes")
local span = require("cpu.span")

local SEARCH = [[
  const int64_t slice = ak_group() / crew;
  ak_views row = ak_slice(io, slice);
  for (int64_t first = ak_group() % crew * ${length}; first < io->length; first += crew * ${length}) {
      if (${glance}) return;
      @if is_alone
      const T found = ak_fold_span(&row, first, ak_min(first + ${length}, io->length));
      @else
      const bool aligned = ak_is_aligned(&row, first);
      ak_chunk chunks[${rounds}];
      #pragma unroll
      for (int round = 0; round < ${rounds}; round++) {
          const int at = (round * ${threads} + ak_thread()) * ${width};
          chunks[round] = ak_load_chunk(&row, first + at, (int)ak_min(io->length - first, ${length}) - at, aligned);
      }
      T found = !${decisive};
      #pragma unroll
      for (int round = 0; round < ${rounds}; round++) {
          const int64_t k = first + (round * ${threads} + ak_thread()) * ${width};
          if (k < io->length)
              found = ak_fold_chunk(&row, chunks[round], k, (int)ak_min(io->length - k, ${width}), found, true);
      }
      @end
      if (found == ${decisive}) ak_atomic_or(decided + slice, 1);
  }
]]

local ANSWER = [[
  const int64_t slice = ak_group();
  *io = ak_slice(io, slice);
  ak_store_total(io, decided[slice] ? ${decisive} : !${decisive});
  decided[slice] = 0;
]]

local MOST_SLICES = 1 << 16

---@param problem Problem
---@return boolean
local function is_test(problem)
  return problem.value.kind == "bool" and (problem.op.name == "or" or problem.op.name == "and")
end

---@type Variant
return {
  operation = "reduce",
  takes = "any",
  summary = "any and all: whoever finds the answer writes it, and the others leave",
  reproducible = true,
  is_test = is_test,
  params = {
    block_size = {
      summary = "threads in a block",
      try = function(_, device) return device.kind == "cpu" and { 1 } or { 128, 256, 512 } end,
      default = function(_, device) return device.kind == "cpu" and 1 or math.min(256, device.max_threads) end,
    },
    items_per_thread = {
      summary = "elements that a thread tests between two looks at the answer",
      try = function(_, device) return device.kind == "cpu" and { 1 << 12, 1 << 14, 1 << 16 } or { 16, 32, 64 } end,
      default = function(problem, _, config)
        return config.block_size == 1 and 1 << 14 or sizes.floor_power(64 // chunk.widest(problem))
      end,
    },
  },

  reject = function(problem, config)
    if not is_test(problem) then return "it answers any and all: AK_OR or AK_AND into AK_BOOL; try block_reduce" end
    if problem.slices_bound > MOST_SLICES then return "it is for a few long slices; try block_reduce" end
    if config.block_size > 1 and config.items_per_thread > 256 then
      return "with several threads in a block, items_per_thread is at most 256"
    end
  end,

  build = function(k, problem, config, device)
    local threads, items = config.block_size, config.items_per_thread
    local width = chunk.width(problem, items)
    if threads == 1 then span.install(k, k.problem.length_bound) else chunk.install(k, width) end
    local with = { threads = threads, length = threads * items, width = width, rounds = items // width,
      is_alone = threads == 1, decisive = problem.op.name == "or" and 1 or 0,
      glance = device.acquire_release and "ak_peek(decided + slice)" or "ak_atomic_or(decided + slice, 0)" }
    local resident = device.compute_units * (device.kind == "cpu" and 1 or sizes.clamp(2048 // threads, 1, 16))
    local crew = sizes.min(sizes.cdiv(problem.length, with.length), sizes.cdiv(resident, problem.slices_bound))
    local decided = k.signals("u32", problem.slices, false)
    k.launch { name = "search", groups = crew * problem.slices, threads = threads, body = SEARCH, with = with,
      args = { decided = decided, crew = crew } }
    k.launch { name = "answer", groups = problem.slices, threads = 1, body = ANSWER, with = with,
      args = { decided = decided } }
  end,
}
