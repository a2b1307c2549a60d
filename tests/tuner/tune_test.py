"""aktune tune and show from end to end, on the host."""

import math
import os
import pty
import signal
import subprocess
import time
import unittest

from aktune_case import AktuneCase
from tuning_case import SMALL, TuningCase


class Tuning(TuningCase):
    def test_auto_takes_the_winner(self):
        self.assertEqual(self.json("explain", *SMALL)["origin"], "default")
        (row,) = self.json("tune", *SMALL, "--budget", "1s")
        choice = self.json("explain", *SMALL)
        self.assertEqual(
            (choice["origin"], choice["algorithm"]), ("tuned", row["algorithm"])
        )
        self.assertEqual(row["problem"], "i32 add 1000")
        self.assertAlmostEqual(row["gbps"], 8000 / row["seconds"] / 1e9)
        self.assertGreaterEqual(row["gain"], 1)
        self.assertIn(row["problem"], self.aktune("show").stdout)

    def test_a_choice_serves_only_sizes_and_work_like_its_own(self):
        def origin(*words):
            return self.json("explain", *SMALL, *words)["origin"]

        self.aktune("tune", *SMALL, "--budget", "1ms")
        for words in (["--shape", 300], ["--shape", 2048], ["--type", "f32"]):
            self.assertEqual(origin(*words), "tuned", words)
        for words in (
            ["--shape", 256],
            ["--shape", "2^26"],
            ["--type", "i64"],
            ["--type", "f32", "--op", "logaddexp"],
            ["--segments", "keys"],
        ):
            self.assertEqual(origin(*words), "default", words)
        self.sql("UPDATE problems SET length_class = 26")
        self.assertEqual(origin("--shape", "2^31"), "tuned")

        rows = ("--axis", "1", "--shape")
        self.aktune("tune", *SMALL, *rows, "64x512", "--budget", "1ms")
        self.assertEqual(origin(*rows, "100x200"), "tuned")
        self.assertEqual(origin(*rows, "500x200"), "default")

    def test_a_busy_machine_is_noticed_and_decides_nothing(self):
        for _ in range(2 * len(os.sched_getaffinity(0))):
            hog = subprocess.Popen(["sh", "-c", "while :; do :; done"])
            self.addCleanup(hog.wait)
            self.addCleanup(hog.kill)
        result = AktuneCase.aktune(self, "tune", *SMALL, "--budget", "2s")
        self.assertRegex(
            result.stderr, r"\d+ of the timings had to be discarded .* --allow-busy"
        )
        self.assertIn("the default, so far", result.stdout)

    def test_a_choice_of_the_first_release_serves_until_the_next_run_drops_it(self):
        large = (*SMALL, "--shape", "2^18")
        poor = "partitioned stream_bytes=0 thread_bytes=0 tile_bytes=64"
        self.aktune("tune", *large, "--budget", "1ms")
        self.sql("UPDATE choices SET algorithm = ?", poor)
        for column in ("visits", "gain_low", "gain_high", "seal"):
            self.sql(f"ALTER TABLE tunings DROP COLUMN {column}")
        self.sql("PRAGMA user_version = 1")
        self.assertEqual(
            self.json("explain", *large)["algorithm"],
            poor.replace("partitioned", "partitioned strategy=along"),
        )
        self.assertIn("(unconfirmed)", self.aktune("show").stdout)
        self.assertEqual(self.sql("PRAGMA user_version"), [(1,)])

        rows = self.json("tune", *SMALL, "--budget", "2s")
        self.assertEqual(
            [row["problem"] for row in rows], ["i32 add 1000", "i32 add 2^18"]
        )
        self.assertEqual(rows[1]["outcome"], "default")
        self.assertIn("Nothing has beaten it", self.json("explain", *large)["why"])

    def test_lists_give_every_combination_that_makes_sense(self):
        lists = [
            "--types",
            "u8,f32",
            "--ops",
            "xor,max",
            "--shapes",
            "20x30",
            "--axis",
            "-1",
        ]
        rows = self.json("tune", "--device", "host", *lists)
        self.assertEqual(
            [row["problem"] for row in rows],
            ["u8 xor 20x30 axis 1", "u8 max 20x30 axis 1", "f32 max 20x30 axis 1"],
        )

    def test_a_finished_problem_is_not_measured_again_unless_fresh(self):
        (first,) = self.json("tune", *SMALL, "--exhaustive")
        settings = [
            row[0].split() for row in self.sql("SELECT algorithm FROM measurements")
        ]
        combinations = math.prod(
            len(set(values)) for values in zip(*settings, strict=True)
        )
        self.assertEqual(first["timed"], combinations)
        self.assertGreater(combinations, 10)

        measurements = self.sql("SELECT * FROM measurements")
        (second,) = self.json("tune", *SMALL, "--exhaustive")
        self.assertEqual(
            (second["timed"], second["algorithm"]), (0, first["algorithm"])
        )
        self.assertEqual(self.sql("SELECT * FROM measurements"), measurements)
        self.assertGreater(
            self.json("tune", *SMALL, "--fresh", "--budget", "0.3s")[0]["timed"], 0
        )

    def test_a_choice_for_other_kernels_is_stale_but_serves_until_it_is_tuned_again(
        self,
    ):
        self.aktune("tune", *SMALL, "--budget", "0.5s")
        self.assertIs(self.json("show")[0]["stale"], False)
        self.sql("UPDATE choices SET source_hash = 'older'")
        self.sql("UPDATE measurements SET source_hash = 'older'")
        older = self.sql("SELECT * FROM measurements")
        self.assertIn("(stale)", self.aktune("show").stdout)
        self.assertEqual(self.json("explain", *SMALL)["origin"], "tuned")

        self.assertGreater(self.json("tune", *SMALL, "--budget", "1s")[0]["timed"], 0)
        self.assertIs(self.json("show")[0]["stale"], False)
        self.assertEqual(
            self.sql("SELECT * FROM measurements WHERE source_hash = 'older'"), older
        )

    def test_the_smallest_budget_still_gives_a_choice(self):
        (row,) = self.json("tune", *SMALL, "--budget", "1ms")
        self.assertEqual(
            (row["timed"], row["algorithm"]), (1, row["default_algorithm"])
        )
        self.assertEqual(row["outcome"], "unsettled")

    def test_names_ignore_letter_case_and_auto_is_every_algorithm(self):
        for name in ("auto", "Parti_Tioned"):
            words = ("--device", "HOST", "--algorithm", name, "--exhaustive", "--fresh")
            (row,) = self.json("tune", *SMALL, *words)
            self.assertEqual(row["device"], "host")
            self.assertGreater(row["timed"], 10)

    def test_mistakes_are_named_and_make_no_database(self):
        for cause, *words in [
            ("i33", "--types", "i32,i33"),
            ("soon", "--budget", "soon"),
            ("--types and --type", "--types", "i32", "--type", "i32"),
            ("--workload", "--workload", "calls.json", "--shapes", "10"),
            ("partitioned", "--algorithm", "partitoned"),
            ("bare name", "--algorithm", "partitioned tile_bytes=4096"),
        ]:
            self.refused(cause, "tune", "--device", "host", *words, status=2)
        self.refused(
            "nothing to tune", "--device", "host", "--types", "f32", "--ops", "xor"
        )
        self.refused("nothing to tune", "--device", "host", "--shapes", "0,3x0")
        self.refused("nowhere", "tune", *SMALL, "--variants", "nowhere")
        self.assertFalse(self.database.exists())

    def test_progress_is_drawn_on_a_terminal_only(self):
        self.assertNotIn("\033", self.aktune("tune", *SMALL, "--budget", "1ms").stderr)
        self.variables["TERM"] = "xterm"
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.start("tune", *SMALL, "--exhaustive", "--budget", "90s", stderr=terminal)
        os.close(terminal)
        shown = b""
        while b"GB/s" not in shown:
            shown += os.read(screen, 4096)
        self.assertRegex(
            shown.decode(), r"\[[# ]+\] \d:\d\d left  host i32 add 1000  [\d.]+ GB/s"
        )


