"""Each row of the migration page gives what the other library's call does."""

from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest

import akscan

PAGE = (Path(__file__).parents[2] / "docs/migrating.md").read_text()


def rows(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    found = [line.split("`")[1:4:2] for line in section.splitlines() if line.startswith("| `")]
    assert found
    return pytest.mark.parametrize(("theirs", "ours"), found)


@pytest.fixture
def arrays(rng):
    return {
        "x": rng.normal(size=(7, 30)),
        "v": rng.normal(size=40),
        "keys": rng.integers(0, 4, 40),
        "mask": rng.random(40) < 0.3,
    }


def with_gaps(v):
    return np.where(np.arange(len(v)) % 3, v, np.nan)


def assert_same(theirs, ours, **names):
    names |= {"akscan": akscan, "np": np}
    expected, got = (eval(text, names) for text in (theirs, ours))
    if not isinstance(expected, tuple):
        expected, got = (expected,), (got,)
    for wanted, found in zip(expected, got, strict=True):
        np.testing.assert_allclose(np.asarray(found), np.asarray(wanted), rtol=1e-10, strict=True)


@rows("NumPy")
def test_numpy(theirs, ours, arrays):
    assert_same(theirs, ours, **arrays)
    assert_same(theirs, ours, **arrays | {"v": with_gaps(arrays["v"])})


@rows("PyTorch")
def test_pytorch(theirs, ours, arrays):
    torch = pytest.importorskip("torch")
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    assert_same(theirs, ours, torch=torch, accumulate=accumulate, **tensors)


@rows("pandas")
def test_pandas(theirs, ours, arrays):
    v = arrays["v"]
    columns = {"key": arrays["keys"], "price": np.exp(v), "v": with_gaps(v)}
    assert_same(theirs, ours, df=pytest.importorskip("pandas").DataFrame(columns))
