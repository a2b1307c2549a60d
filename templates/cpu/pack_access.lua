-- Loading and storing packs: as vectors where the lanes are adjacent in memory and no user's text
-- comes between, and otherwise lane by lane, through the kit's own loads and stores.
local pack_loads = require("cpu.pack_loads")
local pack_stores = require("cpu.pack_stores")

local pack_access = {}

---Defines ak_load_along and ak_store_along, for packs of elements k, k + 1, ...
---@param k Kit
---@return boolean streams whether there are ak_can_stream_along and ak_stream_along as well
function pack_access.along(k)
  pack_loads.define(k)
  return pack_stores(k)
end

return pack_access
