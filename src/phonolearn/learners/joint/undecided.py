"""What the data leave open, and the missing cell that would settle it: `Gaps`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.learners.joint.corpus import Corpus
from phonolearn.learners.model import Input, Kind, Model, Underlying
from phonolearn.learners.posterior import SLIM, Evidence, Posterior, Shapes
from phonolearn.phonology.inventory import Form

_CELLS, _COMPARED = 12, 300


class Test(NamedTuple):
    """A word that the data lack, and what two analyses say that it is."""

    morphemes: str
    ours: Form
    theirs: Form


class Gaps:
    """The commonest cells that each stem lacks."""

    def __init__(self, corpus: Corpus) -> None:
        self._data = data = corpus.paradigms
        self._words = defaultdict(list)
        seen = defaultdict(set)
        for word, stem in zip(data.words, corpus.pivots.tolist(), strict=True):
            if stem >= 0:
                self._words[stem].append(word)
                seen[stem].add(tuple([-1 if m == stem else m for m in word.morphemes]))
        counts = Counter(sorted(cell for own in seen.values() for cell in own))
        self._missing = {
            stem: [[data.labels[stem if m < 0 else m] for m in cell] for cell in lacking]
            for stem, own in seen.items()
            if (lacking := [cell for cell, _ in counts.most_common(_CELLS) if cell not in own])
        }

    def between(self, ours: Model, theirs: Model) -> Test | None:
        """Return a missing word on which two analyses disagree, if there is one."""
        words = [
            w for own in self._missing.values() for w in own if set(w) <= theirs.lexicon.keys()
        ]
        words = words[:_COMPARED]
        outputs = [m.winners([m.inputs(labels)[0] for labels in words]) for m in (ours, theirs)]
        tests = map(Test, map("-".join, words), *outputs)
        return next((test for test in tests if test.ours != test.theirs), None)

    def open_stems(
        self, model: Model, fixed: Sequence[int]
    ) -> dict[str, tuple[list[Underlying], Test]]:
        """Return the forms of each stem that a missing word could yet tell apart, and that word."""
        labels, lexicon = self._data.labels, model.lexicon
        stems = {labels[stem]: stem for stem in sorted(self._missing.keys() - set(fixed))}
        evidence = {
            label: [
                Evidence([labels[m] for m in word.morphemes], word.form)
                for word in self._words[stem]
                if self._data.gloss(word) not in model.exceptions
            ]
            for label, stem in stems.items()
        }
        found = {label: [lexicon[label].forms[0].form] for label in stems if evidence[label]}
        posterior = Posterior(model, evidence)
        rivals = posterior.likelihoods(found, rounds=1)

        trials = [
            (label, form, word)
            for label, forms in rivals.items()
            for form in (forms if len(forms) > 1 and found[label][0] in forms else ())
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
        shapes, result = Shapes(model, without=live), {}
        for label, forms in live.items():
            scores = np.array([rivals[label][form] + shapes.log(form) for form in forms])
            scores[0] += SLIM
            ranked = posterior.ranked(forms, scores)
            if len(ranked) > 1:
                words = map("-".join, self._missing[stems[label]])
                tests = list(map(Test, words, *(outputs[label][one.form] for one in ranked[:2])))
                kinds = {forms[0]: lexicon[label].forms[0].kind}
                result[label] = (
                    [one._replace(kind=kinds.get(one.form, Kind.ABSTRACT)) for one in ranked],
                    next((test for test in tests if test.ours != test.theirs), tests[0]),
                )
        return result
