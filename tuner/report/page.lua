-- The report: one page of HTML that needs no other file, no script and no network. Each device has its figures,
-- its winners and its failures.
local choices = require("report.choices")
local draw_heat_map = require("report.heat_map")
local markup = require("report.markup")
local summary = require("summary")
local throughput = require("report.throughput")

local put, page = markup.put, {}

local WORTH_A_MAP = 4 -- measurements

local HEADING = [[
<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>akscan tuning report</title>
<style>
body { font: 15px/1.45 Georgia, 'Times New Roman', serif; color: #222; background: #fff;
  max-width: 940px; margin: 2.5em auto; padding: 0 1em }
h1, h2, table, summary { font-family: Helvetica, Arial, sans-serif }
h1 { font-size: 24px } h2 { font-size: 18px; margin: 2.2em 0 0.2em; overflow-wrap: anywhere }
h2 + p { margin-top: 0; color: #555 }
figure { margin: 1.8em 0; overflow-x: auto }
svg { max-width: 100%; height: auto; margin: 0 4px 10px; vertical-align: top;
  break-inside: avoid }
figcaption { font-size: 13.5px; margin: 0.4em 0 }
table { border-collapse: collapse; font-size: 12px; width: 100%; border: solid #222;
  border-width: 1.5px 0; font-variant-numeric: tabular-nums }
th { border-bottom: 1px solid #222 }
th, td { padding: 3px 8px; text-align: left; vertical-align: top }
td:first-child, .number, .ratio { white-space: nowrap } .number { text-align: right }
.bar { display: inline-block; width: 70px; margin-left: 6px; text-align: left }
.bar i { display: inline-block; height: 9px; background: #0072b2; print-color-adjust: exact }
.reason { white-space: pre-wrap; overflow-wrap: anywhere }
summary { font-size: 13px; color: #555; cursor: pointer; margin-bottom: 1em }
</style></head><body>
<h1>akscan tuning report</h1>
<p>Throughput counts the bytes read plus the bytes written. Every candidate was checked against a reference result
before it was timed. A problem&#8217;s winner, its untuned default and the device&#8217;s fastest copy or read of as
many bytes were timed in turns; the values are medians.</p>
]]

local counts = { Figure = 0, Table = 0 }

---@param kind "Figure"|"Table"
---@param text string
local function put_caption(kind, text)
  counts[kind] = counts[kind] + 1
  put("<figcaption><b>%s %d.</b> %s</figcaption>", kind, counts[kind], text)
end

---@param problems table[]
local function put_throughput(problems)
  local all = throughput.series(problems)
  if not all[1] then return end
  put("<figure>\n")
  for _, series in ipairs(all) do throughput.draw(series) end
  put_caption("Figure", "Throughput against the length of the array, rounded up to a power of two.")
  put("</figure>\n")
end

---@param ratio number?
---@param unit string
---@param full_bar number
local function put_ratio(ratio, unit, full_bar)
  if not ratio then return put("<td></td>") end
  put('<td class="ratio">%.2f%s<span class="bar"><i style="width:%.0f%%"></i></span></td>', ratio, unit,
    100 * math.min(1, ratio / full_bar))
end

---@param problems table[]
local function put_winners(problems)
  local rows, highest_gain = {}, 1.0
  for _, problem in ipairs(problems) do rows[#rows + 1] = problem.summary end
  for _, row in ipairs(rows) do highest_gain = math.max(highest_gain, row.gain or 0) end
  if not rows[1] then return end
  put("<figure>")
  put_caption("Table", "The winners, their share of the speed of a copy or a read of as many bytes, and their gain "
    .. "over the untuned default. " .. choices.gains(rows))
  put('\n<table><tr><th>Problem</th><th class="number">GB/s</th><th>Limit</th><th>Share of it</th><th>Gain</th>'
    .. "<th>Range</th><th>Winner</th></tr>\n")
  for _, row in ipairs(rows) do
    put('<tr><td>%s</td><td class="number">%.1f</td><td>%s</td>', row.problem, row.gbps or 0, row.limit or "")
    put_ratio(row.of_limit, "", 1)
    put_ratio(row.gain, "\u{D7}", highest_gain)
    put("<td>%s</td><td>%s</td></tr>\n",
      row.gain_low and ("%.2f to %.2f"):format(row.gain_low, row.gain_high or 0) or row.outcome, row.algorithm)
  end
  put("</table></figure>\n")
end

---@param problems table[]
---@return table[] variants each has a `name`, the algorithms `measured` on each problem, and the problem with `most`
local function group_by_variant(problems)
  local variants, by_name = {}, {}
  for _, problem in ipairs(problems) do
    for _, row in ipairs(problem.measurements) do
      if row.stage ~= summary.LIMIT_STAGE then
        local name = row.algorithm:match("[^ ]*")
        local variant = by_name[name] or { name = name, measured = {}, most = problem }
        if not by_name[name] then by_name[name], variants[#variants + 1] = variant, variant end
        variant.measured[problem] = variant.measured[problem] or {}
        table.insert(variant.measured[problem], row.algorithm)
        if #variant.measured[problem] >= #variant.measured[variant.most] then variant.most = problem end
      end
    end
  end
  return variants
end

---@param problems table[]
local function put_heat_maps(problems)
  local variants, is_folded = group_by_variant(problems), false
  if not variants[1] then return end
  put("<figure>\n")
  for _, variant in ipairs(variants) do draw_heat_map(variant.most, variant.name, variant.measured[variant.most]) end
  put_caption("Figure", "GB/s over the settings of each variant, on the problem where most were tried. A cell is the "
    .. "best over the other parameters; bold is the best of all, \u{D7} a failure, and blank untried or illegal.")
  put("</figure>\n")
  for _, variant in ipairs(variants) do
    for _, problem in ipairs(problems) do
      if problem ~= variant.most and #(variant.measured[problem] or {}) >= WORTH_A_MAP then
        if not is_folded then put("<details><summary>The other problems</summary>\n") end
        is_folded = true
        draw_heat_map(problem, variant.name, variant.measured[problem])
      end
    end
  end
  if is_folded then put("</details>\n") end
end

---@param problems table[]
local function put_failures(problems)
  local failures = {}
  for _, problem in ipairs(problems) do
    for _, row in ipairs(problem.measurements) do
      if row.status ~= "ok" then failures[#failures + 1], row.label = row, problem.label end
    end
  end
  if not failures[1] then return put("<p>No failure is on record.</p>\n") end
  put("<figure>")
  put_caption("Table", "Candidates that failed.")
  put("\n<table><tr><th>Problem</th><th>Candidate</th><th>Failure</th><th>Reason</th></tr>\n")
  for _, row in ipairs(failures) do
    put('<tr><td>%s</td><td>%s</td><td>%s</td><td class="reason">%s</td></tr>\n', row.label, row.algorithm, row.status,
      row.reason or "")
  end
  put("</table></figure>\n")
end

---@param device table
local function put_device(device)
  local run = device.runs[#device.runs]
  put("<h2>%s</h2>\n<p>Backend %s, %d compute units, driver %s. Last tuned on %s with akscan %s.</p>\n", device.name,
    device.backend, device.compute_units, device.driver, run.started:sub(1, #"2000-01-01"), run.version)
  for _, each in ipairs(device.problems) do
    each.summary = summary.row("", each)
    each.label = each.tuning and each.tuning.label
      or ("%s %s %s 2^%d %s"):format(each.operation, each.src, each.op, each.length_class, each.layout)
  end
  put_throughput(device.problems)
  put_winners(device.problems)
  put_heat_maps(device.problems)
  put_failures(device.problems)
end

---@param export table with measurements
---@return string
function page.make(export)
  for _, device in ipairs(export.devices) do
    if device.problems[1] then put_device(device) end
  end
  if not markup.pieces[1] then put("<p>Nothing is tuned yet.</p>") end
  return HEADING .. table.concat(markup.pieces) .. "</body></html>\n"
end

return page
