"""The tuner does not outlive a Python that is killed in `tune()`."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

TUNE = """
import akscan, numpy as np
arrays = [np.ones(2**k, "float32") for k in range(16, 24)]
akscan.tune(lambda: [akscan.cumsum(x) for x in arrays], budget=600, allow_busy=True)
"""


def tuner_of(python):
    while python.poll() is None:
        for child in Path(f"/proc/{python.pid}/task/{python.pid}/children").read_text().split():
            if b"\0tune\0" in Path(f"/proc/{child}/cmdline").read_bytes():
                return int(child)
        time.sleep(0.01)
    pytest.fail("no tuner was started")


def is_running(process):
    """A zombie has ended, though nothing may reap it."""
    try:
        return "State:\tZ" not in Path(f"/proc/{process}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_tuner_ends_with_python(ending, tmp_path):
    environment = os.environ | {"AK_TUNEDB": str(tmp_path / "t.db"), "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", TUNE], env=environment) as python:
        tuner = tuner_of(python)
        time.sleep(0.5)
        python.send_signal(ending)
    deadline = time.monotonic() + 10
    while is_running(tuner):
        if time.monotonic() > deadline:
            os.kill(tuner, signal.SIGKILL)
            pytest.fail("the tuner outlived Python")
        time.sleep(0.01)
