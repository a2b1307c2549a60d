-- The mover of cpu/lockstep.lua for slices that lie side by side: a row of the stage is a piece of a row in memory.
local outlet = require("cpu.outlet")
local sizes = require("sizes")
local views = require("kit.views")

---The results that are poured out together. Short runs keep reads and writes in flight together.
local RUN_BYTES = 1024

local PLACE = [[
  const int64_t length = io->length, columns = ${columns}, bands = (columns + ${band} - 1) / ${band};
  // The bands of a plane are alike, but for the last.
  const int64_t usual = ((columns + bands - 1) / bands + ${unit} - 1) / ${unit} * ${unit};
  const int64_t column = group % bands * usual, width = ak_min(columns - column, usual);
  const int64_t live = ${band} == ${unit} ? ${unit} : (width + ${unit} - 1) / ${unit} * ${unit};
  const ak_views corner = ak_slice(io, group / bands * columns + column);
]]

local EACH = [[
  for (int64_t j = 0; j < ${count}; j++) {
      ak_views one = ak_beside(&corner, ak_min(j, width - 1));
      ${statements}
  }
]]

-- The lanes before NAME_direct are read or written where they lie. Only the others go through the stage.
local DECLARE = [[
  ${c} ${name}_stage[${room}] __attribute__((aligned(64)));
  const bool ${name}_is_dense = ${is_dense};
  @if streams
  // Then the results of a tile are one run, which is poured out while the next tile goes to the stage's other half.
  const bool is_poured = dst_is_dense && ak_may_stream(io, corner.dst, ${size}) && ${is_run};
  ak_spill spill = {0};
  ${c} *dst_half = dst_stage;
  @end
  const int64_t ${name}_direct = ${name}_is_dense${unless_poured} ? width / ${unit} * ${unit} : 0;
  const int64_t ${name}_lead = (1 + ${lead} / (int)(live * ${size})) * ${onward}${along};
]]

local FETCH = [[
  if (${name}_direct < live) {
      ${c} *const to = ${name}_stage;
      const ${address} from = (${address})ak_${name}_at(&corner, k);
      const ${c} last = ${read}(from + (width - 1) * ${across});
      @if is_memory
      // Short of the last rows, what follows this one can be read, and then replaced.
      if (__builtin_expect(${name}_is_dense && ${along} == columns * ${size} && ${rows_after} > ${unit}, 1)) {
          #pragma omp simd
          for (int64_t j = 0; j < ${unit}; j++) {
              const ${c} element = ((const ${c} *)from)[live - ${unit} + j];
              to[live - ${unit} + j] = (int)j < (int)(width - live + ${unit}) ? element : last;
          }
      } else
      @end
      if (${across} == 0)
          for (int64_t j = 0; j < live; j += ${unit})
              for (int lane = 0; lane < ${unit}; lane++) to[j + lane] = last;
      else
          for (int64_t j = ${name}_direct; j < live; j++) to[j] = j < width ? ${read}(from + j * ${across}) : last;
  }
]]

local STORE = [[
  @if streams
  if (is_poured) {
      ak_begin_spill(&spill, ak_dst_at(&corner, low), dst_half, steps * width);
      dst_half = dst_half == dst_stage ? dst_stage + ${room} / 2 : dst_stage;
  } else
  @end
  for (int64_t row = 0; row < steps && ${name}_direct < width; row++) {
      char *const to = (char *)ak_${name}_at(&corner, low) + row * ${along};
      #pragma GCC unroll 16
      for (int64_t j = 0; j < ${unit}; j++)
          if (live - ${unit} + j < width)
              *(${c} *)(to + (live - ${unit} + j) * ${across}) = ${name}_stage[(row + 1) * live - ${unit} + j];
      for (int64_t j = ${name}_direct; j < live - ${unit}; j++)
          *(${c} *)(to + j * ${across}) = ${name}_stage[row * live + j];
  }
]]

local LANES = "${poured}chunk < ${name}_direct ? (${c} *)ak_${name}_at(&corner, k) + chunk "
    .. ": ${name}_stage + ${row}chunk"

local MEANWHILE = [[
  @if streams
  if (is_poured) ak_spill_lines(&spill, ${lines});
  else
  @end
  @if prefetches
  for (int line = 0; line < ${lines}; line++)
      __builtin_prefetch((const char *)ak_${name}_at(&corner, k) + ${name}_lead + chunk * ${across} + 64 * line)
  @end
  ;
]]

---@param k Kit
---@param shape BandShape
---@return Mover
return function(k, shape)
  local problem, last, pours = k.problem, k.problem.outer_rank - 1, outlet.define(k)
  local row_bytes = math.min(shape.band, problem.narrow_width or shape.band) * problem.dst.size
  local steps = sizes.floor_power(sizes.clamp(2 * RUN_BYTES // row_bytes, 1, 8192 // (shape.band * shape.step_bytes)))
  if row_bytes >= RUN_BYTES then steps = 1 end
  local function facts_of(view, reach)
    local size, streams = view.type.size, view.name == "dst" and pours
    return {
      unit = shape.unit, room = (streams and 2 or 1) * (view.output and steps or 1) * shape.band,
      streams = streams, unless_poured = streams and " && !is_poured", lines = sizes.cdiv(shape.unit * size, 64),
      poured = streams and "is_poured ? dst_half + row * width + chunk : ",
      rows_after = problem.reverse and "k" or "length - 1 - k", row = view.output and "row * live + ",
      is_dense = reach.is_memory and k.fill("${across} == ${size}", reach) or "false",
      is_run = steps == 1 and ("width * %d >= %d"):format(size, RUN_BYTES // 2)
          or problem.reverse and "false" or k.fill("${along} == width * ${size}", reach),
    }
  end
  local columns = sizes.max(last > 0 and problem.extents[last] or problem.slices, 1)
  local is_exact = k.config.exact_shape == 1
  return {
    groups = problem.slices // columns * sizes.cdiv(columns, shape.band),
    width = shape.band, unit = shape.unit, slack = 0,
    steps = steps, flush = pours and "ak_end_spill(&spill);" or nil,
    place = k.fill(PLACE, { columns = is_exact and problem.narrow_width or views.columns(problem) }, shape),
    each = function(statements, are_owned)
      return k.fill(EACH, { statements = statements, count = are_owned and "width" or "live" })
    end,
    facts = facts_of, declare = DECLARE, fetch = FETCH, lanes = LANES, meanwhile = MEANWHILE, finish = STORE,
  }
end
