-- The fold of one column, in three steps that a loop can take beside those of a scan.
return [[
  // Gives totals that come to those of `sums` and then x.
  INLINE ${Item} fold_group_${item}(${Item} sums, const ${Item} *x, ${V} identity) {
      @if exact
      const ${Item} a = join_${item}(x[0], x[1], identity), b = join_${item}(x[2], x[3], identity);
      return join_${item}(sums, join_${item}(a, b, identity), identity);
      @else
      const ${Item} totals = pair_off_${item}(x, identity).totals;
      const ${Item} earlier = PARTS_${item}(earlier_totals, sums, totals);
      return join_${item}(earlier, PARTS_${item}(later_totals, sums, totals), identity);
      @end
  }

  typedef struct {
      ${Item} sums;
      @if is_recurrence
      vector_${real} growth, peak; // The largest of the factors, and of the terms.
      @end
      @if is_product
      ${U} exponents, partial_exponents;
      @end
  } folding_${name};

  INLINE void fold_step_${name}(folding_${name} *f, const ${Item} *x, const host_span *span, ${V} identity) {
      f->sums = fold_group_${item}(f->sums, x, identity);
      @if is_recurrence
      f->growth = larger_${type}(f->growth, most_growth_${item}(x));
      EACH(k, 4) f->peak = larger_${type}(f->peak, sizes_${type}(x[k].value));
      @end
      @if is_product
      f->exponents |= exponents_${item}(x, span, identity);
      f->partial_exponents |= exponents_from(f->sums.value, HOST_PARTIAL_REACH);
      @end
  }

  @if not nests
  INLINE folding_${name} fold_open_${name}(const host_span *span, ${V} identity) {
      return (folding_${name}){.sums = lift_${item}(identity)};
  }

  INLINE void fold_close_${name}(folding_${name} *f, const host_span *span, ${V} identity) {
      ${Item} total = lift_${item}(splat_${type}(span->carry)), own = f->sums;
      @if lanes_differ
      own = join_${item}(own, PARTS_${item}(other_lane, own, own), identity);
      @end
      own = scan_totals_${item}(own, identity);
      own = PARTS_${item}(last, own, own);
      @if is_recurrence
      const vector_${real} peak = larger_${type}(f->peak, sizes_${type}(total.value));
      total.factor = splat_${type}(span->base);
      @end
      total = join_${item}(total, own, identity);
      *(${T} *)span->carry = first_of_${type}(total.value);
      @if is_recurrence
      const bool is_unharmed = all_reach_${type}(sizes_${type}(total.value), unharmed_size_${type}(peak));
      if (any_passes_one_${type}(f->growth) || !(are_normal_${type}(own.factor) || is_unharmed))
          total.factor = (${V})~(${U}){0}; // A NaN, which says that the total is of no use.
      *(${T} *)span->base = first_of_${type}(total.factor);
      @end
  }
  @else
  // Each step halves a group's totals and moves them down, until they meet the carry in the first element. That is
  // how a scan groups them, so the fold ends with the very bits of its last result.
  INLINE folding_${name} fold_open_${name}(const host_span *span, ${V} identity) {
      return (folding_${name}){.sums = lift_${item}(only_first_${type}(splat_${type}(span->carry), identity))};
  }

  INLINE void fold_close_${name}(folding_${name} *f, const host_span *span, ${V} identity) {
      const ${Item} nothing[4] = {{identity}, {identity}, {identity}, {identity}};
      EACH(step, ${steps}) fold_step_${name}(f, nothing, span, identity);
      *(${T} *)span->carry = first_of_${type}(f->sums.value);
      @if is_product
      *span->is_lost |= !are_within(f->exponents, reach_${item}(span));
      *span->is_lost |= !are_within(f->partial_exponents, HOST_PARTIAL_REACH);
      @end
  }
  @end
]]
