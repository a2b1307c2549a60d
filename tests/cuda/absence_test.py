"""Machines that lack a part of CUDA get the reason and the remedy, and the rest goes on working.

usage: absence_test.py AKTUNE SIMULATOR STUB
"""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

AKTUNE, SIMULATOR, STUB = (Path(argument) for argument in sys.argv[1:4])
del sys.argv[1:4]
SCAN = ("scan", "--values", "1,2,3", "--device")


class Absence(unittest.TestCase):
    """Each test fills a folder that comes first on the loader's path; an empty file there hides
    whatever library of that name this machine has."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = {**os.environ, "LD_LIBRARY_PATH": scratch.name}
        for name in ("CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "HOME"):
            self.environment.pop(name, None)

    def aktune(self, *arguments):
        return subprocess.run(
            [AKTUNE, *arguments],
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )

    def hide_nvrtc(self):
        for release in (12, 13):
            (self.folder / f"libnvrtc.so.{release}").touch()

    def assert_only_cuda_fails(self, reason):
        refused = self.aktune(*SCAN, "cuda")
        self.assertEqual(refused.returncode, 1)
        self.assertIn(reason, refused.stderr)
        self.assertIn(reason, self.aktune("doctor").stdout)
        self.assertEqual(self.aktune(*SCAN, "host").stdout.split(), ["1", "3", "6"])

    def test_no_driver(self):
        (self.folder / "libcuda.so.1").touch()
        self.assert_only_cuda_fails("no CUDA driver")
        devices = json.loads(self.aktune("devices", "--json").stdout)
        self.assertNotIn("cuda", [device["backend"] for device in devices])

    def test_the_stub_is_no_driver(self):
        (self.folder / "libcuda.so.1").symlink_to(STUB)
        self.assert_only_cuda_fails("the toolkit's stub")

    def test_nvrtc_is_found_through_cuda_home_and_not_needed_for_cached_kernels(self):
        (self.folder / "libcuda.so.1").symlink_to(SIMULATOR)
        self.hide_nvrtc()
        toolkit = self.environment["CUDA_HOME"]
        self.environment.update(
            CUDA_HOME=str(self.folder), AK_CACHE=str(self.folder / "cache")
        )
        self.assert_only_cuda_fails("no NVRTC")
        for home in (toolkit, str(self.folder)):
            self.environment["CUDA_HOME"] = home
            self.assertEqual(self.aktune(*SCAN, "cuda").stdout.split(), ["1", "3", "6"])

    def test_nvrtc_is_found_where_pip_and_conda_put_it(self):
        (self.folder / "libcuda.so.1").symlink_to(SIMULATOR)
        self.hide_nvrtc()
        libraries = Path(self.environment["CUDA_HOME"], "lib64")
        self.environment["CUDA_HOME"] = str(self.folder)
        for variable, place in (
            ("CONDA_PREFIX", "lib"),
            ("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cu13/lib"),
            ("HOME", ".local/lib/python3.9/site-packages/nvidia/cuda_nvrtc/lib"),
        ):
            root = self.folder / f"[{variable}] {{a,b}}"
            (root / place).parent.mkdir(parents=True)
            (root / place).symlink_to(libraries)
            self.environment[variable] = str(root)
            self.assertIn(str(root / place), self.aktune("doctor").stdout)
            del self.environment[variable]

    def test_kernels_from_another_nvrtc_are_compiled_again(self):
        (self.folder / "libcuda.so.1").symlink_to(SIMULATOR)
        self.environment["AK_CACHE"] = str(self.folder / "cache")
        self.aktune(*SCAN, "cuda")
        (entry,) = (self.folder / "cache").iterdir()
        current = entry.read_bytes()
        xxhash = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
        xxhash.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
        xxhash.restype = ctypes.c_uint64
        older = current[8:-4] + (1200).to_bytes(4, sys.byteorder)
        checksum = xxhash(older, len(older), int(entry.name[16:32], 16))
        entry.write_bytes(checksum.to_bytes(8, sys.byteorder) + older)
        self.assertEqual(self.aktune(*SCAN, "cuda").stdout.split(), ["1", "3", "6"])
        self.assertEqual(entry.read_bytes(), current)


unittest.main()
