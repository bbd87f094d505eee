#!/usr/bin/env python3
"""Runs the examples that spread over all the GPUs on every back end, and prints TAP."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from backend import SIMULATED_DEVICES, Backend, Test, expect, main

BACKENDS = ["none", *SIMULATED_DEVICES, "cuda", "cuda-split"]

# Where not all the GPUs are peers: how many must upload for all to get a copy.
ISLANDS = {"pciex4": 4, "mixedx3": 2, "power8": 2}
CELL_BYTES = 8
BATCH_SIZE = 8


def verified(on: Backend, program: str, *words: object) -> dict[str, Any]:
    got = on.report(program, *words)
    expect(got["verified"] is True and got["seconds"] >= 0, got)
    expect(got["driver"] == on.driver and got["simulated"] == (on.driver == "sim"), got)
    if on.driver == "sim":
        expect(got["members"] == SIMULATED_DEVICES[on.name], got)
    if on.driver == "sim" or (on.driver == "cuda" and on.has_cuda_bodies):
        expect(got["devices"] == got["members"] and got["bytes_up"] > 0, got)
    else:
        expect(got["devices"] == got["bytes_up"] == got["bytes_peer"] == 0, got)
    return got


def has_known_links(on: Backend, got: dict[str, Any]) -> bool:
    return bool(on.driver == "sim" or got["devices"] == got["device_split"])


def hottest_cell(n: int, steps: int, periodic: bool) -> float:
    """By exchanges across each edge between cells, so it shares no formula with the example."""
    cells = {(x, y): 1.0 + (x * x + 3 * y * y + x * y) % 101 for x in range(n) for y in range(n)}
    edges = [(i, (i + 1) % n) for i in range(n if periodic else n - 1)]
    pairs = [
        pair for i, j in edges for k in range(n) for pair in [((i, k), (j, k)), ((k, i), (k, j))]
    ]
    for _ in range(steps):
        old = dict(cells)
        for a, b in pairs:
            flow = (old[a] - old[b]) / 8
            cells[a] -= flow
            cells[b] += flow
    return max(cells.values())


def heat_on_small_plates(on: Backend) -> None:
    """Some members get fewer rows, or none. So few steps round nothing off."""
    for n, periodic in [(1, True), (2, False), (5, True), (37, False), (37, True)]:
        got = verified(on, "heat", "--size", n, "--steps=7", *["--periodic"] * periodic)
        expect(got["hottest"] == hottest_cell(n, 7, periodic), got)


def heat_on_a_composite(on: Backend) -> None:
    """The plate has several blocks, whose edges are not those of the shares."""
    n = 1001
    got = verified(on, "heat", "--size", n, "--steps=3", "--periodic", "--slow")
    if on.name in ISLANDS:
        expect(got["place"] == "affine" and "peer access" in got["why_not_composite"], got)
    elif has_known_links(on, got):
        expect(got["place"] == "composite" and got["bytes_peer"] == 0, got)
        expect(got["bytes_up"] == got["bytes_down"] == n * n * CELL_BYTES, got)


def heat_copies_only_halos(on: Backend) -> None:
    n, more = 64, 5
    short, long = (
        verified(on, "heat", "--affine", "--size", n, "--steps", steps) for steps in (2, 2 + more)
    )
    arrived = sum(long[key] - short[key] for key in ["bytes_up", "bytes_peer"])
    borders = max(long["devices"] - 1, 0)
    expect(arrived == more * 2 * borders * n * CELL_BYTES, (short, long))


def heat_with_a_slow_member(on: Backend) -> None:
    steps = 6
    for seed in range(4) if on.driver == "sim" else [0]:
        for words in [[], ["--periodic"], ["--affine"], ["--affine", "--periodic"]]:
            words += ["--slow", "--size=50", f"--steps={steps}"]
            got = verified(replace(on, seed=seed), "heat", *words)
            expect(on.driver != "sim" or got["seconds"] >= steps * 500e-6, got)


def halo_moves_only_ghost_rows(on: Backend) -> None:
    """Without peer access a row takes two hops, which count as down and up."""
    for seed, (n, steps, words) in enumerate(
        [(1, 2, []), (37, 5, []), (37, 4, ["--slabs=1"]), (20, 3, ["--slabs=99"]), (300, 6, [])]
    ):
        got = replace(on, seed=seed).report("halo", "--size", n, "--steps", steps, *words)
        arrived = sum(got[f"bytes_{way}"] for way in ["up", "peer", "local", "host"])
        expect(got["verified"] is True and got["driver"] == on.driver, got)
        expect(arrived == got["halo_bytes"] == steps * 2 * (got["slabs"] - 1) * n * CELL_BYTES, got)
        expect(got["bytes_down"] == got["bytes_up"], got)
        expect(got["slabs"] >= min(n, 2) or words == ["--slabs=1"], got)
        if on.name == "h100x8" and n > 1 and not words:
            expect(got["devices"] == got["slabs"] == 8 and got["bytes_peer"] == arrived, got)


def inference(on: Backend) -> None:
    for width, batches, every in [(1, 16, 1), (67, 37, 5), (2100, 16, 9)]:
        words = ["--width", width, "--batches", batches, "--update-every", every]
        got = verified(replace(on, seed=width), "inference", *words)
        expect(got["updates"] == (batches - 1) // every, got)
        if has_known_links(on, got):
            weights, inputs = (got["updates"] + 1) * width * width, batches * BATCH_SIZE * width
            uploads = ISLANDS.get(on.name, 1)
            expect(got["bytes_up"] == uploads * weights + inputs, got)
            expect(got["bytes_peer"] == (got["devices"] - uploads) * weights, got)
            expect(got["bytes_down"] == 4 * inputs, got)


def text_for_a_person(on: Backend) -> None:
    for words in [("heat", "--size=9"), ("inference", "--width=9"), ("halo", "--size=9")]:
        rows = dict(line.split(maxsplit=1) for line in on.run(*words).splitlines())
        expect(rows["verified"] == "yes", rows)
        expect(("simulated" in rows["seconds"]) == (on.driver == "sim"), rows)


def usage(on: Backend) -> None:
    for program in ("heat", "inference", "halo"):
        text = on.run(program, "--help")
        expect(text.startswith(f"Usage: {program}") and "--json" in text, text)
    for program, status, phrase, word in [
        ("heat", 2, "--size takes a whole number", "--size=0"),
        ("heat", 2, "--steps takes a whole number", "--steps=-1"),
        ("heat", 2, "--slow takes no value", "--slow=2"),
        ("heat", 2, "unexpected argument 'plate'", "plate"),
        ("heat", 1, "too big for memory", f"--size={2**32}"),
        ("heat", 1, "too big for memory", f"--size={2**64 - 1}"),
        ("halo", 2, "--slabs takes a whole number", "--slabs=0"),
        ("halo", 1, "too big for memory", f"--size={2**32}"),
        ("inference", 2, "--update-every takes a whole number", "--update-every=0"),
        ("inference", 2, "--width takes at most 65536", "--width=65537"),
        ("inference", 1, "too big for memory", f"--batches={2**61}"),
    ]:
        on.expect_error(program, phrase, word, status=status)


def timing_only_is_refused(on: Backend) -> None:
    for program in ("heat", "inference", "halo"):
        replace(on, timing_only=True).expect_error(program, "BERTH_SIM_TIMING_ONLY is set")


def tests_for(backend: str) -> Iterator[Test]:
    tests = [heat_on_small_plates, heat_on_a_composite, heat_copies_only_halos]
    tests += [heat_with_a_slow_member, halo_moves_only_ghost_rows, inference, text_for_a_person]
    tests += [timing_only_is_refused] if backend == "h100x1" else []
    for test in tests + ([usage] if backend == "none" else []):
        yield test.__name__, test


if __name__ == "__main__":
    sys.exit(main(__doc__, BACKENDS, tests_for))
