#!/usr/bin/env python3
"""Runs tools/benchmarks in a copy of the tree, on made-up figures and tiny runs, and prints TAP."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from smoke import PATTERNS, Report, Stage, main

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["docs/performance.md", "README.md"]
BLOCK = re.compile(r"<!-- generated: (\S+) -->\n(.*?)<!-- end -->", re.DOTALL)


class Tree:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.root = stage, stage.folder
        shutil.copytree(ROOT / "tools/lib/performance", self.root / "tools/lib/performance")
        for path in [*PAGES, "tools/benchmarks"]:
            shutil.copy(ROOT / path, self.make_way(path))

    def make_way(self, path: str) -> Path:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        return self.root / path

    def stand_in(self, program: str, script: str) -> None:
        path = self.make_way(f"build/{program}")
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def borrow(self, program: str, options: str = "") -> None:
        self.stand_in(program, f"exec '{self.stage.build.resolve() / program}' \"$@\" {options}")

    def pretend_gpus(self, count: int) -> None:
        devices = [{"name": "NVIDIA X9 80GB HBM3"}] * count
        info = {"cores": 2, "devices": devices, "no_device": "there is none"}
        self.stand_in("tools/berth-info", f"echo '{json.dumps(info)}'")

    def store(self, benchmark: str, reports: Report) -> None:
        result = {"hardware": "one abacus", "label": "abacus", "reports": reports}
        self.make_way(f"saved/{benchmark}.json").write_text(json.dumps(result))

    def run(self, line: str, status: int = 0) -> str:
        done = subprocess.run(
            ["tools/benchmarks", "--no-build", *line.split()],
            cwd=self.root,
            env=os.environ | self.stage.settings,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done
        return done.stdout + done.stderr

    def blocks(self) -> dict[str, str]:
        return dict(
            each for page in PAGES for each in BLOCK.findall((self.root / page).read_text())
        )

    def changed(self) -> set[str]:
        """The tables that differ from the project's. All else must be as it was."""
        before: dict[str, str] = {}
        for page in PAGES:
            old, new = (ROOT / page).read_text(), (self.root / page).read_text()
            assert BLOCK.sub("", old) == BLOCK.sub("", new), page
            before |= BLOCK.findall(old)
        return {name for name, text in self.blocks().items() if text != before[name]}

    def expect_row(self, table: str, title: str, cells: str) -> None:
        text = self.blocks()[table]
        assert re.search(rf"^\| {re.escape(title)}[^|]* \| {re.escape(cells)} \|$", text, re.M), (
            text
        )


def race(**times: float) -> Report:
    medians = {who: {"median": time} for who, time in times.items()}
    return medians | {f"{a}/{b}": {"value": times[a] / times[b]} for a in times for b in times}


def overhead(empty: list[Report]) -> Report:
    kernel = race(berth=4.2, berth_body=4.8, raw=4, cudastf=9)
    sections = {
        "empty": dict(zip(PATTERNS, empty, strict=True)),
        "kernel": dict.fromkeys(PATTERNS, kernel),
        "latency": {"chain": kernel},
        "overlap": {"independent": race(berth=25, berth_body=20, raw=100)},
    }
    live = race(**{"10000": 0.2, "1000000": 0.3}) | {"most/fewest": {"value": 1.5}}
    weights = {"pending_task": 512, "wrapped_datum": 480, "used_datum": 1500}
    footprint = {
        "heap": {
            "bytes": {name: {"value": value} for name, value in weights.items()},
            "steady_allocations": {"by_caller": {"value": 0}, "by_all_threads": 3},
        },
        "resident_after_tasks": {"growth": 2**21},
        "idle_percent": {"value": 1},
        "live_data": {"all_in_order": live, "working_set": live},
    }
    return {"overhead": sections | {"gpu_footprint": footprint}}


def test_the_pages_have_every_table_and_target_and_agree(stage: Stage) -> None:
    tree = Tree(stage)
    for benchmark in re.findall(r"^(\S+) \(", tree.run("--list"), re.MULTILINE):
        tree.store(benchmark, {})
    left = re.findall(r'left the table "(\S+)"', tree.run("--load saved", status=1))
    assert sorted([*left, "targets", "headline"]) == sorted(tree.blocks()), left
    assert not tree.changed(), tree.changed()


def test_figures_reach_tables_targets_and_the_readme(stage: Stage) -> None:
    tree = Tree(stage)
    others = [line for line in tree.blocks()["targets"].splitlines() if "Cholesky" in line]
    tree.store("overhead", overhead([race(berth=0.25, cudastf=t) for t in [2.4999, 2.5, 3, 10]]))
    assert "missed in 1 of 4: Empty task: CUDASTF" in tree.run("--load saved")
    fed = {"targets", "headline", "gpu-tasks", "latency-and-overlap", "gpu-footprint"}
    assert tree.changed() == fed, tree.changed()
    assert others and all(line in tree.blocks()["targets"] for line in others), others
    assert "`tools/benchmarks overhead` on one abacus." in tree.blocks()["gpu-tasks"]
    tree.expect_row("gpu-tasks", "Empty, CUDASTF", "2.50 | 2.50 | 3.00 | 10.0")
    tree.expect_row("latency-and-overlap", "64", "25.0 | 20.0 | 100 | not run")
    tree.expect_row("gpu-footprint", "GPU", "512 B | 480 B | 1,500 B | 3 | 0.200 µs | 0.300 µs")
    tree.expect_row("headline", "An empty task", "0.250 µs | 2.50 to 10.0 µs")
    for title, cells in {
        "Empty task: CUDASTF": "at least 10x | 9.9996 to 40.0x | **missed** in 1 of 4",
        "Kernel task by body / raw launch: chain": "at most 1.1x | 1.20x | **missed** in 2 of 2",
        "Kernel task by body / raw launch: stencil": "at most 1.3x | 1.20x | met",
        "64 kernels": "at least 4x | 4.00 to 5.00x | met",
        "GPU tasks: a pending task": "at most 512 B | 480 to 512 B | met",
        "GPU tasks: growth": "at most 1 MiB | 2.00 MiB | **missed**",
        "GPU tasks: an idle": "under 1% | 1% | **missed**",
    }.items():
        tree.expect_row("targets", title, f"{cells} | abacus")
    assert "is unchanged" in tree.run("--load saved")


