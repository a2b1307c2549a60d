-- Assembles a source text from definitions, leaving out those that nothing uses, so that what
-- `aktune emit` prints is only what runs.
local fill = require("text").fill
local sorted_pairs = require("text").sorted_pairs

local linker = {}

local RESUME = "#line AK_RESUME"

local COMMENTS_AND_LITERALS = { "^//[^\n]*()", "^/%*.-%*/()", "^/%*.*()", '^"[^"\n]*"()', "^'[^'\n]*'()" }

---The text with spaces in place of its comments, literals and escaped line ends; all else keeps its place.
---@param source string
---@return string
function linker.code(source)
  source = source:gsub("\\\r?.", function(escape) return (" "):rep(#escape) end)
  local pieces, from, at = {}, 1, source:find("[/\"']")
  while at do
    local after
    for _, pattern in ipairs(COMMENTS_AND_LITERALS) do after = after or source:match(pattern, at) end
    if after then pieces[#pieces + 1], from = source:sub(from, at - 1) .. (" "):rep(after - at), after end
    at = source:find("[/\"']", after or at + 1)
  end
  return table.concat(pieces) .. source:sub(from)
end

---@param source string
---@return fun(): string?
function linker.identifiers(source) return linker.code(source):gmatch("%f[%w_][%a_][%w_]*") end

---Marks a user's text, so that the compiler's messages name it and count its lines.
---@param label string
---@param source string
---@return string
function linker.quote(label, source)
  return ('#line 1 "%s"\n%s\n%s'):format(label, source:gsub("^\xEF\xBB\xBF", ""), RESUME)
end

---Marks a template that stands in a user's Lua file, so that the compiler's messages name its lines
---there. A hole or an @if may become any number of lines, so the count starts again after each.
---@param file string
---@param first integer the file's line on which the template begins
---@param template string
---@return string
function linker.trace(file, first, template)
  local lines, is_lost, is_continued, margin = {}, true, false, ""
  for line in (template .. "\n"):gmatch("(.-)\r?\n") do
    margin = line:match("^( *)%S") or margin
    if is_lost and not is_continued and line:find("%S") then
      lines[#lines + 1], is_lost = ('%s#line %d "%s"'):format(margin, first, file), false
    end
    lines[#lines + 1], first = line, first + 1
    is_lost = is_lost or line:find("${", 1, true) ~= nil or line:find("^%s*@") ~= nil
    is_continued = line:sub(-1) == "\\"
  end
  return ("%s\n%s%s"):format(table.concat(lines, "\n"), margin, RESUME)
end

---All that can be defined. Each captures the name, and the place where the definition ends.
local DEFINITIONS = {
  "^%s*#define ([%w_]+)[^\n]*()",
  "^%s*#ifdef .-#define ([%w_]+).-#endif()",
  "^%s*AK_FUNCTION [^(]-([%w_]+)%b()%s*%b{}()",
  "^%s*AK_ROUTINE [^(]-([%w_]+)%b()%s*%b{}()",
  "^%s*typedef [^;{]*%b{} ([%w_]+);[^\n]*()",
  "^%s*typedef [^;{]-([%w_]+);[^\n]*()",
  "^%s*extern [^;]-([%w_]+)%[%];()",
}

---Gives the name and the text of each definition, with the comments before it.
---@param source string
---@return fun(): string?, string?
local function definitions_in(source)
  local code, from = linker.code(source), 1
  return function()
    for _, pattern in ipairs(DEFINITIONS) do
      local name, after = code:match(pattern, from)
      if name then
        local definition = source:sub(source:find("%S", from) --[[@as integer]], after - 1)
        from = after
        return name, definition
      end
    end
    if code:find("%S", from) then error("this is no macro, function or type:\n" .. source:sub(from), 0) end
  end
end

---@param source string
---@return string[] identifiers each once
local function names_in(source)
  local names, seen = {}, {}
  for name in linker.identifiers(source) do
    if not seen[name] then names[#names + 1], seen[name] = name, true end
  end
  return names
end

---@param k Kit gains define, define_macro, define_late and emit
---@return fun(): string finish gives the whole text
function linker.install(k)
  local waiting, place, asked, mentions, offered, parts = {}, {}, {}, {}, 0, {}

  local function offer(name, source)
    if place[name] then return end
    offered = offered + 1
    place[name], waiting[name] = offered, source
  end

  function k.define(template, ...)
    for name, source in definitions_in(fill(template, ...)) do offer(name, source) end
  end

  function k.define_macro(signature, value)
    local name = signature:match("^[%w_]+")
    offer(name, ("#ifndef %s\n#define %s %s\n#endif"):format(name, signature, value))
  end

  local makers = {}
  function k.define_late(name, make) makers[name] = make end

  local function find_needs(source, needs)
    mentions[source] = mentions[source] or names_in(source)
    for _, name in ipairs(mentions[source]) do
      if not (place[name] or asked[name]) then
        asked[name] = true
        local supplied = makers[name] and makers[name]() or k.dialect.supply and k.dialect.supply(k, name)
        if supplied then offer(name, supplied) end
      end
      if waiting[name] and not needs[place[name]] then
        needs[place[name]] = name
        find_needs(waiting[name], needs)
      end
    end
    return needs
  end

  -- Definitions keep the order in which they were offered, layer by layer, as far as their needs allow.
  function k.emit(source)
    for _, name in sorted_pairs(find_needs(source, {})) do
      local needed = waiting[name]
      waiting[name] = nil
      if needed then k.emit(needed) end
    end
    parts[#parts + 1] = source
  end

  return function()
    local line, whole = 0, table.concat(parts, "\n\n") .. "\n"
    return ((k.dialect.finish and k.dialect.finish(whole) or whole):gsub("([^\n]*)\n", function(content)
      line = line + 1
      return content:match("^ *(.*)") == RESUME and ('#line %d "akscan"\n'):format(line + 1) or nil
    end))
  end
end

return linker
