"""The layout of inputs for a grammar: a list of them, or mappings from them to outputs."""

import re

from phonolearn.formats.layout import headings, lists
from phonolearn.formats.layout.draft import HEADER_ROWS, Draft, Layout, UnfitError
from phonolearn.formats.layout.headings import Role
from phonolearn.phonology.features import plain_name

ARROW = re.compile(r"\s*(?:->|→)\s*")
CANDIDATES = ("candidate", "candidates", "loser", "losers")
"""Headings of outputs that are only to be shown, unless they have frequencies."""
_INPUTS = ("input", "inputs", *headings.UNDERLYING)
_OUTPUTS = ("output", "outputs", "winner", "sr", "surface", "surfaceform", "form", *CANDIDATES)
_ROLES = [Role.INPUT, Role.OUTPUT, Role.COUNT, Role.MORPHEMES]


def mappings(draft: Draft, *, with_outputs: bool) -> Layout:
    """Columns with no headings are taken for inputs and outputs only if outputs are needed."""
    draft.leave_out_comments()
    ruled = draft.ruled_header()
    top = draft.lines[:HEADER_ROWS] if ruled is None else ruled
    named = [i for i in top if set(map(plain_name, draft.sheet.cells(i))) & set(_INPUTS)]
    is_ruled = bool({Role.INPUT, Role.OUTPUT} & set(draft.rulings.columns.values()))
    rows = [draft.sheet.cells(i) for i in draft.lines[:HEADER_ROWS]]
    if not (named or is_ruled) and rows and rows[0][:2] == ["", ""] and any(rows[0][3:]):
        raise UnfitError(
            f"{draft.sheet.name} seems to list its own candidates and marks.\n"
            "Give a grammar only with inputs, or with inputs and outputs."
        )
    if rows and all(len(cells) == 1 and ARROW.search(cells[0]) for cells in rows):
        return lists.word_list(draft)
    if named:
        draft.set_header(named[:1])
        draft.give(Role.INPUT, draft.named(_INPUTS))
    elif with_outputs or is_ruled:
        lists.find_header(draft)
    else:
        return lists.word_list(draft)
    draft.give(Role.OUTPUT, draft.named(_OUTPUTS))
    draft.give(Role.MORPHEMES, draft.named(headings.MORPHEMES))
    texts = [column for column in draft.open() if column.values.textual]
    if not draft.header and len(texts) == 2 and not is_ruled:
        draft.give(Role.INPUT, texts[0])
        draft.give(Role.OUTPUT, texts[1])
    if not draft.having(Role.INPUT) or (with_outputs and not draft.having(Role.OUTPUT)):
        raise UnfitError(
            f"{draft.sheet.name} does not pair inputs with outputs.\n"
            'Head two columns "input" and "output", and perhaps a third "frequency".'
        )
    lists.find_counts(draft)
    return draft.finish("mappings" if draft.having(Role.OUTPUT) else "a list of inputs", _ROLES)
