"""What the tuner's tests share: a database, tuners in the background, and ways to look inside."""

import contextlib
import json
import os
import re
import sqlite3
import subprocess
import time
from pathlib import Path

from aktune_case import AKTUNE, AktuneCase

FIXTURES = Path(__file__).parent / "fixtures"

# With no C compiler the host has one algorithm, and that has only so many settings.
SMALL = ("--device", "host", "--type", "i32", "--shape", "1000")


def beside_other_tests(words):
    return (*words, "--allow-busy") if words[0] == "tune" else words


def children_of(pid):
    with open(f"/proc/{pid}/task/{pid}/children") as file:
        return [int(child) for child in file.read().split()]


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class TuningCase(AktuneCase):
    def setUp(self):
        super().setUp()
        self.database = self.folder / "tuning.db"
        self.variables = {"AK_TUNEDB": self.database, "CC": "absent"}

    def environment(self, changes=None):
        return super().environment({**self.variables, **(changes or {})})

    def aktune(self, *words, **options):
        return super().aktune(*beside_other_tests(words), **options)

    def refused(self, cause, *words, **options):
        return super().refused(re.escape(cause), *words, **options)

    def workload(self, *calls):
        """The options that name a new file of these calls."""
        document = {"format": "akscan-workload", "version": 2, "calls": calls}
        (self.folder / "calls.json").write_text(json.dumps(document))
        return "--workload", "calls.json", "--device", "host"

    def start(self, *words, **options):
        options = {
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
            **options,
        }
        process = subprocess.Popen(
            [AKTUNE, *map(str, beside_other_tests(words))],
            cwd=self.folder,
            env=self.environment(),
            start_new_session=True,
            **options,
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def stop(self, tuner, signal_number):
        """Signals as a terminal does, sees that no worker is left, and returns the exit status."""
        workers = children_of(tuner.pid)
        self.assertTrue(workers)
        os.killpg(tuner.pid, signal_number)
        status = tuner.wait(timeout=60)
        deadline = time.monotonic() + 30
        while any(map(is_running, workers)):
            self.assertLess(time.monotonic(), deadline, "a worker was left behind")
            time.sleep(0.01)
        return status

    def sql(self, statement, *values):
        with (
            contextlib.closing(sqlite3.connect(self.database, timeout=30)) as database,
            database,
        ):
            return database.execute(statement, values).fetchall()
