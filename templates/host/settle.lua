-- The vector kernel that settles float sums; backends/host/kernels.h says what that is.
local fill = require("text").fill

local SETTLE = [[
  // Infinities leave nothing over, and must not be subtracted: that would raise FE_INVALID. Nor is anything left
  // that would change the sum, as it can where the recent part is the larger.
  INLINE void settle_vector_${name}(${V} *base, ${V} *recent) {
      const ${V} total = *base + *recent;
      const ${U} exponent = (${U})splat_${name}(&(${T}){INFINITY});
      const ${U} finite = (${U})(((${U})total & exponent) != exponent);
      const ${V} moved = (${V})((${U})total & finite) - (${V})((${U})*base & finite);
      const ${V} left = (${V})((${U})*recent & finite) - moved;
      *recent = (${V})((${U})left & (${U})(total + left == total));
      *base = total;
  }

  static void settle_${name}(void *base_row, void *recent_row, size_t bytes) {
      ${T} *bases = base_row, *recents = recent_row;
      size_t at = 0, end = bytes / sizeof(${T});
      for (; at + ${count} <= end; at += ${count}) {
          ${V} base = load_${name}(bases + at), recent = load_${name}(recents + at);
          settle_vector_${name}(&base, &recent);
          store_${name}(bases + at, base);
          store_${name}(recents + at, recent);
      }
      for (; at < end; at++) {
          ${V} base = splat_${name}(bases + at), recent = splat_${name}(recents + at);
          settle_vector_${name}(&base, &recent);
          bases[at] = base[0];
          recents[at] = recent[0];
      }
  }
]]

---@param v Vector of f32 or f64
---@return string
return function(v)
  return fill(SETTLE, { name = v.type.name, T = v.type.c, V = v.c, U = v.unsigned, count = v.count })
end
