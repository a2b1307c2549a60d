-- The built-in element types, as every dialect spells them.

---@class Type
---@field name string
---@field c string            its name in kernel text
---@field size integer
---@field alignment integer
---@field kind "bool"|"integer"|"float"|"complex"|"custom"
---@field signed? boolean
---@field rounds? boolean     float or complex
---@field lowest? string      its least value, as C
---@field highest? string
---@field stored_only? boolean  f16 and bf16: bits that are converted before any arithmetic
---@field part? Type          of a complex type, which is a struct of `re` and `im`
---@field number? Type        of a pair, which is a struct of `number` and `beside`
---@field beside? Type
---@field is_logarithmic? boolean  of a pair; see kit/paired.lua
---@field mantissa? Type      of ak_scaled, whose `number` is what it stands for
---@field members? table<string, Type>  of a struct that the kit makes; the name "" stands for the whole
---@field source? string      a custom type's declaration

---@type table<string, Type>
local types = {}

---@param name string
---@param c string
---@param size integer
---@param kind string
---@param more table
local function define(name, c, size, kind, more)
  more.name, more.c, more.size, more.kind = name, c, size, kind
  more.rounds = kind == "float" or kind == "complex"
  more.alignment = more.part and more.part.size or size
  types[name] = more
end

define("bool", "uint8_t", 1, "bool", { lowest = "0", highest = "1" })
for _, bits in ipairs { 8, 16, 32, 64 } do
  local highest = ("0x%x"):format((1 << (bits - 1)) - 1)
  define("i" .. bits, "int" .. bits .. "_t", bits // 8, "integer",
    { signed = true, lowest = "(-" .. highest .. " - 1)", highest = highest })
  define("u" .. bits, "uint" .. bits .. "_t", bits // 8, "integer",
    { lowest = "0", highest = ("0x%xu"):format(-1 >> (64 - bits)) })
end
define("f32", "float", 4, "float", { lowest = "-INFINITY", highest = "INFINITY" })
define("f64", "double", 8, "float", { lowest = "-INFINITY", highest = "INFINITY" })
define("f16", "uint16_t", 2, "float", { stored_only = true })
define("bf16", "uint16_t", 2, "float", { stored_only = true })
define("c64", "ak_c64", 8, "complex", { part = types.f32 })
define("c128", "ak_c128", 16, "complex", { part = types.f64 })
define("index", "int64_t", 8, "integer", { signed = true })

return types
