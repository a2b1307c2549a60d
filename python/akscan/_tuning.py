"""Explains, times and tunes the calls that a function of the user's makes, and shows the results."""

import contextlib
import html
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from . import _aktune, _core
from ._call import Call
from ._frameworks.base import open_devices
from ._problem import Problem
from ._replay import Function, watchers


class Table(list[dict[str, Any]]):
    """A list with a dict for each row, so `pandas.DataFrame(table)` takes it.

    A row may have more keys than the `columns` that are shown. `notes` holds the
    messages that came with the results.
    """

    def __init__(
        self, rows: Iterable[dict[str, Any]], columns: Sequence[str], notes: Sequence[str] = ()
    ) -> None:
        super().__init__(rows)
        self.columns, self.notes = tuple(columns), tuple(notes)

    def __repr__(self) -> str:
        lines = [self.columns, *([_show(row[key]) for key in self.columns] for row in self)]
        widths = [max(map(len, column)) for column in zip(*lines)]
        padded = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join([*padded, *self.notes])

    def _repr_html_(self) -> str:
        head = "".join(f"<th>{key}</th>" for key in self.columns)
        rows = ("".join(self._cell(row, key) for key in self.columns) for row in self)
        body = "".join(f"<tr>{cells}</tr>" for cells in rows)
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{notes}"

    def _cell(self, row: dict[str, Any], key: str) -> str:
        text = html.escape(_show(row[key]))
        if key in ("of_copy", "of_limit") and row[key] is not None:
            text = f'<meter value="{row[key]:.3f}"></meter> {text}'
        return f'<td style="text-align: left">{text}</td>'

    def plot(self, ax: Any = None) -> Any:
        """Draws each row's throughput beside a copy's, and returns the Matplotlib axes."""
        if "gbps" not in self.columns:
            raise ValueError("only the results of bench and tune can be plotted")
        if ax is None:
            from matplotlib import pyplot

            _, ax = pyplot.subplots(figsize=(8, 1.2 + 0.6 * len(self)), layout="constrained")
        places = range(len(self))
        ax.barh(places, [row["gbps"] or 0 for row in self], height=0.6, label="akscan")
        copies = [row["copy_gbps"] for row in self]
        ax.plot(copies, places, "k|", markersize=24, label="a copy of the same bytes")
        ax.set_yticks(places, [f"{row['problem']}\n{row['algorithm']}" for row in self])
        ax.set(xlabel="GB/s, read and written", ylim=(len(self) - 0.5, -0.5))
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
        return ax


