"""Bar charts of the headline figures, which are read from the tables of the performance page."""

from typing import NamedTuple

from matplotlib.figure import Figure
from performance.cells import NOT_RUN
from performance.page import Page


class Panel(NamedTuple):
    title: str
    table: str
    column: str
    rows: dict[str, str]  # each bar's label, and the first cell of its row


PANELS = [
    Panel(
        "An empty task in a chain, µs",
        "gpu-tasks",
        "chain",
        {"Berth": "Empty, Berth", "CUDASTF": "Empty, CUDASTF"},
    ),
    Panel(
        "The same with one kernel, µs",
        "gpu-tasks",
        "chain",
        {
            "Berth": "Kernel, Berth with a launch descriptor",
            "CUDASTF": "Kernel, CUDASTF",
            "raw launch": "Kernel, raw `<<<>>>` on one stream",
        },
    ),
    Panel(
        "Cholesky, n 24576, host to host, s",
        "gpu-cholesky",
        "n 24576, tile 2048",
        {
            "Berth": "Berth",
            "CUDASTF": "CUDASTF",
            "cuSOLVER": "cuSOLVER's `potrf` in one call, with the copies",
        },
    ),
]


def draw(page: Page) -> Figure:
    figure = Figure(figsize=(9, 1.7), layout="constrained")
    gpu = page.hardware(PANELS[0].table).partition(",")[0]
    figure.suptitle(f"Time on {gpu}; shorter is better", x=0.005, ha="left")
    for index, panel in enumerate(PANELS):
        axes = figure.add_subplot(1, len(PANELS), index + 1)
        cells = [page.row(panel.table, row)[panel.column] for row in panel.rows.values()]
        lengths = [0 if cell == NOT_RUN else float(cell) for cell in cells]
        colours = ["#3b6fb6" if label == "Berth" else "#b4bac4" for label in panel.rows]
        bars = axes.barh(list(panel.rows), lengths, color=colours)
        axes.bar_label(bars, cells, padding=3)
        axes.set_title(panel.title, loc="left", fontsize="medium")
        axes.set_ylim(max(len(each.rows) for each in PANELS) - 0.5, -0.5)
        axes.margins(x=0.2)
        axes.set_xticks([])
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure
