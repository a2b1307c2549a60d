-- The kernel of the strategy `columns`: rows of whole vectors, each combined with the one above as a plain loop would.
return [[
  INLINE void fold_vector_${name}(const host_columns *call, size_t at, ${V} *total, ${V} *product) {
      @if is_recurrence
      const ${V} a = call->factor ? splat_${type}(call->factor) : load_${type}(call->folded.beside + at);
      *product *= (${V})((${U})a | (${U})(sizes_${type}(a) > 1)); // A NaN, if it grows.
      *total *= a;
      @end
      *total = ${name}(*total, load_${type}(call->folded.src + at));
  }

  INLINE ${V} scan_vector_${name}(const host_columns *call, size_t at, size_t vector, ${V} *carry) {
      const ${V} before = *carry;
      @if is_recurrence
      *carry *= call->factor ? splat_${type}(call->factor) : load_${type}(call->scanned.beside + at);
      @end
      *carry = ${name}(*carry, load_${type}(call->scanned.src + at));
      ${V} y = UNLIKELY(call->exclusive) ? before : *carry;
      @if float_sum
      if (call->scanned.base) y += ((const ${V} *)call->scanned.base)[vector];
      if (call->scanned.far) y += ((const ${V} *)call->scanned.far)[vector];
      @end
      return y;
  }

  INLINE void walk_columns_${name}(const host_columns call, bool scans, bool folds, bool is_narrow) {
      ${V} *running = call.scanned.carry, *totals = call.folded.carry, *products = call.folded.base, kept[3];
      if (is_narrow) { // One vector, in registers.
          if (scans) kept[0] = *running;
          if (folds) kept[1] = *totals, kept[2] = products ? *products : *totals;
          running = kept, totals = kept + 1, products = kept + 2;
      }
      char *results = call.results;
      for (size_t row = 0; row < call.rows * call.pitch; row += call.pitch, results += call.bytes)
          for (size_t vector = 0, at = row; is_narrow ? !vector : at < row + call.bytes; vector++, at += sizeof *kept) {
              __builtin_prefetch((const void *)(call.ahead[0] + at));
              @if is_recurrence
              __builtin_prefetch((const void *)(call.ahead[1] + at));
              @end
              if (folds) fold_vector_${name}(&call, at, totals + vector, products + (${recurs} ? vector : 0));
              if (scans) store_${type}(results + (at - row), scan_vector_${name}(&call, at, vector, running + vector));
          }
      if (is_narrow && scans) *(${V} *)call.scanned.carry = kept[0];
      if (is_narrow && folds) *(${V} *)call.folded.carry = kept[1];
      if (is_narrow && folds && ${recurs}) *(${V} *)call.folded.base = kept[2];
  }

  static void dense_columns_${name}(const host_columns *call) {
      const bool scans = call->scanned.src, folds = call->folded.src, is_narrow = call->bytes <= sizeof(${V});
      if (scans && folds && is_narrow) walk_columns_${name}(*call, true, true, true);
      else if (scans && folds) walk_columns_${name}(*call, true, true, false);
      else if (scans && is_narrow) walk_columns_${name}(*call, true, false, true);
      else if (scans) walk_columns_${name}(*call, true, false, false);
      else walk_columns_${name}(*call, false, true, false);
  }
]]
