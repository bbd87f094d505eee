"""What tests/manual/exceptions.toml excuses from a check, and why."""

import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from run_tests import Case, Verdict

FILE = "tests/manual/exceptions.toml"


class Exceptions:
    def __init__(self, root: Path) -> None:
        self.tables: dict[str, dict[str, str]] = tomllib.loads((root / FILE).read_text())
        self.used: set[tuple[str, str]] = set()

    def reason(self, table: str, text: str) -> str | None:
        for pattern, reason in self.tables.get(table, {}).items():
            if fnmatchcase(text, pattern):
                self.used.add((table, pattern))
                return reason
        return None

    def unused(self) -> Iterator[Case]:
        for table, entries in self.tables.items():
            for pattern in entries:
                if (table, pattern) not in self.used:
                    yield Case(Verdict.FAIL, FILE, f'nothing needs "{pattern}" in [{table}]')
