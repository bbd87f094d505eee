"""Reads the public headers with libclang, as C: their declarations, and the comments over them."""

import re
import subprocess
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Diagnostic, Index, TokenKind, TranslationUnit

# A header may end with code that its inline functions need, and that is not part of the API.
END_OF_API = "/* The rest is implementation. */"

CXX_BRANCH = re.compile(r"^#ifdef __cplusplus\n.*?^(?:#else\n(.*?))?^#endif\n", re.M | re.S)

# All that the API takes from the CUDA toolkit and MPI, so that the reference needs neither.
TOOLKIT_INCLUDE = re.compile(r"^#include <(?:cu\w+|mpi)\.h>\n", re.M)
TOOLKIT_TYPES = """
typedef int MPI_Comm, cudaError_t, cublasStatus_t, cusolverStatus_t, cusparseStatus_t;
typedef void *cublasHandle_t, *cusolverDnHandle_t, *cusparseHandle_t;
enum { cudaSuccess, CUBLAS_STATUS_SUCCESS, CUSOLVER_STATUS_SUCCESS, CUSPARSE_STATUS_SUCCESS };
const char *cudaGetErrorName(int), *cublasGetStatusName(int), *cusparseGetErrorName(int);
cudaError_t cudaGetLastError(void);
"""

SORTS = {
    CursorKind.TYPEDEF_DECL: "Types",
    CursorKind.FUNCTION_DECL: "Functions",
    CursorKind.MACRO_DEFINITION: "Macros",
}


@dataclass
class Declaration:
    name: str
    sort: str  # one of SORTS
    text: str  # as written, less a function's body
    constants: list[str]  # of an enum
    fields: list[str]  # of a struct


@dataclass
class Entry:
    """Declarations with no blank line between them, and the comment over them. Either may lack."""

    comment: str = ""
    declarations: list[Declaration] = field(default_factory=list)


@dataclass
class Header:
    name: str  # as it is included
    introduction: str
    entries: list[Entry]

    @property
    def declarations(self) -> list[Declaration]:
        return [declaration for entry in self.entries for declaration in entry.declarations]


# A declaration, or a comment in the margin, with its first and last lines.
Piece = tuple[int, int, str | Declaration]


def header_paths(root: Path) -> list[Path]:
    return sorted((root / "include/berth").glob("*.h"))


def public_text(path: Path) -> str:
    text, marker, _ = path.read_text().partition(END_OF_API)
    return text + "#endif\n" if marker else text


def parse(root: Path, sources: dict[Path, str]) -> TranslationUnit:
    program = TOOLKIT_TYPES + "".join(f'#include "{path}"\n' for path in sources)
    # The package of libclang has no stddef.h.
    builtins = subprocess.check_output(["cc", "-print-file-name=include"], text=True).strip()
    unit = Index.create().parse(
        "api.c",
        args=["-std=c11", f"-I{root}/include", f"-isystem{builtins}"],
        unsaved_files=[("api.c", program), *((str(path), text) for path, text in sources.items())],
        options=TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    for diagnostic in unit.diagnostics:
        if diagnostic.severity >= Diagnostic.Error:
            raise SystemExit(f"libclang cannot read the headers: {diagnostic.format()}")
    return unit


def members(cursor: Cursor, kind: CursorKind) -> list[str]:
    if cursor.kind != CursorKind.TYPEDEF_DECL:
        return []
    definition = cursor.underlying_typedef_type.get_declaration()
    return [child.spelling for child in definition.get_children() if child.kind == kind]


def declaration_of(cursor: Cursor, lines: list[str]) -> Declaration:
    last_line, ending = cursor.extent.end.line, ""
    for child in cursor.get_children():
        if child.kind == CursorKind.COMPOUND_STMT:
            last_line, ending = child.extent.start.line - 1, ";"
    text = "\n".join(lines[cursor.extent.start.line - 1 : last_line]) + ending
    return Declaration(
        cursor.spelling,
        SORTS[cursor.kind],
        re.sub(r"\s+BERTH_(ZERO(?=;)|ENUM(?= {))", "", text),
        members(cursor, CursorKind.ENUM_CONSTANT_DECL),
        members(cursor, CursorKind.FIELD_DECL),
    )


def words_of(comment: str) -> str:
    inside = " *" + comment.removeprefix("/*").removesuffix("*/")
    return textwrap.dedent(re.sub(r"(?m)^ \*", "", inside)).strip()


def pieces_of(
    unit: TranslationUnit, path: Path, source: str, cursors: list[Cursor]
) -> Iterator[Piece]:
    lines = source.splitlines()
    for cursor in cursors:
        first, last = cursor.extent.start.line, cursor.extent.end.line
        is_guard = lines[first - 2] == f"#ifndef {cursor.spelling}"
        if not is_guard:
            yield first, last, declaration_of(cursor, lines)
    for token in unit.get_tokens(extent=unit.get_extent(str(path), (0, len(source.encode())))):
        if token.kind == TokenKind.COMMENT and token.extent.start.column == 1:
            yield token.extent.start.line, token.extent.end.line, words_of(token.spelling)


def header_of(path: Path, pieces: Iterator[Piece]) -> Header:
    entries: list[Entry] = []
    previous_line = -1
    for first, last, piece in sorted(pieces, key=lambda piece: piece[0]):
        if isinstance(piece, str):
            entries.append(Entry(piece))
        elif first == previous_line + 1:
            entries[-1].declarations.append(piece)
        else:
            entries.append(Entry("", [piece]))
        previous_line = last
    if not entries or not entries[0].comment or entries[0].declarations:
        raise SystemExit(f"{path} must begin with a comment that says what it is for")
    return Header(f"berth/{path.name}", entries[0].comment, entries[1:])


def read_headers(root: Path) -> list[Header]:
    sources = {
        path: TOOLKIT_INCLUDE.sub("", CXX_BRANCH.sub(r"\1", public_text(path)))
        for path in header_paths(root)
    }
    unit = parse(root, sources)
    cursors = defaultdict(list)
    for cursor in unit.cursor.get_children():
        if cursor.kind in SORTS:
            cursors[str(cursor.location.file)].append(cursor)
    return [
        header_of(path, pieces_of(unit, path, source, cursors[str(path)]))
        for path, source in sources.items()
    ]


def declared_names(headers: list[Header]) -> set[str]:
    declarations = (declaration for header in headers for declaration in header.declarations)
    return {name for each in declarations for name in (each.name, *each.constants)}
