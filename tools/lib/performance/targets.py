"""Every target, under the benchmark that measures it. "A / B" is A's figure over B's."""

import statistics
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from .cells import GIB, MIB, PATTERNS
from .results import Report
from .tables import cholesky, devices, memory, python, ranks, tasks
from .verdicts import Figures, Target, at

EACH = ",".join(PATTERNS)
# "Does not grow" and "stays flat" need some room for noise.
NO_GROWTH, FLAT = "at most 1.25x", "at most 1 MiB"


def scaled(figures: Figures, factor: float) -> Figures:
    return lambda reports: (value * factor for value in figures(reports))


def kernel_targets(way: str, who: str) -> Iterator[Target]:
    for first, second, limit in [("chain", "independent", 1.1), ("stencil", "random", 1.3)]:
        yield Target(
            f"Kernel task by {way} / raw launch: {first}, {second}",
            f"at most {limit}x",
            at(f"overhead kernel {first},{second} {who}/raw"),
        )


def footprint_targets(kind: str, path: str) -> list[Target]:
    return [
        Target(
            f"{kind} tasks: heap allocations by a thread that submits steadily",
            "exactly 0",
            at(f"{path} heap steady_allocations by_caller"),
        ),
        Target(
            f"{kind} tasks: a pending task with four dependencies, a plain datum",
            "at most 512 B",
            at(f"{path} heap bytes pending_task,wrapped_datum"),
        ),
        Target(
            f"{kind} tasks: growth of resident memory over 10 million",
            FLAT,
            scaled(at(f"{path} resident_after_tasks growth"), 1 / MIB),
        ),
        Target(
            f"{kind} tasks: time with 10^6 live data / with 10^4",
            NO_GROWTH,
            at(f"{path} live_data all_in_order,working_set most/fewest"),
        ),
        Target(
            f"{kind} tasks: an idle context's share of a core",
            "under 1%",
            at(f"{path} idle_percent"),
        ),
    ]


def over_faster_openmp(reports: Report) -> Iterator[float]:
    for pattern in PATTERNS:
        fastest = min(tasks.cpu_time(reports, pattern, who) for who in tasks.OPENMP)
        yield tasks.cpu_time(reports, pattern, "berth") / fastest


def window_growth(reports: Report) -> Iterator[float]:
    for section in tasks.WINDOW_SECTIONS:
        for row in reports["window"][section].values():
            yield row["largest/smallest"]["value"]


def cholesky_target(problem: cholesky.Problem, what: str, goal: str, ratio: str) -> Target:
    return Target(f"Cholesky, {problem.title}: {what}", goal, at(f"cholesky {problem.key} {ratio}"))


def prediction_errors(*problems: cholesky.Problem) -> Figures:
    return lambda reports: (abs(cholesky.prediction_error(reports, each)) for each in problems)


def device_loop_gain(reports: Report) -> Iterator[float]:
    got = reports["cg"]["cg"]
    if Path(got["matrix"]).name != "bcsstk13.mtx":
        raise KeyError("bcsstk13.mtx")
    yield got["later_runs"]["by_hand/device_loop"]["value"]


def over_double_buffer(reports: Report) -> Iterator[float]:
    got = reports[str(python.TOKENS[0])]["results"]
    for who in ["berth_callables", "berth_blocks"]:
        yield got[who]["seconds"] / got["double_buffer"]["seconds"]


def foreign_task(reports: Report) -> Iterator[float]:
    yield statistics.median(ranks.rank_times(reports, "foreign_task", "berth"))


def hop_over_mpi(reports: Report) -> Iterator[float]:
    berth, mpi = (
        statistics.median(ranks.rank_times(reports, "hop", who)) for who in ["berth", "mpi"]
    )
    yield berth - mpi


def speed_of_ranks(reports: Report) -> Iterator[float]:
    alone = statistics.median(ranks.factor_times(reports, "one process"))
    yield 100 * alone / statistics.median(ranks.factor_times(reports, "2 ranks"))


def surplus_bytes(reports: Report) -> Iterator[float]:
    for count in ranks.RANK_COUNTS:
        got = ranks.on_ranks(reports, count)
        yield got["bytes_sent"] - got["bytes_expected"]


def memory_per_rank(reports: Report) -> Iterator[float]:
    peaks = [ranks.on_ranks(reports, count)["peak_rank_bytes"] for count in ranks.RANK_COUNTS]
    return (more / fewer for fewer, more in pairwise(peaks))


