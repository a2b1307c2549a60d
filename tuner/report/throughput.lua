-- Plots throughput against length, beside that of the limit.
local markup = require("report.markup")

local put, throughput = markup.put, {}

local WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 300, 226, 46, 286, 42, 186

-- `lead` is the key of the winner's speed over the curve's. The first curve has the name of the limit.
local CURVES = {
  { lead = "of_limit", colour = "#666", dashes = "5 3", fill = "#666", radius = 1.2, legend = 210 },
  { name = "untuned", lead = "gain", colour = "#d55e00", dashes = "1.5 2.5", fill = "#fff", radius = 3.5,
    legend = 124 },
  { name = "tuned", colour = "#0072b2", dashes = "none", fill = "#0072b2", radius = 2.2, legend = 52 },
}

---The tuned whole-array problems, in series that differ only in length. An export lists those together, by size.
---@param problems table[]
---@return table[][]
function throughput.series(problems)
  local all, latest = {}, nil
  for _, each in ipairs(problems) do
    if each.summary and each.layout == "whole" then
      local key = table.concat({ each.operation, each.src, each.acc, each.dst, each.op, each.features }, "\0")
      if key ~= latest then all[#all + 1], latest = {}, key end
      table.insert(all[#all], each)
    end
  end
  return all
end

---@param problem table
---@param curve table
---@return number? gbps nil where it was not measured
local function rate_of(problem, curve)
  local gbps, lead = problem.summary.gbps, not curve.lead and 1 or problem.summary[curve.lead]
  return gbps and lead and gbps / lead
end

---@param series table[]
---@return fun(problem: table, gbps: number): number, number
local function draw_axes(series)
  local highest = 1e-3
  for _, problem in ipairs(series) do
    for _, curve in ipairs(CURVES) do highest = math.max(highest, rate_of(problem, curve) or 0) end
  end
  local unit = 10 ^ math.floor(math.log(highest / 5, 10))
  local units = highest / 5 / unit
  local step = unit * (units <= 1 and 1 or units <= 2 and 2 or units <= 5 and 5 or 10)
  local ticks, least, most = math.ceil(highest / step), series[1].length_class - 1, series[#series].length_class + 1
  local function x_of(power) return LEFT + (RIGHT - LEFT) * (power - least) / (most - least) end
  local function y_of(gbps) return BOTTOM - (BOTTOM - TOP) * gbps / (step * ticks) end

  for tick = 0, ticks do
    put('<path d="M%d %.1fH%d" stroke="#e6e6e6"/><text x="%d" y="%.1f" text-anchor="end">%g</text>\n',
      LEFT, y_of(tick * step), RIGHT, LEFT - 5, y_of(tick * step) + 4, tick * step)
  end
  for power = least + 1, most - 1, most - least > 20 and 4 or 2 do
    put('<path d="M%.1f %dv4" stroke="#222"/><text x="%.1f" y="%d">2<tspan dy="-4" font-size="8">%d</tspan></text>\n',
      x_of(power), BOTTOM, x_of(power), BOTTOM + 18, power)
  end
  put('<path d="M%d %dV%dH%d" fill="none" stroke="#222"/>', LEFT, TOP, BOTTOM, RIGHT)
  put('<text x="%d" y="%d">elements</text>', (LEFT + RIGHT) // 2, HEIGHT - 6)
  put('<text transform="translate(11 %d) rotate(-90)">GB/s</text>\n', (TOP + BOTTOM) // 2)
  return function(problem, gbps) return x_of(problem.length_class), y_of(gbps) end
end

---@param series table[]
---@param curve table
---@param place fun(problem: table, gbps: number): number, number
local function draw_curve(series, curve, place)
  local points = {}
  put('<text x="%d" y="32" text-anchor="start">%s</text>', curve.legend + 28, curve.name or series[1].summary.limit)
  put('<g stroke="%s" stroke-width="1.5" fill="%s"><path fill="none" stroke-dasharray="%s" d="M%d 28h24',
    curve.colour, curve.fill, curve.dashes, curve.legend)
  for _, problem in ipairs(series) do
    local gbps = rate_of(problem, curve)
    if gbps then points[#points + 1] = { gbps = gbps, place(problem, gbps) } end
  end
  for index, at in ipairs(points) do put("%s%.1f %.1f", index > 1 and "L" or "M", at[1], at[2]) end
  put('"/><circle cx="%d" cy="28" r="%g"/>', curve.legend + 12, curve.radius)
  for _, at in ipairs(points) do
    put('<circle cx="%.1f" cy="%.1f" r="%g"><title>%.1f GB/s</title></circle>', at[1], at[2], curve.radius, at.gbps)
  end
  put("</g>\n")
end

---@param series table[]
function throughput.draw(series)
  local first = series[1]
  markup.open_svg(WIDTH, HEIGHT)
  put('<text x="%d" y="13" font-weight="bold">%s %s%s %s %s</text>\n', (LEFT + RIGHT) // 2, first.operation, first.src,
    (first.dst == "" or first.dst == first.src) and "" or " to " .. first.dst, first.op, first.features)
  local place = draw_axes(series)
  for _, curve in ipairs(CURVES) do
    if curve.name or first.summary.limit then draw_curve(series, curve, place) end
  end
  put("</svg>\n")
end

return throughput
