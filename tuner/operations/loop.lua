-- How aktune checks and tunes ak_loop. The one step that the oracle knows does what a scan does.
return {
  takes = "step",
  limit = "copy",
  cases = {
    { "loop along rows, carries", "type=u64 affine shape=67x301 axis=1 carries unaligned" },
    { "loop along columns, in place", "type=u32 affine shape=131x259 axis=0 reverse init in-place" },
  },
}
