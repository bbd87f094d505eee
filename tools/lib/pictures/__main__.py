"""Usage: python3 -m pictures TRACE PERFORMANCE_PAGE FOLDER"""

import sys
from pathlib import Path

import matplotlib as mpl

from pictures import speed, timeline


def main(trace: Path, page: Path, folder: Path) -> None:
    # The salt and the missing date make the same input give the same file.
    mpl.rcParams["svg.hashsalt"] = "berth"
    mpl.rcParams["svg.fonttype"] = "none"
    mpl.rcParams["font.sans-serif"] = ["Helvetica", "Arial", "DejaVu Sans"]
    mpl.rcParams["font.size"] = 9
    for name, figure in {"trace": timeline.draw(trace), "speed": speed.draw(page)}.items():
        figure.savefig(folder / f"{name}.svg", metadata={"Date": None, "Creator": None})


try:
    main(*map(Path, sys.argv[1:]))
except (OSError, ValueError) as error:
    sys.exit(f"pictures: {error}")
