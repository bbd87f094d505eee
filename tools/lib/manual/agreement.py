"""Checks that the pages agree with each other, with the headers and with the library's settings."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from run_tests import Case, Verdict

from . import reference
from .exceptions import Exceptions
from .headers import Header, header_paths, public_text
from .pages import Page

NAME = re.compile(r"\b(?:berth|BERTH)_\w+")
SETTINGS_PAGE = "docs/settings.md"
DESCRIPTORS = ("berth_machine_desc", "berth_context_desc")


def judged(name: str, faults: Iterable[str]) -> list[Case]:
    return [Case(Verdict.FAIL, name, fault) for fault in faults] or [Case(Verdict.PASS, name)]


def broken_links(page: Page, pages: list[Page]) -> Iterator[str]:
    anchors = {each.path: each.anchors for each in pages}
    for link in page.links:
        url = urlsplit(link)
        if url.scheme or url.netloc:
            continue
        target = (page.path.parent / unquote(url.path)).resolve() if url.path else page.path
        if not target.exists():
            yield f"the link {link} leads to no file"
        elif url.fragment and unquote(url.fragment) not in anchors.get(target, ()):
            yield f"the link {link} leads to no heading"


def unknown_names(page: Page, known: set[str], exceptions: Exceptions) -> Iterator[str]:
    commands = [block.text for block in page.blocks if block.language == "sh"]
    for name in sorted(set(NAME.findall(" ".join(page.code_spans + commands))) - known):
        is_prefix = name.endswith("_") and any(each.startswith(name) for each in known)
        if not is_prefix and not exceptions.reason("names", name):
            yield f"{name} is neither in the headers nor a setting"


def faults_of_reference(root: Path, headers: list[Header], exceptions: Exceptions) -> Iterator[str]:
    """Finds the names in the headers' text, so as not to rely on the parser that it checks."""
    defined = set(re.findall(r'<b id="(\w+)">', reference.whole(headers)))
    for path in header_paths(root):
        code = re.sub(r"/\*.*?\*/", "", public_text(path), flags=re.S)
        guard = f"BERTH_{path.stem.upper()}_H"
        for name in sorted(set(NAME.findall(code)) - defined - {guard}):
            if not exceptions.reason("internal", name):
                yield f"{name}, of {path.name}, is missing from the reference"
    if (root / reference.INDEX).read_text() != reference.index(headers):
        yield "it is out of date: run tools/reference"


def faults_of_settings(
    page: Page, defaults: dict[str, str], headers: list[Header]
) -> Iterator[str]:
    rows = {row[0]: row for row in page.rows if row[0].startswith("BERTH_")}
    declarations = (each for header in headers for each in header.declarations)
    fields = {field for each in declarations if each.name in DESCRIPTORS for field in each.fields}
    for name in sorted(rows.keys() - defaults.keys()):
        yield f"{name} is not a setting"
    for name, default in defaults.items():
        if name not in rows:
            yield f"{name} has no row"
            continue
        _, stated, field, _ = rows[name]
        if stated != default:
            yield f'the default of {name} is "{default}", not "{stated}"'
        namesake = name.removeprefix("BERTH_").lower()
        if field not in ({namesake} & fields or fields | {""}):
            yield f'the field of {name} is not "{field}"'
