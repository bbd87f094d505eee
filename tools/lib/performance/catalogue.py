"""Every benchmark: what it runs, on what, and which tables it feeds."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from .cells import PATTERNS
from .node import Command
from .page import Rows
from .results import Report
from .tables import cholesky, devices, memory, python, ranks, replay, tasks

Table = Callable[[Report], Rows]


class Needs(Enum):
    SIMULATOR = auto()
    CPUS = auto()
    TWO_CORES = auto()
    GPU = auto()
    GRID = auto()  # several GPUs, or else one that is split
    SEVERAL_GPUS = auto()


@dataclass
class Benchmark:
    needs: Needs
    # Command lines by name, to which --json is added. They may start with settings, and the runner
    # fills in {matrix}, {file}, {python}, {core0} and {core1}.
    runs: dict[str, str]
    tables: list[Table]
    # What the caption gives the version of, and the commands that print them.
    software: dict[str, Command] = field(default_factory=dict)

    @property
    def group(self) -> str:
        groups = {Needs.SIMULATOR: "simulated", Needs.CPUS: "cpu", Needs.TWO_CORES: "cpu"}
        return groups.get(self.needs, "gpu")

    def uses(self, blank: str) -> bool:
        return any(f"{{{blank}}}" in line for line in self.runs.values())


def table_name(table: Table) -> str:
    return table.__name__.replace("_", "-")


def tracing_runs(options: str) -> dict[str, str]:
    line = f"build/benchmarks/overhead --peers=none --repeats=3 {options}"
    traced = {name: f"{name}={value} {line}" for name, value in tasks.OUTPUTS.items()}
    return {"untraced": line} | traced


def cholesky_runs() -> dict[str, str]:
    runs = {"cholesky": "build/benchmarks/cholesky --repeats=5"}
    for problem in cholesky.DEFAULT_PROBLEMS + cholesky.OTHER_PROBLEMS:
        budget = f"BERTH_DEVICE_BUDGET={problem.budget} " if problem.budget else ""
        sizes = f"--size={problem.n} --tile={problem.tile}"
        runs[f"predicted {problem.key}"] = f"{budget}build/examples/cholesky {sizes} --timing-only"
        if problem in cholesky.OTHER_PROBLEMS:
            runs[problem.key] = (
                f"{budget}build/benchmarks/cholesky {sizes} --peers=none --repeats=3"
            )
    return runs


def on_two_ranks(line: str) -> str:
    """Each has a core of its own. The runner's --json goes only to the last."""
    return (
        f"tests/mpi/launch 1 taskset -c {{core0}} {line} --json : -n 1 taskset -c {{core1}} {line}"
    )


def cholesky_mpi_runs() -> dict[str, str]:
    alone = "build/examples/cholesky --size=8192 --tile=512"
    spread = alone.replace("cholesky", "cholesky-mpi")
    runs = {f"{count} ranks": f"tests/mpi/launch {count} {spread}" for count in [1, 4]}
    for turn in ranks.TURNS:
        runs[f"one process, turn {turn}"] = f"taskset -c {{core0}},{{core1}} {alone}"
        runs[f"2 ranks, turn {turn}"] = on_two_ranks(spread)
    return runs


MPI: dict[str, Command] = {"`mpirun`": ("mpirun", "--version")}
PYTHON: dict[str, Command] = {"Python": (sys.executable, "--version")}
PRINT_TORCH = "from importlib.metadata import version; print(version('torch'))"

