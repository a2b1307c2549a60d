-- How aktune checks and tunes ak_findall.
return {
  results = "vector",
  limit = nil, -- The data decides how much it writes.
  ---@param note table
  ---@param options table
  complete = function(note, options)
    if not (options["out-type"] or options.store) then note.dst.type = "i64" end
  end,
  cases = {
    { "findall", "type=u8 out-type=i64 workspace" },
    { "findall, columns", "type=f32 out-type=i32 columns=f64,u8" },
  },
  usual = {
    { "common", "types=u8 shapes=2^24", seconds = 3 },
    { "rare", "types=u8 shapes=2^20", seconds = 2 },
  },
}
