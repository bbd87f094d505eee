"""Runs a benchmark on this machine."""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from .catalogue import Benchmark, Needs
from .cells import GIB, MIB
from .node import ROOT, Node, distinct_cores, plain_environment, version_from
from .results import Report, Result

DRIVERS = {"gpu": "cuda", "cpu": "none", "simulated": "sim"}
SPLIT = 4
FILE_BYTES = 4 * GIB
SECONDS_FOR_A_RUN = 300
TIMED_OUT = 124  # the status of `timeout`


class RunError(Exception):
    """A program gave no figures that can be trusted."""


def say(message: str) -> None:
    print(f"benchmarks: {message}", file=sys.stderr, flush=True)


def obstacle(benchmark: Benchmark, node: Node, matrix: Path | None) -> str | None:
    """Why it cannot run here, if it cannot."""
    if benchmark.group == "gpu" and not node.gpus:
        return f"it needs a GPU, but {node.why_no_gpu}"
    if benchmark.needs is Needs.SEVERAL_GPUS and len(node.gpus) < 2:
        return "it needs several GPUs"
    if benchmark.needs is Needs.TWO_CORES and len(distinct_cores()) < 2:
        return "it needs two cores"
    if benchmark.uses("matrix") and not matrix:
        return "it needs --matrix"
    if "PyTorch" in benchmark.software and not find_spec("torch"):
        return f"{sys.executable} has no PyTorch"
    return None


def write_noise(path: Path) -> None:
    """Leaves it in the page cache, with no write-back still going on."""
    block = os.urandom(64 * MIB)
    with path.open("wb") as file:
        for _ in range(FILE_BYTES // len(block)):
            file.write(block)
        os.fsync(file.fileno())


def run_line(line: str, blanks: dict[str, object], settings: dict[str, str]) -> Report:
    words = [word.format_map(blanks) for word in line.split()]
    limit = ["timeout", "--foreground", "--kill-after=10", str(SECONDS_FOR_A_RUN)]
    done = subprocess.run(
        [*limit, "env", *words, "--json"],
        cwd=ROOT,
        env=plain_environment() | settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode == TIMED_OUT:
        raise RunError(f"it took over {SECONDS_FOR_A_RUN} s")
    if done.returncode != 0:
        raise RunError(f"exit status {done.returncode}\n{done.stderr.strip()[-2000:]}".strip())
    try:
        report: Report = json.loads(done.stdout)
    except ValueError as error:
        raise RunError(f"it printed no JSON ({error})") from None
    return report


def empty_result(benchmark: Benchmark, node: Node, split: bool) -> Result:
    if benchmark.needs is Needs.SIMULATOR:
        return Result("the simulator", "simulated", {})
    counts = {Needs.GPU: 1, Needs.GRID: len(node.gpus), Needs.SEVERAL_GPUS: len(node.gpus)}
    gpus = counts.get(benchmark.needs, 0)
    versions = {name: version_from(command) for name, command in benchmark.software.items()}
    hardware = [node.describe(gpus)] + [f"the GPU split {SPLIT} ways"] * split
    hardware += [f"{name} {version}" for name, version in versions.items() if version]
    return Result(", ".join(hardware), "split " * split + node.label(gpus), {})


def run(benchmark: Benchmark, node: Node, matrix: Path | None) -> Result:
    """A run that fails is reported and left out of the result, and the others go on."""
    split = benchmark.needs is Needs.GRID and len(node.gpus) == 1
    result = empty_result(benchmark, node, split)
    settings = {"BERTH_DRIVER": DRIVERS[benchmark.group]}
    if split:
        settings["BERTH_DEVICE_SPLIT"] = str(SPLIT)
    with tempfile.TemporaryDirectory(prefix="berth-") as folder:
        file = Path(folder, "noise")
        blanks: dict[str, object] = {"matrix": matrix, "file": file, "python": sys.executable}
        blanks |= {f"core{index}": cpu for index, cpu in enumerate(distinct_cores())}
        for name, line in benchmark.runs.items():
            try:
                if "{file}" in line:
                    write_noise(file)
                result.reports[name] = run_line(line, blanks, settings | {"STARPU_HOME": folder})
            except (OSError, RunError) as error:
                say(f"FAILED {line}: {error}")
    return result
