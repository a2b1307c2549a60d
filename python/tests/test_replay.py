"""A call is decided once for each signature, and no recipe serves a call that differs in more."""

import ast
import gc
import graphlib
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from oracle import equal

import akscan
from akscan import _replay

pytestmark = pytest.mark.calls_once


@pytest.fixture
def decisions(monkeypatch):
    """Gets an entry for each call that is decided."""
    made, recipe = [], _replay.Steps.recipe
    monkeypatch.setattr(_replay.Steps, "recipe", lambda *both: made.append(1) or recipe(*both))
    _replay.recipes.clear()
    return made


def test_one_decision_serves_any_size_stride_and_number(decisions):
    for n in range(2, 40):
        x = np.arange(n * (n + 1)).reshape(n, n + 1)[:, :: 1 if n % 2 else -1]
        equal(akscan.cumsum(x, initial=n), np.cumsum(x) + n)
        equal(akscan.reduce(x, "add", 0, offsets=np.arange(n + 1)), x)
        equal(akscan.scan(x[0], akscan.Operator("a + b", identity=0)), np.cumsum(x[0]))
    assert len(decisions) == 3


def test_checks_of_values_and_of_derived_sizes_run_in_a_replay(decisions):
    x, table = np.int8([1, 2, 3]), np.ones((2, 3))
    akscan.cummax(x, initial=5), akscan.cumsum(x, offsets=[0, 2])
    akscan.cumsum(table, out=np.empty(6))
    with pytest.raises(ValueError, match="300 does not fit int8"):
        akscan.cummax(x, initial=300)
    with pytest.raises(ValueError, match="must never fall"):
        akscan.cumsum(x, offsets=[2, 0])
    with pytest.raises(ValueError, match=r"out has shape \(7,\).*\(6,\)"):
        akscan.cumsum(table, out=np.empty(7))
    for dates in ([3, 1, 2], [3, "NaT", 2], [1, 0, 2]):
        equal(akscan.sort(np.array(dates, "M8[s]")), np.sort(np.array(dates, "M8[s]")))
    assert len(decisions) == 4


def test_how_out_lies_is_part_of_a_signature():
    for start in (8, 0, 1, 3, 8):
        memory = np.ones(12)
        equal(akscan.cumsum(memory[:4], out=memory[start : start + 4]), np.arange(1.0, 5))
    x = np.array([1, 1, 2, 2])
    equal(akscan.cumsum(x, keys=x, out=x), np.array([1, 2, 2, 4]))
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        akscan.cumsum(x, keys=x, out=x)


def test_options_that_are_equal_or_have_changed_are_told_apart():
    x, axis = np.arange(6.0).reshape(2, 3), np.array(0)
    for axis[()] in (0, 1):
        equal(akscan.cumsum(x, axis), np.cumsum(x, axis))
    akscan.reduce(x, "add", (1,))
    with pytest.raises(TypeError, match="float"):
        akscan.reduce(x, "add", (1.0,))
    for zero in (0.0, -0.0):
        empty = akscan.reduce(x[:0], akscan.Operator("a + b", identity=zero))
        assert np.signbit(empty) == np.signbit(zero)


def test_a_recipe_keeps_no_array():
    x, keys = np.ones(5), np.ones(5, ">i4")
    _replay.recipes.clear()
    seen = [
        weakref.ref(each) for each in (x, keys, akscan.cumsum(x, keys=keys, initial=x[:1].sum()))
    ]
    del x, keys
    gc.collect()
    assert [each() for each in seen] == [None] * 3


def test_recipes_are_bounded_while_threads_make_and_follow_them(monkeypatch):
    monkeypatch.setattr(_replay, "MOST_RECIPES", 4)
    _replay.recipes.clear()

    def work(k):
        x = np.ones((3,) * (1 + k % 5), ("i4", "f4", "u2")[k % 3])
        equal(akscan.cumsum(x, -1), np.cumsum(x, -1))
        return len(_replay.recipes)

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, range(600))) <= 4 + 3  # Each may add one as another clears.


def test_a_watcher_hears_of_a_call_that_has_a_recipe():
    akscan.cumsum([1, 2])
    assert akscan.explain(akscan.cumsum, [1, 2, 3])[0]["problem"] == "scan int64 3"


def test_no_modules_import_each_other():
    root, needs = Path(akscan.__file__).parent, {}
    paths = {path.relative_to(root).with_suffix("").parts: path for path in root.rglob("*.py")}
    for name, path in paths.items():
        needs[name] = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = (*name[: -node.level], *(node.module.split(".") if node.module else ()))
                for alias in node.names:
                    inner = (*base, alias.name)
                    options = [inner, (*inner, "__init__"), base, (*base, "__init__")]
                    if alias.name != "_core" and base != ("_core",):
                        needs[name].add(next(each for each in options if each in paths))
    assert len([*graphlib.TopologicalSorter(needs).static_order()]) == len(paths) > 20
