-- One row of a CPU's sweep. As in cpu/lockstep.lua, it is the compiler that puts the columns in SIMD.
local hints = require("cpu.hints")
local layout = require("cpu.pack_layout")
local pack = require("cpu.pack")
local views = require("kit.views")

local STEP = [[
  // Takes element k of a column whose state is at j. It `is_first` if that has nothing to combine it with.
  AK_FUNCTION ${result} ${step}(ak_views *left, int64_t column, int64_t k, bool is_first, bool is_head, int64_t j,
      ${parameters}) {
      ak_views one = ak_beside(left, column), *const io = &one;
      ak_column state = ak_get_column(j, ${arrays});
      const T before = ak_shown(state), item = ${item};
      // Each case stores its own state. Clang would choose between two as small vectors, and then leave the loop alone.
      if (__builtin_expect(is_first, 0)) {
          state.own = ak_accumulator_of(item);
          ak_set_column(j, state, ${arrays});
      } else {
          state.own = ak_accumulate(state.own, item);
          ak_set_column(j, state, ${arrays});
      }
      const T after = ak_shown(ak_get_column(j, ${arrays}));
      ${put}
  }
]]

-- The columns inherit what the row has found: its line, and its place among the offsets.
local ROW = [[
  ${enter_line}
  const bool is_first = ${is_first}, is_cut = ${is_cut};
  ${prefetches}
  @if in_vectors
  if (width >= ${lanes}) {
      // The last vector is read first and written last, in case the scan is in place.
      ${declare}
      ak_views left = ak_beside(&leftmost, width - ${lanes});
      ${step_last}
      for (int64_t at = 0; at < whole; at += ${lanes}) {
          left = ak_beside(&leftmost, at);
          ${prefetches_left}
          ${step_next}
          ${store_next}
      }
      ${store_last}
      continue;
  }
  @end
  ${unroll}
  for (int64_t j = 0; j < width; j++) {
      ak_views one = ak_beside(&leftmost, j);
      ${assign}${step}(&one, 0, k, is_first, ak_is_head(&one, k), j, ${arrays});
  }
]]

local IN_LANES = [[
  ${find_heads}
  ${in_simd}
  for (int64_t j = 0; j < ${lanes}; j++) ${assign}${step}(&left, j, k, is_first, ${is_head}, ${at} + j, ${arrays});
]]

local STORE = [[
  @if unit
  if (is_direct) ak_store_past_caches((${vector})${output}, (AK_GLOBAL ${vector} *)(to + ${at}));
  else
  @end
  ${place} = ${output};
]]

---GCC takes a loop over elements of several sizes in small pieces. So heads are first made as wide as the values.
---@param packed Kit
---@return string|false statement that sets `heads` for the vector at `left`, if that can be done as a vector
local function find_heads(packed)
  local view, flag = packed.problem.view, pack.flag(packed.problem.value)
  local marks = view.heads or view.keys and view.keys.type.kind == "integer" and view.keys
  if not (marks and marks.dense_across and views.form(marks) == "memory") then return false end
  local function row(at)
    return layout.at(packed, marks.type, ("ak_%s_at(&left, %s)"):format(marks.name, at), "AK_GLOBAL")
  end
  local other = view.heads and ("(%s)0"):format(marks.type.c) or row("k - (k > 0)")
  return ("%s = %s;"):format(layout.at(packed, flag, "heads"), layout.cast(packed, row("k") .. " != " .. other, flag))
end

---@param k Kit
---@param band Band
---@param heads string|false from find_heads
---@return table holes of ROW, for a band that has vectors
local function in_vectors(k, band, heads)
  local problem, lanes, packed = k.problem, band.lanes, band.packed
  local function step(output, at)
    return k.fill(IN_LANES, band, { find_heads = heads, at = at,
      in_simd = not k.device.interpreted and k.dialect.in_simd(lanes), -- Oclgrind would warn that it cannot.
      assign = band.has_results and output .. "[j] = ", is_head = heads and "heads[j] != 0" or "is_cut" })
  end
  local function store(output, at)
    return band.has_results and k.fill(STORE, band, { vector = pack.vector(problem.dst, lanes), at = at,
      output = layout.at(packed, problem.dst, output),
      place = layout.at(packed, problem.dst, "results + " .. at, not band.outlet and "AK_GLOBAL" or nil) })
  end
  return {
    declare = { heads and ("%s heads[%d];"):format(pack.flag(packed.problem.value).c, lanes) or "",
      band.has_results and ("%s next[%d], last[%d];"):format(problem.dst.c, lanes, lanes) or nil },
    step_last = step("last", "whole"), store_last = store("last", "width - " .. lanes),
    step_next = step("next", "at"), store_next = store("next", "at"),
    prefetches_left = hints.prefetch(k, { io = "&left", k = "k + rows_ahead", lead = 0, dense = "dense_across",
      outputs = band.has_results and not band.outlet }, 1),
  }
end

---@param k Kit
---@param pass Pass
---@param band Band
---@return string statements that take row k
return function(k, pass, band)
  local problem, heads = k.problem, band.lanes > 1 and find_heads(band.packed)
  local is_head = (heads or problem.view.offsets) and "is_head" or "ak_is_head(io, k)"
  k.define(STEP, band, {
    result = band.has_results and problem.dst.c or "void", item = k.item("ak_input(io, k)", is_head, "k"),
    put = band.has_results and ("return ak_output(io, k, %s);"):format(k.result("false", is_head))
        or pass.scans and "ak_put(io, k, before, after);",
  })
  return k.fill(ROW, band, band.lanes > 1 and in_vectors(k, band, heads) or {}, {
    enter_line = views.has_lines(k) and "ak_enter_line(&leftmost, k);",
    is_first = (band.has_identity or pass.scans and k.opening) and "false"
        or k.opening and "k == first && k > 0" or pass.scans and "k == 0" or "k == first",
    is_cut = problem.view.offsets and "ak_is_head(&leftmost, k)" or "false",
    in_vectors = band.lanes > 1, assign = band.has_results and "results[j] = ",
  })
end
