-- Gathers the vector kernels of one instruction set, for each operator and type, into a C file.
local Vector = require("host.vector")
local affine = require("host.affine")
local type_op_pairs = require("host.type_op_pairs")
local fill = require("text").fill
local outlet = require("host.outlet")
local scan = require("host.scan")
local segmented = require("host.segmented")
local settle = require("host.settle")
local sweep = require("host.sweep")
local types = require("types")

local OPERATOR = [[
  INLINE ${V} ${name}(${V} a, ${V} b) {
      ${body}
  }
  INLINE ${V} identity_${name}(const host_span *span __attribute__((unused))) { return splat_${type}(${identity}); }
  host_serial_kernel host_serial_${name};
]]

---@param isa Isa
---@param pair Pair
---@return Vector, string? body
local function vector_form(isa, pair)
  if pair.name == "add_c64" then -- It is moved as one word, and summed as two floats.
    local v = Vector.new(isa, types.u64)
    return v, ("return %s;"):format(v.typed(v.as(types.f32, "a") .. " + " .. v.as(types.f32, "b")))
  end
  local v = Vector.new(isa, pair.type)
  return v, pair.form ~= "ranked" and pair.operator.vector(pair.type, v) or nil
end

---@param pair Pair
---@param v Vector
---@param body string
---@return string
local function kernels(pair, v, body)
  ---@class KernelNames
  local names = {
    T = v.type.c,
    V = v.c,
    U = v.unsigned,
    type = v.type.name,
    bits = v.type.size * 8,
    count = v.count,
    per_line = 64 // v.isa.bytes,
    line = 64 // v.type.size,
    name = pair.name,
    is_sum = pair.op == "add",
    exact = pair.exact,
    float_sum = pair.float_sum,
    real = (pair.type.part or pair.type).name,
  }
  if pair.form == "affine" then return affine(v, names) .. "\n" end
  local identity = pair.float_sum and ("*(const %s *)span->identity"):format(names.T)
      or pair.operator.neutral(pair.type)
  local operator = fill(OPERATOR, names, { body = body, identity = identity })
  return table.concat({ operator, scan(v, names), segmented(v, names), sweep(v, names) }, "\n\n") .. "\n"
end

---Defines masks_uN, which widens bytes of 0 and 1 to elements of no bits and all bits.
---@param v Vector
---@return string
local function masks(v)
  local widen = v.isa.widen and v.type.size > 1 and v.isa.widen(v.type.size * 8, "heads")
  return fill([[
    INLINE ${V} masks_${name}(const uint8_t *heads) {
        ${body}
    }
  ]], {
    V = v.c,
    name = v.type.name,
    body = widen and ("return -%s;"):format(v.typed(widen)) or fill([[
      uint8_t bytes __attribute__((vector_size(${count})));
      memcpy(&bytes, heads, sizeof bytes);
      return -__builtin_convertvector(bytes, ${c});
    ]], v),
  })
end

---@param isa Isa
---@return string
return function(isa)
  local declarations, definitions, rows = {}, {}, {}
  for _, type in ipairs(type_op_pairs.types) do
    if type.kind == "integer" or type.kind == "float" and not type.stored_only then
      local v = Vector.new(isa, type)
      table.insert(declarations, v:declarations())
      if v.c == v.unsigned then table.insert(declarations, masks(v)) end
      if type.kind == "float" then table.insert(declarations, settle(v)) end
    end
  end
  for _, pair in ipairs(type_op_pairs.all) do
    local v, body = vector_form(isa, pair)
    if body then
      if pair.kernels == pair.name then table.insert(definitions, kernels(pair, v, body)) end
      table.insert(rows, fill([[
        {"${type.name}", "${op}",
         scan_${kernels}, fold_${kernels}, fused_${kernels}, segmented_${kernels}, sweep_${kernels}},
      ]], pair))
    end
  end
  return fill([[
    ${prelude}
    ${macros}
    #define NONNULL __attribute__((nonnull))

    ${declarations}

    ${outlet}

    // Leaves the elements of one column from `done` on to the serial kernel.
    __attribute__((noinline))
    static void finish(const host_span *span, void *carry, size_t done, size_t size, host_serial_kernel *serial) {
        host_span rest = *span;
        rest.carry = carry;
        rest.rows -= done;
        rest.src = (const char *)rest.src + done * size;
        if (rest.dst) rest.dst = (char *)rest.dst + done * size;
        if (rest.heads) rest.heads += done;
        if (rest.beside) rest.beside = (const char *)rest.beside + done * size;
        serial(&rest, 0);
    }

    ${definitions}
    static const host_vector_kernels kernels[] = {
        ${rows}
        {0},
    };

    extern const host_conversion host_conversions_${moves}[];
    extern const host_type host_types_${moves}[];
    host_compact host_compact_${moves};
    host_convert host_stream_${moves};
    const host_isa host_isa_${isa.name} = {
        "${isa.name}", ${isa.bytes}, kernels, settle_f32, settle_f64,
        host_conversions_${moves}, host_types_${moves}, host_compact_${moves}, host_stream_${moves},
    };
  ]], {
    isa = isa,
    moves = isa.moves or isa.name,
    prelude = type_op_pairs.prelude(isa.header),
    macros = Vector.macros(isa),
    declarations = declarations,
    outlet = outlet(isa),
    definitions = definitions,
    rows = rows,
  })
end
