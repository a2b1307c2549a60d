-- Which stored choices speak for a call, and which of those Auto may take. core/plan/choose.c tries them in turn.
local catalog = require("catalog")
local refuse = require("refuse")
local settings = require("settings")
local types = require("types")

---@class StoredChoice
---@field algorithm string
---@field variant_hash string
---@field is_default? boolean   aktune found nothing faster, so the call takes the default of today
---@field is_same_kind boolean  it was measured with the call's types, operator and options
---@field is_old boolean        it is from before 0.3.0
---@field origin "tuned"|"shipped"
---@field credit string         where it was measured, and on what

local stored = {}

local HUGE_BYTES, MANY_ELEMENTS = 1 << 28, 1 << 16
local CHEAP_OPS = " add mul min max and or xor ascending descending "
local PLACES = { tuned = { [0] = "on this device under another driver", "on this device" },
  shipped = { [0] = "for this architecture", "for this device" } }

---The best settings follow the size, until the arrays are so large that more is just more.
---@param a table a problem as the database has it, like `b`
---@param b table
---@param is_tuned_by_length boolean
---@return boolean
local function is_of_like_size(a, b, is_tuned_by_length)
  local in_a, in_b = 2 ^ (a.length_class + a.slices_class), 2 ^ (b.length_class + b.slices_class)
  local both_huge = math.min(in_a * a.width, in_b * b.width) >= HUGE_BYTES
  if math.abs(a.length_class - b.length_class) > 1 then return both_huge and a.slices_class + b.slices_class == 0 end
  return both_huge or math.abs(a.slices_class - b.slices_class) <= 1
      or is_tuned_by_length and math.min(in_a, in_b) >= MANY_ELEMENTS
end

---Whether a problem is one cheap operator on one type, so that only the width tells it apart.
---@param key table
---@return boolean
local function is_plain(key)
  return CHEAP_OPS:find(" " .. key.op .. " ", 1, true) ~= nil and not key.acc:find("^c") and key.acc ~= "bool"
      and key.src == key.acc and key.dst == key.acc and (key.features == "" or key.features == "exclusive")
end

---A measurement speaks only for problems that do much the same work. An old one may have been of any form.
---@param row table from tunedb_lookup
---@param key table
---@return StoredChoice?
local function choice_for(row, key)
  row.features, row.form = row.features:match("^([^;]*);?(.*)$")
  local major, minor = (row.version or ""):match("^(%d%d?)%.(%d%d?)%.%d%d?%f[%D]")
  local is_old = not major or tonumber(major) == 0 and tonumber(minor) < 3
  local is_same_kind = row.src == key.src and row.acc == key.acc and row.dst == key.dst and row.op == key.op
      and row.features == key.features
  if row.form ~= key.form and not (is_old and row.form == "") then return nil end
  if not (is_same_kind or row.width == key.width and is_plain(row) and is_plain(key)) then return nil end
  local origin = row.shipped == 1 and "shipped" or "tuned"
  local credit = ("%s %s, for %s %s%s at %s2^%d%s"):format(origin, PLACES[origin][row.exact], row.acc, row.op,
    row.features:gsub("^.", " %0"), row.slices_class > 0 and ("2^%d %s of "):format(row.slices_class, row.layout) or "",
    row.length_class, (row.form:gsub("^.", ", %0")))
  return { algorithm = row.algorithm, variant_hash = row.variant_hash, is_same_kind = is_same_kind, is_old = is_old,
    origin = origin, credit = credit }
end

---@param request { rows: table[], key: table, is_tuned_by_length: boolean, algorithm: string? }
---@return StoredChoice[] choices in the rows' order; of the call's algorithm only, if it names one
function stored.shortlist(request)
  local key, named, choices = request.key, request.algorithm and settings.parse(request.algorithm), {}
  key.features, key.form = key.features:match("^([^;]*);?(.*)$")
  for _, row in ipairs(request.rows) do
    local choice = is_of_like_size(row, key, request.is_tuned_by_length) and choice_for(row, key)
    if choice and (not named or catalog.among({ named.name }, row.algorithm:match("^[%s,]*([^%s,]*)"))) then
      choice.is_default = row.is_default == 1 and not named
      choices[#choices + 1] = choice
    end
  end
  return choices
end

---A float sum, product or recurrence must behave as a loop's does. aktune tests each candidate for that, but no test
---can vouch for one that groups its operands differently on every run.
---@param variant Variant
---@param request Request
local function check_float_rules(variant, request)
  local problem, device = request.problem, request.device
  local recurs, op = problem.operation == "recurrence", problem.op and problem.op.name
  if not (types[problem.acc] and types[problem.acc].rounds and (recurs or op == "add" or op == "mul")) then return end
  if not variant.reproducible and problem.operation == "scan" then
    refuse.unsupported("its float sums and products can move against their terms; name it to run it all the same")
  end
  -- On a CPU, some built-in algorithms cannot follow a recurrence that grows.
  if request.stored.is_old and (variant.hash ~= "" or recurs and device.backend ~= "host" and device.kind == "cpu") then
    refuse.unsupported("the aktune that verified it was older than 0.3.0, and did not test the rules for floats; "
      .. "tune again")
  end
end

---Refuses a stored choice that Auto must not take. One for the host may be a generated kernel, which is worth
---compiling only for the kind of call on which it won.
---@param request Request
---@return boolean needs_compiler
function stored.vet(request)
  local problem, choice = request.problem, assert(request.stored)
  local variant = settings.parse(choice.algorithm)
  check_float_rules(variant, request)
  local needs_compiler = request.device.backend == "host" and catalog.among(variant.backends, "cc") ~= nil
  if not (variant.reproducible or problem.exact or problem.may_vary) then
    refuse.unsupported("its rounding may vary; AK_MAY_VARY would allow it")
  elseif variant.hash ~= "" and variant.hash ~= choice.variant_hash then
    refuse.unsupported("its file has changed since aktune verified it")
  elseif variant.hash ~= "" and not choice.is_same_kind then
    refuse.unsupported("aktune has not verified it for this kind of call")
  elseif needs_compiler and (problem.has_callback or not choice.is_same_kind) then
    refuse.unsupported("it must be compiled, and aktune has not timed it for this kind of call")
  end
  return needs_compiler
end

return stored
