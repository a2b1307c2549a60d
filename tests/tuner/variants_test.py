"""Variants written for the first release still run, on $DEVICE."""

import os
import unittest

from tuning_case import FIXTURES, TuningCase

WHERE = ("--device", os.environ["DEVICE"], "--variants", FIXTURES / "variants-1")


class FirstContract(TuningCase):
    def test_the_scan_gives_the_right_sums(self):
        rows = ("--values", "1,2,3,4,5,6,7,8,9,10", "--shape", "2x5", "--axis", "1")
        for walk in ("whole", "stepwise"):
            algorithm = f"first_scan items_per_thread=2 walk={walk}"
            result = self.json(
                "scan", *WHERE, *rows, "--exclusive", "--algorithm", algorithm
            )
            self.assertEqual(result["values"], [0, 1, 3, 6, 10, 0, 6, 13, 21, 30])

    def test_the_reduction_agrees_with_the_oracle(self):
        problem = ("--operation", "reduce", "--shape", "1003", "--budget", "1ms")
        (result,) = self.json("bench", *WHERE, *problem, "--algorithm", "first_reduce")
        self.assertEqual(
            result["algorithm"], "first_reduce block_scan=sklansky block_size=8"
        )

    def test_the_settings_and_the_refusal_are_read(self):
        listed = {each["name"]: each for each in self.json("variants", *WHERE)}
        params = {each["name"]: each for each in listed["first_scan"]["params"]}
        self.assertEqual(params["items_per_thread"]["try"], [100, 1000])
        self.assertIs(params["items_per_thread"]["recompiles"], False)
        self.assertEqual(params["streaming"]["default"], 1)
        self.assertIn(params["block_size"]["try"], ([1, 4], [32, 64]))
        self.assertEqual(listed["first_scan"]["refusal"], "it is for short arrays")


if __name__ == "__main__":
    unittest.main()
