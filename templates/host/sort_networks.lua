-- Writes the sort's kernels for one instruction set: lua sort_networks.lua ISA OUTPUT
--
-- This makes the bitonic networks that work within registers; backends/host/sort/kernel_bodies.h has
-- the rest. Each bit of a word's index lies either in the number of its register or in that of its
-- lane. Words are only compared across registers, so a lane's bit first trades places with a register's.
package.path = arg[0]:gsub("host/[^/]*$", "?.lua") .. ";" .. package.path
local text = require("text")

local BLOCK_BITS = 4 -- A block has 2^4 registers.

local isa_name, output = ...
local isa = require("host.isas")[isa_name]
local LANES = isa.bytes // 4
local LANE_BITS = math.floor(math.log(LANES, 2))

---@param source fun(lane: integer): integer
---@return string
local function lanes(source) return text.join(LANES, ", ", source) end

---@class Network
---@field bits integer                   of an index
---@field place table<integer, integer>  where each bit lies: a lane's bit, or LANE_BITS plus a register's
---@field names table<integer, string>   of the registers
---@field lines string[]
local Network = {}
Network.__index = Network

---@param register_bits integer
---@param place fun(bit: integer): integer
---@param load string  a format for the loading of a register, given its first index
---@return Network
local function begin(register_bits, place, load)
  local self = setmetatable({ bits = LANE_BITS + register_bits, place = {}, names = {}, lines = {} }, Network)
  for bit = 0, self.bits - 1 do self.place[bit] = place(bit) end
  for register = 0, (1 << register_bits) - 1 do
    self.names[register] = "v" .. register
    self:add("vector v%d = " .. load .. ";", register, register * LANES)
  end
  return self
end

---@param format string
function Network:add(format, ...) self.lines[#self.lines + 1] = "    " .. format:format(...) end

---Visits the pairs of registers that differ in this bit.
---@param bit integer
---@param visit fun(low: integer, high: integer)
function Network:each_pair(bit, visit)
  local mask = 1 << (self.place[bit] - LANE_BITS)
  for register = 0, #self.names do
    if register & mask == 0 then visit(register, register | mask) end
  end
end

---@param lane_bit integer
---@param register_bit integer
function Network:trade(lane_bit, register_bit)
  local mask = 1 << self.place[lane_bit]
  local lows = lanes(function(lane) return lane & mask == 0 and lane or LANES + lane - mask end)
  local highs = lanes(function(lane) return lane & mask == 0 and lane + mask or LANES + lane end)
  self:each_pair(register_bit, function(low, high)
    local a, b = self.names[low], self.names[high]
    self:add("set(&%s, &%s, SHUFFLE(%s, %s, %s), SHUFFLE(%s, %s, %s));", a, b, a, b, lows, a, b, highs)
  end)
  self.place[lane_bit], self.place[register_bit] = self.place[register_bit], self.place[lane_bit]
end

---Brings the bit of this step among the registers, for the one that is next needed latest.
---@param steps { bit: integer }[]
---@param now integer
function Network:fetch(steps, now)
  if self.place[steps[now].bit] >= LANE_BITS then return end
  local victim, latest = nil, 0
  for bit = 0, self.bits - 1 do
    local needed = now
    while steps[needed] and steps[needed].bit ~= bit do needed = needed + 1 end
    if self.place[bit] >= LANE_BITS and needed > latest then victim, latest = bit, needed end
  end
  self:trade(steps[now].bit, assert(victim))
end

---Reverses the runs that have this bit set, which makes each pair of sorted runs bitonic.
---@param bit integer
function Network:reverse(bit)
  local mask, before = 0, table.move(self.names, 0, #self.names, 0, {})
  for lower = 0, bit - 1 do mask = mask | 1 << self.place[lower] end
  local mirrored = lanes(function(lane) return lane ~ mask % LANES end)
  self:each_pair(bit, function(_, high)
    local name = before[high ~ mask // LANES]
    self.names[high] = name
    if mask % LANES ~= 0 then self:add("%s = SHUFFLE(%s, %s, %s);", name, name, name, mirrored) end
  end)
end

---@param steps { bit: integer, reverses: boolean }[]
function Network:run(steps)
  for now, step in ipairs(steps) do
    self:fetch(steps, now)
    if step.reverses then self:reverse(step.bit) end
    self:each_pair(step.bit, function(low, high) self:add("order(&%s, &%s);", self.names[low], self.names[high]) end)
  end
end

---Stores the words in the order of their indices.
---@return string body
function Network:finish()
  for high = LANE_BITS, self.bits - 1 do
    for low = 0, LANE_BITS - 1 do
      if self.place[high] < LANE_BITS and self.place[low] >= LANE_BITS then self:trade(high, low) end
    end
  end
  local function locate(index)
    local at = 0
    for bit = 0, self.bits - 1 do at = at | (index >> bit & 1) << self.place[bit] end
    return at
  end
  for first = 0, (1 << self.bits) - 1, LANES do
    local name = self.names[locate(first) // LANES]
    self:add("store(to + %d, SHUFFLE(%s, %s, %s));", first, name, name, lanes(locate))
  end
  return table.concat(self.lines, "\n")
end

---Unsorted words have no indices yet, so the low bits, which are compared most, begin in the registers.
---@param register_bits integer
---@return string
local function sort(register_bits)
  local bits, steps = LANE_BITS + register_bits, {}
  for top = 0, bits - 1 do
    for bit = top, 0, -1 do steps[#steps + 1] = { bit = bit, reverses = bit == top } end
  end
  local network = begin(register_bits, function(bit) return (bit + LANE_BITS) % bits end,
    "load_padded(from, %d, count)")
  network:run(steps)
  return text.fill([[
static void sort_${vectors}_vectors(uint32_t *to, const uint32_t *from, uint32_t count) {
${body}
}
]], { vectors = 1 << register_bits, body = network:finish() })
end

---@return string
local function merge()
  local steps = {}
  for bit = LANE_BITS + BLOCK_BITS - 1, 0, -1 do steps[#steps + 1] = { bit = bit } end
  local network = begin(BLOCK_BITS, function(bit) return bit end, "load(to + %d)")
  network:run(steps)
  return network:finish()
end

---@param which "min"|"max"
---@return string? # nil if there is no instruction for it
local function extreme(which)
  if not isa.extreme then return nil end
  local intrinsic, operand = isa.extreme(which, require("types").u32)
  return intrinsic and ("(vector)%s((%s)*a, (%s)*b)"):format(intrinsic, operand, operand)
end

local sorts = {}
for register_bits = 1, BLOCK_BITS do sorts[register_bits] = sort(register_bits) end

local file = assert(io.open(output, "w"))
file:write(text.fill([[
/* Made by templates/host/sort_networks.lua. */
#include "host/sort/kernels.h"

#include <string.h>
${include}

#define KERNELS sort_kernels_${isa}
enum { LANES = ${lanes}, BLOCK = ${block} };
typedef uint32_t vector __attribute__((vector_size(4 * LANES)));
typedef int32_t signed_vector __attribute__((vector_size(4 * LANES)));

#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vector){__VA_ARGS__})
#endif

INLINE vector load(const uint32_t *from) {
    vector words;
    memcpy(&words, from, sizeof words);
    return words;
}

/* Words from `count` on become the greatest. */
INLINE vector load_padded(const uint32_t *from, int32_t first, uint32_t count) {
    return load(from + first) | (vector)((signed_vector){${rising}} >= (int32_t)count - first);
}

INLINE void store(uint32_t *to, vector words) { memcpy(to, &words, sizeof words); }
INLINE vector reversed(vector words) { return SHUFFLE(words, words, ${falling}); }
INLINE void set(vector *a, vector *b, vector new_a, vector new_b) { *a = new_a, *b = new_b; }

INLINE void order(vector *a, vector *b) {
    ${order}
}

${sorts}
static void merge_within_block(uint32_t *to) {
${merge}
}

#include "host/sort/kernel_bodies.h"
]], {
  include = extreme("min") and ("#include <%s>"):format(isa.header) or "",
  isa = isa_name,
  lanes = LANES,
  block = LANES << BLOCK_BITS,
  rising = lanes(function(lane) return lane end),
  falling = lanes(function(lane) return LANES - 1 - lane end),
  order = extreme("min") and ("set(a, b, %s, %s);"):format(extreme("min"), extreme("max"))
      or "vector change = (*a ^ *b) & (vector)(*a > *b);\nset(a, b, *a ^ change, *b ^ change);",
  sorts = table.concat(sorts, "\n"),
  merge = merge(),
}))
assert(file:close())
