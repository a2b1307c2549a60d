-- The rule by which a point replaces the default, on replayed times with bursts, drift and near-ties.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. arg[0]:gsub("[^/]*$", "../../tuner/?.lua")

local Replay = require("replay")

local tests = {}

local SEEDS, SECOND = 300, "v n=2"
local NEARLY_ALL = SEEDS * 98 // 100

---The default takes 2 ms, the second point is `gain` times as fast, and the third is slow.
local function nominate(machine, gain, seed)
  machine.random, machine.unhurt = seed << 32 | seed, SECOND
  local run = Replay.new(Replay.three_points(0.002, 0.002 / gain, 0.004), machine)
  return run, run:nominate(60)
end

---Of so many runs, those in which the second point is confirmed; each with a gain near the truth.
local function count_replacements(machine, gain, latest_burst)
  local replaced = 0
  for seed = 0, SEEDS - 1 do
    machine.burst_start = latest_burst * seed / SEEDS
    local winner = nominate(machine, gain, seed):confirm()
    if winner then
      local claimed = winner.gain.median
      assert(math.abs(claimed / gain - 1) <= 0.1, ("seed %d: %.2f is claimed as %.2f"):format(seed, gain, claimed))
      replaced = replaced + 1
    end
  end
  return replaced
end

function tests.a_near_tie_leaves_the_default()
  local noisy = { noise = 0.3, drift = 0.1 }
  assert(count_replacements(noisy, 0.97, 0) == 0)
  assert(count_replacements(noisy, 1, 0) == 0)
  assert(count_replacements(noisy, 1.01, 0) <= 3)
end

function tests.a_real_gain_is_found_through_noise_and_drift()
  assert(count_replacements({ noise = 0.1, drift = 0.1 }, 1.1, 0) >= NEARLY_ALL)
  assert(count_replacements({ noise = 0.3, drift = 0.1 }, 1.5, 0) >= NEARLY_ALL)
end

-- As a second thread is a loss when another process has its core.
function tests.one_burst_cannot_decide_even_if_nobody_notices_it()
  assert(select(2, nominate({ noise = 0.05, burst_seconds = 6 }, 0.7, 0)) == SECOND)
  assert(count_replacements({ noise = 0.05, burst_seconds = 6 }, 0.7, 4) == 0)
end

function tests.bursts_that_are_noticed_neither_mislead_nor_hide_a_gain()
  local bursty = { noise = 0.1, burst_seconds = 12, burst_period = 17, notices_bursts = true }
  assert(count_replacements(bursty, 0.7, 6) == 0)
  assert(count_replacements(bursty, 1.3, 6) >= NEARLY_ALL)
end

function tests.a_second_tenant_of_a_gpu_shows_in_the_copy()
  local run = nominate({ noise = 0.05, bursts_slow_the_copy = true }, 1.2, 0)
  run.burst_start, run.burst_seconds = run.clock + 7, 4 -- Over the visit that would give the gain.
  local winner = run:confirm()
  assert(run.outcomes.drifted)
  assert(math.abs(winner.gain.median - 1.2) < 0.03)
end

function tests.the_gain_comes_from_later_samples_than_the_choice()
  local run = nominate({ noise = 0.1 }, 1.5, 0)
  run.trial:add(run.space:find(SECOND))
  for _ = 1, run.trial.WINS do run.trial:visit(0.25) end
  run.seconds[SECOND] = 0.002 / 1.2
  local gain = run:confirm().gain
  assert(gain.low < 1.2 and 1.2 < gain.high and gain.high < 1.25)

  run.seconds[SECOND] = 0.002 / 0.9
  run.trial:visit(0.25)
  assert(not run:confirm())
end

function tests.a_challenger_that_fails_in_a_visit_is_out()
  local run = nominate({}, 1.5, 0)
  run.fail_at_sample = run.samples + 1 -- A round begins with the last lane.
  assert(not run:confirm())
  assert(run.space:find(SECOND).has_failed)
end

Replay.run_tests(tests)
