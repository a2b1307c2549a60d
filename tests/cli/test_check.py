"""aktune check passes what is right, and catches what is planted."""

import json
import unittest

from aktune_case import FAILED, REPOSITORY, AktuneCase

FOLD = "if (span < spans) sums[ak_thread()] = ak_fold_span(io, first, end);"
FOLD_IN_TWO_LANES = """if (span < spans) {
    T lanes[2] = {ak_load(io, first), ak_load(io, ak_min(first + 1, end - 1))};
    for (int64_t k = first + 2; k < end; k++)
        lanes[k % 2] = ak_combine(lanes[k % 2], ak_load(io, k));
    sums[ak_thread()] = first + 1 < end ? ak_combine(lanes[0], lanes[1]) : lanes[0];
}"""


# Right for exact sums of finite terms, but it turns 1 2 inf 4 into nan nan inf inf.
BY_SUBTRACTION = """return {
  contract = 1, operation = "scan", reproducible = true,
  reject = function(problem)
    if problem.exact or problem.acc.size ~= 4 or problem.length_bound < 1024 then return "no" end
  end,
  build = function(k)
    k.launch { name = "scan", groups = 1, threads = 1, body = [[
      T total = ak_load(io, 0);
      for (int64_t k = 1; k < io->length; k++) total = ak_combine(total, ak_load(io, k));
      T before = total;
      for (int64_t k = 0; k < io->length; k++) {
          const T after = k ? ak_combine(before, ak_load(io, k)) : ak_load(io, 0);
          ak_store(io, k, isinf(before) ? before : total - (total - before),
                   isinf(after) ? after : total - (total - after));
          before = after;
      }
    ]] }
  end,
}"""


class Conformance(AktuneCase):
    def test_the_host_passes_every_case(self):
        result = self.json("check", "--device=host", env=self.without_opencl())
        self.assertEqual((result["failed"], result["skipped"]), (0, 0))
        self.assertGreater(result["passed"], 20)

    def test_an_algorithm_is_checked_with_its_own_cases(self):
        for name, least in (("Partitioned", 20), ("carry_loop", 2)):
            result = self.json("check", "--device=host", "--algorithm", name)
            self.assertEqual(result["failed"], 0)
            self.assertGreaterEqual(result["passed"], least)

    def test_checking_nothing_is_a_failure(self):
        result = self.aktune(
            "check",
            "--device=opencl:0",
            "--algorithm=decoupled_lookback",
            status=FAILED,
        )
        self.assertIn("nothing was checked", result.stderr)
        self.refused("single_pass", "check", "--algorithm=single_pas")

    def test_planted_bugs_are_caught(self):
        example = (REPOSITORY / "docs/examples/variants/two_pass.lua").read_text()
        ordered, narrow = "not problem.commutative", "problem.acc.size == 1"
        float_sum = "not problem.exact and problem.acc.size == 4"
        for right, wrong, taken, finding in (
            ("(earlier, prefix)", "(prefix, earlier)", ordered, r"element \d+ of dst"),
            (FOLD, FOLD_IN_TWO_LANES, float_sum, "operands are out of order"),
            ("io, first, end);", "io, first, end - 1);", narrow, r"element \d+ of dst"),
            ("io->length)", "io->length + 1)", narrow, "stray write"),
        ):
            # Each plant takes few of the cases, which spares compilations.
            guard = f'if not ({taken}) then return "no" end'
            reject = "reject = function(problem, config)"
            planted = example.replace(right, wrong).replace(reject, f"{reject} {guard}")
            (self.folder / "planted.lua").write_text(planted)
            result = self.aktune(
                *("check", "--device=opencl:0", "--variants=.", "--algorithm=planted"),
                "--json",
                status=FAILED,
            )
            cases = json.loads(result.stdout)["cases"]
            failures = [case["detail"] for case in cases if case["status"] == "failed"]
            self.assertRegex("\n".join(failures), finding)

    def float_rules(self, variant, **more):
        (self.folder / "planted.lua").write_text(variant)
        words = ("--device=opencl:0", "--variants=.", "--algorithm=planted")
        cases = self.json("check", *words, **more)["cases"]
        return {case["name"]: case for case in cases if "float rules" in case["name"]}

    def test_an_infinity_must_not_spoil_the_results_before_it(self):
        cases = self.float_rules(BY_SUBTRACTION, status=FAILED)
        case = cases["f32 sum, exclusive, in place: float rules"]
        self.assertEqual(case["status"], "failed")
        self.assertRegex(case["detail"], "infinite.* position 0 is -?nan")

    def test_a_grouping_that_breaks_a_rule_for_floats_is_told_but_may_be_named(self):
        example = (REPOSITORY / "docs/examples/variants/two_pass.lua").read_text()
        reject = "reject = function(problem, config)"
        guard = 'if problem.exact or problem.acc.size ~= 4 then return "no" end'
        cases = self.float_rules(example.replace(reject, f"{reject} {guard}"))
        case = cases["f32 sum, exclusive, in place: float rules"]
        self.assertEqual(case["status"], "skipped")
        self.assertRegex(case["detail"], "moves the result.* only when it is named")


class Algebra(AktuneCase):
    def check(self, body, *options, **more):
        return self.json(
            "check", "--device=host", "--op-source", body, *options, **more
        )

    def test_a_counterexample_is_a_real_one(self):
        found = self.check("a * 0.5 + b", "--type=f64", status=FAILED)["counterexample"]
        a, b, c, left, right = (
            float(found[k]) for k in ["a", "b", "c", "left", "right"]
        )
        self.assertEqual(left, (a * 0.5 + b) * 0.5 + c)
        self.assertEqual(right, a * 0.5 + (b * 0.5 + c))
        self.assertNotEqual(left, right)

    def test_large_operands_are_tried(self):
        saturating = "max(-1000000, min(1000000, a + b))"
        self.assertFalse(self.check(saturating, status=FAILED)["associative"])

    def test_rounding_is_no_counterexample(self):
        found = self.check("a + b + a * b", "--type=f32", "--neutral=0")
        self.assertTrue(found["commutative"] and found["neutral"])

    def test_order_and_a_wrong_neutral_are_told(self):
        found = self.check("b ? b : a", "--neutral=1", status=FAILED)
        self.assertTrue(found["associative"])
        self.assertFalse(found["commutative"] or found["neutral"])


if __name__ == "__main__":
    unittest.main()
