"""Compiles programs as a user would, with warnings as errors, and runs them on several machines."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from run_tests import Case, Verdict

SECONDS = 600  # for one command, which may have to build something first
RANKS = 4  # of a program that includes berth/mpi.h

MACHINES = {
    "none": {"BERTH_DRIVER": "none"},
    "h100x1": {"BERTH_DRIVER": "sim", "BERTH_SIM_MACHINE": "h100x1"},
    "h100x8": {"BERTH_DRIVER": "sim", "BERTH_SIM_MACHINE": "h100x8", "BERTH_SIM_SEED": "1"},
    "pciex4": {"BERTH_DRIVER": "sim", "BERTH_SIM_MACHINE": "pciex4", "BERTH_SIM_SEED": "2"},
    "gpu": {"BERTH_DRIVER": "cuda"},
}
USUAL_MACHINES = [name for name in MACHINES if name != "gpu"]
RUNS_ON = re.compile(r"/\* Runs on: (.*) \*/")

STRICT = "-O1 -Wall -Wextra -Wpedantic -Wconversion -Werror"
NVCC = "nvcc --Werror=all-warnings --compiler-options=-Wall,-Wextra,-Werror"
BERTH = "$(pkg-config --cflags --libs berth)"
COMPILERS = {
    ".c": f"${{CC:-cc}} -std=c11 {STRICT} {{source}} {BERTH}",
    ".cpp": f"${{CXX:-c++}} -std=c++20 {STRICT} {{source}} {BERTH}",
    ".cu": f"{NVCC} -std=c++20 {{source}} {BERTH}",
}
MPI = f"mpicc -std=c11 {STRICT} {{source}} $(pkg-config --cflags --libs berth-mpi)"
STARPU = (
    f"${{CC:-cc}} -std=gnu11 {STRICT} {{source}} "
    "$( (pkg-config --cflags --libs starpu-1.4 || pkg-config --cflags --libs starpu-1.3) "
    "2>/dev/null | sed 's/-I/-isystem/g')"
)
CUDASTF = (
    f"{NVCC} -std=c++17 --expt-relaxed-constexpr --extended-lambda {{source}} "
    '-I"$CCCL/include/cccl" -lcuda'
)
# What a toolkit may lack, by the include that needs it.
OPTIONAL_HEADERS = {"<nccl.h>": "nccl.h", "<berth/cuda_libraries.h>": "cusolverDn.h"}


class Workbench:
    """Runs commands, which leave their files in `folder`. The environment must lead to Berth."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith("BERTH_")
        }
        self.environment |= {
            "PATH": os.environ["PATH"] + ":/usr/local/cuda/bin",
            "DESTDIR": str(folder),  # in case a page's command installs something
            "STARPU_HOME": str(folder),
            "STARPU_SILENT": "1",
        }
        self.facts = json.loads(self.run("berth-info --json", folder).stdout)

    def run(self, script: str, folder: Path, **settings: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["timeout", "--verbose", str(SECONDS), "bash", "-euo", "pipefail", "-c", script],
            cwd=folder,
            env=self.environment | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )

    def new_folder(self, name: str) -> Path:
        folder = self.folder / re.sub(r"\W+", "-", name)
        folder.mkdir()
        return folder

    def lacks(self, source: Path) -> str | None:
        """Why it cannot be compiled here."""
        text = source.read_text()
        if source.suffix != ".cu":
            return None
        if not shutil.which("nvcc", path=self.environment["PATH"]):
            return "there is no nvcc"
        if "stf.cuh>" in text and not self.environment.get("CCCL"):
            return "CUDASTF was not fetched"
        for include, header in OPTIONAL_HEADERS.items():
            probe = f"nvcc -E -x c++ -include {header} /dev/null -o /dev/null"
            if include in text and self.run(probe, self.folder).returncode:
                return f"the CUDA toolkit has no {header}"
        return None


def outcome(name: str, done: subprocess.CompletedProcess[str], expected: list[str]) -> Case:
    """In an expected output, a line of `...` stands for any number of lines."""
    if done.returncode:
        return Case(Verdict.FAIL, name, f"exit status {done.returncode}\n{done.stdout}")
    printed = "".join(line.rstrip() + "\n" for line in done.stdout.splitlines())
    for text in expected:
        lines = (line.rstrip() for line in text.splitlines())
        pattern = "".join(
            r"(?:.*\n)*" if line.strip() == "..." else re.escape(line) + "\n" for line in lines
        )
        if not re.fullmatch(pattern, printed):
            return Case(Verdict.FAIL, name, f"the page says\n{text}but it printed\n{printed}")
    return Case(Verdict.PASS, name)


@dataclass
class Program:
    name: str
    source: Path
    expected: list[str] = field(default_factory=list)  # what pages say that it prints

    def recipe(self) -> tuple[str, list[str]]:
        """How to compile it, and the machines to run it on."""
        text = self.source.read_text()
        if "<starpu.h>" in text:
            return STARPU, ["none"]
        if "stf.cuh>" in text:
            return CUDASTF, ["gpu"]
        command = COMPILERS[self.source.suffix] + (" -lnccl" if "<nccl.h>" in text else "")
        command = MPI if "<berth/mpi.h>" in text else command
        listed = RUNS_ON.search(text)
        return command, listed[1].split() if listed else USUAL_MACHINES

    def check(self, bench: Workbench) -> Iterator[Case]:
        if lack := bench.lacks(self.source):
            yield Case(Verdict.SKIP, self.name, lack)
            return
        command, machines = self.recipe()
        folder = bench.new_folder(self.name)
        paths = shlex.join([str(self.source), f"-I{bench.root}", "-o", "program"])
        command = command.replace("{source}", paths)
        compiled = outcome(f"{self.name} compiles", bench.run(command, folder), [])
        yield compiled
        launch = shlex.quote(str(bench.root / "tests/mpi/launch"))
        launcher = f"{launch} {RANKS} " if command.startswith("mpicc") else ""
        for machine in machines if compiled.verdict is Verdict.PASS else []:
            name = f"{self.name} on {machine}"
            if machine == "gpu" and bench.facts["driver"] != "cuda":
                yield Case(Verdict.SKIP, name, "there is no GPU")
            else:
                done = bench.run(launcher + "./program", folder, **MACHINES[machine])
                yield outcome(name, done, self.expected)
