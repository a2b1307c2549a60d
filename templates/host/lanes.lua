-- The kernel of the strategy `lanes`, in which each element of a vector goes through a stretch of memory of its own.
local columns = require("host.columns")
local fill = require("text").fill

local lanes = {}

local SQUARES = [[
  // Element k of each lane's next 16 bytes goes to x[k].
  INLINE void load_square_${type}(${V} *x, const char *const *from, size_t at) {
      EACH(k, ${side}) x[k] = ${load};
      @if has_four
      const ${V} earlier[] = {earlier_ones_${type}(x[0], x[1]), earlier_ones_${type}(x[2], x[3])};
      const ${V} later[] = {later_ones_${type}(x[0], x[1]), later_ones_${type}(x[2], x[3])};
      x[0] = earlier_ones_${type}(earlier[0], earlier[1]), x[1] = earlier_ones_${type}(later[0], later[1]);
      x[2] = later_ones_${type}(earlier[0], earlier[1]), x[3] = later_ones_${type}(later[0], later[1]);
      @else
      const ${V} earlier = earlier_ones_${type}(x[0], x[1]);
      x[1] = later_ones_${type}(x[0], x[1]), x[0] = earlier;
      @end
  }

  INLINE void store_square_${type}(char *to, size_t pitch, const ${V} *y) {
      @if has_four
      const ${V} earlier[] = {first_ones_${type}(y[0], y[2]), second_ones_${type}(y[0], y[2])};
      const ${V} later[] = {first_ones_${type}(y[1], y[3]), second_ones_${type}(y[1], y[3])};
      const ${V} rows[] = {first_ones_${type}(earlier[0], later[0]), second_ones_${type}(earlier[0], later[0]),
                           first_ones_${type}(earlier[1], later[1]), second_ones_${type}(earlier[1], later[1])};
      @else
      const ${V} rows[] = {first_ones_${type}(y[0], y[1]), second_ones_${type}(y[0], y[1])};
      @end
      EACH(k, ${side}) ${store};
  }
]]

local KERNEL = [[
  // A `width` that is not 0 is the call's, and so few running values that they take their turns in registers.
  INLINE void walk_lanes_${name}(host_lanes *call, size_t width, bool has_bases, bool stores_each) {
      const host_lanes own = *call;
      const ${V} identity = splat_${type}(own.identity), start = own.init ? splat_${type}(own.init) : identity;
      @if is_recurrence
      const ${V} factor = own.factor ? splat_${type}(own.factor) : identity;
      const ${U} forgets = (${U}){0} - !own.init; // With no init, the first factor has nothing to act on.
      @end
      ${V} *const running = own.carries, *const bases = own.bases, queue[5], base = has_bases ? *bases : identity;
      size_t column = own.column;
      EACH_LANE(turn, (int)width) queue[turn] = running[turn];
      for (size_t step = 0; step < own.steps; step += ${side}) {
          const size_t at = step * ${size};
          if (at % HOST_LINE_BYTES == 0) EACH_LANE(lane, ${count}) {
              __builtin_prefetch(own.src[lane] + at + HOST_LANE_PREFETCH_BYTES);
              @if is_recurrence
              if (!own.factor) __builtin_prefetch(own.beside[lane] + at + HOST_LANE_PREFETCH_BYTES);
              @end
          }
          ${V} x[${side}];
          load_square_${type}(x, own.src, at);
          @if is_recurrence
          ${V} factors[${side}];
          if (own.factor) EACH(k, ${side}) factors[k] = factor;
          else load_square_${type}(factors, own.beside, at);
          @end
          EACH(k, ${side}) {
              const ${U} head = masks_${size}((const uint8_t *)(own.heads + step + k));
              ${V} carry = width ? queue[0] : running[column];
              const ${V} before = CHOOSE_${type}(head, start, carry);
              @if is_recurrence
              x[k] = carry = ${name}(mul_${type}((${V})((${U})factors[k] & ~(head & forgets)), before), x[k]);
              @else
              carry = ${name}(before, x[k]);
              x[k] = stores_each && UNLIKELY(own.exclusive) ? before : carry;
              @end
              if (has_bases) {
                  if (!width) base = bases[column];
                  base = CHOOSE_${type}(head, identity, base);
                  x[k] = ${name}(base, x[k]);
                  if (!width) bases[column] = base;
              }
              EACH_LANE(turn, (int)width) queue[turn] = turn + 1 < (int)width ? queue[turn + 1] : carry;
              if (!width) running[column] = carry, column = column + 1 < own.width ? column + 1 : 0;
          }
          if (stores_each) store_square_${type}(own.results + HOST_LINE_BYTES + at, ${pitch}, x);
          else EACH(k, ${side}) store_${type}(own.results + (step + k) * sizeof *x, x[k]);
      }
      EACH_LANE(turn, (int)width) running[turn] = queue[turn];
      if (width && has_bases) *bases = base;
      call->column = column;
  }

  INLINE void walk_either_${name}(host_lanes *call, size_t width, bool has_bases) {
      if (${recurs} || call->stores_each) walk_lanes_${name}(call, width, has_bases, true);
      else walk_lanes_${name}(call, width, has_bases, false);
  }

  static void lanes_${name}(host_lanes *call) {
      const bool has_bases = ${has_base} && call->bases;
      if (call->width == 1 && has_bases) walk_either_${name}(call, 1, true);
      else if (call->width == 1) walk_either_${name}(call, 1, false);
      ${narrow_widths}
      else walk_lanes_${name}(call, 0, has_bases, ${recurs} || call->stores_each);
  }
]]

---@param v Vector
---@return boolean
local function has_squares(v)
  return (v.isa.bytes == 16 or v.isa.load_halves ~= nil) and v.type.size >= 4 and not v.type.part
end

---As templates/host_strategies.lua expects.
---@param v Vector
---@param pair Pair
---@return boolean
function lanes.serve(v, pair)
  local is_common = (" add mul min max recurrence "):find(" " .. pair.op .. " ") ~= nil
  return has_squares(v) and is_common and not pair.is_widened
end

---@param v Vector
---@return string? # what the kernels of one type share
function lanes.helpers(v)
  if not has_squares(v) then return nil end
  local halves = { low = "from[k] + at", high = ("from[%d + k] + at"):format(v.lane), y = "rows[k]" }
  local load = v.typed(fill(v.isa.load_halves or "load_u8(${low})", halves))
  halves.low, halves.high = "to + k * pitch", ("to + (%d + k) * pitch"):format(v.lane)
  return fill(SQUARES, v.holes, { has_four = v.lane == 4, load = load,
    store = fill(v.isa.store_halves or "store_u8(${low}, (vector_u8)${y})", halves) })
end

---@param v Vector
---@param pair Pair
---@return string # that of the strategy `columns` too, which takes the same pairs
function lanes.kernels(v, pair)
  local narrow_widths = {}
  for width = 2, (pair.float_sum or pair.is_recurrence) and not v.isa.is_legacy and 5 or 1 do
    narrow_widths[width - 1] = fill(
      "else if (call->width == ${width} && !has_bases) walk_either_${name}(call, ${width}, false);",
      { width = width }, pair)
  end
  return fill(KERNEL .. "\n" .. columns, v.holes, pair, {
    narrow_widths = narrow_widths, recurs = tostring(pair.is_recurrence),
    has_base = tostring(pair.float_sum), pitch = "HOST_LINE_BYTES + HOST_LANE_STEPS * " .. v.type.size,
  })
end

return lanes
