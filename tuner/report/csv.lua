-- An export as CSV, with a line for each measurement.
local csv = {}

local COLUMNS = "backend,name,compute_units,driver,operation,layout,src,acc,dst,op,features,length_class,"
  .. "slices_class,run,stage,algorithm,source_hash,bytes,status,seconds,samples,reason"

---An apostrophe keeps a spreadsheet from running text as a formula. It may trim the spaces, no-break ones
---too, before it looks at the first character.
---@param value string|number
---@return string
local function cell_of(value)
  if type(value) == "number" then return (math.type(value) == "float" and "%.9g" or "%d"):format(value) end
  local is_risky = value:find("^[\t\r\n]") or value:find("^[%s\194\160]*[=+@-]")
  return value == "" and "" or (is_risky and "\"'" or '"') .. value:gsub('"', '""') .. '"'
end

---@param export table
---@return string
function csv.make(export)
  local lines = { COLUMNS }
  for _, device in ipairs(export.devices) do
    for _, problem in ipairs(device.problems) do
      for _, row in ipairs(problem.measurements) do
        lines[#lines + 1] = COLUMNS:gsub("[^,]+", function(key)
          return cell_of(row[key] or problem[key] or device[key] or "")
        end)
      end
    end
  end
  return table.concat(lines, "\n") .. "\n"
end

return csv
