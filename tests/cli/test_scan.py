"""aktune scan beside NumPy."""

import itertools
import unittest
from pathlib import Path

import numpy as np
from aktune_case import USAGE, AktuneCase
from numpy.testing import assert_array_equal

DEVICES = ("host", "opencl:0")
UFUNCS = {
    "add": np.add,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
random = np.random.default_rng(1)


def integers(dtype, shape):
    return random.integers(-(2**63), 2**63, shape).astype(dtype)


def largest_loaded_library():
    lines = Path("/proc/self/maps").read_text().splitlines()
    paths = {Path(line.split(maxsplit=5)[-1]) for line in lines if ".so" in line}
    return max(filter(Path.is_file, paths), key=lambda path: path.stat().st_size)


class ScanCase(AktuneCase):
    def scan(self, array, *options, device="host"):
        np.save(self.folder / "in.npy", array)
        self.aktune("scan", "in.npy", "-o", "out.npy", "--device", device, *options)
        return np.load(self.folder / "out.npy")

    def assert_same(self, got, expected):
        self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape))
        assert_array_equal(got, expected)


class Files(ScanCase):
    def test_every_axis_in_both_orders(self):
        values = integers(np.int32, (5, 67, 33))
        for device, order in itertools.product(DEVICES, "CF"):
            array = np.asarray(values, order=order)
            with self.subTest(device=device, order=order):
                whole = np.cumsum(values).reshape(values.shape)
                self.assert_same(self.scan(array, device=device), whole)
                for axis in (0, 1, -1):
                    got = self.scan(array, "--axis", axis, device=device)
                    self.assert_same(got, np.cumsum(values, axis))

    def test_a_shared_library_as_u32(self):
        words = np.fromfile(largest_loaded_library(), np.uint32)
        self.assertGreater(words.size, 100_000)
        for device in DEVICES:
            got = self.scan(words, "--out-type", "u32", device=device)
            self.assert_same(got, np.cumsum(words, dtype=np.uint32))

    def test_integers_and_bool_exactly(self):
        arrays = [integers(code, 300) | 1 for code in "bBhHiIqQ"]
        arrays += [random.random(300) < 0.98, random.random(300) < 0.02]
        for array, (op, ufunc) in itertools.product(arrays, UFUNCS.items()):
            with self.subTest(dtype=array.dtype, op=op):
                self.assert_same(self.scan(array, "--op", op), ufunc.accumulate(array))

    def test_floats_within_the_bound_of_any_grouping(self):
        """k additions are off by at most k * eps * sum(|x|); storing rounds once more."""
        cases = [("host", code) for code in "efdFD"] + [("opencl:0", "f")]
        for device, code in cases:
            values = random.normal(size=(3, 500)) + 1j * random.normal(size=(3, 500))
            values = (values if code.isupper() else values.real).astype(code, order="F")
            exact = np.cumsum(values, 1, np.complex128)
            running = np.finfo("f" if code == "e" else code).eps
            bound = np.arange(500) * running * np.cumsum(abs(values), 1, float)
            bound += np.finfo(code).eps * abs(exact)
            got = self.scan(values, "--axis", 1, device=device)
            self.assertEqual(got.dtype, values.dtype)
            self.assertTrue((abs(got - exact) <= bound).all(), (device, code))

    def test_long_sums_are_more_accurate_than_numpy(self):
        for device, (shape, axis) in itertools.product(
            DEVICES, [((1 << 21,), 0), ((1 << 19, 3), 0), ((3, 1 << 19), 1)]
        ):
            values = random.random(shape, np.float32)
            exact = np.cumsum(values, axis, np.float64)
            ours = self.scan(values, "--axis", axis, device=device)
            theirs = np.cumsum(values, axis)
            with self.subTest(device=device, shape=shape):
                self.assertLess(abs(ours - exact).max(), abs(theirs - exact).max() / 10)

    def test_segments_from_files(self):
        np.save(self.folder / "heads.npy", np.array([1, 0, 1, 0], bool))
        np.save(self.folder / "keys.npy", np.array([7, 7, 9, 9], ">i2"))
        np.save(self.folder / "offsets.npy", np.array([0, 2, 4]))
        cases = [("host", kind) for kind in ("heads", "keys", "offsets")]
        for device, kind in [*cases, ("opencl:0", "offsets")]:
            got = self.scan([1, 2, 3, 4], f"--{kind}", f"{kind}.npy", device=device)
            self.assertEqual(got.tolist(), [1, 3, 3, 7])
        for offsets in ([2, 1], [-1], [5]):
            np.save(self.folder / "offsets.npy", offsets)
            self.refused(
                "must rise", "scan", "--values=1,2,3,4", "--offsets=offsets.npy"
            )
        self.refused("heads.*shape", "scan", "--values=1,2", "--heads=heads.npy")

    def test_rank_zero_and_empty_arrays(self):
        for device, shape in itertools.product(DEVICES, ((), (0,), (3, 0))):
            array = np.full(shape, 5, np.int64)
            self.assert_same(self.scan(array, device=device), array)

    def test_versions_and_byte_orders(self):
        for version, code in itertools.product((1, 2, 3), (">i8", "<u8", ">c8", ">f2")):
            array = np.arange(6).astype(code) * (1 + 2j if "c" in code else 1)
            array = array.astype(code)
            with open(self.folder / "in.npy", "wb") as file:
                np.lib.format.write_array(file, array, (version, 0))
            self.aktune("scan", "in.npy", "-o", "in.npy", "--device", "host")
            assert_array_equal(np.load(self.folder / "in.npy"), np.cumsum(array))


