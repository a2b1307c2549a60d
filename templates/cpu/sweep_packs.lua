-- A CPU's sweep over a band that is at least one pack wide.
local accumulator = require("kit.accumulator")
local affine_steps = require("cpu.affine_steps")
local hints = require("cpu.hints")
local layout = require("cpu.pack_layout")
local outlet = require("cpu.outlet")
local pack = require("cpu.pack")
local pack_access = require("cpu.pack_access")
local rows = require("cpu.sweep_rows")

local sweep_packs = {}

local IN_PACKS = [[
  // The last pack may overlap the one before it. Its running values come after all the others.
  const int whole = (width - 1) / ${lanes} * ${lanes}, overlap = whole + ${lanes} - width;
  const int rows_ahead = 1 + ${ahead} / width;
  @if member
  ${V} values[${room}] __attribute__((aligned(128)));
  @end
  for (int at = 0; at < whole + ${lanes}; at++) {
      const int j = at < whole ? at : at - overlap;
      ak_views one = ak_beside(&leftmost, j);
      ak_set_column(at, ak_accumulator_of(first == 0 ? ${opening}(&one) : ${prefix}));
      ${set_outer}
      @if member
      values[at] = running[at].${member};
      @end
  }
  int64_t k = first;
  ${rows}
  @if member
  for (int at = 0; at < whole + ${lanes}; at++) running[at].${member} = values[at];
  @end
  for (int j = whole; j < width; j++) ak_set_column(j, ak_column(j + overlap));
  @if set_outer
  for (int j = whole; j < width; j++) outers[j] = outers[j + overlap];
  @end
]]

local ROW_IN_PACKS = [[
  // The last pack is read first and written last, in case the scan is in place.
  ak_views right = ak_beside(&leftmost, width - ${lanes});
  const ak_vector last = ak_sweep(&right, k, ${values} + whole${last_base});
  @if scans
  const ${vector} last_output = ak_output_across(&right, k, last);
  @end
  for (int j = 0; j < whole; j += ${lanes}) {
      ak_views left = ak_beside(&leftmost, j);
      ${prefetches}
      const ak_vector y = ak_sweep(&left, k, ${values} + j${base});
      @if scans
      const ${vector} output = ak_output_across(&left, k, y);
      ${left}
      @end
  }
  @if scans
  ${right}
  @end
]]

local STORE = [[
  @if unit
  if (is_direct) ak_store_past_caches(${output}, (AK_GLOBAL ${vector} *)(to + ${column}));
  else
  @end
  ${place} = ${output};
]]

local SWEEP = [[
  AK_FUNCTION ak_vector ak_sweep(ak_views *io, int64_t k, ${V} *running${take_bases}${take_outers}) {
      @if segmented
      const ak_pack before = {${carried}, ak_splat(ak_mask, 0)}, x = ak_load_across(io, k);
      const ak_vector after = ak_combine_packs(before, x).value;
      ${drop_base}
      @else
      const ak_pack before = ${carried}, after = ak_combine_packs(before, ak_load_across(io, k));
      @end
      ${carried} = after;
      return ${plus_outer}(${plus_base}${result});
  }
]]

local SETTLE_PACKS = [[
  for (int j = 0; j <= whole; j += ${lanes}) ak_settle_lanes((ak_vector *)(bases + j), (ak_vector *)(${values} + j));
]]

---Defines ak_sweep, which takes one pack of one row.
---@param k Kit
---@return Kit? # the kit whose values fill the packs, if there are packs
function sweep_packs.install(k)
  if k.problem.op.name == "affine" then return affine_steps.install_sweep(k) end
  if k.problem.segmented and rows.has_outers(k) then return nil end
  if pack.lanes(k) == 1 or not pack_access.across(k) then return nil end
  pack.install(k)
  local problem, segmented = k.problem, k.problem.segmented == true
  local before = segmented and "ak_select(x.head, AK_STARTS, before.value)" or "before"
  local has_base, base = accumulator.compensates(problem), layout.at(k, problem.value, "bases")
  k.define(SWEEP, {
    V = k.value, segmented = segmented, carried = layout.at(k, problem.value, "running"),
    result = problem.exclusive and "(" .. before .. ")" or "after",
    take_bases = has_base and (", %s *bases"):format(k.value),
    take_outers = rows.has_outers(k) and ", T *outers",
    plus_outer = rows.has_outers(k) and layout.at(k, problem.value, "outers") .. " + ",
    plus_base = has_base and base .. " + ",
    drop_base = has_base and ("%s = ak_select(x.head, AK_IDENTITIES, %s);"):format(base, base),
  })
  return k
end

---@param k Kit
---@param packed Kit from sweep_packs.install
---@param pass Pass
---@param room integer the length of `running`
---@return string? # nil for a fold that needs more than the packs keep: heads, or a product of factors
function sweep_packs.body(k, packed, pass, room)
  local problem, is_affine = k.problem, packed ~= k
  local member = is_affine and "number" or problem.segmented == true and "value"
  if member and not pass.scans then return nil end
  local is_staged, has_base = rows.outlet(k, pass), accumulator.compensates(problem)
  local bytes = pack.lanes(packed) * problem.dst.size
  local unit = is_staged and bytes >= 16 and outlet.is_wide(k, k.config.items_per_thread) and math.max(bytes, 64)
  local vector = pass.scans and pack.vector(problem.dst, pack.lanes(packed))
  local function store(output, io, column)
    local place = is_staged and layout.at(packed, problem.dst, "staged + " .. column)
        or layout.at(packed, problem.dst, ("ak_dst_at(&%s, k)"):format(io), "AK_GLOBAL")
    return k.fill(STORE, { output = output, place = place, column = column, vector = vector, unit = unit })
  end
  local function other_rows(at)
    return (has_base and ", bases + " .. at or "") .. (rows.has_outers(k) and ", outers + " .. at or "")
  end
  local with = { lanes = pack.lanes(packed), member = member, values = member and "values" or "running" }
  local row = k.fill(ROW_IN_PACKS, with, {
    base = other_rows("j"), last_base = other_rows("whole"),
    prefetches = hints.prefetch(k, { io = "&left", k = "k + rows_ahead", lead = 0, dense = "dense_across",
      outputs = pass.scans and not is_staged }, 1),
    scans = pass.scans, vector = vector, left = pass.scans and store("output", "left", "j"),
    right = pass.scans and store("last_output", "right", "width - " .. with.lanes),
  })
  return k.fill(IN_PACKS, with, {
    V = packed.value, room = room, ahead = 1024 // problem.src.size,
    opening = is_affine and "ak_first_state" or "ak_opening",
    prefix = pass.scans and not problem.nests and pass.prefix("slice + j") or "AK_IDENTITY",
    set_outer = rows.set_outer(k, pass, "at"),
    rows = rows.each(k, pass, k.fill(SETTLE_PACKS, with), row, unit),
  })
end

return sweep_packs
