"""Reads the manual's pages."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

HTML_LINK = re.compile(r'\b(?:href|src|srcset)="([^"]*)"')


@dataclass
class Block:
    where: str
    language: str
    text: str
    output: "Block | None" = None  # the `text` block that follows it under the same heading


@dataclass
class Page:
    path: Path
    name: str
    blocks: list[Block] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)
    links: list[str] = field(default_factory=list)
    code_spans: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)  # of all its tables, as plain text


def plain_text(inline: Token) -> str:
    return "".join(child.content for child in inline.children or [])


def anchors_of(tokens: list[Token]) -> Iterator[str]:
    """As GitHub makes them."""
    seen: Counter[str] = Counter()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            anchor = re.sub(r"[^\w\- ]", "", plain_text(tokens[index + 1]).lower())
            anchor = anchor.replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def blocks_of(tokens: list[Token], page_name: str) -> Iterator[Block]:
    code = None
    for token in tokens:
        if token.type == "heading_open":
            code = None
        elif token.map and (token.type in ("fence", "code_block") or "<pre" in token.content[:4]):
            block = Block(f"{page_name}:{token.map[0] + 1}", token.info.strip(), token.content)
            if block.language == "text" and code:
                code.output, code = block, None
            else:
                code = None if block.language == "text" else block
                yield block


def read_page(root: Path, path: Path) -> Page:
    tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text())
    page = Page(path, str(path.relative_to(root)), anchors=set(anchors_of(tokens)))
    page.blocks = list(blocks_of(tokens, page.name))
    for index, token in enumerate(tokens):
        if token.type == "tr_open":
            page.rows.append([])
        elif token.type in ("th_open", "td_open"):
            page.rows[-1].append(plain_text(tokens[index + 1]))
        for part in [token, *(token.children or [])]:
            page.links += [str(part.attrs[key]) for key in ("href", "src") if key in part.attrs]
            if part.type.startswith("html_"):
                page.links += HTML_LINK.findall(part.content)
            elif part.type == "code_inline":
                page.code_spans.append(part.content)
    return page


def read_pages(root: Path) -> list[Page]:
    paths = [root / "README.md", *sorted((root / "docs").rglob("*.md"))]
    return [read_page(root, path) for path in paths]
