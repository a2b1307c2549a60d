#!/usr/bin/env python3
"""Draws benchmarks.svg from the first table of benchmarks.md, and copies the README's figures from the pages."""

import math
import re
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).resolve().parent
HEADING = "| Case | Against | Target | Host | PoCL |"
NUMBER = r"\d+(?:\.\d+)?"
WIDTH, LEFT, RIGHT, ROW = 900, 500, 870, 22
HOST, POCL, INK, GRID = "#0072b2", "#d55e00", "#222", "#e4e4e4"

README_HEADING = "| Case | Against | Speed |"
# Each row of the README's table, and where its figure stands: a page, how a row there begins, and a column.
HEADLINES = """
Sum of 2^26 i32 | a copy | benchmarks | Sum of 2^26 i32 ( | Host
Sum of 2^26 f32 | a copy | benchmarks | Sum of 2^26 f32 ( | Host
Ordinary calls on 32 MiB, of random shapes: the median, in two draws | a plain sum | benchmarks | Untuned: | Median
The same: the worst | a plain sum | benchmarks | Untuned: | Worst
Such calls, tuned: the median | a plain sum | benchmarks | Tuned for | Median
The same: the worst | a plain sum | benchmarks | Tuned for | Worst
`cumsum` of 2^24 float32 | NumPy | python | `cumsum` of 2^24, into | Times as fast as NumPy
The same | PyTorch | python | `cumsum` of 2^24, into | Times as fast as PyTorch
`cumsum` and its gradient, 256 x 4096 | PyTorch | python | `cumsum` and its gradient | Times as fast as PyTorch
Median of 360 scans, reductions, filters and sorts of 10^6 | NumPy | python | 10^6 | Median times
Sort of 2^24 i32, f32 or i64 | NumPy 2 | benchmarks | Sort of i32, f32 or i64 | Host
`cumsum` of 10^7 rows in 1000 groups | pandas | tables | `cumsum` by 1000 integer keys | Times as fast
`recurrence` on 8 x 4096 x 512, under `jit` | JAX's `lax.scan` | transforms | 8 x 4096 x 512 | Under `jit`
"""


class Row(NamedTuple):
    case: str
    against: str
    target: str
    host: str
    pocl: str


def read_table(page: str) -> list[Row]:
    """The rows of the page's first table of figures, without the names of the benchmark's rows."""
    lines = page.split(HEADING)[1].split("\n\n")[0].splitlines()[2:]
    rows = [Row(*map(str.strip, line.split("|")[1:-1])) for line in lines]
    return [row._replace(case=re.sub(r" \(`[^`]*`\)$", "", row.case)) for row in rows]


def without_spread(cell: str) -> str:
    return re.sub(r" \(.*\)", "", cell)


def numbers(cell: str) -> list[float]:
    return [float(text) for text in re.findall(NUMBER, cell)]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return (
        f'<text x="{x:.1f}" y="{y + 4}"{style}>{escape(words.replace("`", ""))}</text>'
    )


def line(x1: float, y1: float, x2: float, y2: float, colour: str, width: int) -> str:
    return f'<path d="M{x1:.1f} {y1}L{x2:.1f} {y2}" stroke="{colour}" stroke-width="{width}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="3.5" fill="{colour}"/>'


def panel(
    title: str,
    rows: list[Row],
    top: int,
    ticks: list[float],
    scale: Callable[[float], float],
) -> Iterator[str]:
    """Takes two rows' height for its heading. A figure is a dot, and its range a line."""
    low, high = scale(ticks[0]), scale(ticks[-1])

    def x(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * (scale(value) - low) / (high - low)

    yield text(LEFT, top, title, ' font-weight="bold"')
    for tick in ticks:
        yield text(x(tick), top + ROW, f"{tick:g}", ' text-anchor="middle"')
        yield line(
            x(tick), top + 1.5 * ROW, x(tick), top + (len(rows) + 1.5) * ROW, GRID, 1
        )
    for index, row in enumerate(rows):
        y, target = top + (index + 2) * ROW, x(*numbers(row.target))
        label = row.case if row.against == "copy" else f"{row.case} / {row.against}"
        yield text(LEFT - 12, y, label, ' text-anchor="end"')
        yield line(LEFT, y + ROW / 2, RIGHT, y + ROW / 2, GRID, 1)
        yield line(target, y - 9, target, y + 9, INK, 2)
        for cell, level, colour in ((row.host, y - 4, HOST), (row.pocl, y + 4, POCL)):
            if values := numbers(cell):
                yield line(x(min(values)), level, x(max(values)), level, colour, 2)
                yield from (
                    dot(x(value), level, colour)
                    for value in numbers(without_spread(cell))
                )


def draw(table: list[Row]) -> str:
    """Rows that have a figure: those whose target is a share, then those whose target is a multiple."""
    measured = [row for row in table if numbers(f"{row.host} {row.pocl}")]
    shares = [row for row in measured if re.fullmatch(NUMBER, row.target)]
    multiples = [row for row in measured if re.fullmatch(NUMBER + "x", row.target)]

    def span(rows: list[Row]) -> list[float]:
        return [
            1,
            *numbers(" ".join(f"{row.target} {row.host} {row.pocl}" for row in rows)),
        ]

    fifths = [k / 5 for k in range(math.ceil(5 * max(span(shares))) + 1)]
    least, most = math.log2(min(span(multiples))), math.log2(max(span(multiples)))
    powers = [2.0**k for k in range(math.floor(least), math.floor(most) + 2)]
    second = (len(shares) + 5) * ROW
    height = second + (len(multiples) + 2) * ROW
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"',
        f' font-family="sans-serif" font-size="12" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        dot(LEFT + 4, 16, HOST) + text(LEFT + 14, 16, "Host"),
        dot(LEFT + 74, 16, POCL) + text(LEFT + 84, 16, "PoCL"),
        line(LEFT + 144, 7, LEFT + 144, 25, INK, 2) + text(LEFT + 154, 16, "Target"),
        *panel(
            "Share of the speed of a copy, or of the named call",
            shares,
            2 * ROW,
            fifths,
            float,
        ),
        *panel(
            "Times as fast as the named library or call",
            multiples,
            second,
            powers,
            math.log2,
        ),
    ]
    return "\n".join([*parts, "</svg>\n"])


def cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]


def figure(page: str, case: str, column: str) -> str:
    """One cell of a page's tables. A figure that the page lacks shows as FIGURE."""
    content = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    for table in re.findall(r"(?m)(?:^\|.*\n)+", content):
        heading, _, *rows = map(cells, table.splitlines())
        for row in rows:
            for name, cell in zip(heading, row):
                if row[0].startswith(case) and name.startswith(column):
                    return without_spread(cell)
    return "FIGURE"


def refresh(readme: str) -> str:
    lines = [README_HEADING, "|---|---|---|"]
    for case, against, *source in map(cells, HEADLINES.strip().splitlines()):
        lines.append(f"| {case} | {against} | {figure(*source).replace('x', '')} |")
    before, rest = readme.split(README_HEADING)
    return before + "\n".join(lines) + rest[rest.index("\n\n") :]


def outputs() -> dict[Path, str]:
    table = read_table((DOCS / "benchmarks.md").read_text(encoding="utf-8"))
    readme = DOCS.parent / "README.md"
    return {
        DOCS / "benchmarks.svg": draw(table),
        readme: refresh(readme.read_text(encoding="utf-8")),
    }


if __name__ == "__main__":
    for path, content in outputs().items():
        path.write_text(content, encoding="utf-8")
