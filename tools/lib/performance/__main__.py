"""Runs the benchmarks that this machine can run, beside their peers, and rewrites the tables that
they feed in docs/performance.md and README.md. Other tables are left as they are. The exit status
is 1 if a benchmark failed or one that was named could not run, but not for a missed target."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from . import headline, render
from .catalogue import BENCHMARKS
from .node import ROOT, Node
from .page import Page
from .results import Result
from .runner import obstacle, run, say

GROUPS = list(dict.fromkeys(benchmark.group for benchmark in BENCHMARKS.values()))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"a benchmark, or one of {', '.join(GROUPS)}")
    add("--matrix", type=Path, metavar="FILE", help="for cg, whose target is for bcsstk13.mtx")
    add("--no-build", action="store_true", help="install, fetch, build and draw nothing")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="print each benchmark's commands, and run nothing")
    add("--save", type=Path, metavar="FOLDER", help="keep the results there, and rewrite nothing")
    add(
        "--load",
        type=Path,
        metavar="FOLDER",
        action="append",
        help="take the results from there, and run nothing; of several, the last wins",
    )
    options = parser.parse_args()
    for name in options.names:
        if name not in BENCHMARKS and name not in GROUPS:
            parser.error(f"no benchmark is called '{name}'; --list has their names")
    if options.matrix and not options.matrix.is_file():
        parser.error(f"--matrix: there is no file {options.matrix}")
    return options


def build_programs() -> None:
    subprocess.run([ROOT / "tools/peers"], check=True)


def check_optimised() -> None:
    """A build folder keeps whatever options it was once given."""
    record = ROOT / "build/meson-info/intro-buildoptions.json"
    if record.exists():
        options = {each["name"]: each["value"] for each in json.loads(record.read_text())}
        if options["optimization"] not in ("2", "3") or options["b_sanitize"] not in ("none", []):
            raise ValueError("build/ is unoptimised or has a sanitizer; remove it, and run again")


def build_python_package() -> None:
    """If that fails, so will the benchmarks that need it, and the others can still run."""
    folder = ROOT / ".deps/python"
    if subprocess.call([Path(__file__).with_name("install-package"), folder]) == 0:
        os.environ["PYTHONPATH"] = os.pathsep.join([str(folder), os.environ["PYTHONPATH"]])


def measure(names: list[str], options: argparse.Namespace) -> tuple[dict[str, Result], bool]:
    """Also returns whether all went well."""
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
    if not options.no_build:
        build_programs()
    check_optimised()
    node, matrix = Node.find(), options.matrix and options.matrix.resolve()
    if not options.no_build and node.gpus and any(BENCHMARKS[n].uses("python") for n in names):
        build_python_package()

    results: dict[str, Result] = {}
    sound = True
    for name in names:
        benchmark, start = BENCHMARKS[name], time.monotonic()
        if why := obstacle(benchmark, node, matrix):
            say(f"skipped {name}: {why}")
            sound &= name not in options.names
            continue
        results[name] = run(benchmark, node, matrix)
        say(f"{name} took {time.monotonic() - start:.0f} s")
        sound &= results[name].reports.keys() == benchmark.runs.keys()
        if options.save:
            results[name].save(options.save / f"{name}.json")
    return results, sound and bool(results)


def load(names: list[str], folders: list[Path]) -> dict[str, Result]:
    results: dict[str, Result] = {}
    for folder in folders:
        saved = [name for name in names if (folder / f"{name}.json").exists()]
        if not saved:
            raise ValueError(f"{folder} has no results of those benchmarks")
        results |= {name: Result.load(folder / f"{name}.json") for name in saved}
    return results


def publish(results: dict[str, Result], draw: bool) -> bool:
    """Returns whether the results fed all that they should."""
    page = Page(ROOT / "docs/performance.md")
    gaps = render.rewrite(page, results)
    say("rewrote docs/performance.md" if page.save() else "docs/performance.md is unchanged")
    for gap in gaps:
        say(gap)
    for measure, goal, measured, verdict, _ in page.rows("targets")[1:]:
        if verdict != "met":
            print(f"{verdict.replace('*', '')}: {measure}: {measured or '?'}, for {goal}")

    readme = Page(ROOT / "README.md")
    headline.rewrite(readme, page)
    if readme.save():
        say("rewrote README.md" + ("" if draw else "; tools/pictures --chart redraws its chart"))
        if draw:
            subprocess.run([ROOT / "tools/pictures", "--chart"], check=True)
    return not gaps


def list_commands(names: list[str]) -> None:
    for name in names:
        print(f"{name} ({BENCHMARKS[name].group})")
        for line in dict.fromkeys(BENCHMARKS[name].runs.values()):
            print(f"    {line}")


def main() -> bool:
    options = parse_options()
    asked = set(options.names or GROUPS)
    names = [name for name, benchmark in BENCHMARKS.items() if asked & {name, benchmark.group}]
    if options.list:
        list_commands(names)
        return True
    results, sound = (load(names, options.load), True) if options.load else measure(names, options)
    if results and not options.save:
        sound &= publish(results, draw=not options.no_build)
    return sound


try:
    sys.exit(0 if main() else 1)
except (OSError, ValueError, subprocess.CalledProcessError) as error:
    sys.exit(f"benchmarks: {error}")
