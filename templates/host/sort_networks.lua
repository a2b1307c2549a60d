-- The bitonic networks that sort 32-bit words within registers. Each bit of a word's index lies either in the number of
-- its register or in that of its lane. Words are only compared across registers, so a lane's bit first trades places
-- with a register's.
local text = require("text")
local types = require("types")

local BLOCK_BITS = 4 -- A block has 2^4 registers.

---@class Network
---@field lanes integer                  in a register
---@field lane_bits integer
---@field bits integer                   of an index
---@field place table<integer, integer>  where each bit lies: a lane's bit, or lane_bits plus a register's
---@field names table<integer, string>   of the registers
---@field lines string[]
local Network = {}
Network.__index = Network

---@param lanes integer
---@param register_bits integer
---@param load string  a format for the loading of a register, given its first index
---@return Network
local function begin(lanes, register_bits, load)
  local lane_bits = math.floor(math.log(lanes, 2))
  local self = setmetatable({ lanes = lanes, lane_bits = lane_bits, bits = lane_bits + register_bits, place = {},
    names = {}, lines = {} }, Network)
  for bit = 0, self.bits - 1 do self.place[bit] = bit end
  for register = 0, (1 << register_bits) - 1 do
    self.names[register] = "v" .. register
    self:add("vector_u32 v%d = " .. load .. ";", register, register * lanes)
  end
  return self
end

---@param format string
function Network:add(format, ...) self.lines[#self.lines + 1] = format:format(...) end

---@param a string
---@param b string
---@param source fun(lane: integer): integer
---@return string
function Network:shuffle(a, b, source)
  return ("SHUFFLE(vector_u32, %s, %s, %s)"):format(a, b, text.join(self.lanes, ", ", source))
end

---Visits the pairs of registers that differ in this bit.
---@param bit integer
---@param visit fun(low: integer, high: integer)
function Network:each_pair(bit, visit)
  local mask = 1 << (self.place[bit] - self.lane_bits)
  for register = 0, #self.names do
    if register & mask == 0 then visit(register, register | mask) end
  end
end

---@param lane_bit integer
---@param register_bit integer
function Network:trade(lane_bit, register_bit)
  local mask = 1 << self.place[lane_bit]
  local function lows(lane) return lane & mask == 0 and lane or self.lanes + lane - mask end
  local function highs(lane) return lane & mask == 0 and lane + mask or self.lanes + lane end
  self:each_pair(register_bit, function(low, high)
    local a, b = self.names[low], self.names[high]
    self:add("set(&%s, &%s, %s, %s);", a, b, self:shuffle(a, b, lows), self:shuffle(a, b, highs))
  end)
  self.place[lane_bit], self.place[register_bit] = self.place[register_bit], self.place[lane_bit]
end

---Brings the bit of this step among the registers, for the one that is next needed latest.
---@param steps { bit: integer }[]
---@param now integer
function Network:fetch(steps, now)
  if self.place[steps[now].bit] >= self.lane_bits then return end
  local victim, latest = nil, 0
  for bit = 0, self.bits - 1 do
    local needed = now
    while steps[needed] and steps[needed].bit ~= bit do needed = needed + 1 end
    if self.place[bit] >= self.lane_bits and needed > latest then victim, latest = bit, needed end
  end
  self:trade(steps[now].bit, assert(victim))
end

---Reverses the runs that have this bit set, which makes each pair of sorted runs bitonic.
---@param bit integer
function Network:reverse(bit)
  local mask, before = 0, table.move(self.names, 0, #self.names, 0, {})
  for lower = 0, bit - 1 do mask = mask | 1 << self.place[lower] end
  local function mirrored(lane) return lane ~ mask % self.lanes end
  self:each_pair(bit, function(_, high)
    local name = before[high ~ mask // self.lanes]
    self.names[high] = name
    if mask % self.lanes ~= 0 then self:add("%s = %s;", name, self:shuffle(name, name, mirrored)) end
  end)
end

---Stores the words in the order of their indices.
---@return string body
function Network:finish()
  for high = self.lane_bits, self.bits - 1 do
    for low = 0, self.lane_bits - 1 do
      if self.place[high] < self.lane_bits and self.place[low] >= self.lane_bits then self:trade(high, low) end
    end
  end
  local function locate(index)
    local at = 0
    for bit = 0, self.bits - 1 do at = at | (index >> bit & 1) << self.place[bit] end
    return at
  end
  for first = 0, (1 << self.bits) - 1, self.lanes do
    local name = self.names[locate(first) // self.lanes]
    self:add("store_u32(to + %d, %s);", first, self:shuffle(name, name, locate))
  end
  return table.concat(self.lines, "\n")
end

---@param steps { bit: integer, reverses: boolean }[]
---@return string body
function Network:run(steps)
  for now, step in ipairs(steps) do
    self:fetch(steps, now)
    if step.reverses then self:reverse(step.bit) end
    self:each_pair(step.bit, function(low, high) self:add("order(&%s, &%s);", self.names[low], self.names[high]) end)
  end
  return self:finish()
end

---Unsorted words have no indices yet, so the low bits, which are compared most, begin in the registers.
---@param lanes integer
---@param register_bits integer
---@return string
local function sort(lanes, register_bits)
  local network, steps = begin(lanes, register_bits, "load_padded(from, %d, count)"), {}
  for top = 0, network.bits - 1 do
    network.place[top] = (top + network.lane_bits) % network.bits
    for bit = top, 0, -1 do steps[#steps + 1] = { bit = bit, reverses = bit == top } end
  end
  return text.fill([[
    static void sort_${vectors}_vectors(uint32_t *to, const uint32_t *from, uint32_t count) {
        ${body}
    }
  ]], { vectors = 1 << register_bits, body = network:run(steps) })
end

---@param isa Isa
---@return string
return function(isa)
  local lanes, sorts, steps = isa.bytes // 4, {}, {}
  for register_bits = 1, BLOCK_BITS do sorts[register_bits] = sort(lanes, register_bits) end
  local merge = begin(lanes, BLOCK_BITS, "load_u32(to + %d)")
  for bit = merge.bits - 1, 0, -1 do steps[#steps + 1] = { bit = bit } end
  local function extreme(which) return isa.extreme and isa.extreme(which, types.u32, "*a", "*b") or false end
  return text.fill([[
    enum { LANES = ${lanes}, BLOCK = ${block} };

    // Words from `count` on become the greatest.
    INLINE vector_u32 load_padded(const uint32_t *from, int32_t first, uint32_t count) {
        return load_u32(from + first) | (vector_u32)((vector_i32){${rising}} >= (int32_t)count - first);
    }

    INLINE vector_u32 reversed(vector_u32 words) { return ${reversed}; }
    INLINE void set(vector_u32 *a, vector_u32 *b, vector_u32 new_a, vector_u32 new_b) { *a = new_a, *b = new_b; }

    INLINE void order(vector_u32 *a, vector_u32 *b) {
        @if least
        set(a, b, (vector_u32)${least}, (vector_u32)${greatest});
        @else
        vector_u32 change = (*a ^ *b) & (vector_u32)(*a > *b);
        set(a, b, *a ^ change, *b ^ change);
        @end
    }

    ${sorts}
    static void merge_within_block(uint32_t *to) {
        ${merge}
    }
  ]], {
    lanes = lanes, block = lanes << BLOCK_BITS, sorts = sorts, merge = merge:run(steps),
    rising = text.join(lanes, ", ", tostring),
    reversed = merge:shuffle("words", "words", function(lane) return lanes - 1 - lane end),
    least = extreme("min"), greatest = extreme("max"),
  })
end
