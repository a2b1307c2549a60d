-- A stage is a tile in shared memory: some rows of some neighbouring slices, of every array that has an element for
-- each. A block moves it 16 bytes a thread, whichever way and at whatever alignment each array lies, and threads then
-- reach its elements through the kit as usual.
--
-- An array's part of the stage is made of runs that are contiguous in memory. Each lies at the same offset from a
-- multiple of 16 bytes as it does there.
local operands = require("kit.operands")
local sizes = require("sizes")
local views = require("kit.views")

local staging = {}

staging.names = { "registers", "shared", "async", "bulk" }

local ENTER = [[
  const int ${name}_pitch = ${pitch}, ${name}_place = ${origin} + column * ${across};
  const int ${name}_lead = (${address} - ${name}_place) & mask;
  io->${name}_step = ${step};
  io->${name}_near = stage->bytes + ${name}_place + ${name}_lead + row * io->${name}_step;
  leads |= ${name}_lead | ${drift};
]]

local PIECES = [[
  ${unroll}
  for (int round = 0; round < ${rounds}; round++) {
      const uint32_t at = round * ${threads} + thread, run = ${run_of_piece};
      AK_GLOBAL char *const start = farthest + run * ${stride};
      const int offset = ${piece} * 16${past_edge};
      if ((int)run < runs && offset + 16 <= bytes)
          ak_${verb}_piece((AK_SHARED ak_piece *)(nearest + run * ${name}_pitch + offset),
                           (AK_GLOBAL ak_piece *)(start + offset));
  }
]]

local MOVE = [[
  AK_FUNCTION void ak_move_${name}(AK_SHARED ak_stage *stage, ak_views *all, ak_tile tile) {
      ak_views corner = ak_slice(all, tile.slice), *const io = &corner;
      ak_enter_stage(io, stage, tile.first, 0, 0, 15);
      const int64_t from = tile.first${before}, to = ak_min(tile.first + tile.rows${after}, io->length);
      const int rows = (int)(to - from), mask = 15, ${name}_pitch = ${pitch}, thread = ak_thread();
      @if not is_dense
      #pragma unroll 4
      for (int round = 0; round < ${cell_rounds}; round++) {
          const int at = round * ${threads} + thread, row = ${row}, column = ${column};
          if (row >= rows || column >= tile.columns) continue;
          const ak_views one = ak_slice(all, tile.slice + column);
          AK_SHARED ${c} *const near = (AK_SHARED ${c} *)((AK_SHARED char *)ak_${name}_staged(io, from + row)
                                                          + column * ${across});
          AK_GLOBAL ${c} *const far = (AK_GLOBAL ${c} *)ak_${name}_at(&one, from + row);
          *${target} = *${source};
      }
      @else
      AK_SHARED char *const nearest = (AK_SHARED char *)ak_${name}_staged(io, ${lowest});
      AK_GLOBAL char *const farthest = (AK_GLOBAL char *)ak_${name}_at(io, ${lowest});
      const int runs = ${runs}, bytes = ${run} * ${size};
      // Results that take the place of an input may lie otherwise than it does.
      const bool is_alike = ${is_alike};
      const bool are_whole = is_alike && !(((int)(uintptr_t)farthest | (int)${stride} | bytes) & 15);
      @if in_bulk
      const int head = -(int)(uintptr_t)farthest & 15, body = is_alike && bytes > head ? (bytes - head) & ~15 : 0;
      if (thread == 0) ak_bulk_${verb}(stage, nearest + head, farthest + head, body);
      @else
      if (are_whole) {
          ${whole_pieces}
      } else if (is_alike) {
          ${inner_pieces}
      }
      @end
      // What lies before the first whole piece of each run, and after the last.
      const int loose = are_whole ? 0 : (is_alike ? 32 : bytes) / ${unit};
      #pragma unroll 1
      for (int batch = 0; batch < runs * loose; batch += ${threads}) {
          const int run = (batch + thread) / loose, at = (batch + thread) % loose * ${unit};
          AK_GLOBAL char *const start = farthest + run * ${stride};
          const int edge = -(int)(uintptr_t)start & 15;
          const int offset = is_alike && at >= edge && bytes > edge ? at + ((bytes - edge) & ~15) : at;
          AK_SHARED ${word} *const near = (AK_SHARED ${word} *)(nearest + run * ${name}_pitch + offset);
          AK_GLOBAL ${word} *const far = (AK_GLOBAL ${word} *)(start + offset);
          if (run < runs && offset < bytes) *${target} = *${source};
      }
      @end
  }
]]

