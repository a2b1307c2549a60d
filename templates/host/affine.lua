-- The vector kernels of a recurrence. A term and its factor stand for the step from h to factor * h + term.
local Vector = require("host.vector")
local fill = require("text").fill
local neighbours = require("neighbours")

local AFFINE = [[
  host_serial_kernel host_serial_${name};

  typedef struct { ${V} terms, factors; ${U} cut; } steps_${type};

  // A zero state stays zero, whatever a product of factors has come to.
  INLINE ${V} step_${name}(${V} h, steps_${type} by, bool cuts) {
      const ${U} is_fresh = (${U})(h == 0) | (cuts ? by.cut : (${U}){0});
      return ${stepped};
  }

  INLINE steps_${type} compose_${name}(steps_${type} a, steps_${type} b, bool cuts) {
      const ${V} product = (${V})((${U})(a.factors * b.factors) & (${U})(a.factors != 0));
      return (steps_${type}){step_${name}(a.terms, b, cuts), product, a.cut | b.cut};
  }

  INLINE steps_${type} load_${name}(const host_span *span, size_t at, bool cuts) {
      const ${T} *terms = span->src, *factors = span->beside;
      steps_${type} x = {load_${type}(terms + at), load_${type}(factors + at), {0}};
      if (!cuts) return x;
      x.cut = masks_u${bits}(span->heads + at);
      const ${V} restarted = span->init ? step_${name}(splat_${type}(*(const ${T} *)span->init), x, false) : x.terms;
      x.terms = ${restarted};
      return x;
  }

  INLINE void prefetch_${name}(const host_span *span, size_t at) {
      __builtin_prefetch((const ${T} *)span->ahead + at);
      __builtin_prefetch((const ${T} *)span->beside_ahead + at);
  }

  INLINE steps_${type} scan_lanes_${name}(steps_${type} x, bool cuts) {
      const ${V} zero = {0}, one = zero + 1;
      ${scan}
      return x;
  }

  // Half as many steps, that come to those of a and then b.
  INLINE steps_${type} pair_${name}(steps_${type} a, steps_${type} b) {
      return compose_${name}((steps_${type}){${earlier}, {0}}, (steps_${type}){${later}, {0}}, false);
  }

  INLINE void pass_${name}(const host_span *given_scan, const host_span *given_fold, bool cuts) {
      const host_span scan = *(given_scan ? given_scan : given_fold), fold = *(given_fold ? given_fold : given_scan);
      const size_t end = scan.rows - scan.rows % ${stride};
      outlet out = outlet_open(scan.dst, given_scan && scan.streaming);
      ${V} h = splat_${type}(*(${T} *)scan.carry);
      steps_${type} total = {{0}, splat_${type}(1), {0}};
      for (size_t at = 0; at < end; at += ${stride}) {
          for (size_t line = 0; line < ${stride}; line += ${line}) prefetch_${name}(&fold, at + line);
          if (given_fold) {
              const steps_${type} a = load_${name}(&fold, at, false), b = load_${name}(&fold, at + ${count}, false);
              total = pair_${name}(total, pair_${name}(a, b));
          }
          if (!given_scan) continue;
          const steps_${type} a = load_${name}(&scan, at, cuts), b = load_${name}(&scan, at + ${count}, cuts);
          const ${V} first = step_${name}(h, scan_lanes_${name}(a, cuts), cuts);
          const ${V} second = step_${name}(${first_last}, scan_lanes_${name}(b, cuts), cuts);
          outlet_put(&out, (const ${V}[]){first, second}, 2);
          h = ${second_last};
      }
      // In place the two may be one span, so the fold goes first.
      if (given_fold) {
          const steps_${type} before = {splat_${type}(*(${T} *)fold.carry), splat_${type}(*(${T} *)fold.base), {0}};
          total = compose_${name}(before, scan_lanes_${name}(total, false), false);
          *(${T} *)fold.carry = total.terms[${count} - 1];
          *(${T} *)fold.base = total.factors[${count} - 1];
          if (end < fold.rows) finish(&fold, fold.carry, end, sizeof(${T}), host_serial_${name});
      }
      if (given_scan) {
          outlet_close(&out);
          *(${T} *)scan.carry = h[0];
          if (end < scan.rows) finish(&scan, scan.carry, end, sizeof(${T}), host_serial_${name});
      }
  }

  NONNULL static void scan_${name}(const host_span *span) { pass_${name}(span, NULL, false); }

  NONNULL static void fold_${name}(const host_span *span) { pass_${name}(NULL, span, false); }

  NONNULL static void fused_${name}(const host_span *scan, const host_span *fold) { pass_${name}(scan, fold, false); }

  NONNULL static void segmented_${name}(const host_span *span) { pass_${name}(span, NULL, true); }

  // Across slices no product of factors is formed, unless for a fold.
  INLINE void rows_${name}(const host_span span, bool scans, bool cuts) {
      const size_t full = span.width - span.width % ${count};
      ${T} *states = span.carry, *products = span.base, *dst = span.dst;
      outlet out = outlet_open(dst, span.streaming);
      for (size_t row = 0; row < span.rows * span.width; row += span.width) {
          if (scans && full < span.width) out = outlet_open(dst + row, false);
          for (size_t column = 0; column < full; column += ${count}) {
              prefetch_${name}(&span, row + column);
              steps_${type} x = {load_${type}(states + column), {0}, {0}};
              if (!scans) x.factors = load_${type}(products + column);
              x = compose_${name}(x, load_${name}(&span, row + column, cuts), cuts);
              store_${type}(states + column, x.terms);
              if (scans) outlet_put(&out, &x.terms, 1);
              else store_${type}(products + column, x.factors);
          }
      }
      outlet_close(&out);
  }

  static void sweep_${name}(const host_span *span) {
      if (!span->dst) rows_${name}(*span, false, false);
      else if (span->heads) rows_${name}(*span, true, true);
      else rows_${name}(*span, true, false);
      if (span->width % ${count}) host_serial_${name}(span, span->width - span->width % ${count});
  }
]]

---@param v Vector
---@param names KernelNames
---@return string
return function(v, names)
  local scan, stored = {}, neighbours.as_stored(v.count)
  local function add_stage(move)
    scan[#scan + 1] = fill([[
      x = compose_${name}((steps_${type}){
          ${terms},
          ${factors},
          ${cut}}, x, cuts);
    ]], names, { terms = move("x.terms", "zero"), factors = move("x.factors", "one"),
      cut = v.bits(move("x.cut", "zero")) })
  end
  for _, distance in ipairs(Vector.distances(v.lane)) do
    add_stage(function(value, filler) return v:shift(value, distance, filler) end)
  end
  for _, lanes in ipairs(Vector.distances(v.count // v.lane)) do
    add_stage(function(value, filler) return v:shift_lanes(v:lane_ends(value), lanes, filler) end)
  end
  local pairing = neighbours.pair(stored, stored)
  local function picked(indices)
    return v:pick("a.terms", "b.terms", indices, v.c) .. ", " .. v:pick("a.factors", "b.factors", indices, v.c)
  end
  return fill(AFFINE, names, {
    stride = 2 * v.count, scan = scan, earlier = picked(pairing.earlier), later = picked(pairing.later),
    stepped = v:choose("is_fresh", "by.terms", "by.factors * h + by.terms"),
    restarted = v:choose("x.cut", "restarted", "x.terms"),
    first_last = v:last("first"), second_last = v:last("second"),
  })
end
