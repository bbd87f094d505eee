"""Usage: python3 -m manual.check ROOT

Checks the manual against the Berth that the environment leads to, and ends with the line
"N passed, N failed, N skipped". The variable CCCL may name the prefix that has CUDASTF.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from run_tests import Case, Verdict, report

from .agreement import (
    SETTINGS_PAGE,
    broken_links,
    faults_of_reference,
    faults_of_settings,
    judged,
    unknown_names,
)
from .exceptions import Exceptions
from .headers import declared_names, read_headers
from .pages import read_page, read_pages
from .programs import Workbench
from .reference import INDEX
from .snippets import Snippets


def check(bench: Workbench) -> Iterator[Case]:
    root = bench.root
    pages, headers, exceptions = read_pages(root), read_headers(root), Exceptions(root)
    defaults = {name: facts["default"] for name, facts in bench.facts["settings"].items()}
    known = declared_names(headers) | defaults.keys()

    yield from judged(INDEX, faults_of_reference(root, headers, exceptions))
    settings = read_page(root, root / SETTINGS_PAGE)
    yield from judged(SETTINGS_PAGE, faults_of_settings(settings, defaults, headers))
    for page in pages:
        yield from judged(f"{page.name}, links", broken_links(page, pages))
        yield from judged(f"{page.name}, names", unknown_names(page, known, exceptions))
    yield from Snippets(bench, exceptions).check(pages)
    yield from exceptions.unused()


def main() -> int:
    root = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        cases = list(check(Workbench(root, Path(folder))))
    report(cases)
    return int(any(case.verdict is Verdict.FAIL for case in cases))


if __name__ == "__main__":
    sys.exit(main())
