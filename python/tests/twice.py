"""Makes each call twice: decided anew, and then from the recipes that all tests share.

The shared recipe was mostly decided for other arrays, so this finds what a signature leaves out.
"""

import ctypes
import sys

import numpy as np

from akscan import _core, _replay


def replay(parameters, recipes, arguments):
    if _replay.watchers:  # They count the calls, and have each decided anew.
        return _core.replay(parameters, recipes, arguments)
    fresh, before = {}, [snapshot(each) for each in arguments]
    cold = _core.replay(parameters, fresh, arguments)
    expected = bits(cold)
    for each, values in zip(arguments, before):
        if each is (cold[0] if type(cold) is tuple and cold else cold):
            if values is None:  # This `out` may be an input too, and cannot be put back.
                return cold
            each[...] = values
    for key, recipe in fresh.items():
        recipes.setdefault(key, recipe)
    replayed = _core.replay(parameters, recipes, arguments)
    assert bits(replayed) == expected, "a replayed call differs from a cold one"
    return replayed


def is_plain_tensor(value):
    if type(value) is not getattr(sys.modules.get("torch"), "Tensor", None):
        return False
    from akscan.torch._dispatch import is_eager

    return is_eager([value])


def snapshot(value):
    if type(value) is np.ndarray:
        return value.copy()
    return value.detach().clone() if is_plain_tensor(value) else None


def bits(result):
    """Of other frameworks' arrays only the type: the test that called compares their values."""
    if type(result) is tuple:
        return [bits(each) for each in result]
    if is_plain_tensor(result):
        memory = ctypes.string_at(result.data_ptr(), result.nbytes * result.is_contiguous())
        return result.dtype, result.shape, result.requires_grad, memory
    if isinstance(result, (np.ndarray, np.generic)) and not result.dtype.names:
        return type(result), result.dtype, result.shape, result.strides, result.tobytes()
    return type(result)
