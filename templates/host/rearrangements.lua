-- The kernels that put elements of one size in another order: reversed, every other one, and transposed.
local Vector = require("host.vector")
local text = require("text")
local types = require("types")

local REARRANGEMENTS = [[
  static void reverse_${size}(void *restrict to, const void *restrict from, size_t count) {
      const char *in = (const char *)from + count * ${size};
      char *out = to;
      for (; count >= ${count}; count -= ${count}, out += ${bytes}) {
          const ${V} x = load_${word}(in -= ${bytes});
          store_${word}(out, ${reversed});
      }
      for (; count; count--, out += ${size}) memcpy(out, in -= ${size}, ${size});
  }

  // What lies between the elements may be another thread's to write, so only the compiler may widen these loads.
  static void alternate_${size}(void *restrict to, const void *restrict from, size_t count) {
      for (size_t at = 0; at < count; at++)
          memcpy((char *)to + at * ${size}, (const char *)from + 2 * at * ${size}, ${size});
  }

  // Takes a square that is 16 bytes wide. Interleaving each row with the one half a square below moves one bit of
  // an element's row number into its column number.
  INLINE void transpose_square_${size}(char *to, int64_t to_pitch, const char *from, int64_t from_pitch) {
      typedef ${W} lane __attribute__((vector_size(16)));
      lane x[${side}];
      EACH_ROW(${side}) memcpy(&x[row], from + row * from_pitch, 16);
      @if rounds
      EACH(round, ${rounds}) {
          lane y[${side}];
          EACH_ROW(${side} / 2) {
              y[2 * row] = SHUFFLE(lane, x[row], x[row + ${side} / 2], ${low});
              y[2 * row + 1] = SHUFFLE(lane, x[row], x[row + ${side} / 2], ${high});
          }
          EACH_ROW(${side}) x[row] = y[row];
      }
      @end
      EACH_ROW(${side}) memcpy(to + row * to_pitch, &x[row], 16);
  }

  // The last square of a row or column overlaps the one before it.
  static void transpose_${size}(char *restrict to, int64_t to_pitch, const char *restrict from, int64_t from_pitch,
                                int64_t rows, int64_t columns) {
      const bool has_squares = host_min(rows, columns) >= ${side};
      for (int64_t next = 0; has_squares && next < rows; next += ${side})
          for (int64_t at = 0, row = host_min(next, rows - ${side}); at < columns; at += ${side}) {
              const int64_t column = host_min(at, columns - ${side});
              transpose_square_${size}(to + column * to_pitch + row * ${size}, to_pitch,
                                       from + row * from_pitch + column * ${size}, from_pitch);
          }
      for (int64_t row = 0; !has_squares && row < rows; row++)
          for (int64_t at = 0; at < columns; at++)
              memcpy(to + at * to_pitch + row * ${size}, from + row * from_pitch + at * ${size}, ${size});
  }
]]

---@param isa Isa
---@param size integer
---@return string
return function(isa, size)
  local v = Vector.new(isa, types["u" .. math.min(size, 8) * 8])
  local words, side = size // v.type.size, 16 // size
  local function interleaved(first)
    return text.join(side, ", ", function(index) return first + index // 2 + index % 2 * side end)
  end
  return text.fill(REARRANGEMENTS, {
    size = size, bytes = isa.bytes, count = isa.bytes // size, word = v.type.name, W = v.type.c, V = v.c,
    reversed = v:shuffle("x", "x", function(index) return (v.count - 1 - index) ~ (words - 1) end),
    side = side, rounds = side > 1 and math.log(side, 2), low = interleaved(0), high = interleaved(side // 2),
  })
end
