-- Sets up the kit for one problem, lets a variant build with it, and returns the recipe.
local edges = require("kit.edges")
local launches = require("kit.launches")
local linker = require("kit.linker")
local text = require("text")
local values = require("kit.values")

---@class Kit
---@field problem Problem
---@field config table
---@field device Device
---@field dialect table
---@field fill fun(template: string, ...: table): string
---linker.lua:
---@field emit fun(source: string)  adds text, after whatever definitions it mentions
---@field define fun(template: string, ...: table)  offers definitions, each emitted if it is mentioned
---@field define_macro fun(signature: string, value: string?)  the same, unless the compiler has it
---@field define_late fun(name: string, make: fun(): string)  the same, made when it is first mentioned
---launches.lua:
---@field scratch fun(element: Type|string, count: Size|integer): Scratch
---@field signals fun(element: Type|string, count: Size|integer, are_stamped: boolean): Scratch  zero, and
---to be left so; if stamped, as the last run with stamps left them
---@field launch fun(launch: Launch)  left out when there are no elements
---@field launch_always fun(launch: Launch, instead_of_views?: Binding)
---values.lua:
---@field value string     the running type's name, which is T unless there are segments
---@field operator string  the function that combines two of those
---@field convert fun(from: Type, to: Type, value: string): string
---loads.lua:
---@field start string?       what a segment begins with, if anything
---@field opening string?     what a slice begins with
---@field when_empty string?  the total of no elements
---@field input Type          what ak_input gives
---@field item fun(input: string, is_head: string, at: string): string  makes a T of that
---@field return_seeded fun(item: string, is_first: string): string  statements
---prefix.lua:
---@field levels integer
---stores.lua:
---@field has_total boolean
---@field result fun(is_first: string, is_head: string): string  chooses between `before` and `after`

---@param variant Variant
---@param problem Problem
---@param config table
---@param device Device
---@return table recipe as codegen/recipe.c reads it
return function(variant, problem, config, device)
  problem.keeps_map = variant.keeps_map and variant.keeps_map(problem, config, device)
  problem.is_staged = variant.tile_length ~= nil
      or not variant.contract and (config.staging or "registers") ~= "registers"
  if problem.multiplies and variant.in_sequence and variant.in_sequence(problem, config, device) then
    problem.go_in_sequence()
  end
  local dialect = require("dialects." .. device.backend)
  ---@type any It becomes a Kit as its parts are installed.
  local k = { problem = problem, config = config, device = device, dialect = dialect, fill = text.fill }
  local finish_source, finish_recipe = linker.install(k), launches.install(k)
  dialect.prelude(k)
  require("dialects.standard")(k)
  values.install(k)
  problem.kind.install(k)
  edges.launch(k)
  if problem.kind.launch then problem.kind.launch(k) end
  variant.build(k, problem, config, device)

  local recipe = finish_recipe()
  recipe.source = finish_source()
  return recipe
end
