-- The vector kernel across columns, with a row of carries.
local fill = require("text").fill
local shortcuts = require("host.shortcuts")

local sweep = {}

local SWEEP = [[
  typedef struct { ${Item} carry[4]; ${V} base[4], far[4]; } columns_${name};

  INLINE void open_${name}(columns_${name} *state, int count, const host_span *span, carries at, ${V} identity) {
      EACH(k, count) state->carry[k] = lift_${item}(load_${type}(at.carry + k * ${bytes}));
      EACH(k, count) state->base[k] = state->far[k] = identity;
      @if float_sum
      if (span->base) EACH(k, count) state->base[k] = load_${type}(at.base + k * ${bytes});
      if (span->far) EACH(k, count) state->far[k] = load_${type}(at.far + k * ${bytes});
      @end
  }

  INLINE void close_${name}(const columns_${name} *state, int count, const host_span *span, carries at) {
      EACH(k, count) store_${type}(at.carry + k * ${bytes}, state->carry[k].value);
      @if float_sum
      if (UNLIKELY(span->heads && span->base)) EACH(k, count) store_${type}(at.base + k * ${bytes}, state->base[k]);
      @end
  }

  // Moves `count` vectors of columns down to the row that has x at `at`, and leaves the results in y.
  INLINE void one_row_${name}(columns_${name} *state, int count, const host_span *span, const ${Item} *x, size_t at,
                              ${V} *y, ${V} identity) {
      if (UNLIKELY(span->heads)) EACH(k, count) {
          const ${U} head = masks_${size}(span->heads + at + k * ${count});
          const ${V} init = span->init ? splat_${type}(span->init) : identity;
          state->carry[k].value = CHOOSE_${type}(head, init, state->carry[k].value);
          state->base[k] = CHOOSE_${type}(head, identity, state->base[k]);
      }
      EACH(k, count) y[k] = state->carry[k].value;
      @if is_costly
      if (count == 4) four_${name}(&state->carry->value, &x->value);
      else
      @end
      EACH(k, count) state->carry[k] = join_${item}(state->carry[k], x[k], identity);
      @if heads_stand_alone
      if (span->heads && !span->init) EACH(k, count) {
          const ${U} head = masks_${size}(span->heads + at + k * ${count});
          state->carry[k].value = CHOOSE_${type}(head, x[k].value, state->carry[k].value);
      }
      @end
      if (!span->exclusive) EACH(k, count) y[k] = state->carry[k].value;
      @if float_sum
      EACH(k, count) y[k] = ${name}(state->base[k], y[k]);
      if (span->far) EACH(k, count) y[k] = ${name}(state->far[k], y[k]);
      @end
  }

  // Groups go in memory's order, and one may end a row and begin the next.
  INLINE size_t sweep_rows_${name}(const host_span *span, prefetcher ahead, outlet out, ${V} identity) {
      const size_t width = span->width, end = span->rows * width / ${group} * ${group};
      for (size_t at = 0, column = 0; at < end; at += ${group}, column += ${group}) {
          if (column >= width) column -= width;
          prefetcher_advance(&ahead, 4);
          const bool wraps = column + ${group} > width;
          seam ends;
          const carries own = UNLIKELY(wraps) ? seam_open(&ends, span, width * ${size}, (width - column) * ${size})
                                              : carries_at(span, column * ${size});
          columns_${name} state;
          ${Item} x[4];
          ${V} y[4];
          fetch_items_${item}(x, span, at);
          open_${name}(&state, 4, span, own, identity);
          one_row_${name}(&state, 4, span, x, at, y, identity);
          close_${name}(&state, 4, span, own);
          if (span->dst) put_${name}(&out, y, span->dst_access);
          if (UNLIKELY(wraps)) seam_close(&ends, span, width * ${size});
      }
      outlet_close(&out);
      return end;
  }

  INLINE ${Item} load_item_${name}(const host_span *span, size_t at) {
      ${Item} x = {.value = load_${type}((const ${T} *)span->src.data + at)};
      @if is_recurrence
      x.factor = load_${type}((const ${T} *)span->beside.data + at);
      @end
      return x;
  }

  // Four rows are combined among themselves first, so that only one step in four waits for the carry.
  INLINE void in_fours_${name}(columns_${name} *state, const host_span *span, size_t at, size_t fours, bool scans,
                               prefetcher *ahead, ${V} identity) {
      const size_t width = span->width;
      ${T} *dst = span->dst;
      for (; fours--; at += 4 * width) {
          prefetcher_advance(ahead, 4);
          ${Item} x[4];
          EACH(k, 4) x[k] = load_item_${name}(span, at + k * width);
          const ${Item} later = join_${item}(x[2], x[3], identity);
          x[1] = join_${item}(x[0], x[1], identity);
          x[2] = join_${item}(x[1], x[2], identity);
          x[3] = join_${item}(x[1], later, identity);
          ${V} y[4];
          if (scans) EACH(k, 4) y[k] = apply_${item}(state->carry[0].value, x[k], identity);
          if (scans && UNLIKELY(span->exclusive)) y[3] = y[2], y[2] = y[1], y[1] = y[0], y[0] = state->carry[0].value;
          @if float_sum
          if (scans) EACH(k, 4) y[k] = ${name}(state->far[0], ${name}(state->base[0], y[k]));
          @end
          // Stores out of alignment set the pace, and short ones cross fewer boundaries.
          if (scans && width * ${size} <= 16) EACH(k, 4) *(lane_bytes *)(dst + at + k * width) = FIRST_LANE(y[k]);
          else if (scans) EACH(k, 4) store_${type}(dst + at + k * width, y[k]);
          state->carry[0] = join_${item}(state->carry[0], x[3], identity);
      }
  }

  // A shuffle that keeps `a` in the columns of the mask `own`, and takes `b` in the others.
  #define OWN_${type}(a, b) CHOOSE_${type}((${U})(own), a, b)

  // Other rows go down the columns, with the carries in a register. The last vector of a row overlaps the one before.
  // If it is wider than the row, its spare elements work on the next rows, and their results are overwritten.
  INLINE size_t sweep_columns_${name}(const host_span *span, const host_prefetch *prefetch, ${V} identity) {
      const size_t width = span->width, taken = width < ${count} ? width : ${count}, last = width - taken;
      const size_t rows = (size_t)host_max((int64_t)(span->rows - (${count} - 1) / width), 0);
      const size_t fours = ${may_regroup} && span->may_regroup && !span->heads ? rows / 4 : 0;
      const ${V} own = (${V})first_bytes(taken * ${size});
      prefetcher ahead = prefetcher_open(prefetch, (rows - 3 * fours) * ((width + ${count} - 1) / ${count}));
      columns_${name} state, last_state;
      open_${name}(&last_state, 1, span, carries_at(span, last * ${size}), identity);
      last_state.carry[0] = PARTS_${item}(OWN, last_state.carry[0], lift_${item}(identity));
      last_state.base[0] = OWN_${type}(last_state.base[0], identity);
      last_state.far[0] = OWN_${type}(last_state.far[0], identity);
      for (size_t next = 0; next < width; next += ${count}) {
          const size_t column = next < last ? next : last;
          const carries mine = carries_at(span, column * ${size});
          state.carry[0] = last_state.carry[0], state.base[0] = last_state.base[0], state.far[0] = last_state.far[0];
          if (next < last) open_${name}(&state, 1, span, mine, identity);
          if (span->dst) in_fours_${name}(&state, span, column, fours, true, &ahead, identity);
          else in_fours_${name}(&state, span, column, fours, false, &ahead, identity);
          for (size_t at = column + 4 * fours * width; at < rows * width; at += width) {
              prefetcher_advance(&ahead, 1);
              const ${Item} x = load_item_${name}(span, at);
              ${V} y;
              one_row_${name}(&state, 1, span, &x, at, &y, identity);
              if (span->dst) store_${type}((${T} *)span->dst + at, y);
          }
          close_${name}(&state, 1, span, mine);
      }
      return rows * width;
  }

  static size_t sweep_${name}(const host_span *given) {
      const host_span span = *given; // No store can change a copy.
      const ${V} identity = identity_${name}(given);
      if (!host_sweeps_by_rows(span.width, ${group})) return sweep_columns_${name}(&span, &given->prefetch, identity);
      const prefetcher ahead = prefetcher_open(&given->prefetch, span.rows * span.width / ${group});
      const outlet out = outlet_open(span.dst, span.streaming, 0);
      ${shortcuts}
      return sweep_rows_${name}(&span, ahead, out, identity);
  }
]]

