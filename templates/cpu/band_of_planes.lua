-- The mover of cpu/lockstep.lua for rows, and for planes of a few columns; a row is a plane of one. A tile has a run of
-- elements from each of several planes, and is transposed on its way, so column c of plane p is lane c * planes + p.
local pack = require("cpu.pack")
local sizes = require("sizes")
local transposition = require("cpu.transposition")
local types = require("types")
local views = require("kit.views")

---Of all stages together.
local TILE_BYTES = 8 << 10

---A band that is one run of at most this is prefetched in the order of memory.
local SHORT_BAND_BYTES = 64 << 10

local PLACE = [[
  const int64_t length = ${length}, columns = ${columns}, live = columns * ${planes};
  // The planes after this band, and the last one in it.
  const int64_t beyond = all_planes - (group + 1) * ${planes}, last = ${planes} - 1 + ak_min(beyond, 0);
  const ak_views corner = ak_plane(io, group * ${planes});
]]

local EACH = [[
  for (int64_t column = 0; column < columns; column++) {
      const ak_views top = ak_beside(&corner, column);
      #pragma omp simd
      for (int64_t plane = 0; plane < ${count}; plane++) {
          const int64_t j = column * ${planes} + plane;
          ak_views one = ak_plane(&top, ${plane});
          ${statements}
      }
  }
]]

-- The last square of a run overlaps the one before it. If there is none, it reaches into the next planes.
local TURN = [[
  typedef ${side} __attribute__((aligned(1), may_alias)) ak_side_${side};

  AK_FUNCTION void ak_transpose_${side}(${side} *rows) {
      ${rounds}
  }

  AK_ROUTINE void ak_turn_${name}(${c} *stage, char *memory, int64_t apart, int64_t last, int64_t count) {
      const int64_t run = ${run}, last_square = run < ${lanes} ? 0 : run - ${lanes};
      for (int64_t plane = 0; plane < ${planes}; plane += ${lanes}, stage += ${lanes}) {
          ${c} *tops[${lanes}];
          #pragma unroll
          for (int j = 0; j < ${lanes}; j++) {
              tops[j] = (${c} *)memory;
              memory += plane + j < last || last == ${planes} - 1 ? apart : 0;
          }
          for (int64_t at = 0;; at = ak_min(at + ${lanes}, last_square)) {
              ${side} rows[${lanes}];
              ${c} *const staged = stage + at * ${planes};
              #pragma unroll
              @if output
              for (int j = 0; j < ${lanes}; j++) rows[j] = *(ak_side_${side} *)(staged + j % ${used} * ${planes});
              ak_transpose_${side}(rows);
              #pragma unroll
              for (int j = 0; j < ${lanes}; j++) *(ak_side_${side} *)(tops[j] + at) = rows[j];
              @else
              for (int j = 0; j < ${lanes}; j++) rows[j] = *(ak_side_${side} *)(tops[j] + at);
              ak_transpose_${side}(rows);
              #pragma unroll
              for (int j = 0; j < ${used}; j++) *(ak_side_${side} *)(staged + j * ${planes}) = rows[j];
              @end
              if (at == last_square) break;
          }
      }
  }
]]

local DECLARE = [[
  ${c} ${name}_stage[${room}] __attribute__((aligned(64)));
  const bool ${name}_is_run = ${is_dense} && ${apart} == length * columns * ${size};
]]

-- What is to come is prefetched by going `down` from plane to plane, and after the last `back` to the first.
local BEGIN = [[
  @if not output
  @if side
  if (${is_dense}${unless_last} && (steps * columns >= ${lanes} || (${name}_is_run && beyond >= ${lanes})))
      ak_turn_${name}(${name}_stage, (char *)ak_${name}_at(&corner, low), ${apart}, last, steps * columns);
  else
  @end
  for (int64_t row = 0; row < steps; row++)
      for (int64_t j = 0; j < live; j++)
          ${name}_stage[row * live + j] = ${read}((const ${address})ak_${name}_at(&corner, low + ${onward}row)
              + j / ${planes} * ${across} + ak_min(j % ${planes}, last) * ${apart});
  @end
  @if prefetches
  const char *${name}_next = (const char *)ak_${name}_at(&corner, start + steps < length ? start + steps : 0);
  int64_t ${name}_down = ${apart}, ${name}_back = ${onward}64 - ${planes} * ${apart};
  if (${name}_is_run && ${planes} * ${apart} <= ${short_band}) {
      ${name}_next = corner.${name} + ${planes} * ${apart} + start * live * ${size} + ${lead};
      ${name}_down = 64, ${name}_back = 0;
  } else {
      ${name}_next += start + steps < length ? ${onward}63 : ${planes} * ${apart};
  }
  @end
]]

