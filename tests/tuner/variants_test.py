"""Variants written for the first release still run on $DEVICE, and so do those that use more."""

import os
import unittest

from aktune_case import REPOSITORY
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


class Additions(TuningCase):
    def where(self, folder):
        return ("--device", os.environ["DEVICE"], "--variants", folder)

    def test_atomics_signals_shuffles_and_print(self):
        where = self.where(FIXTURES.parent / "variants")
        for element in ("i16", "f64"):
            problem = ("--type", element, "--shape", "100", "--budget", "1ms")
            result = self.aktune("bench", *where, *problem, "--algorithm", "lanes")
            self.assertRegex(result.stderr, r"building for\t[28]\tnil\n")

    def test_the_example_in_one_pass_is_right_on_every_run(self):
        where = self.where(REPOSITORY / "docs/examples/variants")
        algorithm = "one_pass block_size=4 items_per_thread=16"
        for features in (["--in-place"], ["--segments", "heads", "--exclusive"]):
            problem = ("--shape", "5003", "--budget", "1ms", *features)
            twice = ("--algorithm", algorithm) * 2
            self.assertEqual(len(self.json("bench", *where, *problem, *twice)), 2)

    def test_an_error_in_kernel_text_names_its_file_and_line(self):
        text = (REPOSITORY / "docs/examples/variants/two_pass.lua").read_text()
        for right in (
            "ak_block_scan(sums, count)",
            "prefix = totals",
            "spans - ak_group",
        ):
            line = text[: text.index(right)].count("\n") + 1
            broken = text.replace(right, right + " oops ").replace("\n", "\r\n")
            (self.folder / "broken.lua").write_bytes(broken.encode())
            words = ("bench", *self.where("."), "--shape", "9", "--algorithm", "broken")
            errors = self.aktune(*words, status=1).stderr
            self.assertRegex(errors, rf"broken\.lua[:(]{line}\b")

    def test_files_that_are_not_taken_are_named(self):
        (self.folder / "my-scan.lua").write_text("return {}")
        listing = self.aktune("variants", *self.where("."))
        self.assertIn("my-scan.lua is passed over", listing.stderr)
        self.refused("give the folder", "variants", *self.where("my-scan.lua"))

    def test_a_variant_sees_the_operator_and_the_types(self):
        text = (REPOSITORY / "docs/examples/variants/two_pass.lua").read_text()
        names = "p.op, p.src.name, p.dst.name, tostring(p.acc.name)"
        reject = f'reject = function(p) return table.concat({{ {names} }}, " ") end,'
        (self.folder / "picky.lua").write_text(
            text.replace("  build =", reject + " build =")
        )
        for problem, seen in (
            ("--type f16 --op max --out-type f64", "max f16 f64 f64"),
            ("--type i32 --segments heads", "add i32 i32 nil"),
            ("--type bf16 --operation recurrence", "recurrence bf16 bf16 nil"),
            ("--type u8 --op-source a^b", "custom u8 u8 u8"),
        ):
            listed = self.json("variants", *self.where("."), *problem.split())
            self.assertEqual(listed[-1]["refusal"], seen)


class Copies(TuningCase):
    where = ("--device", os.environ["DEVICE"], "--variants", ".")

    def source(self, name, *problem):
        emitted = self.json("emit", *self.where, *problem, "--algorithm", name)
        return emitted["source"]

    def test_each_copy_makes_the_very_kernels_of_its_original(self):
        rows, sort = "--shape 999x999 --axis 1", "--operation sort --shape 1000"
        for name, problem in {
            "single_pass": "--type f32",
            "scan_prefixes": "",
            "slice_scan": rows,
            "block_reduce": rows + " --operation reduce",
            "scan_scatter": "--operation findall",
            "radix_sort": sort,
            "merge_sort": sort,
        }.items():
            self.aktune("variants", *self.where, "--copy", name)
            self.assertEqual(
                self.source("my_" + name, *problem.split()),
                self.source(name, *problem.split()),
            )

    def test_an_edited_copy_runs_and_is_never_overwritten(self):
        self.aktune("variants", *self.where, "--copy", "single_pass")
        copy = self.folder / "my_single_pass.lua"
        copy.write_text(
            copy.read_text().replace('name = "single_pass"', 'name = "mine"')
        )
        problem = ("--type", "i32", "--shape", "70000")
        self.assertIn("akscan_mine", self.source("my_single_pass", *problem))
        self.refused("exists already", "variants", *self.where, "--copy", "single_pass")
        name = ("--algorithm", "my_single_pass")
        self.aktune("bench", *self.where, *problem, *name, "--budget", "1ms")

    def test_a_copy_for_other_layers_is_refused(self):
        self.aktune("variants", *self.where, "--copy", "scan_prefixes")
        copy = self.folder / "my_scan_prefixes.lua"
        copy.write_text(copy.read_text().replace('layers("', 'layers("0'))
        words = ("emit", *self.where, "--algorithm", "my_scan_prefixes")
        self.refused("my_scan_prefixes.lua:3: akscan's layers have changed", *words)

    def test_only_built_in_kernels_are_copied(self):
        for cause, name in (("no kernels", "partitioned"), ("no algorithm", "nothing")):
            self.refused(cause, "variants", *self.where, "--copy", name, status=2)
        self.refused("needs a folder", "variants", "--copy", "single_pass", status=2)


if __name__ == "__main__":
    unittest.main()
