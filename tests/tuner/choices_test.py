"""Which calls a stored choice serves, and generated kernels among the host's choices."""

import shutil
import struct
import unittest

from tuning_case import FIXTURES, SMALL, TuningCase


def floats(*shape, **layout):
    return {"type": "f32", "shape": shape, **layout}


def scan(*shape, axis, **layout):
    arrays = {"src": floats(*shape, **layout), "dst": floats(*shape)}
    return {"operation": "scan", "op": "add", "axes": [axis], **arrays}


def recurrence(factor):
    arrays = {"src": floats(999), "dst": floats(999), "extra": [factor]}
    return {"operation": "recurrence", **arrays}


class Forms(TuningCase):
    def origins(self, *calls):
        answers = self.json("explain", *self.workload(*calls))
        return [answer["result"]["origin"] for answer in answers]

    def test_calls_that_run_differently_do_not_share_a_choice(self):
        for tuned, alike, other in [
            (scan(99, 60, axis=1), scan(70, 60, axis=1), scan(99, 61, axis=1)),
            (scan(999, 3, axis=0), scan(700, 3, axis=0), scan(999, 4, axis=0)),
            (scan(99, 5, 3, axis=1), scan(90, 5, 3, axis=1), scan(99, 5, 4, axis=1)),
            (
                scan(200, 200, axis=1),
                scan(201, 201, axis=1),
                scan(200, 200, axis=1, strides=[4, 800]),
            ),
            (recurrence(floats()), recurrence(floats()), recurrence(floats(999))),
        ]:
            for first, second in ((tuned, other), (other, tuned)):
                self.database.unlink(missing_ok=True)
                self.aktune("tune", *self.workload(first), "--budget", "1ms")
                self.assertEqual(self.origins(first, second), ["tuned", "default"])
                self.assertEqual(self.origins(alike) == ["tuned"], first is tuned)

    def test_a_sort_of_short_rows_serves_lengths_nearby(self):
        sort = ("--device", "host", "--operation", "sort", "--type", "f32", "--axis", 1)
        self.aktune("tune", *sort, "--shape", "64x16", "--budget", "1ms")
        self.assertEqual(
            self.json("explain", *sort, "--shape", "64x20")["origin"], "tuned"
        )

    def test_a_release_stored_no_form_and_its_choice_still_serves_its_call(self):
        self.aktune("tune", *SMALL, "--budget", "1ms")
        (host,) = self.sql("SELECT name, compute_units FROM devices")
        shutil.copy(FIXTURES / "database-1.db", self.database)
        self.sql(
            "UPDATE devices SET name = ?, compute_units = ? WHERE backend = 'host'",
            *host,
        )
        self.sql(
            "UPDATE tunings SET default_algorithm = (SELECT algorithm FROM choices"
            " WHERE tuning = tunings.id AND place = 1)"
        )
        measured, nearby = scan(8, 100, axis=1), scan(8, 101, axis=1)
        self.assertEqual(self.origins(measured, nearby), ["tuned", "tuned"])

        self.aktune("tune", *SMALL, "--budget", "1ms")
        self.assertEqual(self.origins(measured, nearby), ["tuned", "default"])
        shown = [row["problem"] for row in self.json("show")]
        self.assertEqual(shown.count("f32 add 8x100 axis 1"), 1)


ROWS = ("--device", "host", "--type", "f32", "--shape", "2x3", "--axis", 1)


class GeneratedKernels(TuningCase):
    def setUp(self):
        super().setUp()
        self.variables |= {"CC": None, "AK_CACHE": self.folder / "cache"}

    def make_a_kernel_the_winner(self):
        """Which is faster depends on the machine, so the places are swapped by hand."""
        (row,) = self.json(
            "tune", *ROWS, "--algorithm", "slice_scan", "--budget", "60s"
        )
        self.assertEqual((row["device"], row["failed"]), ("host", 0))
        self.sql("UPDATE choices SET place = place + 10 WHERE algorithm LIKE 'part%'")
        return self.sql("SELECT algorithm FROM choices ORDER BY place")[0][0]

    def test_auto_runs_one_if_there_is_a_compiler_and_never_on_opencl(self):
        winner = self.make_a_kernel_the_winner()
        self.assertRegex(winner, "^slice_scan .*block_size=1 ")
        tried = self.sql("SELECT algorithm FROM measurements")
        self.assertFalse([each for (each,) in tried if "block_size=16" in each])

        choice = self.json("explain", *ROWS)
        self.assertEqual((choice["origin"], choice["algorithm"]), ("tuned", winner))
        self.assertIn("as cc:0, compiled by", choice["why"])
        named = self.json("explain", *ROWS, "--algorithm", "slice_scan")
        self.assertIn("tuned on this device", named["why"])

        def expect_right_sums(**options):
            words = ("scan", *ROWS, "--values", "1,2,3,4,5,6", "-o", "sums.npy")
            self.aktune(*words, **options)
            data = (self.folder / "sums.npy").read_bytes()[-24:]
            self.assertEqual(struct.unpack("6f", data), (1, 3, 6, 4, 9, 15))

        expect_right_sums()
        for compiler in ("absent", "false"):
            choice = self.json("explain", *ROWS, env={"CC": compiler})
            self.assertRegex(choice["algorithm"], "^partitioned")
            self.assertIn('Ruled out "slice_scan', choice["why"])
            self.assertNotIn("It runs", choice["why"])
            expect_right_sums(env={"CC": compiler})

        other = self.json("explain", *ROWS, "--type", "i32")
        self.assertRegex(other["algorithm"], "^partitioned")

    def test_none_is_timed_without_a_compiler_that_works(self):
        self.variables["CC"] = "false"
        (row,) = self.json("tune", *ROWS, "--algorithm", "slice_scan")
        self.assertEqual((row["timed"], row["failed"]), (1, 0))


if __name__ == "__main__":
    unittest.main()