local STORE = [[
  @if side
  if (${name}_is_run && length * columns < ${lanes}) {
      ${c} whole[(${planes} + 1) * ${lanes}];
      ak_turn_${name}(${name}_stage, (char *)whole, ${apart}, ${planes} - 1, steps * columns);
      __builtin_memcpy(ak_${name}_at(&corner, low), whole, (last + 1) * ${apart});
  } else if (${is_dense} && steps * columns >= ${lanes}) {
      ak_turn_${name}(${name}_stage, (char *)ak_${name}_at(&corner, low), ${apart}, last, steps * columns);
  } else
  @end
  for (int64_t row = 0; row < steps; row++)
      for (int64_t j = 0; j < live; j++)
          *(${c} *)((char *)ak_${name}_at(&corner, low) + row * ${along} + j / ${planes} * ${across}
              + ak_min(j % ${planes}, last) * ${apart}) = ${name}_stage[row * live + j];
]]

local PREFETCH = [[
  @if prefetches
  #pragma unroll
  for (int line = 0; line < ${lines} && turn % ${turns_in_line} == 0; line++, ${name}_next += ${name}_down)
      __builtin_prefetch(${name}_next);
  if (turn % (${planes} * ${turns_in_line} / ${lines}) == 0) ${name}_next += ${name}_back;
  @end
]]

---@param k Kit
---@param shape BandShape
---@return Mover
return function(k, shape)
  local problem, is_exact, is_rows = k.problem, k.config.exact_shape == 1, k.problem.layout ~= "columns"
  local band = math.min(shape.band, sizes.floor_power(TILE_BYTES // 4 // shape.step_bytes))
  local planes = math.max(band // shape.columns, shape.lanes)
  local width, unit = planes * shape.columns, math.min(shape.unit, planes)
  local length, columns = is_exact and problem.narrow_length, is_rows and 1 or is_exact and problem.narrow_width
  -- No tile is narrower than a square, unless the plane is; and a stage has room for one.
  local least = sizes.cdiv(16, shape.columns // 2 + 1)
  local steps = math.max(sizes.floor_power(math.max(TILE_BYTES // (width * shape.step_bytes), 1)), least)
  steps = math.min(steps, math.max(problem.length_bound, least))
  local slack = steps < problem.length_bound and steps or 0
  local run = length and columns and length <= steps + slack and length * columns

  local function facts_of(view, reach)
    local size = view.type.size
    local lanes = math.min(math.min(k.device.vector_bytes, 32) // size, planes, 16) -- Wider squares are slower.
    local facts = {
      planes = planes, lanes = lanes, apart = views.stride(problem, view, 0), room = (steps + slack) * width,
      side = reach.is_memory and 8 % size == 0 and lanes > 1 and pack.vector(types["u" .. 8 * size], lanes),
      run = run or "count", used = math.min(lanes, run or problem.length_bound * shape.columns),
      lines = sizes.floor_power(sizes.cdiv(unit * size, 64)), turns_in_line = math.max(64 // (unit * size), 1),
      unless_last = view.follows ~= nil and " && start + steps < length", -- There its run would leave the slice.
      short_band = SHORT_BAND_BYTES, is_dense = k.fill(
        is_rows and "${along} == ${size}" or "${across} == ${size} && ${along} == columns * ${size}", reach),
    }
    if facts.side then k.define(TURN, reach, facts, { rounds = transposition(size, lanes) }) end
    return facts
  end
  local all_planes = is_rows and problem.slices or problem.extents[0]
  return {
    groups = sizes.cdiv(all_planes, planes), args = { all_planes = all_planes },
    width = width, unit = unit, steps = steps, slack = slack,
    place = k.fill(PLACE, { planes = planes, length = length or "io->length",
      columns = columns or views.columns(problem) }),
    each = function(statements, are_owned)
      return k.fill(EACH, { statements = statements, planes = planes, count = are_owned and "last + 1" or planes,
        plane = are_owned and "plane" or "ak_min(plane, last)" })
    end,
    facts = facts_of, declare = DECLARE, begin = BEGIN, lanes = "${name}_stage + row * live + chunk",
    meanwhile = PREFETCH, finish = STORE,
  }
end
