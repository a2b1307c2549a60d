-- The vector kernels along one column: one that scans, folds, or does both in one loop, and one for segments.
local fill = require("text").fill
local fold = require("host.fold")
local group = require("host.group")
local shortcuts = require("host.shortcuts")

local PASS = [[
  @if saturates
  INLINE bool may_change_${name}(${V} carry, const ${Item} *x, ${V} identity) {
      @if beats
      // Comparisons are cheaper than the operator, but cannot tell the zeros apart.
      ${U} found = (${U})((${U})carry == (${U})${weaker_zero});
      EACH(k, 4) found |= (${U})(${beats});
      return !is_zero((vector_u8)found);
      @else
      return !is_zero((vector_u8)fold_group_${item}(lift_${item}(carry), x, identity).value ^ (vector_u8)carry);
      @end
  }

  @end
  typedef struct {
      ${V} identity, carry, base, far;
      folding_${name} folding;
      group_${item} climbed;
      prefetcher ahead;
      outlet out;
  } state_${name};

  // Takes the groups from `at` to `stop`. In place the two may be one span, so the fold goes first.
  INLINE void steps_${name}(state_${name} *s, const host_span *scan, const host_span *fold, size_t at, size_t stop,
                            bool folds, bool climbs, bool descends) {
      for (; at < stop; at += ${group}) {
          prefetcher_advance(&s->ahead, 4);
          ${Item} x[4];
          ${V} y[4];
          if (folds) {
              fetch_items_${item}(x, fold, at);
              fold_step_${name}(&s->folding, x, fold, s->identity);
          }
          @if saturates
          if (!climbs) continue;
          // Most groups set no record, which is much quicker to find out than to scan them.
          fetch_items_${item}(x, scan, at);
          EACH(k, 4) y[k] = s->carry;
          if (UNLIKELY(may_change_${name}(s->carry, x, s->identity))) {
              const group_${item} group = begin_${item}(x, scan, s->identity);
              finish_${item}(y, &group, &s->carry, scan, at, s->identity);
          }
          @else
          const group_${item} group = s->climbed;
          if (LIKELY(climbs)) {
              fetch_items_${item}(x, scan, at);
              s->climbed = begin_${item}(x, scan, s->identity);
          }
          if (UNLIKELY(!descends)) continue;
          @if is_product
          const bool has_room = are_within(exponents_from(s->carry, HOST_PARTIAL_REACH), HOST_PARTIAL_REACH);
          if (UNLIKELY(!group.is_safe || !has_room)) s->carry *= s->base, s->base = s->identity;
          @end
          finish_${item}(y, &group, &s->carry, scan, at - ${group}, s->identity);
          @end
          @if nests
          if (scan->base) EACH(k, 4) y[k] = apply_aside_${item}(s->base, lift_${item}(y[k]), s->identity);
          @end
          @if float_sum
          if (scan->far) EACH(k, 4) y[k] = apply_aside_${item}(s->far, lift_${item}(y[k]), s->identity);
          @end
          @if is_product
          if (UNLIKELY(!scan->dst)) continue;
          @end
          put_${name}(&s->out, y, scan->dst_access);
      }
  }

  // The one loop, so that a fold groups alike with and without a scan beside it.
  static size_t pass_${name}(const host_span *scans, const host_span *folds) {
      const host_span scan = *(scans ? scans : folds), fold = *(folds ? folds : scans);
      const size_t end = fold.rows - fold.rows % ${group};
      const ${V} identity = identity_${name}(&fold);
      state_${name} s = {
          identity, splat_${type}(scan.carry),
          @if nests
          scan.base ? splat_${type}(scan.base) : identity, scan.far ? splat_${type}(scan.far) : identity,
          @end
          .folding = fold_open_${name}(&fold, identity),
          .ahead = prefetcher_open(&(folds ? folds : scans)->prefetch, end / ${group}),
          .out = outlet_open(scan.dst, scans && scan.streaming, scan.dst_access == HOST_REVERSED ? ${size} : 0),
      };
      const size_t turn = s.ahead.turn * ${group};
      for (size_t at = 0, stop; at <= end; at = stop) {
          stop = at == 0 || at == end ? at + ${group} : at < turn ? turn : end;
          if (at == turn && at < end) prefetcher_turn(&s.ahead);
          ${shortcuts}
          steps_${name}(&s, &scan, &fold, at, stop, folds && at < end, scans && at < end, scans && at);
      }
      outlet_close(&s.out);
      @if saturates
      if (${takes_twice} && !scans && end && end < fold.rows) { // It does no harm to take elements twice.
          ${Item} x[4];
          fetch_items_${item}(x, &fold, fold.rows - ${group});
          fold_step_${name}(&s.folding, x, &fold, identity);
          fold_close_${name}(&s.folding, &fold, identity);
          return fold.rows;
      }
      @end
      if (folds && end) fold_close_${name}(&s.folding, &fold, identity);
      if (scans) *(${T} *)scan.carry = first_of_${type}(s.carry);
      @if is_product
      if (scans && scan.base) *(${T} *)scan.base = first_of_${type}(s.base);
      @end
      return end;
  }
]]

