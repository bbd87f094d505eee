"""What a benchmark found, and the file that carries it from one machine to another."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

# What a program prints with --json, or a part of that. A KeyError means that a figure is missing.
Report = dict[str, Any]


@dataclass
class Result:
    hardware: str  # for a caption
    label: str  # for a cell
    reports: dict[str, Report]  # of the runs that succeeded, by name

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)) + "\n")

    @staticmethod
    def load(path: Path) -> "Result":
        try:
            return Result(**json.loads(path.read_text()))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a saved result: {error}") from None
