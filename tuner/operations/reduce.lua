-- How aktune checks and tunes ak_reduce.
return {
  takes = "operator",
  results = "segments",
  limit = "read",
  cases = {
    { "reduce, operand order", "type=u64 affine init workspace" },
    { "any", "type=i32 out-type=bool op=or" },
    { "reduce segments, skipping NaN", "type=f32 skip-nan segments=offsets" },
    { "reduce rows, indices", "type=i16 op=max shape=37x301 axis=1 indices index-type=i32" },
    { "reduce groups", "type=f32 op=mul segments=groups init" },
    { "reduce a product", "type=f32 op=mul" },
    { "reduce columns", "type=f32 shape=131x259 axis=0" },
    { "f32 sum that cancels, reduced", "type=f32 rule=order" },
    { "f32 product that cancels, reduced", "type=f32 op=mul rule=order" },
    { "f32 sum of small terms, reduced", "type=f32 rule=bound" },
  },
  usual = {
    { "common", "types=f32 shapes=2^26", seconds = 3 },
    { "common", "types=f32 shapes=2^17x60 axis=1", seconds = 2 },
    { "common", "types=f32 shapes=2^21x3 axis=0", seconds = 2 },
    { "common", "types=f32 shapes=2^23 segments=offsets", seconds = 2 },
    { "rare", "types=f32 shapes=2^21x3,2^19x5x3 axis=1", seconds = 2 },
    { "rare", "types=bf16 shapes=2^12x2^12 axis=1", seconds = 2 },
    { "rare", "types=f32 shapes=2^20", seconds = 2 },
  },
}