local STAGE = [[
  typedef struct __attribute__((aligned(${alignment}))) { char bytes[${bytes}]; uint64_t arrival; } ak_stage;
  typedef struct __attribute__((aligned(16))) { uint32_t words[4]; } ak_piece;
  typedef struct { int64_t slice, first; int columns, rows; } ak_tile;

  AK_FUNCTION ak_tile ak_tile_at(int64_t first, int rows) {
      const ak_tile tile = {0, first, 1, rows};
      return tile;
  }

  #define ak_shared_address(pointer) ((uint32_t)__cvta_generic_to_shared(pointer))

  // Makes a slice's views find its elements in the stage, best those from `row` on. Returns whether all runs begin on
  // 16 bytes. A `mask` of 0 in place of 15 then lets the compiler know that, and so where each element is.
  AK_FUNCTION bool ak_enter_stage(ak_views *io, AK_SHARED ak_stage *stage, int64_t first, int row, int column,
                                  int mask) {
      int leads = 0;
      io->top = first + row;
      ${enter}
      return !leads;
  }

  AK_FUNCTION void ak_load_piece(AK_SHARED ak_piece *near, AK_GLOBAL ak_piece *far) {
      @if is_async
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::
                   "r"(ak_shared_address(near)), "l"(__cvta_generic_to_global(far)) : "memory");
      @else
      *near = *far;
      @end
  }

  AK_FUNCTION void ak_store_piece(AK_SHARED ak_piece *near, AK_GLOBAL ak_piece *far) { *far = *near; }

  AK_FUNCTION void ak_bulk_load(ak_stage *stage, char *near, char *far, int bytes) {
      const uint32_t arrival = ak_shared_address(&stage->arrival);
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" :: "r"(arrival), "r"(bytes) : "memory");
      // On sm_120 a copy into .shared::cluster becomes a call into the driver, but .shared::cta needs NVRTC 12.8.
      #if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
      #define AK_BULK_LOAD "cp.async.bulk.shared::cta.global"
      #else
      #define AK_BULK_LOAD "cp.async.bulk.shared::cluster.global"
      #endif
      if (bytes)
          asm volatile(AK_BULK_LOAD ".mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
                       "r"(ak_shared_address(near)), "l"(__cvta_generic_to_global(far)), "r"(bytes), "r"(arrival)
                       : "memory");
  }

  AK_FUNCTION void ak_bulk_store(ak_stage *stage, char *near, char *far, int bytes) {
      if (bytes)
          asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::
                       "l"(__cvta_generic_to_global(far)), "r"(ak_shared_address(near)), "r"(bytes) : "memory");
  }

  // Starts to bring a tile's inputs into the stage.
  AK_FUNCTION void ak_begin_staging(AK_SHARED ak_stage *stage, ak_views *io, ak_tile tile) {
      @if awaits_bulk
      if (ak_thread() == 0) {
          asm volatile("mbarrier.init.shared::cta.b64 [%0], ${arrivals};" :: "r"(ak_shared_address(&stage->arrival))
                       : "memory");
          // The copy engine must see the new barrier, and wait for the last tile's readers.
          asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      }
      @end
      ${load}
  }

  // After this, every thread may read all of the tile.
  AK_FUNCTION void ak_end_staging(AK_SHARED ak_stage *stage) {
      @if is_async
      asm volatile("cp.async.wait_all;" ::: "memory");
      @end
      ak_global_barrier(); // In place, another thread will overwrite what this one has read.
      @if awaits_bulk
      const uint32_t arrival = ak_shared_address(&stage->arrival);
      for (uint32_t done = 0; !done;)
          asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                       : "=r"(done) : "r"(arrival) : "memory");
      ak_barrier();
      if (ak_thread() == 0) asm volatile("mbarrier.inval.shared::cta.b64 [%0];" :: "r"(arrival) : "memory");
      @end
  }

  // Stores the results. A barrier must follow before the stage is used again.
  AK_FUNCTION void ak_unstage(AK_SHARED ak_stage *stage, ak_views *io, ak_tile tile) {
      @if is_bulk
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); // The copy engine must see them.
      @end
      ak_barrier();
      ${store}
      @if is_bulk
      if (ak_thread() > 0) return;
      asm volatile("cp.async.bulk.commit_group;");
      asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
      @end
  }
]]

