-- The one way by which text gets into a report.
local markup = { pieces = {} }

local ESCAPES = { ["&"] = "&#38;", ["<"] = "&#60;", [">"] = "&#62;", ['"'] = "&#34;", ["'"] = "&#39;" }

---Adds a piece. Like string.format, but text is always escaped.
---@param format string
---@param ... string|number
function markup.put(format, ...)
  local values = { ... }
  for index, value in ipairs(values) do
    if type(value) == "string" then values[index] = value:gsub("[&<>\"']", ESCAPES) end
  end
  table.insert(markup.pieces, format:format(table.unpack(values)))
end

---Each SVG stands alone, with its own styles, so that it can be lifted into a paper.
---@param width integer
---@param height integer
function markup.open_svg(width, height)
  markup.put('<svg xmlns="http://www.w3.org/2000/svg" role="img" fill="#222" font-size="11" '
    .. 'font-family="Helvetica,Arial,sans-serif" text-anchor="middle" width="%d" height="%d" viewBox="0 0 %d %d">\n',
    width, height, width, height)
end

return markup
