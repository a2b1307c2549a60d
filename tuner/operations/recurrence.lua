-- How aktune checks and tunes ak_recurrence.
return {
  usual_type = "f32",
  limit = "copy",
  ---@param note table
  ---@param options table
  complete = function(note, options)
    note.extra = { options["scalar-factor"] and { type = note.src.type, shape = {} } or note.src }
  end,
  cases = {
    { "recurrence, in place", "type=f32 in-place carries" },
    { "recurrence along rows, heads", "type=c64 shape=37x301 axis=1 reverse segments=heads init" },
    { "recurrence, groups", "type=f32 reverse segments=groups" },
    { "recurrence along columns", "type=bf16 shape=131x259 axis=0" },
  },
  usual = {
    { "headline", "types=f32 shapes=2^12x2^11 axis=1", seconds = 3 },
    { "headline", "types=bf16 shapes=8x2^11x2^10 axis=1", seconds = 3 },
    { "common", "types=f32 shapes=8x2^11x512 axis=1", seconds = 3 },
    { "common", "types=bf16 shapes=2^13x2^11 axis=1", seconds = 3 },
    { "common", "types=f32 shapes=2^23 scalar-factor", seconds = 2 },
    { "rare", "types=f32 shapes=2^23", seconds = 2 },
    { "rare", "types=f64 shapes=2^22 scalar-factor", seconds = 2 },
  },
}
