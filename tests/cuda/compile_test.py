"""What NVRTC, the assembler and nvcc make of the kernels. No kernel is run.

usage: compile_test.py AKTUNE NVCC SAMPLES [unittest options]
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

AKTUNE, NVCC, SAMPLES = sys.argv[1], sys.argv[2], int(sys.argv[3])
del sys.argv[1:4]

ARCHITECTURES = ["sm_75", "sm_80", "sm_90", "sm_100"]
WHOLE = ["--shape", "2^28"]
ROWS = ["--shape", "4096x65536", "--axis", "1"]
COLUMNS = ["--shape", "65536x4096", "--axis", "0"]
TILED = [
    ("scan_prefixes", WHOLE),
    ("decoupled_lookback", WHOLE),
    ("single_pass", WHOLE),
    ("slice_scan", ROWS),
]
OTHERS = [
    ("slice_scan", COLUMNS),
    ("block_reduce", [*ROWS, "--operation", "reduce"]),
    ("scan_scatter", [*WHOLE, "--operation", "findall"]),
    ("group_tables", [*WHOLE, "--operation", "reduce", "--segments", "groups"]),
]
SCAN_FEATURES = [
    [],
    ["--exclusive"],
    ["--reverse"],
    ["--segments", "heads"],
    ["--segments", "keys", "--exclusive"],
    ["--out-type", "f64"],
]


def aktune(*arguments):
    return subprocess.run(
        [AKTUNE, *arguments], capture_output=True, text=True, check=False
    )


def emit(architecture, algorithm, problem, *more):
    return aktune(
        "emit",
        "--target",
        f"cuda:{architecture}",
        "--algorithm",
        algorithm,
        *problem,
        *more,
    )


def random_algorithm(dice, name, problem):
    """Any point of the space that the tuner searches on the simulated sm_90."""
    variants = json.loads(
        aktune("variants", "--json", "--device", "cuda", *problem).stdout
    )
    params = next(variant for variant in variants if variant["name"] == name)["params"]
    return " ".join(
        [name, *(f"{each['name']}={dice.choice(each['try'])}" for each in params)]
    )


def is_refusal(done):
    """Whether settings were declined by name. A crash or a mistake in Lua is no refusal."""
    return (
        done.returncode in (1, 2)
        and re.search(r"\w=\w", done.stderr)
        and ".lua:" not in done.stderr
    )


def in_turn(values, index):
    return values[index % len(values)]


class Compilation(unittest.TestCase):
    def succeeded(self, done):
        self.assertEqual(done.returncode, 0, f"{done.args}\n{done.stderr}")
        return done.stdout

    def test_defaults_spill_nothing(self):
        for row, architecture in enumerate(ARCHITECTURES):
            for column, (name, problem) in enumerate(TILED + [in_turn(OTHERS, row)]):
                element = in_turn(["f32", "i8", "f64", "f16"], row + column)
                with self.subTest(
                    architecture=architecture, algorithm=name, type=element
                ):
                    done = emit(
                        architecture, name, problem, "--type", element, "--resources"
                    )
                    report = self.succeeded(done)
                    self.assertIn(f"for '{architecture}'", report)
                    sizes = re.findall(r"(\d+) bytes (?:spill|stack)", report)
                    self.assertEqual(set(sizes), {"0"})

    def test_two_blocks_of_the_radix_sort_fit_a_multiprocessor(self):
        problem = [*WHOLE, "--operation", "sort", "--type", "u32", "--resources"]
        report = self.succeeded(emit("sm_90", "radix_sort", problem))
        self.assertEqual(set(re.findall(r"(\d+) bytes spill", report)), {"0"})
        self.assertLessEqual(max(map(int, re.findall(r"(\d+) registers", report))), 64)

    def test_emitted_source_compiles_under_nvcc_and_moves_16_bytes_at_a_time(self):
        for index, (name, problem) in enumerate(TILED):
            element = in_turn(["i32", "f64", "i8", "f32"], index)
            with self.subTest(algorithm=name), tempfile.TemporaryDirectory() as folder:
                source = Path(folder, "kernels.cu")
                source.write_text(
                    self.succeeded(emit("sm_90", name, problem, "--type", element))
                )
                ptx = self.succeeded(
                    subprocess.run(
                        [NVCC, "-arch=sm_90", "-ptx", source, "-o", "-"],
                        capture_output=True,
                        text=True,
                        check=False,
                    )
                )
                last_kernel = ptx.split(".entry")[-1]
                for access, bulk in (("ld", "shared"), ("st", "global")):
                    wide = rf"{access}\.global\.(v4\.\w32|v2\.\w64)"
                    self.assertRegex(last_kernel, rf"{wide}|cp\.async\.bulk\.{bulk}")

    def test_a_sample_of_the_space_assembles(self):
        dice, assembled = random.Random(1), 0
        for _ in range(10 * SAMPLES):
            name, shape = in_turn(TILED + OTHERS, assembled)
            problem = [
                *shape,
                "--type",
                dice.choice(["u8", "i16", "bf16", "i32", "f32", "f64"]),
            ]
            if "--operation" not in shape:
                problem += dice.choice(SCAN_FEATURES)
            call = (
                in_turn(ARCHITECTURES, assembled),
                random_algorithm(dice, name, problem),
                problem,
            )
            if is_refusal(emit(*call)):
                continue
            self.assertIn("registers", self.succeeded(emit(*call, "--resources")))
            assembled += 1
            if assembled == SAMPLES:
                return
        self.fail(f"only {assembled} of the sampled settings were legal")


unittest.main()
