"""The generated tables of a Markdown page, each of which stands between two comments."""

import re
from pathlib import Path

Rows = list[list[str]]  # the first is the header

BLOCK = re.compile(r"^<!-- generated: ([\w-]+) -->\n((?:(?!<!--).*\n)*)<!-- end -->$", re.MULTILINE)
HARDWARE = re.compile(r"^<sub>.*? on (.*)\.</sub>$", re.MULTILINE)


def holds_figures(column: tuple[str, ...]) -> bool:
    cells = [cell for cell in column if cell]
    return 2 * sum(cell.lstrip("+-")[0].isdigit() for cell in cells) > len(cells)


def markdown(rows: Rows) -> str:
    columns = list(zip(*rows[1:], strict=True))
    rule = "|---|" + "".join("---:|" if holds_figures(each) else "---|" for each in columns[1:])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], rule, *lines[1:]]) + "\n"


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text(encoding="utf-8")

    def names(self) -> list[str]:
        return [block[1] for block in BLOCK.finditer(self.text)]

    def block(self, name: str) -> re.Match[str]:
        found = [block for block in BLOCK.finditer(self.text) if block[1] == name]
        if len(found) != 1:
            markers = f"<!-- generated: {name} --> and <!-- end -->"
            raise ValueError(f"{self.path} must have one table between {markers}")
        return found[0]

    def rows(self, name: str) -> Rows:
        lines = [line for line in self.block(name)[2].splitlines() if line.startswith("| ")]
        return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]

    def row(self, name: str, title: str) -> dict[str, str]:
        """The cells of the row that begins with `title`, by their columns' headings."""
        rows = self.rows(name)
        for row in rows[1:]:
            if row[0] == title:
                return dict(zip(rows[0][1:], row[1:], strict=True))
        raise ValueError(f'the table "{name}" of {self.path} has no row "{title}"')

    def hardware(self, name: str) -> str:
        found = HARDWARE.search(self.block(name)[2])
        if not found:
            raise ValueError(f'the table "{name}" of {self.path} does not name its hardware')
        return found[1]

    def replace(self, name: str, rows: Rows, source: str = "", hardware: str = "") -> None:
        caption = f"\n<sub>{source} on {hardware}.</sub>\n" if hardware else ""
        start, end = self.block(name).span(2)
        self.text = self.text[:start] + markdown(rows) + caption + self.text[end:]

    def save(self) -> bool:
        """Returns whether that changed the file."""
        changed = self.text != self.path.read_text(encoding="utf-8")
        if changed:
            self.path.write_text(self.text, encoding="utf-8")
        return changed
