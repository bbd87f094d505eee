"""Recordings, automatic replay, and loops on the device."""

from pathlib import Path

from ..cells import PATTERNS, median
from ..page import Rows
from ..results import Report


def _pairs(title: str, figures: list[Report], first: str, second: str) -> list[str]:
    return [title, *(f"{median(each, first)}; {median(each, second)}" for each in figures)]


def recordings(reports: Report) -> Rows:
    got = reports["replay"]["explicit"]
    manners = {
        "first_run": "The first run",
        "queued": "20 launches, and then a wait",
        "one_by_one": "A wait after each launch",
    }
    return [["µs per task: Berth; by hand", *PATTERNS]] + [
        _pairs(title, [got[pattern][manner] for pattern in PATTERNS], "berth", "graph")
        for manner, title in manners.items()
    ]


def repeating(reports: Report) -> Rows:
    got = reports["replay"]["automatic"]
    return [
        ["µs per task", "Berth", "Berth, a second time", "Raw `<<<>>>`"],
        ["A stencil that repeats", *(median(got, who) for who in ["berth", "berth_again", "raw"])],
    ]


def never_repeating(reports: Report) -> Rows:
    got = reports["replay"]["unrepeated"]
    return [["µs per task: automatic replay on; off", *PATTERNS]] + [
        _pairs(title, [got[work][pattern] for pattern in PATTERNS], "on", "off")
        for work, title in {"kernel": "Kernels", "empty": "Empty tasks"}.items()
    ]


def conjugate_gradient(reports: Report) -> Rows:
    got = reports["cg"]["cg"]
    modes = {
        "device_loop": "A loop on the device",
        "replay": "A launch of a recording, and a lease, each turn",
        "plain": "Plain tasks, and a lease, each turn",
        "by_hand": "The same kernels by hand, with a flag in pinned memory and a wait each turn",
    }
    problem = f"`{Path(got['matrix']).name}`, {got['iterations']:,} iterations"
    return [[f"Conjugate gradient on {problem}, ms", "First run", "Later runs"]] + [
        [title, median(got["first_run"], mode), median(got["later_runs"], mode)]
        for mode, title in modes.items()
    ]
