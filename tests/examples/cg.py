#!/usr/bin/env python3
"""Runs examples/cg in every mode on every back end, as a user would, and prints TAP."""

import math
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any
from unittest import mock

from backend import Backend, Test, expect, main

BACKENDS = ["none", "h100x1", "h100x8", "pciex4", "mixedx3", "cuda"]
MODES = ["plain", "replay", "device-loop"]
TASKS_PER_ITERATION = 3

# Public matrices: the order and SciPy's count of iterations, or the words of the error.
SOLVABLE = {"LFAT5": (14, 7), "494_bus": (494, 408), "bcsstk13": (2003, 1428)}
UNSOLVABLE = {"bcspwr10": "not positive definite", "cryg2500": "not symmetric"}


@contextmanager
def matrix_file(n: int, entries: list[str], sort: str = "real symmetric") -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".mtx") as file:
        banner = f"%%MatrixMarket matrix coordinate {sort}"
        print(banner, f"{n} {n} {len(entries)}", *entries, sep="\n", file=file, flush=True)
        yield file.name


def tridiagonal(n: int, diagonal: float, beside: float) -> list[str]:
    rows = range(1, n + 1)
    return [f"{i} {i} {diagonal!r}" for i in rows] + [f"{i} {i - 1} {beside!r}" for i in rows[1:]]


def uses_a_device(on: Backend) -> bool:
    return on.driver == "sim" or (on.driver == "cuda" and on.has_cuda_bodies)


def solve(on: Backend, *words: object) -> dict[str, dict[str, Any]]:
    """In each mode. The sums are in a fixed order, so the modes must agree to the bit."""
    reports = {mode: on.report("cg", *words, "--mode", mode) for mode in MODES}
    for mode, got in reports.items():
        expect(got["driver"] == on.driver and got["simulated"] == (on.driver == "sim"), got)
        expect(got["mode"] == mode and got["devices"] == int(uses_a_device(on)), got)
        expect(0 <= got["residual"] < 1.1e-10 and got["seconds"] > 0, got)
        expect(
            all(got[key] == reports["plain"][key] for key in ("iterations", "residual")), reports
        )
        replayed = 0 if mode == "plain" else TASKS_PER_ITERATION * got["iterations"]
        expect(got["replayed_tasks"] == replayed, got)
    return reports


def public_matrix(name: str, on: Backend) -> None:
    path = on.public_matrix(name)
    if name in UNSOLVABLE:
        on.expect_error("cg", UNSOLVABLE[name], path)
        return
    n, iterations = SOLVABLE[name]
    got = solve(on, path)["plain"]
    expect(got["n"] == n and abs(got["iterations"] - iterations) <= 0.15 * iterations, got)


def laplacian_iterations(side: int) -> int:
    """By the textbook method. The diagonal is constant, so preconditioning changes nothing."""
    cells = [(x, y) for x in range(side) for y in range(side)]

    def times(v: list[float]) -> list[float]:
        at = dict(zip(cells, v, strict=True))
        steps = [(1, 0), (-1, 0), (0, 1), (0, -1)]
        return [4 * at[x, y] - sum(at.get((x + i, y + j), 0) for i, j in steps) for x, y in cells]

    def dot(u: list[float], v: list[float]) -> float:
        return math.fsum(a * b for a, b in zip(u, v, strict=True))

    r = p = times([1.0] * len(cells))
    rr, count = dot(r, r), 0
    goal = 1e-20 * rr
    while rr > goal:
        q = times(p)
        alpha = rr / dot(p, q)
        r = [a - alpha * b for a, b in zip(r, q, strict=True)]
        previous, rr, count = rr, dot(r, r), count + 1
        p = [a + rr / previous * b for a, b in zip(r, p, strict=True)]
    return count


def generated_matrix(on: Backend) -> None:
    for side in (1, 2, 23):
        got = solve(on, "--size", side)["plain"]
        expect(got["n"] == side**2 and got["nonzeros"] == 5 * side**2 - 4 * side, got)
        expect(abs(got["iterations"] - laplacian_iterations(side)) <= (side > 2), got)


def the_loop_stays_on_the_device(on: Backend) -> None:
    got = solve(on, "--size=23")
    launches = [got[mode]["graph_launches"] for mode in MODES]
    expect(launches == ([0, got["plain"]["iterations"], 1] if uses_a_device(on) else [0] * 3), got)


def a_long_file_stays_sparse(on: Backend) -> None:
    """Dense, it would take 670 GiB. It also has more rows than the kernels have threads."""
    with matrix_file(300_000, tridiagonal(300_000, 100, -1)) as path:
        got = solve(on, path)["plain"]
    expect(got["nonzeros"] == 899_998 and 2 <= got["iterations"] <= 6, got)


