#!/usr/bin/env python3
"""Runs benchmarks at tiny sizes, checks their reports but no real time, and prints TAP."""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PATTERNS = ["chain", "independent", "stencil", "random"]
CPU_PEERS = ["gcc_openmp", "llvm_openmp", "starpu"]
TINY_MATRIX = "--size=150 --tile=32 --repeats=2"
TRAFFIC = ["bytes_up", "bytes_down", "peak_device_bytes"]
TOPOLOGIES = Path(__file__).resolve().parents[3] / "shared/data/topologies"
ODD_BYTES = 5_000_011  # enough to be cut into chunks, which cannot be equal

Report = dict[str, Any]


class SkipError(Exception):
    """This build lacks what the test needs."""


@dataclass
class Stage:
    """An empty folder, into which a test copies the programs and modules that it wants."""

    build: Path
    folder: Path
    sanitized: bool
    settings: dict[str, str] = field(default_factory=dict)
    launcher: tuple[str, ...] = ()

    def bring(self, path: str, name: str = "") -> None:
        source = self.build / path
        if not source.exists():
            raise SkipError(f"{path} was not built")
        shutil.copy(source, self.folder / (name or source.name))

    def run(self, line: str, status: int = 0, driver: str = "none") -> tuple[str, str]:
        program, *words = line.split()
        self.bring(f"benchmarks/{program}")
        done = subprocess.run(
            [*self.launcher, self.folder / program, *words],
            env=os.environ
            | {"BERTH_DRIVER": driver, "STARPU_HOME": str(self.folder)}
            | self.settings,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == status, done
        return done.stdout, done.stderr

    def report(self, line: str, status: int = 0) -> Report:
        got: Report = json.loads(self.run(f"{line} --json", status)[0])
        assert got["verified"] is (status == 0), got
        return got


def expect_figure(figure: Report, runs: int = 2) -> None:
    assert figure["verified"] is True, figure
    assert figure["runs"] == runs, figure
    assert figure["min"] <= figure["median"] <= figure["max"], figure


def expect_ratio(figures: Report, top: str, bottom: str, runs: int = 2) -> None:
    expect_figure(figures[top], runs)
    expect_figure(figures[bottom], runs)
    ratio = figures[f"{top}/{bottom}"]
    assert math.isclose(ratio["value"], figures[top]["median"] / figures[bottom]["median"]), figures
    if "at_most" in ratio:
        assert ratio["met"] is (ratio["value"] <= ratio["at_most"]), ratio


def expect_cpu_peer(stage: Stage, peer: str) -> None:
    stage.bring(f"benchmarks/overhead-{peer.replace('_', '-')}.so")
    got = stage.report(f"overhead --sections=cpu --peers={peer} --tasks=2100 --repeats=2")
    assert list(got["cpu"]) == ["tasks", *PATTERNS], got
    for pattern in PATTERNS:
        expect_ratio(got["cpu"][pattern], "berth", peer)


def test_gcc_openmp(stage: Stage) -> None:
    expect_cpu_peer(stage, "gcc_openmp")


def test_llvm_openmp(stage: Stage) -> None:
    expect_cpu_peer(stage, "llvm_openmp")


def test_starpu(stage: Stage) -> None:
    expect_cpu_peer(stage, "starpu")


def test_what_is_absent_says_why(stage: Stage) -> None:
    (stage.folder / "overhead-starpu.so").touch()
    got = stage.report("overhead --sections=cpu,kernel --patterns=stencil --tasks=50 --repeats=2")
    assert list(got["cpu"]) == ["tasks", *CPU_PEERS, "stencil"], got
    assert "building it takes clang" in got["cpu"]["llvm_openmp"]["absent"], got
    assert "too short" in got["cpu"]["starpu"]["absent"], got
    assert got["gpu"]["absent"], got
    assert list(got["cpu"]["stencil"]) == ["berth"], got
    expect_figure(got["cpu"]["stencil"]["berth"])


def test_reordered_tasks_are_caught(stage: Stage) -> None:
    stage.bring("tests/benchmarks/careless_runtime.so", "overhead-starpu.so")
    got = stage.report("overhead --sections=cpu --peers=starpu --tasks=50 --repeats=2", status=1)
    assert "differs from a serial run" in got["cpu"]["starpu"]["failed"], got
    assert got["cpu"]["chain"]["starpu"]["verified"] is False, got
    assert "berth/starpu" not in got["cpu"]["chain"], got
    # There the two tasks are free to swap.
    expect_ratio(got["cpu"]["independent"], "berth", "starpu")


def test_footprint(stage: Stage) -> None:
    sizes = "--tasks=1000 --long-run=5000 --live-data=6400 --repeats=2"
    got = stage.report(f"overhead --sections=footprint {sizes}")["footprint"]
    assert got["verified"] is True, got
    if stage.sanitized:
        assert "sanitizer" in got["heap"]["absent"], got
    else:
        for thing in ["pending_task", "wrapped_datum", "used_datum"]:
            assert got["heap"]["bytes"][thing]["value"] > 0, got
        steady = got["heap"]["steady_allocations"]
        assert steady["by_caller"]["value"] <= steady["by_all_threads"], got
    assert min(got["resident_after_tasks"][str(500 * i)] for i in range(1, 11)) > 0, got
    assert got["idle_percent"]["at_most"] == 1, got
    for order in ["all_in_order", "working_set"]:
        for size in ["64", "640", "6400"]:
            expect_figure(got["live_data"][order][size])


def test_cholesky(stage: Stage) -> None:
    stage.bring("benchmarks/cholesky-lapack.so")
    got = stage.report(f"cholesky {TINY_MATRIX}")["n150_tile32"]
    expect_ratio(got, "lapack", "berth")
    expect_ratio(got, "berth", "berth_replay")
    assert got["replay"]["first_run"] > 0 and got["replay"]["tasks"] == 35, got
    for peer in ["cudastf", "cusolver", "cusolver_resident"]:
        assert got[peer]["absent"], got


def test_wrong_factor_is_caught(stage: Stage) -> None:
    stage.bring("tests/benchmarks/idle_solver.so", "cholesky-lapack.so")
    got = stage.report(f"cholesky {TINY_MATRIX} --peers=lapack", status=1)["n150_tile32"]
    assert list(got)[:-2] == ["n", "tile", "berth", "berth_replay", "lapack", *TRAFFIC], got
    assert list(got)[-2:] == ["replay", "berth/berth_replay"], got
    assert "the factor is wrong" in got["lapack"]["failed"], got
    expect_figure(got["berth"])


def expect_broadcast(stage: Stage, devices: int, uploads: int, size: int = ODD_BYTES) -> Report:
    got = stage.report(f"broadcast --bytes={size} --repeats=1")
    assert got["devices"] == devices and got["bytes"] == size, got
    assert got["simulated"] is (got["driver"] == "sim"), got
    assert got["bytes_up"] == uploads * size, got
    assert got["bytes_peer"] == (devices - uploads) * size, got
    assert got["second_read_bytes"] == 0 and got["timed_allocations"] == 0, got
    for peer in ["one_upload", "flat"]:
        ratio = got["seconds"] / got[f"{peer}_seconds"]
        assert ratio > 0 and math.isclose(got[f"berth/{peer}"]["value"], ratio), got
    return got


def simulate(stage: Stage, machine: object) -> None:
    stage.settings = {"BERTH_DRIVER": "sim", "BERTH_SIM_MACHINE": str(machine)}


def recorded(name: str) -> Path:
    path = TOPOLOGIES / f"{name}.xml"
    if not path.exists():
        raise SkipError(f"{path} is absent")
    return path


def split_real_gpus(stage: Stage, parts: int) -> int:
    """Returns the devices that there then are."""
    stage.settings = {"BERTH_DRIVER": "auto", "BERTH_DEVICE_SPLIT": str(parts)}
    stage.bring("tools/berth-info")
    probe = [str(stage.folder / "berth-info"), "--json"]
    devices = json.loads(subprocess.check_output(probe, env=os.environ | stage.settings))["devices"]
    if not devices:
        raise SkipError("no GPU")
    return len(devices)


def test_broadcast_on_presets(stage: Stage) -> None:
    for machine, devices, uploads in [
        ("h100x1", 1, 1),
        ("h100x8", 8, 1),
        ("pciex4", 4, 4),
        ("mixedx3", 3, 2),
    ]:
        simulate(stage, machine)
        expect_broadcast(stage, devices, uploads, size=1)
        got = expect_broadcast(stage, devices, uploads)
        assert "simulator" in got["nccl"]["absent"], got
        # The flat loop is fair only if its uploads overlap, and a link gives 45 GB/s.
        assert ODD_BYTES / 45e9 < got["one_upload_seconds"] < 1.5 * ODD_BYTES / 45e9, got
        assert got["flat_seconds"] < max(1.1, devices / 2) * got["one_upload_seconds"], got
    text, _ = stage.run("broadcast --bytes=100")
    assert text.count("(simulated)") == 4, text


def test_broadcast_on_dgx2(stage: Stage) -> None:
    simulate(stage, recorded("nvidiaDGX2"))
    expect_broadcast(stage, devices=16, uploads=1)


def test_broadcast_on_power8(stage: Stage) -> None:
    simulate(stage, recorded("power8gpudistances"))
    expect_broadcast(stage, devices=4, uploads=2)


def test_broadcast_on_a_split_gpu(stage: Stage) -> None:
    if split_real_gpus(stage, 4) != 4:
        raise SkipError("there are several GPUs")
    got = expect_broadcast(stage, devices=4, uploads=1)
    assert "parts of GPUs" in got["nccl"]["absent"], got


def test_broadcast_by_nccl(stage: Stage) -> None:
    split_real_gpus(stage, 1)
    stage.bring("benchmarks/broadcast-nccl.so")
    got = stage.report(f"broadcast --bytes={ODD_BYTES} --repeats=1")
    assert math.isclose(got["berth/nccl"]["value"], got["seconds"] / got["nccl_seconds"]), got


def expect_scaling(got: Report, counts: list[int]) -> None:
    for workload in ["cholesky", "stencil"]:
        points = got[workload]["devices"]
        assert list(points) == [str(count) for count in counts], got
        assert got[workload].get("verified", False) is not got["timing_only"], got
        for point in points.values():
            assert math.isclose(point["speedup"], points["1"]["seconds"] / point["seconds"]), got
        assert points[str(counts[-1])]["devices_used"] > 1, got


def run_scaling(stage: Stage, options: str) -> Report:
    line = f"scaling --sections=cholesky,stencil --steps=5 --repeats=1 --json {options}"
    got: Report = json.loads(stage.run(line)[0])
    return got


def test_scaling_is_simulated_where_there_is_no_gpu(stage: Stage) -> None:
    got = run_scaling(stage, "--size=16384 --tile=4096")
    assert got["simulated"] is True and got["timing_only"] is True, got
    expect_scaling(got, [1, 2, 4, 8])
    assert got["stencil"]["tasks"] == 16 * 5 and got["cholesky"]["tasks"] == 20, got
    assert got["stencil"]["devices"]["2"]["speedup"] > 1.5, got


def test_scaling_computes(stage: Stage) -> None:
    for machine, counts in [("pciex4", [1, 2, 4]), ("mixedx3", [1, 2, 3])]:
        simulate(stage, machine)
        expect_scaling(run_scaling(stage, "--compute --size=150 --tile=32"), counts)


def test_scaling_on_a_split_gpu(stage: Stage) -> None:
    if split_real_gpus(stage, 4) != 4:
        raise SkipError("there are several GPUs")
    got = run_scaling(stage, "--size=1000 --tile=256")
    if any("absent" in got[workload] for workload in ["cholesky", "stencil"]):
        raise SkipError("this build has no kernels")
    assert got["simulated"] is False, got
    expect_scaling(got, [1, 2, 4])


def test_scaling_meets_its_simulated_target(stage: Stage) -> None:
    if stage.sanitized:
        raise SkipError("it takes too long under a sanitizer")
    got = json.loads(stage.run("scaling --sections=target --json")[0])["target"]
    ratio = got["h100x1/h100x8"]
    assert math.isclose(ratio["value"], got["h100x1"] / got["h100x8"]), got
    assert ratio["at_least"] == 6.4 and ratio["met"] is True, got


def test_grid(stage: Stage) -> None:
    if split_real_gpus(stage, 4) != 4:
        raise SkipError("there are several GPUs")
    assert "building it takes nvcc" in stage.run("grid", status=1)[1]
    stage.bring("benchmarks/grid-cuda.so")
    got = stage.report("grid --tasks=25 --repeats=2")
    assert got["devices"] == 4 and got["simulated"] is False, got
    for row in ["independent", "own_share", "halo", "whole"]:
        for way in ["descriptor", "body"]:
            expect_ratio(got[row], way, "raw")
            assert got[row][f"{way}/raw"]["at_most"] == 1.3, got


def test_kernels(stage: Stage) -> None:
    assert "needs a GPU" in stage.run("kernels", status=1)[1]
    assert "the most is 8192" in stage.run("kernels --tile=8193", status=2)[1]


def test_kernels_on_a_gpu(stage: Stage) -> None:
    split_real_gpus(stage, 1)
    got = json.loads(stage.run("kernels --tile=128 --repeats=1 --json")[0])
    assert got["link"] > 0 and list(got["tile 128"]) == ["potrf", "trsm", "syrk", "gemm"], got
    for row in got["tile 128"].values():
        assert row["host"] > 0 and row["alone"] >= row["crowded"] > 0 and row["turns"] >= 1, got


def test_cholesky_under_a_budget(stage: Stage) -> None:
    split_real_gpus(stage, 1)
    stage.bring("benchmarks/cholesky-cusolver.so")
    stage.settings["BERTH_DEVICE_BUDGET"] = "64KiB"
    got = stage.report(f"cholesky {TINY_MATRIX}")["n150_tile32"]
    expect_ratio(got, "berth", "cusolver_resident")
    assert "budget" in got["cusolver"]["absent"] and "budget" in got["cudastf"]["absent"], got
    assert got["peak_device_bytes"] <= 65536 < min(got["bytes_up"], got["bytes_down"]), got


def test_replayed_cholesky_moves_the_matrix_each_run(stage: Stage) -> None:
    split_real_gpus(stage, 1)
    got = stage.report(f"cholesky {TINY_MATRIX} --peers=none")["n150_tile32"]
    if got["bytes_up"] == 0:
        raise SkipError("the program was built without cuBLAS and cuSOLVER")
    replay = got["replay"]
    assert replay["bytes_up"] == got["bytes_up"] and replay["bytes_down"] == got["bytes_down"], got
    assert replay["tasks_in_graphs"] == 35 and "uncaptured" not in replay, got


def run_replay(stage: Stage) -> Report:
    got = stage.report("replay --tasks=160 --repeats=2")
    assert list(got["explicit"]) == ["tasks", "launches", *PATTERNS], got
    # A first run, then two of twenty launches in each of two manners.
    assert all(got["explicit"][name]["tasks_replayed"] == 81 * 160 for name in PATTERNS), got
    # The peer's graph has no edge that others imply.
    edges = [got["explicit"][name]["edges"] for name in PATTERNS]
    assert edges[:3] == [159, 160 - 64, 3 * (160 - 16)] and edges[3] > 0, got
    expect_figure(got["automatic"]["berth"], runs=1)
    expect_figure(got["automatic"]["berth_again"], runs=1)
    for work in got["unrepeated"].values():
        for pattern in PATTERNS:
            expect_ratio(work[pattern], "on", "off")
            assert work[pattern]["tasks_replayed"] == 0, got
    assert got["cg"]["n"] == 2025 and 0 < got["cg"]["residual"] < 1.1e-10, got
    for mode in ["plain", "replay", "device_loop"]:
        expect_figure(got["cg"]["first_run"][mode], runs=1)
        expect_figure(got["cg"]["later_runs"][mode])
    return got


def test_replay_on_cpus(stage: Stage) -> None:
    got = run_replay(stage)
    assert got["gpu"]["absent"] and list(got["unrepeated"]) == ["cpu"], got
    assert "met" not in json.dumps(got), got
    for manner in ["queued", "one_by_one"]:
        expect_figure(got["explicit"]["stencil"][manner]["berth"])


def test_replay_on_a_gpu(stage: Stage) -> None:
    split_real_gpus(stage, 1)
    stage.bring("benchmarks/overhead-cuda.so")
    got = run_replay(stage)
    for row in (got["explicit"][pattern] for pattern in PATTERNS):
        assert row["tasks_in_graphs"] == row["tasks_replayed"], got
        expect_ratio(row["first_run"], "berth", "graph", runs=1)
        for manner in ["queued", "one_by_one"]:
            expect_ratio(row[manner], "berth", "graph")
            assert row[manner]["berth/graph"]["at_most"] == 1.15, got
    expect_ratio(got["automatic"], "raw", "berth", runs=1)
    assert list(got["unrepeated"]) == ["kernel", "empty"], got
    assert got["unrepeated"]["empty"]["chain"]["on/off"]["at_most"] == 1.05, got
    expect_ratio(got["cg"]["later_runs"], "by_hand", "device_loop")


def test_replay_reads_a_matrix(stage: Stage) -> None:
    path = stage.folder / "small.mtx"
    banner = "%%MatrixMarket matrix coordinate real symmetric\n"
    line = f"replay --sections=cg --repeats=2 --matrix={path}"
    path.write_text(f"{banner}2 2 3\n1 1 2\n2 2 5\n2 1 1\n")
    got = stage.report(line)
    assert "explicit" not in got and (got["cg"]["n"], got["cg"]["iterations"]) == (2, 2), got
    # Only the iteration finds that this one is indefinite.
    path.write_text(f"{banner}3 3 5\n1 1 1\n2 2 1\n3 3 1\n2 1 -0.9\n3 2 -0.9\n")
    got = stage.report(line, status=1)
    assert got["cg"]["later_runs"]["device_loop"]["verified"] is False, got


def test_out_of_core(stage: Stage) -> None:
    simulate(stage, "h100x1")
    got = stage.report("out-of-core --workload=lu")
    assert got["simulated"] is True and got["tasks"] == 2870 and got["seconds"] > 0, got
    assert got["tiles_moved"] == got["tiles_up"] + got["tiles_down"] >= 800, got
    assert got["moved"]["value"] == got["tiles_moved"] and got["moved"]["at_most"] == 2000, got
    assert math.isclose(got["moved/in_order"]["value"], got["tiles_moved"] / 2934), got

    got = stage.report("out-of-core --workload=lu,mixed --window=64 --no-hint --tile-bytes=4096")
    assert "moved" not in got["lu"], got
    for key in ["tasks", "tiles_moved", "seconds"]:
        assert math.isclose(got[key], got["lu"][key] + got["mixed"][key]), got


def test_out_of_core_on_cpus(stage: Stage) -> None:
    got = stage.report("out-of-core --workload=fresh --tile-bytes=4096")
    assert got["tiles_moved"] == 0 and "moved/in_order" not in got, got


def test_out_of_core_on_a_gpu(stage: Stage) -> None:
    split_real_gpus(stage, 1)
    got = stage.report("out-of-core --workload=fresh,mixed --task-us=1")
    if got["tiles_moved"] == 0:
        raise SkipError("the program was built without kernels")
    assert got["simulated"] is False and got["mixed"]["peak_tiles"] <= 128, got


def test_window(stage: Stage) -> None:
    line = "window --largest=600 --tasks=300 --repeats=2 --patterns=chain,random,shared"
    assert "short" not in stage.report(line)
    simulate(stage, "h100x1")
    got = stage.report(line)
    assert list(got["short"]) == ["random", "shared"], got
    for row in [*got["plain"].values(), *got["hinted"].values(), *got["short"].values()]:
        times = {"largest": row["600"]["time"], "smallest": row["256"]["time"]}
        expect_ratio(row | times, "largest", "smallest")
        assert 0 < row["600"]["full"] <= 1, got
    assert got["short"]["random"]["256"]["copies"] > got["plain"]["random"]["256"]["copies"], got


def test_ranks(stage: Stage) -> None:
    launch = str(Path(__file__).resolve().parents[1] / "mpi/launch")
    stage.launcher = (launch, "2")
    got = stage.report("ranks --repeats=2")
    for figure in [got["foreign_task"]["berth"], got["hop"]["berth"], got["hop"]["mpi"]]:
        expect_figure(figure)
    stage.launcher = (launch, "1")
    assert "two ranks" in stage.run("ranks", status=2)[1]


def test_text_for_a_person(stage: Stage) -> None:
    stage.bring("benchmarks/overhead-gcc-openmp.so")
    text, _ = stage.run("overhead --sections=cpu --patterns=chain --tasks=50")
    for phrase in ["us/task", "berth/gcc_openmp", "target at most 1"]:
        assert phrase in text, text


def test_refusals(stage: Stage) -> None:
    for line, status, driver, phrase in [
        ("overhead --sections=cpu,cp", 2, "none", "not 'cp'"),
        ("overhead --patterns=chain,", 2, "none", "--patterns takes names from"),
        ("overhead --live-data=10", 2, "none", "--live-data takes from 6400"),
        ("overhead --tasks=1000000000000000", 1, "none", "the list of tasks"),
        ("overhead", 1, "sim", "BERTH_DRIVER is sim"),
        ("cholesky --peers=magma", 2, "none", "not 'magma'"),
        ("cholesky --size=100000000", 1, "none", "order 100000000"),
        ("cholesky", 1, "sim", "BERTH_DRIVER is sim"),
        ("broadcast", 1, "none", "needs a GPU or BERTH_DRIVER=sim"),
        ("broadcast --bytes=0", 2, "sim", "--bytes takes a whole number"),
        ("broadcast --bytes=1G", 2, "sim", "--bytes takes a whole number"),
        (f"broadcast --bytes={2**64 - 1}", 1, "sim", "too big for memory"),
        ("out-of-core --workload=qr", 2, "sim", "not 'qr'"),
        ("out-of-core --tile-bytes=5000", 2, "sim", "a multiple of 4096"),
        ("window --largest=256", 2, "none", "--largest takes more than 256"),
        (f"window --largest={2**64 - 1}", 1, "none", "that many tasks"),
        ("scaling --sections=lu", 2, "none", "not 'lu'"),
        ("scaling --compute", 2, "none", "--compute needs --size"),
        ("replay", 1, "sim", "BERTH_DRIVER is sim"),
        ("replay --sections=cg,graph", 2, "none", "not 'graph'"),
        ("replay --repeats=101", 2, "none", "--repeats takes at most 100"),
        ("replay --tasks=20001", 2, "none", "--tasks takes at most 20000"),
        (f"replay --sections=automatic --tasks={2**64 - 1}", 1, "none", "the list of tasks"),
        ("replay --matrix=absent.mtx", 1, "none", "absent.mtx: cannot open"),
        ("grid", 1, "none", "needs a GPU"),
        ("grid", 1, "sim", "BERTH_DRIVER is sim"),
        ("grid --rows=halo,hole", 2, "none", "not 'hole'"),
    ]:
        output, message = stage.run(line, status, driver)
        assert phrase in message, message
        assert not output, output


def main(module: dict[str, Any]) -> int:
    """Runs the tests among a module's globals."""
    parser = argparse.ArgumentParser(description=module["__doc__"])
    parser.add_argument("build", type=Path)
    parser.add_argument("--sanitized", action="store_true")
    options = parser.parse_args()

    tests = {name[5:]: test for name, test in module.items() if name.startswith("test_")}
    print(f"1..{len(tests)}")
    status = 0
    for number, (name, test) in enumerate(tests.items(), 1):
        with tempfile.TemporaryDirectory(dir=options.build) as folder:
            try:
                test(Stage(options.build, Path(folder).resolve(), options.sanitized))
                print(f"ok {number} - {name}")
            except SkipError as reason:
                print(f"ok {number} - {name} # SKIP {reason}")
            except (AssertionError, KeyError, ValueError, subprocess.TimeoutExpired):
                status = 1
                print(f"not ok {number} - {name}", flush=True)
                traceback.print_exc()
    return status


if __name__ == "__main__":
    sys.exit(main(globals()))
