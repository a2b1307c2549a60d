-- Stops generation with a sentence for the user. Any other error counts as a template's mistake.
local refuse = {}

---The request would be wrong on any device.
---@param format string
---@param ... any
---@return any # nothing, as it raises; but it may follow an `or`
function refuse.argument(format, ...)
  error { 1, format:format(...) }
end

---This device or algorithm cannot do it.
---@param format string
---@param ... any
function refuse.unsupported(format, ...)
  error { 2, format:format(...) }
end

return refuse
