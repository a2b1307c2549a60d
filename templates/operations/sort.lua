-- ak_sort. Its kernels move records (sort/records.lua) in the order of their keys (sort/keys.lua).
local keys = require("sort.keys")
local records = require("sort.records")
local types = require("types")
local views = require("kit.views")

---Slices of fewer bytes than this do not repay a table of counts each.
local LONG_SLICE_BYTES = 128 << 10

---@type Operation
return {
  adapt = function(problem) problem.scanned = problem.length_bound <= 1 << 30 and types.u32 or types.u64 end,

  untuned = function(problem, device)
    if device.backend == "host" then return "bucket_sort" end
    if device.backend ~= "cuda" and device.kind ~= "cpu" then return "merge_sort" end
    -- The longest slice that a sorting network is thought to suit, until aktune has measured it.
    local short_length = problem.op.body and 32 or device.kind == "cpu" and 256 or 2048
    if problem.length_bound <= short_length then return "bitonic_sort" end
    local is_long = problem.layout == "whole" or problem.length_bound * records.bytes(problem) >= LONG_SLICE_BYTES
    return is_long and not problem.op.body and "radix_sort" or "merge_sort"
  end,

  install = function(k)
    views.install(k)
    keys.install(k)
    k.emit(("// From here on, T is a count.\n#define T %s"):format(k.problem.scanned.c))
    k.define "#define ak_combine(a, b) ((a) + (b))"
  end,
}
