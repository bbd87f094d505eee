"""Judging figures against a target."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .cells import number
from .results import Report, Result

HEADER = ["Measure", "Target", "Measured", "Verdict", "On"]
RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "at most": operator.le,
    "at least": operator.ge,
    "under": operator.lt,
    "exactly": operator.eq,
}

Figures = Callable[[Report], Iterable[float]]


def at(*paths: str) -> Figures:
    """Finds figures by their keys, with spaces between levels and commas between alternatives."""

    def find(reports: Report) -> Iterable[float]:
        for path in paths:
            nodes = [reports]
            for level in path.split():
                nodes = [node[key] for node in nodes for key in level.split(",")]
            yield from (node["value"] if isinstance(node, dict) else node for node in nodes)

    return find


@dataclass
class Target:
    measure: str
    goal: str  # a relation, a limit and perhaps a unit, as in "at most 1.1x"
    figures: Figures  # of its cases, all of which must meet it

    def __post_init__(self) -> None:
        self.relation = next(each for each in RELATIONS if self.goal.startswith(each))
        amount = self.goal.removeprefix(self.relation).strip().replace(",", "")
        self.unit = amount.lstrip("0123456789.")
        self.limit = float(amount.removesuffix(self.unit))

    def written(self, value: float) -> str:
        """With enough digits to show on which side of the limit it lies."""
        digits = 3
        while not self.is_on_same_side(float(number(value, digits).replace(",", "")), value):
            digits += 1
        return number(value, digits)

    def is_on_same_side(self, rounded: float, value: float) -> bool:
        return (rounded < self.limit, rounded > self.limit) == (
            value < self.limit,
            value > self.limit,
        )

    def row(self, result: Result) -> list[str]:
        values = sorted(self.figures(result.reports))
        misses = sum(not RELATIONS[self.relation](value, self.limit) for value in values)
        ends = dict.fromkeys([self.written(values[0]), self.written(values[-1])])
        cases = f" in {misses} of {len(values)}" if len(values) > 1 else ""
        verdict = f"**missed**{cases}" if misses else "met"
        return [self.measure, self.goal, " to ".join(ends) + self.unit, verdict, result.label]

    def unmeasured_row(self) -> list[str]:
        return [self.measure, self.goal, "", "not measured", ""]
