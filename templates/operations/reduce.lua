-- ak_reduce: dst gets the total of each slice. With offsets it gets that of each segment, from a scan that stores
-- only where one ends.
local combining = require("kit.combining")
local lockstep = require("cpu.lockstep")
local scan = require("operations.scan")
local sizes = require("sizes")

local PUT_END = [[
  const int64_t position = ${position};
  ak_find_gap(io, position + 1);
  if ((${is_end} || k == io->length - 1) && io->entry > 0 && io->entry < io->offset_count)
      ak_put_results(io, io->entry - 1, k, y);
]]

local CLOSE_EMPTY = [[
  const int64_t segments = io->offset_count - 1, batches = (segments + ${batch} - 1) / ${batch};
  const int64_t batch = ak_group() * ${threads} + ak_thread(), first = batch % batches * ${batch};
  if (batch / batches >= io->slices) return;
  *io = ak_slice(io, batch / batches);
  for (int64_t at = first; at < ak_min(first + ${batch}, segments); at++) {
      const int64_t from = ak_offset(io, at), to = ak_min(ak_offset(io, at + 1), io->length);
      if (to <= from || to <= 0) ak_put_results(io, at, 0, ${nothing});
  }
]]

---@param k Kit
local function close_empty_segments(k)
  local problem, is_cpu = k.problem, k.device.kind == "cpu"
  if not problem.view.offsets then return end
  local batch, threads = is_cpu and 1 << 14 or 1, is_cpu and 1 or math.min(256, k.device.max_threads)
  local batches = sizes.cdiv(sizes.symbol(problem.frame.offset_count) - 1, batch)
  k.launch_always { name = "close_empty_segments", threads = threads, body = CLOSE_EMPTY,
    groups = sizes.cdiv(batches * problem.slices, threads),
    with = { batch = batch, threads = threads, nothing = k.when_empty } }
end

---@type Operation
return {
  launch = close_empty_segments,

  adapt = function(problem)
    if problem.view.offsets then problem.runs_as, problem.keeps_ends = "scan", true end
  end,

  untuned = function(problem, device)
    if device.backend == "host" or not problem.reduces then return scan.untuned(problem, device) end
    local are_long = problem.layout == "rows" and problem.slices_bound <= 1024 and problem.length_bound >= 1 << 16
    local can_stop = require("variants.concurrent_write").is_test(problem) and (problem.layout == "whole" or are_long)
    return can_stop and "concurrent_write" or lockstep.pays(problem, device) and "lockstep" or "block_reduce"
  end,

  install = function(k)
    local problem = k.problem
    combining(k, { put = problem.view.offsets ~= nil and k.fill(PUT_END, {
      position = problem.reverse and "io->length - 1 - k" or "k",
      is_end = problem.reverse and "position == io->below" or "position + 1 == io->above" }) })
  end,
}
