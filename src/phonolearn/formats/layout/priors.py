"""The layout of numbers given for constraints by name: `named_numbers`."""

from collections.abc import Sequence

from phonolearn.formats.layout.draft import Draft, Layout, UnfitError
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.numbers import is_number

_NAMES = {
    Role.CONSTRAINT: ("constraint", "constraints", "name"),
    Role.MEAN: ("mu", "μ", "mean", "weight", "weights", "value", "ranking", "rankingvalue"),
    Role.SPREAD: ("sd", "standarddeviation", "variance", "var", "sigma", "σ", "sigma2"),
}


def named_numbers(draft: Draft, roles: Sequence[Role]) -> Layout:
    """A column of names, and one of numbers for each role: by heading, or else in order."""
    draft.leave_out_title()
    header = []
    for line in draft.lines[:2]:
        if any(map(is_number, draft.sheet.cells(line))):
            break
        header = [line]
    draft.set_header(header)
    for role in (Role.CONSTRAINT, *roles):
        draft.give(role, draft.named(_NAMES[role]))
    draft.give(Role.CONSTRAINT, next((c for c in draft.open() if c.values.textual), None))
    numbers = [c for c in draft.open() if c.values.numeric and (c.index or draft.header)]
    missing = [role for role in roles if not draft.having(role)]
    if not draft.having(Role.CONSTRAINT) or (missing and len(numbers) != len(missing)):
        raise UnfitError(
            f"{draft.sheet.name} needs rows with a constraint's name and its {' and '.join(roles)}."
            "\nGive just those columns, or head each with its name."
        )
    for role, column in zip(missing, numbers, strict=False):
        column.role = role
    return draft.finish("numbers for constraints", [Role.CONSTRAINT, *roles])
