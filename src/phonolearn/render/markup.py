"""Blocks as HTML, with every piece of text escaped: `fragment` for notebooks, and its parts."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from importlib.resources import files

from phonolearn.render.blocks import WINNER, Block, Table
from phonolearn.render.text import BAR


@cache
def asset(name: str) -> str:
    return (files("phonolearn.render") / "assets" / name).read_text(encoding="utf-8")


def tag(name: str, text: str, kind: str = "") -> str:
    """There is no element for no text."""
    if not text:
        return ""
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"


def row(cells: Sequence[str], sides: str, cell: str = "td") -> str:
    # End tags are optional, and would double the size of a page with many tableaux.
    starts = {"<": f"<{cell} class=l>", ">": f"<{cell}>"}
    inside = [
        starts[side] + (text and escape(text)) for text, side in zip(cells, sides, strict=True)
    ]
    kind = ""
    if cells[0] == WINNER:
        kind = " class=best"
    elif cells[-1].startswith(BAR):
        kind = " class=bar"
    return f"<tr{kind}>{''.join(inside)}"


def framed(table: Table, rows: Iterable[str]) -> str:
    head = "".join(row(own, table.sides, "th") for own in (table.header, table.weights) if own)
    kind = "tableau" if table.weights else "plain"
    return (
        f'<div class="scroll"><table class="{kind}"><thead>{head}</thead>'
        f"<tbody>{''.join(rows)}</tbody></table></div>" + tag("p", table.note, "note")
    )


def html(block: Block, heading: str = "h4") -> str:
    if isinstance(block, str):
        return tag("p", re.sub(" {2,}", " ", block), "lines")
    sides = block.sides
    title = tag(heading, block.title)
    return title + framed(block, (row(cells, sides) for cells in block.rows))


def fragment(blocks: Iterable[Block]) -> str:
    """The last two classes keep a notebook from reading $ as mathematics."""
    return (
        f'<style>{asset("tables.css")}</style><div class="phonolearn tex2jax_ignore '
        'mathjax_ignore">'
        f"{''.join(map(html, blocks))}</div>"
    )
