#!/usr/bin/env python3
"""Runs examples/pipeline on every back end, as a user would, and prints TAP."""

import math
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from unittest import mock

from backend import Backend, Test, expect, main
from grids import verified

BACKENDS = ["none", "h100x1", "h100x8", "pciex4", "mixedx3", "cuda", "cuda-split"]
VALUE_BYTES = 8
RATE = 0.05


def train(on: Backend, **sizes: int) -> dict[str, Any]:
    words = (f"--{name.replace('_', '-')}={size}" for name, size in sizes.items())
    got = verified(on, "pipeline", *words)
    expect(all(got[name] == size for name, size in sizes.items()), got)
    return got


def noise(count: int, bound: float, seed: int) -> list[float]:
    """As examples/common/noise.h makes it."""
    values = []
    for _ in range(count):
        seed = (seed * 6364136223846793005 + 1) % 2**64
        values.append(bound * ((seed ^ seed >> 32) / 2**63 - 1))
    return values


def loss_of(weights: list[float], inputs: list[float], width: int) -> float:
    rows = [weights[i : i + width] for i in range(0, len(weights), width)]
    loss = 0.0
    for start in range(0, len(inputs), width):
        values = sample = inputs[start : start + width]
        for first in range(0, len(rows), width):
            values = [
                math.tanh(sum(w * x for w, x in zip(row, values, strict=True)))
                for row in rows[first : first + width]
            ]
        loss += sum((y - x / 2) ** 2 / 2 for x, y in zip(sample, values, strict=True))
    return loss


def descends_the_true_gradient(on: Backend) -> None:
    """By finite differences, which share no formula with going backward."""
    layers, width, batch, nudge = 8, 2, 6, 1e-6
    weights = noise(layers * width * width, math.sqrt(3 / width), 1)
    inputs = noise(batch * width, 1, 2)

    def nudged(which: int, by: float) -> float:
        return loss_of([w + by * (i == which) for i, w in enumerate(weights)], inputs, width)

    slopes = [(nudged(i, nudge) - nudged(i, -nudge)) / (2 * nudge) for i in range(len(weights))]
    revised = [w - RATE / batch * slope for w, slope in zip(weights, slopes, strict=True)]
    before, after = (loss_of(each, inputs, width) for each in (weights, revised))

    got = train(on, layers=layers, width=width, micro_batches=3, samples=2, steps=2)
    expect(math.isclose(got["first_loss"], before, rel_tol=1e-12), (got, before))
    expect(math.isclose(got["first_loss"] - got["last_loss"], before - after, rel_tol=1e-6), got)


def only_what_layers_pass_on_moves(on: Backend) -> None:
    """Weights and inputs go up once. Without peer access, the rest counts as down and up."""
    layers, width, micro_batches, samples, steps = 11, 19, 5, 3, 4
    for seed in range(3) if on.driver == "sim" else [0]:
        got = train(
            replace(on, seed=seed),
            layers=layers,
            width=width,
            micro_batches=micro_batches,
            samples=samples,
            steps=steps,
        )
        expect(got["last_loss"] < got["first_loss"], got)
        if got["devices"]:
            weights, batch = layers * width * width, micro_batches * samples * width
            passed_on = steps * 2 * (got["devices"] - 1) * batch
            arrived = (got["bytes_up"] + got["bytes_peer"]) // VALUE_BYTES
            expect(arrived == weights + 2 * batch + steps + passed_on, got)


def fewer_layers_than_devices(on: Backend) -> None:
    for layers in (1, 2):
        got = on.report("pipeline", "--layers", layers, "--width=1", "--samples=1", "--steps=2")
        expect(got["verified"] is True and got["devices"] <= layers, got)


def a_tight_budget(on: Backend) -> None:
    """A layer's weights and gradient take 16 KiB of it."""
    with mock.patch.dict(os.environ, BERTH_DEVICE_BUDGET="20KiB"):
        got = train(on, layers=8, width=32, micro_batches=4, samples=4, steps=2)
    expect(got["bytes_down"] > 8 * 32 * 32 * VALUE_BYTES + 2 * VALUE_BYTES, got)
    with mock.patch.dict(os.environ, BERTH_DEVICE_BUDGET="8KiB"):
        on.expect_error("pipeline", '"weights 0"', "--width=32")


def usage(on: Backend) -> None:
    text = on.run("pipeline", "--help")
    expect(text.startswith("Usage: pipeline") and "--json" in text, text)
    rows = dict(line.split(maxsplit=1) for line in on.run("pipeline", "--width=3").splitlines())
    expect(rows["verified"] == "yes", rows)
    for option in ("--layers", "--width", "--micro-batches", "--samples", "--steps"):
        on.expect_error("pipeline", f"{option} takes a whole number", option, 0, status=2)
        on.expect_error("pipeline", "too big for memory", option, 2**64 - 1)


def timing_only_is_refused(on: Backend) -> None:
    replace(on, timing_only=True).expect_error("pipeline", "BERTH_SIM_TIMING_ONLY is set")


def tests_for(backend: str) -> Iterator[Test]:
    tests = [descends_the_true_gradient, only_what_layers_pass_on_moves, fewer_layers_than_devices]
    tests += [a_tight_budget, timing_only_is_refused] if backend == "h100x1" else []
    for test in tests + ([usage] if backend == "none" else []):
        yield test.__name__, test


if __name__ == "__main__":
    sys.exit(main(__doc__, BACKENDS, tests_for))
