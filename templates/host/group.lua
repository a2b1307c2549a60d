-- The scan of a group of four vectors, in two halves. To climb needs no carry; to descend from one gives the results.
-- A core cannot look far enough ahead to overlap whole groups, so loops climb one group while they descend another.
local fill = require("text").fill
local guards = require("host.guards")
local nested = require("host.nested")

local TOTALS = [[
  INLINE ${Item} scan_totals_${item}(${Item} x, ${V} identity) {
      const ${Item} nothing = lift_${item}(identity);
      ${joins}
      return x;
  }

  // Gives the running value after each of the scanned totals. Only its last line waits for the group before.
  INLINE ${V} advance_${item}(${V} *carry, ${Item} scanned, ${V} identity) {
      const ${V} after = apply_${item}(*carry, scanned, identity);
      *carry = apply_${item}(*carry, PARTS_${item}(last, scanned, scanned), identity);
      return after;
  }
]]

local PAIR_OFF = [[
  // Neighbours are joined in twos and those in fours.
  typedef struct { ${Item} earlier_ones[2], earlier_twos, earlier_fours, totals; } pairs_${item};

  INLINE pairs_${item} pair_off_${item}(const ${Item} *x, ${V} identity) {
      pairs_${item} tree = {0};
      ${Item} twos[2];
      EACH(k, 2) {
          tree.earlier_ones[k] = PARTS_${item}(earlier_ones, x[2 * k], x[2 * k + 1]);
          twos[k] = join_${item}(tree.earlier_ones[k], PARTS_${item}(later_ones, x[2 * k], x[2 * k + 1]), identity);
      }
      tree.earlier_twos = PARTS_${item}(earlier_twos, twos[0], twos[1]);
      tree.totals = join_${item}(tree.earlier_twos, PARTS_${item}(later_twos, twos[0], twos[1]), identity);
      @if pairs_lanes
      const ${Item} fours = tree.totals, other = PARTS_${item}(other_lane, fours, fours);
      tree.earlier_fours = PARTS_${item}(lane_of_each, fours, other);
      @if commutes
      tree.totals = join_${item}(fours, other, identity);
      @else
      tree.totals = join_${item}(tree.earlier_fours, PARTS_${item}(lane_of_each, other, fours), identity);
      @end
      @end
      return tree;
  }
]]

local IN_PAIRS = [[
  // Only the totals are scanned across a vector; the results between them are filled in on the way down. That takes
  // half the operations of four such scans.
  typedef pairs_${item} tree_${item};

  INLINE tree_${item} climb_${item}(const ${Item} *x, ${V} identity) {
      tree_${item} tree = pair_off_${item}(x, identity);
      tree.totals = scan_totals_${item}(tree.totals, identity);
      return tree;
  }

  INLINE void descend_${item}(${V} *y, const tree_${item} *tree, ${V} *carry, ${V} identity, bool exclusive) {
      ${V} start = *carry, after = advance_${item}(carry, tree->totals, identity);
      ${V} before = preceding_${type}(after, start);
      @if pairs_lanes
      const ${V} between = apply_${item}(before, tree->earlier_fours, identity);
      before = lane_of_each_${type}(before, between), after = lane_of_each_${type}(between, after);
      @end
      const ${V} middle = apply_${item}(before, tree->earlier_twos, identity);
      const ${V} starts[] = {first_twos_${type}(before, middle), second_twos_${type}(before, middle)};
      ${V} earlier[2], later[2];
      EACH(k, 2) earlier[k] = apply_${item}(starts[k], tree->earlier_ones[k], identity);
      later[0] = first_twos_${type}(middle, after), later[1] = second_twos_${type}(middle, after);
      if (UNLIKELY(exclusive)) EACH(k, 2) later[k] = earlier[k], earlier[k] = starts[k];
      EACH(k, 2) {
          y[2 * k] = first_ones_${type}(earlier[k], later[k]);
          y[2 * k + 1] = second_ones_${type}(earlier[k], later[k]);
      }
  }
]]

local ONE_BY_ONE = [[
  typedef struct { ${Item} scanned[4]; } tree_${item};

  INLINE tree_${item} climb_${item}(const ${Item} *x, ${V} identity) {
      tree_${item} tree;
      EACH(k, 4) tree.scanned[k] = scan_totals_${item}(x[k], identity);
      return tree;
  }

  INLINE void descend_${item}(${V} *y, const tree_${item} *tree, ${V} *carry, ${V} identity, bool exclusive) {
      ${V} starts[4];
      EACH(k, 4) starts[k] = *carry, y[k] = advance_${item}(carry, tree->scanned[k], identity);
      if (UNLIKELY(exclusive)) EACH(k, 4) y[k] = preceding_${type}(y[k], starts[k]);
  }
]]

local STEP = "x = join_${item}(PARTS_${item}(reach${step}, x, nothing), x, identity);"

local GUARDED = [[
  typedef struct { tree_${item} tree; bool is_safe; } group_${item};

  INLINE group_${item} begin_${item}(const ${Item} *x, const host_span *span, ${V} identity) {
      return (group_${item}){climb_${item}(x, identity), ${is_safe}};
  }

  // Gives the results of the group at `at`.
  INLINE void finish_${item}(${V} *y, const group_${item} *group, ${V} *carry, const host_span *span,
                             size_t at, ${V} identity) {
      @if is_recurrence
      const ${V} before = *carry;
      descend_${item}(y, &group->tree, carry, identity, false);
      if (UNLIKELY(!group->is_safe) ||
          (UNLIKELY(!are_normal_${type}(group->tree.totals.factor)) && !are_unharmed_${type}(y, before)))
          *carry = in_sequence_${item}(y, before, span, at);
      @else
      @if is_product
      if (UNLIKELY(!group->is_safe)) *carry = in_sequence_${item}(y, *carry, span, at);
      else
      @end
      descend_${item}(y, &group->tree, carry, identity, span->exclusive);
      @end
  }
]]

---@param v Vector
---@param names KernelNames
---@return string
return function(v, names)
  local is_safe = names.is_product and "are_tame_${item}(x, span, identity)"
      or names.is_recurrence and "!any_passes_one_${type}(most_growth_${item}(x))" or "true"
  local joins = {}
  for step = 1, names.steps do joins[step] = fill(STEP, names, { step = step }) end
  local trees = names.nests and nested(v, names)
      or fill(TOTALS .. "\n" .. (v.pairs_off and IN_PAIRS or ONE_BY_ONE), names, { joins = joins })
  return table.concat({
    v.pairs_off and fill(PAIR_OFF, { commutes = names.commutes and not names.has_cuts }, names) or "",
    (names.is_product or names.is_recurrence) and fill(guards.OF_ITEMS, names) or "",
    trees, fill(GUARDED, names, { is_safe = fill(is_safe, names) }),
  }, "\n\n")
end
