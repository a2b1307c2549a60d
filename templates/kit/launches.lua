-- Records a variant's scratch and launches, and wraps each body in a kernel.
local refuse = require("refuse")
local sizes = require("sizes")
local text = require("text")
local types = require("types")
local views = require("kit.views")

---One parameter of a kernel, with what a launch passes for it.
---@class Binding
---@field declaration string
---@field size? Size|integer
---@field buffer? integer       where the frame has the pointer
---@field bytes? integer[]      where it has the pointer, an offset from that, and a count

---@class Scratch
---@field type Type
---@field buffer integer
---@field offset Size

---@class Launch
---@field name string
---@field groups Size|integer
---@field threads integer
---@field resident? integer     on CUDA, the blocks that must fit the registers of one multiprocessor
---@field body string
---@field with? table           fills the body's holes, as the settings do
---@field args? table<string, Size|integer|Scratch|nil>
---@field shared? table<string, integer|Type|{ [1]: Type|string, [2]: integer }>  so many T, one of a type, or so many

local launches = {}

local ALIGNMENT = 128

---Up to this, scratch is sized for the longest call of a plan, so that a warm call never allocates.
local SMALL_SCRATCH = 1 << 20

---@param bytes Size|integer
---@param alignment integer
---@return any
local function align(bytes, alignment) return sizes.cdiv(bytes, alignment) * alignment end

---@param k Kit
---@param launch Launch
---@return string[] declarations
---@return integer bytes
local function lay_out_shared(k, launch)
  local lines, bytes = {}, 0
  for name, wanted in text.sorted_pairs(launch.shared or {}) do
    local type, count = k.problem.acc, math.tointeger(wanted)
    if not count then
      ---@cast wanted table
      type, count = types[wanted[1]] or wanted[1] or wanted, wanted[2] or 1
    end
    bytes = align(bytes, math.max(type.alignment, 16))
    lines[#lines + 1] = k.dialect.shared and k.dialect.shared(name, type, bytes)
        or ("AK_SHARED %s %s[%d];"):format(type.c, name, count)
    bytes = bytes + type.size * count
  end
  if bytes > k.device.shared_bytes then
    refuse.unsupported("%s needs %d bytes of shared memory and the device has %d; try a smaller block_size",
      launch.name, bytes, k.device.shared_bytes)
  end
  return lines, align(bytes, 16) -- A compiler may widen an access as far as its alignment.
end

---@param args table<string, Size|integer|Scratch|nil>
---@return Binding[]
---@return string[] pointers declares each scratch array
local function bind_arguments(args)
  local bindings, pointers = {}, {}
  for name, value in text.sorted_pairs(args) do
    if type(value) == "table" and not sizes.is_symbolic(value) then
      ---@cast value Scratch
      bindings[#bindings + 1] = { declaration = "AK_GLOBAL char *" .. name .. "_buffer", buffer = value.buffer }
      bindings[#bindings + 1] = { declaration = "int64_t " .. name .. "_offset", size = value.offset }
      pointers[#pointers + 1] = text.fill(
        "AK_GLOBAL ${c} *const ${name} = (AK_GLOBAL ${c} *)(${name}_buffer + ${name}_offset);",
        { c = value.type.c, name = name })
    else
      bindings[#bindings + 1] = { declaration = "const int64_t " .. name, size = value }
    end
  end
  return bindings, pointers
end

---@param k Kit gains scratch, signals, launch and launch_always
---@return fun(): table finish gives the recipe, less its source
function launches.install(k)
  local problem = k.problem
  local steps, number = sizes.program()
  local list, kernels, used = {}, {}, { scratch = 0, signals = 0 }
  local stamps_signals = false

  local function reserve(area, element, count)
    element = type(element) == "table" and element or types[element]
    if not element then error("scratch holds problem.acc or a built-in type such as \"u32\"", 0) end
    local start, bytes = used[area], count * element.size + 1
    -- A plan's workspace must do for shorter vectors too, so only a size that rises can be exact.
    local rises = sizes.is_symbolic(bytes) and bytes.rises
    local is_exact = area == "scratch" and rises and sizes.most(bytes) > SMALL_SCRATCH
    used[area] = start + align(is_exact and sizes.max(bytes, 0) or sizes.most(bytes), ALIGNMENT)
    local at = problem.frame[area]
    return { type = element, buffer = at, offset = sizes.symbol(at + problem.frame.view_offset) + start }
  end

  function k.scratch(element, count) return reserve("scratch", element, count) end

  function k.signals(element, count, are_stamped)
    stamps_signals = are_stamped
    return reserve("signals", element, count)
  end

  function k.launch_always(launch, instead_of_views)
    if launch.threads < 1 or launch.threads > k.device.max_threads then
      refuse.unsupported("%s has %d threads; this device takes 1 to %d", launch.name, launch.threads,
        k.device.max_threads)
    end
    local own, pointers = bind_arguments(launch.args or {})
    local shared, shared_bytes = lay_out_shared(k, launch)
    local parameters = { instead_of_views and instead_of_views.declaration or "AK_VIEWS_PARAMETERS" }
    for index, binding in ipairs(own) do parameters[index + 1] = binding.declaration end

    local kernel, bindings = "akscan_" .. launch.name, instead_of_views and { instead_of_views } or views.members(k)
    table.move(own, 1, #own, #bindings + 1, bindings)
    if k.dialect.hidden_parameters then table.insert(parameters, 1, k.dialect.hidden_parameters) end
    local source = text.fill([[
      ${attributes}
      AK_KERNEL(${threads}${resident}) ${kernel}(
              ${parameters}) {
          ${views}
          ${pointers}
          ${shared}

          ${body}
      }
      ${entry}
    ]], {
      threads = launch.threads, kernel = kernel, parameters = table.concat(parameters, ",\n"), shared = shared,
      resident = k.device.backend == "cuda" and launch.resident ~= nil and ", " .. launch.resident,
      attributes = k.dialect.attributes and k.dialect.attributes(k.device, launch.threads) or false,
      views = not instead_of_views and "ak_views views = AK_VIEWS, *const io = &views;", pointers = pointers,
      entry = k.dialect.entry and k.dialect.entry(kernel, bindings) or false,
      body = text.fill(launch.body, launch.with or {}, k.config),
    })
    if not kernels[kernel] then k.emit(source) end
    if (kernels[kernel] or source) ~= source then error("two kernels are named " .. launch.name, 0) end
    kernels[kernel] = source

    local groups, arguments = number(launch.groups), {}
    for index, binding in ipairs(bindings) do
      arguments[index] = binding.size and { "size", number(binding.size), 0, 0 }
          or binding.buffer and { "buffer", binding.buffer, 0, 0 } or { "bytes", table.unpack(binding.bytes) }
    end
    list[#list + 1] = { kernel = kernel, groups = groups, threads = launch.threads, shared_bytes = shared_bytes,
      arguments = arguments }
  end

  local any_elements = sizes.min(sizes.min(problem.length, problem.slices), 1)

  function k.launch(launch)
    local guarded = setmetatable({ groups = launch.groups * any_elements }, { __index = launch })
    k.launch_always(guarded)
  end

  return function()
    return { sizes = steps, launches = list, scratch = number(used.scratch), signal_bytes = used.signals,
      stamps_signals = stamps_signals }
  end
end

return launches
