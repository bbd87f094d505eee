"""Usage: run_tests.py BUILD [ARGUMENT]...

Runs `meson test` and ends with the line "N passed, N failed, N skipped". Meson counts programs;
this counts their cases, and also fails on what a program's exit status hides.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

TAP_CASE = re.compile(r"^(not )?ok\b[ \d]*(?:- )?(.*?) *(?:# *SKIP\S* *(.*))?$", re.MULTILINE)
TAP_SKIP_ALL = re.compile(r"^1\.\.0 *# *SKIP\S* *(.*)$", re.MULTILINE)
CRITERION_ASSERTION = re.compile(r"^\[----\] (.*): Assertion Failed", re.MULTILINE)
SANITIZER_FINDING = re.compile(r"(?:SUMMARY|FATAL): (.*)")

# The status is one that no program uses, so a test that expects a failure is not fooled by it.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "exitcode=86:allocator_may_return_null=1:detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "exitcode=86:halt_on_error=1:print_stacktrace=1:print_summary=1",
    "TSAN_OPTIONS": "exitcode=86:allocator_may_return_null=1:halt_on_error=1",
}


class Verdict(Enum):
    PASS = "passed"
    FAIL = "failed"
    SKIP = "skipped"


class Case(NamedTuple):
    verdict: Verdict
    name: str
    reason: str = ""


def tap_cases(program: str, output: str) -> Iterator[Case]:
    for match in TAP_CASE.finditer(output):
        failed, name, skip_reason = match.groups()
        if failed:
            yield Case(Verdict.FAIL, f"{program}: {name}")
        elif skip_reason is not None:
            yield Case(Verdict.SKIP, f"{program}: {name}", skip_reason)
        else:
            yield Case(Verdict.PASS, f"{program}: {name}")
    for reason in TAP_SKIP_ALL.findall(output):
        yield Case(Verdict.SKIP, program, reason)


def program_cases(entry: dict[str, Any]) -> list[Case]:
    """The cases of one entry of Meson's log. A program that prints no TAP is one case."""
    program, result, status = entry["name"].split(" / ")[-1], entry["result"], entry["returncode"]
    stdout, stderr = entry["stdout"], entry.get("stderr", "")
    cases = list(tap_cases(program, stdout))

    if any(case.verdict is Verdict.FAIL for case in cases):
        return cases
    if result not in ("OK", "SKIP"):
        return [*cases, Case(Verdict.FAIL, program, f"{result}, exit status {status}")]
    # Criterion has given its verdict on a test by the time that its teardown runs.
    if late := CRITERION_ASSERTION.search(stderr):
        return [*cases, Case(Verdict.FAIL, program, f"assertion in a teardown, at {late[1]}")]
    if cases:
        return cases
    if result == "OK":
        return [Case(Verdict.PASS, program)]
    if status == 77 and (reason := stdout.strip() or stderr.strip()):
        return [Case(Verdict.SKIP, program, reason.splitlines()[-1])]
    return [Case(Verdict.FAIL, program, "ran no case, and gave no reason")]


def sanitizer_environment(reports: Path) -> dict[str, str]:
    """Has reports written to files, since Criterion ignores a leak found as a test exits."""
    return os.environ | {
        name: f"{options}:log_path='{reports}/report':log_exe_name=1:{os.environ.get(name, '')}"
        for name, options in SANITIZER_OPTIONS.items()
    }


def sanitizer_cases(reports: Path) -> Iterator[Case]:
    for report in sorted(reports.iterdir()):
        text = report.read_text(errors="replace")
        if finding := SANITIZER_FINDING.search(text):
            print(text)
            yield Case(Verdict.FAIL, str(report), finding[1])


def run(build: Path, arguments: list[str]) -> list[Case]:
    log = build / "meson-logs" / "testlog.json"
    reports = build / "meson-logs" / "sanitizers"
    log.unlink(missing_ok=True)
    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir()

    command = ["meson", "test", "-C", str(build), "--print-errorlogs", *arguments]
    status = subprocess.call(command, env=sanitizer_environment(reports))

    entries = log.read_text().splitlines() if log.exists() else []
    cases = [case for entry in entries for case in program_cases(json.loads(entry))]
    cases += sanitizer_cases(reports)
    if status != 0 and all(case.verdict is not Verdict.FAIL for case in cases):
        cases.append(Case(Verdict.FAIL, "meson test", f"exit status {status}"))
    return cases or [Case(Verdict.FAIL, "meson test", "ran nothing")]


def report(cases: list[Case]) -> None:
    skipped = defaultdict(list)
    for case in cases:
        if case.verdict is Verdict.SKIP:
            skipped[case.reason].append(case.name)
    for reason, names in skipped.items():
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        print(f"SKIP {names[0]}{others}: {reason}")
    for case in cases:
        if case.verdict is Verdict.FAIL:
            print(f"FAIL {case.name}" + (f": {case.reason}" if case.reason else ""))
    counts = Counter(case.verdict for case in cases)
    print(", ".join(f"{counts[verdict]} {verdict.value}" for verdict in Verdict))


def main() -> int:
    cases = run(Path(sys.argv[1]).resolve(), sys.argv[2:])
    report(cases)
    return int(any(case.verdict is Verdict.FAIL for case in cases))


if __name__ == "__main__":
    sys.exit(main())
