"""explain, bench and tune see the user's own calls."""

import json
import os

import numpy as np
import pytest
from oracle import run_script

import akscan


def work(x):
    for _ in range(3):
        akscan.cumsum(x)
    akscan.reduce(x.reshape(4, -1), "max", 1, map="-x", algorithm="block_reduce")


def test_explain_has_a_row_for_each_kind_of_call():
    sums, maxima = akscan.explain(work, np.ones(1024, "float32"))
    assert (sums["problem"], sums["calls"]) == ("scan float32 1024", 3)
    assert (maxima["problem"], maxima["origin"]) == ("reduce float32 4x256 axis 1", "explicit")
    assert maxima["why"] and "-x" in maxima["source"]


def test_bench_times_each_algorithm_of_a_strided_call():
    x = np.ones((64, 64), "float32")[:, ::2]
    algorithms = ["partitioned tile_bytes=32768", "partitioned tile_bytes=65536"]
    table = akscan.bench(akscan.cumsum, x, axis=0, algorithms=algorithms, budget=0.01)
    for row, algorithm in zip(table, algorithms, strict=True):
        assert algorithm.split()[1] in row["algorithm"]
        assert row["gbps"] == pytest.approx(2 * x.nbytes / row["seconds"] / 1e9)
        assert row["of_copy"] == row["gbps"] / row["copy_gbps"]


def test_tuning_draws_a_bar_and_takes_effect_at_once(capsys):
    x = np.ones(5000, "uint16")
    assert akscan.explain(akscan.cummin, x)[0]["origin"] == "default"
    (row,) = akscan.tune(akscan.cummin, x, budget=2, progress=True, allow_busy=True)
    assert f"[{'#' * 30}]" in capsys.readouterr().err
    (now,) = akscan.explain(akscan.cummin, x)
    assert (now["origin"], now["algorithm"]) == ("tuned", row["algorithm"])


def test_a_recording_of_the_users_goes_on_afterwards(tmp_path):
    script = """
        import akscan
        akscan.bench(akscan.cummax, [1, 2], budget=0.01)
        akscan.cumsum([1, 2])
        """
    run_script(script, env=os.environ | {"AK_RECORD": str(tmp_path / "calls.json")})
    assert [call["op"] for call in json.loads((tmp_path / "calls.json").read_text())["calls"]] == [
        "add"
    ]


def test_failures_are_exceptions():
    with pytest.raises(ValueError, match="made no call"):
        akscan.bench(print)
    with pytest.raises((ValueError, RuntimeError), match="quick"):
        akscan.bench(akscan.cumsum, [1], algorithms=["quick"])
    with pytest.raises(ValueError, match="budget"):
        akscan.tune(akscan.cumsum, [1], budget=-1)
    with pytest.raises(ZeroDivisionError):
        akscan.bench(lambda: akscan.cumsum([1]) + 1 // 0)
    assert len(akscan.explain(akscan.cumsum, [1])) == 1


ROWS = [{"problem": "a < b", "algorithm": "one", "gbps": 12.345, "copy_gbps": 20, "of_copy": None}]


def test_a_table_shows_as_text_and_html():
    table = akscan.Table(ROWS, ["problem", "gbps", "of_copy"], ["a note"])
    assert repr(table) == "problem  gbps  of_copy\na < b    12.3  -\na note"
    assert "a &lt; b</td>" in table._repr_html_()


def test_a_table_plots():
    pytest.importorskip("matplotlib").use("agg")
    axes = akscan.Table(ROWS, ["gbps"]).plot()
    assert [bar.get_width() for bar in axes.patches] == [12.345]
    with pytest.raises(ValueError, match="bench and tune"):
        akscan.devices().plot()


@pytest.mark.parametrize("algorithm", ["partitioned", "slice_scan", "lockstep"])
def test_each_algorithm_that_competes_for_host_arrays_can_be_named(algorithm):
    x = np.arange(3000, dtype=np.int32).reshape(1000, 3)
    assert np.array_equal(akscan.cumsum(x, 0, algorithm=algorithm), np.cumsum(x, 0))
