-- What a sort moves. A record is an element with its position and its columns, and it is in one of three
-- places: the "source", which is the call's inputs; "home", its outputs; or "spare", one more copy in scratch.
-- The source may be home too, so a pass that reads it writes to spare, or only within the tile that it has read.
local keys = require("sort.keys")
local sizes = require("sizes")
local types = require("types")
local views = require("kit.views")

local records = {}

---@class Field
---@field name string
---@field type Type
---@field from? View  its input, if it is not worked out
---@field home? View  its output; without one, its home is in scratch as well

local ACCESS = [[
  AK_FUNCTION ak_record ak_get_${place}(const ak_slab *slab, int64_t k) {
      const ak_views *const io = &slab->views;
      ak_record record;
      ${gets}
      return record;
  }

  AK_FUNCTION void ak_put_${place}(const ak_slab *slab, int64_t k, ak_record record) {
      const ak_views *const io = &slab->views;
      ${puts}
  }
]]

local SLAB = [[
  typedef struct {
      ${fields}
  } ak_record;

  // All the places that the records of one slice can be in.
  typedef struct {
      ak_views views;
      ${pointers}
  } ak_slab;

  #define AK_SLAB(slice) {ak_slice(io, slice)${values}}

  AK_FUNCTION ak_key ak_key_of(const ak_slab *slab, ak_record record) {
      const ak_views *const io = &slab->views;
      return ${key};
  }
]]

---@param problem Problem
---@return Field[] # the most aligned first, so that a record has no gaps
local function fields_of(problem)
  local view, fields = problem.view, {}
  local function add(name, type, from, home)
    local at = #fields + 1
    while at > 1 and fields[at - 1].type.alignment < type.alignment do at = at - 1 end
    table.insert(fields, at, { name = name, type = type, from = from, home = home })
  end
  local keeps_key = problem.map ~= nil and not (view.dst and keys.follow_elements(problem))
  if keeps_key then add("key", keys.type(problem)) end
  if view.dst or not keeps_key then add("element", problem.src, view.src, view.dst) end
  if view.indices then
    local narrows = view.indices.type.size == 8 and problem.length_bound <= 1 << 32
    add("position", narrows and types.u32 or view.indices.type, nil, view.indices)
  end
  for number = 1, 8 do
    local home = view["columns_out" .. number]
    if home then add("column" .. number, home.type, view["columns" .. number], home) end
  end
  return fields
end

---@param problem Problem
---@return integer # of one record, as it lies in arrays
function records.bytes(problem)
  local bytes = 0
  for _, field in ipairs(fields_of(problem)) do bytes = bytes + field.type.size end
  return bytes
end

---@param problem Problem
---@return Type
function records.type(problem)
  local alignment = fields_of(problem)[1].type.alignment
  return { name = "record", c = "ak_record", kind = "custom", alignment = alignment,
    size = sizes.cdiv(records.bytes(problem), alignment) * alignment }
end

---@param k Kit
---@param field Field
---@param place string
---@return string # an expression for that field of record k
local function locate(k, field, place)
  if place == "source" then
    return field.from and views.element(field.from, "k") or field.name == "key" and keys.of(k, "k") or "k"
  end
  return place == "home" and field.home and views.element(field.home, "k")
      or ("slab->%s_%s[k]"):format(place, field.name)
end

---Defines ak_record, ak_key_of, AK_SLAB, and ak_get_PLACE and ak_put_PLACE.
---@param k Kit
---@param has_passes boolean false if the records go straight home, which takes no scratch
---@return table<string, Scratch> args for each launch that uses AK_SLAB
function records.install(k, has_passes)
  local problem, args = k.problem, {}
  local fields, key = fields_of(problem), keys.of(k, "0", "record.element")
  local declarations, pointers, values = {}, {}, {}
  local function reserve(name, type)
    args[name] = k.scratch(type, problem.length * problem.slices)
    pointers[#pointers + 1] = ("AK_GLOBAL %s *%s;"):format(type.c, name)
    values[#values + 1] = (", %s + (slice) * io->length"):format(name)
  end
  for index, field in ipairs(fields) do
    declarations[index] = ("%s %s;"):format(field.type.c, field.name)
    if field.name == "key" then key = "record.key" end
    if has_passes then reserve("spare_" .. field.name, field.type) end
    if has_passes and not field.home then reserve("home_" .. field.name, field.type) end
  end
  k.define(SLAB, { fields = declarations, pointers = pointers, values = table.concat(values), key = key })

  for _, place in ipairs { "source", "home", "spare" } do
    local gets, puts = {}, {}
    for index, field in ipairs(fields) do
      local there = locate(k, field, place)
      gets[index] = ("record.%s = %s;"):format(field.name, there)
      if has_passes or field.home then puts[#puts + 1] = ("%s = record.%s;"):format(there, field.name) end
    end
    k.define(ACCESS, { place = place, gets = gets, puts = puts })
  end
  return args
end

return records
