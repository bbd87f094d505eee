"""Usage: python3 -m abi record|check ROOT FOLDER..., with the shared libraries in ROOT/build."""

import re
import sys
from pathlib import Path

from . import headers, records


def faults(folder: Path, current: records.Record) -> list[str]:
    recorded = records.read(folder)
    used = set(re.findall(r"\w+", (folder / "program.c").read_text()))
    unused = sorted(headers.growable(recorded[records.HEADER]) - used)
    return [
        *records.broken_promises(recorded, current),
        *(f"program.c does not use {name}, which may grow" for name in unused),
    ]


def main(action: str, root: str, *folders: str) -> int:
    current = records.of_checkout(Path(root))
    status = 0
    for folder in map(Path, folders):
        if action == "record":
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in current.items():
                (folder / name).write_text(text)
        elif found := faults(folder, current):
            print(*found, f"FAIL what {folder.name} promised is not kept", sep="\n")
            status = 1
        else:
            print(f"kept: what {folder.name} promised")
    return status


sys.exit(main(*sys.argv[1:]))
