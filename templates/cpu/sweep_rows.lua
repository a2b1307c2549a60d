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
      ${settle}
      for (const int64_t stop = ak_min((k | (batch - 1)) + 1, end); k < stop; k++, staged += width) {
          ${find_row}
          ${row}
      }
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

---@param k Kit
---@param pass Pass
---@return table|false # as outlet.install gives it
function rows.outlet(k, pass)
  local dst = k.problem.view.dst
  return pass.scans and dst ~= nil and dst.dense_across and outlet.install(k, k.config.items_per_thread) or false
end

---@param k Kit
---@param pass Pass
---@param settling string statements that are due every so many rows
---@param row string
---@return string
function rows.each(k, pass, settling, row)
  -- What each row works out once, for its columns to inherit.
  local find_row = { views.has_lines(k) and "ak_enter_line(&leftmost, k);" or nil }
  find_row[#find_row + 1] = k.problem.view.offsets and "ak_is_head(&leftmost, k); // It searches the offsets." or nil
  return k.fill(ROWS, { outlet = rows.outlet(k, pass), c = k.problem.dst.c, find_row = find_row, row = row,
    settle = accumulator.when_due(k, 1, 1, settling) })
end

return rows
