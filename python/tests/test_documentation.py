"""The examples in docstrings and in the manual run, and print what they show."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest

import akscan

MANUAL = Path(__file__).parents[2] / "docs/python.md"


def check(text, name):
    test = doctest.DocTestParser().get_doctest(text, {"akscan": akscan, "np": np}, name, name, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert attempted and not failed


@pytest.mark.parametrize(
    "name", sorted(set(akscan.__all__) - {"CompileError", "DeviceArray", "Table"})
)
def test_docstring(name):
    check(getattr(akscan, name).__doc__, name)


@pytest.mark.parametrize(
    "block",
    re.findall(r"(?ms)^```pycon\n(.*?)^```", MANUAL.read_text()),
    ids=lambda block: block[4:30],
)
def test_manual(block):
    for module in re.findall(r">>> import (\w+)", block):
        pytest.importorskip(module)
    check(block, MANUAL.name)
