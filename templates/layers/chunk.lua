-- The thread layer of a tile: loads, folds and scans a chunk, which is one bundle of adjacent elements.
local bundle = require("layers.bundle")
local operands = require("kit.operands")
local sizes = require("sizes")
local views = require("kit.views")

local chunk = {}

local LOADS = [[
  AK_FUNCTION ak_chunk ak_load_chunk(ak_views *io, int64_t k, int count, bool aligned) {
      @if is_copied
      if (aligned && count >= ${width}) return *(AK_GLOBAL const ak_chunk *)ak_src_at(io, ${lowest});
      @end
      ak_chunk chunk = AK_BLANK;
      @if maps_bundles
      if (aligned && count >= ${width}) {
          ${load_operands}
          ${unroll}
          for (int j = 0; j < ${width}; j++) ak_chunk_set(&chunk, ${slot}, ak_map(${arguments}));
          return chunk;
      }
      @end
      ${unroll}
      for (int j = 0; j < ${width}; j++)
          if (j < count) ak_chunk_set(&chunk, ${slot}, ak_input(io, k + j));
      return chunk;
  }

  // A bit for each element of a chunk that begins a segment.
  AK_FUNCTION uint32_t ak_load_heads(ak_views *io, int64_t k, int count) {
      uint32_t heads = 0;
      // A search of the offsets is long code.
      #pragma unroll 1
      for (int j = 0; j < ${width} && j < count; j++) heads |= (uint32_t)ak_is_head(io, k + j) << j;
      return heads;
  }
]]

local FOLD = [[
  AK_FUNCTION T ak_chunk_item(ak_views *io, const ak_chunk *chunk, ${take_heads}int64_t k, int j) {
      ${return_item}
  }

  // Goes on from `sum`, if there is one.
  AK_FUNCTION T ak_fold_chunk(ak_views *io, ak_chunk chunk, ${take_heads}int64_t k, int count, T sum, bool has_sum) {
      const T first = ak_chunk_item(io, &chunk, ${heads}k, 0);
      sum = has_sum ? ak_combine(sum, first) : first;
      ${unroll}
      for (int j = 1; j < ${width}; j++)
          if (j < count) sum = ak_combine(sum, ak_chunk_item(io, &chunk, ${heads}k, j));
      return sum;
  }
]]

local SCAN = [[
  // Stores a chunk's results and returns the prefix after it.
  AK_FUNCTION ak_prefix ak_scan_chunk(ak_views *io, ak_chunk chunk, ${take_heads}int64_t k, int count,
                                      bool aligned, ak_prefix prefix) {
      T before = ak_reached(prefix);
      @if stores_whole
      const bool whole = aligned && count >= ${width};
      ak_outputs outputs = AK_BLANK;
      @end
      ${unroll}
      for (int j = 0; j < ${width}; j++) {
          if (j >= count) continue;
          const T item = ak_chunk_item(io, &chunk, ${heads}k, j);
          prefix = ak_extended(prefix, j > 0 || k > 0, item);
          const T after = ak_reached(prefix);
          ${keep_result}
          before = after;
      }
      @if has_total
      if (k + ak_min(count, ${width}) == io->length) ak_store_total(io, before);
      @end
      @if stores_whole
      if (whole) *(AK_GLOBAL ak_outputs *)ak_dst_at(io, ${lowest}) = outputs;
      @end
      return prefix;
  }
]]

---What a chunk holds: src as it is, or what the map makes of it.
---@param problem Problem
---@return Type
function chunk.input(problem) return problem.map and problem.element or problem.src end

---Whether a chunk's results go to dst in one access.
---@param problem Problem
---@return boolean
function chunk.is_written(problem)
  return problem.stores_each and problem.view.dst.dense_along and bundle.packs(problem.dst)
end

---@param view View
---@return boolean
local function comes_in_bundles(view)
  return view.per_element and view.dense_along and views.form(view) == "memory" and bundle.packs(view.type)
end

---Whether a whole chunk is a plain copy of src's bytes.
---@param problem Problem
---@return boolean
function chunk.is_copied(problem) return not problem.map and comes_in_bundles(problem.view.src) end

