-- The shuffles of a SIMD fold that keeps its operands in order.
--
-- A total for each lane would combine elements that are a vector apart. Combining only neighbours
-- does not: two vectors become one that is half as long, until one is left. That one is then paired
-- with the vector of all earlier totals in the same way.
local neighbours = {}

---Which of a vector's elements, counted from 0, comes first in the sequence, which second, and so on.
---@alias Order integer[]

---@class Pairing
---@field earlier integer[]  the left operands, as indices into two vectors laid end to end
---@field later integer[]    the right operands
---@field order Order        of the results

---@param count integer
---@return Order
function neighbours.as_stored(count)
  local order = {}
  for index = 1, count do order[index] = index - 1 end
  return order
end

---Pairs the neighbours of two vectors. Shuffles are cheapest within 16 bytes, so given how many
---elements those hold, results stay there if they can, at the price of their order.
---@param first Order
---@param second Order
---@param lane? integer without it, the results are in order
---@return Pairing
function neighbours.pair(first, second, lane)
  local count, couples, stays = #first, {}, lane ~= nil
  for side, order in ipairs { first, second } do
    for at = 1, count, 2 do
      local home, offset = order[at] // (lane or 1), (side - 1) * count
      stays = stays and home == order[at + 1] // lane
      couples[#couples + 1] = { rank = #couples + 1, home = home, offset + order[at], offset + order[at + 1] }
    end
  end
  if stays then
    table.sort(couples, function(a, b) return a.home < b.home or a.home == b.home and a[1] < b[1] end)
  end
  local pairing = { earlier = {}, later = {}, order = {} }
  for at, couple in ipairs(couples) do
    pairing.earlier[at], pairing.later[at], pairing.order[couple.rank] = couple[1], couple[2], at - 1
  end
  return pairing
end

return neighbours
