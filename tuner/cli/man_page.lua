-- Makes aktune's man page from docs/aktune.md: lua man_page.lua IN.md OUT.1 VERSION
-- It knows the Markdown that the page uses: headings, paragraphs, bullets, tables and blocks of code.
local source, target, version = ...

local HEAD = [[
.TH AKTUNE 1 "" "akscan %s" "User Commands"
.nh
.ad l
.SH NAME
aktune \- tune, explain, check and run akscan's parallel scans
.SH SYNOPSIS
.B aktune
.RI [ COMMAND "] [" OPTIONS ]
.SH DESCRIPTION]]

local TAIL = [[
.SH SEE ALSO
The pages named above are in the folder docs of akscan's source.]]

---Text that roff prints as it stands.
---@param text string
---@return string
local function literal(text)
  local escapes = { ["\\"] = "\\e", ["-"] = "\\-", ["'"] = "\\(aq", ["^"] = "\\(ha", ["~"] = "\\(ti" }
  return (text:gsub("[\\%-'^~]", escapes):gsub("[\194-\244][\128-\191]+", function(character)
    return ("\\[u%04X]"):format(utf8.codepoint(character))
  end):gsub("^%.", "\\&."))
end

---Code and emphasis become bold, and a link to another page names it.
---@param text string
---@return string
local function styled(text)
  text = text:gsub("%[([^%]]*)%]%(([^)#]*)[^)]*%)", function(words, page)
    return page == "" and words or ("%s (%s)"):format(words, page)
  end)
  return (literal(text):gsub("`([^`]*)`", "\\fB%1\\fR"):gsub("%*%*(.-)%*%*", "\\fB%1\\fR"))
end

local out = { HEAD:format(version) }
local in_code, in_paragraph, table_rows = false, false, 0

---@param ... string
local function put(...) table.move({ ... }, 1, select("#", ...), #out + 1, out) end

for line in io.lines(source) do
  table_rows = line:find("^|") and table_rows + 1 or 0
  if line:find("^```") then
    in_code = not in_code
    put(in_code and ".PP\n.RS 4\n.EX" or ".EE\n.RE")
  elseif in_code then
    put(literal(line))
  elseif line == "" or line:find("^# ") then
    in_paragraph = false
  elseif line:find("^## ") then
    put(".SH " .. literal(line:sub(4):upper()))
  elseif table_rows > 2 then -- Past the heading and its rule, each row is a term and its meaning.
    local term, meaning = line:match("^| ([^|]*) | ([^|]*) |$")
    assert(term, source .. ": a table for the man page has two columns: " .. line)
    put(".TP", styled(term), styled(meaning))
  elseif table_rows == 0 then
    local item = line:match("^%- (.*)")
    if item or not in_paragraph then put(item and ".IP \\(bu 2" or ".PP") end
    put(styled(item or line:match("^ *(.*)")))
    in_paragraph = true
  end
end
put(TAIL, "")

local file <close> = assert(io.open(target, "w"))
assert(file:write((table.concat(out, "\n"):gsub("(\n%.SH [^\n]*)\n%.PP\n", "%1\n"))))
