"""Describes a library with abidw, and compares two descriptions with abidiff.

abidiff is given no suppression, since the one for new fields at the end of a struct also hides
other changes to that struct. What may be added is cut out of the newer description instead, and
then any difference is a fault."""

import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from . import headers
from .canonical import canonical

ABIDW = [
    *("abidw", "--exported-interfaces-only", "--drop-undefined-syms", "--type-id-style", "hash"),
    *("--no-architecture", "--no-corpus-path", "--no-elf-needed", "--no-parameter-names"),
    *("--no-show-locs", "--no-write-default-sizes"),
]

# "Harmless" changes include a field's new name, which breaks a program's source.
ABIDIFF = ["abidiff", "--harmless", "--no-added-syms", "--no-default-suppression"]


def describe(library: Path, header: str) -> str:
    corpus = ElementTree.fromstring(subprocess.check_output([*ABIDW, library]))
    typed = {function.get("elf-symbol-id") for function in corpus.iter("function-decl")}
    for symbol in corpus.iter("elf-symbol"):
        # abidiff would pass any change to it.
        if symbol.get("name") not in typed:
            raise SystemExit(f"{symbol.get('name')} is no function with debug information")
    return canonical(corpus, headers.structs(header))


@cache
def describe_header(header: str) -> str:
    with TemporaryDirectory() as folder:
        library = Path(folder, "stub.so")
        command = ["cc", "-g", "-w", "-shared", "-fPIC", "-x", "c", "-", "-o", str(library)]
        subprocess.run(command, input=headers.stub(header), text=True, check=True)
        return describe(library, header)


def namesakes(old: Element, new: Element, tag: str) -> Iterator[tuple[Element, Element]]:
    defined = {each.get("name"): each for each in old.iter(tag) if len(each)}
    for each in new.iter(tag):
        if len(each) and each.get("name") in defined:
            yield defined[each.get("name")], each


def without_additions(recorded: str, current: str, growable: set[str]) -> str:
    old, new = ElementTree.fromstring(recorded), ElementTree.fromstring(current)
    for before, after in namesakes(old, new, "enum-decl"):
        names = {each.get("name") for each in before}
        after[:] = [each for each in after if each.get("name") in names]
    for before, after in namesakes(old, new, "class-decl"):
        # A field in what was padding stays, since an older program leaves anything there.
        size = int(before.attrib["size-in-bits"])
        if after.get("name") in growable and int(after.attrib["size-in-bits"]) > size:
            after[:] = [each for each in after if int(each.attrib["layout-offset-in-bits"]) < size]
            after.set("size-in-bits", str(size))
    return ElementTree.tostring(new, encoding="unicode")


def differences(recorded: str, current: str, growable: set[str]) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        old, new = Path(folder, "old"), Path(folder, "new")
        old.write_text(recorded)
        new.write_text(without_additions(recorded, current, growable))
        result = subprocess.run([*ABIDIFF, old, new], capture_output=True, text=True)
    if result.returncode != 0:
        yield f"abidiff ended with {result.returncode}:\n{result.stdout}{result.stderr}"