---@class StageShape
---@field columns integer      slices
---@field rows integer         elements of each
---@field are_apart? boolean   the slices may cross from one plane to the next, so only ak_slice finds them

---How one array lies in the stage, as holes for ENTER and MOVE.
---@param problem Problem
---@param view View
---@param shape StageShape
---@return table
local function lay_out(problem, view, shape)
  local name, type, is_alone = view.name, view.type, shape.columns == 1 or problem.outer_rank == 0
  local is_across = not (is_alone or view.dense_along) and view.interleaved
  -- A struct's padding is no value, and must not be stored as one.
  local is_dense = not shape.are_apart and type.alignment <= 16 and not (view.output and type.kind == "custom")
      and (is_across and view.dense_across and problem.inner_rank == 1 or view.dense_along)
  -- Keys are compared with the one before the tile, and x1_next reaches one past it.
  local has_before, has_after = name == "keys", problem.view[name .. "_next"] ~= nil
  local rim = (has_before or has_after) and (is_across and 1 or sizes.cdiv(16, type.size)) or 0
  local rows = shape.rows + 2 * rim
  local runs, run = is_across and rows or shape.columns, (is_across and shape.columns or rows) * type.size
  -- Whole rows that follow each other are one run, unless their length would put them all in a few banks.
  local narrow = problem[is_across and "narrow_width" or "narrow_length"] or math.huge
  local is_one_run = is_dense and not is_alone and view.gapless and is_across == (problem.layout == "columns")
      and narrow <= (is_across and shape.columns or shape.rows) and (is_across or narrow * type.size % 32 > 0)
  local round = math.max(type.alignment, 16)
  local pitch = (sizes.cdiv(run, round) | ((is_across or is_alone) and 0 or 1)) * round
  local stride = is_alone and 0 or views.stride(problem, view, problem.outer_rank - (is_across and 0 or 1))
  local along, across = tostring(type.size), name .. "_pitch"
  if is_across then along, across = across, along end
  local last_row = is_one_run and not is_across and "(int)io->length - 1" or shape.rows - 1
  local is_single = is_one_run or is_alone
  local drift = is_dense and not is_single and ("((int)%s & mask)"):format(stride) or 0
  return {
    name = name, c = type.c, size = type.size, is_dense = is_dense, is_across = is_across, is_single = is_single,
    unit = math.min(type.alignment, 8), word = ("uint%d_t"):format(8 * math.min(type.alignment, 8)),
    room = runs * (pitch + ((is_dense and not is_single) and 16 or 0)) + round, cells = rows * shape.columns,
    pitch = is_one_run and "(int)" .. stride or ("%d + %s"):format(pitch, drift), drift = drift,
    origin = ("(%s + %d) * %s"):format(problem.reverse and last_row or 0, rim, along), across = across,
    step = (problem.reverse and "-" or "") .. along, stride = is_single and 0 or stride,
    address = is_dense and ("(int)(uintptr_t)ak_%s_at(io, first)"):format(name) or false,
    before = has_before and " - (tile.first > 0)", after = has_after and " + 1", has_rim = rim > 0,
    lowest = problem.reverse and "to - 1" or "from", most_runs = runs, pieces = sizes.cdiv(run, 16),
    runs = is_single and 1 or is_across and "rows" or "tile.columns",
    run = is_one_run and "rows * tile.columns" or is_across and "tile.columns" or "rows",
    row = is_across and "at / " .. shape.columns or "at % " .. rows,
    column = is_across and "at % " .. shape.columns or "at / " .. rows,
  }
end

