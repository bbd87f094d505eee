"""Accounts for every block of code in the pages. tests/manual/README.md gives the rules."""

import re
import textwrap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

from run_tests import Case, Verdict

from .exceptions import Exceptions
from .pages import Block, Page
from .programs import Program, Workbench, outcome

PROGRAMS = "tests/manual/programs"
SUFFIXES = {"c": ".c", "cpp": ".cpp", "cuda": ".cu"}
MAIN = re.compile(r"^int main\(", re.M)
FILE_NAME = re.compile(r"/\* ([\w-]+\.\w+) \*/\n")

# For a block that is part of a build file: that file, its other lines, and how to build it.
BUILD_FILES = {
    "cmake": (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(user C)\n"
        "add_executable(program program.c)\n",
        "cmake -G Ninja -B built",
    ),
    "meson": ("meson.build", "project('user', 'c')\n", "meson setup built"),
}


def is_excerpt(block: Block, source: Path) -> bool:
    """Whether each paragraph is in the source, in the same order, at any indentation."""
    lines = source.read_text().splitlines()
    start = 0
    for paragraph in block.text.strip("\n").split("\n\n"):
        wanted, length = textwrap.dedent(paragraph), paragraph.count("\n") + 1
        for first in range(start, len(lines)):
            if textwrap.dedent("\n".join(lines[first : first + length])) == wanted:
                start = first + length
                break
        else:
            return False
    return True


class Snippets:
    def __init__(self, bench: Workbench, exceptions: Exceptions) -> None:
        self.bench, self.exceptions = bench, exceptions
        sources = (bench.root / PROGRAMS).iterdir()
        self.quotable = sorted(path for path in sources if path.suffix in SUFFIXES.values())
        self.programs: dict[Path, Program] = {}
        self.first_program = ""  # the README's

    def excused(self, page: Page, block: Block, fault: str) -> Case:
        first_line = block.text.partition("\n")[0]
        if reason := self.exceptions.reason("blocks", f"{page.name}: {first_line}"):
            return Case(Verdict.SKIP, block.where, reason)
        return Case(Verdict.FAIL, block.where, fault)

    def whole_program(self, block: Block, folder: Path) -> None:
        """Also leaves it where the page's commands will look for it."""
        suffix = SUFFIXES[block.language]
        named = FILE_NAME.match(block.text)
        name = named[1] if named else f"program{suffix}"
        (folder / name).write_text(block.text)
        if name == "program.c":
            self.first_program = self.first_program or block.text
        source = folder / f"line-{block.where.rpartition(':')[2]}{suffix}"
        source.write_text(block.text)
        expected = [block.output.text] if block.output else []
        self.programs[source] = Program(block.where, source, expected)

    def excerpt(self, page: Page, block: Block) -> Iterator[Case]:
        for source in self.quotable:
            if source.suffix == SUFFIXES.get(block.language) and is_excerpt(block, source):
                program = Program(f"{PROGRAMS}/{source.name}", source)
                program = self.programs.setdefault(source, program)
                if block.output:
                    program.expected.append(f"...\n{block.output.text}...\n")
                yield Case(Verdict.PASS, block.where)
                return
        fault = f"nothing checks this block: it is not an excerpt of a program in {PROGRAMS}/"
        yield self.excused(page, block, fault)
        if block.output:
            yield self.excused(page, block.output, "nothing checks this output")

    def commands(self, page: Page, block: Block, folder: Path) -> Iterator[Case]:
        script = ""
        for line in re.sub(r"\s*\\\n\s*", " ", block.text).splitlines():
            command = re.sub(r"(^|\s+)#.*", "", line)
            if reason := self.exceptions.reason("commands", f"{page.name}: {command}"):
                yield Case(Verdict.SKIP, f"{block.where}: {command}", reason)
            elif command:
                script += line + "\n"
        if script:
            expected = [block.output.text] if block.output else []
            yield outcome(block.where, self.bench.run(script, folder), expected)
        elif block.output:
            yield self.excused(page, block.output, "nothing checks this output")

    def build_file(self, block: Block) -> Case:
        name, preamble, configure = BUILD_FILES[block.language]
        folder = self.bench.new_folder(block.where)
        (folder / name).write_text(preamble + block.text)
        (folder / "program.c").write_text(self.first_program)
        done = self.bench.run(f"{configure}\nninja -C built\nbuilt/program", folder)
        return outcome(block.where, done, [f"...\n{block.output.text}"] if block.output else [])

    def check_page(self, page: Page) -> Iterator[Case]:
        """Its commands run in a folder of their own, which passes for the root of the project."""
        folder = self.bench.new_folder(page.name)
        (folder / "build").symlink_to(self.bench.root / "build")
        (folder / "tools").symlink_to(self.bench.root / "tools")
        (folder / "program.c").write_text(self.first_program)
        for block in page.blocks:
            if block.language == "sh":
                yield from self.commands(page, block, folder)
            elif block.language in BUILD_FILES:
                yield self.build_file(block)
            elif block.language in SUFFIXES and MAIN.search(block.text):
                self.whole_program(block, folder)
            else:
                yield from self.excerpt(page, block)

    def check(self, pages: list[Page]) -> Iterator[Case]:
        for page in pages:
            if not self.exceptions.reason("pages", page.name):
                yield from self.check_page(page)
        for source in self.quotable:
            if source not in self.programs:
                yield Case(Verdict.FAIL, f"{PROGRAMS}/{source.name}", "no page quotes it")
        # CUDA takes longest to compile, so it starts first.
        programs = sorted(self.programs.values(), key=lambda each: each.source.suffix != ".cu")
        with ThreadPoolExecutor(cpu_count()) as pool:
            for cases in pool.map(lambda program: list(program.check(self.bench)), programs):
                yield from cases
