"""The machine that the benchmarks run on."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
Command = tuple[str, ...]


def plain_environment() -> dict[str, str]:
    """Without the caller's settings, which would change what the tables mean."""
    return {name: value for name, value in os.environ.items() if not name.startswith("BERTH_")}


def version_from(command: Command) -> str | None:
    """The first that a command prints, or None if it does not run here."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(r"\d+(\.\d+)+", done.stdout)
    return found[0] if found else None


def distinct_cores() -> list[int]:
    """One hardware thread of each core that this process may use."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(cores.values())


def describe_cpus(cores: int) -> str:
    facts = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", facts, re.MULTILINE)
    name = re.sub(r"\((R|TM)\)| (\d+-Core )?Processor| CPU", "", model[1]) if model else "unknown"
    virtual = " in a virtual machine" if re.search(r"\bhypervisor\b", facts) else ""
    return f"{cores} {name} {'core' if cores == 1 else 'cores'}{virtual}"


@dataclass(frozen=True)
class Node:
    gpus: list[str]
    why_no_gpu: str
    cores: int

    @staticmethod
    def find() -> "Node":
        command = [str(ROOT / "build/tools/berth-info"), "--json"]
        info = json.loads(subprocess.check_output(command, env=plain_environment()))
        names = [device["name"] for device in info["devices"]]
        return Node(names, info.get("no_device") or "", info["cores"])

    def describe(self, gpus: int) -> str:
        """In full, for a benchmark that uses that many GPUs."""
        if not gpus:
            return describe_cpus(self.cores)
        driver = version_from(("nvidia-smi", "--query-gpu=driver_version", "--format=csv"))
        parts = [f"{'one' if gpus == 1 else gpus} {self.gpus[0]}", describe_cpus(self.cores)]
        return ", ".join(parts + ([f"driver {driver}"] if driver else []))

    def label(self, gpus: int) -> str:
        """The same in a word or two."""
        if not gpus:
            return f"{self.cores} {'core' if self.cores == 1 else 'cores'}"
        model = re.sub(r"^NVIDIA |[ -](\d+GB|HBM|SXM|PCIe).*", "", self.gpus[0])
        return model if gpus == 1 else f"{gpus} {model}s"