def _show(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def devices() -> Table:
    """Lists the devices, and whether each is tuned. It loads no driver into this process.

    Examples
    --------
    >>> akscan.devices()[0]["id"]
    'host'
    """
    rows, notes = _aktune.ask("devices")
    return Table(rows, ("id", "name", "architecture", "tuned"), notes)


def explain(function: Callable[..., object], /, *args: Any, **kwargs: Any) -> Table:
    """Calls `function(*args, **kwargs)`, and tells what ran for each kind of call in it.

    `function` is one of akscan's, or any that uses them. Besides what is shown, a
    row has "why", the reasons for the choice, and "source", the generated kernels.

    Examples
    --------
    >>> (row,) = akscan.explain(akscan.cumsum, np.ones((100, 8), "float32"), axis=0)
    >>> row["problem"], row["algorithm"].split()[0], row["origin"]
    ('scan float32 100x8 axis 0', 'partitioned', 'default')
    """
    rows: dict[tuple[str, ...], dict[str, Any]] = {}

    def note(problem: str, backend: str, plan: _core.Plan) -> None:
        row = {"problem": problem, "device": backend}
        row |= {key: plan.get(key) for key in ("algorithm", "origin", "why", "source")}
        first = {**row, "workspace_bytes": plan.workspace_bytes, "calls": 0}
        rows.setdefault(tuple(row.values()), first)["calls"] += 1

    def watcher(call: Call, problem: Problem) -> None:
        plan = call.plan(problem, call.framework.queue())
        call.steps.apply(note, str(problem), call.framework.device.get("backend"), plan)

    _watch(watcher, function, args, kwargs)
    columns = ("problem", "device", "calls", "origin", "workspace_bytes", "algorithm")
    return Table(rows.values(), columns)


def bench(
    function: Callable[..., object],
    /,
    *args: Any,
    algorithms: Sequence[str] = ("auto",),
    budget: float = 1,
    **kwargs: Any,
) -> Table:
    """Calls `function(*args, **kwargs)`, and times each kind of call in it beside a copy.

    Each of `algorithms` is verified and then timed, for `budget` seconds for each
    kind. That is done in another process, on random data of the call's types,
    shapes and strides.

    Examples
    --------
    >>> (row,) = akscan.bench(akscan.cumsum, np.ones(100_000), budget=0.01)
    >>> row["problem"], row["gbps"] > 0
    ('f64 add 100000', True)
    """
    names = [algorithms] if isinstance(algorithms, str) else algorithms
    options = [word for name in names for word in ("--algorithm", name)]
    with _workload(function, args, kwargs, budget) as workload:
        kinds, notes = _aktune.ask("bench", *workload, *options)
    rows = (
        {"problem": kind["problem"], "device": kind["device"], **_with_share(result)}
        for kind in kinds
        for result in kind["result"]
    )
    columns = ("problem", "device", "seconds", "gbps", "of_copy", "origin", "algorithm")
    return Table(rows, columns, notes)


def tune(
    function: Callable[..., object],
    /,
    *args: Any,
    budget: float = 60,
    progress: bool | None = None,
    allow_busy: bool = False,
    **kwargs: Any,
) -> Table:
    """Calls `function(*args, **kwargs)`, and finds the best settings for the calls in it.

    They are stored in the tuning database, and used from then on by this and every
    later program. Another run goes on from where this one stopped.

    Parameters
    ----------
    budget
        Seconds to spend in all.
    progress
        Whether to draw a bar; by default in a terminal or a notebook.
    allow_busy
        Keep timings that were taken while other programs used the machine.

    Examples
    --------
    >>> x = np.ones(1000, "int32")
    >>> (row,) = akscan.tune(akscan.cummax, x, budget=2, allow_busy=True)
    >>> akscan.explain(akscan.cummax, x)[0]["origin"]
    'tuned'
    """
    options = ["--allow-busy"] if allow_busy else []
    if progress is None:
        progress = sys.stderr.isatty() or "ipykernel" in sys.modules
    with _workload(function, args, kwargs, budget) as workload, _bar(budget, progress) as draw:
        try:
            rows, notes = _aktune.ask("tune", *workload, *options, tick=draw)
        finally:
            _forget_choices()
    columns = ("problem", "device", "gbps", "of_limit", "gain", "outcome", "algorithm")
    return Table(map(_with_share, rows), columns, notes)


def _with_share(row: dict[str, Any]) -> dict[str, Any]:
    is_known = row["gbps"] and row["copy_gbps"]
    return row | {"of_copy": row["gbps"] / row["copy_gbps"] if is_known else None}


def _forget_choices() -> None:
    """Setting the database again makes a device choose anew."""
    for device in list(open_devices):
        if os.path.exists(path := device.get("tunedb")):
            device.set("tunedb", path)


@contextlib.contextmanager
def _bar(budget: float, is_drawn: bool) -> Iterator[Callable[[], None]]:
    started = time.monotonic()

    def draw(end: str = "") -> None:
        elapsed = time.monotonic() - started
        marks = 30 if end else min(int(30 * elapsed / max(budget, 1e-9)), 30)
        if is_drawn:
            line = f"\rtuning [{'#' * marks:30}] {elapsed:.0f} of {budget:g} s"
            print(line, end=end, file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        draw("\n")


# ---- Watching a function's calls

_one_at_a_time = threading.RLock()


def _watch(watcher: Function, function: Function, args: Any, kwargs: Any) -> None:
    watchers.append(watcher)
    try:
        function(*args, **kwargs)
    finally:
        watchers.remove(watcher)


@contextlib.contextmanager
def _workload(function: Function, args: Any, kwargs: Any, budget: float) -> Iterator[list[str]]:
    """Has the library write down the calls on each device that is used. Gives aktune's options."""
    used, undo, seconds = set[_core.Device](), contextlib.ExitStack(), f"{float(budget):f}s"

    def watcher(call: Call, problem: Problem) -> None:
        if (device := call.framework.device) not in used:
            used.add(device)
            undo.callback(device.set, "record", device.get("record"))
            device.set("record", path)

    with tempfile.TemporaryDirectory(prefix="akscan-") as folder:
        path = os.path.join(folder, "workload.json")
        with _one_at_a_time, undo:
            _watch(watcher, function, args, kwargs)
        if not used:
            raise ValueError(f"{function!r} made no call to akscan")
        yield ["--workload", path, "--budget", seconds]
