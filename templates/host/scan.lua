-- The vector kernels along one column: one that scans, folds, or does both in one loop, and one for segments.
local fill = require("text").fill
local group = require("host.group")
local shortcuts = require("host.shortcuts")

local PASS = [[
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

  // Gives the whole of them, in every element.
  INLINE ${Item} fold_totals_${item}(${Item} sums, ${V} identity) {
      @if lanes_differ
      sums = join_${item}(sums, PARTS_${item}(other_lane, sums, sums), identity);
      @end
      sums = scan_totals_${item}(sums, identity);
      return PARTS_${item}(last, sums, sums);
  }

  @if saturates
  INLINE bool may_change_${name}(${V} carry, const ${Item} *x, ${V} identity __attribute__((unused))) {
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
      // A float sum is a base and the recent terms, which are `carry` for the scan and `sums` for the fold.
      ${V} identity, carry, scan_base, fold_base;
      ${Item} sums;
      tree_${item} climbed;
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
              @if lacks_identity
              if (!at) s->sums = pair_off_${item}(x, s->identity).totals;
              else
              @end
              s->sums = fold_group_${item}(s->sums, x, s->identity);
          }
          @if saturates
          (void)descends;
          if (!climbs) continue;
          // Most groups set no record, which is much quicker to find out than to scan them.
          fetch_items_${item}(x, scan, at);
          EACH(k, 4) y[k] = s->carry;
          if (UNLIKELY(may_change_${name}(s->carry, x, s->identity))) {
              const tree_${item} tree = climb_${item}(x, s->identity);
              descend_${item}(y, &tree, &s->carry, s->scan_base, s->identity, scan->exclusive);
          }
          put_${name}(&s->out, y, scan->dst_access);
          @else
          const tree_${item} tree = s->climbed;
          if (LIKELY(climbs)) {
              fetch_items_${item}(x, scan, at);
              s->climbed = climb_${item}(x, s->identity);
          }
          if (UNLIKELY(!descends)) continue;
          descend_${item}(y, &tree, &s->carry, s->scan_base, s->identity, scan->exclusive);
          put_${name}(&s->out, y, scan->dst_access);
          @end
      }
  }

  // The one loop, so that a fold groups alike with and without a scan beside it.
  static size_t pass_${name}(const host_span *scans, const host_span *folds) {
      const host_span scan = *(scans ? scans : folds), fold = *(folds ? folds : scans);
      const size_t end = fold.rows - fold.rows % ${group};
      const ${V} identity = identity_${name}(&fold), before = splat_${type}(scan.carry);
      state_${name} s = {
          identity, ${first_carry}, before, identity, lift_${item}(identity),
          .ahead = prefetcher_open(&(folds ? folds : scans)->prefetch, end / ${group}),
          .out = outlet_open(scan.dst, scans && scan.streaming, scan.dst_access == HOST_REVERSED ? ${size} : 0),
      };
      const size_t turn = s.ahead.turn * ${group};
      for (size_t at = 0, stop; at <= end; at = stop) {
          stop = at == 0 || at == end ? at + ${group} : at < turn ? turn : end;
          if (at == turn && at < end) prefetcher_turn(&s.ahead);
          @if has_base
          const size_t run = HOST_SETTLE_STEPS * ${group}, due = at - at % run + run;
          if (stop > due) stop = due;
          if (at % run == 0 && at) {
              ${V} recent = fold_totals_${item}(s.sums, identity).value;
              settle_vector_${real}((vector_${real} *)&s.fold_base, (vector_${real} *)&recent);
              settle_vector_${real}((vector_${real} *)&s.scan_base, (vector_${real} *)&s.carry);
              s.sums.value = only_first_${type}(recent, identity);
          }
          @end
          ${shortcuts}
          steps_${name}(&s, &scan, &fold, at, stop, folds && at < end, scans && at < end, scans && at);
      }
      outlet_close(&s.out);
      if (folds && end) {
          ${Item} total = lift_${item}(splat_${type}(fold.carry)), own = fold_totals_${item}(s.sums, identity);
          @if has_base
          own.value = ${name}(s.fold_base, own.value);
          @end
          @if has_factors
          total.factor = splat_${type}(fold.base);
          @end
          total = join_${item}(total, own, identity);
          *(${T} *)fold.carry = first_of_${type}(total.value);
          @if has_factors
          *(${T} *)fold.base = first_of_${type}(total.factor);
          @end
      }
      if (scans) *(${T} *)scan.carry = first_of_${type}(${last_carry});
      return end;
  }
]]

local SEGMENTED = [[
  INLINE size_t segments_${name}(const host_span span, prefetcher ahead, outlet out) {
      const size_t end = span.rows - span.rows % ${group};
      const ${V} identity = identity_${name}(&span), init = span.init ? splat_${type}(span.init) : identity;
      ${V} carry = splat_${type}(span.carry), y[4];
      tree_${item} climbed = {0};
      for (size_t at = 0; at <= end; at += ${group}) {
          const tree_${item} tree = climbed;
          if (LIKELY(at < end)) {
              prefetcher_advance(&ahead, 4);
              ${Item} x[4];
              fetch_items_${item}(x, &span, at);
              if (UNLIKELY(span.init)) EACH(k, 4) {
                  ${Item} uncut = x[k];
                  uncut.cut = (${V}){0};
                  const ${V} restarted = apply_${item}(${start}, uncut, identity);
                  x[k].value = ${restarted};
              }
              climbed = climb_${item}(x, identity);
          }
          if (UNLIKELY(!at)) continue;
          descend_${item}(y, &tree, &carry, identity, identity, span.exclusive);
          if (UNLIKELY(span.exclusive)) EACH(k, 4) {
              const ${U} head = masks_${size}(span.heads + at - (4 - k) * ${count});
              y[k] = ${exclusive_result};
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

local scan = {}

---@param v Vector
---@param names KernelNames with plain items
---@return string
function scan.pass(v, names)
  return group(v, names) .. "\n\n" .. fill(PASS, names, {
    shortcuts = shortcuts.of_pass(v, names),
    beats = v.type.kind == "float" and BEATS[names.op] or false,
    weaker_zero = ("%s(%s){0}"):format(names.op == "max" and "-" or "", v.c),
    lanes_differ = names.exact and names.pairs_lanes,
    first_carry = names.has_base and "identity" or "before",
    last_carry = names.has_base and names.name .. "(s.scan_base, s.carry)" or "s.carry",
  })
end

---@param v Vector
---@param names KernelNames with items that have cuts
---@return string
function scan.segmented(v, names)
  local cut = v.bits("x[k].cut")
  return group(v, names) .. "\n\n" .. fill(SEGMENTED, names, {
    shortcuts = shortcuts.of_segments(v, names),
    start = v:choose(cut, "init", "identity"),
    restarted = v:choose(cut, "restarted", "x[k].value"),
    exclusive_result = v:choose("head", "init", "y[k]"),
  })
end

return scan
