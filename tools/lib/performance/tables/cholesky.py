"""The tiled factorisation, and the simulator's predictions of it."""

from typing import NamedTuple

from ..cells import GIB, MIB, median, number, peer, size
from ..page import Rows
from ..results import Report


class Problem(NamedTuple):
    n: int
    tile: int
    budget: int = 0

    @property
    def key(self) -> str:
        return f"n{self.n}_tile{self.tile}"

    @property
    def title(self) -> str:
        return f"n {self.n}, tile {self.tile}" + (f", in {size(self.budget)}" * (self.budget > 0))


# Those that benchmarks/cholesky takes by default.
LARGE, BUDGETED, SMALL = Problem(24576, 2048), Problem(24576, 1024, GIB), Problem(8192, 256)
DEFAULT_PROBLEMS = [LARGE, BUDGETED, SMALL]
# Those that are run only to check the simulator. The first two have a target.
OTHER_PROBLEMS = [Problem(20480, 2048), Problem(15000, 1280), Problem(10000, 768, 128 * MIB)]


def measured(reports: Report, problem: Problem) -> Report:
    got: Report = reports["cholesky" if problem in DEFAULT_PROBLEMS else problem.key][problem.key]
    return got


def prediction_error(reports: Report, problem: Problem) -> float:
    """In per cent."""
    predicted = reports[f"predicted {problem.key}"]["seconds"]
    return float(100 * (predicted / measured(reports, problem)["berth"]["median"] - 1))


def gpu_cholesky(reports: Report) -> Rows:
    runs = [measured(reports, problem) for problem in DEFAULT_PROBLEMS]

    def unbudgeted(who: str) -> list[str]:
        return ["has no budget" if "budget" in run else peer(run, who) for run in runs]

    return [
        ["Seconds", *(problem.title for problem in DEFAULT_PROBLEMS)],
        ["Berth", *(median(run, "berth") for run in runs)],
        ["Berth, a recording of the same tasks", "", "", median(runs[2], "berth_replay")],
        ["The recording's first run", "", "", number(runs[2]["replay"]["first_run"])],
        ["CUDASTF", *unbudgeted("cudastf")],
        ["cuSOLVER's `potrf` in one call, with the copies", *unbudgeted("cusolver")],
        [
            "The same, with the whole matrix already on the device",
            *(peer(run, "cusolver_resident") for run in runs),
        ],
        [
            "What Berth uploads; downloads",
            *(f"{size(run['bytes_up'])}; {size(run['bytes_down'])}" for run in runs),
        ],
    ]


def cpu_cholesky(reports: Report) -> Rows:
    problem = Problem(4096, 256)
    run = reports["cholesky"][problem.key]
    return [
        ["Seconds, on CPUs", "Berth", "Berth, a recording", "One threaded LAPACK call"],
        [problem.title, median(run, "berth"), median(run, "berth_replay"), peer(run, "lapack")],
    ]


def predictions(reports: Report) -> Rows:
    return [["Cholesky, seconds", "Measured", "Simulated `h100x1`", "Error"]] + [
        [
            problem.title,
            median(measured(reports, problem), "berth"),
            number(reports[f"predicted {problem.key}"]["seconds"]),
            f"{prediction_error(reports, problem):+.1f}%",
        ]
        for problem in DEFAULT_PROBLEMS + OTHER_PROBLEMS
    ]


def library_calls(reports: Report) -> Rows:
    calls = reports["kernels"]["tile 2048"]
    fields = ["host", "alone", "crowded"]
    return [["µs, tile 2048", *calls]] + [
        [f"`{field}`", *(number(call[field]) for call in calls.values())] for field in fields
    ]
