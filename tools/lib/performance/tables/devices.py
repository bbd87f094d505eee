"""Several GPUs: real ones, the parts of one, or simulated ones."""

from ..cells import GIB, NOT_RUN, median, number
from ..page import Rows
from ..results import Report

PRESETS = ["h100x8", "pciex4"]
GRID_ROWS = {
    "independent": "No dependencies",
    "own_share": "Each member updates its share of a composite",
    "halo": "A stencil, in which each waits for its neighbours",
    "whole": "An update with no reach, in which each waits for all",
}


def _scaling(title: str, got: Report) -> Rows:
    rows = [[f"{title}, seconds (speed-up)", *got["cholesky"]["devices"]]]
    for name, problem in {"cholesky": "Cholesky, n", "stencil": "Stencil, side"}.items():
        points = got[name]["devices"].values()
        cells = (f"{number(each['seconds'])} ({each['speedup']:.2f})" for each in points)
        rows.append([f"{problem} {got[name]['size']}, tile {got[name]['tile']}", *cells])
    return rows


def simulated_scaling(reports: Report) -> Rows:
    return _scaling("GPUs of simulated `h100x8`", reports["scaling"])


def gpu_scaling(reports: Report) -> Rows:
    return _scaling("Real GPUs", reports["scaling"])


def grid(reports: Report) -> Rows:
    got = reports["grid"]
    return [
        [f"µs per task on {got['members']} members", "Berth, descriptor", "Berth, body", "Raw"]
    ] + [
        [title, *(median(got[row], who) for who in ["descriptor", "body", "raw"])]
        for row, title in GRID_ROWS.items()
    ]


def _broadcast(machines: dict[str, Report]) -> Rows:
    times = {
        "seconds": "Replicated read",
        "second_read_seconds": "Second read",
        "one_upload_seconds": "One upload",
        "flat_seconds": "Flat loop",
        "nccl_seconds": "NCCL",
    }
    return [["ms", *times.values(), "GiB from the host; between devices"]] + [
        [
            title,
            *(f"{1e3 * got[key]:.2f}" if key in got else NOT_RUN for key in times),
            f"{got['bytes_up'] / GIB:g}; {got['bytes_peer'] / GIB:g}",
        ]
        for title, got in machines.items()
    ]


def simulated_broadcast(reports: Report) -> Rows:
    return _broadcast({f"Simulated `{preset}`": reports[preset] for preset in PRESETS})


def gpu_broadcast(reports: Report) -> Rows:
    got = reports["broadcast"]
    return _broadcast({f"{got['devices']} devices": got})
