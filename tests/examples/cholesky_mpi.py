#!/usr/bin/env python3
"""Runs cholesky-mpi on one host, as a user would, and prints TAP."""

import contextlib
import math
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from backend import ROOT, Backend, SkipError, Test, expect, main
from programs import BANNER, MATRICES, expect_factor, toeplitz_logdet

PROGRAM = "cholesky-mpi"
BACKENDS = ["none", "h100x1", "h100x8", "cuda"]
GRIDS = {1: (1, 1), 2: (1, 2), 3: (1, 3), 4: (2, 2)}


def on_ranks(ranks: int, on: Backend, *wrapper: str) -> Backend:
    return replace(on, launcher=(str(ROOT / "tests/mpi/launch"), str(ranks), *wrapper))


def only_on_rank_2(on: Backend, command: str) -> Backend:
    """Four ranks, of which one first runs a command of the shell."""
    script = f'[ "${{OMPI_COMM_WORLD_RANK-$PMI_RANK}}" != 2 ] || {command}; exec "$@"'
    return on_ranks(4, on, "sh", "-c", script, "-")


def expect_one_error(on: Backend, phrase: str, *words: object, status: int = 1) -> None:
    message = on.run(PROGRAM, *words, status=status)
    expect(message.count(f"{PROGRAM}: ") == 1 and phrase in message, message)


def bytes_to_send(n: int, tile: int, ranks: int) -> int:
    """Walks the tasks, and notes who holds each tile's current value."""
    rows, columns = GRIDS[ranks]
    side = math.ceil(n / tile)
    holders: dict[tuple[int, int], set[int]] = defaultdict(set)
    elements = 0

    def task(written: tuple[int, int], *read: tuple[int, int]) -> None:
        nonlocal elements
        runner = written[0] % rows * columns + written[1] % columns
        holders[written] = {runner}
        for i, j in read:
            if runner not in holders[i, j]:
                holders[i, j].add(runner)
                elements += min(tile, n - i * tile) * min(tile, n - j * tile)

    for k in range(side):
        task((k, k))
        for i in range(k + 1, side):
            task((i, k), (k, k))
            for j in range(k + 1, i + 1):
                task((i, j), (i, k), (j, k))
    return 8 * elements


def expect_shared_factor(
    ranks: int, on: Backend, n: int, logdet: float, *words: object
) -> dict[str, Any]:
    got = expect_factor(on_ranks(ranks, on), n, logdet, *words, program=PROGRAM)
    expected = bytes_to_send(n, got["tile"], ranks)
    expect(got["ranks"] == ranks, got)
    expect(got["bytes_sent"] == got["bytes_expected"] == expected, (expected, got))
    return got


def generated_matrix(ranks: int, on: Backend) -> None:
    expect_shared_factor(ranks, on, 600, toeplitz_logdet(600), "--size", 600, "--tile", 64)


def public_matrix(name: str, ragged: bool, on: Backend) -> None:
    path = on.public_matrix(name)
    n, tile, outcome = MATRICES[name]
    words = [path, "--tile", tile] if ragged else [path]
    if isinstance(outcome, str):
        expect_one_error(on_ranks(4, on), outcome, *words)
    else:
        expect_shared_factor(4, on, n, outcome, *words)


def indefinite_matrix(on: Backend) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".mtx") as file:
        file.write(BANNER + "7 7 8\n6 1 2\n" + "".join(f"{i} {i} 1\n" for i in range(1, 8)))
        file.flush()
        for tile in (2, 3):  # so that the failure is on rank 0, and on rank 3
            expect_one_error(on_ranks(4, on), "minor of order 6 ", file.name, "--tile", tile)


def dense_file(on: Backend) -> None:
    """Its values have no indices, and each rank passes over most of them."""
    n = 9
    values = (1 / (1 + abs(i - j)) + n * (i == j) for j in range(n) for i in range(n))
    with tempfile.NamedTemporaryFile("w", suffix=".mtx") as file:
        print(f"%%MatrixMarket matrix array real general\n{n} {n}", *values, sep="\n", file=file)
        file.flush()
        expect_shared_factor(4, on, n, toeplitz_logdet(n), file.name, "--tile", 2)


def a_small_budget_sends_more(on: Backend) -> None:
    with mock.patch.dict(os.environ, {"BERTH_COPY_BUDGET": "64KiB"}):
        words = ["--size", 600, "--tile", 64]
        got = expect_factor(on_ranks(4, on), 600, toeplitz_logdet(600), *words, program=PROGRAM)
    expect(got["bytes_sent"] > got["bytes_expected"], got)


def memory_falls_as_ranks_are_added(on: Backend) -> None:
    """Beyond what a run of no size takes, which is mostly MPI's."""
    if b"__asan_init" in (on.folder / PROGRAM).read_bytes():
        raise SkipError("AddressSanitizer holds on to freed memory")

    def peak(ranks: int, n: int) -> int:
        got = on_ranks(ranks, on).report(PROGRAM, "--size", n, "--tile", 128)
        return int(got["peak_rank_bytes"])

    n = 4096
    one, two, four = (peak(ranks, n) - peak(ranks, 256) for ranks in (1, 2, 4))
    expect(one > 0.9 * 4 * n * n and two < 0.8 * one and four < 0.8 * two, (one, two, four))


def one_rank_fails(on: Backend) -> None:
    expect_one_error(only_on_rank_2(on, "export BERTH_DRIVER=odd"), "on rank 2: ", "--size=9")
    expect_one_error(only_on_rank_2(on, "export BERTH_WORKERS=odd"), "BERTH_WORKERS", "--size=9")
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "a.mtx").write_text(BANNER + "1 1 1\n1 1 4\n")
        (Path(folder) / "other").mkdir()
        astray = only_on_rank_2(on, "cd other")
        with contextlib.chdir(folder):
            expect_one_error(astray, "on rank 2: a.mtx: cannot open", "a.mtx")
            Path("other/a.mtx").write_text(BANNER + "2 2 2\n1 1 4\n2 2 4\n")
            expect_one_error(astray, "order is 2, but on rank 0 it is 1", "a.mtx")


def usage(on: Backend) -> None:
    on = on_ranks(3, on)
    expect(on.run(PROGRAM, "--help").count(f"Usage: {PROGRAM}") == 1, "help")
    expect_one_error(on, "unknown option '--siz'", "--siz", status=2)
    expect_one_error(on, "--timing-only cannot span ranks", "--timing-only", status=2)
    expect_one_error(on, "too big for memory", "--size", 10**7)
    expect_one_error(replace(on, name="h100x1", timing_only=True), "BERTH_SIM_TIMING_ONLY is set")


def tests_for(backend: str) -> Iterator[Test]:
    for ranks in GRIDS if backend != "h100x8" else [3]:
        yield f"generated_matrix_on_{ranks}", partial(generated_matrix, ranks)
    if backend == "h100x8":
        return
    tests = [indefinite_matrix]
    if backend == "none":
        tests += [dense_file, a_small_budget_sends_more, memory_falls_as_ranks_are_added]
        tests += [one_rank_fails, usage]
    for test in tests:
        yield test.__name__, test
    for name in MATRICES:
        yield name, partial(public_matrix, name, backend != "none")


if __name__ == "__main__":
    sys.exit(main(__doc__, BACKENDS, tests_for))
