-- The questions that the library asks of the templates. Each takes and returns plain data.
local catalog = require("catalog")
local evaluate = require("parameters").evaluate
local read_problem = require("problem")
local refuse = require("refuse")
local settings = require("settings")
local sorted_pairs = require("text").sorted_pairs

---@class Request
---@field problem table         as core/plan/request.c writes it
---@field device Device
---@field algorithm? string     if the call names one
---@field stored? StoredChoice
---@field stand_in? string      for host arrays: the C compiler, or the OpenCL device, that runs the kernels
---@field notes? string         lines on what was passed over

local main = {}

---@param variant Variant
---@param problem Problem
---@param device Device
---@return table settings that an untuned Auto gives it
local function advice(variant, problem, device) return variant.advice and variant.advice(problem, device) or {} end

---@param variant Variant
---@param problem Problem
---@param device Device
---@return string? reason that no settings would help
local function misfit(variant, problem, device)
  local instead = problem.kind.untuned(problem, device)
  local runs_as = problem.view.groups and "groups" or problem.runs_as
  if not catalog.among(variant.operations, runs_as or problem.operation) then
    return ("it does not serve %sak_%s; try %s"):format(runs_as and "this " or "", problem.operation, instead)
  end
  if not catalog.among(variant.backends, device.backend) then
    local backends = table.concat(variant.backends, ", "):gsub(", (%w+)$", " and %1")
    return ("it runs on %s only%s, not on %s; try %s"):format(backends,
      variant.where and ", where " .. variant.where or "", device.backend, instead)
  end
  if variant.takes == "whole" and problem.layout ~= "whole" then
    return ("it takes whole arrays, not axes; try %s"):format(instead)
  end
  if variant.takes == "axes" and not problem.has_axes then
    return ("it takes axes; set axis_mask, or try %s"):format(instead)
  end
end

---@param variant Variant
---@param problem Problem
---@param config table
---@param device Device
---@return string? reason
local function objection(variant, problem, config, device)
  if variant.build and (config.block_size or 1) > device.max_threads then
    return ("block_size=%d is more than this device's %d"):format(config.block_size, device.max_threads)
  end
  local threads = variant.build and config.block_size or 1
  if threads & (threads - 1) ~= 0 and threads % device.warp_size ~= 0 then
    return ("block_size=%d is no multiple of this device's warp of %d"):format(threads, device.warp_size)
  end
  return variant.reject and variant.reject(problem, config, device)
end

---@param variant Variant
---@param config table
---@return string
local function spell(variant, config)
  return ("%s%s%s"):format(variant.name, next(config) and " " or "", settings.spell(config))
end

