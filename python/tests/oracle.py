"""Serial references in plain NumPy, and arrays in awkward layouts."""

import subprocess
import sys
import textwrap

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
REALS = ["bool", *INTEGERS, "float16", "float32", "float64"]
NUMBERS = [*REALS, "complex64", "complex128"]


def same(actual, expected, rtol=0):
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=rtol, strict=True)


def equal(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def native(x):
    return x.astype(x.dtype.newbyteorder("="))


def misaligned(values):
    raw = np.empty(values.nbytes + 1, np.uint8)[1:]
    copy = raw.view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def every_other(values):
    return np.repeat(values[..., None], 2, axis=-1)[..., 0]


LAYOUTS = [
    np.array,
    lambda values: np.array(values, order="F"),
    lambda values: np.flip(np.flip(values).copy()) if values.ndim else values,
    lambda values: values.astype(values.dtype.newbyteorder()),
    every_other,
    misaligned,
]
layouts = st.sampled_from(LAYOUTS)


@st.composite
def arrays(draw, dtypes=NUMBERS, min_dims=0, min_side=0, nan=False):
    """Values whose sums and products are exact in any grouping, in any layout."""
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    shape = draw(hnp.array_shapes(min_dims=min_dims, max_dims=3, min_side=min_side, max_side=5))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    if dtype.kind in "iu":
        values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    else:
        values = rng.choice([-1, 0, 1, 1, 1, -1, 1, np.nan if nan else -1], shape)
        values = values * 1j if dtype.kind == "c" and not nan else values
    return draw(layouts)(np.asarray(values).astype(dtype))


def axes(x, none=True):
    rank = max(x.ndim, 1)
    return st.sampled_from([*([None] if none else []), *range(-rank, rank)])


def starts_of(length, reverse, keys=None, heads=None, offsets=None):
    """Whether the running value begins again at each position of one slice."""
    starts = np.zeros(length, bool)
    for k in range(length):
        before = k + 1 if reverse else k - 1
        starts[k] = (
            not 0 <= before < length
            or (heads is not None and heads[k])
            or (keys is not None and keys[k] != keys[before])
            or (offsets is not None and max(k, before) in offsets)
        )
    return starts


def serial(step, first, shape, dtype, axis, reverse=False, exclusive=False, **marks):
    """`first(slice)` opens a segment, and `step(state, index)` takes it past an element."""
    result, axis = np.empty(shape, dtype), axis % len(shape)
    for lane in np.ndindex(shape[:axis] + shape[axis + 1 :]):
        line = (*lane[:axis], slice(None), *lane[axis:])
        own = {name: m if np.ndim(m) == 1 else m[line] for name, m in marks.items()}
        starts, state = starts_of(shape[axis], reverse, **own), None
        for k in range(shape[axis])[:: -1 if reverse else 1]:
            index = (*lane[:axis], k, *lane[axis:])
            before = first(lane) if starts[k] else state
            state = step(before, index)
            result[index] = before if exclusive else state
    return result


def run_script(text, **options):
    """Runs Python in a process of its own, and returns what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(text)],
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
        **options,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
