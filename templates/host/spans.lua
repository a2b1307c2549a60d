-- Gathers the vector kernels of one instruction set, for each operator and type, into a C file.
local Vector = require("host.vector")
local access = require("host.access")
local type_op_pairs = require("host.type_op_pairs")
local extend = require("parameters").extend
local fill = require("text").fill
local guards = require("host.guards")
local items = require("host.items")
local lanes = require("host.lanes")
local outlet = require("host.outlet")
local prefetcher = require("host.prefetcher")
local rebase = require("host.rebase")
local scan = require("host.scan")
local shuffles = require("host.shuffles")
local sweep = require("host.sweep")

local OPERATOR = [[
  ${inlining} ${V} ${name}(${V} a, ${V} b) {
      ${body}
  }
  @if is_costly

  // One such chain of steps is longer than a core looks ahead, so here four take each step in turn.
  ${inlining} void four_${name}(${V} *running, const ${V} *x) {
      ${interleaved}
  }
  @end
]]

local IDENTITY = [[
  INLINE ${V} identity_${name}(const host_span *span) { return splat_${type}(${identity}); }
]]

local COMPLEX_PRODUCT = [[
  const ${R} x = (${R})a, y = (${R})b;
  const ${R} straight = ${real_parts} * y, crossed = ${imaginary_parts} * ${swapped};
  return (${V})(straight + (${R})((${U})crossed ^ (${U})(${R}){${signs}}));
]]

---@param v Vector
---@param pair Pair
---@return string? body of the operator's function, if it has a vector form
local function operator_body(v, pair)
  if pair.is_ranked or v.count == 1 then return nil end
  if not v.type.part then return pair.operator.vector(v.type, v) end
  local parts = Vector.new(v.isa, v.type.part)
  if pair.op == "add" or pair.is_recurrence then
    return ("return %s;"):format(v.typed(parts.typed("a") .. " + " .. parts.typed("b")))
  end
  return pair.op == "mul" and fill(COMPLEX_PRODUCT, {
    V = v.c, R = parts.c, U = parts.unsigned,
    real_parts = parts:shuffle("x", "x", function(index) return index & ~1 end),
    imaginary_parts = parts:shuffle("x", "x", function(index) return index | 1 end),
    swapped = parts:shuffle("y", "y", function(index) return index ~ 1 end),
    signs = ("-0.0f, 0, "):rep(v.count),
  }) or nil
end

