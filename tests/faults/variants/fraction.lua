-- A variant that has Lua print a fraction into its kernel, as no built-in one does.
return {
  contract = 1,
  operation = "scan",
  reproducible = true,
  build = function(k)
    k.launch { name = "fraction", groups = 1, threads = 1, with = { half = ("%.1f"):format(0.5) }, body = [[
      const T nothing = AK_BLANK;
      if (${half}f > 0) ak_scan_span(io, 0, io->length, nothing);
    ]] }
  end,
}
