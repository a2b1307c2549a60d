-- The search with no device: on measurements recorded from one, and on made-up cases.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. arg[0]:gsub("[^/]*$", "../../tuner/?.lua")

local Replay = require("replay")
local Space = require("search.space")
local explore = require("search.explore")
local run_final = require("search.final")

local tests, three_points = {}, Replay.three_points

local function expect(found, expected) assert(found == expected, ("%s, not %s"):format(found, expected)) end

-- Recorded measurements

local function host_recording()
  local recording = dofile(assert(package.searchpath("fixtures.host_recording", package.path)))
  local legal, fastest = 0, math.huge
  for _, seconds in pairs(recording.seconds) do legal, fastest = legal + 1, math.min(fastest, seconds) end
  return recording, legal, fastest
end

function tests.a_short_noisy_search_comes_close_to_the_best()
  local budget = 20
  for seed = 0, 39 do
    local recording, legal, fastest = host_recording()
    local run = Replay.new(recording, { noise = 0.1, drift = 0.2, random = seed << 32 | 1 << 16 | seed })
    local winner = run:nominate(budget)
    local lag = run.seconds[winner] / fastest
    -- Each of the three settings may give up a tie to keep its default.
    assert(lag <= 1.07, ("seed %d: %s is %.3f times slower"):format(seed, winner, lag))
    assert(run.clock <= 1.1 * budget)
    assert(run.reports < legal // 2)
  end
end

function tests.an_exhaustive_search_measures_each_legal_point_once()
  local recording, legal, fastest = host_recording()
  local run = Replay.new(recording)
  explore.run(run.search, math.huge, true)
  run_final(run.search, math.huge)
  expect(run.reports, legal)
  expect(run.seconds[run.search:best().text], fastest)
end

function tests.luck_does_not_pile_up_among_equals()
  local run = Replay.new(host_recording(), { noise = 0.2 })
  for algorithm in pairs(run.seconds) do run.seconds[algorithm] = 0.01 end
  explore.run(run.search, math.huge, true)
  assert(run.search:best().score > 0.85 * run.search.tried[1].score)
end

-- Made-up cases

local function winner_of(recording, incumbent) return Replay.new(recording, nil, incumbent):nominate(100) end

function tests.a_time_of_zero_never_wins()
  expect(winner_of(three_points(0, 0.002, 0.003)), "v n=2")
  expect(winner_of(three_points(0.003, 0, 0.002)), "v n=3")
  expect(winner_of(three_points(0.002, 0.003, -1), "v n=3"), "v n=1")
end

function tests.a_failing_default_does_not_end_the_search()
  expect(winner_of(three_points(false, false, 0.003)), "v n=3")
end

function tests.the_incumbent_stays_on_a_tie_but_not_behind_the_default()
  expect(winner_of(three_points(0.0030, 0.00200, 0.00202), "v n=3"), "v n=3")
  expect(winner_of(three_points(0.0030, 0.00200, 0.00220), "v n=3"), "v n=2")
  expect(winner_of(three_points(0.0020, 0.00300, 0.00202), "v n=3"), "v n=1")
end

function tests.a_kernel_that_the_host_must_compile_has_to_lead_by_a_tenth()
  for seconds, winner in pairs({ [0.0019] = "v n=2", [0.0017] = "kernel" }) do
    local recording = three_points(0.0030, 0.0020, 0.0030)
    recording.variants[2] = { name = "kernel", hash = "", default = "kernel", borrowed = true, reproducible = true }
    recording.seconds.kernel = seconds
    expect(winner_of(recording), winner)
  end
end

function tests.a_look_times_only_what_auto_runs_and_sets_the_yardsticks()
  local run = Replay.new(three_points(0.0040, 0.0020, 0.0030), nil, "v n=3")
  run.search.times_read = true
  expect(explore.look(run.search).text, "v n=3")
  assert(run.search:is_open(run.space:find("v n=2")))
  assert(math.abs(run.space:find("v n=3").score / run.search.yardsticks.copy - 3) < 1e-6)
  assert(math.abs(run.space:find("v n=1").score / run.search.yardsticks.read - 4) < 1e-6)
end

function tests.a_point_that_fails_at_any_moment_never_wins()
  local moment = 0
  repeat
    moment = moment + 1
    local run = Replay.new(three_points(0.0100, 0.0090, 0.0095), { fail_at_sample = moment })
    local winner = run:nominate(100)
    assert(run.nominee.score)
    expect(winner, run.space:find("v n=2").has_failed and "v n=3" or "v n=2")
  until moment >= run.samples
end

function tests.with_no_time_the_default_is_still_measured()
  local run = Replay.new(three_points(0.001, 0.002, 0.003), nil, "v n=3")
  expect(run:nominate(0), "v n=1")
  assert(not run.search.is_exhausted)
end

function tests.a_setting_that_makes_no_difference_keeps_its_default()
  local kept = 0
  for seed = 0, 99 do
    local recording = three_points()
    recording.variants[1].default = "v n=1 idle=4"
    recording.variants[1].params[2] = { name = "idle", try = { 1, 2, 4, 8, 16 } }
    for point = 0, 14 do
      recording.seconds[("v n=%d idle=%d"):format(1 + point % 3, 1 << point // 3)] = point % 3 == 1 and 0.001 or 0.0015
    end
    local run = Replay.new(recording, { noise = 0.1, random = seed << 32 | 2 << 16 | seed })
    if run:nominate(100) == "v n=2 idle=4" then kept = kept + 1 end
  end
  assert(kept >= 95, kept)
end

function tests.too_large_a_space_is_refused()
  local variants = three_points().variants
  for count = 2, 13 do variants[1].params[count] = variants[1].params[1] end
  assert(select(2, Space.new(variants)):find("2^20", 1, true))
end

Replay.run_tests(tests)
