"""The public headers as one text, and what can be read from that."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

BANNER = "/* Written by tools/record-abi. Define WITH_MPI or WITH_CUDA for what needs those. */\n"

COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|//[^\n]*|("(?:\\.|[^"\\\n])*")', re.S)
OWN_INCLUDE = re.compile(r"^#include <berth/(\w+\.h)>\n", re.M)
TOOLKIT_INCLUDE = re.compile(r"^#include <(cu\w+|mpi)\.h>\n", re.M)
EXPORT = re.compile(r"^BERTH_API ([^;]*?\))(?:\s*__attribute__[^;]*)?;", re.M)
TYPEDEF = re.compile(r"^(?:typedef [^;{]*?|\} )(berth_\w+)[;()]", re.M)

# What the API takes from the CUDA toolkit and MPI, so that a stub needs neither.
TOOLKIT_TYPES = """
typedef int MPI_Comm, cudaError_t, cublasStatus_t, cusolverStatus_t, cusparseStatus_t;
typedef void *cudaStream_t, *cublasHandle_t, *cusolverDnHandle_t, *cusparseHandle_t;
"""

# These must stay defined, but as anything.
CHANGING_MACROS = re.compile(r"BERTH_(VERSION_(MINOR|PATCH)|API|ZERO|ENUM)")


def joined(folder: Path) -> str:
    """Each header after those that it includes, without comments or blank lines."""
    parts: dict[str, str] = {}

    def add(name: str) -> None:
        if name in parts:
            return
        text = COMMENT_OR_STRING.sub(lambda found: found[1] or "", (folder / name).read_text())
        for included in OWN_INCLUDE.findall(text):
            add(included)
        if toolkit := TOOLKIT_INCLUDE.search(text):
            text = f"#ifdef WITH_{'MPI' if toolkit[1] == 'mpi' else 'CUDA'}\n{text}#endif\n"
        parts[name] = OWN_INCLUDE.sub("", text)

    for path in sorted(folder.glob("*.h")):
        add(path.name)
    lines = (line.rstrip() for line in "".join(parts.values()).splitlines())
    return BANNER + "".join(f"{line}\n" for line in lines if line)


def without_toolkits(header: str) -> str:
    return "#define WITH_MPI\n#define WITH_CUDA\n" + TOOLKIT_TYPES + TOOLKIT_INCLUDE.sub("", header)


def stub(header: str) -> str:
    """C that exports each function, inline ones too, and one more for each type. So it shows
    libabigail what the real libraries do not."""
    source = EXPORT.sub(r"\1 {}", without_toolkits(header))
    source = re.sub(r"^\{$.*?^\}$", "{}", source, flags=re.M | re.S)
    source = re.sub(r"^static inline (?![^(]*berth_detail_)", "", source, flags=re.M)
    types = (name for name in TYPEDEF.findall(header) if not name.startswith("berth_detail_"))
    return source + "".join(f"void uses_{name}({name} *it) {{}}\n" for name in types)


def structs(header: str) -> set[str]:
    """Those that are not opaque."""
    return set(re.findall(r"\bstruct (\w+) \{", header))


def growable(header: str) -> set[str]:
    """The structs whose size the library is told, and which it is never handed by value."""
    exports = "\n".join(EXPORT.findall(header))
    told = {name for name, _ in re.findall(r"(berth_\w+) \*(\w+),\s+size_t \2_size", exports)}
    for sizes in re.findall(r"berth_task_sizes sizes = \{([^}]*)\}", header):
        told.update(re.findall(r"sizeof\((\w+)\)", sizes))
    return told - set(re.findall(r"(berth_\w+)\s+\w", exports))


def macros(header: str) -> dict[str, str]:
    """Each one's value, or else how many arguments it takes. The guards stand for the files."""
    command = ["cc", "-std=c11", "-E", "-dM", "-x", "c", "-"]
    listing = subprocess.check_output(command, input=without_toolkits(header), text=True)
    definitions = re.findall(r"^#define (BERTH_(?!DETAIL_)\w+)(\(.*?\))? ?(.*)", listing, re.M)
    return {name: re.sub(r"\w+", "_", arguments) or value for name, arguments, value in definitions}


def broken_macros(recorded: str, current: str) -> Iterator[str]:
    now = macros(current)
    for name, value in sorted(macros(recorded).items()):
        if name not in now:
            yield f"the macro {name} is gone"
        elif now[name] != value and not CHANGING_MACROS.fullmatch(name):
            yield f"the macro {name} was {value}, and is {now[name]}"
