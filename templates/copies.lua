-- Makes a variant for the user's folder of a built-in one, and lets such a copy reach the built-in layers.
local catalog = require("catalog")
local refuse = require("refuse")
local sources = require("sources")

local copies = {}

local HEADER = [[
-- A copy of akscan's %s, to be edited. It uses akscan's built-in layers, which are no part of the stable
-- contract and may change in any version. The next line names those that it was made for.
local require = built_in_layers("%s")

]]

---The layers that hold its kernels are written into the copy, so that those can be edited too.
---@param wanted string
---@return { file: string, text: string }
function copies.make(wanted)
  local variant = catalog.find(wanted)
  if variant.hash ~= "" or not variant.build then
    refuse.argument("%s has no kernels among the built-in templates; try single_pass", variant.name)
  end
  local text = sources.template("variants." .. variant.name):gsub('require%("([%w_.]+)"%)\n', function(module)
    local layer = sources.template(module)
    return layer:find("k%.launch {") and ("(function()\n%send)()\n"):format(layer) or nil
  end)
  return { file = ("my_%s.lua"):format(variant.name), text = HEADER:format(variant.name, sources.version()) .. text }
end

---@param version string
---@return function require
function copies.open_layers(version)
  if version == sources.version() then return require end
  error(('akscan\'s layers have changed since this was copied. Copy it again and repeat your edits; or put "%s" '
    .. "in this line, and run aktune check"):format(sources.version()), 3)
end

return copies
