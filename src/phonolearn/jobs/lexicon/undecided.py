"""What the data leave open, and the missing cell that would settle it: `Gaps`."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.data.paradigms import Paradigms
from phonolearn.jobs.lexicon.entries import Decision
from phonolearn.jobs.lexicon.posterior import SLIM, Bigrams, Evidence, Posterior
from phonolearn.models.lexicon import Input, Kind, LexiconModel, Underlying
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import Form

_CELLS = 12


def free_stems(data: Paradigms) -> Ints:
    """Each word's *free* morpheme, or -1: a stem that is the rarest part of all its words.

    No two share a word, so all can be re-estimated at once when an affix changes.
    """
    uses = np.bincount(data.morphemes.values).tolist()
    rank = [
        (not stem, used, m) for m, (stem, used) in enumerate(zip(data.is_stem, uses, strict=True))
    ]
    rarest = np.array([min(word.morphemes, key=rank.__getitem__) for word in data.words])
    free = np.bincount(rarest, minlength=len(uses)) == uses
    return np.where(free[rarest], rarest, -1)


class Gaps:
    """The commonest cells that each stem lacks."""

    def __init__(self, data: Paradigms, monitor: Monitor) -> None:
        self._data, self._monitor = data, monitor
        self._words = defaultdict(list)
        seen = defaultdict(set)
        for word, stem in zip(data.words, free_stems(data).tolist(), strict=True):
            if stem >= 0:
                self._words[stem].append(word)
                seen[stem].add(tuple([-1 if m == stem else m for m in word.morphemes]))
        counts = Counter(sorted(cell for own in seen.values() for cell in own))
        self._missing = {
            stem: [[data.labels[stem if m < 0 else m] for m in cell] for cell in lacking]
            for stem, own in seen.items()
            if (lacking := [cell for cell, _ in counts.most_common(_CELLS) if cell not in own])
        }

    def deciding(self, model: LexiconModel) -> dict[str, Decision]:
        """For each stem with several forms, return a missing word on which its best two differ."""
        labels, found = self._data.labels, {}
        stems = [stem for stem in self._missing if len(model.lexicon[labels[stem]].forms) > 1]
        inputs = []
        for stem in stems:
            for form in model.lexicon[labels[stem]].forms[:2]:
                for word in self._missing[stem]:
                    forms = {own: model.lexicon[own].forms[0] for own in word}
                    forms[labels[stem]] = form
                    inputs.append(model.input(word, [forms[own].form for own in word]))
        outputs = iter(model.winners(inputs) if inputs else ())
        for stem in stems:
            words = self._missing[stem]
            ours, theirs = ([next(outputs) for _ in words] for _ in range(2))
            tests = self._decisions(words, ours, theirs)
            found[labels[stem]] = next((one for one in tests if one.form != one.rival), tests[0])
        return dict(sorted(found.items()))

    def left_open(
        self, model: LexiconModel, fixed: Collection[int]
    ) -> tuple[LexiconModel, dict[str, Decision]]:
        """Give each stem all the forms that its words allow, but for the stems that are `fixed`.

        Also returns, for each stem so opened, the missing word that would decide.
        """
        if not self._missing:
            return model, {}
        self._monitor.progress("finding what the data leave open")
        opened = self._open_stems(model, fixed)
        entries = {label: model.lexicon[label]._replace(forms=opened[label][0]) for label in opened}
        tests = {label: test for label, (_, test) in opened.items()}
        return replace(model, lexicon=model.lexicon | entries), tests

    def _decisions(
        self, words: list[list[str]], ours: list[Form], theirs: list[Form]
    ) -> list[Decision]:
        spell = self._data.inventory.spell
        return list(map(Decision, map("-".join, words), map(spell, ours), map(spell, theirs)))

    def _open_stems(
        self, model: LexiconModel, fixed: Collection[int]
    ) -> dict[str, tuple[list[Underlying], Decision]]:
        """Return the forms of each stem that a missing word could yet tell apart, and that word."""
        labels, lexicon = self._data.labels, model.lexicon
        # A stem that already has several forms needs them all, to account for its words.
        stems = {
            labels[stem]: stem
            for stem in sorted(self._missing.keys() - set(fixed))
            if len(lexicon[labels[stem]].forms) == 1
        }
        evidence = {
            label: [
                Evidence([labels[m] for m in word.morphemes], word.form)
                for word in self._words[stem]
                if self._data.gloss(word) not in model.exceptions
            ]
            for label, stem in stems.items()
        }
        found = {label: [lexicon[label].forms[0].form] for label in stems if evidence[label]}
        posterior = Posterior(model, evidence, self._monitor)
        rivals = posterior.likelihoods(found, rounds=1)

        trials = [
            (label, form, word)
            for label, forms in rivals.items()
            if len(forms) > 1 and found[label][0] in forms
            for form in forms
            for word in self._missing[stems[label]]
        ]
        inputs: list[Input] = [posterior.input(word, label, form) for label, form, word in trials]
        outputs: dict[str, dict[Form, list[Form]]] = defaultdict(lambda: defaultdict(list))
        for (label, form, _), output in zip(trials, model.winners(inputs), strict=True):
            outputs[label][form].append(output)
        # A form that no cell could tell from the one found is abstract to no purpose.
        live = {
            label: forms
            for label, own in outputs.items()
            if len(forms := [*found[label], *(f for f in own if own[f] != own[found[label][0]])])
            > 1
        }
        shapes, result = Bigrams(model, without=live), {}
        for label, forms in live.items():
            scores = np.array([rivals[label][form] + shapes.log(form) for form in forms])
            scores[0] += SLIM
            ranked = posterior.ranked(forms, scores)
            if len(ranked) > 1:
                ours, theirs = (outputs[label][one.form] for one in ranked[:2])
                tests = self._decisions(self._missing[stems[label]], ours, theirs)
                kinds = {forms[0]: lexicon[label].forms[0].kind}
                result[label] = (
                    [one._replace(kind=kinds.get(one.form, Kind.ABSTRACT)) for one in ranked],
                    next((test for test in tests if test.form != test.rival), tests[0]),
                )
        return result
