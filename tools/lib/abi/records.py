"""A record is a few texts, each in a file of that name. The present release can be put so too."""

import ctypes
from collections.abc import Iterator
from pathlib import Path

from . import headers, python_api
from .descriptions import describe, describe_header, differences

Record = dict[str, str]

LIBRARIES = {"libberth.abi": "libberth.so", "libberth-mpi.abi": "mpi/libberth-mpi.so"}
HEADER, SETTINGS, PYTHON = "berth.h", "settings.txt", "python.txt"


def setting_names(path: Path) -> Iterator[str]:
    library = ctypes.CDLL(str(path))
    library.berth_setting_count.restype = ctypes.c_uint64
    for index in range(library.berth_setting_count()):
        name = ctypes.c_char_p()  # the first field of a berth_setting_info
        size = ctypes.c_size_t(ctypes.sizeof(name))
        if library.berth_setting_query_sized(ctypes.c_uint64(index), ctypes.byref(name), size):
            raise SystemExit(f"{path} does not give its setting {index}")
        yield (name.value or b"").decode()


def of_checkout(root: Path) -> Record:
    build, header = root / "build", headers.joined(root / "include/berth")
    return {
        **{name: describe(build / path, header) for name, path in LIBRARIES.items()},
        HEADER: header,
        SETTINGS: "".join(f"{name}\n" for name in sorted(setting_names(build / "libberth.so"))),
        PYTHON: "".join(f"{line}\n" for line in python_api.listing(root / "python/berth")),
    }


def read(folder: Path) -> Record:
    return {name: (folder / name).read_text() for name in (*LIBRARIES, HEADER, SETTINGS, PYTHON)}


def broken_promises(recorded: Record, current: Record) -> Iterator[str]:
    growable = headers.growable(recorded[HEADER])
    for name in LIBRARIES:
        if current[name] != recorded[name]:
            yield from differences(recorded[name], current[name], growable)
    if current[HEADER] != recorded[HEADER]:
        old, new = recorded[HEADER], current[HEADER]
        yield from differences(describe_header(old), describe_header(new), growable)
        yield from headers.broken_macros(old, new)
    for name in sorted(set(recorded[SETTINGS].split()) - set(current[SETTINGS].split())):
        yield f"the setting {name} is gone"
    yield from python_api.broken(recorded[PYTHON].splitlines(), current[PYTHON].splitlines())
