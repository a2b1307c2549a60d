-- Runs a script, then writes OUTPUT.d, which tells the build system every module that it loaded:
-- lua depfile.lua SCRIPT ARGUMENT... OUTPUT
local script, output = arg[1], arg[#arg]
table.move(arg, 1, #arg + 1, 0)
assert(loadfile(script))(table.unpack(arg))

---@param path string
local function escaped(path) return (path:gsub("[ #]", "\\%0"):gsub("%$", "$$")) end

local words = { escaped(output) .. ":", escaped(script) }
for name in pairs(package.loaded) do
  local path = package.searchpath(name, package.path)
  if path then words[#words + 1] = escaped(path) end
end

local file = assert(io.open(output .. ".d", "w"))
assert(file:write(table.concat(words, " "), "\n"))
assert(file:close())