---@param problem Problem
---@return View[] operands of the map that one access reads for a whole chunk
local function mapped_bundles(problem)
  local list = {}
  for _, view in ipairs(problem.map and problem.views or {}) do
    if operands.name(view) and comes_in_bundles(view) then list[#list + 1] = view end
  end
  return list
end

---@param problem Problem
---@return integer bytes of the widest element that a chunk reads or writes
function chunk.widest(problem)
  local widest = math.max(chunk.input(problem).size, chunk.is_written(problem) and problem.dst.size or 1)
  for _, view in ipairs(mapped_bundles(problem)) do widest = math.max(widest, view.type.size) end
  return widest
end

---@param problem Problem
---@param items integer of one thread, which the width must divide
---@return integer width the elements in a chunk
function chunk.width(problem, items)
  if not bundle.packs(chunk.input(problem)) then return 1 end
  return math.min(items & -items, sizes.floor_power(16 // chunk.widest(problem)))
end

---@param k Kit
---@param shape table
local function define_loads(k, shape)
  local problem = k.problem
  local lines, elements = {}, {}
  for index, operand in ipairs(mapped_bundles(problem)) do
    lines[index] = k.fill(
      "const ak_${name}_bundle ${name} = *(AK_GLOBAL const ak_${name}_bundle *)ak_${name}_at(io, ${lowest});",
      operand, shape)
    elements[operand] = k.fill("ak_${name}_bundle_get(&${name}, ${slot})", operand, shape)
  end
  k.define(LOADS, shape, {
    maps_bundles = #lines > 0, load_operands = lines,
    arguments = table.concat(select(2, operands.list(k, "k + j", elements)), ", "),
    is_copied = chunk.is_copied(problem),
  })
end

---@param k Kit
---@param shape table
local function define_arithmetic(k, shape)
  local segmented, is_written = k.problem.segmented, chunk.is_written(k.problem)
  local is_first, is_head = "j == 0 && k == 0", "heads >> j & 1"
  local shared = {
    take_heads = segmented and "uint32_t heads, ", heads = segmented and "heads, ", has_total = k.has_total,
    return_item = k.return_seeded(k.item(("ak_chunk_get(chunk, %s)"):format(shape.slot), is_head, "k + j"), is_first),
  }
  local collect = ("ak_outputs_set(&outputs, %s, ak_output(io, k + j, %s));"):format(shape.slot,
    k.result(is_first, is_head))
  local put = "ak_put(io, k + j, before, after);"
  k.define(FOLD, shape, shared)
  k.define(SCAN, shape, shared, { stores_whole = is_written,
    keep_result = is_written and ("if (whole) %s\nelse %s"):format(collect, put) or put })
end

---Defines ak_chunk, ak_is_aligned, and the functions that load, fold and scan a chunk. They take
---the `count` of elements left from k on, and whether wide accesses at k would be `aligned`.
---@param k Kit
---@param width integer
function chunk.install(k, width)
  local problem = k.problem
  local shape = {
    width = width,
    unroll = width > 1 and "#pragma unroll",
    slot = problem.reverse and width - 1 .. " - j" or "j",
    lowest = problem.reverse and "k + " .. width - 1 or "k",
  }
  local tests = {}
  local function add_bundle(name, type, view)
    bundle.define(k, name, type, width)
    if view and width * type.size > type.alignment then
      tests[#tests + 1] = ("(uintptr_t)ak_%s_at(io, %s) %% sizeof(%s) == 0"):format(view, shape.lowest, name)
    end
  end
  add_bundle("ak_chunk", k.input, chunk.is_copied(problem) and "src")
  if chunk.is_written(problem) then add_bundle("ak_outputs", problem.dst, "dst") end
  for _, view in ipairs(mapped_bundles(problem)) do
    add_bundle("ak_" .. view.name .. "_bundle", view.type, view.name)
  end
  k.define([[
    AK_FUNCTION bool ak_is_aligned(ak_views *io, int64_t k) {
        return ${tests};
    }
  ]], { tests = #tests > 0 and table.concat(tests, " &&\n       ") or "true" })
  define_loads(k, shape)
  define_arithmetic(k, shape)
end

return chunk