class Stopping(TuningCase):
    def searched(self):
        return self.sql(
            "SELECT algorithm FROM measurements WHERE stage = 'search' ORDER BY id"
        )

    def stop_at_the_fifth_candidate(self, signal_number):
        self.aktune("tune", *SMALL, "--budget", "1ms")
        self.sql("DELETE FROM choices")
        self.sql("DELETE FROM tunings")
        tuner = self.start("tune", *SMALL, "--exhaustive")
        while len(self.searched()) < 4:
            self.assertIsNone(tuner.poll())
            time.sleep(0.005)
        status = self.stop(tuner, signal_number)

        kept = self.searched()
        self.assertGreaterEqual(len(kept), 4)
        self.assertEqual(
            self.sql("SELECT * FROM measurements WHERE status <> 'ok'"), []
        )
        (row,) = self.json("tune", *SMALL, "--exhaustive")
        after = self.searched()
        self.assertGreater(row["timed"], 0)
        self.assertEqual(after[: len(kept)], kept)
        self.assertEqual(len(set(after)), len(after), "a candidate was measured twice")
        return status

    def test_kill_9_keeps_what_was_measured_and_the_next_run_goes_on(self):
        self.assertEqual(
            self.stop_at_the_fifth_candidate(signal.SIGKILL), -signal.SIGKILL
        )

    def test_ctrl_c_does_the_same_and_blames_no_candidate(self):
        self.assertEqual(self.stop_at_the_fifth_candidate(signal.SIGINT), 130)


if __name__ == "__main__":
    unittest.main()
