-- Reads a command line against the tables of commands and options, and runs the command or prints its help.
local aktune = require("aktune")
local commands = require("cli.commands") ---@type table
local console = require("cli.console")
local options = require("cli.options")
local values = require("cli.words")

local usage = {}

local MOST_ALGORITHMS = 64 -- on one command line
local NEXT_LINE = "\n" .. (" "):rep(21) -- of an option's help, under the first
local OVERVIEW = [[
Usage: aktune [COMMAND] [OPTIONS]

Tunes, explains, checks and runs akscan's parallel scans, reductions and sorts.

Commands:%s

With no command, aktune runs %s. Each command has its own --help; aktune --version
prints the version.

Example:
  %s
]]

---@param command table
---@param name string
---@return boolean
local function takes(command, name)
  return (" " .. commands.always .. (command.takes or "") .. " "):find(" " .. name .. " ", 1, true) ~= nil
end

---@return string lines each after a line break, as are those of the options
local function list_commands()
  local lines = ""
  for _, command in ipairs(commands) do lines = lines .. ("\n  %-9s %s"):format(command.name, command.summary) end
  return lines
end

---@param command table
---@return string
local function list_options(command)
  local lines = ""
  for _, option in ipairs(options) do
    local letter, help = option.letter and "-" .. option.letter .. ", " or "", option.help:gsub("\n", NEXT_LINE)
    local line = ("\n  %-18s %s"):format(letter .. "--" .. option.name .. " " .. (option.value or ""), help)
    if takes(command, option.name) then lines = lines .. line end
  end
  return lines
end

---@param command table
local function print_help(command)
  io.write("Usage: aktune ", command.name, " [OPTIONS]", command.operand and " " .. command.operand or "", "\n\n",
    command.summary, command.details and "\n" .. command.details or "", "\n\nOptions:", list_options(command),
    "\n\nExample:\n  ", command.example, "\n")
end

---An option cannot be abbreviated, since a later one could make that mean something else.
---@param word string
---@return table? option, string? value if the word has one attached
local function find_option(word)
  for _, option in ipairs(options) do
    if word:match("^%-%-([^=]*)") == option.name then return option, word:match("=(.*)") end
    if word:sub(2, 2) == option.letter then return option, word:match("^..(.+)") end
  end
end

---@param command table
---@param words string[]
---@param given table gets the options and the operand
---@return string? mistake
local function read_words(command, words, given)
  local takes_options = true
  while words[1] do
    local word = table.remove(words, 1)
    if takes_options and word == "--" then
      takes_options = false
    elseif takes_options and word:find("^%-.") then
      local option, value = find_option(word)
      if not option or not takes(command, option.name) or value and not option.value then
        return ("unknown option %s; this command takes:%s"):format(word, list_options(command))
      end
      value = value or not option.value and "" or table.remove(words, 1)
      if not value then return ("%s needs a value: %s"):format(word, option.help) end
      given[option.name] = (option.name ~= "algorithm" or value:lower() ~= "auto") and value
      if option.name == "algorithm" then table.insert(given.algorithms, given.algorithm) end
    elseif given.operand then
      return ("unexpected '%s' after '%s'"):format(word, given.operand)
    else
      given.operand = word
    end
  end
end

---@param command table
---@param given table gets `describes_problem`
---@return string? mistake
local function check_together(command, given)
  local sets = { "op op-source", table.unpack(command.one_of or {}) }
  for name in commands.describing:gmatch("%S+") do
    if given[name] then given.describes_problem, sets[#sets + 1] = true, name .. " workload" end
  end
  for _, set in ipairs(sets) do
    local first = nil
    for name in set:gmatch("%S+") do
      if given[name] and first then return ("--%s and --%s do not go together; give one"):format(first, name) end
      first = given[name] and name or first
    end
  end
  if given.operand and not command.operand then
    return ("unexpected '%s': a command comes before its options, and %s takes no file"):format(given.operand,
      command.name)
  elseif not given.operand and command.operand == "FILE" then
    return ("%s needs %s, as in: %s"):format(command.name, command.operand, command.example)
  end
end

---@param words string[]
---@return table? # what was given, with false for what was not, and numbers for the seed and times; nil after help
local function read(words)
  local first = (words[1] or "-"):lower()
  if first == "--help" or first == "-h" or first == "help" and #words == 1 then
    io.write(OVERVIEW:format(list_commands(), commands[1].name, commands[1].example))
    return nil
  end
  if first == "help" then words = { words[2], "--help" } end
  local name, command = first:find("^%-") and commands[1].name or table.remove(words, 1), nil
  for _, each in ipairs(commands) do command = each.name == name:lower() and each or command end
  if not command then return console.misuse("unknown command '%s'; the commands are:%s", name, list_commands()) end

  local given = { command = command.name, takes_device = takes(command, "device"), operand = false, algorithms = {},
    module = "cli." .. (command.module or command.name) }
  for _, option in ipairs(options) do given[option.name] = false end
  local mistake = read_words(command, words, given)
  if not mistake and given.help then return print_help(command) end
  if #given.algorithms > MOST_ALGORITHMS then
    console.misuse("--algorithm can be given at most %d times", MOST_ALGORITHMS)
  end
  mistake = mistake or check_together(command, given)
  if mistake then console.misuse("%s", mistake) end
  given.seed = console.insist(values.integer("seed", given.seed or "1", 0, math.maxinteger))
  given.budget = given.budget and console.insist(values.duration("budget", given.budget))
  given.deadline = given.deadline and console.insist(values.duration("deadline", given.deadline))
  return given
end

---The parent may have ended before we asked to be told, so its ID is compared afterwards.
---@param id string
local function follow_parent(id)
  if not id:find("^%s*%+?0*[1-9]%d*$") then console.misuse("--parent takes a process ID, not '%s'", id) end
  assert(aktune.follow_parent() == tonumber(id), ("process %s has ended, or did not start aktune"):format(id))
end

---@param words string[]
---@param version string
---@return integer? status
function usage.run(words, version)
  if words[1] == "--version" then return print("aktune " .. version) end
  local given = read(words)
  if not given then return end
  if given.parent then follow_parent(given.parent) end
  -- Through the environment a setting reaches every device, and every process that we start.
  if given.db then aktune.setenv("AK_TUNEDB", given.db) end
  if given.variants then aktune.setenv("AK_VARIANTS", given.variants) end
  if given.command == "tune" then aktune.setenv("AK_RECORD", nil) end -- Its own calls are no program's workload.
  if given.takes_device and (os.getenv("AK_VARIANTS") or "") ~= "" then
    assert(aktune.set("variants", os.getenv("AK_VARIANTS")))
    local sentences = assert(aktune.ask_templates(aktune.setting("variants"), "passed_over", aktune.null))
    for _, sentence in ipairs(sentences) do console.say("warning: %s", sentence) end
  end
  return require(given.module)[given.command](given)
end

return usage
