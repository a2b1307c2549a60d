-- Words the rows of summary.lua, for `tune`, `show` and `report`.
local print_columns = require("cli.columns")
local summary = require("summary")
local variant_of = require("search.space").variant_of

local choices = {}

---A sentence on what tuning has gained.
---@param rows table[]
---@return string
function choices.gains(rows)
  local faster, at_limit, logarithms, most = 0, 0, 0.0, 0.0
  for _, row in ipairs(rows) do
    if row.outcome == "faster" and row.gain then
      faster, logarithms, most = faster + 1, logarithms + math.log(row.gain), math.max(most, row.gain)
    elseif row.outcome == "default" and (row.of_limit or 0) >= summary.LIMIT_REACHED then
      at_limit = at_limit + 1
    end
  end
  local by = faster > 1 and ", by %.2fx on average and by up to %.2fx" or faster == 1 and ", by %.2fx" or ""
  return ("%d of %d problem%s %s faster than untuned%s%s."):format(faster, #rows, #rows == 1 and "" or "s",
    (faster == 1 or #rows == 1) and "is" or "are", by:format(math.exp(logarithms / faster), most),
    at_limit > 0 and ("; %d ran at the limit already"):format(at_limit) or "")
end

---Text from devices and files must not steer the terminal.
---@param text string
---@return string
local function printable(text) return (text:gsub("[\0-\31\127]", "?")) end

---An algorithm string, less the settings that it shares with a default of the same variant.
---@param algorithm string
---@param untuned string
---@return string
local function abridge(algorithm, untuned)
  if variant_of(algorithm) ~= variant_of(untuned) then return algorithm end
  return (algorithm:gsub(" [^ ]*", function(word) return (untuned .. " "):find(word .. " ", 1, true) and "" end))
end

---@param row table
---@param choice table
---@param title string
---@return string[]
local function cells_of(row, choice, title)
  local speed, is_default = row.seconds / choice.seconds, choice.algorithm == row.default_algorithm
  local share = row.of_limit and ("%.0f%% of %s"):format(100 * (speed * row.of_limit), row.limit) or "-"
  local gain = row.gain and not is_default and ("%.2fx"):format(speed * row.gain) or "-"
  local lead = not is_default and "" or row.outcome == "unsettled" and "the default, so far: " or "the default stays: "
  local text = lead .. printable(abridge(choice.algorithm, row.default_algorithm))
  if choice == row.choices[1] then
    if gain ~= "-" and row.gain_low then gain = ("%s (%.2f-%.2f)"):format(gain, row.gain_low, row.gain_high or 0) end
    text = text .. (row.outcome == "unconfirmed" and " (unconfirmed)" or "") .. (row.stale and " (stale)" or "")
  end
  return { printable(title), ("%.1f"):format(speed * (row.gbps or 0)), share, gain, text }
end

---@param lines string[][]
---@param row table
---@param asked table<string, boolean>
local function add_lines(lines, row, asked)
  -- Auto passes over a winner whose rounding varies, unless the call allows that; then a later choice serves.
  local is_served = false
  for place, choice in ipairs(row.choices) do
    local title = place == 1 and row.problem or choice.reproducible and not is_served and "  reproducibly"
      or asked[variant_of(choice.algorithm)] and "  lost"
    if title then lines[#lines + 1] = cells_of(row, choice, title) end
    is_served = is_served or choice.reproducible
  end
end

---A table under the name of each device.
---@param rows table[]
---@param also (string|false)[] variants that get lines of their own where they lost
function choices.print(rows, also)
  local asked, lines = {}, {}
  for _, name in ipairs(also) do asked[name and variant_of(name)] = true end
  for index, row in ipairs(rows) do
    add_lines(lines, row, asked)
    if index == #rows or rows[index + 1].device ~= row.device then
      io.write(printable(row.device), "\n")
      print_columns({ "problem", ">GB/s", ">of the limit", "gain (range)", "choice" }, lines)
      io.write(index < #rows and "\n" or "")
      lines = {}
    end
  end
end

return choices
