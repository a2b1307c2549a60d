-- ak_loop: each slice in sequence, slices in parallel.
local hints = require("cpu.hints")
local lockstep = require("cpu.lockstep")
local operands = require("kit.operands")
local parameters = require("parameters")
local quote = require("kit.linker").quote
local seen = require("kit.values").seen
local sizes = require("sizes")
local tile = require("layers.tile")
local views = require("kit.views")

local ALONE = [[
  const int64_t slice = ak_group() * ${block_size} + ak_thread();
  if (slice >= io->slices) return;
  ak_views one = ak_slice(io, slice);
  T carry = ak_first_carry(&one);
  for (int64_t k = 0; k < io->length; k++) ak_take_step(&one, k, &carry, false);
  ak_store_total(&one, carry);
]]

-- A CPU's thread takes a band of slices in step, which hides the step's latency and reads interleaved
-- slices a line at a time. On a GPU the warp does the same. Slices that share an output go to one thread.
local IN_BANDS = [[
  const int64_t columns = ${columns}, span = ${span}, spans = (columns + span - 1) / span;
  const int64_t own = ak_group() * ${block_size} + ak_thread(), first = own % spans * span;
  if (own / spans * columns >= io->slices) return;
  for (int64_t column = first; column < ak_min(first + span, columns); column += ${band}) {
      const int64_t leftmost = own / spans * columns + column;
      const int width = (int)ak_min(columns - column, ${band});
      ak_views corner = ak_slice(io, leftmost);
      T carries[${band}];
      for (int j = 0; j < width; j++) {
          ak_views one = ${slice};
          carries[j] = ak_first_carry(&one);
      }
      for (int64_t k = 0; k < io->length; k++) {
          ${prefetches}
          for (int j = 0; j < width; j++) {
              ak_views one = ${slice};
              ak_take_step(&one, k, &carries[j], column + j > 0);
          }
      }
      for (int j = 0; j < width; j++) {
          ak_views one = ${slice};
          ak_store_total(&one, carries[j]);
      }
  }
]]

-- Where each slice is contiguous, a GPU block moves ${steps} steps of all its slices through shared
-- memory, so that neighbouring threads touch neighbouring elements. Rows are padded against bank conflicts.
local STAGED = [[
  const int thread = ak_thread();
  const int64_t topmost = ak_group() * ${block_size};
  const int rows = (int)ak_min(io->slices - topmost, ${block_size});
  ak_views mine = ak_slice(io, topmost + (thread < rows ? thread : 0));
  T carry = AK_BLANK;
  if (thread < rows) carry = ak_first_carry(&mine);
  for (int64_t first = 0; first < io->length; first += ${steps}) {
      const int steps = (int)ak_min(io->length - first, ${steps});
      for (int at = thread; at < rows * ${steps}; at += ${block_size}) {
          const int row = at / ${steps}, step = at % ${steps};
          ak_views one = ak_slice(io, topmost + row);
          if (step < steps) memory->operands[row][step] = ak_operands_at(&one, first + step);
      }
      ak_barrier();
      for (int step = 0; thread < rows && step < steps; step++)
          memory->ys[thread][step] = ak_step_staged(&carry, memory->operands[thread][step]);
      ak_barrier();
      for (int at = thread; at < rows * ${steps}; at += ${block_size}) {
          const int row = at / ${steps}, step = at % ${steps};
          ak_views one = ak_slice(io, topmost + row);
          if (step < steps) ak_put_y(&one, first + step, memory->ys[row][step]);
      }
  }
  if (thread < rows) ak_store_total(&mine, carry);
]]

local AROUND_STEP = [[
  typedef struct { ${members}; } ak_operands;

  typedef struct {
      ${y_members}
  } ak_y;

  AK_FUNCTION T ak_first_carry(ak_views *io) { return ${opening}; }

  AK_FUNCTION ak_operands ak_operands_at(ak_views *io, int64_t k) {
      const ak_operands operands = {${values}};
      return operands;
  }

  AK_FUNCTION ak_y ak_no_y(void) {
      const ak_y blank = AK_BLANK;
      return blank;
  }

  AK_FUNCTION void ak_put_y(ak_views *io, int64_t k, ak_y ys) {
      ${puts}
  }
]]

local STEP = [[
  AK_FUNCTION ak_y ak_step(T *ak_carry, ak_y ak_out, ${parameters}) {
      ${locals}
      T carry = *ak_carry;
      {
]]

local AFTER_STEP = [[
      ;}
      *ak_carry = carry;
      ${keeps}
      return ak_out;
  }

  // A slice that `follows` another finds in the shared outputs what that one left.
  AK_FUNCTION void ak_take_step(ak_views *io, int64_t k, T *carry, bool follows) {
      ak_y ys = ak_no_y();
      ${finds}
      ak_put_y(io, k, ak_step(carry, ys, ${values}));
  }

  AK_FUNCTION ak_y ak_step_staged(T *carry, ak_operands in) { return ak_step(carry, ak_no_y(), in.${names}); }
]]

