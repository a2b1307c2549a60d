"""aktune tune on the simulated GPU, whose times mean nothing but whose verdicts do."""

import unittest

from tuning_case import TuningCase

PROBLEM = ("--device", "cuda:0", "--type", "i32", "--shape", "5000")


class Tuning(TuningCase):
    def test_candidates_are_compiled_ahead_verified_and_stored(self):
        self.variables["AK_CACHE"] = self.folder / "kernels"
        for _ in range(20):  # Each run goes on from the last.
            (row,) = self.json("tune", *PROBLEM, "--budget", "4s")
            names = {choice["algorithm"].split()[0] for choice in row["choices"]}
            if len(names) == 3:
                break
        self.assertEqual(
            names,
            {"decoupled_lookback", "scan_prefixes", "single_pass"},
        )
        self.assertEqual(
            self.sql("SELECT * FROM measurements WHERE status <> 'ok'"), []
        )
        self.assertEqual(self.sql("SELECT backend FROM winners"), [("cuda",)])
        choice = self.json("explain", *PROBLEM)
        self.assertEqual(
            (choice["origin"], choice["algorithm"]), ("tuned", row["algorithm"])
        )

    def test_no_time_goes_to_a_float_sum_that_auto_would_not_take(self):
        floats = ("tune", *PROBLEM, "--type", "f32", "--budget", "4s")
        tried = "SELECT DISTINCT substr(algorithm, 1, 9) FROM measurements"
        for _ in range(20):  # Looking back would be tried before this one.
            self.aktune(*floats)
            if ("scan_pref",) in self.sql(tried):
                break
        self.assertCountEqual(self.sql(tried), [("single_pa",), ("scan_pref",)])
        self.aktune(*floats, "--algorithm", "decoupled_lookback", "--budget", "10s")
        self.assertIn(("decoupled",), self.sql(tried))

    def test_auto_never_looks_back_for_a_float_sum(self):
        self.aktune("tune", *PROBLEM, "--budget", "1ms")
        self.sql("UPDATE choices SET algorithm = 'decoupled_lookback'")
        floats = ("explain", *PROBLEM, "--type", "f32", "--may-vary")
        self.assertIn("decoupled", self.json(*floats, "--op", "max")["algorithm"])
        for op in ("add", "mul"):
            choice = self.json(*floats, "--op", op)
            self.assertEqual(choice["origin"], "default")
            self.assertIn("against their terms", choice["why"])
        named = self.json(*floats, "--algorithm", "decoupled_lookback")
        self.assertIn("decoupled_lookback", named["algorithm"])

    def test_the_table_shows_only_the_settings_that_differ_from_the_default(self):
        rows = ("--device", "cuda:0", "--shape", "64x4", "--axis", "1")
        self.aktune("tune", *rows, "--budget", "1ms")
        self.sql(
            "UPDATE choices SET algorithm = replace(algorithm, '=thread', '=warp')"
        )
        self.assertIn(" slice_scan strategy=warp (", self.aktune("show").stdout)


if __name__ == "__main__":
    unittest.main()
