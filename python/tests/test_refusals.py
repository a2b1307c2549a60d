"""Bad input gets an exception that names the cause."""

import numpy as np
import pytest
from numpy.exceptions import AxisError

import akscan
from akscan import cumsum

X = np.ones((2, 3))


class Metres(np.ndarray):
    def __array_ufunc__(self, *arguments, **options):
        return NotImplemented


class Duck:
    def __array_function__(self, *arguments):
        return NotImplemented


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: cumsum(np.ma.array([1, 2], mask=[0, 1])),
            TypeError,
            "x is a numpy.ma.*MaskedArray",
        ),
        (lambda: cumsum(X, 0, keys=np.ma.array([1, 2])), TypeError, "keys is a .*MaskedArray"),
        (lambda: cumsum(X, 0, out=np.ma.array(X)), TypeError, "out is a .*MaskedArray"),
        (lambda: cumsum(X, 0, initial=np.ma.ones(3)), TypeError, "initial is a .*MaskedArray"),
        (lambda: cumsum(X.view(Metres)), TypeError, "Metres"),
        (lambda: cumsum(Duck()), TypeError, "Duck"),
        (lambda: cumsum({1, 2}), TypeError, "x is a set; give a dense array"),
        (lambda: cumsum(["a"]), TypeError, "dtype <U1"),
        (lambda: cumsum([None]), TypeError, "dtype object"),
        (lambda: cumsum(X.astype("M8[s]")), TypeError, "datetime64"),
        (lambda: cumsum(np.ones((1,) * 9), 0), ValueError, "9 axes"),
        (lambda: cumsum(X, 2), AxisError, "axis 2"),
        (lambda: cumsum(X, -3), AxisError, "axis -3"),
        (lambda: cumsum(X, 1.0), TypeError, "float"),
        (lambda: cumsum(X, out=X), ValueError, r"out has shape \(2, 3\).*\(6,\)"),
        (lambda: cumsum(X[0], out=np.ones(4)), ValueError, r"out has shape \(4,\)"),
        (lambda: cumsum(X[0], out=[0, 0, 0]), TypeError, "out is a list"),
        (lambda: cumsum(X, 0, keys=[1, 2, 3]), ValueError, "keys has shape"),
        (lambda: cumsum(X, keys=[1, 2, 3]), ValueError, "with no axis, keys needs"),
        (lambda: cumsum(X, 0, heads=X * 1j), ValueError, "heads is c128"),
        (lambda: cumsum([X[0], np.ma.ones(3)]), TypeError, "x is a sequence of .*MaskedArray"),
        (lambda: cumsum(X, 0, keys=X, offsets=[0]), ValueError, "at most one of"),
        (
            lambda: akscan.reduce(X, "add", 0, offsets=[0, 2], initial=X[0]),
            ValueError,
            "initial must be one value",
        ),
        (lambda: cumsum(X, 0, initial=[1, 2]), ValueError, "initial has shape"),
        (lambda: cumsum([1], initial=0.5), ValueError, "initial=0.5 does not fit int64"),
        (lambda: cumsum([1], dtype="uint8", initial=-1), ValueError, "does not fit uint8"),
        (lambda: cumsum([1.0], initial=1j), ValueError, "does not fit float64"),
        (lambda: cumsum([1j], dtype=float), ValueError, "c128"),
        (lambda: cumsum(X, algorithm="quick"), ValueError, "quick"),
        (lambda: cumsum(X, algorithm=3), TypeError, "algorithm must be a string"),
        (lambda: akscan.cummax([1j]), ValueError, "complex values take add"),
        (lambda: akscan.scan(X, "sum"), ValueError, "one of add, mul"),
        (lambda: akscan.scan(X, np.subtract), ValueError, "subtract.*not built in"),
        (lambda: akscan.scan(X, 3), TypeError, "akscan.Operator"),
        (lambda: akscan.scan(X, akscan.Operator("a +")), akscan.CompileError, "expected"),
        (lambda: akscan.scan([1], "add", map="nobody"), akscan.CompileError, "nobody"),
        (lambda: akscan.scan([1], "add", map=" "), ValueError, "map is empty"),
        (lambda: akscan.scan([1], "add", map="x\0 + 1"), ValueError, "null character"),
        (lambda: akscan.scan(X, "add", map="x", extra=X), TypeError, "extra must be a tuple"),
        (
            lambda: akscan.scan(X, "add", map="x", algorithm="partitioned"),
            NotImplementedError,
            "cannot run source text",
        ),
        (lambda: akscan.scan(X, akscan.Operator("b"), exclusive=True), ValueError, "needs init"),
        (lambda: akscan.scan(np.ones(2, [("a b", "i4")]), "add"), TypeError, "'a b'"),
        (lambda: akscan.scan(np.ones(2, [("h", "f2")]), "add"), TypeError, "field h is float16"),
        (lambda: akscan.Operator("a\0 + b"), ValueError, "body holds a null"),
        (lambda: akscan.loop(X, 3, initial=0), TypeError, "step must be a string"),
        (lambda: akscan.sort(X, less=3), TypeError, "less must be a string"),
        (lambda: akscan.reduce(X, "add", (0, -2)), ValueError, "twice"),
        (lambda: akscan.reduce_by_key(X, X), ValueError, "must be a vector"),
        (lambda: akscan.recurrence([1, 2], X), ValueError, "broadcast"),
        (lambda: akscan.recurrence(1, X, dtype=int), ValueError, "runs in real or complex floats"),
        (lambda: akscan.select([1, 0], X), ValueError, r"columns\[0\] has shape"),
        (lambda: akscan.select([1], [None]), TypeError, "object"),
        (lambda: akscan.findall(np.ones(200), dtype="int8"), ValueError, "i8"),
        (lambda: akscan.sort(np.ones(2, "i4,i4")), TypeError, "give less"),
        (lambda: akscan.sort(X, less="a < b", descending=True), ValueError, "descending"),
        (lambda: akscan.loop(X, "y = x;", initial=None), TypeError, "needs initial"),
        (lambda: akscan.loop(X, "carry += x;", initial=0), ValueError, "never sets y"),
    ],
)
def test_refusal(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert (X == 1).all()
