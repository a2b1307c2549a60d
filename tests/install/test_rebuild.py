"""Editing a template makes again the host's kernels that it goes into, and no others."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PARTS = ("backends", "codegen", "core", "docs", "templates", "tunedb", "tuner")
# Stands before the compiler, and makes an empty object in no time.
LAUNCHER = '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\n: >"$2"\n'


class Rebuild(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="akscan rebuild ")
        self.addCleanup(folder.cleanup)
        self.source, self.build = (
            Path(folder.name, "source"),
            Path(folder.name, "build"),
        )
        for part in PARTS:
            shutil.copytree(REPOSITORY / part, self.source / part)
        for name in ("CMakeLists.txt", "LICENSE"):
            shutil.copy(REPOSITORY / name, self.source)
        launcher = Path(folder.name, "launcher")
        launcher.write_text(LAUNCHER)
        launcher.chmod(0o755)
        self.cmake(
            *("-S", self.source, "-B", self.build, "-DAKSCAN_TESTS=OFF"),
            *("-DAKSCAN_AVX2=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON"),
            f"-DCMAKE_C_COMPILER_LAUNCHER={launcher}",
        )

    def cmake(self, *arguments):
        return subprocess.check_output([os.environ["CMAKE"], *arguments], text=True)

    def generated_after_editing(self, *templates):
        for name in templates:
            with open(self.source / "templates" / name, "a") as file:
                file.write("\n")
        return self.cmake("--build", self.build, "--target", "akscan_backends")

    def test_each_module_that_a_generator_loads_counts(self):
        self.assertIn("host's spans", self.generated_after_editing())
        self.assertIn("host's serial", self.generated_after_editing("is_nan.lua"))
        self.assertNotIn("Generating", self.generated_after_editing("catalog.lua"))


if __name__ == "__main__":
    unittest.main()
