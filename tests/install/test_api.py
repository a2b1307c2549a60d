"""The header and the library offer exactly the API of api_snapshot.c."""

import os
import re
import subprocess
import unittest
from pathlib import Path

SNAPSHOT = Path(__file__).resolve().parent / "api_snapshot.c"
ROOT = SNAPSHOT.parents[2]
HEADER = ROOT / "core/include/akscan.h"


def names(pattern, path):
    code = re.sub(r"(?s)/\*.*?\*/", "", path.read_text())
    return set(re.findall(pattern, code))


class Api(unittest.TestCase):
    def test_declarations_constants_and_layouts_are_unchanged(self):
        strict = ["-std=c11", "-pedantic", "-Werror", "-fsyntax-only"]
        command = [os.environ["CC"], *strict, "-I", HEADER.parent, SNAPSHOT]
        subprocess.run(command, check=True)

    def test_the_library_exports_those_functions_and_nothing_else(self):
        command = [os.environ["NM"], "-D", "--defined-only", os.environ["LIBRARY"]]
        lines = subprocess.check_output(command, text=True).splitlines()
        exported = {line.split()[-1] for line in lines}
        self.assertEqual(exported, names(r"\b(ak_\w+)\(", SNAPSHOT))

    def test_what_the_header_adds_enters_the_snapshot(self):
        functions = names(r"AK_API [\w *]+\b(ak_\w+)\(", HEADER)
        self.assertEqual(functions, names(r"\b(ak_\w+)\(", SNAPSHOT))
        constants = names(r"\b(AK_\w+) =", HEADER)
        self.assertLessEqual(constants, names(r"\bAK_\w+", SNAPSHOT))

    def test_the_header_the_build_and_the_changelog_name_one_version(self):
        (built,) = names(r"project\(akscan VERSION (\S+)", ROOT / "CMakeLists.txt")
        major, minor, patch = map(int, built.split("."))
        number = str(major * 10000 + minor * 100 + patch)
        self.assertEqual(names(r"#define AK_VERSION (\d+)", HEADER), {number})
        releases = re.findall(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())
        self.assertEqual(releases[0], built)


if __name__ == "__main__":
    unittest.main()
