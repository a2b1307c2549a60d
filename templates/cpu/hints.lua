-- What a CPU's caches and compiler need to be told in order to keep up with memory.
local text = require("text")
local views = require("kit.views")

local hints = {}

---How far ahead to prefetch. With no stores to share the memory's queues, a short lead is faster.
---@param problem Problem
---@return integer bytes
function hints.lead(problem) return problem.reduces and 1024 or 2048 end

---Whether a few values of this type stay in registers.
---@param type Type
---@return boolean
function hints.is_small(type) return type.size <= 16 end

---Whether a loop of at most `bound` turns is better written out. PoCL unrolls none unasked.
---@param bound integer
---@param type Type
---@return boolean
function hints.unrolls(bound, type) return bound <= 8 and hints.is_small(type) end

---Statements that ask for what lies ahead of element k in every view that is dense in some way.
---@param k Kit
---@param at { io: string, k: string?, dense: string, backward: boolean?, outputs: boolean?, lead: integer?,
---maps: boolean? }
---@param step integer the elements to be covered
---@return string[]
function hints.prefetch(k, at, step)
  local lines = {}
  for _, view in ipairs(k.device.cache_hints and k.problem.views or {}) do
    local is_read_already = k.problem.keeps_map and not (view.output or at.maps)
    if view[at.dense] and not is_read_already and (at.outputs or not view.output)
        and views.form(view) == "memory" then
      for line = 0, math.max(1, step * view.type.size // 64) - 1 do
        lines[#lines + 1] = ("__builtin_prefetch((const void *)((uintptr_t)ak_%s_at(%s, %s) %s %d));"):format(
          view.name, at.io, at.k or "k", at.backward and "-" or "+", (at.lead or hints.lead(k.problem)) + 64 * line)
      end
    end
  end
  return lines
end

---Repeats `body` for each value that `count` usually has in a small size class, with `name` a
---constant, so that its loops unroll whole; a last copy takes any value.
---@param name string
---@param count string
---@param bound integer
---@param type Type
---@param body string
---@return string
function hints.for_each_count(name, count, bound, type, body)
  local cases = {}
  for value = bound // 2 + 1, hints.unrolls(bound, type) and bound or 0 do
    cases[#cases + 1] = text.fill([[
      if (${count} == ${value}) {
          const int64_t ${name} = ${value};
          ${body}
          return;
      }
    ]], { name = name, count = count, value = value, body = body })
  end
  cases[#cases + 1] = ("const int64_t %s = %s;\n%s"):format(name, count, body)
  return table.concat(cases, "\n")
end

return hints
