"""Writes results into the performance page. What they do not feed is left as it is."""

from collections.abc import Iterator

from .catalogue import BENCHMARKS, table_name
from .page import Page
from .results import Result
from .targets import TARGETS
from .verdicts import HEADER


def rewrite_tables(page: Page, name: str, result: Result) -> Iterator[str]:
    for table in BENCHMARKS[name].tables:
        try:
            rows = table(result.reports)
        except KeyError as key:
            yield f'left the table "{table_name(table)}" as it was, since {name} gave no {key}'
        else:
            page.replace(table_name(table), rows, f"`tools/benchmarks {name}`", result.hardware)


def rewrite_targets(page: Page, results: dict[str, Result]) -> Iterator[str]:
    earlier = {(row[0], row[1]): row for row in page.rows("targets")}
    rows = [HEADER]
    for name, targets in TARGETS.items():
        for target in targets:
            row = earlier.get((target.measure, target.goal), target.unmeasured_row())
            try:
                rows.append(target.row(results[name]) if name in results else row)
            except KeyError as key:
                rows.append(row)
                yield f'left the target "{target.measure}" as it was, since {name} gave no {key}'
    page.replace("targets", rows)


def rewrite(page: Page, results: dict[str, Result]) -> list[str]:
    """Returns what these results should have fed, and could not."""
    gaps = [gap for name, result in results.items() for gap in rewrite_tables(page, name, result)]
    return [*gaps, *rewrite_targets(page, results)]