---@param target string
---@return Device
function main.typical_device(target)
  local typical, names = require("facts"), {}
  for name in sorted_pairs(typical) do names[#names + 1] = name end
  return typical[target] or refuse.argument('there is no target "%s"; try %s', target, table.concat(names, ", "))
end

main.passed_over, main.copy = catalog.passed_over, require("copies").make
main.shortlist, main.vet = require("stored").shortlist, require("stored").vet

---What can be said of an algorithm string without a problem.
---@param algorithm string
---@return table
function main.describe(algorithm)
  local variant, given = settings.parse(algorithm)
  local complete = true
  for key in pairs(variant.params) do complete = complete and given[key] ~= nil end
  return {
    name = variant.name,
    complete = complete,
    block_size = given.block_size ~= nil,
    host = catalog.among(variant.backends, "host") ~= nil,
    cc = catalog.among(variant.backends, "cc") ~= nil,
    opencl = catalog.among(variant.backends, "opencl") ~= nil,
  }
end

---@param request Request
---@param name string the variant's
---@param config table
---@param source_of fun(key: string): "given"|"stored"|"default"
---@return string
local function explain(request, name, config, source_of)
  local stored = request.stored or {}
  local lines = { name .. " is " .. (request.algorithm and "named by the call"
    or stored.is_default == false and "the best that was measured" or "the default for this device and layout") }
  if stored.is_default then lines[2] = "Nothing has beaten it: " .. stored.credit end
  local reasons = { given = "named by the call", stored = stored.credit, default = "default" }
  for _, source in ipairs { "given", "stored", "default" } do
    local spelled = settings.spell(config, function(key) return source_of(key) == source end)
    if spelled ~= "" then lines[#lines + 1] = spelled .. ": " .. reasons[source] end
  end
  lines[#lines + 1] = request.stand_in and (request.device.backend == "cc"
    and "It runs on the host's threads as cc:0, compiled by " or "It runs over the host's memory on OpenCL's ")
      .. request.stand_in
  return table.concat(lines, "\n") .. (request.notes or "")
end

---Decides a variant's settings and makes its recipe. Those that `algorithm` omits come from
---`stored`, then from the defaults; with neither, the variant is the untuned Auto's.
---@param request Request
---@return table
function main.generate(request)
  local problem, device, stored = read_problem(request.problem, request.device), request.device, request.stored
  local algorithm = stored and not stored.is_default and stored.algorithm or request.algorithm
  local variant, wanted = settings.parse(algorithm or problem.kind.untuned(problem, device))
  local given = request.algorithm and select(2, settings.parse(request.algorithm)) or {}
  for key, value in pairs(given) do wanted[key] = value end

  local reason = misfit(variant, problem, device)
  local chosen = algorithm and wanted or advice(variant, problem, device)
  local config = reason and {} or settings.complete(variant, chosen, problem, device)
  reason = reason or objection(variant, problem, config, device)
  if reason then refuse.unsupported("%s: %s", variant.name, reason) end
  local recipe, shared_bytes = variant.build and require("kit.recipe")(variant, problem, config, device), 0
  for _, launch in ipairs(recipe and recipe.launches or {}) do
    shared_bytes = math.max(shared_bytes, launch.shared_bytes)
  end
  local function source_of(key) return given[key] and "given" or wanted[key] and "stored" or "default" end
  return {
    algorithm = spell(variant, config),
    reproducible = variant.reproducible,
    origin = request.algorithm and "explicit" or stored and stored.origin or "default",
    why = explain(request, variant.name, config, source_of),
    recipe = recipe,
    shared_bytes = shared_bytes,
  }
end

---@param variant Variant
---@param problem Problem
---@param config table
---@param device Device
---@return table[]
local function list_parameters(variant, problem, config, device)
  local function here(field) return evaluate(field, problem, device) end
  local list = {}
  for name, parameter in sorted_pairs(variant.params) do
    local try = {}
    for index, value in ipairs(here(parameter.try) or parameter.choices or { config[name] }) do
      try[index] = math.tointeger(value) or tostring(value)
    end
    list[#list + 1] = { name = name, summary = tostring(parameter.summary or ""), try = try,
      default = config[name], recompiles = variant.build ~= nil and here(parameter.recompiles) ~= false }
  end
  return list
end

---Every variant with its space of settings, as core/tooling/workbench.h describes it.
---@param request Request
---@return table[]
function main.variants(request)
  local problem, device = read_problem(request.problem, request.device), request.device
  local list = {}
  for index, name in ipairs(catalog.names()) do
    local variant = catalog.find(name)
    local is_fallback = name == problem.kind.untuned(problem, device)
    local config = settings.complete(variant, is_fallback and advice(variant, problem, device) or {}, problem, device)
    list[index] = {
      name = name,
      summary = variant.summary or "",
      operations = variant.operations,
      backends = variant.backends,
      reproducible = variant.reproducible,
      hash = variant.hash,
      params = list_parameters(variant, problem, config, device),
      default = spell(variant, config),
      refusal = misfit(variant, problem, device) or objection(variant, problem, config, device),
      fallback = is_fallback,
    }
  end
  return list
end

return main
