"""Results that show as a table in a terminal or a notebook, and as a plot."""

import html
from collections.abc import Iterable, Sequence
from typing import Any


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
