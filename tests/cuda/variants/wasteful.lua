-- A variant that takes more scratch than a device keeps, however short the array.
return {
  contract = 1,
  operation = "scan",
  reproducible = true,
  build = function(k)
    local count = 20 << 20
    local args = { room = k.scratch("u32", count) }
    k.launch { name = "wasteful", groups = 1, threads = 1, args = args, with = { last = count - 1 }, body = [[
      const T nothing = AK_BLANK;
      room[${last}] = 1;
      ak_scan_span(io, 0, io->length, nothing);
    ]] }
  end,
}
