"""What a reader of fitted weights must be told that the data leave open: `cautions`."""

from typing import TYPE_CHECKING

import numpy as np

from phonolearn.report.text import left_out

if TYPE_CHECKING:
    from phonolearn.report.fit import FitResult


def cautions(result: "FitResult", most: int | None, *, flat: bool, thorough: bool) -> list[str]:
    def listing(title: str, lines: list[str]) -> str:
        rest = len(lines) - len(lines[:most])
        return "\n  ".join(filter(None, [title, *lines[:most], left_out(rest, "other")]))

    found = []
    if result.diverging:
        found.append(
            "A weight that diverges has no best value: the higher, the fewer losers.\n"
            + ("The size shown is arbitrary." if flat else "The size shown depends on the prior.")
        )
    if result.indistinguishable:
        lines = list(map(_dependency_text, result.indistinguishable))
        found.append(
            listing("The data cannot tell these weights apart. Within every tableau:", lines)
        )
    if winners := result.bounded_winners:
        lines = [f"{given} → {output}, by {' with '.join(by)}" for given, output, by in winners]
        found.append(
            listing("Observed but harmonically bounded, so no weights can make it the best:", lines)
        )
    if not thorough:
        found.append("Winners were checked for bounding by one rival, but not by several together.")
    return found


def _dependency_text(change: dict[str, float]) -> str:
    if len(change) == 1:
        return f"{next(iter(change))} treats all the candidates alike"
    sign = np.sign(next(iter(change.values())))
    terms = [
        f"{'+-'[int(x * sign < 0)]} {'' if abs(x) == 1 else f'{abs(x):.3g} '}{name}"
        for name, x in change.items()
    ]
    return " ".join(terms)[2:] + " is the same for all the candidates"
