-- Streaming stores pay only for whole cache lines, which short or odd rows do not fill. So a batch of rows is
-- written to a stage in the thread's own cache, and poured out from there.
local accumulator = require("kit.accumulator")
local sizes = require("sizes")
local views = require("kit.views")

local outlet = {}

---A short batch keeps reads and writes in flight together. But it should end where a cache line does.
local SHORT_BATCH_BYTES, STAGE_BYTES = 1024, 16 << 10

local OUTLET = [[
  typedef ${vector} __attribute__((aligned(1), may_alias)) ak_line_part;

  #define ak_may_stream(io, to, alignment) (${is_apart} && (uintptr_t)(to) % (alignment) == 0)

  AK_FUNCTION void ak_pour(const ak_views *io, AK_GLOBAL ${c} *to, const ${c} *stage, int count) {
      const bool streams = ak_may_stream(io, to, ${size});
      int at = 0;
      for (; streams && at < count && (uintptr_t)(to + at) % 64; at++) to[at] = stage[at];
      for (; at + ${line} <= count; at += ${line}) {
          #pragma unroll
          for (int j = 0; j < 64 / sizeof(${vector}); j++) {
              const ${vector} part = ((const ak_line_part *)(stage + at))[j];
              if (streams) ak_store_past_caches(part, (AK_GLOBAL ${vector} *)(to + at) + j);
              else ((AK_GLOBAL ak_line_part *)(to + at))[j] = part;
          }
      }
      for (; at < count; at++) to[at] = stage[at];
  }

  // A run that is poured a few lines at a time, between other work.
  typedef struct { AK_GLOBAL ${c} *to; const ${c} *from, *end; } ak_spill;

  AK_FUNCTION void ak_spill_lines(ak_spill *spill, int64_t lines) {
      for (; lines > 0 && spill->end - spill->from >= ${line}; lines--, spill->from += ${line}, spill->to += ${line}) {
          #pragma unroll
          for (int j = 0; j < 64 / sizeof(${vector}); j++)
              ak_store_past_caches((${vector})((const ak_line_part *)spill->from)[j],
                  (AK_GLOBAL ${vector} *)spill->to + j);
      }
  }

  AK_FUNCTION void ak_end_spill(ak_spill *spill) {
      ak_spill_lines(spill, INT64_MAX);
      while (spill->from < spill->end) *spill->to++ = *spill->from++;
  }

  AK_FUNCTION void ak_begin_spill(ak_spill *spill, AK_GLOBAL ${c} *to, const ${c} *from, int64_t count) {
      ak_end_spill(spill);
      *spill = (ak_spill){to, from, from + count};
      __builtin_prefetch(to + count - 1, 1);
      while (spill->from < spill->end && (uintptr_t)spill->to % 64) *spill->to++ = *spill->from++;
  }
]]

---Whether a row is a batch by itself.
---@param k Kit
---@param width integer
---@return boolean
function outlet.is_wide(k, width) return width * k.problem.dst.size >= SHORT_BATCH_BYTES end

---Defines ak_pour, if the results are to be streamed.
---@param k Kit
---@return boolean streams
function outlet.define(k)
  local problem, dst = k.problem, k.problem.dst
  if not (k.config.streaming == 1 and k.device.cache_hints and problem.stores_each and 64 % dst.size == 0) then
    return false
  end
  k.define(OUTLET, dst, { line = 64 // dst.size, vector = "uint" .. sizes.clamp(k.device.vector_bytes // 4, 4, 16),
    is_apart = views.form(problem.view.src) == "memory" and "(io)->dst != (io)->src" or "true" })
  return true
end

---The same, with a stage for rows.
---@param k Kit
---@param width integer the most elements in a row
---@return { rows: integer, stage: string }? # the rows in a batch, and the declaration of their stage
function outlet.install(k, width)
  local dst = k.problem.dst
  if k.problem.inner_rank > 1 or width * dst.size > STAGE_BYTES or not outlet.define(k) then return nil end
  local wanted = sizes.clamp(SHORT_BATCH_BYTES // (width * dst.size), 64 // dst.size, accumulator.STEPS)
  local rows = sizes.floor_power(math.min(wanted, STAGE_BYTES // (width * dst.size)))
  return { rows = rows, stage = ("%s stage[%d] __attribute__((aligned(64)));"):format(dst.c, rows * width) }
end

return outlet