---@param k Kit
local function define_step(k)
  local declarations, values, names = operands.list(k, "k")
  local with = { locals = {}, y_members = {}, puts = {}, keeps = {}, finds = {}, opening = k.opening,
    members = table.concat(declarations, "; "), parameters = table.concat(declarations, ", "),
    values = table.concat(values, ", "), names = table.concat(names, ", in.") }
  local function add_output(name, type, view)
    local y, place = seen(type), view and ("*ak_%s_at(io, k)"):format(view.name)
    local declaration = (y.kind == "bool" and "bool" or y.c) .. " " .. name
    table.insert(with.y_members, declaration .. ";")
    table.insert(with.locals, ("%s = ak_out.%s;"):format(declaration, name))
    table.insert(with.keeps, ("ak_out.%s = %s;"):format(name, name))
    if not view then return end
    table.insert(with.puts, ("%s = %s;"):format(place, k.convert(y, type, "ys." .. name)))
    if not view.shared then return end
    table.insert(with.finds, ("if (follows) ys.%s = %s;"):format(name, k.convert(type, y, place)))
  end
  add_output("y", k.problem.dst, k.problem.view.dst)
  for _, view in ipairs(views.more_outputs(k.problem)) do add_output(view.name, view.type, view) end
  k.define(AROUND_STEP, with)
  k.emit(table.concat({ k.fill(STEP, with), quote("step", k.problem.op.body), k.fill(AFTER_STEP, with) }, "\n"))
end

---@param problem Problem
---@return integer bytes at most, of one step's operands and outputs
local function step_bytes(problem)
  local bytes, alignment = 8, 8
  for _, view in ipairs(problem.views) do
    if operands.name(view) or view.name:find("^y%d$") then
      local type = seen(view.type)
      alignment = math.max(alignment, type.alignment)
      bytes = sizes.cdiv(bytes + type.size, alignment) * alignment
    end
  end
  return bytes + 2 * alignment + seen(problem.dst).size
end

---@param problem Problem
---@param device Device
---@param config table
---@return boolean
local function is_in_simd(problem, device, config)
  local fewest = problem.layout == "columns" and 2 or 4 -- Transposing two rows would gain nothing.
  return lockstep.can_run(problem, device) and config.items_per_thread >= fewest
end

---@type Variant
return {
  operation = "loop",
  takes = "any",
  summary = "A sequential loop over each slice, slices in parallel",
  reproducible = true,
  params = parameters.extend(lockstep.params(is_in_simd), {
    block_size = {
      summary = "threads in a block",
      try = function(_, device) return device.kind == "cpu" and { 1 } or { 32, 64, 128, 256 } end,
      default = function(problem, device)
        if device.kind == "cpu" then return 1 end
        local fitting = (8 << 10) // step_bytes(problem)
        return sizes.floor_power(math.min(64, device.max_threads, problem.slices_bound, fitting))
      end,
    },
    items_per_thread = {
      summary = "on a CPU, slices that a thread takes in step; on a GPU, steps that are staged at a time",
      try = function(problem, device)
        if lockstep.can_run(problem, device) then return { 1, 2, table.unpack(lockstep.bands_to_try(problem)) } end
        return device.kind == "cpu" and { 1, 2, 4, 8, 16, 64, 256 } or { 4, 8, 16, 32 }
      end,
      default = function(problem, device, config)
        if device.kind == "gpu" then
          return sizes.floor_power(math.min(16, (28 << 10) // (config.block_size * step_bytes(problem)) - 1))
        end
        if lockstep.can_run(problem, device) then return lockstep.default_band(problem, device) end
        local band = problem.layout == "columns" and 256 or 4
        return sizes.floor_power(math.min(band, problem.slices_bound // device.compute_units, 4096 // problem.acc.size))
      end,
    },
  }),
  reject = tile.reject_private,

  build = function(k, problem, config, device)
    local threads, items = config.block_size, config.items_per_thread
    local band, shares = device.kind == "cpu" and items or 1, false
    for _, view in ipairs(problem.views) do shares = shares or view.shared end
    local staged = device.kind == "gpu" and problem.layout == "rows" and not shares
    define_step(k)
    if is_in_simd(problem, device, config) then
      return lockstep.launch(k, "carry_loop", {
        state = problem.value,
        open = "state = ak_first_carry(&one);",
        step = "ak_take_step(&one, k, &state, false);",
        close = k.has_total and "ak_store_total(&one, state);" or nil,
      })
    end
    k.define([[
      typedef struct {
          ak_operands operands[${threads}][${row}];
          ak_y ys[${threads}][${row}];
      } ak_loop_memory;
    ]], { threads = threads, row = items | 1 })
    -- Bands keep to the last outer axis, where slices are found without dividing, unless that is narrow.
    local keeps_axis = shares or problem.layout == "columns" and band > 1 and (problem.narrow_width or band) >= band
    local columns = sizes.max(keeps_axis and problem.extents[problem.outer_rank - 1] or problem.slices, 1)
    local spans = problem.slices // columns * (shares and 1 or sizes.cdiv(columns, band))
    k.launch {
      name = "carry_loop", groups = sizes.cdiv(spans, threads), threads = threads,
      shared = staged and { memory = { name = "loop_memory", c = "ak_loop_memory", kind = "custom", alignment = 128,
        size = threads * (items | 1) * step_bytes(problem) + 256 } } or nil,
      body = staged and STAGED or (band > 1 or shares) and IN_BANDS or ALONE,
      with = { band = band, steps = items, span = shares and "columns" or band,
        columns = keeps_axis and views.columns(problem) or "io->slices",
        slice = keeps_axis and "ak_beside(&corner, j)" or "ak_slice(io, leftmost + j)",
        prefetches = hints.prefetch(k, { io = "&corner", k = "k + 2", lead = 0, dense = "dense_across",
          outputs = true }, math.min(band, 1024 // problem.acc.size)) },
    }
  end,
}
