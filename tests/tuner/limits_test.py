"""Each problem's limit, and how the budget follows the distance from it."""

import time
import unittest

from tuning_case import SMALL, TuningCase

QUICK = ("tune", *SMALL, "--budget", "1ms")


class Limits(TuningCase):
    def set_share(self, label, share):
        self.sql(
            "UPDATE tunings SET copy_seconds = ? * default_seconds WHERE label = ?",
            share,
            label,
        )

    def bytes_of_first_candidate(self, *words):
        """Of the problem on which a new run first measures one."""
        ((last,),) = self.sql("SELECT max(id) FROM measurements")
        query = "SELECT bytes FROM measurements WHERE id > ? ORDER BY id"
        tuner = self.start(*words)
        while not (rows := self.sql(query, last)) and tuner.poll() is None:
            time.sleep(0.01)
        tuner.kill()
        tuner.wait()
        return rows[0][0] if rows else None

    def test_a_scan_has_a_copy_a_reduction_a_read_and_a_sort_nothing(self):
        scan, reduce, sort = (
            self.json(*QUICK, "--operation", operation)[0]
            for operation in ("scan", "reduce", "sort")
        )
        self.assertEqual(scan["limit"], "copy")
        self.assertAlmostEqual(scan["of_limit"], scan["gbps"] / scan["copy_gbps"])
        ((read,),) = self.sql("SELECT seconds FROM measurements WHERE stage = 'limit'")
        self.assertEqual(reduce["limit"], "read")
        self.assertAlmostEqual(reduce["of_limit"], read / reduce["seconds"])
        self.assertEqual((sort["limit"], sort["of_limit"]), (None, None))
        self.assertGreater(min(reduce["copy_gbps"], sort["copy_gbps"]), 0)

        table = self.aktune("show").stdout
        self.assertRegex(table, r"\ni32 add 1000 +[\d.]+ +\d+% of copy")
        self.assertRegex(table, r"\nreduce i32 add 1000 +[\d.]+ +\d+% of read")
        self.assertRegex(table, r"\nsort i32 ascending 1000 +[\d.]+ +- ")

    def test_one_look_settles_a_default_at_its_limit_unless_algorithms_are_named(self):
        """An `or` of bools stops at the first that is true, long before a read ends."""
        problem = ("--operation", "reduce", "--type", "bool", "--op", "or")
        words = ("tune", "--device", "host", *problem, "--shape", "30M")
        result = self.aktune(*words)
        self.assertRegex(result.stdout, r"1 ran at the limit already\.\n$")
        stages = self.sql("SELECT stage FROM measurements ORDER BY id")
        self.assertEqual(stages, [("search",), ("limit",)])
        (row,) = self.json(*words)
        self.assertEqual((row["outcome"], row["timed"]), ("default", 0))
        self.assertTrue(self.bytes_of_first_candidate(*words, "--algorithm", "auto"))

    def test_the_problem_furthest_from_its_limit_is_searched_first(self):
        words = (
            "tune",
            "--device",
            "host",
            "--type",
            "i32",
            "--shapes",
            "1000,9000,50000",
        )
        for shape in (1000, 9000, 50000):
            self.aktune(*QUICK, "--shape", shape)
        for shape, share in ((9000, 0.02), (50000, 0.01)):
            self.set_share("i32 add 1000", 0.8)
            self.set_share("i32 add 50000", 0.4)
            self.set_share(f"i32 add {shape}", share)
            self.assertEqual(self.bytes_of_first_candidate(*words), 8 * shape)

    def test_the_table_ends_with_the_gains(self):
        for shape in (1000, 9000, 50000):
            ending = self.aktune(*QUICK, "--shape", shape).stdout.splitlines()[-1]
            self.assertEqual(
                ending, "In this run: 0 of 1 problem is faster than untuned."
            )
        for label, gain in (("i32 add 1000", 2), ("i32 add 9000", 8)):
            self.sql(
                "UPDATE tunings SET default_algorithm = 'slow', visits = 5,"
                " default_seconds = ? * default_seconds WHERE label = ?",
                gain,
                label,
            )
        self.assertEqual(
            self.aktune("show").stdout.splitlines()[-1],
            "2 of 3 problems are faster than untuned, by 4.00x on average and by up to 8.00x.",
        )


if __name__ == "__main__":
    unittest.main()
