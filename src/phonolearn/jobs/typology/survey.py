"""What can be said of a list of languages: `Survey`."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar
from unicodedata import normalize

import numpy as np

from phonolearn.arrays import Ints, Numbering, bit_sets
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError, some, suggest
from phonolearn.formats.rankings import Observations, loose
from phonolearn.jobs.rank.conditions import label
from phonolearn.jobs.typology.result import AttestedLanguage, Difference, Loser, Pairing, Winner
from phonolearn.phonology.ipa import ACUTE, GRAVE
from phonolearn.phonology.spelling import ZERO
from phonolearn.ranking.ercs import as_marks
from phonolearn.ranking.implications import t_order
from phonolearn.ranking.outcomes import Outcomes

if TYPE_CHECKING:
    from phonolearn.jobs.tableau.setting import Setting

T = TypeVar("T")
_AS_MAIN = str.maketrans(f"ˌ{GRAVE}2", f"ˈ{ACUTE}1")


def overt(form: str) -> str:
    """Return a form without the parentheses that mark feet."""
    return re.sub("[()]", "", loose(form))


def _unsyllabified(form: str) -> str:
    return overt(form).replace(".", "") or ZERO


def _levelled(form: str) -> str:
    return normalize("NFD", _unsyllabified(form)).translate(_AS_MAIN)


class Survey:
    def __init__(
        self,
        data: Tableaux,
        tableaux: Sequence[Outcomes],
        winners: Ints,
        *,
        listed: bool,
        levelled: bool = False,
    ) -> None:
        """`winners` has each language's outcome for each input. Unless the candidates are
        `listed`, there are others, which never win. If `levelled`, all stresses are alike."""
        self._spellings = [str, loose, overt, _unsyllabified, *([_levelled] if levelled else [])]
        self.data, self.tableaux, self.winners, self.listed = data, tableaux, winners, listed
        self.everywhere = (1 << len(winners)) - 1
        self.candidates = [own.candidates.tuples() for own in tableaux]
        output_of = data.output_of.tolist()
        self.outputs = [
            {
                outcome: list(dict.fromkeys(output_of[one] for one in candidates[outcome]))
                for outcome in np.unique(column).tolist()
            }
            for candidates, column in zip(self.candidates, winners.T, strict=True)
        ]
        """For each input, the outputs of each outcome that ever wins."""
        self.having: dict[int, int] = {}
        """Each winning output's set of languages."""
        for outputs, column in zip(self.outputs, winners.T, strict=True):
            sets = bit_sets(column == np.array([*outputs])[:, None])
            for own, languages in zip(outputs.values(), sets, strict=True):
                for output in own:
                    self.having[output] = self.having.get(output, 0) | languages

    def _spread(self, cells: Sequence[dict[int, T]]) -> list[list[T]]:
        """Give each language, for each input, the cell of its outcome."""
        return [
            [own[outcome] for own, outcome in zip(cells, row, strict=True)]
            for row in self.winners.tolist()
        ]

    @cached_property
    def forms(self) -> list[list[list[str]]]:
        forms = self.data.outputs
        return self._spread(
            [{k: [forms[i] for i in own] for k, own in each.items()} for each in self.outputs]
        )

    def parses(self) -> list[list[list[str]]] | None:
        if not (parses := self.data.parses):
            return None
        return self._spread(
            [
                {outcome: [parses[one] for one in candidates[outcome]] for outcome in outputs}
                for candidates, outputs in zip(self.candidates, self.outputs, strict=True)
            ]
        )

    @cached_property
    def _heard(self) -> Ints:
        """As `winners`, with one number for outcomes that sound the same."""
        heard = np.empty_like(self.winners)
        for i, outputs in enumerate(self.outputs):
            first: dict[frozenset[str], int] = {}
            same = np.zeros(max(outputs) + 1, np.int64)
            for outcome, own in outputs.items():
                forms = frozenset(overt(self.data.outputs[one]) for one in own)
                same[outcome] = first.setdefault(forms, outcome)
            heard[:, i] = same[self.winners[:, i]]
        return heard

    def differing_overtly(self) -> int:
        return len(Numbering().of_matrix(self._heard)[1])

    def _pairing(self, output: int) -> Pairing:
        return Pairing(self.data.inputs[self.data.input_of[output]], self.data.outputs[output])

    def all_winners(self, volumes: Sequence[float] | None) -> list[Winner]:
        """`volumes` are the languages' shares of the rankings."""
        implied = t_order(self._spread(self.outputs), self.having)
        pairings = {output: self._pairing(output) for output in self.having}
        shares, found = np.array(volumes or []), []
        for output, languages in sorted(self.having.items()):
            volume = float(shares[as_marks(languages, len(shares))].sum()) if volumes else None
            others = None if implied is None else [pairings[o] for o in implied.get(output, [])]
            found.append(Winner(*pairings[output], languages.bit_count(), volume, others))
        return found

    def losers(self) -> list[Loser]:
        data, found = self.data, []
        for word, tableau, candidates, outputs in zip(
            data.inputs, self.tableaux, self.candidates, self.outputs, strict=True
        ):
            bound = np.full(len(candidates), -1)
            for outcome in reversed(outputs):
                beaten = (tableau.violations >= tableau.violations[outcome]).all(axis=1)
                bound[beaten] = candidates[outcome][0]
            bounds = {one: label(data, one) for one in set(bound.tolist()) - {-1}}
            for outcome, (own, by) in enumerate(zip(candidates, bound.tolist(), strict=True)):
                if outcome not in outputs:
                    found += [Loser(word, label(data, one), bounds.get(by)) for one in own]
        return found

    def lost(self, setting: "Setting", *, bounds: bool) -> list[Loser]:
        """Return those of the user's own candidates that never win, among the generated ones."""
        data, found = self.data, []
        for tableau, given in enumerate(setting.given):
            start = data.output_starts[tableau]
            winning = [self.candidates[tableau][outcome][0] for outcome in self.outputs[tableau]]
            # An input's given outputs are its first.
            for output in range(start, start + len(given.counts)):
                if output not in self.having:
                    parses = data.violations[slice(*data.candidate_starts[output : output + 2])]
                    better = (o for o in winning if bounds and (parses >= data.violations[o]).all())
                    by = next((data.outputs[data.output_of[one]] for one in better), None)
                    found.append(Loser(data.inputs[tableau], data.outputs[output], by))
        return found

    def languages_with(self, tableau: int, form: str) -> int:
        """Return the languages in which an input has this output, with its structure or without."""
        data = self.data
        own = range(*data.output_starts[tableau : tableau + 2])
        for spelling in self._spellings:
            if outputs := [i for i in own if spelling(data.outputs[i]) == spelling(form)]:
                break
        if not outputs and self.listed:
            forms = [data.outputs[i] for i in own]
            hint = suggest(form, forms) or f" It has: {some(forms)}."
            raise InputError(f'the input "{data.inputs[tableau]}" has no output "{form}".{hint}')
        found = 0
        for output in outputs:
            found |= self.having.get(output, 0)
        return found

    def marked(self) -> Observations:
        """Return the outputs that have frequencies."""
        data, found = self.data, Observations()
        for output in np.flatnonzero(data.counts).tolist():
            found.setdefault(int(data.input_of[output]), []).append(data.outputs[output])
        return found

    def judge(self, name: str, observed: Observations) -> AttestedLanguage:
        """Find the languages that have all these outputs, or else the one that has most."""
        right, score = {}, np.zeros(len(self.winners), int)
        for tableau, forms in observed.items():
            right[tableau] = self.everywhere
            for form in forms:
                right[tableau] &= self.languages_with(tableau, form)
            score += as_marks(right[tableau], len(score))
        if matching := (np.flatnonzero(score == len(observed)) + 1).tolist():
            return AttestedLanguage(name, True, matching, None, [])
        nearest = int(score.argmax())
        differences = [
            Difference(self.data.inputs[tableau], forms, self.forms[nearest][tableau])
            for tableau, forms in observed.items()
            if not right[tableau] >> nearest & 1
        ]
        return AttestedLanguage(name, False, [], nearest + 1, differences)

    def telling_inputs(self, most: int) -> list[int]:
        """Choose a few inputs, each of which tells the most further languages apart.

        Any room that is left goes to the first that vary, which are usually the simplest.
        """
        if len(self.tableaux) <= most:
            return list(range(len(self.tableaux)))
        shown = self.winners if self.listed else self._heard
        chosen, group, kinds = list[int](), np.zeros(len(shown), np.int64), 0
        while len(chosen) < most:
            keys = group * (shown.max() + 1) + shown.T
            counts = 1 + (np.diff(np.sort(keys, axis=1), axis=1) != 0).sum(axis=1)
            if counts.max() == kinds:
                break
            chosen.append(int(counts.argmax()))
            group, kinds = np.unique(keys[chosen[-1]], return_inverse=True)[1], counts.max()
        varying = np.flatnonzero(np.ptp(shown, axis=0)).tolist() or range(most)
        return sorted([*dict.fromkeys([*chosen, *varying])][:most])
