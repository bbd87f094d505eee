#!/usr/bin/env python3
"""Usage: berth_info.py PROGRAM. Runs berth-info as a user would, and prints TAP."""

import json
import os
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any
from unittest import SkipTest

RECORDED = Path(__file__).resolve().parents[3] / "shared/data/topologies"


def run(*words: str, status: int = 0, **settings: str) -> str:
    """Returns stdout, or after a failure stderr. The other must be empty."""
    environment = {key: text for key, text in os.environ.items() if not key.startswith("BERTH_")}
    environment |= {f"BERTH_{name.upper()}": text for name, text in settings.items()}
    command = [sys.argv[1], *words]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == status, done
    assert not (done.stdout if status else done.stderr), done
    return done.stdout or done.stderr


def report(**settings: str) -> Any:
    return json.loads(run("--json", status=0, **settings))


def rows(**settings: str) -> list[str]:
    """What a person sees, with single spaces between the columns."""
    return [" ".join(line.split()) for line in run(status=0, **settings).splitlines()]


def recorded(name: str) -> str:
    if not (RECORDED / name).exists():
        raise SkipTest(f"{name} is absent")
    return str(RECORDED / name)


def column(got: Any, key: str) -> list[Any]:
    return [device[key] for device in got["devices"]]


def says_why_there_is_no_gpu() -> None:
    got = report(driver="none")
    assert (got["driver"], got["devices"], got["links"]) == ("none", [], []), got
    assert got["no_device"] == "BERTH_DRIVER is none" and got["numa_nodes"], got
    assert "no GPU, because BERTH_DRIVER is none" in rows(driver="none")


def shows_this_machine() -> None:
    got = report()
    assert not got["simulated"] and got["cores"] >= 1, got
    assert got["driver"] == ("cuda" if got["devices"] else "none"), got
    assert ("no_device" in got) != bool(got["devices"]), got


def shows_a_switched_node() -> None:
    got = report(driver="sim", sim_machine="h100x8")
    assert got["driver"] == "sim" and got["simulated"], got
    assert column(got, "numa_node") == [0] * 4 + [1] * 4, got
    assert column(got, "peers") == [[p for p in range(8) if p != d] for d in range(8)], got
    assert len(got["links"]) == 9 * 8, got
    assert {"from": -1, "to": 7, "class": "pcie", "bytes_per_second": 45e9} in got["links"], got
    seen = rows(driver="sim", sim_machine="h100x8")
    assert "5 Simulated H100 FFFE:05:00.0 80 GiB 132 1 0-4,6-7" in seen, seen
    assert "1 32 512 GiB" in seen, seen


def shows_one_way_access() -> None:
    assert column(report(driver="sim", sim_machine="mixedx3"), "peers") == [[1], [], []]
    seen = rows(driver="sim", sim_machine="mixedx3")
    assert "1 45P 45P - 22H" in seen and any("simulated GB/s" in row for row in seen), seen


def shows_the_parts_of_a_split_gpu() -> None:
    got = report(driver="sim", device_split="2")
    assert column(got, "cuda_device") == [0, 0] and column(got, "peers") == [[1], [0]], got
    assert got["device_split"] == 2 and got["links"][-1]["class"] == "local", got


def shows_a_dgx2() -> None:
    got = report(driver="sim", sim_machine=recorded("nvidiaDGX2.xml"))
    assert column(got, "numa_node") == [0] * 8 + [1] * 8, got
    assert [len(peers) for peers in column(got, "peers")] == [15] * 16, got


def shows_a_power8() -> None:
    path = recorded("power8gpudistances.xml")
    assert column(report(driver="sim", sim_machine=path), "peers") == [[1], [0], [3], [2]]
    assert "2 40N 20H 20H - 40N" in rows(driver="sim", sim_machine=path)


def lists_the_settings() -> None:
    settings = report(driver="none", window="64")["settings"]
    assert (settings["BERTH_WINDOW"]["value"], settings["BERTH_WINDOW"]["default"]) == (
        "64",
        "32768",
    )
    assert {"BERTH_SIM_MACHINE", "BERTH_DEVICE_SPLIT"} <= settings.keys(), settings
    seen = rows(driver="none", window="64")
    for name, setting in settings.items():
        assert " ".join(filter(None, [name, setting["value"], setting["help"]])) in seen, seen


def reports_errors_and_usage() -> None:
    assert "--json" in run("--help")
    assert "--colour" in run("--colour", status=2)
    assert run(status=1, driver="opencl").startswith('berth-info: BERTH_DRIVER is "opencl"')
    said = run("--json", status=1, driver="sim", sim_machine=sys.argv[1] + ".xml")
    assert said.startswith("berth-info: BERTH_SIM_MACHINE") and said.count("\n") == 1, said


TESTS = [
    says_why_there_is_no_gpu,
    shows_this_machine,
    shows_a_switched_node,
    shows_one_way_access,
    shows_the_parts_of_a_split_gpu,
    shows_a_dgx2,
    shows_a_power8,
    lists_the_settings,
    reports_errors_and_usage,
]


def main() -> int:
    print(f"1..{len(TESTS)}")
    status = 0
    for test in TESTS:
        try:
            test()
            print(f"ok - {test.__name__}")
        except SkipTest as reason:
            print(f"ok - {test.__name__} # SKIP {reason}")
        except (AssertionError, KeyError, ValueError):
            status = 1
            print(f"not ok - {test.__name__}")
            traceback.print_exc()
    return status


if __name__ == "__main__":
    sys.exit(main())
