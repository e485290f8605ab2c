"""A grammar's strata, each with its own tableaux: `by_strata`.

Every winner of one stratum, with its morpheme boundaries, is an input to the next.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ragged
from phonolearn.data.mappings import GivenInput, as_inputs
from phonolearn.engine.boundaries import parted
from phonolearn.engine.cascade import Cascade, Morphs
from phonolearn.engine.contenders import derivations_of
from phonolearn.engine.orders import ByRanking, ByWeights, Order
from phonolearn.engine.stages import minds_morphemes
from phonolearn.errors import TooLargeError, located, some
from phonolearn.formats.reader import Reader
from phonolearn.jobs.tableau.building import (
    MOST_FORMS,
    Rows,
    by_ranking,
    by_weights,
    in_words,
)
from phonolearn.jobs.tableau.setting import Setting, with_classes
from phonolearn.jobs.tableau.steps import MOST_PATHS, PathStep, Worked, WorkedDerivation
from phonolearn.notation.tree import needs_input
from phonolearn.phonology.feet import without_feet, write_feet
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import run_together

MAX_BRANCHES = 200
"""The most forms that one input may have at a stratum."""


class _Path(NamedTuple):
    morphs: Morphs
    steps: list[PathStep]


def by_strata(
    reader: Reader, strata: Sequence[Setting], rows: Rows, *, feet: bool
) -> tuple[Worked, list[str]]:
    """Return the tableaux of each input in turn, and what each stratum is in words."""
    words, spell = with_classes(strata), strata[0].inventory.spell
    paths = [[_Path(one.morphs, [_step(strata[0], one.morphs)])] for one in words]
    tableaux, complete = [list[Tableau]() for _ in words], [True] * len(words)
    how, shown = list[str](), set[tuple[int, tuple[int, ...]]]()
    for number, setting in enumerate(strata, 1):
        keys = list(dict.fromkeys((i, path.morphs) for i, own in enumerate(paths) for path in own))
        inputs = [replace(words[i], morphs=morphs) for i, morphs in keys]
        with located(f"stratum {number}"):
            if _is_applied(setting):
                lines, results = [_rules(setting)], _applied(setting, inputs)
            else:
                level = _Level(replace(setting, given=inputs), is_last=number == len(strata))
                lines, found = level.how, level.tableaux(reader, rows, feet=feet)
                results = level.results(found, feet=feet)
                for (i, _), one, given in zip(keys, found, level.setting.given, strict=True):
                    title = f"Tableau for {one.word}, stratum {number}"
                    tableaux[i].append(replace(one, title=title, stratum=number))
                    shown |= {(i, form) for form in given.counts}
            after = dict(zip(keys, results, strict=True))
            for i, own in enumerate(paths):
                every = [
                    _Path(end.morphs, path.steps + end.steps)
                    for path in own
                    for end in after[i, path.morphs]
                ]
                paths[i] = _few(words[i], every)
                complete[i] &= len(paths[i]) == len(every)
        how += [f"Stratum {number}. {lines[0]}", *lines[1:]]

    derivations, missed, unseen, winners = [], [], [], []
    for i, (word, own) in enumerate(zip(words, paths, strict=True)):
        forms = dict.fromkeys(sum(path.morphs, ()) for path in own)
        steps = [path.steps for path in own]
        outputs = list(map(spell, forms))
        derivations.append(WorkedDerivation(word.name, outputs, steps, complete[i], "stratum"))
        winners.append(list(dict.fromkeys(path[-1].parse or path[-1].form for path in steps)))
        if any(count and form not in forms for form, count in word.counts.items()):
            missed.append(word.name)
        asked = (form for form, count in word.counts.items() if not count)
        unseen += [spell(form, "") for form in asked if (i, form) not in shown]
    if unseen:
        reader.note(f"No stratum has these as candidates, so they are not shown: {some(unseen)}.")
    return Worked([one for own in tableaux for one in own], winners, missed, derivations), how


def _few(word: GivenInput, paths: list[_Path]) -> list[_Path]:
    """Keep a path to each form, and others while there is room."""
    first = {path.steps[-1].label: i for i, path in reversed(list(enumerate(paths)))}
    if len(first) > MAX_BRANCHES:
        raise TooLargeError(
            f"{word.name} has over {MAX_BRANCHES} winners.\nRank more of the constraints."
        )
    others = (i for i in range(len(paths)) if i not in first.values())
    kept = {*first.values(), *islice(others, max(0, MOST_PATHS - len(first)))}
    return [paths[i] for i in sorted(kept)]


def _step(setting: Setting, morphs: Morphs, change: str = "", parse: str = "") -> PathStep:
    spell = setting.inventory.spell
    label = "-".join(run_together(spell(morph)) for morph in morphs)
    if parse:
        label = f"{label}, as {parse}" if morphs[1:] else parse
    return PathStep(spell(sum(morphs, ())), parse or None, change or None, label=label)


def _is_applied(setting: Setting) -> bool:
    """Constraints with no ranking or weights would choose nothing, so the processes do."""
    return bool(setting.processes) and not (setting.grammar.ranking or setting.grammar.weights)


def _rules(setting: Setting) -> str:
    unused = " Its constraints have no ranking or weights." if setting.grammar.constraints else ""
    return f"It applies as rules: {'; '.join(map(str, setting.processes))}.{unused}"


def _applied(setting: Setting, inputs: Sequence[GivenInput]) -> list[list[_Path]]:
    inventory, found = setting.inventory, []
    cascade = Cascade(setting.processes, inventory, setting.grammar.syllabifier(inventory))
    for given in inputs:
        ends: dict[Morphs, _Path] = {}
        for one in cascade.variants(given.morphs, given.stems):
            pairs = zip(setting.processes, one.steps, strict=True)
            change = "; ".join(str(process) for process, step in pairs if step.sites)
            ends.setdefault(one.morphs, _Path(one.morphs, [_step(setting, one.morphs, change)]))
        found.append(list(ends.values()))
    return found


class _Level:
    """A stratum of constraints, with the inputs that reach it."""

    def __init__(self, setting: Setting, *, is_last: bool) -> None:
        grammar, names = setting.grammar, list(setting.grammar.constraints)
        self._weights = None if grammar.ranking else grammar.weights
        self.how = in_words(grammar.ranking, self._weights, names)
        self._order: Order = ByRanking.of(grammar.ranking.dominates(names))
        if self._weights is not None:
            self._order = ByWeights.of(np.array([*self._weights.values()]))
        # A given form is shown wherever it is a candidate, but is meant to win only at the end.
        pairs, given = setting.pairs, [replace(one, counts={}) for one in setting.given]
        inputs = setting.inputs.take(np.array([i for i, _ in pairs], np.int64))
        forms = Ragged.of([form for _, form in pairs])
        derived = derivations_of(setting.transducer, inputs, forms, self._order)
        for (i, form), own in zip(pairs, derived, strict=True):
            if len(own) and (is_last or not setting.given[i].counts[form]):
                given[i].counts[form] = setting.given[i].counts[form]
        self.setting = replace(setting, given=given)

    def tableaux(self, reader: Reader, rows: Rows, *, feet: bool) -> list[Tableau]:
        setting, feet = self.setting, feet and self.setting.grammar.has_feet
        if self._weights is None:
            return list(by_ranking(reader, setting, setting.grammar.ranking, rows, feet=feet))
        return list(by_weights(reader, setting, self._weights, rows, feet=feet))

    def results(self, found: Sequence[Tableau], *, feet: bool) -> list[list[_Path]]:
        setting, pairs = self.setting, []
        for i, one in enumerate(found):
            winners = [row for row in one.candidates if row.wins]
            if any(len(row.forms) >= MOST_FORMS for row in winners):
                raise TooLargeError(
                    f"{MOST_FORMS} or more forms tie for {one.word}, too many to go on with.\n"
                    "Add a constraint that chooses among them, or name what GEN inserts."
                )
            pairs += [(i, form) for form in dict.fromkeys(f for r in winners for f in r.forms)]
        given = [setting.given[i] for i, _ in pairs]
        outputs = [without_feet(form) for _, form in pairs]
        words = [one.morphs for one in given]
        every = parted(setting.transducer, as_inputs(given), words, outputs, self._costs())
        results: list[list[_Path]] = [[] for _ in found]
        for (i, form), morphs in zip(pairs, every, strict=True):
            footed = feet and setting.grammar.has_feet
            parse = write_feet(form, setting.inventory) if footed else ""
            results[i].append(_Path(morphs, [_step(setting, morphs, parse=parse)]))
        return results

    def _costs(self) -> Floats:
        """Weights that choose among one output's derivations, whose marks differ but little."""
        if isinstance(self._order, ByWeights):
            return self._order.weights
        trees = self.setting.grammar.constraints.values()
        varies = np.array([needs_input(tree) or minds_morphemes(tree) for tree in trees])
        below = self._order.dominates[:, varies].sum(axis=1)
        return np.asarray(varies * 2.0 ** (below * min(4, 44 / max(1, below.max()))))
