"""The README's table. It is read off the performance page, so the two cannot disagree."""

from .cells import NOT_RUN
from .page import Page, Rows
from .tables.cholesky import BUDGETED, LARGE, SMALL

SOURCES = ["gpu-tasks", "repeating", "gpu-cholesky"]


def with_unit(cell: str, unit: str) -> str:
    return f"{cell} {unit}" if cell[:1].isdigit() else cell


def rows(page: Page) -> Rows:
    def tasks(title: str) -> str:
        cells = list(page.row("gpu-tasks", title).values())
        if NOT_RUN in cells:
            return NOT_RUN
        return " to ".join(dict.fromkeys([min(cells, key=float), max(cells, key=float)])) + " µs"

    def cholesky(column: str, own: str = "Berth") -> list[str]:
        return [with_unit(page.row("gpu-cholesky", who)[column], "s") for who in [own, "CUDASTF"]]

    return [
        ["", "Berth", "CUDASTF"],
        ["An empty task", tasks("Empty, Berth"), tasks("Empty, CUDASTF")],
        [
            f"A task with one kernel (a raw launch: {tasks('Kernel, raw `<<<>>>` on one stream')})",
            tasks("Kernel, Berth with a launch descriptor"),
            tasks("Kernel, CUDASTF"),
        ],
        [
            "The same in a stencil that repeats, which Berth replays unasked",
            with_unit(page.row("repeating", "A stencil that repeats")["Berth"], "µs"),
            with_unit(page.row("gpu-tasks", "Kernel, CUDASTF")["stencil"], "µs"),
        ],
        [f"Cholesky, n {LARGE.n}, from host memory and back", *cholesky(LARGE.title)],
        ["The same in 1 GiB of device memory", *cholesky(BUDGETED.title)],
        [
            f"Cholesky, n {SMALL.n} in 5,984 small tasks, replayed",
            *cholesky(SMALL.title, "Berth, a recording of the same tasks"),
        ],
    ]


def rewrite(readme: Page, page: Page) -> None:
    hardware = "; and on ".join(dict.fromkeys(page.hardware(name) for name in SOURCES))
    readme.replace("headline", rows(page), "Measured", hardware)
