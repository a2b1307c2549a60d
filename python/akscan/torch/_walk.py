"""What every backward pass needs: neighbours in scan order, and the scan back."""

import math
from typing import Any

import torch

from .. import _operations
from .._frameworks.torch import new_tensor
from .._replay import replayed
from .._types import Array
from ._dispatch import call, is_eager

_recur_into = replayed(_operations.recurrence, ("out", "a", "b", "axis", "reverse", "initial"))


class Walk:
    """The order in which a scan went over its elements, and where it began again."""

    def __init__(
        self, shape: Any, device: Any, axis: int | None, reverse: bool, *options: Array
    ) -> None:
        initial, keys, heads, offsets = options
        self.shape, self.device, self.reverse = shape, device, reverse
        self.is_flat = axis is None or not shape
        self.axis = 0 if axis is None or not shape else axis % len(shape)
        self.length = math.prod(shape) if self.is_flat else shape[self.axis]
        self.starts: Array = None
        self.ends: Array = None
        #: With segments, the starts that `initial` comes before.
        self.opens: Array = None
        if keys is not None:
            keys = self._lay_out(keys)
            before = self._shift(keys, 0, not reverse)
            marks = (keys != before) & ~(keys.isnan() & before.isnan())
        elif heads is not None:
            marks = self._lay_out(heads) != 0
        elif offsets is not None:
            cuts = torch.zeros(self.length + 1, dtype=torch.bool, device=device)
            cuts = cuts.index_fill(0, offsets.long().clamp(0, self.length), True)
            marks = self._along(cuts[1:] if reverse else cuts[:-1])
        else:
            return
        edge = self.starts_mask()
        self.starts = self.opens = marks | edge
        if initial is not None and initial.ndim:
            self.opens = edge if heads is None else edge & ~marks
        self.ends = self._shift(self.starts, True, reverse)

    def _first(self, values: Array) -> Array:
        return values.select(self.axis, -1 if self.reverse else 0)

    def _last(self, values: Array) -> Array:
        return values.select(self.axis, 0 if self.reverse else -1)

    def _earlier(self, values: Array) -> Array:
        """All but the last."""
        return values.narrow(self.axis, 1 if self.reverse else 0, self.length - 1)

    def _later(self, values: Array) -> Array:
        """All but the first."""
        return values.narrow(self.axis, 0 if self.reverse else 1, self.length - 1)

    def starts_mask(self) -> Array:
        if self.starts is not None:
            return self.starts
        first = self.length - 1 if self.reverse else 0
        return self._along(torch.arange(self.length, device=self.device) == first)

    def _along(self, vector: Array) -> Array:
        after = 0 if self.is_flat else len(self.shape) - 1 - self.axis
        return vector.reshape([1] * self.axis + [self.length] + [1] * after)

    def _lay_out(self, marks: Array) -> Array:
        if marks.ndim == 1 and not self.is_flat:
            return self._along(marks.expand(self.length))
        return self.spread(marks)

    def spread(self, operand: Array) -> Array:
        """An operand with the result's shape."""
        whole = operand.expand(self.shape)
        return whole.reshape(self.length) if self.is_flat else whole

    def gather(self, gradient: Array, operand: Array) -> Array:
        """The gradient of an operand, from that of its `spread`."""
        return like(operand, gradient.reshape(self.shape))

    def _shift(self, values: Array, fill: Array, up: bool) -> Array:
        edge = values.narrow(self.axis, 0, 1)
        edge = fill.expand_as(edge) if torch.is_tensor(fill) else torch.full_like(edge, fill)
        rest = values.narrow(self.axis, 0 if up else 1, self.length - 1)
        return torch.cat([edge, rest] if up else [rest, edge], self.axis)

    def previous(self, values: Array, initial: Array, neutral: float) -> Array:
        """Each element's predecessor. At a start that is `initial`, or where none is, `neutral`."""
        first = neutral
        if initial is not None:
            first = initial.to(values).expand(self._first(values).shape).unsqueeze(self.axis)
        shifted = self._shift(values, first, not self.reverse)
        if self.starts is None:
            return shifted
        if self.opens is not self.starts:
            first = torch.where(self.opens, first, neutral)
        return torch.where(self.starts, first, shifted)

    def starts_without(self, initial: Array) -> Array:
        """The starts that nothing comes before, or None."""
        if initial is None:
            return self.starts_mask()
        return None if self.opens is self.starts else self.starts & ~self.opens

    def following(self, values: Array, last: Any) -> Array:
        shifted = self._shift(values, last, self.reverse)
        return shifted if self.ends is None else shifted.masked_fill(self.ends, last)

    def sum_after_initial(self, values: Array) -> Array:
        if self.starts is None:
            return self._first(values)
        return values.masked_fill(~self.opens, 0).sum(self.axis)

    def is_constant(self, operand: Array) -> bool:
        """Whether it is broadcast along the axis."""
        axis = self.axis - len(self.shape)
        if self.is_flat:
            return bool(operand.numel() == 1)
        return bool(operand.ndim < -axis or operand.shape[axis] == 1)

    def adjoint(self, gradient: Array, keep: Array, *, is_constant: bool = False) -> Array:
        """`keep` is None where it is always 1, and bool where it is 0 or 1."""
        if keep is None:
            return self._sum_back(gradient, self.ends)
        if keep.dtype == torch.bool:
            return self._sum_back(gradient, ~self.following(keep, False))

        if self._may_write_in_parts(gradient, keep):
            adjoint = new_tensor(gradient)
            last = self._last(gradient)
            self._last(adjoint).copy_(last)
            factors, terms, out = self._later(keep), self._earlier(gradient), self._earlier(adjoint)
            _recur_into(out, factors, terms, self.axis, not self.reverse, last)
            if _surely_has_no_nan(adjoint):
                return adjoint

        # A factor of zero must stop an infinite adjoint, so a segment begins there.
        factors = keep if is_constant else self._shift(keep, 1, self.reverse)
        heads = factors == 0 if self.ends is None else (factors == 0) | self.ends
        used = factors
        if not _surely_is_finite(factors):
            # An adjoint of zero must stop an infinite factor in the same way.
            sources = self._sum_back((gradient != 0).float(), heads)
            heads = heads | (self.following(sources, 0) == 0)
            used = factors.masked_fill(heads, 0)
        cut = self._recur_back(used, gradient, heads)
        if not torch.is_grad_enabled():
            return cut
        # That would hide the factor from the next derivative.
        whole = self._recur_back(factors, gradient, self.ends)
        return torch.where(whole.isnan(), cut, whole)

    def times_previous(self, adjoint: Array, values: Array, initial: Array, neutral: int) -> Array:
        """`times(adjoint, previous(...))`, of their conjugates."""
        values, initial = values.conj(), None if initial is None else initial.conj()
        if self._may_write_in_parts(adjoint, values):
            first = neutral if initial is None else initial
            product = new_tensor(adjoint)
            self._first(product).copy_(self._first(adjoint) * first)
            torch.mul(self._later(adjoint), self._earlier(values), out=self._later(product))
            if _surely_has_no_nan(product):
                return product
        return times(adjoint, self.previous(values, initial, neutral))

    def _may_write_in_parts(self, *operands: Array) -> bool:
        """That saves a shifted copy, but has no derivative, and needs a look for NaN."""
        return self.starts is None and not torch.is_grad_enabled() and _can_look_at(*operands)

    def recur_from_one(self, factors: Array, terms: Array) -> Array:
        """A recurrence in the scan's own order, whose state is 1 before each start."""
        one = torch.ones((), dtype=terms.dtype, device="cpu")
        options = (self.reverse, one, None, self.starts, None, None)
        return call("recurrence", factors, terms, self.axis, terms.dtype, *options)

    def _sum_back(self, terms: Array, heads: Array) -> Array:
        options = (not self.reverse, False, None, None, heads, None, False, None)
        return call("cumsum", terms, self.axis, None, *options)

    def _recur_back(self, factors: Array, terms: Array, heads: Array) -> Array:
        options = (not self.reverse, None, None, heads, None, None)
        return call("recurrence", factors, terms, self.axis, terms.dtype, *options)


def like(operand: Array, gradient: Array) -> Array:
    if gradient.is_complex() and not operand.dtype.is_complex:
        gradient = gradient.real
    return gradient.sum_to_size(operand.shape).to(operand.device, operand.dtype)


def times(adjoint: Array, derivative: Array) -> Array:
    """Their product, in which zero wins over infinity and NaN."""
    if derivative is None:
        return adjoint
    if derivative.dtype == torch.bool:
        return adjoint.masked_fill(~derivative, 0)
    product = adjoint * derivative
    if _surely_has_no_nan(product):
        return product
    return product.masked_fill(product.isnan() & ((adjoint == 0) | (derivative == 0)), 0)


def _can_look_at(*tensors: Array) -> bool:
    """A look takes one pass and saves several, but a GPU would have to be waited for."""
    return bool(tensors[0].is_cpu) and is_eager(tensors)


def _surely_is_finite(values: Array) -> bool:
    return _can_look_at(values) and bool(values.sum().isfinite())


def _surely_has_no_nan(values: Array) -> bool:
    return _can_look_at(values) and not values.sum().isnan()
