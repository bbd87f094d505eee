"""The example, the benchmark, and the snippets of the manual."""

import json
import re

import pytest
from helpers import ROOT, run_python

EXAMPLE = ROOT / "python/examples/offload.py"
BENCHMARK = ROOT / "python/benchmarks/tasks.py"
SMALL = ("--layers", 16, "--width", 128, "--tokens", 16, "--repeats", 1)
SNIPPETS = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S)


@pytest.mark.parametrize("driver", ["none", "sim", "cuda"])
def test_the_example_matches_plain_pytorch_in_a_quarter_of_the_room(request, torch, driver):
    if driver == "cuda":
        request.getfixturevalue("gpu")
    done = run_python(EXAMPLE, *SMALL, "--json", BERTH_DRIVER=driver)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert 4 * report["budget"] == report["weight_bytes"]
    assert [result["largest_difference"] for result in report["results"].values()] == [0] * 5
    for name in ("berth_callables", "berth_blocks"):
        result = report["results"][name]
        assert result["peak_device_bytes"] <= report["budget"]
        assert (result["bytes_up"] > 0) == (driver != "none")


def test_the_example_says_when_a_layer_cannot_fit(torch):
    done = run_python(EXAMPLE, *SMALL, "--budget", 0.05, BERTH_DRIVER="sim")
    assert done.returncode == 1 and "never fit" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(("driver", "places"), [("none", {"host"}), ("sim", {"host", "device"})])
def test_the_benchmark_gives_a_figure_for_each_place(driver, places):
    done = run_python(BENCHMARK, "--tasks", 50, "--repeats", 1, "--json", BERTH_DRIVER=driver)
    figures = json.loads(done.stdout)["microseconds"]
    assert set(figures) == places and all(len(row) == 4 for row in figures.values())


def test_the_benchmark_refuses_bad_usage():
    assert run_python(BENCHMARK, "--tasks", 0).returncode == 2
    assert run_python(BENCHMARK, BERTH_DRIVER="opencl").returncode == 1


def test_the_manual_has_snippets():
    assert len(SNIPPETS) >= 5


@pytest.mark.parametrize("number", range(len(SNIPPETS)))
def test_a_snippet_of_the_manual_runs(request, number, tmp_path):
    """Each is a whole program, which checks itself."""
    code = SNIPPETS[number]
    needs = [name for name in ("torch", "cupy") if f"import {name}" in code]
    needs_gpu = "cupy" in needs or "cuda" in code
    for fixture in needs + ["gpu"] * needs_gpu:
        request.getfixturevalue(fixture)
    assert "assert " in code
    for driver in ["cuda"] if needs_gpu else ["auto", "sim"]:
        done = run_python(code=code, cwd=tmp_path, BERTH_DRIVER=driver, BERTH_SIM_MACHINE="h100x8")
        assert (done.returncode, done.stderr) == (0, "")
