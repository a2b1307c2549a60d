-- The operations, in the order of their numbers and by their names. Each is a file in this folder, with
--   takes       "operator", "order" or "step", if any
--   results     "segments" for one of each slice or segment, "vector" for a counted list; else one for each element
--   usual_type  of a problem that names none, if not i32
--   limit       what no call can be faster than: a "copy" or a "read" of the bytes that it moves
--   complete    adds to a note what is peculiar to the operation
--   cases       for aktune check: a name, and options as drafts.lua and check/cases.lua take them
--   usual       what is tuned when nothing is asked for, in order of importance: "headline", "common" or "rare",
--               options, and the least `seconds` that a search gets of a two-minute budget
local catalog = {}

for id, name in ipairs({ "scan", "reduce", "findall", "loop", "recurrence", "reduce_by_key", "sort" }) do
  local operation = require("operations." .. name)
  catalog[id], catalog[name], operation.name = operation, operation, name
end

return catalog
