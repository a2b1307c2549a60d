"""One call of the library: its operation, options and arrays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from . import _core
from ._recipe import Extent, Slot, Steps
from ._view import Shape, View, normalize_axis

_NAMES = ("scan", "reduce", "findall", "loop", "recurrence", "reduce_by_key", "sort")
_OUTPUTS = ("dst", "indices", "carry_out", "keys_out", "columns_out", "extra_out")
_SEGMENTS = ("keys", "heads", "offsets", "groups")


class Problem(NamedTuple):
    operation: int
    source: View
    axes: tuple[int, ...] | None = None  # Those that a slice runs over. None is all of them.
    op: int = _core.NONE
    flags: int = 0
    acctype: int = _core.NONE
    algorithm: str | None = None
    map: str | Slot | None = None
    store: str | None = None
    group_count: Extent = 0
    #: The other arrays, by their names in the C API.
    arrays: Mapping[str, Sequence[View]] = {}

    def over(self, axes: Sequence[int] | None) -> Problem:
        """With these axes, as the caller gave them. A number becomes a vector."""
        source = self.source if self.source.shape else self.source.broadcast_to((1,), "x")
        if axes is None:
            return self._replace(source=source)
        plain = tuple(normalize_axis(axis, len(source.shape)) for axis in axes)
        if len(set(plain)) < len(plain):
            raise ValueError(f"axis={axes} names an axis twice")
        return self._replace(source=source, axes=plain)

    def flagged(self, flag: int, is_set: object = True) -> Problem:
        return self._replace(flags=self.flags | flag) if is_set else self

    def given(self, role: str, *views: View) -> Problem:
        return self._replace(arrays={**self.arrays, role: views}) if views else self

    @property
    def slices(self) -> Shape:
        """The shape of one value for each slice."""
        if self.axes is None:
            return ()
        return tuple(n for axis, n in enumerate(self.source.shape) if axis not in self.axes)

    @property
    def segments(self) -> dict[str, Sequence[View]]:
        return {role: self.arrays[role] for role in _SEGMENTS if role in self.arrays}

    def views(self, *, are_outputs: bool) -> Iterator[View]:
        for role, views in {"src": [self.source], **self.arrays}.items():
            yield from views if (role in _OUTPUTS) == are_outputs else ()

    def __str__(self) -> str:
        shape = "x".join(map(str, self.source.shape))
        axes = "".join(f" axis {axis}" for axis in self.axes or ())
        name = next(each for each in _NAMES if getattr(_core, each.upper()) == self.operation)
        return f"{name} {self.source.type.name} {shape}{axes}"

    def launch(
        self, steps: Steps, plan: Slot | None = None, queue: Extent = 0, only_plans: bool = False
    ) -> Slot:
        """The slot gets the plan if it `only_plans`, or else the count of results, if one is told."""
        arrays = {"src": [self.source], **self.arrays}
        texts = [text for text in (self.algorithm, self.map, self.store) if text is not None]
        options = self.flags, self._axis_mask(), self.acctype, texts, arrays.keys() - {"src", "dst"}
        may_truncate = self.flags & (_core.INTEGER_MAP | _core.INTEGER_STORE)
        return steps.add(
            **self._asdict(),
            axis_mask=self._axis_mask(),
            roles=[(name, k, view) for name in arrays for k, view in enumerate(arrays[name])],
            has_options=any(options),
            on_refusal=self._refuse_floats if may_truncate else None,
            only_plans=only_plans,
            plan=plan,
            queue=queue,
        )

    def _axis_mask(self) -> int:
        if self.axes == ():  # Each element is a slice, as along an axis past the rank.
            return 1 << _core.MAX_RANK
        is_whole = self.axes is None or len(self.source.shape) == 1
        return 0 if is_whole else sum(1 << axis for axis in self.axes or ())

    def _refuse_floats(self, message: bytes) -> None:
        """Sees the library's message, and may raise a better error."""
        for name, text, option in (("map", self.map, "acctype"), ("store", self.store, "dtype")):
            if message.startswith(f"{name} gives floats".encode()):
                raise TypeError(
                    f"{name}={text!r} gives floats, which would be truncated to integers; "
                    f"give {option}, such as 'float64'"
                )
