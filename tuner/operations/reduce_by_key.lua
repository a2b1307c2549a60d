-- How aktune checks and tunes ak_reduce_by_key.
return {
  takes = "operator",
  results = "vector",
  limit = "read",
  ---@param note table
  complete = function(note)
    if not (note.heads or note.keys) then note.keys = { type = "i64", shape = note.src.shape } end
    note.keys_out = note.keys and { type = note.keys.type, shape = note.dst.shape }
  end,
  cases = {
    { "sums by key", "type=f32 segments=keys key-type=f32" },
    { "runs of heads, operand order", "type=u64 affine segments=heads init workspace" },
  },
  usual = {
    { "rare", "types=f64 shapes=2^24", seconds = 4 },
  },
}
