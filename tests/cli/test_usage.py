"""The command line itself: help, mistakes and exit statuses."""

import math
import os
import shlex
import signal
import subprocess
import unittest

from aktune_case import AKTUNE, FAILED, INTERRUPTED, USAGE, AktuneCase


class Usage(AktuneCase):
    def test_every_command_has_help_with_an_example_that_parses(self):
        self.assertGreaterEqual(len(self.commands()), 12)
        for command in self.commands():
            with self.subTest(command):
                text = self.aktune(command, "--help").stdout
                self.assertEqual(text, self.aktune("help", command).stdout)
                example = shlex.split(text.split("Example:\n")[1].splitlines()[0])
                self.assertEqual(example[0], "aktune")
                self.aktune(*example[1:], "--help")

    def test_a_mistyped_name_gets_the_right_ones(self):
        self.refused(r"(?s)'scna'.*scan", "scna", status=USAGE)
        for pattern, *words in (
            (r"(?s)--exclusve.*--exclusive", "--exclusve"),
            (r"(?s)--excl;.*--exclusive", "--excl"),
            (r"(?s)--csv;", "--csv"),
            (r"'i33'.* i32 .* c128", "--type", "i33"),
            (r"'mean'.* add .* logaddexp", "--op", "mean"),
            (r"'descending'.*--operation sort", "--op", "descending"),
            (r"'filter'.* reduce", "--operation", "filter"),
        ):
            self.refused(pattern, "explain", *words, status=USAGE)
        self.refused(r"scan_prefixes", "explain", "--algorithm", "scan_prefix")
        self.refused(r"opncl.*host", "explain", "--device", "opncl")

    def test_a_failure_is_told_without_a_place_in_a_script(self):
        for words in (
            ("import", "absent.json"),
            ("show", "--device=absent"),
            ("tune", "--device=host", "--shape=4", "--db="),
        ):
            self.refused(r"^aktune: (absent.json:|there is no|no database)", *words)

    def test_names_ignore_case_and_take_numpy_spellings(self):
        plain = self.json("emit", "--target", "opencl", "--type", "f32", "--op", "max")
        fancy = self.json(
            *("Emit", "--target=opencl", "--type", "Float32", "--op", "MAX"),
            *("--algorithm", "ScanPrefixes"),
        )
        self.assertEqual(plain["source"], fancy["source"])

    def test_operators_go_by_other_libraries_names_too(self):
        for names, expected in (
            ("sum cumsum plus +", [6, 9, 21]),
            ("prod cumprod Product multiply *", [6, 18, 216]),
            ("minimum cummin", [6, 3, 3]),
            ("maximum cummax", [6, 6, 12]),
            ("bitwise_and", [6, 2, 0]),
            ("bitwise_or", [6, 7, 15]),
            ("bitwise_xor", [6, 5, 9]),
        ):
            for name in names.split():
                result = self.json(
                    "scan", "--device=host", "--values=6,3,12", "--op", name
                )
                self.assertEqual(result["values"], expected, name)
        for name in ("logsumexp", "logcumsumexp"):
            result = self.json("scan", "--device=host", "--values=0.0,0", "--op", name)
            self.assertAlmostEqual(result["values"][1], math.log(2))

    def test_sizes_may_be_written_as_people_write_them(self):
        for text, count in (
            ("2k", 2000),
            ("1.5K", 1500),
            ("0.002M", 2000),
            ("0.000003G", 3000),
            ("2Ki", 2048),
            ("0.5kix3", 1536),
            ("1e3", 1000),
            ("2.5e3", 2500),
            ("2**10", 1024),
            ("1_200", 1200),
        ):
            ones = ",".join("1" * count)
            result = self.json(
                "scan", "--device=host", "--values", ones, "--shape", text
            )
            self.assertEqual(result["values"][-1], count, text)
        self.aktune("explain", "--device=host", "--shape", "20M")

    def test_bad_values_are_wrong_usage(self):
        for shape in (
            "",
            "x",
            "3x",
            "-1",
            "1.5",
            "2^",
            "4,4",
            "1 2",
            "M",
            "1e",
            "1e-3",
            "20MB",
            "1.0001k",
            "1_",
        ):
            self.refused("is not a shape", "explain", "--shape", shape, status=USAGE)
        for shape in ("2^64", "9" * 30, "2^30x2^30", "0x2^40x2^40", "1e30", "1Gx1G"):
            self.refused("too large", "explain", "--shape", shape, status=USAGE)
        self.refused("8 axes", "explain", "--shape", "x".join("2" * 9), status=USAGE)
        for budget in ("", "0", "-1s", "nan", "inf", "1d", "s"):
            self.refused("duration", "bench", "--budget", budget, status=USAGE)
        self.refused("--axis", "explain", "--axis", "-2", status=USAGE)
        self.refused("needs a value", "explain", "--type", status=USAGE)
        self.refused("unexpected 'x'", "explain", "x", status=USAGE)
        self.refused(
            "together", "explain", "--op", "add", "--op-source", "a", status=USAGE
        )
        self.refused(
            "--in-place", "explain", "--in-place", "--out-type", "i64", status=USAGE
        )

    def test_an_interruption_has_its_own_status(self):
        pipe = self.folder / "in.npy"
        os.mkfifo(pipe)
        with (
            subprocess.Popen(
                [AKTUNE, "scan", pipe, "--json"],
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
            ) as process,
            open(pipe, "wb"),
        ):
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), INTERRUPTED)

    def test_a_full_standard_output_is_a_failure(self):
        with open("/dev/full", "w") as full:
            result = subprocess.run(
                [AKTUNE, "--version"], stdout=full, stderr=subprocess.PIPE, check=False
            )
        self.assertEqual(result.returncode, FAILED)
        self.assertIn(b"No space", result.stderr)


if __name__ == "__main__":
    unittest.main()
