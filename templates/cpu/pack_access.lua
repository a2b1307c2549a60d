-- Loading and storing packs: as vectors where the lanes are adjacent in memory and no user's text
-- comes between, and otherwise lane by lane, through the kit's own loads and stores.
local define_store = require("cpu.pack_stores")
local pack = require("cpu.pack")
local pack_loads = require("cpu.pack_loads")
local views = require("kit.views")

local pack_access = {}

---@param k Kit
---@param direction Direction
---@return boolean streams
local function define_access(k, direction)
  pack_loads.define(k, direction)
  return k.problem.stores_each and define_store(k, direction)
end

---@param k Kit
---@return Direction
function pack_access.direction_along(k)
  return {
    name = "along", dense = "dense_along", backward = k.problem.reverse,
    extent = "io->length", bound = k.problem.length_bound,
    lane = "ak_views *const lane = io;\nconst int64_t at = k + j;",
    next = ("ak_views *const next_io = io;\nconst int64_t next_k = k + %d;"):format(pack.lanes(k)),
  }
end

---Defines ak_load_along and ak_store_along, for packs of elements k, k + 1, ...
---@param k Kit
---@return boolean streams whether there are ak_can_stream_along and ak_stream_along as well
function pack_access.along(k) return define_access(k, pack_access.direction_along(k)) end

---Defines ak_load_across and ak_store_across, for packs of element k of neighbouring slices.
---@param k Kit
function pack_access.across(k)
  local beside = "ak_views beside = ak_beside(io, %s), *const %s = &beside;\nconst int64_t %s = k;"
  define_access(k, {
    name = "across", dense = "dense_across", backward = false,
    extent = views.columns(k.problem), bound = k.problem.slices_bound,
    lane = beside:format("j", "lane", "at"),
    next = beside:format(pack.lanes(k), "next_io", "next_k"),
  })
end

return pack_access
