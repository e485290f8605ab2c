"""A result as one HTML page that works offline: `page`.

Long tables and the tableaux are kept as data. The page shows a screenful, and searches the rest.
"""

import base64
import json
import os
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from phonolearn import __version__
from phonolearn.constraints.tree import Constraint, Markedness
from phonolearn.report.blocks import Block, Table
from phonolearn.report.markup import asset, framed, html, row, tag
from phonolearn.report.plots import picture
from phonolearn.report.prose import meaning
from phonolearn.report.trees import Node, tree_of

if TYPE_CHECKING:
    from phonolearn.report.result import Shown

MAX_TABLEAU_BYTES, MAX_TREES = 40_000_000, 60
_ROWS, _TABLEAUX = 25, 6
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"

Section = tuple[str, str]


def page(result: "Shown", sources: Sequence[object], command: str) -> str:
    names = [Path(one).name for one in sources if isinstance(one, str | os.PathLike)]
    sections = [(title, body) for title, body in _sections(result) if body]
    sections.append(("How this was made", _provenance(result, names, command)))
    links = (f'<a href="#s{i}">{escape(own)}</a>' for i, (own, _) in enumerate(sections) if own)
    body = (
        f'<section id="s{i}">{tag("h2", title) * bool(title)}{inside}</section>'
        for i, (title, inside) in enumerate(sections)
    )
    title = f"{result.title}: {names[0]}" if names else result.title
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1">{tag("title", title)}'
        f"<style>{asset('tables.css')}{asset('page.css')}</style></head>"
        f'<body class="phonolearn"><nav>{"".join(links)}</nav><main>{tag("h1", title)}'
        f"{''.join(body)}</main><script>{asset('search.js')}</script></body></html>\n"
    )


def _sections(result: "Shown") -> Iterator[Section]:
    blocks = list(filter(None, result.blocks(full=True)))
    opening = blocks.pop(0) if blocks and isinstance(blocks[0], str) else ""
    yield "Summary", "".join(tag("p", line) for line in result.explanation()) + html(opening)
    # The plots follow the first table, and any paragraphs about it.
    second = next(
        (i for i, block in enumerate(blocks) if i and isinstance(block, Table)), len(blocks)
    )
    yield from map(_section, blocks[:second])
    if figure := result.figure():
        data = base64.b64encode(picture(figure, "svg")).decode()
        yield "Plots", f'<img alt="Plots of the result" src="data:image/svg+xml;base64,{data}">'
    yield from map(_section, blocks[second:])
    yield "Tableaux", _tableaux(result)
    yield "What the constraints say", _constraints(result.named_constraints())


def _section(block: Block) -> Section:
    if isinstance(block, str):
        return "", html(block)
    sides = block.sides
    rows = [row(cells, sides) for cells in block.rows]
    if len(rows) <= _ROWS:
        return block.title, framed(block, rows)
    items = [(" ".join(cells), own) for cells, own in zip(block.rows, rows, strict=True)]
    return block.title, _searchable(items, _ROWS, "rows", framed(block, rows[:_ROWS]))


def _tableaux(result: "Shown") -> str:
    items, size, note = [], 0, ""
    for tableau in result.all_tableaux():
        table = tableau.table()
        words = " ".join([tableau.word, table.header[1], *(cells[1] for cells in table.rows)])
        items.append((words, html(table, "h3")))
        if (size := size + len(items[-1][1])) > MAX_TABLEAU_BYTES:
            note = tag("p", f"There is room for only the first {len(items):,}.", "note")
            break
    first = "".join(own for _, own in items[:_TABLEAUX])
    shown = f'<div class="items">{first}</div>'
    return _searchable(items, _TABLEAUX, "tableaux", shown) + note if items else ""


def _searchable(items: Sequence[tuple[str, str]], step: int, noun: str, shown: str) -> str:
    """Each item is the text to search, and its HTML."""
    # With no < left, nothing can end the script early. U+FDD0 is reserved for such private use.
    data = json.dumps(items, ensure_ascii=False, separators=(",", ":"))
    data = data.replace("\ufdd0", "\\ufdd0").replace("<", "\ufdd0")
    return (
        f'<div class="searchable" data-step="{step}" data-noun="{noun}"><p class="tools">'
        f'<input type="search" placeholder="Search" aria-label="Search the {noun}">'
        f"<output>{min(step, len(items)):,} of {len(items):,} {noun}</output></p>{shown}"
        f'<button hidden>Show more</button><script type="text/plain">{data}</script></div>'
    )


def _constraints(constraints: dict[str, Constraint]) -> str:
    cards = []
    for name, constraint in list(constraints.items())[:MAX_TREES]:
        notation = tag("p", str(constraint), "note") * (name != str(constraint))
        tree = _branches(tree_of(constraint)) if isinstance(constraint, Markedness) else ""
        drawn = f'<div class="scroll"><ul class="tree">{tree}</ul></div>' * bool(tree)
        cards.append(
            f"<article>{tag('h3', name)}{notation}{tag('p', meaning(constraint))}{drawn}</article>"
        )
    rest = tag("p", f"These are the first {MAX_TREES}.", "note") * (len(constraints) > MAX_TREES)
    return f'<div class="cards">{"".join(cards)}</div>{rest}' * bool(cards)


def _branches(node: Node) -> str:
    children = "".join(map(_branches, node.children))
    return f"<li>{tag('span', node.label)}{f'<ul>{children}</ul>' * bool(children)}</li>"


def _provenance(result: "Shown", names: list[str], command: str) -> str:
    rows = [["command", command]] * bool(command) + [["program", f"phonolearn {__version__}"]]
    rows += [["files", ", ".join(names)]] * bool(names)
    rows += [[key.replace("_", " "), str(value)] for key, value in result.settings.items()]
    return html(Table("", ["setting", "value"], rows, "<"))
