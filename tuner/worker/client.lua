-- The search's rig for a real device. It has a worker verify and time points, and writes each outcome to the database
-- at once. serve.c answers its requests.
local aktune = require("aktune")
local busy = require("busy")
local compilers = require("worker.compilers")
local session = require("session")

---@class Client: Rig
---@field task Task
---@field candidates table<Point, table|false>
---@field was_run table<string, boolean> by the source hash of each point that was tried
---@field has_reference boolean? the worker that has the task's arrays knows their right results
---@field told_of_mistake boolean?
local Client = { now = aktune.now }
Client.__index = Client

local IS_HARMLESS = { ok = true, compile = true, refused = true }

local worker = session.processes[1]
local copy_ways = {} -- the fastest, by device and size
local loaded = nil -- the client whose arrays it has

---@param task Task
---@return Client
function Client.new(task) return setmetatable({ task = task, candidates = {}, was_run = {} }, Client) end

---Has the next sample make new arrays.
function Client.unload() loaded = nil end

---What the point would run, found without compiling. A measurement holds for its `source_hash`: the kernels, their
---launches and the variant's file. Those with one `kernel` need only one compilation between them.
---@param point Point
---@return table? # nil for an illegal point
function Client:candidate(point)
  if self.candidates[point] ~= nil then return self.candidates[point] or nil end
  local task, hash = self.task, point.variant.hash or ""
  local device = point.variant.borrowed and task.device.compiler or task.device
  local made, failure, kind = aktune.generate(task.note, device.handle, point.text)
  -- A refusal is a variant's right, but a mistake in its file is news to its author.
  if kind == "mistake" and not self.told_of_mistake then
    self.told_of_mistake = true
    session.say("%s: %s: %s", task.label, point.text, failure)
  end
  self.candidates[point] = made and { algorithm = made.algorithm, reproducible = made.reproducible,
    source_hash = made.recipe_hash .. (hash ~= "" and "-" .. hash or ""),
    kernel = task.device.id .. " " .. made.source_hash } or false
  return self.candidates[point] or nil
end

function Client:run_of(point) return (self:candidate(point) or {}).source_hash end

function Client:is_legal(point)
  local run, search = self:run_of(point), self.task.search
  return run and (not self.was_run[run] or point == search.incumbent or point == search.space.default)
end

---@param point Point
---@param row table a measurement, but for what it is of
function Client:store(point, row)
  local candidate = assert(self:candidate(point))
  row.algorithm, row.source_hash, row.bytes = candidate.algorithm, candidate.source_hash, self.task.bytes
  self.task:store(row)
  self.was_run[row.source_hash] = true
end

---@param point Point
---@param status string
---@param reason string
function Client:store_failure(point, status, reason)
  local task, name = self.task, point.variant.name
  self:store(point, { stage = "search", status = status, reason = reason, samples = 0 })
  task.failed = task.failed + 1
  session.say("%s: %s: %s: %s", task.title, self:candidate(point).algorithm, status, reason:match("[^\n]*"))
  if status == "hang" then task.device.hangs[name] = (task.device.hangs[name] or 0) + 1 end
end

function Client:report(point, stage, samples)
  if not point.score then return self:store_failure(point, "error", "the device's clock gave no positive time") end
  local task, best = self.task, assert(self.task.search:best())
  self:store(point, { stage = stage, status = "ok", seconds = point.score, samples = samples })
  if stage == "search" then task.timed = task.timed + 1 end
  session.best = ("%.1f GB/s %s"):format(task.bytes / best.score / 1e9, self:candidate(best).algorithm)
end

---@param what string
---@param algorithm string?
---@return table
function Client:request_with_call(what, algorithm)
  return { ["do"] = what, device = self.task.device.id, call = self.task.note, seed = session.settings.seed,
    algorithm = algorithm, way = copy_ways[self.task.device.id .. " " .. self.task.bytes] }
end

---A worker in which a kernel has misbehaved may be damaged anywhere, so it is replaced.
---@param request table
---@param seconds number
---@return table? reply nil if the session is over
local function ask(request, seconds)
  assert(aktune.ask(worker, request))
  local reply = session.await(worker, seconds)
  if reply and (reply.is_harmless or IS_HARMLESS[reply.status]) then return reply end
  aktune.kill(worker)
  loaded = nil
  return reply
end

---Large arrays take time to fill and to check, whatever the candidate.
---@return number
function Client:deadline() return session.settings.deadline + self.task.bytes // 50e6 end

---For requests whose failure is the problem's, and no candidate's.
---@param what string
---@return boolean?
function Client:prepare(what)
  busy.stop()
  local reply = ask(self:request_with_call(what), 60 + 4 * self:deadline())
  if reply and reply.status ~= "ok" then self.task:abandon(reply.reason) end
  return reply and reply.status == "ok"
end

---@param what string
---@param point table
---@return number|"failed"|"stopped"
function Client:ask_about(what, point)
  local algorithm = not point.yardstick and self:candidate(point).algorithm or nil
  local is_built_in = algorithm and (point.variant.hash or "") == ""
  local reply = ask({ ["do"] = what, algorithm = algorithm, is_built_in = is_built_in }, self:deadline())
  if not reply then return "stopped" end
  if reply.way then copy_ways[self.task.device.id .. " " .. self.task.bytes] = reply.way end
  if reply.status == "ok" then return reply.seconds or 0 end
  if algorithm then self:store_failure(point, reply.status, reply.reason) end
  return "failed"
end

---A point is verified before its first sample.
function Client:sample(point)
  if session.is_over() or loaded ~= self and not self:prepare("load") then return "stopped" end
  if loaded ~= self then loaded, self.has_reference = self, false end
  local candidate = not point.yardstick and self:candidate(point)
  if candidate and not candidate.is_verified then
    self.has_reference = self.has_reference or self:prepare("solve")
    if not self.has_reference then return "stopped" end
    busy.stop()
    compilers.claim(candidate.kernel)
    local outcome = self:ask_about("verify", point)
    if type(outcome) == "string" then return outcome end
    candidate.is_verified = true
  end
  if not self.task.device.is_gpu then
    compilers.set_paused(true)
    busy.start(worker)
  end
  return self:ask_about(point.yardstick or "time", point)
end

---A GPU's own clock takes no notice of the host's load.
function Client:was_busy() return not self.task.device.is_gpu and session.was_busy() end

---The host's own algorithms compile nothing. An OpenCL driver may have a cache of its own; the others have only ours.
function Client:foresee(points)
  local device = self.task.device
  if device.backend ~= "opencl" and aktune.setting("cache", device.handle) == "" then return end
  for _, point in ipairs(points) do
    if device.backend ~= "host" or point.variant.borrowed then
      busy.stop()
      compilers.offer(self:candidate(point).kernel, self:request_with_call("compile", self:candidate(point).algorithm))
    end
  end
end

return Client
