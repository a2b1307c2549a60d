-- A serial scan with a fault to order. Most faults are an argument, so that they share one kernel.
local FAULTS = { "none", "idle", "ragged", "swapped", "stray", "crash", "hang", "syntax", "mistake", "regrouped" }
local TRIED = FAULTS -- A test narrows this.

local SCAN = [[
  if (fault == ${idle}) return;
  if (fault == ${crash}) *(AK_GLOBAL volatile int *)(size_t)(16 * fault) = 1;
  for (AK_GLOBAL volatile uint32_t *beat = pulse; fault == ${hang};) *beat = 1;
  const int64_t end = fault == ${ragged} ? io->length / 8 * 8 : io->length;
  T before = ak_load(io, 0), start = before, group = before;
  ak_store(io, 0, before, before);
  for (int64_t k = 1; k < end; k++) {
      const T next = ak_load(io, k);
      T after = fault == ${swapped} ? ak_combine(next, before) : ak_combine(before, next);
      group = k % 4 == 1 ? next : ak_combine(group, next);
      if (fault == ${regrouped} && k % 4 == 0) start = after = ak_combine(start, group);
      ak_store(io, k, before, after);
      before = after;
  }
  if (fault == ${stray}) ak_store(io, end, before, before);
]]

return {
  contract = 1,
  operation = "scan",
  reproducible = true,
  params = { fault = { choices = FAULTS, try = TRIED, default = TRIED[1], recompiles = false } },

  build = function(k, _, config)
    local codes = {}
    for code, name in ipairs(FAULTS) do codes[name] = code end
    if config.fault == "mistake" then return codes.absent.field end
    k.launch { name = "scan", groups = 1, threads = 1, with = codes,
      args = { fault = codes[config.fault], pulse = k.scratch("u32", 1) },
      body = config.fault == "syntax" and "no_such_function();" or SCAN }
  end,
}
