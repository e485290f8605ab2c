"""Blocks as HTML, with every piece of text escaped: `fragment` for notebooks, and its parts."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from html import escape
from importlib.resources import files
from itertools import groupby

from phonolearn.render.blocks import WINNER, Block, Table
from phonolearn.render.grid import DASHED, DOUBLE, NO_LINE, SOLID, Grid, small_capitals
from phonolearn.render.text import BAR, printable

_LINES = {NO_LINE: " class=n", SOLID: "", DASHED: " class=d", DOUBLE: " class=w"}
_WIDE = 10
"""With more columns, a table scrolls, and its cells stay on one line."""


@cache
def asset(name: str) -> str:
    return (files("phonolearn.render") / "assets" / name).read_text(encoding="utf-8")


def tag(name: str, text: str, kind: str = "") -> str:
    """There is no element for no text."""
    if not text:
        return ""
    attribute = f' class="{kind}"' if kind else ""
    inside = "\n".join(map(_text, text.split("\n")))
    return f"<{name}{attribute}>{inside}</{name}>"


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    return escape(printable(text))


@lru_cache(maxsize=4096)
def _name(name: str) -> str:
    pieces = small_capitals(name)
    return "".join(f"<b>{text}</b>" if small else _text(text) for text, small in pieces)


def rows_of(table: Table) -> list[str]:
    # End tags are optional, and would double the size of a page with many tableaux.
    starts = _starts(table, "td")
    if not isinstance(table, Grid):
        return [_row(cells, starts) for cells in table.rows]
    return [
        _row(
            cells,
            ["<td class=s>" if i in shaded else start for i, start in enumerate(starts)]
            if shaded
            else starts,
        )
        for cells, shaded in zip(table.rows, table.shaded, strict=True)
    ]


def _starts(table: Table, cell: str) -> list[str]:
    # The style sheet aligns a grid's letters and marks.
    return [f"<{cell} class=l>" if side == "<" else f"<{cell}>" for side in table.sides]


def _row(cells: Sequence[str], starts: Sequence[str]) -> str:
    inside = [start + _text(text) for start, text in zip(starts, cells, strict=True)]
    kind = ""
    if cells[0].startswith(WINNER):
        kind = " class=best"
    elif cells[-1].startswith(BAR):
        kind = " class=bar"
    return f"<tr{kind}>{''.join(inside)}"


@lru_cache(maxsize=256)
def _columns(lines: str) -> str:
    runs = [(_LINES[line], len(list(own))) for line, own in groupby(lines)]
    return "".join(f"<col{kind} span={n}>" if n > 1 else f"<col{kind}>" for kind, n in runs)


def framed(table: Table, rows: Iterable[str]) -> str:
    starts = _starts(table, "th")
    if isinstance(table, Grid):
        names = [
            start + (_name(text) if i in table.constraints else _text(text))
            for i, (start, text) in enumerate(zip(starts, table.header, strict=True))
        ]
        head = f"tableau>{_columns(table.lines)}<thead><tr>{''.join(names)}"
        if table.weights:
            head += _row(table.weights, ["<th>"] * len(starts))
    else:
        kind = '"plain wide"' if len(table.header) > _WIDE else "plain"
        head = f"{kind}><thead>{_row(table.header, starts)}"
    return f"<div class=scroll><table class={head}<tbody>{''.join(rows)}</table></div>" + tag(
        "p", table.note, "note"
    )


def html(block: Block, heading: str = "h4") -> str:
    if isinstance(block, str):
        return tag("p", re.sub(" {2,}", " ", block), "lines")
    return tag(heading, block.title) + framed(block, rows_of(block))


def fragment(blocks: Iterable[Block]) -> str:
    """The last two classes keep a notebook from reading $ as mathematics."""
    return (
        f'<style>{asset("tables.css")}</style><div class="phonolearn tex2jax_ignore '
        'mathjax_ignore">'
        f"{''.join(map(html, blocks))}</div>"
    )
