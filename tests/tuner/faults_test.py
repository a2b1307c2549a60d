"""Variants of one's own on OpenCL: those that misbehave, and those that Auto may take."""

import signal
import time
import unittest
from pathlib import Path

from tuning_case import TuningCase

FAULTY = (Path(__file__).parent / "variants" / "faulty.lua").read_text()
PROBLEM = ("--device", "opencl:0", "--type", "i32", "--shape", "4096")
TUNE = ("tune", *PROBLEM, "--algorithm", "faulty", "--exhaustive")


class Variants(TuningCase):
    def setUp(self):
        super().setUp()
        self.variables["AK_VARIANTS"] = str(self.folder)
        self.file = self.folder / "faulty.lua"

    def offer(self, *faults):
        words = ", ".join(f'"{fault}"' for fault in faults)
        self.file.write_text(FAULTY.replace("TRIED = FAULTS", f"TRIED = {{ {words} }}"))

    def outcomes(self):
        rows = self.sql("SELECT algorithm, status, reason FROM measurements")
        prefix = "faulty fault="
        return {
            row[0].removeprefix(prefix): row[1:]
            for row in rows
            if row[0].startswith(prefix)
        }

    def chosen(self):
        return [
            row[0] for row in self.sql("SELECT algorithm FROM choices ORDER BY place")
        ]

    def warm_the_compiler_cache(self):
        self.offer("none")
        self.aktune(*TUNE)

    def test_each_fault_is_stored_with_its_reason_never_wins_and_is_not_tried_twice(
        self,
    ):
        self.offer("idle", "ragged", "stray", "crash", "syntax", "mistake", "none")
        result = self.aktune(*TUNE)
        outcomes = self.outcomes()
        for fault, status, reason in [
            ("idle", "wrong", "element 0 of dst"),
            ("ragged", "wrong", "should be"),
            ("stray", "overrun", "stray write"),
            ("crash", "crash", "signal 11"),
            ("syntax", "compile", "no_such_function"),
        ]:
            self.assertEqual(outcomes[fault][0], status)
            self.assertIn(reason, outcomes[fault][1])
            self.assertIn(f"fault={fault}: {status}", result.stderr)
        self.assertRegex(result.stderr, r"faulty\.lua:\d+")
        self.assertEqual(
            [c for c in self.chosen() if "faulty" in c], ["faulty fault=none"]
        )
        self.assertEqual(self.json(*TUNE)[0]["failed"], 0)

    def test_a_hang_costs_only_its_deadline(self):
        self.warm_the_compiler_cache()
        self.offer("none", "hang")
        self.aktune(*TUNE, "--deadline", "5s")
        self.assertEqual(self.outcomes()["hang"][0], "hang")
        self.assertIn("faulty fault=none", self.chosen())
        self.assertNotIn("faulty fault=hang", self.chosen())

    def test_a_hang_outlasts_neither_the_budget_nor_the_tuner_and_is_not_blamed_early(
        self,
    ):
        self.warm_the_compiler_cache()
        self.offer("hang")
        patient = (*TUNE, "--deadline", "1h", "--fresh")
        self.aktune(*patient, "--budget", "1s")
        count = "SELECT count(*) FROM measurements"
        before = self.sql(count)
        tuner = self.start(*patient)
        while self.sql(count) == before:
            self.assertIsNone(tuner.poll())
            time.sleep(0.01)
        time.sleep(0.5)
        self.stop(tuner, signal.SIGKILL)
        self.assertNotIn("hang", self.outcomes())

    def test_a_variant_that_loses_is_shown_with_its_own_time(self):
        self.offer("none")
        table = self.aktune(*TUNE, "--shape", "2^22", "--op", "max").stdout
        self.assertRegex(table, r"\n +lost +[\d.]+ .* 0\.\d\dx +faulty fault=none\n")

    def test_check_reports_a_crash_or_a_hang_and_goes_on(self):
        narrow = 'reject = function(p) if p.acc.size > 2 and p.length_bound > 1024 then return "no" end end, build ='
        self.file.write_text(FAULTY.replace("build =", narrow))
        for fault, detail in (("crash", "signal 11"), ("hang", "no answer within 4 s")):
            words = ("--device", "opencl:0", "--algorithm", f"faulty fault={fault}")
            deadline = "4s" if fault == "hang" else "2m"
            result = self.json("check", *words, "--deadline", deadline, status=1)
            failed = [case for case in result["cases"] if case["status"] == "failed"]
            self.assertGreaterEqual(len(failed), 2)
            self.assertTrue(all(detail in case["detail"] for case in failed), failed)
            names = [case["name"] for case in result["cases"]]
            self.assertEqual(len(names), len(set(names)))

    def test_source_text_is_checked_against_a_serial_run(self):
        self.offer("swapped", "none")
        self.aktune(*TUNE, "--op-source", "b")
        outcomes = self.outcomes()
        self.assertEqual((outcomes["swapped"][0], outcomes["none"][0]), ("wrong", "ok"))

    def test_auto_takes_a_winner_only_for_the_file_and_call_that_were_verified(self):
        def explain(*words):
            return self.json("explain", *PROBLEM, *words)

        self.offer("none")
        self.assertNotIn("faulty", explain()["algorithm"])
        self.aktune(*TUNE)
        self.sql("DELETE FROM choices WHERE algorithm NOT LIKE 'faulty%'")
        self.assertEqual(explain()["algorithm"], "faulty fault=none")
        self.assertIn("not verified", explain("--exclusive")["why"])

        self.offer("none", "idle")
        self.assertEqual(explain()["origin"], "default")
        self.assertIn("changed", explain()["why"])
        self.assertIs(self.json("show")[0]["stale"], True)
        self.aktune(*TUNE)
        self.sql("DELETE FROM choices WHERE algorithm NOT LIKE 'faulty%'")
        self.assertEqual(explain()["algorithm"], "faulty fault=none")

    def test_a_candidate_that_breaks_a_rule_for_floats_is_never_chosen(self):
        self.offer("regrouped", "none")
        self.aktune(*TUNE)
        self.assertEqual(self.outcomes()["regrouped"][0], "ok")
        for words in (
            ["--op", "add"],
            ["--op", "mul", "--type", "f64"],
            ["--shape", "64x99", "--in-place"],
            ["--map", "x * x"],
        ):
            with self.subTest(words):
                self.database.unlink()
                self.aktune(*TUNE, "--type", "f32", *words)
                status, reason = self.outcomes()["regrouped"]
                self.assertEqual(status, "wrong")
                self.assertRegex(reason, "moves the result|where a loop's is")
                self.assertIn("faulty fault=none", self.chosen())
                self.assertNotIn("faulty fault=regrouped", self.chosen())

    def test_a_variant_for_floats_must_have_been_tested_for_their_rules(self):
        self.offer("none")
        for element in ("i32", "f32"):
            self.aktune(*TUNE, "--type", element)
        self.sql("DELETE FROM choices WHERE algorithm NOT LIKE 'faulty%'")
        floats = ("explain", *PROBLEM, "--type", "f32")
        self.assertEqual(self.json(*floats)["algorithm"], "faulty fault=none")

        self.sql("UPDATE runs SET version = '0.2.0'")
        self.assertEqual(self.json(*floats)["origin"], "default")
        self.assertIn("older than 0.3.0", self.json(*floats)["why"])
        self.assertEqual(self.json("explain", *PROBLEM)["origin"], "tuned")
        named = self.json(*floats, "--algorithm", "faulty")
        self.assertEqual(named["algorithm"], "faulty fault=none")

    def test_blocks_are_not_chosen_for_a_recurrence_on_a_cpu(self):
        problem = (*PROBLEM, "--operation", "recurrence", "--type", "f32")
        self.aktune("tune", *problem, "--budget", "1ms")
        self.sql("UPDATE choices SET algorithm = 'scan_prefixes'")
        self.sql("UPDATE runs SET version = '0.2.0'")
        self.assertIn("older than 0.3.0", self.json("explain", *problem)["why"])

        failures = "SELECT reason FROM measurements WHERE status = 'wrong'"
        blocks = ("--algorithm", "scan_prefixes", "--budget", "2s")
        for _ in range(20):  # Each run goes on from the last.
            self.aktune("tune", *problem, *blocks)
            if self.sql(failures):
                break
        self.assertIn("a growing recurrence", self.sql(failures)[0][0])
        self.assertIn("single_pass", self.json("explain", *problem)["algorithm"])

    def test_a_stored_winner_that_is_no_longer_legal_is_skipped(self):
        self.warm_the_compiler_cache()
        self.sql("UPDATE choices SET algorithm = 'scan_prefixes block_size=4096'")
        choice = self.json("explain", *PROBLEM)
        self.assertEqual(choice["origin"], "default")
        self.assertIn("block_size=4096", choice["why"])
        sums = self.aktune("scan", "--device", "opencl:0", "--values", "1,2,3").stdout
        self.assertEqual(sums.split(), ["1", "3", "6"])


if __name__ == "__main__":
    unittest.main()
