"""Usage: python3 -m manual.reference ROOT HTML_FILE

Writes the API reference: its index to docs/api.md, and the whole of it to a page of HTML.
"""

import html
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from .headers import SORTS, Declaration, Header, declared_names, read_headers

INDEX = "docs/api.md"

PREFACE = """\
<!-- Written by tools/reference, from the headers. Do not edit. -->
# API reference

This is the index of every public type, function and macro. Each one's contract is in its header,
and [`berth/base.h`](../include/berth/base.h) has the conventions that they all follow. To read the
contracts on one page, with cross-links, run `tools/reference` and open `build/reference.html`.

A function marked † is inline, and has an exported twin for language bindings, whose name ends in
`_sized`.
"""

STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { display: flex; gap: 2rem; margin: 0 1.5rem }
nav { position: sticky; top: 0; height: 100vh; overflow-y: auto; flex: none; padding-right: 1rem }
nav a { display: block }
main { max-width: 56rem; min-width: 0 }
h2 { margin-top: 3rem; border-bottom: 1px solid #8886 }
pre { overflow-x: auto; font-size: 0.85rem }
.declarations { margin: 1.5rem 0 0; padding: 0.6rem; background: #8882; border-radius: 4px }
p { margin: 0.5rem 0 }
a { text-decoration: none }
i { opacity: 0.75 }
:target { background: #fd06; scroll-margin-top: 3rem }
"""

NAME = re.compile(r"\b(?:berth/\w+\.h|(?:berth|BERTH)_\w+)")


def index_section(header: Header) -> Iterator[str]:
    yield f"## [{header.name}](../include/{header.name})"
    yield re.split(r"(?<=\.)\s", header.introduction, maxsplit=1)[0].replace("\n", " ")
    names = {declaration.name for declaration in header.declarations}
    items = []
    for sort in SORTS.values():
        listed = [
            f"`{each.name}`" + ("†" if f"{each.name}_sized" in names else "")
            for each in header.declarations
            if each.sort == sort and not (each.name.endswith("_sized") and each.name[:-6] in names)
        ]
        if listed:
            items.append(
                textwrap.fill(f"- {sort}: {', '.join(listed)}", 108, subsequent_indent="  ")
            )
    if items:
        yield "\n".join(items)


def index(headers: list[Header]) -> str:
    parts = (part for header in headers for part in index_section(header))
    return PREFACE + "\n" + "\n\n".join(parts) + "\n"


class Renderer:
    def __init__(self, headers: list[Header]) -> None:
        self.targets = declared_names(headers) | {header.name for header in headers}

    def linked(self, text: str, defined: frozenset[str] = frozenset()) -> str:
        """Escapes the text and links its names. Those that it defines become targets instead."""
        unmarked = set(defined)

        def mark(match: re.Match[str]) -> str:
            name = match[0]
            if name in unmarked:
                unmarked.remove(name)
                return f'<b id="{name}">{name}</b>'
            links = name in self.targets and name not in defined
            return f'<a href="#{name}">{name}</a>' if links else name

        return NAME.sub(mark, html.escape(text, quote=False))

    def comment(self, comment: str) -> Iterator[str]:
        for paragraph in filter(None, comment.split("\n\n")):
            text = re.sub(r"`([^`]+)`", r"<code>\1</code>", self.linked(paragraph))
            if re.search(r"^  (?! )|^   ", paragraph, re.M) and "\n- " not in paragraph:
                yield f"<pre>{text}</pre>"
            else:
                lead, *items = text.split("\n- ")
                yield f"<p>{lead}</p>"
                if items:
                    yield "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>"

    def declaration(self, declaration: Declaration) -> str:
        text = self.linked(declaration.text, frozenset([declaration.name, *declaration.constants]))
        return re.sub(r"/\*.*?\*/", r"<i>\g<0></i>", text, flags=re.S)

    def section(self, header: Header) -> Iterator[str]:
        yield f'<h2 id="{header.name}">{header.name}</h2>'
        yield from self.comment(header.introduction)
        for entry in header.entries:
            if entry.declarations:
                code = "\n".join(map(self.declaration, entry.declarations))
                yield f'<pre class="declarations">{code}</pre>'
            else:
                yield "<hr>"
            yield from self.comment(entry.comment)


def whole(headers: list[Header]) -> str:
    renderer = Renderer(headers)
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Berth: API reference</title>',
        f"<style>{STYLE}</style>",
        "<nav>",
        *(renderer.linked(header.name) for header in headers),
        "</nav><main><h1>Berth: API reference</h1>",
        *(line for header in headers for line in renderer.section(header)),
        "</main></html>",
    ]
    return "\n".join(lines) + "\n"


def main() -> None:
    root, page = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    headers = read_headers(root)
    (root / INDEX).write_text(index(headers))
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(whole(headers))


if __name__ == "__main__":
    main()