def test_an_absent_peer_gives_no_verdict(stage: Stage) -> None:
    tree = Tree(stage)
    (earlier,) = re.findall(r"\| Empty task: CUDASTF.*", tree.blocks()["targets"])
    tree.store("overhead", overhead([race(berth=0.25)] * 4))
    assert "gave no 'cudastf/berth'" in tree.run("--load saved", status=1)
    assert earlier in tree.blocks()["targets"]
    tree.expect_row("headline", "An empty task", "0.250 µs | not run")


def test_openmp_has_its_best_run_and_berth_its_worst(stage: Stage) -> None:
    tree = Tree(stage)
    runs = {
        "2000": race(berth=0.6, gcc_openmp=0.9, llvm_openmp=0.8),
        "200": race(berth=0.4, gcc_openmp=0.5, llvm_openmp=2),
    }
    absent = {"starpu": {"absent": "it was not built"}}
    reports = {name: {"cpu": dict.fromkeys(PATTERNS, run) | absent} for name, run in runs.items()}
    tree.store("cpu-overhead", reports)
    assert 'left the table "cpu-footprint"' in tree.run("--load saved", status=1)
    tree.expect_row("cpu-tasks", "LLVM", " | ".join(["0.800"] * 4))
    tree.expect_row("cpu-tasks", "StarPU", " | ".join(["not run"] * 4))
    tree.expect_row("targets", "CPU task /", "at most 1x | 1.20x | **missed** in 4 of 4 | abacus")


def test_real_programs_feed_their_tables_though_another_fails(stage: Stage) -> None:
    tree = Tree(stage)
    tree.pretend_gpus(0)
    tree.borrow("benchmarks/overhead", "--tasks=50 --repeats=1")
    tree.borrow("benchmarks/broadcast", f"--bytes={2**20}")
    tree.stand_in("benchmarks/cholesky", "echo '{}'; echo the factor is wrong >&2; exit 1")
    tree.stand_in("benchmarks/scaling", "echo nonsense")
    said = tree.run(
        "--save out gpu cpu-tracing cpu-cholesky simulated-scaling simulated-broadcast", 1
    )
    for phrase in ["the factor is wrong", "printed no JSON", "skipped grid: it needs a GPU"]:
        assert phrase in said, said
    assert not tree.changed(), tree.changed()
    tree.run("--load out", status=1)
    assert tree.changed() == {"targets", "cpu-tracing", "simulated-broadcast"}, tree.changed()
    tree.expect_row("targets", "What a second read moves", "exactly 0 B | 0 B | met | simulated")


def test_one_gpu_is_split_and_the_callers_settings_are_dropped(stage: Stage) -> None:
    tree = Tree(stage)
    stage.settings = {"BERTH_WINDOW": "7", "BERTH_DRIVER": "sim"}
    tree.stand_in("benchmarks/grid", r'echo "{\"seen\": \"$(env | grep ^BERTH_ | sort | xargs)\"}"')
    for gpus, label, split in [(1, "split X9", "BERTH_DEVICE_SPLIT=4 "), (8, "8 X9s", "")]:
        tree.pretend_gpus(gpus)
        tree.run("--save out grid")
        got = json.loads((tree.root / "out/grid.json").read_text())
        assert got["label"] == label and "NVIDIA X9 80GB HBM3, 2 " in got["hardware"], got
        assert got["reports"] == {"grid": {"seen": f"{split}BERTH_DRIVER=cuda"}}, got


def test_refusals(stage: Stage) -> None:
    tree = Tree(stage)
    tree.pretend_gpus(1)
    tree.make_way("cut/grid.json").write_text('{"hardware": "one')
    for line, status, phrase in [
        ("overhed", 2, "no benchmark is called 'overhed'"),
        ("--matrix absent.mtx", 2, "there is no file absent.mtx"),
        ("--save a --load b", 2, "not allowed with"),
        ("--load absent", 1, "absent has no results"),
        ("--load cut", 1, "cut/grid.json is not a saved result"),
        ("cg", 1, "it needs --matrix"),
        ("scaling", 1, "it needs several GPUs"),
    ]:
        assert phrase in tree.run(line, status), line
    built = [{"name": "optimization", "value": "0"}, {"name": "b_sanitize", "value": "none"}]
    tree.make_way("build/meson-info/intro-buildoptions.json").write_text(json.dumps(built))
    assert "unoptimised" in tree.run("grid", status=1)
    assert not tree.changed(), tree.changed()

    page = tree.root / PAGES[0]
    damaged = re.sub(r"(generated: gpu-tasks .*?)<!-- end -->", r"\1", page.read_text(), flags=re.S)
    page.write_text(damaged)
    tree.store("overhead", overhead([race(berth=1, cudastf=2)] * 4))
    assert "generated: gpu-tasks" in tree.run("--load saved", status=1)
    assert page.read_text() == damaged


if __name__ == "__main__":
    sys.exit(main(globals()))