---Each output takes the `home` of an operand of its type that lies as it does, if one is left.
---@param problem Problem
---@param shape StageShape
---@return table[] parts
---@return integer bytes
---@return integer alignment
local function lay_out_all(problem, shape)
  local parts, homes, bytes, alignment = {}, {}, 0, 128 -- Bulk copies are fastest so.
  for _, is_output in ipairs { false, true } do
    for _, view in ipairs(problem.views) do
      if views.can_stage(view) and not view.follows and view.output == is_output then
        local part = lay_out(problem, view, shape)
        local kind = ("%s %s %s"):format(part.c, part.is_across, part.is_single)
        homes[kind] = homes[kind] or {}
        part.output, part.home = is_output, is_output and table.remove(homes[kind], 1)
        if operands.name(view) and not part.has_rim then table.insert(homes[kind], part) end
        if not part.home then
          alignment = math.max(alignment, view.type.alignment)
          part.origin = ("%d + %s"):format(sizes.cdiv(bytes, alignment) * alignment, part.origin)
          bytes = sizes.cdiv(bytes, alignment) * alignment + part.room
        end
        parts[#parts + 1] = part
      end
    end
  end
  return parts, bytes + 16, alignment
end

---@param problem Problem
---@param shape StageShape
---@return Type
function staging.type(problem, shape)
  local _, bytes, alignment = lay_out_all(problem, shape)
  return { name = "stage", c = "ak_stage", kind = "custom", size = sizes.cdiv(bytes + 8, alignment) * alignment,
    alignment = alignment }
end

---@param problem Problem
---@param shape StageShape
---@return boolean # whether there are arrays to stage, and all of them go in pieces of 16 bytes
function staging.pays(problem, shape)
  local parts = lay_out_all(problem, shape)
  for _, part in ipairs(parts) do
    if not part.is_dense and (problem.view[part.name].type.kind ~= "custom" or part.size > 16) then return false end
  end
  return #parts > 0
end

---@param config table
---@param device Device
---@return string? reason
function staging.reject(config, device)
  local name = config.staging
  if name ~= "async" and name ~= "bulk" then
    return (config.stages or 1) > 1 and "stages=2 needs staging=async or bulk" or nil
  end
  if device[name .. "_copy"] then return nil end
  return ("staging=%s needs CUDA on %s or later; try shared"):format(name, name == "bulk" and "sm_90" or "sm_80")
end

---Defines ak_begin_staging, ak_end_staging and ak_unstage, which the whole block calls, and ak_enter_stage.
---@param k Kit
---@param shape StageShape
---@param name? string in place of the setting
function staging.install(k, shape, name)
  local threads = k.config.block_size
  name = name or k.config.staging
  local parts, bytes, alignment = lay_out_all(k.problem, shape)
  local moves = { load = {}, store = {} }
  local with = { enter = {}, arrivals = 0, bytes = bytes, alignment = alignment,
    is_async = name == "async" or name == "bulk" and shape.columns > 1, is_bulk = name == "bulk" }
  for _, part in ipairs(parts) do
    local home, verb = part.home or part, part.output and "store" or "load"
    local in_bulk = with.is_bulk and part.is_single and part.is_dense
    local rounds = sizes.cdiv(part.most_runs * part.pieces, threads)
    local place = { name = part.name, pitch = home.pitch, drift = home.drift,
      origin = home.origin:gsub(home.name .. "_", part.name .. "_"), address = home.address or part.name .. "_place" }
    table.insert(with.enter, k.fill(ENTER, place, part))
    table.insert(moves[verb], ("ak_move_%s(stage, io, tile);"):format(part.name))
    if in_bulk and not part.output then with.arrivals = with.arrivals + 1 end
    local pieces = { threads = threads, verb = verb, rounds = rounds, past_edge = " + (-(int)(uintptr_t)start & 15)",
      run_of_piece = part.is_single and 0 or threads % part.pieces > 0 and "at / " .. part.pieces
          or ("round * %d + (uint32_t)thread / %d"):format(threads // part.pieces, part.pieces),
      piece = part.is_single and "at" or "at % " .. part.pieces, unroll = "#pragma unroll 2" }
    k.define(MOVE, place, part, pieces, {
      in_bulk = in_bulk, cell_rounds = sizes.cdiv(part.cells, threads), inner_pieces = k.fill(PIECES, pieces, part),
      whole_pieces = k.fill(PIECES, { past_edge = false, unroll = "#pragma unroll 16" }, pieces, part),
      target = part.output and "far" or "near", source = part.output and "near" or "far",
      is_alike = part.home and ("!((((int)(uintptr_t)nearest - (int)(uintptr_t)farthest) | %s) & 15)"):format(
        part.is_single and 0 or ("(%s_pitch - (int)%s)"):format(part.name, part.stride)) or "true",
    })
  end
  k.define(STAGE, with, moves, { awaits_bulk = with.arrivals > 0 })
end

return staging
