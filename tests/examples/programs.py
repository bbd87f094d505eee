#!/usr/bin/env python3
"""Runs the example programs on every back end, as a user would, and prints TAP."""

import contextlib
import math
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest import mock

from backend import ROOT, SIMULATED_DEVICES, Backend, Test, expect, main

BACKENDS = ["none", "h100x1", "h100x8", "pciex4", "cuda"]

# Public matrices: the order, a tile size that does not divide it, and LAPACK's log-determinant or
# the words of the error.
MATRICES: dict[str, tuple[int, int, float | str]] = {
    "LFAT5": (14, 3, 73.5327761432799),
    "494_bus": (494, 60, 1628.4060326072067),
    "bcsstk13": (2003, 300, 38330.04461650227),
    "ani1": (36, 5, -11.416408343307342),
    "bcspwr10": (5300, 777, "not positive definite"),
    "cryg2500": (2500, 333, "not symmetric"),
}
BANNER = "%%MatrixMarket matrix coordinate real symmetric\n"


def expect_error(on: Backend, phrase: str, *words: object, status: int = 1) -> None:
    on.expect_error("cholesky", phrase, *words, status=status)


def expect_bad_file(on: Backend, phrase: str, text: str, *words: object) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".mtx") as file:
        print(text, file=file, flush=True)
        expect_error(on, phrase, file.name, *words)


