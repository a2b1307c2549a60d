"""`dim`, `limit` and a recurrence's `skipna`, against plain loops."""

import inspect

import numpy as np
import pytest

import akscan

nan = np.nan
same = np.testing.assert_array_equal

WITH_AXIS = {
    **dict.fromkeys(
        ["cumsum", "cumprod", "cummax", "cummin", "logcumsumexp", "ffill", "sort", "argsort"], ()
    ),
    "scan": ("add",),
    "reduce": ("max",),
    "recurrence": (np.ones((2, 3)),),
}


@pytest.mark.parametrize("name", WITH_AXIS)
def test_dim_is_another_name_for_axis(name, rng):
    function, arguments = getattr(akscan, name), (rng.random((2, 3)), *WITH_AXIS[name])
    assert "dim" in inspect.signature(function).parameters
    same(function(*arguments, dim=0), function(*arguments, axis=0), strict=True)
    with pytest.raises(TypeError, match="dim=0 and axis=1"):
        function(*arguments, dim=0, axis=1)


def test_dim_goes_with_a_python_step():
    ys, _ = akscan.loop(np.ones((3, 2)), lambda h, x: (h + x, h), dim=0, initial=np.zeros(2))
    same(ys, [[0, 0], [1, 1], [2, 2]])


def filled(values, limit, keys):
    result, latest, age = [], nan, 0
    for k, value in enumerate(values):
        if k and keys[k] != keys[k - 1]:
            latest = nan
        latest, age = (latest, age + 1) if np.isnan(value) else (value, 0)
        result.append(latest if age <= limit else nan)
    return result


@pytest.mark.parametrize("limit", [0, 1, 3])
@pytest.mark.parametrize("step", [1, -1])
def test_limit_fills_only_the_first_gaps(limit, step, rng):
    x = np.where(rng.random((3, 200)) < 0.7, nan, rng.random((3, 200))).astype("float32")
    keys = np.arange(200) // 17
    expected = np.float32([filled(row[::step], limit, keys[::step])[::step] for row in x])
    options = {"limit": limit, "keys": keys, "reverse": step < 0}
    same(akscan.ffill(x, 1, **options), expected, strict=True)
    assert akscan.ffill(x, 1, out=x, **options) is x
    same(x, expected)


def test_limit_counts_from_initial_and_over_all_axes():
    same(akscan.ffill([[nan, nan], [1, nan]], limit=1, initial=7), [7, nan, 1, 1])
    with pytest.raises(ValueError, match="limit=-1"):
        akscan.ffill([1.0], limit=-1)


def test_a_recurrence_keeps_its_state_over_a_gap():
    b = np.float32([0.1, nan, 0.3])
    h = akscan.recurrence(0.9, b, initial=1, skipna=True)
    np.testing.assert_allclose(h, np.float32([1, 1, 1.2]), rtol=1e-6, strict=True)
    same(akscan.recurrence([2, nan, 2], 1, skipna=True), [1.0, 1.0, 3.0], strict=True)
    same(akscan.recurrence(0.5, [1, nan, 1], skipna=False), [1, nan, nan])


def test_a_number_as_a_factor_is_not_rounded_to_half_precision():
    b = np.ones(500, "float16")
    same(akscan.recurrence(0.9997, b, skipna=True), akscan.recurrence(0.9997, b), strict=True)


def test_gradients_pass_through_both_options():
    torch = pytest.importorskip("torch")
    x = torch.tensor([2.0, nan, nan, 3.0], requires_grad=True)
    akscan.ffill(x, limit=1).nansum().backward()
    same(x.grad, [2, 0, 0, 1])
    a, x.grad = torch.tensor(0.5, requires_grad=True), None
    h = akscan.recurrence(a, x, skipna=True)
    h[-1].backward()
    same(h.detach(), np.float32([2, 2, 2, 4]), strict=True)
    same(x.grad, [0.5, 0, 0, 1])
    assert a.grad == 2


def test_dask_arrays_stay_lazy():
    x = pytest.importorskip("dask.array").from_array(np.array([2, nan, nan, 3]), chunks=2)
    same(akscan.ffill(x, limit=1).compute(), [2, 2, nan, 3])
    same(akscan.recurrence(0.5, x, skipna=True).compute(), [2, 2, 2, 4])
