-- From the options of a problem to a draft: the note of a call, and what no note holds. workload.h lists that. The
-- operations' tables have more options than the command line, and may give `init` and `scale` without a value.
local aktune = require("aktune")
local catalog = require("operations.catalog")
local console = require("cli.console")
local words = require("cli.words")

local drafts = {}

local MOST_COLUMNS, LONGEST_LABEL = 8, 399
local SEGMENT, USUAL_SEGMENT = 128, 32 -- The typical length of one, or the number of groups.

---@param type string
---@param shape integer[]
---@return table
local function array(type, shape) return { type = type, shape = shape } end

---@param shape integer[]
---@param axis integer?
---@return integer length of a slice
local function length_of(shape, axis)
  local length = 1
  for index, extent in ipairs(shape) do length = length * ((not axis or index == axis + 1) and extent or 1) end
  return length
end

---@param shape integer[]
---@param axis integer?
---@param parts integer? what takes the place of a slice's axes
---@return integer[]
local function reduced(shape, axis, parts)
  local extents = {}
  for index, extent in ipairs(shape) do extents[#extents + 1] = axis and index ~= axis + 1 and extent or parts end
  return extents
end

---@param note table
---@param options table
---@param length integer of a slice
---@return integer? parts the results of a slice, where the call itself says how many
local function add_segments(note, options, length)
  local kind = options.segments and words.choice("segments", options.segments, "heads keys offsets groups")
  local types = { heads = "u8", keys = options["key-type"] or "i32", groups = "i32" }
  local typical = options.segment or SEGMENT
  if kind == "offsets" then
    note.offsets = array("i64", { length // typical + 1 })
    return length // typical
  end
  if kind then note[kind] = array(types[kind], note.src.shape) end
  note.group_count = note.groups and typical
  return note.group_count
end

---@param note table
---@param list string
local function add_columns(note, list)
  note.columns, note.columns_out = {}, {}
  for index, word in ipairs(words.list(list)) do
    if index > MOST_COLUMNS then console.misuse("--columns takes at most %d types", MOST_COLUMNS) end
    local type = words.type("columns", word)
    note.columns[index], note.columns_out[index] = array(type, note.src.shape), array(type, note.dst.shape)
  end
end

---@param operation table
---@param options table
---@return (string|table)? op
local function read_op(operation, options)
  local name, body = options.op, options["op-source"]
  if operation.takes == "order" then
    return body and { less = body } or words.choice("op", name or "ascending", "ascending descending")
  end
  if operation.takes then return body and { body = body } or words.operator(name or "add") end
  local hint = operation.name == "findall" and "; give its condition with --map" or ""
  if name or body then console.misuse("%s has no operator%s", operation.name, hint) end
end

---@param operation table
---@param options table
---@param type string
---@param shape integer[]
---@return table draft
function drafts.make(operation, options, type, shape)
  -- As in the library, an axis past the rank has extent 1.
  local axis = options.axis and console.insist(words.integer("axis", options.axis, -#shape, 30)) or nil
  if axis and axis < 0 then axis = axis + #shape end
  local note = { operation = operation.name, src = array(type, shape), axes = { axis }, map = options.map or nil,
    store = options.store or nil, acctype = words.type("acctype", options.acctype) }
  for _, flag in ipairs({ "exclusive", "reverse", "may-vary", "skip-nan", "in-place" }) do
    note[flag:gsub("-", "_")] = options[flag] and true
  end
  local parts = add_segments(note, options, length_of(shape, axis))
  local results = { segments = reduced(shape, axis, parts), vector = { length_of(shape) } }
  note.dst = array(words.type("out-type", options["out-type"]) or type, results[operation.results] or shape)
  if operation.results == "vector" then note.carry_out = array("i64", { 1 }) end
  if operation.complete then operation.complete(note, options) end
  if options.carries then note.carry_in = array(note.dst.type, reduced(shape, axis)) end
  note.carry_out = note.carry_out or note.carry_in
  if options.indices then note.indices = array(options["index-type"] or "i64", note.dst.shape) end
  if options.columns then add_columns(note, options.columns) end
  if note.in_place and (operation.results or note.dst.type ~= type) then
    console.misuse("--in-place needs an output of the input's shape and type")
  end
  note.op = read_op(operation, options)
  for _, name in ipairs({ "init", "neutral", "scale" }) do
    if options[name] and operation.name == "findall" then console.misuse("findall has no use for --%s", name) end
    if options[name] == true then note[name] = array(type, {}) end
  end
  return { note = note, values = { init = options.init, neutral = options.neutral, scale = options.scale },
    workspace = options.workspace, strided = options.strided, unaligned = options.unaligned, affine = options.affine }
end

---@param type string|table as a note has it
---@return string
local function name_of(type) return type.name or type --[[@as string]] end

---Such as "f32 add 4096x4096 axis 0", after the call's own label if it has one.
---@param note table
---@param key table as aktune.problem gives it
---@return string
function drafts.label(note, key)
  local src, dst = name_of(note.src.type), note.dst and not note.in_place and name_of(note.dst.type)
  local features, form = key.features:match("([^;]*)(.*)")
  local parts, extents = {}, {}
  local function add(is_wanted, format, value) parts[#parts + 1] = is_wanted and format:format(value) or nil end
  for axis, extent in ipairs(note.src.shape) do
    local as_power = extent >= (#note.src.shape > 1 and 65536 or 1024) and extent & (extent - 1) == 0
    extents[axis] = as_power and ("2^%.0f"):format(math.log(extent, 2)) or extent
  end
  add(note.label, "%s:", note.label)
  add(note.operation ~= "scan", note.operation)
  add(true, "%s", src)
  add(dst and dst ~= src and catalog[note.operation].results ~= "vector", "to %s", dst)
  add(note.acctype, "in %s", note.acctype and name_of(note.acctype))
  add(note.op, "%.15s", key.op)
  add(extents[1], table.concat(extents, "x"))
  for _, axis in ipairs(note.axes or {}) do add(true, "axis %d", axis) end
  add(features ~= "", features)
  add(form:find("transposed"), "transposed")
  add(form:find("scalar"), "with a scalar")
  return console.text((table.concat(parts, " "):sub(1, LONGEST_LABEL):gsub("[\0-\31\127]", "?")))
end

---No option gives a step.
---@param arguments table
---@return table operation
function drafts.operation_of(arguments)
  local names = {}
  for _, operation in ipairs(catalog) do names[#names + 1] = operation.takes ~= "step" and operation.name or nil end
  return catalog[words.choice("operation", arguments.operation or "scan", table.concat(names, " "))]
end

---Every combination of the lists. Those that make no sense, such as f32 and xor, are passed over.
---@param operation table
---@param options table
---@return table[] notes
function drafts.combine(operation, options)
  local shapes = options.shapes or options.shape or options.axis and "4096x4096" or "2^26,2^20,2^16,2^10"
  local ops, notes = options.ops or options.op, {}
  for _, op in ipairs(ops and words.list(ops) or { false }) do
    options.op = op
    for _, shape in ipairs(words.list(shapes)) do
      for _, type in ipairs(words.list(options.types or options.type or "i32,f32")) do
        local extents = console.insist(words.shape("shapes", shape))
        local note, failure = aktune.note_of(drafts.make(operation, options, words.type("types", type), extents))
        if note then table.insert(notes, note) else console.say("passing over %s %s: %s", type, shape, failure) end
      end
    end
  end
  return notes
end

---@param text string from an operation's table, such as "type=f32 reverse"
---@param segment integer the typical length of one
---@return table options
function drafts.read_options(text, segment)
  local options = { segment = segment } ---@type table<string, any>
  for name, value in text:gmatch("([^%s=]+)=?(%S*)") do options[name] = value == "" or value end
  return options
end

---@return table[] problems the `note` and the `seconds` of each usual one, in order of importance
function drafts.list_usual()
  local problems = {}
  for _, rank in ipairs({ "headline", "common", "rare" }) do
    for _, operation in ipairs(catalog) do
      for _, row in ipairs(operation.usual or {}) do
        local notes = row[1] == rank and drafts.combine(operation, drafts.read_options(row[2], USUAL_SEGMENT))
        for _, note in ipairs(notes or {}) do table.insert(problems, { note = note, seconds = row.seconds }) end
      end
    end
  end
  return problems
end

return drafts
