"""The Python package."""

from ..cells import number
from ..page import Rows
from ..results import Report

TOKENS = [4096, 16384]  # the first is the example's default


def python_tasks(reports: Report) -> Rows:
    got = reports["tasks"]["microseconds"]
    return [["µs per task", "With no data", "Each updating one datum"]] + [
        [f"A {way} on the {name}"]
        + [number(got[place][f"{data}_{way}s"]) for data in ["empty", "chained"]]
        for place, name in {"device": "GPU", "host": "host"}.items()
        for way in ["block", "callable"]
    ]


def offload(reports: Report) -> Rows:
    contenders = {
        "berth_callables": "Berth's callables",
        "berth_blocks": "Berth's blocks",
        "double_buffer": "By hand: two buffers, one filled while the other is used",
        "same_budget": "Those, and as many layers that stay as the budget has room for",
        "plain_to": "One layer at a time, by `.to()`",
    }
    results = [reports[str(tokens)]["results"] for tokens in TOKENS]
    return [["ms per pass", *(f"{tokens:,} tokens" for tokens in TOKENS)]] + [
        [title, *(number(1e3 * each[who]["seconds"]) for each in results)]
        for who, title in contenders.items()
    ]
