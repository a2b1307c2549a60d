"""With --parent, aktune does not outlive the program that started it."""

import os
import select
import signal
import subprocess
import unittest

from aktune_case import AKTUNE, USAGE, AktuneCase

# Says the ID of an aktune that would run for minutes, and that holds the same standard output.
PARENT = 'trap "" TERM; "$@" --parent $$ 2>&1 & echo $!; wait'
COMMANDS = (
    ("tune", "--device=host", "--budget=10m", "--allow-busy", "--db=t.db"),
    (
        "bench",
        "--device=host",
        "--shape=2^26",
        "--budget=10m",
        *["--algorithm=auto"] * 60,
    ),
)


class Parent(AktuneCase):
    def test_it_ends_when_its_parent_is_killed(self):
        for command in COMMANDS:
            with (
                self.subTest(command[0]),
                subprocess.Popen(
                    ["sh", "-c", PARENT, "sh", AKTUNE, *command],
                    cwd=self.folder,
                    stdout=subprocess.PIPE,
                ) as parent,
            ):
                aktune = os.pidfd_open(int(parent.stdout.readline()))
                self.addCleanup(os.close, aktune)
                self.assertFalse(
                    select.select([aktune], [], [], 0.5)[0], "it never ran"
                )
                parent.kill()
                if not select.select([aktune], [], [], 20)[0]:
                    signal.pidfd_send_signal(aktune, signal.SIGKILL)
                    self.fail("it runs on")

    def test_it_does_not_begin_if_its_parent_has_gone(self):
        self.aktune("devices", "--parent", os.getpid())
        self.refused("has ended", "devices", "--parent", os.getppid() + 2**22)
        self.refused("process ID", "devices", "--parent=me", status=USAGE)


if __name__ == "__main__":
    unittest.main()
