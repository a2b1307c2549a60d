-- The scan of a group of four vectors, for float sums and products, whose results must move only as their terms do.
--
-- Rounding is monotone, so that holds if each piece is scanned from nothing, and the last result of the piece before
-- it is then combined with each of its elements. Two prefixes are never combined with each other first. The pieces
-- here double in length, as in Sklansky's scan.
local fill = require("text").fill

local NESTED = [[
  // As apply. It takes so many additions that some had better go to the multipliers, which give the same bits.
  INLINE ${V} apply_aside_${item}(${V} running, ${Item} x, ${V} identity) {
      @if multiply_add
      vector_${real} one = (vector_${real}){0} + 1;
      PIN(one);
      running = unless_cut_${item}(running, x, identity);
      return (${V})${multiply_add}((vector_${real})x.value, one, (vector_${real})running);
      @else
      return apply_${item}(running, x, identity);
      @end
  }

  // Vector k of `quarters` has element k of each four neighbours. Every element of `total` has the group's.
  typedef struct { ${Item} quarters[4], total; } tree_${item};

  INLINE tree_${item} climb_${item}(const ${Item} *x, ${V} identity) {
      const ${Item} nothing = lift_${item}(identity);
      ${Item} earlier[2], twos[2], other;
      EACH(k, 2) {
          earlier[k] = PARTS_${item}(earlier_ones, x[2 * k], x[2 * k + 1]);
          twos[k] = join_${item}(earlier[k], PARTS_${item}(later_ones, x[2 * k], x[2 * k + 1]), identity);
      }
      tree_${item} tree;
      ${Item} *const quarters = tree.quarters;
      quarters[0] = PARTS_${item}(earlier_twos, earlier[0], earlier[1]);
      quarters[1] = PARTS_${item}(earlier_twos, twos[0], twos[1]);
      quarters[2] = join_${item}(quarters[1], PARTS_${item}(later_twos, earlier[0], earlier[1]), identity);
      tree.total = quarters[3] = join_${item}(quarters[1], PARTS_${item}(later_twos, twos[0], twos[1]), identity);
      ${doublings}
      return tree;
  }

  INLINE void descend_${item}(${V} *y, const tree_${item} *tree, ${V} *carry, ${V} identity, bool exclusive) {
      ${V} q[4];
      EACH(k, 4) q[k] = apply_aside_${item}(*carry, tree->quarters[k], identity);
      if (UNLIKELY(exclusive)) {
          @if pairs_lanes
          const ${V} other = other_lane_${type}(q[3], q[3]);
          const ${V} before = lane_of_each_${type}(preceding_${type}(other, *carry), other);
          @else
          const ${V} before = preceding_${type}(q[3], *carry);
          @end
          q[3] = q[2], q[2] = q[1], q[1] = q[0], q[0] = before;
      }
      *carry = apply_${item}(*carry, tree->total, identity);
      const ${V} earlier[] = {first_twos_${type}(q[0], q[2]), second_twos_${type}(q[0], q[2])};
      const ${V} later[] = {first_twos_${type}(q[1], q[3]), second_twos_${type}(q[1], q[3])};
      EACH(k, 2) {
          y[2 * k] = first_ones_${type}(earlier[k], later[k]);
          y[2 * k + 1] = second_ones_${type}(earlier[k], later[k]);
      }
  }
]]

-- A step in which the totals of four neighbours become the total of all. `partner` exchanges the two halves of every
-- piece, and `halves` takes the earlier ones from `a` and the later ones from `b`.
local DOUBLING = [[
  other = PARTS_${item}(${partner}, tree.total, tree.total);
  EACH(k, 4) quarters[k] = join_${item}(PARTS_${item}(${halves}, nothing, other), quarters[k], identity);
  @if has_cuts
  tree.total = join_${item}(PARTS_${item}(${halves}, tree.total, other), PARTS_${item}(${halves}, other, tree.total),
                            identity);
  @else
  tree.total = join_${item}(tree.total, other, identity);
  @end
]]

---@param v Vector
---@param names KernelNames
---@return string
return function(v, names)
  local doublings = {}
  if v.pairs_lanes then doublings[1] = fill(DOUBLING, names, { partner = "other_lane", halves = "lane_of_each" }) end
  for step = 1, names.steps do
    table.insert(doublings, fill(DOUBLING, names, { partner = "partner" .. step, halves = "halves" .. step }))
  end
  return fill(NESTED, names, {
    doublings = doublings,
    multiply_add = names.float_sum and v.isa.multiply_add ~= nil
        and v.isa.multiply_add .. (names.real == "f32" and "s" or "d"),
  })
end
