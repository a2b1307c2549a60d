-- Transposes a square of elements in registers.
local pack = require("cpu.pack")

---Statements that interleave each of `count` rows, `run` apart, with the one half way on, in runs of `run` lanes.
---@param lanes integer
---@param run integer
---@param count integer
---@return string[]
local function interleave(lanes, run, count)
  local span, results, lines = run * count, {}, {}
  for row = 0, lanes - 1 do
    local place = row % span // run
    local first = row - place * run + place // 2 * run
    local a, b = ("rows[%d]"):format(first), ("rows[%d]"):format(first + span // 2)
    results[row + 1] = pack.shuffle(a, b, lanes, function(lane)
      local piece = lane % span // run
      return piece % 2 * lanes + lane - piece * run + (piece // 2 + place % 2 * count // 2) * run
    end)
    lines[row + 1] = ("rows[%d] = mixed[%d];"):format(row, row)
  end
  return { "{", "    const __typeof__(*rows) mixed[] = {", "        " .. table.concat(results, ",\n        ") .. "};",
    "    " .. table.concat(lines, " "), "}" }
end

---Statements that transpose an array of vectors named `rows`.
---@param size integer of an element: 1, 2, 4 or 8
---@param lanes integer
---@return string[]
return function(size, lanes)
  -- Shuffles are cheap within blocks of 128 bits, and so are moves of whole blocks.
  local block, rounds = math.min(lanes, 16 // size), {}
  for _, level in ipairs { { run = block, count = lanes // block }, { run = 1, count = block } } do
    for _ = 1, math.floor(math.log(level.count, 2) + 0.5) do
      rounds[#rounds + 1] = table.concat(interleave(lanes, level.run, level.count), "\n")
    end
  end
  return rounds
end
