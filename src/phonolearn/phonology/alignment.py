"""Lining up the allomorphs of a morpheme in columns: `Aligner`."""

from collections.abc import Sequence
from functools import cache

from phonolearn.arrays import Floats
from phonolearn.phonology.inventory import Form

# How far two forms may slip against each other. A bound keeps the time linear in their length.
_SLIP = 8


class Aligner:
    """`costs[a, b]` is that of putting two segments in one column. The last segment is the gap."""

    def __init__(self, costs: Floats) -> None:
        self.gap = len(costs) - 1
        self._costs: list[list[float]] = costs.tolist()
        # Once their shared edges are trimmed, most morphemes pose the same few problems.
        self._aligned = cache(self._progressive)

    def align(self, forms: Sequence[Form]) -> list[Form]:
        """Return the forms with gaps added. Each is aligned to those before it."""
        if len(forms) == 1:
            return list(forms)
        head = _shared(forms)
        tail = _shared([form[head:][::-1] for form in forms])
        middles = self._aligned(tuple(form[head : len(form) - tail] for form in forms))
        first = forms[0]
        return [first[:head] + middle + first[len(first) - tail :] for middle in middles]

    def _progressive(self, forms: tuple[Form, ...]) -> list[Form]:
        columns: list[Form] = []
        for done, form in enumerate(forms):
            columns = self._add(columns, form, done)
        return [tuple(column[i] for column in columns) for i in range(len(forms))]

    def _add(self, columns: list[Form], form: Form, depth: int) -> list[Form]:
        costs, gap = self._costs, self.gap
        # A column is as near to a segment as its nearest member is.
        near = [
            [min(row) for row in zip(*(costs[s] for s in set(c)), strict=True)] for c in columns
        ]
        best = {(0, 0): (0.0, 0, 0)}
        band = abs(len(columns) - len(form)) + _SLIP
        for i in range(len(columns) + 1):
            for j in range(max(i == 0, i - band), min(len(form), i + band) + 1):
                steps = []
                if i and j:
                    steps.append((best[i - 1, j - 1][0] + near[i - 1][form[j - 1]], 1, 1))
                if (i - 1, j) in best:
                    steps.append((best[i - 1, j][0] + near[i - 1][gap], 1, 0))
                if (i, j - 1) in best:
                    steps.append((best[i, j - 1][0] + costs[gap][form[j - 1]], 0, 1))
                best[i, j] = min(steps)
        merged, i, j = [], len(columns), len(form)
        while i or j:
            _, takes_column, takes_segment = best[i, j]
            i, j = i - takes_column, j - takes_segment
            column = columns[i] if takes_column else (gap,) * depth
            merged.append((*column, form[j] if takes_segment else gap))
        return merged[::-1]


def _shared(forms: Sequence[Form]) -> int:
    """Return how many segments all the forms begin with."""
    first, last = min(forms), max(forms)
    return next((i for i, segment in enumerate(first) if segment != last[i]), len(first))
