-- The thread layer of a tile: a chunk is the few adjacent elements that one access of up to 16
-- bytes moves. It stays as it was in memory, so small types stay packed in their registers.
local sizes = require("sizes")
local views = require("kit.views")

local chunk = {}

---@param type Type
---@return boolean
local function packs_into_words(type)
  local size = type.size
  return size <= 16 and size & (size - 1) == 0 and (size >= 4 or type.kind ~= "custom")
end

---What a chunk holds: src as it is, or what the map makes of it.
---@param problem Problem
---@return Type
function chunk.input(problem)
  if not problem.map then return problem.src end
  return problem.operation == "findall" and require("types").bool or problem.value
end

---Whether a chunk's results go to dst in one access.
---@param problem Problem
---@return boolean
function chunk.is_written(problem)
  return problem.view.dst.per_element and problem.view.dst.dense_along and packs_into_words(problem.dst)
end

---Whether a whole chunk is a plain copy of src's bytes.
---@param problem Problem
---@return boolean
function chunk.is_copied(problem)
  local src = problem.view.src
  return not problem.map and src.dense_along and views.form(src) == "memory" and packs_into_words(src.type)
end

---@param problem Problem
---@param items integer of one thread, which the width must divide
---@return integer width the elements in a chunk
function chunk.width(problem, items)
  local input = chunk.input(problem)
  if not packs_into_words(input) then return 1 end
  local widest = math.max(input.size, chunk.is_written(problem) and problem.dst.size or 1)
  return math.min(items & -items, sizes.floor_power(16 // widest))
end

---How element j of a bundle is read and written, by its size.
local ACCESS = {
  part_of_word = {
    get = "return (${c})(bundle->words[j / ${per_word}] >> j % ${per_word} * ${bits});",
    set = "bundle->words[j / ${per_word}] |= (uint32_t)(uint${bits}_t)item << j % ${per_word} * ${bits};",
  },
  word = {
    get = "const union { uint32_t word; ${c} item; } both = {bundle->words[j]};\nreturn both.item;",
    set = "const union { ${c} item; uint32_t word; } both = {item};\nbundle->words[j] = both.word;",
  },
  words = {
    get = [[
      union { uint32_t words[${item_words}]; ${c} item; } both;
      for (int w = 0; w < ${item_words}; w++) both.words[w] = bundle->words[j * ${item_words} + w];
      return both.item;
    ]],
    set = [[
      const union { ${c} item; uint32_t words[${item_words}]; } both = {item};
      for (int w = 0; w < ${item_words}; w++) bundle->words[j * ${item_words} + w] = both.words[w];
    ]],
  },
}

---Defines a struct `name` of `width` elements, with name_get and name_set.
---@param k Kit
---@param name string
---@param type Type
---@param width integer
local function define_bundle(k, name, type, width)
  local bytes = width * type.size
  local with = { name = name, c = type.c, bytes = bytes, bits = 8 * type.size, word_bits = 8 * math.min(bytes, 4),
    width = width, words = sizes.cdiv(bytes, 4), item_words = type.size // 4, per_word = 4 // type.size }
  local get, set = "return bundle->item;", "bundle->item = item;"
  if not packs_into_words(type) then
    k.define("typedef struct { ${c} item; } ${name};", with)
  else
    k.define([[
      // ${width} of ${c}, which one access moves.
      typedef struct __attribute__((aligned(${bytes}))) { uint${word_bits}_t words[${words}]; } ${name};
    ]], with)
    local access = ACCESS[type.size < 4 and "part_of_word" or type.size == 4 and "word" or "words"]
    get, set = access.get, access.set
  end
  with.get, with.set = k.fill(get, with), k.fill(set, with)
  k.define([[
    AK_FUNCTION ${c} ${name}_get(const ${name} *bundle, int j) {
        ${get}
    }
  ]], with)
  k.define([[
    AK_FUNCTION void ${name}_set(${name} *bundle, int j, ${c} item) {
        ${set}
    }
  ]], with)
end

---How the heads of a whole chunk follow from one load of the array that marks them.
local FROM_MARKS = {
  heads = [[
    ${unroll}
    for (int j = 0; j < ${width}; j++) heads |= (uint32_t)(ak_marks_get(&marks, ${slot}) != 0) << j;
  ]],
  keys = [[
    ${c} previous = *ak_keys_at(io, k - (k > 0));
    ${unroll}
    for (int j = 0; j < ${width}; j++) {
        const ${c} key = ak_marks_get(&marks, ${slot});
        heads |= (uint32_t)(key != previous) << j;
        previous = key;
    }
  ]],
}

---@param problem Problem
---@param width integer
---@return View? marks the heads or keys, if one access reads those of a chunk
local function wide_marks(problem, width)
  local keys = problem.view.keys
  local marks = problem.view.heads or keys and keys.type.kind ~= "bool" and keys -- Bools differ only as 0 and 1.
  return marks and marks.dense_along and views.form(marks) == "memory" and width * marks.type.size <= 16 and marks
      or nil
end

---@param k Kit
---@param with table
---@param marks View?
local function define_loads(k, with, marks)
  local problem = k.problem
  k.define([[
    AK_FUNCTION ak_chunk ak_load_chunk(ak_views *io, int64_t k, int count, bool aligned) {
        ${whole}
        ak_chunk chunk = AK_BLANK;
        ${unroll}
        for (int j = 0; j < ${width}; j++)
            if (j < count) ak_chunk_set(&chunk, ${slot}, ak_input(io, k + j));
        return chunk;
    }
  ]], { whole = chunk.is_copied(problem) and k.fill(
    "if (aligned && count >= ${width}) return *(AK_GLOBAL const ak_chunk *)ak_src_at(io, ${lowest});", with) }, with)
  -- A search of the offsets is long code, and leaves the bounds of the gap that it ended in.
  local searches = problem.view.offsets ~= nil
  with.rolled = (searches or marks ~= nil) and "#pragma unroll 1"
  with.no_more = searches and k.fill(problem.reverse and "if (io->below <= io->length - k - ${width}) break;"
    or "if (io->above >= k + ${width}) break;", with)
  k.define([[
    // A bit for each element of a chunk that begins a segment.
    AK_FUNCTION uint32_t ak_load_heads(ak_views *io, int64_t k, int count, bool aligned) {
        uint32_t heads = 0;
        ${whole}
        ${rolled}
        for (int j = 0; j < ${width} && j < count; j++) {
            heads |= (uint32_t)ak_is_head(io, k + j) << j;
            ${no_more}
        }
        return heads;
    }
  ]], { whole = marks ~= nil and k.fill([[
    if (aligned && count >= ${width}) {
        const ak_marks marks = *(AK_GLOBAL const ak_marks *)ak_${name}_at(io, ${lowest});
        ${heads}
        return heads;
    }
  ]], { name = marks.name, heads = k.fill(FROM_MARKS[marks.name], with, marks.type) }, with) }, with)
end

---@param k Kit
---@param with table
local function define_arithmetic(k, with)
  local problem = k.problem
  with.take_heads, with.heads = problem.segmented and "uint32_t heads, ", problem.segmented and "heads, "
  local item = k.item(k.fill("ak_chunk_get(chunk, ${slot})", with), "heads >> j & 1")
  with.item = k.return_seeded(item, "j == 0 && k == 0")
  k.define([[
    AK_FUNCTION T ak_chunk_item(ak_views *io, const ak_chunk *chunk, ${take_heads}int64_t k, int j) {
        ${item}
    }
  ]], with)
  k.define([[
    AK_FUNCTION T ak_fold_chunk(ak_views *io, ak_chunk chunk, ${take_heads}int64_t k, int count) {
        T sum = ak_chunk_item(io, &chunk, ${heads}k, 0);
        ${unroll}
        for (int j = 1; j < ${width}; j++)
            if (j < count) sum = ak_combine(sum, ak_chunk_item(io, &chunk, ${heads}k, j));
        return sum;
    }
  ]], with)

  local wide = chunk.is_written(problem)
  with.result = k.result("j == 0 && k == 0", "heads >> j & 1")
  local keep = k.fill("ak_outputs_set(&outputs, ${slot}, ak_output(io, k + j, ${result}));", with)
  local put = "ak_put(io, k + j, before, after);"
  with.total = k.has_total
      and k.fill("if (k + ak_min(count, ${width}) == io->length) ak_store_total(io, before);", with)
  -- Hiding that the words are those of the fold stops the compiler from keeping them unpacked.
  with.repack = k.device.backend == "cuda" and k.input.size < 4 and with.width * k.input.size >= 4 and k.fill([[
    for (int w = 0; w < ${words}; w++) asm volatile("" : "+r"(chunk.words[w]));
  ]], { words = with.width * k.input.size // 4 })
  local steps = [[
    ${repack}
    ${unroll}
    for (int j = 0; j < ${width}; j++) {
        if (j >= count) break;
        const T item = ak_chunk_item(io, &chunk, ${heads}k, j);
        const T after = j == 0 && k == 0 ? item : ak_combine(before, item);
        ${keep}
        before = after;
    }
    ${total}
  ]]
  k.define([[
    // Stores a chunk's results and returns the running value after it.
    AK_FUNCTION T ak_scan_chunk(ak_views *io, ak_chunk chunk, ${take_heads}int64_t k, int count,
                                bool aligned, T before) {
        ${declare}
        ${steps}
        ${store}
        return before;
    }
  ]], {
    declare = wide and k.fill("const bool whole = aligned && count >= ${width};\nak_outputs outputs = AK_BLANK;", with),
    steps = k.fill(steps, { keep = wide and ("if (whole) %s\nelse %s"):format(keep, put) or put }, with),
    store = wide and k.fill("if (whole) *(AK_GLOBAL ak_outputs *)ak_dst_at(io, ${lowest}) = outputs;", with),
  }, with)
  k.define([[
    // Leaves a whole chunk's results where it lay, and returns the running value after it.
    AK_FUNCTION T ak_scan_chunk_in_place(ak_views *io, ak_chunk *place, ${take_heads}int64_t k, T before) {
        const int count = ${width};
        ak_chunk chunk = *place;
        ak_outputs outputs = AK_BLANK;
        ${steps}
        *(ak_outputs *)place = outputs;
        return before;
    }
  ]], { steps = k.fill(steps, { keep = keep }, with) }, with)
end

---Defines ak_chunk, ak_is_aligned, and the functions that load, fold and scan a chunk. They take
---the `count` of elements left from k on, and whether wide accesses at k would be `aligned`.
---@param k Kit
---@param width integer
function chunk.install(k, width)
  local problem, marks = k.problem, wide_marks(k.problem, width)
  local with = {
    width = width,
    unroll = width > 1 and "#pragma unroll",
    slot = problem.reverse and width - 1 .. " - j" or "j",
    lowest = problem.reverse and "k + " .. width - 1 or "k",
  }
  local tests = {}
  local function bundle(name, type, view)
    define_bundle(k, name, type, width)
    if view and width * type.size > type.alignment then
      tests[#tests + 1] = ("(uintptr_t)ak_%s_at(io, %s) %% sizeof(%s) == 0"):format(view, with.lowest, name)
    end
  end
  bundle("ak_chunk", k.input, chunk.is_copied(problem) and "src")
  if chunk.is_written(problem) then bundle("ak_outputs", problem.dst, "dst") end
  if marks then bundle("ak_marks", marks.type, marks.name) end
  k.define([[
    AK_FUNCTION bool ak_is_aligned(ak_views *io, int64_t k) {
        return ${tests};
    }
  ]], { tests = #tests > 0 and table.concat(tests, " &&\n       ") or "true" })
  define_loads(k, with, marks)
  define_arithmetic(k, with)
end

return chunk