TARGETS = {
    "overhead": [
        Target(
            "Empty task: CUDASTF / Berth",
            "at least 10x",
            at(f"overhead empty {EACH} cudastf/berth"),
        ),
        *kernel_targets("descriptor", "berth"),
        *kernel_targets("body", "berth_body"),
        Target(
            "One kernel task and a wait / raw launch and synchronise",
            "at most 1.5x",
            at("overhead latency chain berth/raw,berth_body/raw"),
        ),
        Target(
            "64 kernels of 100 µs: one stream / Berth",
            "at least 4x",
            at("overhead overlap independent raw/berth,raw/berth_body"),
        ),
        *footprint_targets("GPU", "overhead gpu_footprint"),
    ],
    "cpu-overhead": [
        Target("CPU task / the faster OpenMP", "at most 1x", over_faster_openmp),
        *footprint_targets("CPU", "footprint footprint"),
    ],
    "window": [Target("Empty task: window of 262,144 / of 256", NO_GROWTH, window_growth)],
    "cholesky": [
        cholesky_target(cholesky.LARGE, "CUDASTF / Berth", "at least 1.2x", "cudastf/berth"),
        cholesky_target(cholesky.SMALL, "CUDASTF / Berth", "at least 1.4x", "cudastf/berth"),
        cholesky_target(cholesky.SMALL, "CUDASTF / replay", "at least 4x", "cudastf/berth_replay"),
        *(
            cholesky_target(problem, "Berth / resident `potrf`", goal, "berth/cusolver_resident")
            for problem, goal in [
                (cholesky.LARGE, "at most 1.25x"),
                (cholesky.BUDGETED, "at most 1.9x"),
            ]
        ),
        Target(
            "The simulator's error on those two times",
            "at most 20%",
            prediction_errors(cholesky.LARGE, cholesky.BUDGETED),
        ),
        Target(
            "Its error on two sizes that it was not fitted on",
            "at most 20%",
            prediction_errors(*cholesky.OTHER_PROBLEMS[:2]),
        ),
    ],
    "replay": [
        Target(
            "A recording / a CUDA graph built by hand",
            "at most 1.15x",
            at(f"replay explicit {EACH} queued,one_by_one berth/graph"),
        ),
        Target(
            "10^6 stencil kernels: raw loop / automatic replay",
            "at least 3x",
            at("replay automatic raw/berth"),
        ),
        Target(
            "Tasks that never repeat: automatic replay on / off",
            "at most 1.05x",
            at(f"replay unrepeated kernel,empty {EACH} on/off"),
        ),
    ],
    "cg": [
        Target("`cg` on `bcsstk13.mtx`: by hand / device loop", "at least 2x", device_loop_gain)
    ],
    "simulated-out-of-core": [
        *(
            Target(f"Tiles moved: {title}", f"at most {most:,}", at(f"default {name} tiles_moved"))
            for (name, title), most in zip(
                memory.GPU_WORKLOADS.items(), [1100, 2000, 3800, 2500], strict=True
            )
        ),
        Target(
            "Tiles moved by each workload / in submission order",
            "at most 1.1x",
            at(f"default {','.join(memory.WORKLOADS)} moved/in_order"),
        ),
    ],
    "memory": [
        Target(
            "Speed of pinned copies / `cudaMemcpyAsync`",
            "at least 97%",
            scaled(at("memory pinned small,large up,down berth/raw"), 100),
        ),
        Target(
            "Speed of a pageable upload / `cudaMemcpy`",
            "at least 3x",
            at("memory pageable staged/raw"),
        ),
        Target(
            "Speed of a registered upload / a pinned one",
            "at least 90%",
            scaled(at("memory pageable registered/raw_pinned"), 100),
        ),
        Target("A temporary datum: time added", "at most 1 µs", at("memory temporaries added_us")),
        Target(
            "A temporary datum: driver allocations",
            "exactly 0",
            at("memory temporaries warm_allocations"),
        ),
        Target("Streaming a file: raw loop / Berth", "at least 2x", at("memory stream raw/berth")),
        Target(
            "First result of a process: time added", "at most 0.1 s", at("memory startup added_s")
        ),
    ],
    "simulated-scaling": [
        Target(
            "Cholesky, n 98304: `h100x1` / `h100x8`",
            "at least 6.4x",
            at("scaling target h100x1/h100x8"),
        )
    ],
    "simulated-broadcast": [
        Target(
            "Broadcast of 1 GiB on `h100x8`: what leaves the host",
            "exactly 1 GiB",
            scaled(at("h100x8 bytes_up"), 1 / GIB),
        ),
        Target("Broadcast on `h100x8` / one upload", "at most 0.5x", at("h100x8 berth/one_upload")),
        Target("Broadcast on `pciex4` / the flat loop", "at most 1x", at("pciex4 berth/flat")),
        Target(
            "What a second read moves",
            "exactly 0 B",
            at(f"{','.join(devices.PRESETS)} second_read_bytes"),
        ),
    ],
    "grid": [
        Target(
            "Grid task / its raw launches",
            "at most 1.3x",
            at(f"grid {','.join(devices.GRID_ROWS)} descriptor/raw,body/raw"),
        )
    ],
    "ranks": [
        Target("Skipping a foreign task", "at most 0.2 µs", foreign_task),
        Target("A dependency across ranks, less MPI's latency", "at most 5 µs", hop_over_mpi),
    ],
    "cholesky-mpi": [
        Target("Speed of Cholesky on 2 ranks / in one process", "at least 85%", speed_of_ranks),
        Target("Bytes sent, less what the ownership calls for", "exactly 0 B", surplus_bytes),
        Target("Memory of a rank / with half as many ranks", "under 1x", memory_per_rank),
    ],
    "python": [
        Target(
            f"Empty Python task on the {name}",
            "at most 5 µs",
            at(f"tasks microseconds {place} empty_blocks,empty_callables"),
        )
        for place, name in {"device": "GPU", "host": "host"}.items()
    ],
    "offload": [
        Target("PyTorch offload / a double buffer by hand", "at most 1x", over_double_buffer)
    ],
}
