"""Imports, threads, fork and exit."""

import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from oracle import equal, run_script

import akscan


def test_built_in_operators_import_no_framework_and_load_no_driver():
    loaded = run_script(
        """
        import os, re, sys
        os.environ.update(PATH="", CC="/nonexistent")
        import akscan
        assert akscan.cumsum([1, 2], reverse=True).tolist() == [3, 2]
        assert akscan.devices()[0]["id"] == "host"
        print(*{"torch", "jax", "cupy", "dask", "pyopencl", "matplotlib"} & set(sys.modules))
        print(*re.findall("libcuda|libnvrtc|libOpenCL|libpocl", open("/proc/self/maps").read()))
        """
    )
    assert loaded == ""


@pytest.mark.parametrize("options", [{}, {"reverse": True}])
def test_the_gil_is_released_during_a_call(options):
    """With this switch interval, the other thread runs only if a call lets it."""
    x, ran = np.ones(4_000_000, "int64"), []
    gate = threading.Lock()
    gate.acquire()
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        for _ in range(1000):
            if not ran:
                akscan.cummax(x, out=x, **options)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_the_library():
    def work(k):
        x = np.arange(1 + 5000 * k)
        equal(akscan.cumsum(x, exclusive=k % 2), np.cumsum(x) - x * (k % 2))
        equal(akscan.reduce(x, "add", map="x * x1", extra=(k,)), k * x.sum())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(32)))


def test_children_of_fork_scan_while_the_parent_does():
    printed = run_script(
        """
        import multiprocessing, threading
        import numpy as np, akscan

        def total(n):
            x = np.ones(n, "int32")
            return int(akscan.cumsum(x)[-1] + akscan.scan(x, "add", map="2 * x")[-1])

        def keep_busy():
            while not done.is_set():
                total(1_000_000)

        total(1_000_000)
        done = threading.Event()
        threading.Thread(target=keep_busy).start()
        with multiprocessing.get_context("fork").Pool(3, maxtasksperchild=1) as pool:
            print(pool.map(total, [1_000_000, 10, 2_000_000] * 2, chunksize=1))
        done.set()
        """
    )
    assert printed == str([3_000_000, 30, 6_000_000] * 2)


@pytest.mark.parametrize(
    "call",
    [
        "akscan.cumsum(x)",
        "akscan.sort(x)",
        "akscan.scan(x, 'add', map='2 * x')",
        "akscan.scan(x, 'add', map=f'x + {time.time_ns()}')",
    ],
)
def test_a_program_may_end_while_a_daemon_thread_is_in_a_call(call):
    script = f"""
        import threading, time
        import numpy as np, akscan

        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)  # The threads come back while Python is ending.

        def work(x):
            while True:
                {call}
                began.set()

        began, time.slow = threading.Event(), Slow()
        for length in (10, 300_000):
            threading.Thread(target=work, args=[np.ones(length)], daemon=True).start()
        print(began.wait(100))
        """
    assert run_script(script) == "True"


def test_the_aktune_command_is_installed():
    command = Path(sysconfig.get_path("scripts"), "aktune")
    printed = subprocess.check_output([command, "scan", "--values", "1,2,3", "--device", "host"])
    assert printed.split() == [b"1", b"3", b"6"]
    assert metadata.version("akscan") == akscan.__version__
