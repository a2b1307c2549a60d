"""Source text on host arrays, in processes that make life hard for the compiler and the loader."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

# A program can call scan(body), which prints what that operator makes of the numbers.
PRELUDE = """
import ctypes, os, signal, sys, threading, time
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_void_p

class Array(ctypes.Structure):
    _fields_ = [("words", c_int64 * 21)]

def scan(body, numbers=(3, 1, 4, 1, 5), library=os.environ["LIBRARY"]):
    akscan, op, values = ctypes.CDLL(library), c_int32(), (c_double * len(numbers))(*numbers)
    akscan.ak_vector.restype, akscan.ak_error.restype = Array, c_char_p
    v = akscan.ak_vector(None, AK_F64, values, c_int64(len(values)))
    status = akscan.ak_op_define(body.encode(), None, 0, byref(op))
    status = status or akscan.ak_scan(byref(v), byref(v), op, None)
    print(f"{status}: {akscan.ak_error().decode()}" if status else " ".join(f"{x:g}" for x in values))

AK_F64 = 11
"""
SUM, SUMS = 'scan("a + b")', "3 4 8 9 14\n"
CANCELS = 'scan("(b + 1e16) - 1e16", [0, 0.5])'
UNSUPPORTED, COMPILE = 2, 3


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="akscan tést ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()

    def start(self, program, under=(), **changes):
        """In a process group of its own, and with no OpenCL to fall back on."""
        environment = os.environ | {
            "TMPDIR": str(self.temporary),
            "OCL_ICD_VENDORS": "/nonexistent",
            **changes,
        }
        process = subprocess.Popen(
            [*under, sys.executable, "-c", PRELUDE + program],
            cwd=self.folder,
            env={key: value for key, value in environment.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def output(self, program, **options):
        process = self.start(program, **options)
        output = process.communicate(timeout=60)[0]
        self.assertEqual(process.returncode, 0, output)
        self.assertEqual(os.listdir(self.temporary), [])
        return output

    def compiler(self, script):
        path = self.folder / "wrapper"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return "./wrapper"

    def wait_until(self, holds):
        deadline = time.monotonic() + 20
        while not holds():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


class Loader(Case):
    def test_each_copy_of_the_library_runs_its_own_kernels(self):
        shutil.copy(os.environ["LIBRARY"], self.folder / "copy.so")
        both = SUM + '; scan("a * b", library="./copy.so")'
        self.assertEqual(self.output(both), SUMS + "3 3 12 12 60\n")

    def test_a_debugger_that_attaches_later_is_led_to_none_of_the_programs_files(self):
        look = """
pipes, names = [os.pipe() for _ in range(16)], []
def note(info, size, unused):
    return names.append(info[1].decode()) or 0
