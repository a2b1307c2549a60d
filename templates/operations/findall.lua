-- ak_findall: an exclusive sum of the matches, each of which is stored at its rank.
local combining = require("kit.combining")
local types = require("types")
local views = require("kit.views")

---@type Operation
return {
  adapt = function(problem)
    problem.element = types.bool
    problem.value = problem.length_bound < 1 << 32 and types.u32 or types.i64
    problem.op = { name = "add", commutative = true }
    problem.exclusive, problem.compacts = true, true
  end,

  untuned = function(_, device) return device.backend == "host" and "partitioned" or "scan_scatter" end,

  install = function(k)
    local view, copies = k.problem.view, {}
    while view["columns" .. #copies + 1] do
      local number = #copies + 1
      copies[number] = ("%s = %s;"):format(views.element(view["columns_out" .. number], "rank"),
        views.element(view["columns" .. number], "k"))
    end
    k.define([[
      AK_FUNCTION void ak_put_match(ak_views *io, int64_t rank, int64_t k) {
          ak_put_results(io, rank, k, (T)rank);
          ${columns}
      }
    ]], { columns = copies })
    combining(k, {
      y = "int64_t",
      unstored = { type = types.i64, value = "k" },
      put = "if (after != y && (int64_t)y < io->capacity) ak_put_match(io, y, k);",
    })
  end,
}
