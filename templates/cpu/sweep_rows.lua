-- The loop of a CPU's sweep over the rows of its band, from `k` to `end`. Results that are to be streamed go to
-- `staged`, and from there through the outlet.
local accumulator = require("kit.accumulator")
local outlet = require("cpu.outlet")
local views = require("kit.views")

local rows = {}

local ROWS = [[
  @if outlet
  const int64_t batch = ak_dst_at(io, 1) - ak_dst_at(io, 0) == width ? ${outlet.rows} : 1;
  while (k < end) {
      AK_GLOBAL ${c} *const to = ak_dst_at(&leftmost, k);
      ${c} *staged = stage;
      @if unit
      // A wide row of whole cache lines needs no stage, and is written while it is read.
      const bool is_direct = batch == 1 && ak_may_stream(io, to, ${unit}) && width * ${size} % ${unit} == 0;
      @end
      ${settle}
      for (const int64_t stop = ak_min((k | (batch - 1)) + 1, end); k < stop; k++, staged += width) {
          ${find_row}
          ${row}
      }
      @if unit
      if (is_direct) continue;
      @end
      ak_pour(io, to, stage, (int)(staged - stage));
  }
  @else
  for (; k < end; k++) {
      ${settle}
      ${find_row}
      ${row}
  }
  @end
]]

---Whether the parts of columns nest, so that what precedes each is kept apart, in `outers`.
---@param k Kit
---@return boolean
function rows.has_outers(k) return k.problem.nests and k.config.strategy == "split" end

---@param k Kit
---@param pass Pass
---@param at string the place of column j
---@return string|false
function rows.set_outer(k, pass, at)
  local outer = pass.scans and ("first > 0 ? %s : ak_identity()"):format(pass.prefix("slice + j")) or "ak_identity()"
  return rows.has_outers(k) and ("outers[%s] = %s;"):format(at, outer)
end

---@param k Kit
---@param pass Pass
---@return table|false # as outlet.install gives it
function rows.outlet(k, pass)
  local dst, band = k.problem.view.dst, k.config.items_per_thread
  return pass.scans and dst ~= nil and dst.dense_across and (not k.problem.reverse or outlet.is_wide(k, band))
      and outlet.install(k, band) or false
end

---@param k Kit
---@param pass Pass
---@param settling string statements that are due every so many rows
---@param row string
---@param unit? integer|false the alignment at which `row` streams by itself, where `is_direct`
---@return string
function rows.each(k, pass, settling, row, unit)
  -- What each row works out once, for its columns to inherit.
  local find_row = { views.has_lines(k) and "ak_enter_line(&leftmost, k);" or nil }
  find_row[#find_row + 1] = k.problem.view.offsets and "ak_is_head(&leftmost, k); // It searches the offsets." or nil
  return k.fill(ROWS, { outlet = rows.outlet(k, pass), find_row = find_row, row = row, unit = unit or false,
    settle = accumulator.when_due(k, 1, 1, settling) }, k.problem.dst)
end

return rows
