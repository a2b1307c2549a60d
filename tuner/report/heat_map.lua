-- Plots a variant's throughput over block_size and items_per_thread or, if it lacks those, over
-- its first parameters. A cell shows the best over all other settings.
local Space = require("search.space")
local markup = require("report.markup")
local summary = require("summary")

local put = markup.put

local CELL_WIDTH, CELL_HEIGHT, LEFT, TOP, BELOW = 44, 22, 66, 38, 40
local MOST_VALUES, FAILED = 64, -1

-- From pale to dark blue: it keeps its order in grey print and for colour-blind readers.
local SHADES = { { 247, 251, 255 }, { 208, 226, 242 }, { 137, 190, 220 }, { 52, 132, 191 }, { 8, 56, 120 } }

---A search knows only ratios well, so each final, which begins with the leader, sets the scale for what came before it.
---@param problem table
---@return table<string, number> rates the latest GB/s of each algorithm
local function latest_rates(problem)
  local rates, in_final = {}, false
  for _, row in ipairs(problem.measurements) do
    if row.stage ~= summary.LIMIT_STAGE then
      local gbps, before = row.seconds and row.bytes / row.seconds / 1e9 or FAILED, rates[row.algorithm] or 0
      if row.stage == "final" and not in_final and before > 0 and gbps > 0 then
        for algorithm, rate in pairs(rates) do rates[algorithm] = rate > 0 and gbps / before * rate or rate end
      end
      rates[row.algorithm], in_final = gbps, row.stage == "final"
    end
  end
  return rates
end

---An axis is a list of a parameter's values, with its `name`. That is empty if the variant has too few.
---@param algorithm string
---@return table columns, table rows
local function choose_axes(algorithm)
  local others = {}
  for name in algorithm:gmatch(" ([^= ]*)") do
    if name ~= "items_per_thread" and name ~= "block_size" then others[#others + 1] = name end
  end
  local function choose(usual)
    return { name = algorithm:find(" " .. usual .. "=") and usual or table.remove(others, 1) or "" }
  end
  return choose("items_per_thread"), choose("block_size")
end

---@param axis table gains the value if that is new; numbers stay in order
---@param algorithm string
---@return string|integer value
local function value_on(axis, algorithm)
  local value = Space.setting_of(algorithm, axis.name) or ""
  Space.add_value(axis, value)
  return value
end

---@param x integer
---@param y integer
---@param gbps number 0 if it was not tried
---@param highest number
local function draw_cell(x, y, gbps, highest)
  local fill = "#fff"
  if gbps > 0 then
    local depth = gbps / highest * 4
    local stop = math.min(math.floor(depth), 3)
    local function mix(k) return SHADES[stop + 1][k] + (SHADES[stop + 2][k] - SHADES[stop + 1][k]) * (depth - stop) end
    fill = ("rgb(%.0f,%.0f,%.0f)"):format(mix(1), mix(2), mix(3))
  end
  put('<rect x="%d" y="%d" width="%d" height="%d" stroke="#ddd" fill="%s"/>', x, y, CELL_WIDTH, CELL_HEIGHT, fill)
  if gbps == 0 then return end
  put('<text x="%d" y="%d" fill="%s" font-weight="%s">%s</text>\n', x + CELL_WIDTH // 2, y + 15,
    gbps < 0 and "#d55e00" or gbps > 0.68 * highest and "#fff" or "#222", gbps == highest and "bold" or "normal",
    (gbps < 0 and "\u{D7}" or gbps < 1 and "%.2f" or gbps < 100 and "%.1f" or "%.0f"):format(gbps))
end

---@param x integer
---@param y integer
---@param anchor string
---@param value any
local function draw_value(x, y, anchor, value)
  put('<text x="%d" y="%d" text-anchor="%s" font-size="10">', x, y, anchor)
  if math.type(value) and value >= 4096 and value & (value - 1) == 0 then
    put('2<tspan dy="-4" font-size="8">%.0f</tspan></text>\n', math.log(value, 2))
  else
    put("%s</text>\n", value)
  end
end

---@param problem table
---@param variant string
---@param algorithms string[] those of the variant that were measured on the problem
return function(problem, variant, algorithms)
  local rates, cells, highest = latest_rates(problem), {}, 0.0
  local columns, rows = choose_axes(algorithms[1])
  for _, algorithm in ipairs(algorithms) do
    local at = value_on(columns, algorithm) .. " " .. value_on(rows, algorithm)
    cells[at], highest = math.max(cells[at] or FAILED, rates[algorithm]), math.max(highest, rates[algorithm])
  end
  local across, down = math.min(#columns, MOST_VALUES), math.min(#rows, MOST_VALUES)
  local bottom = TOP + down * CELL_HEIGHT
  markup.open_svg(LEFT + math.max(across * CELL_WIDTH, 6 * #problem.label) + 16, bottom + BELOW)
  put('<g text-anchor="start"><text x="%d" y="14" font-weight="bold">%s</text><text x="%d" y="29">%s</text></g>',
    LEFT, variant, LEFT, problem.label)
  put('<text x="%d" y="%d">%s</text>', LEFT + across * CELL_WIDTH // 2, bottom + 30, columns.name)
  put('<text transform="translate(16 %d) rotate(-90)">%s</text>\n', (TOP + bottom) // 2, rows.name)
  for column = 1, across do
    draw_value(LEFT + column * CELL_WIDTH - CELL_WIDTH // 2, bottom + 14, "middle", columns[column])
  end
  for row = 1, down do
    local y = bottom - row * CELL_HEIGHT
    draw_value(LEFT - 5, y + 15, "end", rows[row])
    for column = 1, across do
      draw_cell(LEFT + (column - 1) * CELL_WIDTH, y, cells[columns[column] .. " " .. rows[row]] or 0, highest)
    end
  end
  put("</svg>\n")
end