class Values(AktuneCase):
    def test_known_results(self):
        for options, expected in {
            "1,2,3,4,5": "1 3 6 10 15",
            "1,2,3,4,5 --exclusive": "0 1 3 6 10",
            "1,2,3 --reverse --init 10 --scale 2": "22 20 16",
            "1,2,3,4 --shape 2x2 --axis 0": "1 2\n4 6",
            "-1,2.5,100": "-1 1.5 101.5",
            "0.1,0.2": "0.1 0.30000000000000004",
            "0.1,1e20,nan --type f32": "0.1 1e+20 nan",
            "-0.0,-0.0": "-0 -0",
            "127,127,127 --type i8": "127 254 381",
            "127,1 --type i8 --acctype i8": "127 -128",
            "1,2 --init 0.5 --out-type f64": "1.5 3.5",
            "18446744073709551615,2 --type u64": "18446744073709551615 1",
            "9007199254740993 --init 2": "9007199254740995",
            "1+2j,3j --op mul": "1+2j -6+3j",
            "true,false --type bool --op and": "1 0",
            "256,1 --type bf16": "256 256",
            "-inf,-inf,0 --op logaddexp": "-inf -inf 0",
            "1,2,3 --op-source 10*a+b --shape 3x1 --axis 1 --init 4": "41\n42\n43",
            "1,2,3 --map x*x --store y+i --out-type i32": "1 6 16",
        }.items():
            with self.subTest(options):
                result = self.aktune(
                    "scan", "--device=host", "--values", *options.split()
                )
                self.assertEqual(result.stdout, expected + "\n")

    def test_a_map_that_would_be_truncated_is_refused(self):
        call = ["scan", "--device=host", "--values", ".5,1.5", "--out-type", "i32"]
        call += ["--map", "x*x", "--store", "y*100"]
        self.refused("map gives floats.*set acctype", *call)
        meant = self.aktune(*call, "--acctype", "i32")
        self.assertEqual((meant.stdout, meant.stderr), ("0 200\n", ""))
        whole = self.aktune(*call, "--acctype", "f64")
        self.assertEqual((whole.stdout, whole.stderr), ("25 250\n", ""))

    def test_json(self):
        self.assertEqual(
            self.json("scan", "--values", "1.5, inf", "--device", "host"),
            {"type": "f64", "shape": [2], "values": [1.5, "inf"]},
        )

    def test_numbers_that_do_not_fit_are_refused(self):
        for options, pattern in {
            "1,2 --init 0.5": "i64 cannot hold 0.5.*--out-type",
            "1,2 --scale 300 --type u8 --out-type u8": "u8 cannot hold 300.*--out-type",
            "1,-1 --type u32": "u32 cannot hold -1",
            "9223372036854775808": "i64 cannot hold",
            "1 --init 2j": "c128",
            "1,,2": "'' is not a number",
            "1,2x": "'2x' is not a number",
            "1,2,3 --shape 2x2": "does not fit 3 values",
            "1 --map x": "--out-type",
            "1 --type bf16 -o out.npy": "cannot hold bf16",
        }.items():
            self.refused(pattern, "scan", "--values", *options.split(), status=USAGE)


if __name__ == "__main__":
    unittest.main()
