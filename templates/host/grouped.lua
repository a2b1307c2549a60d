-- The serial kernel for elements that belong to groups in any order; host_grouped_kernel says what it is given.
return [[
  static void grouped_${name}(const host_span *span, const int64_t *groups, host_rebase *rebase) {
      @if float_sum
      struct { ${T} value, base; uint8_t steps; } *const table = span->carry;
      @else
      struct { ${T} value; uint8_t steps; } *const table = span->carry;
      @end
      const ${T} *src = span->src.data, *init = span->init;
      ${T} *dst = span->dst;
      const bool exclusive = span->exclusive;
      for (size_t at = 0, rows = span->rows; at < rows; at++) {
          __builtin_prefetch(src + at + 256), __builtin_prefetch(groups + at + 256);
          __typeof__(table) own = table + groups[at];
          if (__builtin_expect(!own->steps, 0)) {
              own->steps = 1, own->value = init ? *init : src[at];
              @if float_sum
              own->base = *(const ${T} *)span->identity;
              @end
              if (!init && dst) dst[at] = own->value;
              if (!init) continue;
          }
          const ${T} before = own->value;
          @if is_recurrence
          own->value = step_${name}(before, ((const ${T} *)span->beside.data)[at], src[at]);
          @else
          own->value = combine_${name}(before, src[at]);
          @end
          @if float_sum
          if (dst) dst[at] = combine_${name}(own->base, exclusive ? before : own->value);
          if (__builtin_expect(!++own->steps, 0)) own->steps = 1, rebase(&own->base, &own->value, sizeof before);
          @else
          if (dst) dst[at] = exclusive ? before : own->value;
          @end
      }
  }
]]