visitor = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(c_char_p), ctypes.c_size_t, c_void_p)
ctypes.CDLL(None).dl_iterate_phdr(visitor(note), None)
print([os.path.exists(name) for name in names if name.startswith("/proc")])
"""
        self.assertEqual(self.output(SUM + look), SUMS + "[False]\n")


class Debugger(Case):
    def test_a_program_runs_under_gdb_which_finds_its_kernels(self):
        commands = (
            "set breakpoint pending on",
            "break akscan_liberty",
            "run",
            "continue",
        )
        options = [word for command in commands for word in ("-ex", command)]
        output = self.output(SUM, under=("gdb", "-nx", "-batch", *options, "--args"))
        self.assertIn("in akscan_liberty", output)
        self.assertIn(SUMS, output)


class Rounding(Case):
    def test_fast_maths_is_turned_off(self):
        for option in ("-ffast-math", "-Ofast", "-funsafe-math-optimizations"):
            with self.subTest(option):
                self.assertEqual(self.output(CANCELS, CC=f"cc {option}"), "0 0\n")

    def test_a_compiler_that_insists_on_a_liberty_is_refused(self):
        for options, liberty in (
            ("-ffast-math", "regroups"),
            ("-ffinite-math-only", "no NaN"),
            ("-freciprocal-math", "divides by multiplying"),
            ("-fno-signed-zeros", "sign of zero"),
        ):
            with self.subTest(options):
                insistent = self.compiler(f'exec cc "$@" {options}')
                program = CANCELS + "; print(float('1e-310') * 2 > 0)"
                self.assertRegex(
                    self.output(program, CC=insistent),
                    f"^{UNSUPPORTED}: .*does not round strictly.*{liberty}.*\nTrue\n",
                )


class Environment(Case):
    IGNORE_CHILDREN = "signal.signal(signal.SIGCHLD, signal.SIG_IGN); "

    def test_the_systems_compiler_needs_no_path(self):
        for path in (None, "", "/nonexistent"):
            with self.subTest(path):
                self.assertEqual(self.output(SUM, PATH=path, CC=None), SUMS)

    def test_sigchld_may_be_ignored(self):
        # Like Clang, this one needs to wait for its children.
        (self.folder / "waits.py").write_text(
            "import os, sys\n"
            "os.spawnlp(os.P_WAIT, 'true', 'true')\n"
            "os.execvp('cc', ['cc', *sys.argv[1:]])\n"
        )
        waits = f"{sys.executable} waits.py"
        program = self.IGNORE_CHILDREN + SUM + '; scan("a + no_such")'
        self.assertRegex(
            self.output(program, CC=waits), f"(?s)^{SUMS}{COMPILE}: .*no_such"
        )

    def test_a_handled_interrupt_does_not_spoil_the_call(self):
        once = self.compiler('mkdir seen 2>/dev/null && kill -INT 0; exec cc "$@"')
        handle = "signal.signal(signal.SIGINT, lambda *_: None); "
        for more in ("", self.IGNORE_CHILDREN):
            self.assertEqual(self.output(handle + more + SUM, CC=once), SUMS)
            (self.folder / "seen").rmdir()

    def test_the_text_is_not_blamed_for_what_stops_the_compiler(self):
        on_kernels = 'for word; do grep -qs ak_combine -- "$word" && {{ {}; }}; done; exec cc "$@"'
        for fate, cause in (
            ("kill -KILL $$", "died of signal 9"),
            ("echo cc1: out of memory; exit 1", "does not work: cc1: out of memory"),
            ("exit 1", "failed, and gave no reason"),
        ):
            with self.subTest(fate):
                self.assertRegex(
                    self.output(SUM, CC=self.compiler(on_kernels.format(fate))),
                    f"^{UNSUPPORTED}: the C compiler, ./wrapper, {cause}",
                )

    def test_the_compilers_own_files_go_too(self):
        self.assertEqual(self.output(SUM, CC="cc -save-temps=obj"), SUMS)

    def test_no_folder_is_left_if_the_program_ends_while_the_compiler_runs(self):
        slow = self.compiler('touch begun; sleep 0.3; exec cc "$@"')
        leave = """
threading.Thread(target=scan, args=["a + b"], daemon=True).start()
while not os.path.exists("begun"): time.sleep(0.01)
assert os.listdir(os.environ["TMPDIR"])
"""
        for ending, status in (
            ("sys.exit()", 0),
            ("os.kill(os.getpid(), signal.SIGTERM)", -signal.SIGTERM),
            ("os.killpg(0, signal.SIGKILL)", -signal.SIGKILL),
        ):
            with self.subTest(ending):
                self.assertEqual(self.start(leave + ending, CC=slow).wait(), status)
                (self.folder / "begun").unlink()
                self.wait_until(lambda: not os.listdir(self.temporary))


class OpenCL(Case):
    def test_pocl_gives_the_result_or_the_cause_and_never_aborts(self):
        pocl = {
            "CC": "/nonexistent",
            "OCL_ICD_VENDORS": os.environ.get("OCL_ICD_VENDORS"),
            "POCL_KERNEL_CACHE": "0",
        }
        self.assertEqual(self.output(SUM, **pocl), SUMS)
        for program, changes, cause in (
            (SUM, {"PATH": None}, "add that folder to PATH"),
            (Environment.IGNORE_CHILDREN + SUM, {}, "ignores SIGCHLD"),
        ):
            with self.subTest(cause):
                self.assertRegex(
                    self.output(program, **pocl, **changes),
                    f"^{SUMS}|^{UNSUPPORTED}: .*{cause}",
                )


if __name__ == "__main__":
    unittest.main()
