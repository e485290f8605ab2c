"""Where the affixes stand: `arranged` tells prefixes, suffixes, infixes and reduplicants apart.

An infix or reduplicant is kept only if the analysis with it is shorter than any that a brief search
finds without it. A cell of a wide table may prove to have several affixes.
"""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from phonolearn.data.paradigms import Paradigms, Templates, Word, in_order
from phonolearn.errors import InputError
from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.analysis import Steering
from phonolearn.jobs.lexicon.processes.corpus import Corpus, part_of, sample
from phonolearn.jobs.lexicon.processes.kicks import Kicker
from phonolearn.jobs.lexicon.processes.morphology import shared_forms
from phonolearn.jobs.lexicon.processes.search import BUDGET, Search
from phonolearn.jobs.lexicon.processes.sightings import Sighting, sightings
from phonolearn.jobs.lexicon.processes.states import Problem, SearchedLanguage, State
from phonolearn.monitor import Monitor
from phonolearn.phonology.attachment import PREFIX, SUFFIX, Affix

_PREFIX, _INFIX, _RED, _SUFFIX = _ROLES = ".PREFIX", ".INFIX", ".RED", ".SUFFIX"
_SAMPLE = 250
_STARTS, _START_WORK, _SEARCH_WORK = 3, BUDGET // 40, BUDGET // 8

_Plan = tuple[tuple[str, Affix], ...]
"""Infixes and reduplicants, each with the label of its morpheme or cell."""


class Placing(NamedTuple):
    templates: Templates
    affixes: dict[str, Affix]
    """The infixes and reduplicants, by the labels that they have once `templates` are applied."""


def arranged(
    data: Paradigms,
    unplaced: Collection[str],
    given: Mapping[str, Affix | None] | None = None,
    steering: Steering | None = None,
    monitor: Monitor | None = None,
) -> Placing:
    """`unplaced` are the cells whose side of the stem is unknown.

    `given` are the user's affixes, with None for a prefix or suffix. With no `steering`, no other
    infix or reduplicant is sought.
    """
    arranger = _Arranger(data, unplaced, given or {}, monitor or Monitor())
    plan = arranger.given if steering is None else arranger.best(steering)
    return arranger.laid_out(plan)


