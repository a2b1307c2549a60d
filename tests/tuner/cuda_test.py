"""aktune tune on the simulated GPU, whose times mean nothing but whose verdicts do."""

import unittest

from tuning_case import TuningCase

PROBLEM = ("--device", "cuda:0", "--type", "i32", "--shape", "5000")


class Tuning(TuningCase):
    def test_candidates_are_compiled_ahead_verified_and_stored(self):
        self.variables["AK_CACHE"] = self.folder / "kernels"
        for _ in range(20):  # Each run goes on from the last.
            (row,) = self.json("tune", *PROBLEM, "--budget", "4s")
            if len(row["choices"]) == 3:
                break
        self.assertEqual(
            {choice["algorithm"].split()[0] for choice in row["choices"]},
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

    def test_the_table_leaves_out_settings_that_have_no_effect(self):
        rows = ("--device", "cuda:0", "--shape", "64x4", "--axis", "1")
        (row,) = self.json("tune", *rows, "--budget", "1ms")
        self.assertRegex(row["algorithm"], "block_scan=.*strategy=thread streaming=")
        for table in (
            self.aktune("show"),
            self.aktune("tune", *rows, "--budget", "1ms"),
        ):
            self.assertRegex(table.stdout, "slice_scan .*block_size=.*strategy=thread")
            self.assertNotRegex(table.stdout, "block_scan|streaming")


if __name__ == "__main__":
    unittest.main()
