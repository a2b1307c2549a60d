"""The GPU bundle stands alone, and its script runs from end to end on the simulator."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILT = Path(sys.argv.pop(1))


class Rehearsal(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.bundle = Path(shutil.copytree(BUILT, Path(scratch.name, "the bundle")))
        self.results = Path(scratch.name, "résultats 1")

    def run_steps(self, *steps, **environment):
        done = subprocess.run(
            [self.bundle / "run", "--rehearse", "--budget", "4", self.results, *steps],
            env={**os.environ, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        lines = (self.results / "summary.txt").read_text().splitlines()
        return done, [line.rsplit(" (", 1)[0] for line in lines]

    def test_it_is_small_and_needs_only_the_c_library(self):
        self.assertLess(
            sum(file.stat().st_size for file in self.bundle.iterdir()), 20e6
        )
        for program in ("aktune", "akbench_cuda"):
            listing = subprocess.check_output(["ldd", self.bundle / program], text=True)
            for line in listing.splitlines():
                self.assertRegex(line, r"vdso|ld-linux|lib(c|m|dl|rt|pthread)\.so")

    def test_every_step_leaves_its_results(self):
        done, verdicts = self.run_steps()
        passed = [
            f"{step}: passed" for step in ("doctor", "check", "tune", "bench", "export")
        ]
        self.assertEqual(
            verdicts, [*passed[:2], "sanitize: skipped", *passed[2:]], done.stdout
        )
        self.assertEqual(done.returncode, 0)
        self.assertNotIn("ptxsim finding", done.stdout)
        checks = (self.results / "check-single_pass.txt").read_text()
        self.assertRegex(checks, "passed +adopted stream.*\npassed +graph replay")
        table = (self.results / "table.txt").read_text()
        self.assertEqual(table.count("speed / copy"), 4)
        self.assertIn("(tuned)", table)
        self.assertIn(
            "simulator",
            json.dumps(json.loads((self.results / "tuning.json").read_text())),
        )

    def test_a_failing_step_does_not_stop_the_next(self):
        done, verdicts = self.run_steps("bench", "sanitize", PTXSIM_ARCH="none")
        self.assertEqual(verdicts, ["bench: FAILED", "sanitize: skipped"])
        self.assertEqual(done.returncode, 1)


unittest.main()
