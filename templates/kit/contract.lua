-- Contract 1: all that an outside variant is given. docs/variants.md lists the same names, and they
-- are frozen; the rest of the kit stays out of reach so that it is free to change.
local extend = require("parameters").extend
local linker = require("kit.linker")
local sizes = require("sizes")
local sorted_pairs = require("text").sorted_pairs

local contract = {}

local KERNEL_NAMES = [[AK_BLANK AK_FUNCTION AK_GLOBAL AK_SHARED ak_barrier ak_block_scan ak_combine ak_fold_span
  ak_group ak_load ak_min ak_scan_span ak_slice ak_store ak_store_total ak_thread ak_views]]

local LAUNCH_FIELDS = { name = "string", groups = "number or table", threads = "number", body = "string",
  args = "table", shared = "table", with = "table" }

---A field that is unknown is a mistake, so that a later release can give it a meaning.
---@param fields table
---@param kinds table<string, string> the Lua types that each may have
---@param owner string
---@return string? mistake
function contract.wrong_field(fields, kinds, owner)
  for field, value in sorted_pairs(fields) do
    if not kinds[field] then return ("%s is not a field of %s"):format(field, owner) end
    if not kinds[field]:find(type(value)) then return ("%s of %s must be a %s"):format(field, owner, kinds[field]) end
  end
end

---@param from table
---@param names string
---@return table
local function only(from, names)
  local result = {}
  for name in names:gmatch("[%w_]+") do result[name] = from[name] end
  return result
end

---@param source string
---@return string source
local function check_names(source)
  for name in linker.identifiers(source) do
    if name:lower():find("^ak_") and not KERNEL_NAMES:find("%f[%w_]" .. name .. "%f[^%w_]") then
      error(name .. " is not a name of contract 1", 0)
    end
  end
  for member in linker.code(source):gmatch("%f[%w_]io%s*%->%s*([%w_]+)") do
    if member ~= "length" and member ~= "slices" then error("io->" .. member .. " is not part of contract 1", 0) end
  end
  return source
end

---@param problem Problem
---@return table
local function shown_problem(problem)
  local shown = only(problem, "operation layout length slices length_bound slices_bound commutative exact")
  shown.acc = only(problem.acc, "size")
  return shown
end

---@param device Device
---@return table
local function shown_device(device)
  return only(device, "backend kind compute_units max_threads shared_bytes warp_size forward_progress")
end

---@param k Kit
---@return table
local function shown_kit(k)
  require("cpu.span").install(k)
  require("layers.block_scan").install(k)
  local function fill(template, with)
    if type(template) ~= "string" then error("kernel text must be a string", 0) end
    return check_names(k.fill(template, with or {}, k.config))
  end
  return {
    cdiv = sizes.cdiv,
    min = sizes.min,
    max = sizes.max,
    fill = fill,
    helper = function(template, with) k.emit(fill(template, with)) end,
    scratch = function(element, count)
      return k.scratch(type(element) == "table" and k.problem.acc or element, count)
    end,
    launch = function(launch)
      local mistake = contract.wrong_field(launch, LAUNCH_FIELDS, "a launch")
      if mistake then error(mistake, 0) end
      for name, count in sorted_pairs(launch.shared or {}) do
        if (math.tointeger(count) or 0) < 1 then error(("shared.%s must be a positive number"):format(name), 0) end
      end
      fill(launch.body, launch.with)
      k.launch(launch)
    end,
  }
end

---Wraps each function of an outside variant, so that it is given no more than the contract.
---@param variant Variant
function contract.confine(variant)
  -- While defaults are being worked out, a setting is there only once it is asked for.
  local function copy(config) return setmetatable(extend(config, {}), { __index = config }) end
  local build, reject = assert(variant.build), variant.reject
  function variant.build(k, problem, config, device)
    build(shown_kit(k), shown_problem(problem), copy(config), shown_device(device))
  end
  variant.reject = reject and function(problem, config, device)
    local reason = reject(shown_problem(problem), copy(config), shown_device(device))
    return reason and tostring(reason) or nil
  end
  for _, parameter in pairs(variant.params or {}) do
    for field, given in pairs(parameter) do
      if type(given) == "function" then
        parameter[field] = function(problem, device, config)
          return given(shown_problem(problem), shown_device(device), config and copy(config))
        end
      end
    end
  end
end

return contract
