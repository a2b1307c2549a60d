"""The examples in docstrings and in the manual run, and print what they show."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest

import akscan

PAGES = [
    Path(__file__).parents[2] / name
    for name in (
        "docs/python.md",
        "docs/functions.md",
        "docs/tables.md",
        "docs/transforms.md",
        "README.md",
    )
]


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
    re.findall(r"(?ms)^```pycon\n(.*?)^```", "".join(page.read_text() for page in PAGES)),
    ids=lambda block: block[4:30],
)
def test_manual(block):
    for module in re.findall(r">>> import (\w+)", block):
        pytest.importorskip(module)
    check(block, "the manual")
