"""Runs the `aktune` program that comes with the package."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any, NoReturn

from . import _core

PROGRAM = os.path.join(os.path.dirname(_core.__file__), "aktune")


def main() -> NoReturn:
    """The `aktune` command."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(PROGRAM, [PROGRAM, *sys.argv[1:]])


def ask(*arguments: str, tick: Callable[[], None] = lambda: None) -> tuple[Any, list[str]]:
    """The JSON result of a command, and its messages. `tick` is called while it runs."""
    # A signal may end us with no `finally`, so aktune watches for that itself.
    command = [PROGRAM, *arguments, "--json", f"--parent={os.getpid()}"]
    environment = os.environ | {"AK_RECORD": ""}
    with tempfile.TemporaryFile() as result, tempfile.TemporaryFile() as messages:
        # In a session of its own it hears one interrupt, ours, and stops with its work saved.
        with subprocess.Popen(
            command, stdout=result, stderr=messages, env=environment, start_new_session=True
        ) as process:
            try:
                while process.returncode is None:
                    tick()
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(0.2)
            finally:
                process.send_signal(signal.SIGINT)
                process.wait()
        result.seek(0)
        messages.seek(0)
        lines = messages.read().decode(errors="replace").splitlines()
        notes = [line.removeprefix("aktune: ") for line in lines]
        if process.returncode:
            failure = ValueError if process.returncode == 2 else RuntimeError
            raise failure("\n".join(notes) or f"aktune ended with status {process.returncode}")
        return json.load(result), notes
