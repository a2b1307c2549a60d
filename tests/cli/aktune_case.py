"""A test case that runs aktune, the one in $AKTUNE, in an empty folder of its own."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

AKTUNE = os.environ["AKTUNE"]
REPOSITORY = Path(__file__).resolve().parents[2]
DONE, FAILED, USAGE, INTERRUPTED = 0, 1, 2, 130


class AktuneCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="aktune tést ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def environment(self, changes=None):
        """Ours, with these changes; a value of None removes a variable."""
        merged = {**os.environ, **(changes or {})}
        return {key: str(value) for key, value in merged.items() if value is not None}

    def aktune(self, *arguments, status=DONE, env=None, timeout=900, **options):
        """Runs it and demands an exit status, unless that is None."""
        result = subprocess.run(
            [AKTUNE, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment(env),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
            **options,
        )
        if status is not None:
            said = f"aktune {arguments}\n{result.stdout}{result.stderr}"
            self.assertEqual(result.returncode, status, said)
        return result

    def json(self, *arguments, **options):
        return json.loads(self.aktune(*arguments, "--json", **options).stdout)

    def refused(self, pattern, *arguments, status=FAILED, **options):
        """Demands a failure that prints no result, and whose message matches."""
        result = self.aktune(*arguments, status=status, **options)
        self.assertRegex(result.stderr, pattern)
        self.assertEqual(result.stdout, "")
        return result

    def commands(self):
        """The names that aktune --help lists."""
        listing = self.aktune("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
        return [line.split()[0] for line in listing.splitlines()]

    def without_opencl(self):
        """Changes to the environment under which the ICD loader finds no platform."""
        vendors = self.folder / "no vendors"
        vendors.mkdir(exist_ok=True)
        return {"OCL_ICD_VENDORS": vendors, "OCL_ICD_FILENAMES": None}
