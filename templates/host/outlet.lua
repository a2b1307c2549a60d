-- An outlet stores vectors one after another, through the caches or past them.
--
-- Streamed stores queue up, and a full queue stops the prefetches behind it; so they must be few,
-- which means whole, aligned vectors. A scan cannot skip ahead to an aligned address, which would
-- change how its floats are grouped. So each store is put together from two neighbouring results.
local text = require("text")

local CACHED = [[
  typedef struct {
      char *to;
      enum { CACHED, STREAMED } way;
  } outlet;

  INLINE outlet outlet_open(void *to, bool streaming) {
      (void)streaming;
      return (outlet){to, CACHED};
  }

  INLINE void outlet_put(outlet *out, const void *vectors, int count) {
      memcpy(out->to, vectors, (size_t)count * ${bytes});
      out->to += count * ${bytes};
  }

  INLINE void outlet_close(outlet *out) { (void)out; }
]]

local STREAMING = [[
  typedef struct {
      char *to;
      enum { CACHED, STREAMED, SKEWED } way;
      bool begun;
      unsigned skew; // The words by which the results lie past `to`.
      vector_u32 held; // The latest result, rotated by the skew.
  } outlet;

  INLINE outlet outlet_open(void *to, bool streaming) {
      const unsigned past = (uintptr_t)to % ${bytes};
      if (!streaming || past % ${alignment}) return (outlet){.to = to, .way = CACHED};
      return (outlet){.to = (char *)to - past, .way = past ? SKEWED : STREAMED, .skew = past / 4};
  }

  __attribute__((noinline)) static void stream_words(char *to, vector_u32 y, unsigned first, unsigned end) {
      for (unsigned word = first; word < end; word++) _mm_stream_si32((int *)to + word, (int)y[word]);
  }

  INLINE void outlet_put(outlet *out, const void *vectors, int count) {
      const vector_u32 *results = vectors, words = {${words}};
      if (__builtin_expect(out->way == STREAMED, 1)) {
          EACH_VECTOR ${stream}((void *)(out->to + at * ${bytes}), (${operand})results[at]);
      } else if (__builtin_expect(out->way == CACHED, 1)) {
          EACH_VECTOR store_u32(out->to + at * ${bytes}, results[at]);
      } else {
          const vector_u32 order = words - out->skew, is_held = (vector_u32)(words < out->skew);
          EACH_VECTOR {
              const vector_u32 y = results[at], rotated = (vector_u32)${rotate};
              if (at == 0 && __builtin_expect(!out->begun, 0))
                  stream_words(out->to, rotated, out->skew, ${count});
              else
                  ${stream}((void *)(out->to + at * ${bytes}), (${operand})SELECT(is_held, out->held, rotated));
              out->held = rotated;
          }
          out->begun = true;
      }
      out->to += count * ${bytes};
  }

  INLINE void outlet_close(outlet *out) {
      if (out->begun) stream_words(out->to, out->held, 0, out->skew);
  }
]]

---@param isa Isa
---@return string
return function(isa)
  return text.fill(isa.stream and STREAMING or CACHED, isa, {
    count = isa.bytes // 4,
    words = text.join(isa.bytes // 4, ", ", tostring),
    operand = ("__m%di"):format(8 * isa.bytes),
    alignment = isa.rotate and 4 or isa.bytes,
    rotate = "((void)order, y)",
  })
end
