-- ak_reduce_by_key: a segmented scan that also counts its heads, and so knows the rank of each run. Element 0
-- is never counted.
local combining = require("kit.combining")
local scan = require("operations.scan")
local views = require("kit.views")

local PUT = [[
  const bool is_head = k > 0 && after.head != before.head;
  if (is_head && (int64_t)before.head < io->capacity) ak_put_results(io, before.head, k, before.value);
  @if key
  if ((is_head || k == 0) && (int64_t)after.head < io->capacity) *ak_keys_out_at(io, after.head) = ${key};
  @end
]]

local TOTAL = [[
  if (io->length > 0 && (int64_t)total.head < io->capacity) ak_put_results(io, total.head, 0, total.value);
  ${count} = io->length > 0 ? (int64_t)total.head + 1 : 0;
]]

---@type Operation
return {
  adapt = function(problem) problem.runs_as, problem.counts_heads, problem.keeps_ends = "scan", true, true end,

  untuned = scan.untuned,

  install = function(k)
    local view = k.problem.view
    combining(k, {
      put = k.fill(PUT, { key = view.keys_out ~= nil and views.element(view.keys, "k") }),
      total = k.fill(TOTAL, { count = views.element(view.carry_out) }),
    })
    k.define "AK_FUNCTION ak_value ak_no_value(void) { const ak_value blank = AK_BLANK; return blank; }"
    k.when_empty = "ak_no_value()"
  end,
}