local SEGMENTED = [[
  INLINE size_t segments_${name}(const host_span span, prefetcher ahead, outlet out) {
      const size_t end = span.rows - span.rows % ${group};
      const ${V} identity = identity_${name}(&span), init = span.init ? splat_${type}(span.init) : identity;
      ${V} carry = splat_${type}(span.carry), y[4];
      group_${item} climbed = {0};
      for (size_t at = 0; at <= end; at += ${group}) {
          const group_${item} group = climbed;
          if (LIKELY(at < end)) {
              prefetcher_advance(&ahead, 4);
              ${Item} x[4];
              fetch_items_${item}(x, &span, at);
              if (UNLIKELY(span.init)) EACH(k, 4) {
                  ${Item} uncut = x[k];
                  uncut.cut = (${V}){0};
                  const ${V} restarted =
                      apply_${item}(CHOOSE_${type}((${U})(x[k].cut), init, identity), uncut, identity);
                  x[k].value = CHOOSE_${type}((${U})(x[k].cut), restarted, x[k].value);
              }
              climbed = begin_${item}(x, &span, identity);
          }
          if (UNLIKELY(!at)) continue;
          finish_${item}(y, &group, &carry, &span, at - ${group}, identity);
          if (UNLIKELY(span.exclusive)) EACH(k, 4) {
              const ${U} head = masks_${size}(span.heads + at - (4 - k) * ${count});
              y[k] = CHOOSE_${type}(head, init, y[k]);
          }
          put_${name}(&out, y, span.dst_access);
      }
      outlet_close(&out);
      *(${T} *)span.carry = first_of_${type}(carry);
      return end;
  }

  static size_t segmented_${name}(const host_span *given) {
      const host_span span = *given;
      const prefetcher ahead = prefetcher_open(&given->prefetch, span.rows / ${group});
      const outlet out = outlet_open(span.dst, span.streaming, span.dst_access == HOST_REVERSED ? ${size} : 0);
      ${shortcuts}
      return segments_${name}(span, ahead, out);
  }
]]

---Whether a float would take the place of the running value. A NaN on either side counts as yes.
local BEATS = { min = "~(x[k].value >= carry)", max = "~(x[k].value <= carry)" }

---@param v Vector
---@param names KernelNames with items; if those have cuts, the kernel is that for segments
---@return string
return function(v, names)
  return group(v, names) .. "\n\n" .. fill(names.has_cuts and SEGMENTED or fold .. "\n" .. PASS, names, {
    shortcuts = (names.has_cuts and shortcuts.of_segments or shortcuts.of_pass)(v, names),
    lanes_differ = names.exact and names.pairs_lanes,
    takes_twice = tostring(not v.type.rounds), -- Which NaN a float gives would depend on it.
    beats = v.type.kind == "float" and BEATS[names.op] or false,
    weaker_zero = ("%s(%s){0}"):format(names.op == "max" and "-" or "", v.c),
  })
end
