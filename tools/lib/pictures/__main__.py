"""Usage: python3 -m pictures PERFORMANCE_PAGE FOLDER [TRACE]"""

import sys
from pathlib import Path

import matplotlib as mpl
from performance.page import Page

from pictures import speed, timeline


def main(page: Path, folder: Path, trace: Path | None = None) -> None:
    # The salt and the missing date make the same input give the same file.
    mpl.rcParams["svg.hashsalt"] = "berth"
    mpl.rcParams["svg.fonttype"] = "none"
    mpl.rcParams["font.sans-serif"] = ["Helvetica", "Arial", "DejaVu Sans"]
    mpl.rcParams["font.size"] = 9
    figures = {"speed": speed.draw(Page(page))} | ({"trace": timeline.draw(trace)} if trace else {})
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.svg", metadata={"Date": None, "Creator": None})


try:
    main(*map(Path, sys.argv[1:]))
except (OSError, ValueError) as error:
    sys.exit(f"pictures: {error}")
