-- Text in aligned columns, for people.
local aktune = require("aktune")

local has_colour = aktune.terminal_width(io.stdout) and (os.getenv("NO_COLOR") or "") == ""

---UTF-8 continuation bytes take no room.
---@param cell string
---@return integer
local function width_of(cell) return #cell:gsub("[\128-\191]", "") end

---@param headings string[] a column whose heading begins with ">" is aligned to the right
---@param rows string[][]
return function(headings, rows)
  local lines = {}
  for column, heading in ipairs(headings) do
    local title, to_the_right = heading:gsub("^>", "")
    local width = #title
    for _, row in ipairs(rows) do width = math.max(width, width_of(row[column])) end
    for index = 0, #rows do
      -- Names come from drivers and files, and must not steer the terminal.
      local cell = index == 0 and title or rows[index][column]:gsub("[\0-\31]", " ")
      local spare = (" "):rep(width - width_of(cell))
      lines[index] = (lines[index] or "") .. (to_the_right > 0 and spare .. cell or cell .. spare) .. "  "
    end
  end
  for index = 0, #rows do
    local form = index == 0 and has_colour and "\27[1m%s\27[0m\n" or "%s\n"
    io.write(form:format(lines[index]:match("^.*[^ ]")))
  end
end
