-- aktune doctor: what was found, and for what is missing, why and the remedy.
local aktune = require("aktune")
local console = require("cli.console")

local commands, findings = {}, {}

local VECTOR = { type = "i32", shape = { 1 } }

---@param part string
---@param status "ok"|"missing"|"broken"
---@param format string
---@param ... string|number
local function note(part, status, format, ...)
  table.insert(findings, { part = part, status = status, finding = console.text(format:format(...)) })
end

---@param variable string
---@return string?
local function setting(variable) return os.getenv(variable) ~= "" and os.getenv(variable) or nil end

---@param part string
---@param title string
---@return boolean
local function examine_part(part, title)
  local is_found, finding = aktune.probe(part)
  note(part, is_found and "ok" or "missing", "%s: %s", title, finding)
  return is_found
end

---PoCL hides its device if it cannot write a cache, and aborts if it cannot run a linker.
---@param has_opencl boolean
local function examine_pocl(has_opencl)
  local home = setting("HOME")
  local folder = setting("POCL_CACHE_DIR") or setting("XDG_CACHE_HOME") or home and home .. "/.cache"
  local obstacle = not has_opencl and folder and select(2, aktune.can_write_in(folder))
  if obstacle then
    note("pocl", "broken", "PoCL shows no device when it cannot write in %s (%s); set POCL_CACHE_DIR to a folder "
      .. "of yours", folder, obstacle)
  elseif has_opencl and not (setting("PATH") and os.execute("command -v ld >/dev/null")) then
    note("pocl", "missing", "there is no ld on PATH, and PoCL needs one; install binutils")
  end
end

local function examine_source_text()
  local plan, failure = aktune.plan({ operation = "scan", op = "add", src = VECTOR, in_place = true, map = "x" })
  if not plan then return note("text", "missing", "source text on host arrays: %s", failure) end
  note("text", "ok", "source text on host arrays %s", plan.why:match("It (runs [^\n]*)"))
end

---@param id string
local function examine_device(id)
  local device, failure = aktune.open(id)
  if not device then return note(id, "broken", "%s", failure) end
  note(id, "ok", "%s, driver %s", device.name, device.driver)
  aktune.close(device.handle)
end

---@param folder string
local function examine_cache(folder)
  local can_write, obstacle = aktune.can_write_in(folder)
  if folder == "" then
    note("cache", "missing", "none, so every process compiles its kernels; set AK_CACHE to a folder, or set HOME")
  elseif aktune.is_shared(folder) then
    note("cache", "broken", "another user can write in %s, so kernels for the CPU are not kept there; use chmod go-w, "
      .. "or set AK_CACHE to a folder of yours", folder)
  elseif can_write then
    note("cache", "ok", "%s", folder)
  else
    note("cache", "broken", "cannot write in %s (%s); set AK_CACHE to another folder", folder, obstacle)
  end
end

---@param path string
local function examine_database(path)
  if path == "" then
    return note("database", "missing", "none, so Auto takes defaults; set AK_TUNEDB to a file, or set HOME")
  end
  local problems, export, failure = 0, aktune.export(false)
  if not export then return note("database", "broken", "%s", failure) end
  for _, device in ipairs(export.devices) do problems = problems + #device.problems end
  if problems == 0 then return note("database", "missing", "%s holds no tuning yet; run aktune", path) end
  note("database", "ok", "%s: %d tuned problems", path, problems)
end

---@param folder string?
local function examine_variants(folder)
  if not folder then return end
  local _, failure = aktune.set("variants", folder)
  failure = failure or select(2, aktune.variants({ operation = "scan", op = "add", src = VECTOR, in_place = true }))
  note("variants", failure and "broken" or "ok", "%s", failure or folder)
end

---@param arguments table
function commands.doctor(arguments)
  examine_pocl(examine_part("opencl", "OpenCL ICD loader and platforms"))
  examine_part("cc", "C compiler")
  examine_source_text()
  examine_part("cuda", "CUDA driver")
  examine_part("nvrtc", "NVRTC")
  for _, id in ipairs(aktune.list_devices()) do examine_device(id) end
  examine_cache(aktune.setting("cache") or "")
  examine_database(aktune.setting("tunedb") or "")
  examine_variants(setting("AK_VARIANTS"))
  console.answer(arguments, findings)
end

return commands