def expect_factor(
    on: Backend, n: int, logdet: float, *words: object, program: str = "cholesky"
) -> dict[str, Any]:
    got = on.report(program, *words)
    expect(got["driver"] == on.driver and got["simulated"] == (on.driver == "sim"), got)
    expect(got["n"] == n and math.isclose(got["logdet"], logdet, rel_tol=1e-9), got)
    expect(0 <= got["residual"] < 1e-13 and got["seconds"] >= 0, got)
    side = math.ceil(n / got["tile"])
    expect(got["tasks"] == side * (side + 1) * (side + 2) // 6, got)

    traffic = [got["bytes_up"], got["bytes_down"], got["peak_device_bytes"]]
    if on.driver == "sim" or (on.driver == "cuda" and on.has_cuda_bodies):
        expect(got["devices"] >= 1 and got["tasks_on_host"] == 0, got)
        expect(min(traffic[:2]) >= 4 * n * n and traffic[2] > 0, got)
    else:
        expect(got["devices"] == 0 and not any(traffic) and got["bytes_peer"] == 0, got)
    return got


def public_matrix(name: str, ragged: bool, on: Backend) -> None:
    path = on.public_matrix(name)
    n, tile, outcome = MATRICES[name]
    words = [path, "--tile", tile] if ragged else [path]
    if isinstance(outcome, str):
        expect_error(on, outcome, *words)
    else:
        expect_factor(on, n, outcome, *words)


def toeplitz_logdet(n: int) -> float:
    """The generated matrix's, by Durbin's recursion, which shares nothing with the example."""
    column = [n + 1, *(1 / (1 + distance) for distance in range(1, n))]
    pivot = column[0]
    logdet = math.log(pivot)
    weights: list[float] = []
    for k in range(1, n):
        reflection = (column[k] - sum(w * column[k - 1 - i] for i, w in enumerate(weights))) / pivot
        weights = [w - reflection * weights[-1 - i] for i, w in enumerate(weights)] + [reflection]
        pivot *= 1 - reflection**2
        logdet += math.log(pivot)
    return logdet


def generated_matrix(on: Backend) -> None:
    expect_factor(on, 1, math.log(2), "--size=1", "--tile=9")
    got = expect_factor(on, 600, toeplitz_logdet(600), "--size", 600, "--tile", 64)
    if on.driver == "sim":
        expect(got["seconds"] > 0 and got["devices"] <= SIMULATED_DEVICES[on.name], got)
        expect((got["devices"] > 1) == (SIMULATED_DEVICES[on.name] > 1), got)


def timing_only(on: Backend) -> None:
    """The matrix takes 37 GiB."""
    n = 98304
    got = on.report("cholesky", "--timing-only", "--size", n, "--tile", 8192)
    devices = SIMULATED_DEVICES.get(on.name, 1)
    expect(got["simulated"] and got["timing_only"] and "residual" not in got, got)
    expect(got["tasks"] == 364 and min(got["bytes_up"], got["bytes_down"]) >= 4 * n * n, got)
    expect(got["devices"] == devices and got["seconds"] > n**3 / 3 / (devices * 67e12), got)


def prediction_matches_a_full_simulation(on: Backend) -> None:
    words = ["--size", 600, "--tile", 64]
    full, predicted = on.report("cholesky", *words), on.report("cholesky", *words, "--timing-only")
    expect(all(predicted[key] == full[key] for key in ("seconds", "bytes_up")), (predicted, full))


def prediction_heeds_the_budget(on: Backend) -> None:
    words = ["--timing-only", "--size", 16384, "--tile", 1024]
    free = on.report("cholesky", *words)
    with mock.patch.dict(os.environ, {"BERTH_DEVICE_BUDGET": "128MiB"}):
        tight = on.report("cholesky", *words)
    expect(tight["peak_device_bytes"] <= 128 << 20 < free["peak_device_bytes"], (tight, free))
    expect(tight["bytes_up"] > free["bytes_up"] and tight["seconds"] > free["seconds"], tight)


def indefinite_matrix(on: Backend) -> None:
    text = BANNER + "7 7 8\n6 1 2\n" + "".join(f"{i} {i} 1\n" for i in range(1, 8))
    for tile in (2, 7):
        expect_bad_file(on, "definite: its leading minor of order 6 ", text, "--tile", tile)


def text_for_a_person(on: Backend) -> None:
    rows = dict(line.split(maxsplit=1) for line in on.run("cholesky", "--size=50").splitlines())
    expect(rows["driver"] == on.driver and rows["n"] == "50", rows)
    expect(("simulated" in rows["seconds"]) == (on.driver == "sim"), rows)


def axpy(on: Backend) -> None:
    place = "device" if on.driver != "none" and on.has_cuda_bodies else "host"
    got = on.report("axpy")
    expect(got["ran_on"] == place, got)


def stream(on: Backend) -> None:
    for size, buffer in [(0, 64), (1, 64), (64 * 16, 64), (300_001, 4099), (5_000_003, 1 << 22)]:
        content = random.Random(size).randbytes(size)
        with tempfile.NamedTemporaryFile() as file:
            file.write(content)
            file.flush()
            got = on.report("stream", file.name, "--buffer", buffer)
        counts = [content.count(value) for value in range(256)]
        expect(got["bytes"] == size and got["histogram"] == counts and got["seconds"] >= 0, got)
        expect(got["path"] in (["host"] if on.driver == "none" else ["staged", "direct"]), got)
    message = on.run("stream", "/no/such/file", status=1)
    expect("/no/such/file: No such file" in message, message)


def writes_no_file(on: Backend) -> None:
    with tempfile.TemporaryDirectory() as home:
        # The CUDA driver would make ~/.nv for its own cache, in any program.
        settings = {"HOME": home, "CUDA_CACHE_DISABLE": "1"}
        with mock.patch.dict(os.environ, settings), contextlib.chdir(home):
            on.report("stream", ROOT / "README.md")
        expect(not os.listdir(home), os.listdir(home))


def too_big_for_memory(on: Backend) -> None:
    for n in (10**7, 2**32, 2**64 - 1):
        expect_error(on, "too big for memory", "--size", n)
        expect_error(on, "too big for memory", "--size", n, "--timing-only")
    expect_bad_file(on, "line 2: a dense matrix of order 9999999", BANNER + "9999999 9999999 1")


def usage(on: Backend) -> None:
    for program in ("cholesky", "axpy", "stream"):
        text = on.run(program, "--help")
        expect(text.startswith(f"Usage: {program}") and "--json" in text, text)
    for phrase, *words in [
        ("unknown option '--siz'", "--siz", "4"),
        ("--tile needs a value", "--tile"),
        ("--tile takes a whole number", "--tile", "0"),
        ("--size takes a whole number", "--size", "-4"),
        ("--size takes a whole number", "--size=4k"),
        ("too large", "--size", str(2**64)),
        ("unexpected argument 'b.mtx'", "a.mtx", "b.mtx"),
        ("cannot go with a file", "a.mtx", "--size=4"),
        ("a --size and not a file", "a.mtx", "--timing-only"),
    ]:
        expect_error(on, phrase, *words, status=2)
    expect_error(on, "--odd.mtx: cannot open", "--", "--odd.mtx")


def tests_for(backend: str) -> Iterator[Test]:
    anywhere = [generated_matrix, indefinite_matrix, text_for_a_person, axpy]
    anywhere += [stream, writes_no_file, timing_only]
    anywhere += [prediction_heeds_the_budget] if backend == "h100x1" else []
    anywhere += [prediction_matches_a_full_simulation] if backend in SIMULATED_DEVICES else []
    for test in anywhere + ([too_big_for_memory, usage] if backend == "none" else []):
        yield test.__name__, test
    for name in MATRICES:
        yield name, partial(public_matrix, name, False)
        yield f"{name}_ragged", partial(public_matrix, name, True)


if __name__ == "__main__":
    sys.exit(main(__doc__, BACKENDS, tests_for))
