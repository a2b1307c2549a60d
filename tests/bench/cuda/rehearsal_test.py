"""The GPU bundle stands alone, and its script runs from end to end on the simulator."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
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

    def run_steps(self, *steps, options=("--rehearse", "--budget", "4"), **environment):
        done = subprocess.run(
            [self.bundle / "run", *options, self.results, *steps],
            env={**os.environ, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        return done, (self.results / "summary.txt").read_text().splitlines()

    def test_it_is_small_and_needs_only_the_c_library(self):
        self.assertLess(
            sum(file.stat().st_size for file in self.bundle.iterdir()), 20e6
        )
        for program in ("aktune", "akbench_cuda"):
            listing = subprocess.check_output(["ldd", self.bundle / program], text=True)
            for line in listing.splitlines():
                self.assertRegex(line, r"vdso|ld-linux|lib(c|m|dl|rt|pthread)\.so")

    def test_every_step_leaves_its_results_and_the_tuning_can_be_shipped(self):
        # Long enough to verify and time the default, also beside other tests.
        done, verdicts = self.run_steps(options=("--rehearse", "--budget", "20"))
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertNotIn("ptxsim finding", done.stdout)
        for job in ("doctor", "check-single_pass", "headline", "untuned", "tune-1"):
            self.assertIn(f"{job}: passed", verdicts)
        self.assertIn("ncu-2: skipped, for want of ncu and a real GPU", verdicts)

        with tarfile.open(self.results / "results.tar.gz") as archive:
            files = {
                Path(each.name).name: archive.extractfile(each).read()
                for each in archive
            }
        self.assertRegex(
            files["check-single_pass.txt"],
            b"passed +adopted stream.*\npassed +graph replay",
        )
        self.assertEqual(files["headline.txt"].count(b"speed / copy"), 5)
        self.assertIn(b"the same bits", files["headline.txt"])
        for row in (b"sum/bf16", b"transposed/both-1", b"recurrence/bf16-batch"):
            self.assertRegex(files["host.txt"], row + b" +speed / copy")
        self.assertIn(b"(tuned)", files["bench-sumf1.txt"])

        self.assertEqual(self.origin_when_shipping(None), "default")
        self.assertEqual(self.origin_when_shipping(files["shipped.json"]), "shipped")

        again, later_verdicts = self.run_steps("headline", "bench")
        self.assertEqual((again.returncode, later_verdicts), (0, verdicts))

    def origin_when_shipping(self, export):
        """Embeds the export as the build would, and links aktune with that in place of its own."""
        folder = Path(tempfile.mkdtemp(dir=self.bundle))
        if export:
            (folder / "gpu.json").write_bytes(export)
        files = ";".join(map(str, folder.glob("*.json")))
        embed = (
            f"-DOUTPUT={folder}/shipped.c",
            "-DSYMBOL=tunedb_shipped",
            f"-DBASE={folder}",
        )
        script = Path(__file__).resolve().parents[3] / "core/cmake/Embed.cmake"
        subprocess.run(["cmake", *embed, f"-DFILES={files}", "-P", script], check=True)
        main = next(BUILT.parent.glob("tuner/**/aktune.dir/cli/main.c.o"))
        archives = [
            BUILT.parent / name for name in ("libakscan_tuner.a", "libakscan.a")
        ]
        libraries = ("-llua5.4", "-lsqlite3", "-ljansson", "-lxxhash", "-lm")
        link = [
            "cc",
            folder / "shipped.c",
            main,
            *archives,
            *libraries,
            "-o",
            folder / "aktune",
        ]
        subprocess.run(link, check=True)
        problem = ("--device", "cuda:0", "--type", "f16", "--shape", "2^14", "--json")
        answer = subprocess.check_output([folder / "aktune", "explain", *problem])
        return json.loads(answer)["origin"]

    def test_a_failing_job_does_not_stop_the_next_and_is_tried_again(self):
        done, verdicts = self.run_steps("bench", PTXSIM_ARCH="none")
        self.assertEqual([line.split(": ")[1] for line in verdicts], ["FAILED"] * 4)
        self.assertEqual(done.returncode, 1)
        self.assertEqual(self.run_steps("bench")[0].returncode, 0)

    def test_the_real_profile_step_checks_every_algorithm_and_leaves_the_clocks_alone(
        self,
    ):
        """Stand-ins print what they are asked to do."""
        real = (self.bundle / "aktune").rename(self.bundle / "real")
        for name in ("aktune", "ncu", "compute-sanitizer"):
            script = (
                f'#!/bin/sh\n[ "$1" != variants ] || exec "{real}" "$@"\necho "$@"\n'
            )
            (self.bundle / name).write_text(script)
            (self.bundle / name).chmod(0o755)
        self.results.mkdir()
        (self.results / "headline.txt").write_text(
            "sum/f32 speed / copy >= 0.93 0.95\n single_pass block_size=128 (default)\n"
        )
        path = f"{self.bundle}:{os.environ['PATH']}"
        _, verdicts = self.run_steps("profile", options=(), PATH=path)
        self.assertIn("--clock-control none", (self.results / "ncu-1.txt").read_text())

        variants = Path(__file__).resolve().parents[3] / "templates/variants"
        not_for_gpus = {"partitioned", "bucket_sort", "lockstep", "copy"}
        expected = {file.stem for file in variants.glob("*.lua")} - not_for_gpus
        self.assertCountEqual(
            [line for line in verdicts if line.startswith("check-")],
            [f"check-{name}-large: passed" for name in expected],
        )

    def test_nvrtc_is_found_in_the_environment_of_python(self):
        packages = self.bundle / "dist-packages"
        (packages / "nvidia/cu13").mkdir(parents=True)
        (packages / "nvidia/cu13/lib").symlink_to(
            Path(os.environ["CUDA_HOME"], "lib64")
        )
        (self.bundle / "node").write_text(
            f'#!/bin/sh\nPYTHONPATH="{packages}" exec "{sys.executable}" "$@"\n'
        )
        (self.bundle / "node").chmod(0o755)
        (self.bundle / "akbench_cuda").write_text("#!/bin/sh\n")
        self.results.mkdir()
        checks = "check-single_pass: passed\ncheck-scan_scatter: passed\n"
        (self.results / "summary.txt").write_text(checks)
        self.run_steps(
            "headline", PYTHON=str(self.bundle / "node"), CUDA_HOME="/nonexistent"
        )
        self.assertIn(
            f"{self.results}/nvrtc/libnvrtc", (self.results / "doctor.txt").read_text()
        )

    def test_no_bundle_is_made_with_a_python_whose_wheel_serves_only_itself(self):
        old = self.bundle / "python3.11"
        old.write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -c "import sys; sys.version_info = (3, 11); $2"\n'
        )
        old.chmod(0o755)
        made = subprocess.run(
            [Path(__file__).with_name("make-bundle"), self.results, "--no-such-option"],
            env={**os.environ, "PYTHON": str(old)},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(made.returncode, 2)
        self.assertIn("3.12 or later", made.stderr)


unittest.main()
