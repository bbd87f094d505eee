"""Running the example programs on a back end, as a user would, and printing TAP."""

import argparse
import json
import os
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
MATRIX_FOLDER = ROOT.parent / "shared/data/matrices"
RECORDED = {
    "dgx2": ROOT.parent / "shared/data/topologies/nvidiaDGX2.xml",
    "power8": ROOT.parent / "shared/data/topologies/power8gpudistances.xml",
}
SIMULATED_DEVICES = {
    "h100x1": 1,
    "h100x8": 8,
    "pciex4": 4,
    "mixedx3": 3,
    "h100x1-split": 4,
    "dgx2": 16,
    "power8": 4,
}


class SkipError(Exception):
    """The test cannot run here."""


def expect(condition: bool, evidence: object) -> None:
    if not condition:
        raise AssertionError(evidence)


@dataclass
class Backend:
    """The examples, as they run on one back end."""

    name: str
    folder: Path
    has_cuda_bodies: bool
    matrices: Path = MATRIX_FOLDER
    seed: int = 0
    timing_only: bool = False
    launcher: tuple[str, ...] = ()

    @property
    def driver(self) -> str:
        return "sim" if self.name in SIMULATED_DEVICES else self.name.removesuffix("-split")

    @cached_property
    def why_absent(self) -> str:
        if self.name in RECORDED and not RECORDED[self.name].exists():
            return f"{RECORDED[self.name]} is absent"
        if self.driver != "cuda":
            return ""
        probe = Backend("auto", self.folder, self.has_cuda_bodies)
        return "no GPU" if probe.report("heat", "--size=1")["driver"] == "none" else ""

    @property
    def settings(self) -> dict[str, str]:
        settings = {"BERTH_DRIVER": self.driver}
        if self.name.endswith("-split"):
            settings["BERTH_DEVICE_SPLIT"] = "4"
        if self.driver == "sim":
            machine = RECORDED.get(self.name, self.name.removesuffix("-split"))
            settings["BERTH_SIM_MACHINE"] = str(machine)
        if self.timing_only:
            settings["BERTH_SIM_TIMING_ONLY"] = "1"
        if self.seed:
            settings["BERTH_SIM_SEED"] = str(self.seed)
        return settings

    def public_matrix(self, name: str) -> Path:
        path = self.matrices / f"{name}.mtx"
        if not path.exists():
            raise SkipError(f"{path} is absent")
        return path

    def run(self, program: str, *words: object, status: int = 0) -> str:
        """Returns stdout, or after a failure stderr. The other must be empty."""
        if self.why_absent:
            raise SkipError(self.why_absent)
        done = subprocess.run(
            [*self.launcher, self.folder / program, *map(str, words)],
            env=os.environ | self.settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        said, silent = (done.stderr, done.stdout) if status else (done.stdout, done.stderr)
        expect(done.returncode == status and not silent, (self.settings, done))
        return said

    def report(self, program: str, *words: object) -> dict[str, Any]:
        return dict(json.loads(self.run(program, *words, "--json")))

    def expect_error(self, program: str, phrase: str, *words: object, status: int = 1) -> None:
        message = self.run(program, *words, status=status)
        expect(message.startswith(f"{program}: ") and phrase in message, message)


Test = tuple[str, Callable[[Backend], None]]


def parse_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=description, epilog="BERTH_TEST_BACKENDS picks back ends, as in `none,h100*`."
    )
    parser.add_argument("--examples", type=Path, default=ROOT / "build/examples")
    parser.add_argument("--matrices", type=Path, default=MATRIX_FOLDER)
    parser.add_argument("--no-cuda-bodies", action="store_true", help="built without them")
    return parser.parse_args()


def main(
    description: str | None, backends: list[str], tests_for: Callable[[str], Iterable[Test]]
) -> int:
    """Runs the tests of each back end, and returns the exit status."""
    options = parse_options(description)
    patterns = (os.environ.get("BERTH_TEST_BACKENDS") or "*").split(",")
    count = failures = 0
    for name in backends:
        if not any(fnmatch(name, pattern) for pattern in patterns):
            continue
        backend = Backend(
            name, options.examples.resolve(), not options.no_cuda_bodies, options.matrices
        )
        for title, test in tests_for(name):
            count += 1
            try:
                test(backend)
                print(f"ok {count} - {title}/{name}", flush=True)
            except SkipError as reason:
                print(f"ok {count} - {title}/{name} # SKIP {reason}")
            except (AssertionError, KeyError, ValueError, subprocess.TimeoutExpired) as error:
                failures += 1
                print(f"not ok {count} - {title}/{name}\n# {error!r}", flush=True)
    print(f"1..{count}")
    return 1 if failures else 0
