"""Keeps the tests from the user's tuning, seeds Hypothesis, and gives examples their names."""

import os
import tempfile

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

scratch = tempfile.TemporaryDirectory(prefix="akscan-tests-")
os.environ.update(
    AK_TUNEDB=f"{scratch.name}/tuning.db",
    AK_CACHE=f"{scratch.name}/cache",
    AK_RECORD="",
    AK_VARIANTS="",
    PYOPENCL_NO_CACHE="1",
    TORCHINDUCTOR_CACHE_DIR=f"{scratch.name}/inductor",
)
os.environ.setdefault("POCL_CACHE_DIR", f"{scratch.name}/pocl")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("AKSCAN_EXAMPLES", "200")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def each_call_twice(request, monkeypatch):
    import twice  # After the environment is set.

    if not request.node.get_closest_marker("calls_once"):
        monkeypatch.setattr("akscan._replay.replay", twice.replay)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def pytest_terminal_summary(terminalreporter):
    if must_not_skip(terminalreporter):
        terminalreporter.write_line("AKSCAN_REQUIRE_ALL is set, so a skip is a failure")


def pytest_sessionfinish(session):
    if must_not_skip(session.config.pluginmanager.get_plugin("terminalreporter")):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def must_not_skip(reporter):
    return os.environ.get("AKSCAN_REQUIRE_ALL") and reporter.stats.get("skipped")
