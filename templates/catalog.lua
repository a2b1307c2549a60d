-- Finds variants by name, among the built-in ones and in the user's folder.
local refuse = require("refuse")
local sources = require("sources")

---@alias Setting integer|string

---@class Parameter
---@field summary? string
---@field try? Setting[]|fun(problem: Problem, device: Device): Setting[]
---@field choices? string[]    makes it a word, not a number
---@field default Setting|fun(problem: Problem, device: Device, config: table): Setting
---@field minimum? integer
---@field maximum? integer
---@field by_warps? boolean   a block_size may be any multiple of a warp
---@field recompiles? boolean|fun(problem: Problem, device: Device): boolean

---@class Variant
---@field contract? integer     outside ones only, unless they are copies
---@field tile_length? fun(problem: Problem, config: table, device: Device): integer  and whether they stage tiles
---@field operation string|string[]
---@field backends? string[]
---@field takes? "whole"|"axes"|"any"
---@field reproducible boolean
---@field summary? string
---@field params table<string, Parameter>
---@field reject? fun(problem: Problem, config: table, device: Device): string?
---@field build? fun(k: Kit, problem: Problem, config: table, device: Device)
---@field where? string        built-in ones only: what its backends have that others lack
---@field advice? fun(problem: Problem, device: Device): table  and the settings that an untuned Auto names
---@field in_sequence? fun(problem: Problem, config: table, device: Device): boolean  and whether, given factors, one
---thread would take each whole slice
---@field keeps_map? fun(problem: Problem, config: table, device: Device): boolean  and whether it uses cpu/kept_map.lua
---@field is_test? fun(problem: Problem): boolean  concurrent_write's own
---@field name? string         set on loading, like the next two
---@field operations? string[]
---@field hash? string         of an outside variant's file; empty for a built-in one

local catalog = {}

---Names ignore letter case and underscores, so that ScanPrefixes is scan_prefixes.
---@param names string[]
---@param wanted string
---@return string?
function catalog.among(names, wanted)
  for _, name in ipairs(names) do
    if name:lower():gsub("_", "") == wanted:lower():gsub("_", "") then return name end
  end
end

local FILE_NAME = "^(%a[%w_]*)%.lua$"

---@param files string[]
---@return string[]
local function names_of(files)
  local names = {}
  for _, file in ipairs(files) do names[#names + 1] = file:match(FILE_NAME) end
  table.sort(names)
  return names
end

---@return string[] names
---@return string? trouble with the folder
local function outside_names()
  if sources.folder == "" then return {} end
  local files, trouble = sources.list(sources.folder)
  return names_of(files or {}), trouble
end

---@return string[] sentences on the user's files that look like variants but are not taken for any
function catalog.passed_over()
  local sentences = {}
  for _, file in ipairs(sources.folder ~= "" and sources.list(sources.folder) or {}) do
    if file:lower():find("^[^.].*%.lua$") and not file:find(FILE_NAME) then
      sentences[#sentences + 1] = ("%s is passed over: the name of a variant's file is a letter, then letters, digits "
        .. "and underscores, then .lua"):format((file:gsub("[^ -~]", "?")))
    end
  end
  table.sort(sentences)
  return sentences
end

local built_in = names_of(sources.embedded("variants/"))

---The built-in variants that users may name, then the outside ones.
---@return string[]
function catalog.names()
  local names = {}
  for _, name in ipairs(built_in) do
    if name ~= "copy" then names[#names + 1] = name end
  end
  local outside, trouble = outside_names()
  if trouble then refuse.argument("the folder of variants cannot be read: %s", trouble) end
  for _, name in ipairs(outside) do
    if catalog.among(built_in, name) then
      refuse.argument("%s/%s.lua has the name of a built-in algorithm; rename it", sources.folder, name)
    end
    names[#names + 1] = name
  end
  return names
end

---@param wanted string
---@return Variant
function catalog.find(wanted)
  local inside = catalog.among(built_in, wanted)
  local name = inside or catalog.among(outside_names(), wanted)
  if not name then
    local hint = catalog.passed_over()[1]
    refuse.argument('there is no algorithm "%s"; try %s%s', wanted:sub(1, 80), table.concat(catalog.names(), ", "),
      hint and ". " .. hint or "")
  end
  ---@cast name string
  -- An outside file may have changed since the last question, so it is read each time.
  local variant = inside and require("variants." .. name) or require("outside")(name)
  local operation = variant.operation
  variant.name, variant.hash, variant.params = name, variant.hash or "", variant.params or {}
  variant.operations = type(operation) == "table" and operation or { operation }
  variant.backends = variant.backends or { "opencl", "cuda", not variant.contract and "cc" or nil }
  variant.takes = variant.takes or (variant.build and "whole" or "any")
  return variant
end

return catalog