BENCHMARKS = {
    "overhead": Benchmark(
        Needs.GPU,
        {
            "overhead": "build/benchmarks/overhead --repeats=9"
            " --sections=empty,kernel,latency,overlap,gpu_footprint"
        },
        [tasks.gpu_tasks, tasks.latency_and_overlap, tasks.gpu_footprint],
    ),
    "cholesky": Benchmark(
        Needs.GPU, cholesky_runs(), [cholesky.gpu_cholesky, cholesky.predictions]
    ),
    "replay": Benchmark(
        Needs.GPU,
        {"replay": "build/benchmarks/replay --sections=explicit,automatic,unrepeated"},
        [replay.recordings, replay.repeating, replay.never_repeating],
    ),
    "cg": Benchmark(
        Needs.GPU,
        {"cg": "build/benchmarks/replay --sections=cg --matrix={matrix}"},
        [replay.conjugate_gradient],
    ),
    "window": Benchmark(
        Needs.GPU,
        {"window": f"build/benchmarks/window --repeats=3 --patterns={','.join(PATTERNS)}"},
        [tasks.window],
    ),
    "tracing": Benchmark(
        Needs.GPU, tracing_runs("--sections=kernel --tasks=10000"), [tasks.gpu_tracing]
    ),
    "out-of-core": Benchmark(
        Needs.GPU,
        {
            "out-of-core": "build/benchmarks/out-of-core"
            f" --workload={','.join(memory.GPU_WORKLOADS)}"
        },
        [memory.gpu_traffic],
    ),
    "memory": Benchmark(
        Needs.GPU,
        {"memory": "build/benchmarks/memory --repeats=9 --file={file}"},
        [memory.copies],
    ),
    "kernels": Benchmark(
        Needs.GPU, {"kernels": "build/benchmarks/kernels --tile=2048"}, [cholesky.library_calls]
    ),
    "grid": Benchmark(Needs.GRID, {"grid": "build/benchmarks/grid"}, [devices.grid]),
    "broadcast": Benchmark(
        Needs.GRID, {"broadcast": "build/benchmarks/broadcast"}, [devices.gpu_broadcast]
    ),
    "scaling": Benchmark(
        Needs.SEVERAL_GPUS,
        {"scaling": "build/benchmarks/scaling --sections=cholesky,stencil"},
        [devices.gpu_scaling],
    ),
    "python": Benchmark(
        Needs.GPU, {"tasks": "{python} python/benchmarks/tasks.py"}, [python.python_tasks], PYTHON
    ),
    "offload": Benchmark(
        Needs.GPU,
        {str(n): f"{{python}} python/examples/offload.py --tokens={n}" for n in python.TOKENS},
        [python.offload],
        PYTHON | {"PyTorch": (sys.executable, "-c", PRINT_TORCH)},
    ),
    "cpu-overhead": Benchmark(
        Needs.CPUS,
        {
            each: f"build/benchmarks/overhead --sections=cpu --repeats=5 --taskwait={each}"
            for each in tasks.TASKWAITS
        }
        | {"footprint": "build/benchmarks/overhead --sections=footprint --repeats=9"},
        [tasks.cpu_tasks, tasks.cpu_footprint],
        {
            "GCC": ("gcc", "-dumpfullversion"),
            "LLVM": ("clang", "-dumpversion"),
            "StarPU": (
                "sh",
                "-c",
                "for v in 4 3; do pkg-config --modversion starpu-1.$v; done; true",
            ),
        },
    ),
    "cpu-tracing": Benchmark(Needs.CPUS, tracing_runs("--sections=cpu"), [tasks.cpu_tracing]),
    "cpu-cholesky": Benchmark(
        Needs.CPUS, {"cholesky": "build/benchmarks/cholesky --repeats=5"}, [cholesky.cpu_cholesky]
    ),
    "ranks": Benchmark(
        Needs.TWO_CORES,
        {f"turn {turn}": on_two_ranks("build/benchmarks/ranks") for turn in ranks.TURNS},
        [ranks.rank_costs],
        MPI,
    ),
    "cholesky-mpi": Benchmark(
        Needs.TWO_CORES, cholesky_mpi_runs(), [ranks.rank_speed, ranks.rank_bytes], MPI
    ),
    "simulated-out-of-core": Benchmark(
        Needs.SIMULATOR,
        {
            "default": "build/benchmarks/out-of-core",
            memory.SMALL_WINDOW: f"build/benchmarks/out-of-core --window={memory.SMALL_WINDOW}",
        },
        [memory.simulated_traffic],
    ),
    "simulated-scaling": Benchmark(
        Needs.SIMULATOR,
        {"scaling": "BERTH_SIM_MACHINE=h100x8 build/benchmarks/scaling"},
        [devices.simulated_scaling],
    ),
    "simulated-broadcast": Benchmark(
        Needs.SIMULATOR,
        {each: f"BERTH_SIM_MACHINE={each} build/benchmarks/broadcast" for each in devices.PRESETS},
        [devices.simulated_broadcast],
    ),
}
