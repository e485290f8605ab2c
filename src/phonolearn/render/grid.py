"""A tableau as it is drawn: `Grid`, the one description that every format follows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_lowercase

from rich.cells import cell_len

from phonolearn.render.blocks import Table
from phonolearn.render.text import printable

NO_LINE, SOLID, DASHED, DOUBLE = " ", "│", "¦", "║"
_CROSSINGS = {NO_LINE: "", SOLID: "┼", DASHED: "┼", DOUBLE: "╫"}
_BRACKETED_OR_WORD = re.compile(r"\[[^]]*]|\([^)]*\)|/[^/]*/|((?:[^\W\d_]|[\u0300-\u036f])+)")


@dataclass(frozen=True, kw_only=True)
class Grid(Table):
    """A table with lines and shading. Its first column holds each row's letter and any ☞."""

    lines: str
    """The line to the left of each column: NO_LINE, SOLID, DASHED or DOUBLE."""
    constraints: range
    """The columns whose headings are names of constraints. Those before them label the rows."""
    weights: Sequence[str] = ()
    """A second row of the header."""
    shaded: Sequence[Collection[int]]
    """For each row, the columns that no longer matter."""

    @property
    def headings(self) -> list[Sequence[str]]:
        return [self.header, self.weights] if self.weights else [self.header]

    def __str__(self) -> str:
        every = [list(map(printable, cells)) for cells in (*self.headings, *self.rows)]
        widths = [max(map(cell_len, own)) for own in zip(*every, strict=True)]
        columns = list(zip(widths, self.sides, self.lines, strict=True))

        def drawn(cells: Sequence[str], shaded: Collection[int]) -> str:
            text = ""
            for i, (cell, (width, side, line)) in enumerate(zip(cells, columns, strict=True)):
                room, fill = width - cell_len(cell), "░" if i in shaded else " "
                left = {"<": 0, "^": room // 2, ">": room}[side]
                text += f"{line.strip()}{fill * (left + 1)}{cell}{fill * (room - left + 1)}"
            return f" {text}".rstrip()

        top = len(self.headings)
        rule = " " + "".join(_CROSSINGS[line] + "─" * (width + 2) for width, _, line in columns)
        head = [drawn(cells, ()) for cells in every[:top]]
        return self._captioned([*head, rule, *map(drawn, every[top:], self.shaded)])


def letter(row: int) -> str:
    """Return a., b. and so on, and after z. then aa., ab."""
    before, last = divmod(row, len(ascii_lowercase))
    return f"{letter(before - 1)[:-1] if before else ''}{ascii_lowercase[last]}."


@lru_cache(maxsize=4096)
def small_capitals(name: str) -> tuple[tuple[str, bool], ...]:
    """Split a constraint's name into pieces, and say of each whether it is in small capitals.

    Only capitalised words are, as in Ident(voice). A transcription, as in *VnV, must stay as it
    is, since small capitals such as ɴ and ɪ are other sounds.
    """
    words = [
        found
        for found in _BRACKETED_OR_WORD.finditer(name)
        if re.fullmatch("[A-Z]+[a-z][A-Za-z]*", found[1] or "")
    ]
    spoken = any(re.search("[AEIOU][a-z]{2}|[a-z][aeiouy]|[aeiouy][a-z]", w[0]) for w in words)
    if name.startswith("*") and not spoken:
        words = []
    pieces, end = [], 0
    for word in words:
        pieces += [(name[end : word.start()], False), (word[0], True)]
        end = word.end()
    return tuple(piece for piece in [*pieces, (name[end:], False)] if piece[0])
