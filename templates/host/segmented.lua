-- The vector kernel along one column with heads: a scan's steps, with a mask beside the values.
local Vector = require("host.vector")
local fill = require("text").fill

local SEGMENTED = [[
  // `cut` grows from the heads to mark the elements to which nothing earlier may be added.
  static void segmented_${name}(const host_span *span) {
      const ${T} *src = span->src;
      outlet out = outlet_open(span->dst, span->streaming);
      const uint8_t *heads = span->heads;
      const size_t end = span->rows - span->rows % ${count};
      const ${T} *ahead = (const ${T} *)span->ahead;
      const bool exclusive = span->exclusive;
      const ${V} identity = identity_${name}(span), zero = {0};
      const ${V} init = span->init ? splat_${type}(*(const ${T} *)span->init) : identity;
      ${V} carry = splat_${type}(*(${T} *)span->carry);
      for (size_t at = 0; at < end; at += ${count}) {
          __builtin_prefetch(ahead + at);
          const ${U} head = masks_u${bits}(heads + at);
          ${U} cut = head;
          ${V} x = ${name}(${seed}, load_${type}(src + at));
          ${cut_lanes}
          const ${V} next = ${next_carry};
          x = ${uncut};
          if (exclusive) x = ${preceding};
          outlet_put(&out, &x, 1);
          carry = next;
      }
      outlet_close(&out);
      *(${T} *)span->carry = carry[0];
      if (end < span->rows) finish(span, span->carry, end, sizeof(${T}), host_serial_${name});
  }
]]

---@param v Vector
---@param names KernelNames
---@return string
return function(v, names)
  local function add(earlier) return ("%s(%s, x)"):format(names.name, v:choose("cut", "identity", earlier)) end
  local steps = {}
  local function step(move)
    table.insert(steps, ("x = %s;\ncut |= %s;"):format(add(move("x", "identity")), v.bits(move("cut", "zero"))))
  end
  for _, distance in ipairs(Vector.distances(v.lane)) do
    step(function(value, filler) return v:shift(value, distance, filler) end)
  end
  for _, lanes in ipairs(Vector.distances(v.count // v.lane)) do
    step(function(value, filler) return v:shift_lanes(v:lane_ends(value), lanes, filler) end)
  end
  local lane_before = v.count > v.lane and v:shift_lanes(v:lane_ends("x"), 1, "carry") or "carry"
  return fill(SEGMENTED, names, {
    seed = v:choose("head", "init", "identity"),
    cut_lanes = steps,
    uncut = add("carry"),
    -- Equal to the last of the results, but with no shuffle between one carry and the next.
    next_carry = ("%s(%s, %s)"):format(names.name, v:choose(v.bits(v:last("cut")), "identity", "carry"), v:last("x")),
    preceding = v:choose("head", "init", v:shift("x", 1, lane_before)),
  })
end
