"""Bar charts of the headline figures, which are read from the tables of the performance page."""

from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure


class Panel(NamedTuple):
    title: str
    column: str
    rows: dict[str, str]  # each bar's label, and the first cell of its row


PANELS = [
    Panel(
        "An empty task in a chain, µs",
        "chain",
        {"Berth": "Empty, Berth", "CUDASTF": "Empty, CUDASTF"},
    ),
    Panel(
        "The same with one kernel, µs",
        "chain",
        {
            "Berth": "Kernel, Berth with a launch descriptor",
            "CUDASTF": "Kernel, CUDASTF",
            "raw launch": "Kernel, raw `<<<>>>` on one stream",
        },
    ),
    Panel(
        "Cholesky, n 24576, host to host, s",
        "n 24576, tile 2048",
        {
            "Berth": "Berth",
            "CUDASTF": "CUDASTF",
            "cuSOLVER": "cuSOLVER's `potrf` in one call, with the copies",
        },
    ),
]


def find_cell(page: Path, row: str, column: str) -> str:
    """In the first table that has both."""
    for block in page.read_text(encoding="utf-8").split("\n\n"):
        table = [[cell.strip() for cell in line.split("|")[1:-1]] for line in block.splitlines()]
        for cells in table:
            if column in table[0] and cells[:1] == [row]:
                return cells[table[0].index(column)]
    raise ValueError(f'{page} has no table with a row "{row}" and a column "{column}"')


def draw(page: Path) -> Figure:
    figure = Figure(figsize=(9, 1.7), layout="constrained")
    figure.suptitle("Time on one H100; shorter is better", x=0.005, ha="left")
    for index, panel in enumerate(PANELS):
        axes = figure.add_subplot(1, len(PANELS), index + 1)
        cells = [find_cell(page, row, panel.column) for row in panel.rows.values()]
        colours = ["#3b6fb6" if label == "Berth" else "#b4bac4" for label in panel.rows]
        bars = axes.barh(list(panel.rows), [float(cell) for cell in cells], color=colours)
        axes.bar_label(bars, cells, padding=3)
        axes.set_title(panel.title, loc="left", fontsize="medium")
        axes.set_ylim(max(len(each.rows) for each in PANELS) - 0.5, -0.5)
        axes.margins(x=0.2)
        axes.set_xticks([])
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure
