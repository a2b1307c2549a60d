-- The vector kernel that rebases sums of f32 or f64; backends/host/kernels.h says what that is.
return [[
  // Infinities leave nothing over, and must not be subtracted: that would raise FE_INVALID. Nor is anything left
  // that would change the sum, as it can where the recent part is the larger.
  INLINE void rebase_vector_${type}(${V} *base, ${V} *recent) {
      const ${V} total = *base + *recent;
      const ${U} exponent = (${U})splat_${type}(&(${T}){INFINITY});
      const ${U} finite = (${U})(((${U})total & exponent) != exponent);
      const ${V} moved = (${V})((${U})total & finite) - (${V})((${U})*base & finite);
      const ${V} left = (${V})((${U})*recent & finite) - moved;
      *recent = (${V})((${U})left & (${U})(total + left == total));
      *base = total;
  }

  static void rebase_${type}(void *base_row, void *recent_row, size_t bytes) {
      ${T} *bases = base_row, *recents = recent_row;
      size_t at = 0, end = bytes / sizeof(${T});
      for (; at + ${count} <= end; at += ${count}) {
          ${V} base = load_${type}(bases + at), recent = load_${type}(recents + at);
          rebase_vector_${type}(&base, &recent);
          store_${type}(bases + at, base);
          store_${type}(recents + at, recent);
      }
      for (; at < end; at++) {
          ${V} base = splat_${type}(bases + at), recent = splat_${type}(recents + at);
          rebase_vector_${type}(&base, &recent);
          bases[at] = base[0];
          recents[at] = recent[0];
      }
  }
]]
