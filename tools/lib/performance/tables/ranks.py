"""One program on several ranks."""

import statistics

from ..cells import MIB, number
from ..page import Rows
from ..results import Report

# These times vary from one process to the next, so each program is run this often.
TURNS = range(7)
RANK_COUNTS = [1, 2, 4]


def rank_times(reports: Report, section: str, who: str) -> list[float]:
    return [reports[f"turn {turn}"][section][who]["median"] for turn in TURNS]


def factor_times(reports: Report, way: str) -> list[float]:
    return [reports[f"{way}, turn {turn}"]["seconds"] for turn in TURNS]


def on_ranks(reports: Report, count: int) -> Report:
    got: Report = reports["2 ranks, turn 0" if count == 2 else f"{count} ranks"]
    return got


def _spread(title: str, rows: dict[str, list[float]]) -> Rows:
    return [[title, "Median", "Least", "Most"]] + [
        [name, *map(number, [statistics.median(times), min(times), max(times)])]
        for name, times in rows.items()
    ]


def rank_costs(reports: Report) -> Rows:
    rows = {
        "Leaving a task to another rank": rank_times(reports, "foreign_task", "berth"),
        "A hop, Berth": rank_times(reports, "hop", "berth"),
        "A hop, `MPI_Send` and `MPI_Recv`": rank_times(reports, "hop", "mpi"),
    }
    return _spread(f"µs, over {len(TURNS)} processes", rows)


def rank_speed(reports: Report) -> Rows:
    rows = {
        "`cholesky-mpi`, 2 ranks of one core each": factor_times(reports, "2 ranks"),
        "`cholesky`, one process on both cores": factor_times(reports, "one process"),
    }
    return _spread(f"Seconds, over {len(TURNS)} processes", rows)


def rank_bytes(reports: Report) -> Rows:
    rows = {
        "bytes_sent": "Sent",
        "bytes_expected": "What the ownership calls for",
        "peak_rank_bytes": "Peak resident memory of a rank",
    }
    return [["MiB, by the number of ranks", *map(str, RANK_COUNTS)]] + [
        [title, *(f"{on_ranks(reports, count)[key] / MIB:,.0f}" for count in RANK_COUNTS)]
        for key, title in rows.items()
    ]
