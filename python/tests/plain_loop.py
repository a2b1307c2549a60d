"""What a loop, scan or reduction with a Python function means: the function, called step by step."""

import numpy as np


def is_tensor(value):
    return type(value).__module__.startswith("torch")


def mapped(function, tree, *others):
    if isinstance(tree, dict):
        return {key: mapped(function, tree[key], *(o[key] for o in others)) for key in tree}
    if isinstance(tree, (tuple, list)):
        return tuple(mapped(function, *each) for each in zip(tree, *others, strict=True))
    return None if tree is None else function(tree, *others)


def leaves(tree):
    found = []
    mapped(found.append, tree)
    return found


def slice_at(xs, k, axis):
    return mapped(lambda x: x.select(axis, k) if is_tensor(x) else np.take(x, k, axis), xs)


def stacked(ys, axis):
    def stack(*parts):
        if not any(map(is_tensor, parts)):
            return np.stack(parts, axis)
        import torch

        return torch.stack(parts, axis)

    return mapped(stack, *ys)


def loop(xs, step, axis, initial, length=None, reverse=False, heads=()):
    length = leaves(xs)[0].shape[axis] if length is None else length
    carry, ys = initial, [None] * length
    for k in reversed(range(length)) if reverse else range(length):
        carry, ys[k] = step(initial if k in heads else carry, slice_at(xs, k, axis))
    return stacked(ys, axis), carry


def scan(xs, op, axis, initial=None, reverse=False, exclusive=False, heads=()):
    def step(before, x):
        after = x if before is None else op(before, x)
        return after, before if exclusive else after

    return loop(xs, step, axis, initial, reverse=reverse, heads=heads)[0]


def assert_same(ours, right, tolerance=None):
    """In structure, shape, type and value."""

    def compare(wanted, got):
        if is_tensor(wanted):
            import torch

            slack = {} if tolerance is None else {"rtol": tolerance, "atol": tolerance}
            torch.testing.assert_close(got.cpu(), wanted, equal_nan=True, **slack)
            return
        got, wanted = np.asarray(got), np.asarray(wanted)
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        if wanted.dtype.kind in "fc":
            slack = 200 * np.finfo(wanted.dtype).eps if tolerance is None else tolerance
            np.testing.assert_allclose(got, wanted, slack, slack)
        else:
            np.testing.assert_array_equal(got, wanted)

    assert len(leaves(ours)) == len(leaves(right))
    mapped(compare, right, ours)
