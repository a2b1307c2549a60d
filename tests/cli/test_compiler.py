"""Source text on host arrays: who runs it, and what is kept of it."""

import os
import subprocess
import unittest

from aktune_case import AKTUNE, AktuneCase

SQUARES = ("scan", "--device=host", "--values=1,2,3", "--map=x * x", "--acctype=i64")


class Compiler(AktuneCase):
    def why(self, *arguments, **options):
        problem = ("--device=host", "--shape=99", "--map=x")
        return self.json("explain", *problem, *arguments, **options)["why"]

    def assert_sums_squares(self, **env):
        self.assertEqual(self.aktune(*SQUARES, env=env).stdout, "1 5 14\n")

    def counting_compiler(self):
        """Gives the environment for one that notes each of its runs, and a way to count them."""
        script = self.folder / "counting-cc"
        script.write_text('#!/bin/sh\necho >> runs\nexec cc "$@"\n')
        script.chmod(0o755)
        (self.folder / "runs").touch()
        env = {"CC": "./counting-cc", "AK_CACHE": self.folder / "cache"}
        return env, lambda: len((self.folder / "runs").read_text())

    def test_the_compiler_comes_first_and_opencl_takes_what_it_cannot(self):
        self.assertIn("as cc:0", self.why())
        self.assertIn("as cc:0", self.why("--algorithm=single_pass"))
        self.assertIn("on OpenCL", self.why("--algorithm=single_pass block_size=8"))
        self.assertIn("on OpenCL", self.why("--algorithm=scan_prefixes"))
        self.assertIn("only OpenCL C has", self.why("--store=((int2)(y, 0)).x"))
        for broken in ("/nonexistent", "false", "cc --no-such-option"):
            self.assertRegex(self.why(env={"CC": broken}), "(?s)on OpenCL.*ruled out")

    def test_with_neither_both_remedies_are_named(self):
        env = {"CC": "/nonexistent", **self.without_opencl()}
        self.refused("(?is)gcc or clang.*pocl", *SQUARES, env=env)
        findings = {row["part"]: row["status"] for row in self.json("doctor", env=env)}
        self.assertEqual((findings["cc"], findings["text"]), ("missing", "missing"))

    def test_no_shell_reads_the_command(self):
        self.assert_sums_squares(CC="cc -DUNUSED=;>injected", **self.without_opencl())
        self.assertFalse((self.folder / "injected").exists())

    def test_nothing_is_left_behind(self):
        (self.folder / "tmp").mkdir()
        self.assert_sums_squares(TMPDIR=self.folder / "tmp")
        self.aktune(
            *SQUARES, "--store=y +", status=1, env={"TMPDIR": self.folder / "tmp"}
        )
        self.assertEqual(os.listdir(self.folder / "tmp"), [])

    def test_a_kernel_is_compiled_once_for_each_compiler(self):
        env, runs = self.counting_compiler()
        self.assert_sums_squares(**env)
        self.assert_sums_squares(**env)
        self.assertEqual(runs(), 1)
        self.assert_sums_squares(**{**env, "CC": "./counting-cc -O1"})
        self.assertEqual(runs(), 2)

    def test_nothing_is_loaded_that_another_user_could_have_written(self):
        env, runs = self.counting_compiler()
        self.assert_sums_squares(**env)
        (entry,) = env["AK_CACHE"].iterdir()
        for count, path in enumerate((entry, env["AK_CACHE"]), 2):
            path.chmod(path.stat().st_mode | 0o002)
            self.assert_sums_squares(**env)
            self.assertEqual(runs(), count)
        findings = {row["part"]: row["finding"] for row in self.json("doctor", env=env)}
        self.assertIn("another user", findings["cache"])

    def test_writers_may_race(self):
        env = self.environment({"AK_CACHE": self.folder / "cache"})
        racers = [
            subprocess.Popen(
                [AKTUNE, *SQUARES], env=env, stdout=subprocess.PIPE, text=True
            )
            for _ in range(4)
        ]
        self.assertEqual({racer.communicate()[0] for racer in racers}, {"1 5 14\n"})
        self.assertEqual(len(os.listdir(self.folder / "cache")), 1)

    def test_a_host_problem_with_text_is_tuned_where_it_runs(self):
        record = {"AK_RECORD": self.folder / "calls.json"}
        self.aktune(*SQUARES, env=record)
        tune = ("tune", "--workload=calls.json", "--budget=8", "--db=t.db")
        for device in ((), ("--device=host",)):
            self.assertEqual(
                [row["device"] for row in self.json(*tune, *device)], ["cc:0"]
            )


if __name__ == "__main__":
    unittest.main()
