-- How aktune checks and tunes ak_sort.
return {
  takes = "order",
  cases = {
    { "f32 sort, in place", "type=f32 in-place" },
    { "i16 sort, descending, indices and columns",
      "type=i16 op=descending indices index-type=i32 columns=f64,u8 workspace strided" },
    { "f64 sort of rows, indices", "type=f64 shape=67x45 axis=1 indices index-type=i32" },
  },
  -- A choice serves lengths within a factor of two, so these leave no gap where "short" may end.
  usual = {
    { "common", "types=f32 shapes=2^22", seconds = 4 },
    { "rare", "types=f32 shapes=2^16x16,2^13x128,2^10x2^10,128x2^13 axis=1", seconds = 2 },
    { "rare", "types=f32 shapes=128,2^10,2^13", seconds = 1 },
    { "rare", "types=f32 shapes=2^16,2^19", seconds = 2 },
    { "rare", "types=i64 shapes=2^22", seconds = 4 },
  },
}
