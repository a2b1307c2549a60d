-- Contract 1: all that an outside variant is given. docs/variants.md lists the same names, and they
-- are frozen; the rest of the kit stays out of reach so that it is free to change.
local extend = require("parameters").extend
local linker = require("kit.linker")
local refuse = require("refuse")
local sizes = require("sizes")
local sorted_pairs = require("text").sorted_pairs
local staging = require("layers.staging")
local types = require("types")
local warp = require("layers.warp")

local contract = {}

local KERNEL_NAMES = [[AK_BLANK AK_FUNCTION AK_GLOBAL AK_SHARED ak_barrier ak_block_scan ak_combine ak_fold_span
  ak_group ak_load ak_min ak_scan_span ak_slice ak_store ak_store_total ak_thread ak_views
  AK_WARP_SIZE ak_atomic_add ak_atomic_and ak_atomic_compare_exchange ak_atomic_exchange ak_atomic_max ak_atomic_min
  ak_atomic_or ak_groups ak_lane ak_peek ak_publish ak_shuffle ak_shuffle_up ak_wait
  ak_load_tile ak_store_tile]]

local NEED_ORDER = { ak_peek = true, ak_publish = true, ak_wait = true }

local WAIT = [[
  AK_FUNCTION uint32_t ak_wait(AK_GLOBAL uint32_t *signal) {
      uint32_t value;
      while (!(value = ak_peek(signal))) ak_pause(100);
      return value;
  }
]]

local TILES = [[
  AK_FUNCTION void ak_fetch_tile(AK_SHARED ak_stage *stage, ak_views *io, ak_tile tile) {
      ak_barrier();
      ak_begin_staging(stage, io, tile);
      ak_end_staging(stage);
      ak_enter_stage(io, stage, tile.first, 0, 0, 15);
  }

  #define ak_load_tile(io, first, count) ak_fetch_tile(ak_own_stage, io, ak_tile_at(first, count))
  #define ak_store_tile(io, first, count) ak_unstage(ak_own_stage, io, ak_tile_at(first, count))
]]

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
---@param device Device
---@return string source
local function check_names(source, device)
  for name in linker.identifiers(source) do
    if name:lower():find("^ak_") and not KERNEL_NAMES:find("%f[%w_]" .. name .. "%f[^%w_]") then
      error(name .. " is not a name of contract 1", 0)
    end
    if NEED_ORDER[name] and not device.acquire_release then
      refuse.unsupported("%s needs atomics that order memory between blocks, which this device lacks", name)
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
  local is_number = not (problem.segmented or problem.value.number)
  shown.acc = { size = problem.acc.size, name = is_number and problem.value.name or nil }
  shown.src, shown.dst = only(problem.src, "name size"), only(problem.dst, "name size")
  shown.op = problem.op.body and "custom" or problem.op.name
  return shown
end

---@param device Device
---@return table
local function shown_device(device)
  return only(device, "backend kind compute_units max_threads shared_bytes warp_size forward_progress acquire_release")
end

---@param launch table
local function check_launch(launch)
  local mistake = contract.wrong_field(launch, LAUNCH_FIELDS, "a launch")
  if mistake then error(mistake, 0) end
  for name, wanted in sorted_pairs(launch.shared or {}) do
    local is_typed = type(wanted) == "table"
    if (math.tointeger(is_typed and wanted[2] or wanted) or 0) < 1 or is_typed and not types[wanted[1]] then
      error(('shared.%s must be a positive number, or a type and one: { "u32", 1 }'):format(name), 0)
    end
  end
  local is_named = (launch.name or ""):find("^[%w_]+$")
  if not (is_named and launch.groups and launch.body) or math.type(launch.threads) ~= "integer" then
    error("a launch needs a name, groups, a body and a whole number of threads", 0)
  end
end

---@param k Kit
local function install(k)
  local lanes = warp.lanes(k.device, k.config.block_size or k.device.warp_size)
  require("cpu.span").install(k)
  require("kit.prefix").reserve(k, 1)
  k.define(WAIT)
  k.define("#define AK_WARP_SIZE ${lanes}", { lanes = lanes })
  warp.install(k, lanes)
  require("layers.block_scan").install(k)
end

---@param k Kit
---@param file string
---@param source string the file's text
---@param tile_length? integer
---@return table
local function shown_kit(k, file, source, tile_length)
  local shape, device = tile_length and { columns = 1, rows = tile_length }, k.device
  install(k)
  if shape then
    if not k.config.block_size then error("tile_length needs a setting named block_size", 0) end
    staging.install(k, shape, device.bulk_copy and "bulk" or device.async_copy and "async" or "shared")
    k.define(TILES)
  end
  local places = {} -- For text that k.fill has made: the same, traced to the file.
  local function traced(template)
    local at = source:find(template, 1, true)
    if not at then return places[template] or template end
    return linker.trace(file, select(2, source:sub(1, at - 1):gsub("\n", "")) + 1, template)
  end
  local function fill(template, with)
    if type(template) ~= "string" then error("kernel text must be a string", 0) end
    local filled = check_names(k.fill(template, with or {}, k.config), k.device)
    places[filled] = k.fill(traced(template), with or {}, k.config)
    return filled
  end
  return {
    cdiv = sizes.cdiv,
    min = sizes.min,
    max = sizes.max,
    fill = fill,
    helper = function(template, with) k.emit(places[fill(template, with)]) end,
    scratch = function(element, count)
      return k.scratch(type(element) == "table" and k.problem.acc or element, count)
    end,
    signals = function(count)
      local words, threads = k.scratch("u32", count), math.min(64, k.device.max_threads)
      k.launch { name = "clear_signals", groups = sizes.cdiv(count, threads), threads = threads,
        args = { words = words, count = count }, with = { threads = threads }, body = [[
          const int64_t at = ak_group() * ${threads} + ak_thread();
          if (at < count) words[at] = 0;
        ]] }
      return words
    end,
    launch = function(launch)
      check_launch(launch)
      local body = places[fill(launch.body, launch.with)]
      local has_tiles = linker.code(body):find("ak_load_tile") ~= nil
      if has_tiles and not (shape and launch.threads == k.config.block_size) then
        error("ak_load_tile needs a tile_length, and a launch of block_size threads", 0)
      end
      local stage = has_tiles and shape and staging.type(k.problem, shape) or nil
      k.launch(extend(launch, { body = body, shared = extend(launch.shared or {}, { ak_own_stage = stage }) }))
    end,
  }
end

---Wraps each function of an outside variant, so that it is given no more than the contract.
---@param variant Variant
---@param file string its name, without the folder
---@param source string its text
function contract.confine(variant, file, source)
  -- While defaults are being worked out, a setting is there only once it is asked for.
  local function copy(config) return setmetatable(extend(config, {}), { __index = config }) end
  local build, reject = assert(variant.build), variant.reject
  function variant.build(k, problem, config, device)
    local shown = { shown_problem(problem), copy(config), shown_device(device) }
    local tile_length = variant.tile_length and variant.tile_length(table.unpack(shown))
    if variant.tile_length and (math.tointeger(tile_length) or 0) < 1 then error("tile_length must be 1 or more", 0) end
    build(shown_kit(k, file, source:gsub("\r\n?", "\n"), tile_length), table.unpack(shown))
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