def scale_makes_no_difference(on: Backend) -> None:
    outcomes = set()
    for scale in (2.0**-1000, 1.0, 2.0**1000):
        with matrix_file(40, tridiagonal(40, 3 * scale, -scale)) as path:
            got = on.report("cg", path)
        outcomes.add((got["iterations"], got["residual"]))
    expect(len(outcomes) == 1, outcomes)


def a_tight_budget(on: Backend) -> None:
    """Each stage fits, but not the three together."""
    free = on.report("cg", "--size=64")
    with mock.patch.dict(os.environ, {"BERTH_DEVICE_BUDGET": "384KiB"}):
        tight = solve(on, "--size=64")["plain"]
    expect(tight["residual"] == free["residual"], (tight, free))


def failures_in_the_loop(on: Backend) -> None:
    needed = on.report("cg", "--size=9")["iterations"]
    # Every minor of order 2 is positive.
    with matrix_file(9, tridiagonal(9, 1, -0.6)) as indefinite:
        for mode in (f"--mode={mode}" for mode in MODES):
            on.expect_error("cg", "not positive definite: iteration 3 ", indefinite, mode)
            phrase = f"no convergence: after {needed - 1} iterations"
            on.expect_error("cg", phrase, "--size=9", mode, "--max-iterations", needed - 1)
            got = on.report("cg", "--size=9", mode, "--max-iterations", needed)
            expect(got["iterations"] == needed, got)


def bad_matrices(on: Backend) -> None:
    ring = ["1 1 2", "2 2 2", "3 3 2", "2 1 -1", "3 2 -1", "3 1 -1"]
    for phrase, n, entries, sort in [
        ("not symmetric", 2, ["1 1 2", "2 2 2", "2 1 1"], "real general"),
        ("not positive definite: diagonal entry 2 is 0", 2, ["1 1 1", "2 2 0"], "real general"),
        ("not positive definite: diagonal entry 2 is not listed", 2, ["1 1 1"], "real general"),
        ("not positive definite: diagonal entry 1 is -3", 1, ["1 1 -3"], "real general"),
        # One iteration would solve these two, since b is an eigenvector.
        ("line 5: the matrix is not positive definite", 2, tridiagonal(2, 1, 2), "real symmetric"),
        ("the minor of rows 1 and 2", 2, ["1 1", "2 2", "2 1"], "pattern symmetric"),
        ("each of its rows adds up to 0", 3, ring, "real symmetric"),
        ("diagonal entry 2 is too small", 2, ["1 1 1e300", "2 2 1e-300"], "real general"),
        ("row index 3 is out of range", 2, ["1 1 1", "3 3 1"], "real general"),
        ("too big for memory", 2**50, ["1 1 1"], "real general"),
    ]:
        with matrix_file(n, entries, sort) as path:
            on.expect_error("cg", phrase, path)
    with matrix_file(2, ["1 1", "2 2"], "pattern symmetric") as identity:
        expect(solve(on, identity)["plain"]["iterations"] == 1, identity)


def text_for_a_person(on: Backend) -> None:
    rows = dict(line.split(maxsplit=1) for line in on.run("cg", "--size=5").splitlines())
    expect(rows["mode"] == "device-loop" and rows["n"] == "25", rows)
    expect(("simulated" in rows["seconds"]) == (on.driver == "sim"), rows)


def usage(on: Backend) -> None:
    text = on.run("cg", "--help")
    expect(text.startswith("Usage: cg") and "--json" in text and "device-loop" in text, text)
    for status, phrase, line in [
        (2, "--mode takes plain, replay or device-loop, not 'graph'", "--mode=graph"),
        (2, "--mode needs a value", "--mode"),
        (2, "--max-iterations takes a whole number", "--max-iterations=0"),
        (2, "cannot go with a file", "a.mtx --size=4"),
        (2, "unexpected argument 'b.mtx'", "a.mtx b.mtx"),
        (1, "absent.mtx: cannot open", "absent.mtx"),
        (1, "too big for memory", f"--size={2**32}"),
        (1, "too big for memory", f"--size={2**64 - 1}"),
    ]:
        on.expect_error("cg", phrase, *line.split(), status=status)


def timing_only_is_refused(on: Backend) -> None:
    replace(on, timing_only=True).expect_error("cg", "BERTH_SIM_TIMING_ONLY is set")


def tests_for(backend: str) -> Iterator[Test]:
    tests = [generated_matrix, the_loop_stays_on_the_device, failures_in_the_loop]
    tests += [text_for_a_person]
    tests += [a_long_file_stays_sparse] if backend in ("none", "cuda") else []
    tests += [a_tight_budget, timing_only_is_refused] if backend == "h100x1" else []
    tests += [scale_makes_no_difference, bad_matrices, usage] if backend == "none" else []
    for test in tests:
        yield test.__name__, test
    for name in [*SOLVABLE, *(UNSOLVABLE if backend == "none" else [])]:
        yield name, partial(public_matrix, name)


if __name__ == "__main__":
    sys.exit(main(__doc__, BACKENDS, tests_for))
