"""Where stress comes from: `best_account` chooses among three, by description length.

It may be stored, or made by processes, as the search for processes has it. It may be assigned last,
to words that the search has seen without it. Or it may be assigned first, so that processes can
see it: the search is then given each morpheme once for each way that it is stressed.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.formats.grammars import GrammarFile
from phonolearn.jobs.lexicon.processes.analysis import ProcessAnalysis
from phonolearn.jobs.lexicon.processes.length import (
    CONDITION,
    LISTING,
    STRESS,
    SUBSTITUTION,
    Pricing,
)
from phonolearn.jobs.lexicon.strata.outcome import Stratification
from phonolearn.jobs.lexicon.stress.assigning import Assigner, given, learned
from phonolearn.jobs.lexicon.stress.composites import Composer
from phonolearn.jobs.lexicon.stress.hiding import is_for_stress
from phonolearn.jobs.stress.words import STRESSING
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import Form, Inventory, UnchartedError
from phonolearn.phonology.stress import stress_levels, unstressed

Search = Callable[[Paradigms, GrammarFile | None, dict[int, list[Form]]], ProcessAnalysis]
"""Analyses some words, given any grammar file and any listed underlying forms."""
_PLAIN_RULE = 12.0
"""A rule that costs more may be an accident of a small table, and so has to beat storing stress."""


@dataclass(frozen=True, eq=False)
class StressAccount:
    analysis: ProcessAnalysis
    """Of the words as the search saw them."""
    written: GrammarFile
    """Without any stratum that the `assigner` stands for."""
    heard: Paradigms
    assigner: Assigner | None = None
    underlying: tuple[Form, ...] = ()
    """If stress comes first, the forms without it."""

    @property
    def is_first(self) -> bool:
        return bool(self.underlying)

    def misstressed(self) -> list[int]:
        """Return the words to which stress, coming last, would be wrongly assigned."""
        if self.assigner is None or self.is_first:
            return []
        forms = self.assigner.written([word.form for word in self.analysis.paradigms.words])
        return [i for i, word in enumerate(self.heard.words) if word.form != forms[i]]

    @cached_property
    def length(self) -> float:
        """It leaves out what a morpheme hides, which would count anew in each of its variants."""
        analysis, cost = self.analysis, self.assigner.cost if self.assigner else 0
        words = replace(self.heard, inventory=analysis.inventory)
        lexicon = _storage(self.underlying or analysis.forms, words) - analysis.length.lexicon
        listed = len(set(self.misstressed()) - set(analysis.exceptions))
        cost += (LISTING + 2 * SUBSTITUTION) * listed + CONDITION * self.is_first
        return analysis.length.total + lexicon + cost

    def allomorphs(self, restored: ProcessAnalysis) -> list[list[Form]]:
        """Return each morpheme's, but for any stress that is assigned."""
        plain = Composer(restored.inventory).plain if self.assigner else tuple
        return [list(dict.fromkeys(map(plain, own))) for own in restored.paradigms.allomorphs]

    def restored(
        self, analysis: ProcessAnalysis, found: Stratification
    ) -> tuple[ProcessAnalysis, Stratification]:
        """Return the search's results as they are for the words as heard, stress and all."""
        if self.assigner is None:
            return analysis, found
        stress, pairs = (
            self.assigner.stratum,
            zip(self.heard.words, analysis.paradigms.words, strict=True),
        )
        words = tuple(_divided_like(word, searched) for word, searched in pairs)
        inventory = stress.grammar.covered(analysis.inventory)
        data = replace(
            self.heard, inventory=inventory, words=words, attached=analysis.paradigms.attached
        )
        others = [
            one
            for one in found.strata
            if one.processes or self.written.spec.constraints or self.written.spec.strata
        ]
        if self.is_first:
            strata = [stress, *others]
            analysis = replace(analysis, forms=self.underlying, open_forms={})
        else:
            strata = [*others, stress, *self.assigner.after]
            wrong = replace(self, analysis=analysis).misstressed()
            analysis = replace(analysis, exceptions=tuple(sorted({*analysis.exceptions, *wrong})))
        # A grammar has one account of syllables, for all its strata.
        onsets, heavy = stress.grammar.onsets, stress.grammar.heavy
        strata = [
            replace(s, grammar=replace(s.grammar, onsets=onsets, heavy=heavy)) for s in strata
        ]
        found = replace(found, strata=tuple(strata), invented=found.invented * bool(others))
        return replace(analysis, paradigms=data), found


