-- The host's strategies, which backends/host/partitioned/strategies carries out: the problems that each takes, and
-- those for which it is the default.
local strategies = {}

---@class HostStrategy
---@field name string
---@field needs string  what it takes, for a refusal
---@field applies fun(problem: Problem): boolean
---@field suits? fun(problem: Problem): boolean  whether it is the default, if it applies and no earlier one suits

---@param problem Problem
---@param allowed string the names of views, between spaces
---@return boolean
local function has_only(problem, allowed)
  for _, view in ipairs(problem.views) do
    if not (" " .. allowed .. " "):find(" " .. view.name .. " ", 1, true) then return false end
  end
  return true
end

---@param problem Problem
---@return integer
local function width_of(problem) return problem.narrow_width or problem.slices_bound end

---Across slices an element takes one operation, and along one more than three.
---@param problem Problem
---@return boolean
local function saves_operations_across(problem)
  return problem.op.name == "logaddexp" and width_of(problem) >= 512 // problem.number.size
      and problem.length_bound <= 1 << 14
end

---Whether it goes forward through dense arrays of one real type of 4 or 8 bytes, with a common operator.
---@param problem Problem
---@return boolean
local function has_loop_kernels(problem)
  local view, number, op = problem.view, problem.number, problem.op.name
  local factors, dst = view.x1, view.dst
  return number.size >= 4 and (number.kind == "integer" or number.kind == "float")
      and (" add mul min max recurrence "):find(" " .. op .. " ", 1, true) ~= nil
      and not (op == "mul" and number.name == "f32") and not problem.skip_nan and not problem.reverse
      and problem.inner_rank == 1 and view.src.gapless and problem.src == number
      and dst ~= nil and dst.type == number and (dst.gapless or not dst.per_element)
      and (not factors or factors.type == number and (factors.gapless or factors.uniform or factors.scalar))
end

---@param problem Problem
---@return boolean
local function lies_in_pieces(problem)
  local offsets = problem.view.offsets
  if offsets then return problem.layout == "whole" and (offsets.type.name == "i64" or offsets.type.name == "i32") end
  return problem.layout == "rows" and problem.outer_rank == 1
      or problem.layout == "columns" and problem.outer_rank == 2 and width_of(problem) <= 32
end

---@type HostStrategy[]
local TABLE = {
  { name = "groups", needs = "a call with groups", applies = function(problem) return problem.view.groups ~= nil end },
  {
    name = "transposed",
    needs = "a scan whose src is transposed and has dst's type",
    applies = function(problem)
      return problem.is_transposed and problem.view.dst ~= nil and problem.view.dst.per_element
          and problem.src == problem.dst and problem.src.kind ~= "custom"
    end,
    suits = function(problem) return (problem.narrow_length or 64) >= 64 and (problem.narrow_width or 64) >= 64 end,
  },
  {
    name = "lanes",
    needs = "dense rows, segments between offsets or a middle axis, forward, in one real type of 4 or 8 bytes",
    applies = function(problem)
      return has_loop_kernels(problem) and has_only(problem, "src dst x1 init neutral offsets")
          and lies_in_pieces(problem)
    end,
    suits = function(problem)
      if problem.view.offsets then return problem.length_bound >= 1024 end
      -- In the cache, a long row is folded faster than it is transposed.
      local row_bytes = problem.layout == "rows" and problem.length_bound * problem.src.size or 0
      if problem.reduces and row_bytes > 2048 and problem.slices_bound <= (8 << 20) // row_bytes then return false end
      local pieces = problem.slices_bound // (problem.narrow_width or 1)
      return pieces >= 32 and problem.length_bound <= 2048 or pieces >= 512 and problem.layout == "columns"
    end,
  },
  {
    name = "columns",
    needs = "dense columns, forward, with no segments, in one real type of 4 or 8 bytes",
    applies = function(problem)
      return has_loop_kernels(problem) and has_only(problem, "src dst x1 init neutral carry_in carry_out")
          and problem.layout == "columns"
    end,
    -- Across, a narrow fold takes four rows at a time.
    suits = function(problem) return problem.stores_each or not problem.narrow_width end,
  },
  {
    name = "packed",
    needs = "a scan of dense rows of up to 512 elements, with no offsets or carries",
    applies = function(problem)
      for _, view in ipairs(problem.views) do
        if view.per_element and not (view.gapless or view.uniform) then return false end
      end
      return (problem.operation == "scan" or problem.operation == "recurrence") and problem.layout == "rows"
          and problem.outer_rank == 1 and problem.inner_rank == 1 and problem.length_bound <= 512
          and has_only(problem, "src dst x1 init neutral scale heads keys") and problem.number.kind ~= "custom"
    end,
    suits = function(problem)
      local op = problem.op.name
      local has_vectors = not (op:find("last") or op == "callback" or op == "mul" and problem.number.part)
      return has_vectors and not saves_operations_across(problem)
    end,
  },
  {
    name = "across",
    needs = "several slices",
    applies = function(problem) return problem.outer_rank > 0 end,
    suits = function(problem)
      -- Along a short slice, calling a kernel costs more than transposing does.
      local length, is_light = problem.narrow_length, problem.reduces and problem.src.size <= 4
      if length and width_of(problem) > (is_light and 31 or length) and (length < 48 or is_light) then return true end
      -- With segments it has no tiles, so a few slices would have no threads.
      if problem.segmented and width_of(problem) < 8 then return false end
      local dst = problem.view.dst
      return problem.view.src.interleaved or dst ~= nil and dst.interleaved or saves_operations_across(problem)
    end,
  },
  { name = "along", needs = "all else", applies = function() return true end },
}

---@param strategy HostStrategy
---@param problem Problem
---@return boolean
local function takes(strategy, problem)
  return strategy.applies(problem) and (strategy.name == "groups" or not problem.view.groups)
end

---@param is_wanted fun(strategy: HostStrategy): boolean
---@return string[]
local function names_where(is_wanted)
  local names = {}
  for _, strategy in ipairs(TABLE) do names[#names + 1] = is_wanted(strategy) and strategy.name or nil end
  return names
end

---@param problem Problem
---@return string
local function default(problem)
  return names_where(function(each) return takes(each, problem) and (not each.suits or each.suits(problem)) end)[1]
end

---@type Parameter
strategies.parameter = {
  summary = "Which way vectors run: along or across slices, over packed rows, in lanes, or after transposing.",
  choices = names_where(function() return true end),
  try = function(problem) return names_where(function(strategy) return takes(strategy, problem) end) end,
  default = default,
}

---@param problem Problem
---@param config table
---@return string? reason
function strategies.reject(problem, config)
  for _, strategy in ipairs(TABLE) do
    if strategy.name == config.strategy and not takes(strategy, problem) then
      return ("strategy=%s takes %s; try %s"):format(strategy.name,
        problem.view.groups and "no groups" or strategy.needs, default(problem))
    end
  end
end

return strategies