---What the kernels of all types share.
sweep.HELPERS = [[
  typedef uint64_t lane_bytes __attribute__((vector_size(16), aligned(1)));
  #define FIRST_LANE(y) ((lane_bytes){((vector_u64)(y))[0], ((vector_u64)(y))[1]})

  // A mask of so many of a vector's bytes.
  INLINE vector_u8 first_bytes(size_t count) {
      static const uint8_t edge[2 * ${bytes}] = {${ones}};
      return load_u8(edge + ${bytes} - count);
  }

  typedef struct { char *carry, *base, *far; } carries;

  INLINE carries carries_at(const host_span *span, size_t offset) {
      return (carries){(char *)span->carry + offset, (char *)((uintptr_t)span->base + offset),
                       (char *)((uintptr_t)span->far + offset)};
  }

  // The carries and the bases of a row's last group, and after them those of its first.
  typedef struct { vector_u8 carry[8], base[8], far[8]; } seam;

  INLINE void join_ends(vector_u8 *ends, const char *row, size_t row_bytes) {
      EACH(k, 4) ends[k] = load_u8(row + row_bytes - (4 - k) * ${bytes}), ends[4 + k] = load_u8(row + k * ${bytes});
  }

  INLINE void part_ends(const vector_u8 *ends, char *row, size_t row_bytes) {
      EACH(k, 4) store_u8(row + row_bytes - (4 - k) * ${bytes}, ends[k]), store_u8(row + k * ${bytes}, ends[4 + k]);
  }

  // Gives those of the group that has `left` bytes in this row.
  INLINE carries seam_open(seam *ends, const host_span *span, size_t row_bytes, size_t left) {
      join_ends(ends->carry, span->carry, row_bytes);
      if (span->base) join_ends(ends->base, span->base, row_bytes);
      if (span->far) join_ends(ends->far, span->far, row_bytes);
      return (carries){(char *)&ends->carry[4] - left, (char *)&ends->base[4] - left, (char *)&ends->far[4] - left};
  }

  INLINE void seam_close(const seam *ends, const host_span *span, size_t row_bytes) {
      part_ends(ends->carry, span->carry, row_bytes);
      if (span->base && span->heads) part_ends(ends->base, span->base, row_bytes);
  }
]]

---@param v Vector
---@param names KernelNames with plain items
---@return string
function sweep.kernel(v, names)
  return fill(SWEEP, names, {
    shortcuts = shortcuts.of_sweep(v, names),
    heads_stand_alone = names.is_recurrence or not names.has_identity,
    may_regroup = tostring(names.has_identity and not (names.is_recurrence or names.is_product)),
  })
end

return sweep
