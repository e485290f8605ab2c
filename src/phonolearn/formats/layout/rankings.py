"""The layouts of rankings fixed in advance, and of attested languages."""

from collections.abc import Callable

from phonolearn.formats.layout.draft import Draft, Layout, UnfitError
from phonolearn.formats.layout.headings import Role


def dominance_table(draft: Draft) -> Layout:
    """OTSoft's a priori rankings: constraints head both the rows and the columns."""
    draft.set_header(draft.lines[:1])
    corner, *others = draft.columns
    if not any(column.heading for column in others):
        raise UnfitError(
            f"{draft.sheet.name} is not a table of rankings.\nHead the rows and the columns with "
            "constraints, and put 1 where the row's dominates the column's."
        )
    corner.role = Role.GROUP
    for column in others:
        if column.heading:
            column.role = Role.CONSTRAINT
    return draft.finish("fixed rankings", [Role.GROUP, Role.CONSTRAINT], several=Role.CONSTRAINT)


def language_table(draft: Draft, is_input: Callable[[str], bool]) -> Layout:
    """Rows of language, input and output; or a row for each language and a column for each input.

    The second kind may be transposed.
    """
    first = [draft.sheet.cells(line)[0] for line in draft.lines[1:]]
    headings = draft.sheet.cells(draft.lines[0])
    is_long = {"input", "output"} <= {heading.casefold() for heading in headings}
    if not is_long and sum(map(is_input, first)) > sum(map(is_input, headings)):
        draft.transpose()
    draft.set_header(draft.lines[:1])
    draft.give(Role.GROUP, draft.named(["language", "name", "dialect"]))
    if is_long:
        draft.give(Role.INPUT, draft.named(["input"]))
        draft.give(Role.OUTPUT, draft.named(["output"]))
    else:
        for column in draft.open():
            if is_input(column.heading):
                column.role = Role.OUTPUT
        draft.give(Role.GROUP, next((c for c in draft.open() if c.index == 0), None))
    if not draft.having(Role.OUTPUT):
        raise UnfitError(
            f"{draft.sheet.name}: no heading is one of the inputs.\nGive each language a row and "
            "each input a column, or use the columns language, input and output."
        )
    return draft.finish("languages", [Role.GROUP, Role.INPUT, Role.OUTPUT], several=Role.OUTPUT)
