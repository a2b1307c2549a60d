-- A struct of a few elements that one access of up to 16 bytes moves. They stay as they were in
-- memory, so small types stay packed in their registers.
local sizes = require("sizes")

local bundle = {}

local IN_WORDS = [[
  // ${width} of ${c}, which one access moves.
  typedef struct __attribute__((aligned(${bytes}))) { uint${word_bits}_t words[${words}]; } ${name};

  AK_FUNCTION ${c} ${name}_get(const ${name} *bundle, int j) {
      @if is_part_of_word
      return (${c})(bundle->words[j / ${per_word}] >> j % ${per_word} * ${bits});
      @else
      union { uint32_t words[${item_words}]; ${c} item; } both;
      for (int w = 0; w < ${item_words}; w++) both.words[w] = bundle->words[j * ${item_words} + w];
      return both.item;
      @end
  }

  AK_FUNCTION void ${name}_set(${name} *bundle, int j, ${c} item) {
      @if is_part_of_word
      bundle->words[j / ${per_word}] |= (uint32_t)(uint${bits}_t)item << j % ${per_word} * ${bits};
      @else
      const union { ${c} item; uint32_t words[${item_words}]; } both = {item};
      for (int w = 0; w < ${item_words}; w++) bundle->words[j * ${item_words} + w] = both.words[w];
      @end
  }
]]

local SINGLE = [[
  typedef struct { ${c} item; } ${name};

  AK_FUNCTION ${c} ${name}_get(const ${name} *bundle, int j) {
      return bundle->item;
  }

  AK_FUNCTION void ${name}_set(${name} *bundle, int j, ${c} item) {
      bundle->item = item;
  }
]]

---Any other type comes one to a bundle.
---@param type Type
---@return boolean
function bundle.packs(type)
  local size = type.size
  return size <= 16 and size & (size - 1) == 0 and (size >= 4 or type.kind ~= "custom")
end

---Defines the struct `name`, with name_get and name_set.
---@param k Kit
---@param name string
---@param type Type
---@param width integer
function bundle.define(k, name, type, width)
  local bytes = width * type.size
  k.define(bundle.packs(type) and IN_WORDS or SINGLE, {
    name = name, c = type.c, width = width, bytes = bytes, bits = 8 * type.size,
    words = sizes.cdiv(bytes, 4), word_bits = 8 * math.min(bytes, 4),
    item_words = type.size // 4, per_word = 4 // type.size, is_part_of_word = type.size < 4,
  })
end

return bundle
