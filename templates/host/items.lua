-- What the vector kernels combine. An item is a vector of values, and beside it what else they need:
-- a recurrence's factors, and in segments a mask of the values to which nothing earlier may be added.
local fill = require("text").fill

local ITEMS = [[
  typedef struct { ${V} ${members}; } ${Item};
  #define PARTS_${item}(shuffle, a, b) ((${Item}){${shuffled}})

  INLINE ${V} unless_cut_${item}(${V} running, ${Item} x, ${V} identity) {
      return ${cleared};
  }

  // What running values become when they meet an item.
  INLINE ${V} apply_${item}(${V} running, ${Item} x, ${V} identity) {
      running = unless_cut_${item}(running, x, identity);
      @if is_recurrence
      running = mul_${type}(x.factor, running);
      @end
      return ${name}(running, x.value);
  }

  INLINE ${Item} join_${item}(${Item} a, ${Item} b, ${V} identity) {
      ${Item} both = {.value = apply_${item}(a.value, b, identity)};
      @if is_recurrence
      both.factor = mul_${type}(a.factor, b.factor);
      @end
      @if has_cuts
      both.cut = (${V})((${U})a.cut | (${U})b.cut);
      @end
      return both;
  }

  // Values that come from no element.
  INLINE ${Item} lift_${item}(${V} value) { return (${Item}){.value = value${unit_factor}}; }

  INLINE void fetch_items_${item}(${Item} *x, const host_span *span, size_t at) {
      ${V} loaded[4];
      fetch_${name}(loaded, span, span->src, at);
      EACH(k, 4) x[k].value = loaded[k];
      @if is_recurrence
      fetch_${name}(loaded, span, span->beside, at);
      EACH(k, 4) x[k].factor = loaded[k];
      @end
      @if has_cuts
      EACH(k, 4) x[k].cut = (${V})masks_${size}(span->heads + at + k * ${count});
      @end
  }
]]

---Gives the items' definitions, and the names with them added.
---@param v Vector
---@param names KernelNames
---@param has_cuts boolean
---@return string, KernelNames
return function(v, names, has_cuts)
  local parts, shuffled, item = { "value" }, {}, names.name .. (has_cuts and "_cut" or "")
  if names.is_recurrence then parts[#parts + 1] = "factor" end
  if has_cuts then parts[#parts + 1] = "cut" end
  for index, part in ipairs(parts) do
    shuffled[index] = ("shuffle##_%s((a).%s, (b).%s)"):format(names.type, part, part)
  end
  local with = setmetatable({ item = item, Item = "item_" .. item, has_cuts = has_cuts }, { __index = names })

  return fill(ITEMS, with, {
    members = table.concat(parts, ", "),
    shuffled = table.concat(shuffled, ", "),
    cleared = has_cuts and fill("CHOOSE_${type}((${U})(x.cut), identity, running)", names) or "running",
    unit_factor = names.is_recurrence and fill(", .factor = splat_${type}(&(${T}){${one}})", names,
      { one = v.type.part and "1, 0" or "1" }),
  }), with
end
