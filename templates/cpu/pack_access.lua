-- Loading and storing packs: as vectors where the lanes are adjacent in memory and no user's text
-- comes between, and otherwise lane by lane, through the kit's own loads and stores.
local layout = require("cpu.pack_layout")
local pack_loads = require("cpu.pack_loads")
local pack_stores = require("cpu.pack_stores")

local pack_access = {}

---@param k Kit
---@return Direction
function pack_access.direction_along(k)
  return { name = "along", dense = "dense_along", backward = k.problem.reverse,
    lane = "ak_views *const lane = io;\nconst int64_t at = k + j;" }
end

---Defines ak_load_along and ak_store_along, for packs of elements k, k + 1, ...
---@param k Kit
---@return boolean streams whether there are ak_can_stream_along and ak_stream_along as well
function pack_access.along(k)
  local direction = pack_access.direction_along(k)
  pack_loads.define(k, direction)
  return k.problem.stores_each and pack_stores.define(k, direction)
end

---@type Direction
pack_access.ACROSS = { name = "across", dense = "dense_across", backward = false,
  lane = "ak_views beside = ak_beside(io, j), *const lane = &beside;\nconst int64_t at = k;" }

---Defines ak_load_across and ak_output_across, for packs of element k of neighbouring slices.
---@param k Kit
---@return boolean # false if their results cannot be stored as a vector
function pack_access.across(k)
  local direction = pack_access.ACROSS
  if k.problem.stores_each then
    if not layout.address_of(k, direction, k.problem.view.dst) then return false end
    pack_stores.define_output(k, direction)
  end
  pack_loads.define(k, direction)
  return true
end

return pack_access
