-- Compiles kernels ahead of their measurement, on every core. The compilers are workers of their own, since PoCL
-- compiles one kernel at a time in a process, and they hand their results over through the kernel caches. Their
-- failures are ignored: the measuring worker meets them again.
local aktune = require("aktune")
local session = require("session")

local compilers = {} -- Each has a `process`, and unless it is idle the `kernel` that it has had `since` some time.
local is_taken, are_paused = {}, false -- By kernel: whether some process was given it.

local MOST_COMPILERS, cores = 8, #aktune.processors()
for index = 1, cores < 2 and 0 or math.min(cores, MOST_COMPILERS) do
  compilers[index] = { process = aktune.new_process() }
  table.insert(session.processes, compilers[index].process)
end

---A timing on the same cores freezes the compilers, until the next offer or claim.
---@param paused boolean
function compilers.set_paused(paused)
  for _, compiler in ipairs(paused ~= are_paused and compilers or {}) do aktune.pause(compiler.process, paused) end
  are_paused = paused
end

---A kernel that went wrong may have damaged the process.
---@param compiler table
---@param reply table?
local function finish(compiler, reply)
  if not reply or reply.reason then aktune.kill(compiler.process) end
  compiler.kernel = nil
end

---Hands the request to an idle compiler, unless some process has had this kernel.
---@param kernel string
---@param request table
function compilers.offer(kernel, request)
  compilers.set_paused(false)
  for _, compiler in ipairs(compilers) do
    if is_taken[kernel] then return end
    local reply = compiler.kernel and aktune.listen(compiler.process, 0)
    if reply or compiler.kernel and aktune.now() - compiler.since > session.settings.deadline then
      finish(compiler, reply)
    end
    if not compiler.kernel and aktune.ask(compiler.process, request) then
      compiler.kernel, compiler.since, is_taken[kernel] = kernel, aktune.now(), true
    end
  end
end

---Returns when no compiler is working on the kernel, which is then the caller's to compile.
---@param kernel string
function compilers.claim(kernel)
  compilers.set_paused(false)
  is_taken[kernel] = true
  for _, compiler in ipairs(compilers) do
    if compiler.kernel == kernel then finish(compiler, session.await(compiler.process, session.settings.deadline)) end
  end
end

return compilers
