"""A result as one HTML page that works offline: `Page`.

Long tables and the tableaux are kept as data. The page shows a screenful, and searches the rest.
"""

import base64
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from matplotlib.figure import Figure

from phonolearn.notation.tree import Constraint, Markedness
from phonolearn.render.blocks import Block, Table
from phonolearn.render.markup import asset, framed, html, rows_of, tag
from phonolearn.render.plots import picture
from phonolearn.render.prose import meaning
from phonolearn.render.tableau import Tableau
from phonolearn.render.trees import Node, tree_of
from phonolearn.version import __version__

MAX_TABLEAU_BYTES, MAX_TREES = 40_000_000, 60
_ROWS, _TABLEAUX = 25, 6
_STYLES = ("tables.css", "cards.css", "page.css")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"

Section = tuple[str, str]


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    files: Sequence[str]
    reading: str
    explanation: Sequence[str]
    blocks: Sequence[Block]
    figure: Figure | None
    figure_title: str
    tableaux: Iterable[Tableau]
    constraints: dict[str, Constraint]
    command: str
    settings: dict[str, Any]

    def html(self) -> str:
        links, body = [], []
        for i, (heading, inside) in enumerate(own for own in self.sections() if own[1]):
            if heading:
                links.append(f'<a href="#s{i}">{escape(heading)}</a>')
                inside = tag("h2", heading) + inside
            body.append(f'<section id="s{i}">{inside}</section>')
        title = f"{self.title}: {self.files[0]}" if self.files else self.title
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"{tag('title', title)}<style>{''.join(map(asset, _STYLES))}</style></head>"
            f'<body class="phonolearn"><nav>{"".join(links)}</nav><main>{tag("h1", title)}'
            f"{tag('p', self.reading, 'note lines')}{''.join(body)}</main>"
            f"<script>{asset('search.js')}searchable(document)</script></body></html>\n"
        )

    def sections(self) -> Iterator[Section]:
        """Yield each heading and its HTML. Either may be empty."""
        blocks = list(filter(None, self.blocks))
        opening = blocks.pop(0) if blocks and isinstance(blocks[0], str) else ""
        yield "Summary", "".join(tag("p", line) for line in self.explanation) + html(opening)
        # The plots follow the first table, and any paragraphs about it.
        later = (i for i, block in enumerate(blocks) if i and isinstance(block, Table))
        second = next(later, len(blocks))
        yield from map(_section, blocks[:second])
        if self.figure:
            data = base64.b64encode(picture(self.figure, "svg")).decode()
            yield (
                self.figure_title,
                f'<img alt="{self.figure_title}" src="data:image/svg+xml;base64,{data}">',
            )
        yield from map(_section, blocks[second:])
        yield "Tableaux", _tableaux(self.tableaux)
        yield "What the constraints say", _constraints(self.constraints)
        made = {"command": self.command, "program": f"phonolearn {__version__}"}
        made["files"] = ", ".join(self.files)
        rows = [[name, value] for name, value in made.items() if value]
        rows += [[name.replace("_", " "), str(value)] for name, value in self.settings.items()]
        yield "How this was made", html(Table("", ["setting", "value"], rows, "<"))


def _section(block: Block) -> Section:
    if isinstance(block, str):
        return "", html(block)
    rows = rows_of(block)
    if len(rows) <= _ROWS:
        return block.title, framed(block, rows)
    items = [(" ".join(cells), own) for cells, own in zip(block.rows, rows, strict=True)]
    return block.title, _searchable(items, _ROWS, "rows", framed(block, rows[:_ROWS]))


def _tableaux(tableaux: Iterable[Tableau]) -> str:
    items, size, note = [], 0, ""
    for tableau in tableaux:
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
    if not constraints:
        return ""
    cards = []
    for name, constraint in list(constraints.items())[:MAX_TREES]:
        card = tag("h3", name)
        if name != str(constraint):
            card += tag("p", str(constraint), "note")
        card += tag("p", meaning(constraint))
        if isinstance(constraint, Markedness):
            tree = _branches(tree_of(constraint))
            card += f'<div class="scroll"><ul class="tree">{tree}</ul></div>'
        cards.append(f"<article>{card}</article>")
    rest = f"These are the first {MAX_TREES}." if len(constraints) > MAX_TREES else ""
    return f'<div class="cards">{"".join(cards)}</div>{tag("p", rest, "note")}'


def _branches(node: Node) -> str:
    children = f"<ul>{''.join(map(_branches, node.children))}</ul>" if node.children else ""
    return f"<li>{tag('span', node.label)}{children}</li>"
