"""The commands that only look: devices, doctor, explain, variants, emit and bench."""

import os
import unittest

from aktune_case import REPOSITORY, USAGE, AktuneCase

EXAMPLES = REPOSITORY / "docs/examples/variants"
HOMELESS = dict.fromkeys(
    ("HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "AK_TUNEDB", "AK_CACHE")
)


class Machine(AktuneCase):
    def findings(self, *arguments, **options):
        return {row["part"]: row for row in self.json("doctor", *arguments, **options)}

    def test_devices_become_tuned(self):
        def tuned():
            rows = self.json("devices", "--db", "t.db")
            self.assertTrue(all(row["name"] and row["backend"] for row in rows))
            return {row["id"]: row["tuned"] for row in rows}

        self.assertEqual((tuned()["host"], tuned()["opencl:0"]), (False, False))
        self.assertEqual(os.listdir(self.folder), [])
        problem = ("--device", "host", "--db", "t.db")
        self.aktune(*problem, "--types=i32", "--ops=add", "--shapes=99", "--budget=5")
        self.assertEqual((tuned()["host"], tuned()["opencl:0"]), (True, False))
        self.assertEqual(
            self.json("explain", *problem, "--shape=99")["origin"], "tuned"
        )
        self.assertEqual(self.findings("--db", "t.db")["database"]["status"], "ok")

    def test_without_an_opencl_platform(self):
        env = self.without_opencl()
        self.assertNotIn("opencl:0", self.aktune("devices", env=env).stdout)
        self.assertEqual(self.findings(env=env)["opencl"]["status"], "missing")
        self.assertRegex(self.findings(env=env)["opencl"]["finding"], "(?i)pocl")
        self.assertEqual(self.aktune("scan", "--values=1,2", env=env).stdout, "1 3\n")
        self.refused("OpenCL", "scan", "--values=1", "--device=opencl", env=env)
        self.assertIn("kernel", self.aktune("emit", "--target=opencl", env=env).stdout)

    def test_without_a_home(self):
        for device in ("host", "opencl:0"):
            result = self.aktune(
                "scan", "--values=1,2", "--device", device, env=HOMELESS
            )
            self.assertEqual((result.stdout, result.stderr), ("1 3\n", ""))
        self.assertIn("AK_TUNEDB", self.findings(env=HOMELESS)["database"]["finding"])
        self.assertEqual(os.listdir(self.folder), [])

    def test_doctor_names_what_is_broken(self):
        junk = self.folder / "junk"
        junk.write_text("not a database, nor a folder " * 9)
        env = {"AK_CACHE": junk / "a", "POCL_CACHE_DIR": junk / "b"}
        found = self.findings("--db", junk, "--variants", "absent", env=env)
        for part in ("database", "cache", "variants", "pocl"):
            self.assertEqual(found[part]["status"], "broken", part)
        self.assertIn("POCL_CACHE_DIR", found["pocl"]["finding"])
        self.assertIn("ld", self.findings(env={"PATH": self.folder})["pocl"]["finding"])


class Problems(AktuneCase):
    def test_explain_follows_the_device_and_the_algorithm(self):
        auto = self.json(
            "explain", "--shape=2", "--type=i64", env={"AK_DEVICE": "opencl"}
        )
        self.assertEqual((auto["device"], auto["origin"]), ("opencl:0", "default"))
        self.assertIn("single_pass", auto["why"])
        named = self.json("explain", "--device=host", "--algorithm=partitioned")
        self.assertEqual((named["device"], named["origin"]), ("host", "explicit"))

    def test_every_option_of_a_problem_reaches_the_kernels(self):
        options = (
            "--may-vary --algorithm=decoupled_lookback",
            *["--type=u64", "--op=max", "--exclusive", "--reverse", "--out-type=i64"],
            *["--acctype=f64", "--op-source=b", "--map=-x", "--store=-y", "--init=1"],
            *["--scale=2", "--segments=heads", "--segments=keys", "--segments=offsets"],
            *["--axis=0", "--axis=-1", "--operation=reduce", "--operation=findall"],
            "",
        )
        base = ("emit", "--target=cuda:sm_90", "--shape=300x500")
        sources = {self.aktune(*base, *words.split()).stdout for words in options}
        self.assertEqual(len(sources), len(options))

    def test_emit_says_what_it_cannot_do(self):
        self.refused("--target", "emit", "--device=host")
        self.refused("try .*cuda:sm_90.*opencl:intel", "emit", "--target=metal")
        self.refused(
            "--target cuda", "emit", "--device=host", "--resources", status=USAGE
        )

    def test_variants_lists_sorts_for_a_type_that_has_no_order(self):
        for device in ("host", "opencl:0"):
            rows = self.json("variants", "--device", device, "--type=c128")
            self.assertTrue({row["name"]: row for row in rows}["merge_sort"]["refusal"])

    def test_variants_lists_outside_ones_too(self):
        rows = self.json("variants", "--device=opencl:0", "--variants", EXAMPLES)
        refusals = {row["name"]: row["refusal"] for row in rows}
        self.assertIsNone(refusals["two_pass"])
        self.assertIn("forward progress", refusals["decoupled_lookback"])
        self.assertIn("block_size=", self.aktune("variants").stdout)
        self.refused("absent", "variants", "--variants", "absent")

    def test_bench_counts_the_bytes_read_and_written(self):
        base = ("bench", "--device=host", "--shape=100x50", "--budget=1ms", "--db=t.db")
        for options, size in {
            "": 8 * 5000,
            "--in-place": 8 * 5000,
            "--type=i8 --out-type=i64 --segments=heads": 10 * 5000,
            "--operation=reduce --axis=0": 4 * 5050,
        }.items():
            both = ("--algorithm=auto", "--algorithm=partitioned")
            rows = self.json(*base, *both, *options.split())
            self.assertEqual([row["origin"] for row in rows], ["default", "explicit"])
            for row in rows:
                self.assertAlmostEqual(row["gbps"] * row["seconds"] * 1e9, size, 3)
                self.assertGreater(row["copy_gbps"], 0)
        self.assertIn("of copy", self.aktune(*base, "--operation=findall").stdout)
        self.assertEqual(os.listdir(self.folder), [])


if __name__ == "__main__":
    unittest.main()
