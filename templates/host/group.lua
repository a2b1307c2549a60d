-- The scan of a group of four vectors, in two halves. To climb needs no carry; to descend from one gives the results.
-- A core cannot look far enough ahead to overlap whole groups, so loops climb one group while they descend another.
local Vector = require("host.vector")
local fill = require("text").fill
local shuffles = require("host.shuffles")

local TOTALS = [[
  INLINE ${Item} scan_totals_${item}(${Item} x, ${V} identity) {
      const ${Item} nothing = lift_${item}(identity);
      ${steps}
      return x;
  }

  // Gives the running value after each of the scanned totals. Only its last line waits for the group before.
  INLINE ${V} advance_${item}(${V} *carry, ${Item} scanned, ${V} identity) {
      const ${V} after = apply_${item}(*carry, scanned, identity);
      *carry = apply_${item}(*carry, PARTS_${item}(last, scanned, scanned), identity);
      return after;
  }
]]

local IN_PAIRS = [[
  // Neighbours are joined in twos and those in fours. Only the totals are scanned across a vector; the results
  // between them are filled in on the way down. That takes half the operations of four such scans.
  typedef struct { ${Item} earlier_ones[2], earlier_twos, earlier_fours, totals; } tree_${item};

  INLINE tree_${item} pair_off_${item}(const ${Item} *x, ${V} identity) {
      tree_${item} tree = {0};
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

  INLINE tree_${item} climb_${item}(const ${Item} *x, ${V} identity) {
      tree_${item} tree = pair_off_${item}(x, identity);
      tree.totals = scan_totals_${item}(tree.totals, identity);
      return tree;
  }

  INLINE void descend_${item}(${V} *y, const tree_${item} *tree, ${V} *carry, ${V} base __attribute__((unused)),
                              ${V} identity, bool exclusive) {
      ${V} start = *carry, after = advance_${item}(carry, tree->totals, identity);
      @if has_base
      start = ${name}(base, start), after = ${name}(base, after);
      @end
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

  INLINE void descend_${item}(${V} *y, const tree_${item} *tree, ${V} *carry, ${V} base __attribute__((unused)),
                              ${V} identity, bool exclusive) {
      ${V} starts[4];
      EACH(k, 4) starts[k] = *carry, y[k] = advance_${item}(carry, tree->scanned[k], identity);
      if (UNLIKELY(exclusive)) EACH(k, 4) y[k] = preceding_${type}(y[k], starts[k]);
  }
]]

local STEP = "x = ${joined};"

local STEP_WITHOUT_IDENTITY = [[
  const ${Item} joined${step} = ${joined};
  x = PARTS_${item}(reached${step}, joined${step}, x);
]]

---@param v Vector
---@param names KernelNames
---@return string
return function(v, names)
  local steps = {}
  for step in ipairs(Vector.distances(shuffles.totals(v))) do
    local joined = fill("join_${item}(PARTS_${item}(reach${step}, x, nothing), x, identity)", names, { step = step })
    steps[step] = fill(names.has_identity and STEP or STEP_WITHOUT_IDENTITY, names, { step = step, joined = joined })
  end
  local with = { has_base = names.has_base and not names.has_cuts, commutes = names.commutes and not names.has_cuts }
  return fill(TOTALS, names, { steps = steps }) .. "\n\n"
      .. fill(shuffles.pairs_off(v) and IN_PAIRS or ONE_BY_ONE, with, names)
end
