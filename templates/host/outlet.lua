-- An outlet stores vectors one after another, up or down, through the caches or past them.
--
-- Streamed stores queue up, and a full queue stops the prefetches behind it; so they must be few,
-- which means whole, aligned vectors. A scan cannot skip ahead to an aligned address, which would
-- change how its floats are grouped. So each store is put together from two neighbouring results.
local text = require("text")

local OUTLET = [[
  typedef struct {
      char *to;
      ptrdiff_t step;
      enum { CACHED, STREAMED, SKEWED } way;
      bool begun;
      unsigned skew; // The words by which the results lie past an aligned address.
      vector_u32 held; // The latest result, rotated by the skew.
  } outlet;

  // To go down from an element, `down` is its size.
  INLINE outlet outlet_open(void *to, bool streaming, size_t down) {
      outlet out = {.to = down ? (char *)to + down - ${bytes} : to, .step = down ? -${bytes} : ${bytes}};
      const unsigned past = (uintptr_t)out.to % ${bytes};
      if (!${streaming} || past % ${alignment}) return out;
      out.way = past ? SKEWED : STREAMED;
      out.skew = past / 4;
      out.to += (down && past ? ${bytes} : 0) - (ptrdiff_t)past;
      return out;
  }

  // Stores the words below the skew, or else the others.
  __attribute__((noinline)) static void stream_words(char *to, vector_u32 y, unsigned skew, bool below) {
      for (unsigned word = below ? 0 : skew; word < (below ? skew : ${count}); word++)
          ${stream_word};
  }

  INLINE void outlet_put(outlet *out, const void *vectors, int count) {
      const vector_u32 *results = vectors;
      if (LIKELY(out->way == STREAMED)) {
          EACH(k, count) ${stream}((void *)out->to, (${operand})results[k]), out->to += out->step;
      } else if (LIKELY(out->way == CACHED) || ${never_skewed}) {
          EACH(k, count) store_u32(out->to, results[k]), out->to += out->step;
      } else {
          const vector_u32 words = {${words}}, order = words - out->skew;
          const vector_u32 is_held = (vector_u32)((vector_i32)order >> 31 ^ (int32_t)(out->step >> 31));
          EACH(k, count) {
              const vector_u32 y = results[k], rotated = (vector_u32)${rotate};
              if (k == 0 && UNLIKELY(!out->begun)) stream_words(out->to, rotated, out->skew, out->step < 0);
              else ${stream}((void *)out->to, (${operand})SELECT(is_held, out->held, rotated));
              out->held = rotated;
              out->to += out->step;
          }
          out->begun = true;
      }
  }

  INLINE void outlet_close(outlet *out) {
      if (out->begun) stream_words(out->to, out->held, out->skew, out->step > 0);
  }
]]

---With these the way is always CACHED, and the compiler drops the others.
local NEVER_STREAMS = { streaming = "false", stream = "store_u32", operand = "vector_u32", stream_word = "abort()" }

---@param isa Isa
---@return string
return function(isa)
  local stores = isa.stream and {
    streaming = "streaming", operand = ("__m%di"):format(8 * isa.bytes),
    stream_word = "_mm_stream_si32((int *)to + word, (int)y[word])",
  } or NEVER_STREAMS
  return text.fill(OUTLET, isa, stores, {
    count = isa.bytes // 4,
    words = text.join(isa.bytes // 4, ", ", tostring),
    alignment = isa.rotate and 4 or isa.bytes,
    never_skewed = tostring(not isa.rotate),
    rotate = "y",
  })
end