class _Arranger:
    def __init__(
        self,
        data: Paradigms,
        unplaced: Collection[str],
        given: Mapping[str, Affix | None],
        monitor: Monitor,
    ) -> None:
        self._data, self._monitor = data, monitor
        self._unplaced, self._several, self._sighted = set(unplaced), set[str](), set[str]()
        self._number = number = {label: m for m, label in enumerate(data.labels)}
        self._fixed = {label for label in given if label in number}
        self._reserved = {label for label in self._fixed if given[label]}
        plan = []
        for label, affix in given.items():
            cell, _, role = label.rpartition(".")
            if label not in number and f".{role}" in _ROLES and number.get(cell) in self._divisible:
                self._several.add(label := cell)
                self._fixed.add(cell)
            if affix and label in number:
                if data.is_stem[number[label]]:
                    raise InputError(
                        f'"{label}" is given as an infix or reduplicant, but it is a stem.\n'
                        "Name it with --affixes."
                    )
                plan.append((label, affix))
        self.given: _Plan = tuple(plan)
        self._layouts: dict[_Plan, Placing] = {}
        self._lengths: dict[tuple[_Plan, int], tuple[float, bool]] = {}

    @cached_property
    def _divisible(self) -> set[int]:
        """The affixes that only stand alone with a stem, and so may be cells with several parts."""
        stem = self._data.is_stem.tolist()
        others = (w.morphemes for w in self._data.words)
        others = (own for own in others if len(own) != 2 or stem[own[0]] == stem[own[1]])
        return {m for m, own in enumerate(stem) if not own} - {m for own in others for m in own}

    def best(self, steering: Steering) -> _Plan:
        known = {
            self._number[label]: [affix for own, affix in self.given if own == label]
            for label in self._fixed
        }
        seen = sightings(self._data, known, self._divisible)
        if not seen:
            return self.given
        self._monitor.progress("trying infixes and reduplicants")
        self._language = SearchedLanguage(self._data.inventory, steering)
        self._sample, labels = self._with_words_of({o.morpheme for o in seen}), self._data.labels
        self._sighted = {labels[one.morpheme] for one in seen if one.more}

        def plan(chosen: list[Affix | None]) -> _Plan:
            pairs = zip(seen, chosen, strict=True)
            return (*self.given, *((labels[one.morpheme], own) for one, own in pairs if own))

        def shortest(options: list[list[Affix | None]], effort: int) -> list[Affix | None]:
            return min(options, key=lambda chosen: self._length(plan(chosen), effort))

        # What is no help even before there are processes is not worth a search.
        chosen: list[Affix | None] = [one.affixes[0] for one in seen]
        nothing: list[Affix | None] = [None] * len(seen)
        for i in reversed(range(len(seen))):
            chosen = shortest([_with(chosen, i, None), chosen], 0)
        if shortest([nothing, chosen], 0) == nothing:
            return self.given
        for i, one in enumerate(seen):
            if chosen[i] and one.affixes[1:]:
                chosen = shortest([_with(chosen, i, affix) for affix in one.affixes], 1)
        for i, one in enumerate(seen):
            if chosen[i] and _is_slight(one):
                chosen = shortest([_with(chosen, i, None), chosen], 2)
        return plan(shortest([nothing, chosen], 1))

    def _length(self, plan: _Plan, effort: int) -> float:
        """With an effort of 0 there are no processes, with 1 they are grown, and with 2 sought."""
        for done in range(effort, -1, -1):
            found, perfect = self._lengths.get((plan, done), (None, False))
            if found is not None and (done == effort or perfect):
                return found
        self._monitor.progress("trying infixes and reduplicants")
        templates, affixes = self.laid_out(plan)
        data = _spread(self._sample, templates).attaching(affixes)
        problem = Problem(self._language, Corpus(data, {}))
        lexicon, kicker = problem.segmenter.segment(), Kicker(problem, Random(0))
        states: list[State] = [kicker.with_forms(self._language.given, lexicon)]
        perfect = not states[0].wrong
        if effort == 2 and not perfect:
            with ThreadPoolExecutor(1) as thread:
                states += (
                    Search(problem, lexicon, 0, _SEARCH_WORK, self._monitor).run(thread).states
                )
        for way in range(_STARTS) if effort == 1 and not perfect else ():
            kicker.limit = kicker.spent + _START_WORK
            states.append(kicker.started(lexicon, way))
        total = min(state.length for state in states) / 100
        total += sum(length.attachment_price(affix.attachment) for affix in affixes.values())
        self._lengths[plan, effort] = total, perfect
        return total

    def _with_words_of(self, morphemes: Collection[int]) -> Paradigms:
        """Return a sample of the paradigms that have these, however rare they are."""
        corpus, words = Corpus(self._data, {}), set[int]()
        for morpheme in morphemes:
            stems = {corpus.pivots[word] for word in corpus.words_with[morpheme]}
            others = {word for word, pivot in enumerate(corpus.pivots) if pivot not in stems}
            words.update(sample(corpus, _SAMPLE, others))
        return part_of(corpus, words)[0].paradigms

    def laid_out(self, plan: _Plan) -> Placing:
        """Give each cell room for a prefix and a suffix, and keep those that get segments."""
        if plan in self._layouts:
            return self._layouts[plan]
        planned = [label for label, _ in plan]
        cells = {*self._unplaced, *self._several}
        cells.update(own for own in planned if own in self._sighted or planned.count(own) > 1)
        parts = {label: _roles(plan, label) for label in self._data.labels if label in cells}
        found = self._named(plan, parts)
        if parts:
            data = _spread(self._data, found.templates).attaching(found.affixes)
            forms = {data.labels[m]: form for m, form in shared_forms(Corpus(data, {})).items()}
            for label, own in parts.items():
                kept = {r: a for r, a in own.items() if a or forms.get(self._name(label, r, own))}
                parts[label] = kept or {_SUFFIX: None}
            found = self._named(plan, parts)
        self._layouts[plan] = found
        return found

    def _named(self, plan: _Plan, parts: dict[str, dict[str, Affix | None]]) -> Placing:
        found = Placing({}, {label: affix for label, affix in plan if label not in parts})
        for label, own in parts.items():
            before, after = found.templates[label] = [], []
            for role, affix in own.items():
                name = self._name(label, role, own)
                if affix:
                    found.affixes[name] = affix
                right = affix.attachment.from_right if affix else role == _SUFFIX
                (after if right else before).append(name)
        return found

    def _name(self, label: str, role: str, parts: Mapping[str, Affix | None]) -> str:
        """A cell's own label goes to its only part, to the user's affix, or to its suffix."""
        heir = _SUFFIX
        if label in self._reserved:
            heir = next(own for own, affix in parts.items() if affix)
        return label if role == heir or len(parts) == 1 else label + role


def _roles(plan: _Plan, label: str) -> dict[str, Affix | None]:
    """Return a cell's parts in order. A reduplicant may hold what is beyond it."""
    own = {_RED if a.attachment.copy else _INFIX: a for name, a in plan if name == label}
    roles = list(_ROLES)
    if copy := own.get(_RED):
        site, _, copy_first = copy.attachment
        if site == (SUFFIX if copy_first else PREFIX):
            roles.remove(_SUFFIX if copy_first else _PREFIX)
    return {role: own.get(role) for role in roles if role in own or role in (_PREFIX, _SUFFIX)}


def _with(chosen: list[Affix | None], index: int, affix: Affix | None) -> list[Affix | None]:
    return [*chosen[:index], affix, *chosen[index + 1 :]]


def _is_slight(sighting: Sighting) -> bool:
    """A process can well do the work of one segment: epenthesis, gemination or metathesis."""
    (_, copy, _), form = sighting.affixes[0]
    return copy in ("first C", "last C", "first onset") if copy else len(form) < 2


def _spread(data: Paradigms, templates: Templates) -> Paradigms:
    """Return the words with each cell's affixes in its place. The new labels come last."""
    if not templates:
        return data
    glosses = [in_order([data.labels[m] for m in w.morphemes], templates) for w in data.words]
    used = {label for gloss in glosses for label in gloss}
    new = (label for before, after in templates.values() for label in (*before, *after))
    labels = tuple(label for label in dict.fromkeys([*data.labels, *new]) if label in used)
    number = {label: m for m, label in enumerate(labels)}
    stems = {label for label, stem in zip(data.labels, data.is_stem, strict=True) if stem}
    words = []
    for word, gloss in zip(data.words, glosses, strict=True):
        own = Word(tuple([number[label] for label in gloss]), *word[1:])
        kept = gloss == [data.labels[m] for m in word.morphemes]
        words.append(own if kept else own.unmarked())
    is_stem = np.array([label in stems for label in labels])
    return Paradigms(data.inventory, labels, is_stem, tuple(words))
