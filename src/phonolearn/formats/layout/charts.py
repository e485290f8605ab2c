"""The layout of a feature chart: `feature_chart`, with a row or a column for each segment."""

from collections.abc import Sequence

from phonolearn.formats.layout.draft import HEADER_ROWS, Draft, Layout, UnfitError
from phonolearn.formats.layout.headings import Role
from phonolearn.phonology import ipa
from phonolearn.phonology.features import FEATURES, plain_name, standard_name

PLUS, MINUS = ("+", "1", "+1", "true"), ("-", "−", "–", "—", "-1", "−1", "false")
UNSPECIFIED = ("x", "na", "n/a", "u", "±", "∅")
BINARY = "binary"
"""The chart has 1 and 0 but no minus, so 0 stands for it."""
_SEGMENT_HEADINGS = ("", "segment", "segments", "symbol", "sound", "phoneme", "ipa")


def is_value(cell: str) -> bool:
    """PHOIBLE gives a complex segment several values, as in "-,+"."""
    return all(part in (*PLUS, *MINUS, *UNSPECIFIED, "0") for part in cell.lower().split(","))


def feature_chart(draft: Draft) -> Layout:
    draft.leave_out_above(_header(draft))
    header, *rows = map(draft.sheet.cells, draft.lines[:200])
    # Some programs write no heading, not even an empty one, above the segments.
    unheaded = plain_name(header[0]) not in _SEGMENT_HEADINGS and all(
        len(row) == len(header) + 1 for row in rows
    )
    if unheaded and not _has_values([row[0] for row in rows]):
        draft.sheet.lines[draft.lines[0]] = "\t" + draft.sheet.lines[draft.lines[0]]
        header = ["", *header]
    if _features_among([row[0] for row in rows]) > _features_among(header[1:]):
        draft.transpose()
    draft.set_header(draft.lines[:1])

    filled = [column for column in draft.columns if any(column.values.cells)]
    numbered = [c for c in filled if c.name in _SEGMENT_HEADINGS and c.values.whole_numbers]
    texts = [c for c in filled if c not in numbered and not _has_values(c.values.cells)]
    named = [c for c in filled if c.name in _SEGMENT_HEADINGS and c not in numbered]
    draft.give(Role.SEGMENT, [*named, *texts, *filled][0])
    for column in draft.open():
        if column in texts:
            draft.skip(column, "no +, - or 0")
        elif column not in numbered and (column.heading or column in filled):
            column.role = Role.FEATURE
    indices = [column.index for column in draft.having(Role.FEATURE)]
    columns = draft.sheet.columns(draft.lines)
    values = {cell.lower() for i in indices if i < len(columns) for cell in columns[i]}
    if {"0", "1"} <= values and not values & {"+", *MINUS}:
        draft.words.add(BINARY)
        draft.notes.append(f"{draft.sheet.name} has 1 and 0 but no minus, so 0 is read as minus.")
    return draft.finish("a feature chart", [Role.SEGMENT, Role.FEATURE], several=Role.FEATURE)


def _header(draft: Draft) -> int:
    """Return the index of the row just above the first that is mostly values."""
    for index, line in enumerate(draft.lines[1:HEADER_ROWS]):
        if _has_values(draft.sheet.cells(line)[1:]):
            return index
    raise UnfitError(
        f"{draft.sheet.name} is not a feature chart.\nName the features in a header row, and "
        "give each segment a row of +, - and 0."
    )


def _has_values(cells: Sequence[str]) -> bool:
    # x and u are segments too, so they are no evidence by themselves.
    telling = [cell for cell in cells if cell and cell.lower() not in UNSPECIFIED]
    return bool(telling) and 2 * sum(map(is_value, telling)) >= len(telling)


def _features_among(names: Sequence[str]) -> float:
    """Return the part that are known features, less the part that are segments."""
    features = sum(standard_name(name) in FEATURES for name in names)
    return (features - sum(bool(ipa.canonical(name)) for name in names if name)) / max(
        len(names), 1
    )
