-- aktune check: has a worker test a device, a variant or a custom operator, and words what it finds.
local aktune = require("aktune")
local await = require("worker.await")
local check_cases = require("check.cases")
local console = require("cli.console")
local problem = require("cli.problem")
local words = require("cli.words")

local commands = {}

---@param arguments table
---@param request table
---@param device table
---@return integer status
local function check_device(arguments, request, device)
  if arguments.type or arguments.neutral then
    console.misuse("--type and --neutral describe an --op-source, and there is none")
  end
  -- A mistake in --algorithm, or in a variant's file, would otherwise fail every case alike.
  local scan = { operation = "scan", op = "add", src = { type = "i32", shape = { 1 << 16 } }, in_place = true }
  local generated, failure, kind = aktune.generate(scan, device.handle, arguments.algorithm)
  assert(generated or kind == "refusal", failure)
  request.large, request.algorithm = arguments.large, arguments.algorithm and console.text(arguments.algorithm)
  local outcome = { device = request.device, passed = 0, failed = 0, skipped = 0, cases = {} }
  check_cases(device, request, function(case)
    outcome[case.status], outcome.cases[#outcome.cases + 1] = outcome[case.status] + 1, case
    if arguments.json then return end
    io.write(("%-7s  %-30s %s\n"):format(case.status, case.name, case.algorithm),
      case.detail ~= "" and "         " .. case.detail .. "\n" or ""):flush()
  end)
  console.answer(arguments, outcome)
  if outcome.failed + outcome.passed == 0 then error("nothing was checked: every case was refused", 0) end
  return outcome.failed > 0 and console.FAILED or console.DONE
end

---@param arguments table
---@param request table
---@return integer status
local function check_operator(arguments, request)
  local type_name = words.type("type", arguments.type or "i32"):gsub("^b?f16$", "f32") -- as they run
  arguments.type, arguments["op-source"] = type_name, console.text(arguments["op-source"])
  aktune.note_of(problem.describe(arguments)) -- This refuses a wrong --neutral, or an empty body.
  request["do"], request.type = "examine", type_name
  request.body, request.neutral = arguments["op-source"], arguments.neutral
  local worker = aktune.new_process()
  assert(aktune.ask(worker, request))
  local reply = assert(await(worker, request.deadline))
  aktune.kill(worker)
  local found = assert(reply.findings, reply.reason)
  local example = found.counterexample
  local status = (example or found.changed) and console.FAILED or console.DONE
  if arguments.json then
    local result = { type = type_name, associative = not example, commutative = found.commutative,
      counterexample = example or aktune.null }
    if arguments.neutral then result.neutral = not found.changed end
    aktune.print_json(result)
    return status
  elseif not example then
    print(("It held as associative on %d triples of %s, and is %s commutative."):format(found.trials, type_name,
      found.commutative and "also" or "not"))
  else
    print(("It is not associative on %s. A counterexample: a = %s, b = %s, c = %s\n  op(op(a, b), c) = %s\n"
      .. "  op(a, op(b, c)) = %s"):format(type_name, example.a, example.b, example.c, example.left, example.right))
  end
  if found.changed then print(("%s is not neutral: it changes %s."):format(arguments.neutral, found.changed)) end
  return status
end

---@param arguments table
---@return integer status
function commands.check(arguments)
  local device <close> = problem.open(arguments.device)
  local request = { device = device.id, seed = arguments.seed,
    deadline = arguments.deadline or arguments.large and 600 or 120 }
  return arguments["op-source"] and check_operator(arguments, request) or check_device(arguments, request, device)
end

return commands