class _Given(NamedTuple):
    """A written stratum that assigns stress."""

    assigner: Assigner
    is_first: bool
    rest: GrammarFile


def best_account(
    data: Paradigms,
    written: GrammarFile,
    listed: dict[int, list[Form]],
    search: Search,
    monitor: Monitor,
    *,
    learning: bool,
) -> StressAccount:
    """Unless `learning`, stress is assigned only by a stratum of the written grammar."""

    def stored(grammar: GrammarFile | None) -> StressAccount:
        return StressAccount(search(data, grammar, listed), written, data)

    if not data.inventory.plus("stress").any():
        return stored(written)
    try:
        inventory = STRESSING.covered(data.inventory)
    except UnchartedError:
        return stored(written)  # The user's chart lacks some vowel at some level of stress.
    heard, forms = replace(data, inventory=inventory), [word.form for word in data.words]
    known = _given(written, forms, inventory)
    has_own = stress_levels(inventory)[[s for own in listed.values() for f in own for s in f]].any()
    if known is None and (not learning or has_own or "stress" in str(written.spec.processes)):
        return stored(written)

    rest = known.rest if known else written
    last = known.assigner if known else _worthwhile(forms, heard, monitor)
    accounts = []
    if last and not (known and known.is_first):
        accounts.append(
            StressAccount(search(_without_stress(heard), rest, listed), rest, heard, last)
        )
        if known:
            return accounts[0]
    if not (accounts and _is_regular(accounts[0])):
        accounts.append(stored(None if known else written))
    basis = accounts[0]
    if not (data.attached or listed):
        accounts = [] if known else accounts
        for account in _stress_first(heard, basis, rest, known, search, monitor):
            accounts.append(account)
            is_simple = not (account.analysis.exceptions or account.analysis.processes[1:])
            if is_simple and account is _shortest(accounts):
                break
    return _shortest(accounts or [basis])


def _shortest(accounts: Sequence[StressAccount]) -> StressAccount:
    return min(accounts, key=lambda one: one.length)


def _given(written: GrammarFile, forms: Sequence[Form], inventory: Inventory) -> _Given | None:
    """Find a weighted stratum that does nothing but assign stress, before or after the others."""
    strata = written.strata(inventory) if written.spec.strata else ()
    for number, stratum in enumerate(strata):
        if is_for_stress(stratum) and stratum.grammar.weights:
            assigner, specs = given(stratum, forms, inventory), written.spec.strata
            later = [one.processes for one in strata[number + 1 :]]
            is_last = later in ([], [one.processes for one in assigner.after])
            if is_last or not number:
                rest = msgspec.structs.replace(
                    written.spec, strata=specs[:number] if is_last else specs[1:]
                )
                return _Given(assigner, not is_last, replace(written, spec=rest))
    return None


def _worthwhile(forms: Sequence[Form], data: Paradigms, monitor: Monitor) -> Assigner | None:
    """A rule that costs much more than a stress stored in every stem is not worth a search."""
    found = learned(forms, data.inventory, monitor)
    return found if found and found.cost <= _PLAIN_RULE + STRESS * data.is_stem.sum() else None


def _is_regular(account: StressAccount) -> bool:
    """Say whether a plain rule, with no exception shared by two words, leaves nothing to store."""
    assert account.assigner is not None
    data = account.heard
    uses = Counter(m for i in account.misstressed() for m in data.words[i].morphemes)
    modest = account.assigner.cost <= max(_PLAIN_RULE, data.is_stem.sum())
    return modest and max(uses.values(), default=0) < 2


