"""How one result differs from another: `changes`, from the `Facts` of each."""

from collections.abc import Iterator

from phonolearn.app.documents import Facts
from phonolearn.render.blocks import Table
from phonolearn.render.text import plural

MAX_ROWS, _LISTED = 200, 6
_PLAIN = ("form", "output", "notation", "kind")
"""These columns need no label."""
Rows = list[dict[str, str]]


def changes(before: Facts, now: Facts) -> Iterator[Table]:
    """Yield a table for each kind of thing in which the two differ."""
    # Any change moves the weights, so those say the least.
    for name in sorted(now | before, key=lambda name: name == "weights"):
        old, new = before.get(name, {}), now.get(name, {})
        rows = [
            [subject, *_sides(old.get(subject, []), new.get(subject, []))]
            for subject in new | old
            if old.get(subject) != new.get(subject)
        ]
        # What has come or gone matters more than a number that has moved.
        rows.sort(key=lambda row: row[0] in old and row[0] in new)
        more = len(rows) - MAX_ROWS
        note = f"… and {plural(more, 'more change')}." if more > 0 else ""
        if rows:
            title = name.replace("_", " ").capitalize()
            yield Table(title, ["", "before", "now"], rows[:MAX_ROWS], "<", note)


def _sides(old: Rows, new: Rows) -> list[str]:
    """Leave out the columns that are the same throughout, and most of a long list."""
    every = [*old, *new]
    columns = list(dict.fromkeys(column for row in every for column in row))
    if old and new:
        columns = [c for c in columns if len({row.get(c) for row in every}) > 1] or columns
    else:
        columns = columns[:2]

    def text(row: dict[str, str]) -> str:
        filled = (column for column in columns if row.get(column))
        return ", ".join(row[c] if c in _PLAIN else f"{c} {row[c]}" for c in filled)

    sides = [list(map(text, own)) for own in (old, new)]
    common = set(sides[0]) & set(sides[1]) if max(map(len, sides)) > _LISTED else set()

    def cell(texts: list[str]) -> str:
        own = [one for one in texts if one not in common]
        return "; ".join(own[:_LISTED] + ["…"] * (len(own[:_LISTED]) < len(texts))) or "present"

    return [cell(texts) if texts else "—" for texts in sides]
