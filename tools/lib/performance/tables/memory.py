"""Copies, and data that outgrow the device."""

from ..cells import median, size
from ..page import Rows
from ..results import Report

WORKLOADS = {
    "cholesky": "Cholesky, 24 tiles a side",
    "row-cholesky": "The same, updated by rows",
    "mixed": "The same, with mixed sizes",
    "long-cholesky": "Cholesky, 64 a side, which outgrows the window",
    "lu": "LU, 20 a side",
    "gemm": "GEMM, 16 a side",
    "long-gemm": "GEMM, 36 a side, which outgrows the window",
    "sweeps": "16 sweeps over 256 tiles",
    "norm": "The same, each needing the norm of the last",
    "awaited-norm": "The same, with a wait for each norm",
    "fresh": "The same, into fresh data",
    "long-sweeps": "200 sweeps",
    "small-window": "The same, with a window of 1,024",
    "random": "A random graph",
    "mixed-random": "The same, with mixed sizes",
    "drifting": "A random graph in a drifting neighbourhood",
}
GPU_WORKLOADS = {"cholesky": "Cholesky", "lu": "LU", "gemm": "GEMM", "sweeps": "16 sweeps"}
SMALL_WINDOW = "256"


def simulated_traffic(reports: Report) -> Rows:
    usual, small = reports["default"], reports[SMALL_WINDOW]
    header = ["Tiles moved", "Tasks", "In order", "Berth", f"Berth, window of {SMALL_WINDOW}"]
    rows = [header]
    for name, title in WORKLOADS.items():
        counts = [usual[name][key] for key in ["tasks", "in_order", "tiles_moved"]]
        rows.append([title, *(f"{count:,.0f}" for count in [*counts, small[name]["tiles_moved"]])])
    return rows


def gpu_traffic(reports: Report) -> Rows:
    got = reports["out-of-core"]
    return [
        ["Tiles moved", *GPU_WORKLOADS.values()],
        ["Berth, on a real GPU", *(f"{got[name]['tiles_moved']:,.0f}" for name in GPU_WORKLOADS)],
    ]


def copies(reports: Report) -> Rows:
    def row(title: str, figures: Report, unit: str, *names: str) -> list[str]:
        return [title, *(f"{median(figures, who)} {unit}" for who in names or ["berth", "raw"])]

    got = reports["memory"]
    pageable, stream, temporaries = got["pageable"], got["stream"], got["temporaries"]
    upload = f"Upload of {size(pageable['bytes'])} of pageable data"
    return [
        ["", "Berth", "Raw CUDA"],
        *(
            row(f"Pinned copy of {size(each['bytes'])}, {way}", each[way], "GB/s")
            for each in got["pinned"].values()
            for way in ["up", "down"]
        ),
        row(f"{upload}, staged", pageable, "GB/s", "staged", "raw"),
        row("The same, registered (raw: pinned)", pageable, "GB/s", "registered", "raw_pinned"),
        row(f"Histogram of a cached file of {size(stream['bytes'])}", stream, "s"),
        row("First result in a new process", got["startup"], "s"),
        [*row("A task that writes a datum", temporaries, "µs", "lasting"), ""],
        [*row("The same, creating and destroying it", temporaries, "µs", "temporary"), ""],
    ]