---@param v Vector
---@param body string of lines that declare variables, and one that returns
---@return string[] lines each of those four times, with variables of their own
local function interleaved(v, body)
  local lines, variables = {}, {}
  body = ("const %s a = running[@], b = x[@];\n"):format(v.c) .. body:gsub("// [^\n]*", "")
  for variable in body:gmatch("([%w_]+) = ") do variables[variable] = variable .. "_@" end
  for line in body:gsub("[%w_]+", variables):gsub("return", "running[@] ="):gmatch("%S[^\n]*") do
    for k = 0, 3 do lines[#lines + 1] = line:gsub("@", k) end
  end
  return lines
end

---@param v Vector
---@param pair Pair
---@return string
local function kernels(v, pair)
  ---@class KernelNames  a Pair's fields, overlaid with the vector's `holes`
  ---@field [string] any  items.lua adds `item`, `Item` and `has_cuts`
  local names = extend(pair, v.holes)
  names.nests = pair.float_sum or pair.is_product
  local identity = (pair.float_sum or v.type.part) and "span->identity"
      or ("&(%s){%s}"):format(names.T, pair.operator.neutral(v.type))
  if names.is_recurrence then identity = ("&(%s){0}"):format(names.T) end
  local plain_items, plain = items(v, names, false)
  local cut_items, cut = items(v, names, true)
  local along = pair.has_identity and { scan(v, plain), cut_items, scan(v, cut), "" } or {}
  return table.concat({
    fill(IDENTITY, names, { identity = identity }), access.functions(v, pair), plain_items, sweep.kernel(v, plain),
    table.concat(along, "\n\n"),
  }, "\n\n")
end

---@param isa Isa
---@return string[] vectors, string[] helpers
local function declarations(isa)
  local vectors, helpers, has_masks = {}, { isa.widen and access.halves(isa) }, {}
  for _, type in ipairs(type_op_pairs.types) do
    local v = Vector.new(isa, type)
    if not type.stored_only and v.count > 1 then
      vectors[#vectors + 1] = v:declarations()
      helpers[#helpers + 1] = shuffles(v)
      if not has_masks[type.size] then helpers[#helpers + 1] = access.masks(v) end
      helpers[#helpers + 1] = lanes.helpers(v)
      if type.rounds then helpers[#helpers + 1] = guards.helpers(v) end
      if type.kind == "float" then helpers[#helpers + 1] = fill(rebase, v.holes) end
      has_masks[type.size] = true
    end
  end
  return vectors, helpers
end

---@param isa Isa
---@return string
return function(isa)
  local parts = { operators = {}, definitions = {}, rows = {}, loop_rows = {} }
  for _, pair in ipairs(type_op_pairs.all) do
    local v = Vector.new(isa, pair.type)
    local body = operator_body(v, pair)
    local is_own = pair.kernels == pair.name
    if body and is_own then
      table.insert(parts.operators, fill(OPERATOR, v.holes, pair, { body = body,
        interleaved = pair.is_costly and interleaved(v, body),
        inlining = pair.is_costly and "__attribute__((noinline)) static" or "INLINE" }))
    end
    if lanes.serve(v, pair) then
      if is_own then table.insert(parts.definitions, lanes.kernels(v, pair) .. "\n") end
      table.insert(parts.loop_rows,
        fill('{{"${type.name}", "${op}"}, ${count}, lanes_${kernels}, dense_columns_${kernels}},', pair, v))
    end
    if body and not (pair.is_widened or isa.omits and isa.omits(pair)) then
      if is_own then table.insert(parts.definitions, kernels(v, pair)) end
      table.insert(parts.rows, fill([[
        {{"${type.name}", "${op}"}, ${group}, reads_${kernels}, sweep_${kernels}, ${along}},
      ]], { group = 4 * v.count,
        along = pair.has_identity and fill("pass_${kernels}, segmented_${kernels}", pair) or "NULL, NULL" }, pair))
    end
  end
  parts.vectors, parts.helpers = declarations(isa)
  return fill([[
    #include "host/sort/kernels.h"
    #define EACH_LANE(index, count) _Pragma("GCC unroll 8") for (int index = 0; index < (count); index++)
    #define LIKELY(condition) __builtin_expect(!!(condition), 1)
    #define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

    ${vectors}

    ${outlet}

    ${prefetcher}

    ${sweep_helpers}

    INLINE bool is_zero(vector_u8 x) { return ${is_zero}; }

    ${helpers}

    ${operators}

    ${definitions}
    static const host_vector_kernels kernels[] = {
        ${rows}
        {.key = {0}},
    };

    static const host_loop_kernels loops[] = {
        ${loop_rows}
        {.key = {0}},
    };

    extern const host_moves host_moves_${moves};
    extern const sort_kernels sort_kernels_${name}[];
    const host_isa host_isa_${name} = {
        "${name}", ${bytes}, kernels, loops, ${fallback}, rebase_f32, rebase_f64, &host_moves_${moves},
        sort_kernels_${name},
    };
  ]], {
    outlet = outlet(isa),
    prefetcher = fill(prefetcher, isa),
    sweep_helpers = fill(sweep.HELPERS, isa, { ones = ("255, "):rep(isa.bytes) }),
    is_zero = isa.is_zero or "!(((vector_u64)x)[0] | ((vector_u64)x)[1])",
    moves = isa.narrower or isa.name,
    fallback = isa.narrower and "&host_isa_" .. isa.narrower or "NULL",
  }, isa, parts)
end
