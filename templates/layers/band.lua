-- A band of neighbouring slices, which a GPU's block walks down tile by tile.
local sizes = require("sizes")
local staging = require("layers.staging")
local views = require("kit.views")

local band = {}

local PLACE = [[
  const int thread = ak_thread(), column = thread % ${columns}, layer = thread / ${columns};
  @if by_planes
  const uint32_t bands = (uint32_t)((${extent} + ${columns} - 1) / ${columns}), plane = (uint32_t)group / bands;
  const int64_t left = (group - plane * bands) * ${columns}, leftmost = plane * ${extent} + left;
  @else
  const int64_t left = group * ${columns}, leftmost = left;
  @end
  const int width = (int)ak_min(${extent} - left, ${columns});
  const bool has_slice = column < width;
  const int64_t slice = leftmost + (has_slice ? column : 0);
  ak_views one = ak_slice(io, slice);
  int turn = 0; // Of the stages.
]]

local TILE = [[
  const int rows = (int)ak_min(end - top, ${rows});
  @if is_staged
  const ak_tile tile = {leftmost, top, width, rows};
  AK_SHARED ak_stage *const stage = stages + turn;
  ${only_at_first}ak_begin_staging(stage, io, tile);
  ak_end_staging(stage);
  @if is_ahead
  const ak_tile next = {leftmost, top + ${rows}, width, (int)ak_min(end - top - ${rows}, ${rows})};
  turn = 1 - turn;
  if (next.rows > 0) ak_begin_staging(stages + turn, io, next);
  @end
  @end
]]

---@param problem Problem
---@param config table
---@param shape StageShape
---@return integer stages 2 if a block can load its next tile while it works on one
local function stage_count(problem, config, shape)
  if config.staging == "registers" then return 0 end
  local has_next = (problem.narrow_length or problem.length_bound) > shape.rows and config.strategy ~= "split"
  return has_next and config.staging ~= "shared" and 2 or 1
end

---@param problem Problem
---@param config table
---@param shape StageShape
---@return integer bytes of shared memory for its stages
function band.bytes(problem, config, shape)
  return stage_count(problem, config, shape) * staging.type(problem, shape).size
end

---@class Band
---@field groups Size|integer
---@field stages? table  in shared memory
---@field place string   finds the `slice` and the views `one` of this thread's `column` in the band `group`
---@field begin string   counts the `rows` of the tile from `top` on, and brings it into `stage`
---@field finish string|false  stores its results from there

---@param k Kit
---@param shape StageShape
---@return Band
function band.install(k, shape)
  local problem, stages = k.problem, stage_count(k.problem, k.config, shape)
  local by_planes = problem.outer_rank > 1 and not shape.are_apart
  local extent = sizes.max(by_planes and problem.extents[problem.outer_rank - 1] or problem.slices, 1)
  if stages > 0 then staging.install(k, shape) end
  return {
    groups = problem.slices // extent * sizes.cdiv(extent, shape.columns),
    stages = stages > 0 and { staging.type(problem, shape), stages } or nil,
    place = k.fill(PLACE, shape, { by_planes = by_planes,
      extent = by_planes and views.columns(problem) or "io->slices" }),
    begin = k.fill(TILE, shape, { is_staged = stages > 0, is_ahead = stages > 1,
      only_at_first = stages > 1 and "if (top == first) " }),
    finish = stages > 0 and "ak_unstage(stage, io, tile);",
  }
end

return band
