"""Prints the seconds that numpy.cumsum takes on f32: numpy_peer.py AXIS EXTENT..."""

import sys
import timeit

import numpy

axis, *shape = map(int, sys.argv[1:])
src = numpy.random.default_rng(1).random(shape, dtype=numpy.float32)
dst = numpy.ones_like(src)
repeats = max(1, 100_000 // src.size)
names = {"cumsum": src.cumsum, "axis": axis, "dst": dst}
print(timeit.timeit("cumsum(axis, None, dst)", number=repeats, globals=names) / repeats)