def _without_stress(data: Paradigms) -> Paradigms:
    plain = Composer(data.inventory).plain
    words = (
        word._replace(
            morphs=tuple(map(plain, word.morphs)),
            pieces=tuple(piece._replace(form=plain(piece.form)) for piece in word.pieces),
        )
        for word in data.words
    )
    attached = {m: own._replace(form=plain(own.form)) for m, own in data.attached.items()}
    return replace(data, words=tuple(words), attached=attached)


def _divided_like(word: Word, searched: Word) -> Word:
    """Give a word the boundaries that were found in a copy of it."""
    if not searched.pieces:
        return searched._replace(morphemes=word.morphemes, morphs=_cut(word.form, searched.morphs))
    cut = _cut(word.form, [piece.form for piece in searched.pieces])
    pieces = tuple(own._replace(form=form) for own, form in zip(searched.pieces, cut, strict=True))
    return searched._replace(pieces=pieces)


def _cut(form: Form, like: Sequence[Form]) -> tuple[Form, ...]:
    return tuple([form[a:b] for a, b in pairwise(accumulate(map(len, like), initial=0))])


def _stress_first(
    heard: Paradigms,
    basis: StressAccount,
    written: GrammarFile,
    known: _Given | None,
    search: Search,
    monitor: Monitor,
) -> Iterator[StressAccount]:
    """The `basis` gives the boundaries, and the underlying forms but for their vowels."""
    pairs = zip(heard.words, basis.analysis.paradigms.words, strict=True)
    inventory = STRESSING.covered(basis.analysis.inventory)
    heard = replace(heard, inventory=inventory, words=tuple(_divided_like(*pair) for pair in pairs))
    composer, tried = Composer(inventory), set()
    for strong in (True, False):
        each = zip(basis.analysis.forms, heard.allomorphs, strict=True)
        composites = [composer.composite(base, list(own), strong=strong) for base, own in each]
        forms = tuple(one.form for one in composites)
        morphs = [[forms[m] for m in word.morphemes] for word in heard.words]
        inputs = [sum(own, ()) for own in morphs]
        if forms in tried or (
            not known and inputs == unstressed([w.form for w in heard.words], inventory)
        ):
            continue
        tried.add(forms)
        marked = [
            sum(
                (composites[m].stressed[own] for m, own in zip(w.morphemes, w.morphs, strict=True)),
                (),
            )
            for w in heard.words
        ]
        if assigner := known.assigner if known else _worthwhile(marked, heard, monitor):
            assigner = replace(
                assigner, inventory=assigner.stratum.grammar.covered(inventory), hiding={}
            )
            stressed = [_cut(*pair) for pair in zip(assigner.stressed(inputs), morphs, strict=True)]
            variants, listed = _variants(heard, stressed)
            yield StressAccount(search(variants, written, listed), written, heard, assigner, forms)


def _variants(
    data: Paradigms, stressed: Sequence[Sequence[Form]]
) -> tuple[Paradigms, dict[int, list[Form]]]:
    """Make a morpheme of each way that one is stressed, and list its form."""
    keys = [
        list(zip(w.morphemes, own, strict=True))
        for w, own in zip(data.words, stressed, strict=True)
    ]
    numbers = {key: n for n, key in enumerate(sorted({key for own in keys for key in own}))}
    words = (
        word._replace(morphemes=tuple([numbers[key] for key in own]))
        for word, own in zip(data.words, keys, strict=True)
    )
    sources = [m for m, _ in numbers]
    labels = tuple([data.labels[m] for m in sources])
    variants = Paradigms(data.inventory, labels, data.is_stem[sources], tuple(words))
    return variants, {n: [form] for (_, form), n in numbers.items()}


def _storage(forms: Sequence[Form], data: Paradigms) -> float:
    width = max(map(len, forms))
    table = np.array([(len(own), *own, *[0] * (width - len(own))) for own in forms], np.int32)
    return Pricing(data.inventory).of_lexicon(table, data.is_stem)[1] / 100
