"""A stem's underlying form, given a model and some of the stem's words: `Posterior`.

    P(form | words) ∝ P(form) · Π P(word | form)

P(form) is a bigram model of the lexicon's stems. The forms tried are what each word shows, the
composites of these, and forms that undo further edits that GEN can make.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ragged
from phonolearn.data.paradigms import looks_like_stem
from phonolearn.engine.gen import build_gen
from phonolearn.jobs.lexicon.maxlex.hypotheses import alignment_costs
from phonolearn.models.lexicon import Input, LexiconModel, Underlying, joined
from phonolearn.models.notated import Surface
from phonolearn.monitor import Monitor
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.inventory import Form

SLIM = 0.7
"""The log of the odds that a form is just as it seems, beyond what its shape says."""
_NEIGHBOURS, _BEAM, _REACH, _COMPOSITES = 60, 2, 2, 64
_MISSED = 1e-6
_IMPOSSIBLE, _WITHIN, _LEAST, _SMOOTHING = -500, 4.0, 0.005, 10


class Evidence(NamedTuple):
    labels: Sequence[str]
    form: Form


class Bigrams:
    """Bigram probabilities of the segments in stems, less those `without`."""

    def __init__(self, model: LexiconModel, without: Collection[str] = ()) -> None:
        self._edge = size = len(model.inventory)
        known = [m for label, m in model.lexicon.items() if m.is_stem and label not in without]
        segments = (
            Ragged.of([m.forms[0].form for m in known if len(m.forms) == 1]).ended(size).values
        )
        counts = np.zeros((size + 1, size + 1))
        np.add.at(counts, (np.roll(segments, 1), segments), 1)
        # What is unseen after a segment is guessed from what follows others of its major class.
        major = np.append(model.inventory.plus("syllabic"), 2)
        by_class = (major[:, None] == major) @ counts + 0.5
        counts += _SMOOTHING * by_class / by_class.sum(axis=1, keepdims=True)
        self.logs = np.log(counts / counts.sum(axis=1, keepdims=True))

    def log(self, form: Form) -> float:
        return float(self.logs[(self._edge, *form), (*form, self._edge)].sum())


class Posterior:
    """`evidence` has words for each unknown morpheme. Their other morphemes are in the model."""

    def __init__(
        self, model: LexiconModel, evidence: Mapping[str, Sequence[Evidence]], monitor: Monitor
    ) -> None:
        self._model, self._monitor = model, monitor
        # The longest word shows the most of its stem, and so rules out the most.
        self._evidence = {
            label: sorted(own, key=lambda word: (-len(word.form), word))
            for label, own in evidence.items()
        }
        self._shapes = Bigrams(model)
        self._surfaces = [Surface(one.grammar, model.inventory) for one in model.strata]

    def forms(self) -> dict[str, list[Underlying]]:
        """Return each morpheme's forms, best first; none, if GEN cannot derive its words."""
        starts = {label: list(dict.fromkeys(self._pieces(label))) for label in self._evidence}
        tried = {label: [*starts[label], *self._composites(label)] for label in starts}
        found = {}
        for label, own in self.likelihoods(tried, rounds=3).items():
            scores = np.array([log + self._shapes.log(form) for form, log in own.items()])
            scores[[i for i, form in enumerate(own) if form in starts[label]]] += SLIM
            found[label] = self.ranked(list(own), scores) if own else []
        return found

    def nearest(self, label: str) -> list[Underlying]:
        """Return the forms that give the most of a morpheme's words, when none gives them all."""
        words = self._evidence[label]
        forms = list(dict.fromkeys([*self._pieces(label), *self._composites(label)]))
        inputs = [[self.input(word.labels, label, form)] for form in forms for word in words]
        chances = self._model.probabilities(inputs, [word.form for _ in forms for word in words])
        logs = np.log(chances + _MISSED).reshape(len(forms), -1).sum(axis=1)
        best = np.flatnonzero(logs > logs.max() - _WITHIN)
        scores = logs[best] + [self._shapes.log(forms[i]) for i in best]
        return self.ranked([forms[i] for i in best], scores)

    def likelihoods(
        self, starts: Mapping[str, list[Form]], rounds: int
    ) -> dict[str, dict[Form, float]]:
        """Return the log likelihood of each form that is nearly the best, a few edits away."""
        logs: dict[str, dict[Form, float]] = {label: {} for label in starts}
        self._score([(label, form) for label in starts for form in starts[label]], logs)
        expanded: set[tuple[str, Form]] = set()
        for _ in range(rounds):
            best = [
                (label, form)
                for label, own in logs.items()
                for form in sorted(own, key=lambda f: -own[f] - self._shapes.log(f))[:_BEAM]
                if (label, form) not in expanded
            ]
            expanded.update(best)
            self._score(
                [pair for pair in self._marked_neighbours(best) if pair[1] not in logs[pair[0]]],
                logs,
            )
        floors = {
            label: max(max(own.values()) - _WITHIN, _IMPOSSIBLE) for label, own in logs.items()
        }
        return {
            label: {form: log for form, log in own.items() if log > floors[label]}
            for label, own in logs.items()
        }

    def input(self, labels: Sequence[str], unknown: str, form: Form) -> Input:
        return self._model.input(labels, *self._parts(labels, unknown, form))

    def _parts(
        self, labels: Sequence[str], unknown: str, form: Form
    ) -> tuple[list[Form], list[bool]]:
        lexicon = self._model.lexicon
        morphs = [form if label == unknown else lexicon[label].forms[0].form for label in labels]
        return morphs, [self.is_stem(self._model, label, labels) for label in labels]

    def _unbuilt(self, label: str, word: Evidence) -> list[Form]:
        """Return what may be the stem of a word, if it has an infix or reduplicant."""
        attachments = self._model.attachments(word.labels)
        if not (attachments and self.is_stem(self._model, label, word.labels)):
            return []
        parts = self._parts(word.labels, label, ())
        return self._model.affixer.stems_in(word.form, *parts, attachments)

    @staticmethod
    def is_stem(model: LexiconModel, label: str, word: Sequence[str]) -> bool:
        """An unknown morpheme is a stem, unless it is written as an affix and its word has one."""
        if label in model.lexicon:
            return model.lexicon[label].is_stem
        has_stem = any(model.lexicon[other].is_stem for other in word if other in model.lexicon)
        return looks_like_stem(label) or not has_stem

    @staticmethod
    def ranked(forms: Sequence[Form], scores: Floats) -> list[Underlying]:
        odds = np.exp(scores - scores.max())
        odds[odds < min(_LEAST * odds.sum(), 1)] = 0
        order = np.argsort(-odds, kind="stable")[: np.count_nonzero(odds)]
        return [Underlying(forms[i], float(odds[i] / odds.sum())) for i in order]

    def _pieces(self, label: str) -> Iterator[Form]:
        """List what is left of each word, when about the length of its other morphemes is cut."""
        for word in self._evidence[label]:
            yield from self._unbuilt(label, word)
            form, (before, after) = word.form, map(_cuts, self._sides(label, word))
            yield from (form[a : max(a, len(form) - b)] for a in before for b in after)

    def _sides(self, label: str, word: Evidence) -> tuple[Form, Form]:
        """Return the underlying segments before and after the unknown morpheme."""
        morphs, at = self._parts(word.labels, label, ())[0], word.labels.index(label)
        return sum(morphs[:at], ()), sum(morphs[at + 1 :], ())

    def _allomorph(self, label: str, word: Evidence) -> Form:
        """Cut off the two ends of the word that are most like its other morphemes."""
        if unbuilt := self._unbuilt(label, word):
            return unbuilt[0]
        form, (before, after) = word.form, self._sides(label, word)
        start = min(_cuts(before), key=lambda n: self._distance(before, form[:n]))
        rest = form[start:]
        ends = [max(0, len(rest) - n) for n in _cuts(after)]
        return rest[: min(ends, key=lambda end: self._distance(after, rest[end:]))]

    def _composites(self, label: str) -> list[Form]:
        """Align the allomorphs, and fill each column with something that GEN turns into all of it.

        No word need show such a form, and it may be many edits from every word.
        """
        allomorphs = {self._allomorph(label, word) for word in self._evidence[label]}
        if len(allomorphs) == 1:
            return []
        edits, gap, logs = self._edits, self._aligner.gap, self._shapes.logs
        rows = self._aligner.align(sorted(allomorphs, key=lambda form: (-len(form), form)))
        beam: dict[Form, float] = {(): 0.0}
        for cells in zip(*rows, strict=True):
            column = sorted(set(cells))
            reaches = edits[:, column]
            reaches[gap] |= np.equal(column, gap)
            options = np.flatnonzero(reaches.all(axis=1)).tolist()
            # A segment that GEN cannot account for may belong to a neighbouring morpheme.
            if len(column) == 1 or not options:
                options = column
            longer: dict[Form, float] = {}
            for option in options:
                cost = self._costs[option, column].sum()
                for form, score in beam.items():
                    if option == gap:
                        longer[form] = max(score - cost, longer.get(form, -np.inf))
                    else:
                        previous = form[-1] if form else gap
                        longer[*form, option] = score - cost + logs[previous, option]
            best = sorted(longer, key=longer.__getitem__, reverse=True)[:_COMPOSITES]
            beam = {form: longer[form] for form in best}
        return list(beam)

    def _distance(self, underlying: Form, surface: Form) -> float:
        columns = zip(*self._aligner.align([underlying, surface]), strict=True)
        return float(sum(self._costs[pair] for pair in columns))

    @cached_property
    def _edits(self) -> Bools:
        """What the strata's GENs can do between them."""
        inventory, native = self._model.inventory, self._model.native
        grammars = (one.grammar for one in self._model.strata)
        gens = [build_gen(one.gen, one.faithfulness, inventory, native) for one in grammars]
        return np.asarray(np.any([gen.edits for gen in gens], axis=0))

    @cached_property
    def _costs(self) -> Floats:
        return alignment_costs(self._model.inventory, self._edits)

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self._costs)

    def _score(self, pairs: list[tuple[str, Form]], logs: dict[str, dict[Form, float]]) -> None:
        """Add these forms to `logs`, a word at a time, giving up on any that fall far behind."""
        totals = dict.fromkeys(pairs, 0.0)
        floors = {
            label: max(own.values(), default=-np.inf) - _WITHIN for label, own in logs.items()
        }
        for turn in count():
            going = [
                (label, form)
                for (label, form), total in totals.items()
                if turn < len(self._evidence[label]) and total > max(floors[label], _IMPOSSIBLE)
            ]
            if not going:
                break
            self._monitor.progress("inferring underlying forms")
            words = [self._evidence[label][turn] for label, _ in going]
            inputs = [[self.input(w.labels, *pair)] for w, pair in zip(words, going, strict=True)]
            chances = self._model.probabilities(inputs, [word.form for word in words])
            for pair, log in zip(going, np.log(chances + 1e-300).tolist(), strict=True):
                totals[pair] += log
        for (label, form), total in totals.items():
            logs[label][form] = total

    def _marked_neighbours(self, pairs: list[tuple[str, Form]]) -> list[tuple[str, Form]]:
        """A grammar undoes an edit only if it makes a word more marked. One word is checked."""
        near = [(i, (label, f)) for i, (label, form) in enumerate(pairs) for f in self._near(form)]
        everything = [*pairs, *(pair for _, pair in near)]
        inputs = [self.input(self._evidence[label][0].labels, label, f) for label, f in everything]
        words, strata = joined(inputs), zip(self._surfaces, self._model.strata, strict=True)
        costs = np.sum([own.violations(words) @ one.weights for own, one in strata], 0).tolist()
        others = zip(near, costs[len(pairs) :], strict=True)
        return [pair for (i, pair), cost in others if cost > costs[i] + 0.5]

    def _near(self, form: Form) -> Iterator[Form]:
        """List the likeliest forms that one edit turns into this."""
        edits, logs, size = self._edits, self._shapes.logs, len(form)
        padded = np.array([-1, *form, -1])
        joins = logs[padded[:-1], padded[1:]]
        # The rows are first each gap, and then each segment; the last column is ∅.
        left, right = np.append(padded[:-1], padded[:-2]), np.append(padded[1:], padded[2:])
        gains = logs[left] + logs[:, right].T
        gains[:, -1] = logs[left, right]
        gains -= np.append(joins, joins[:-1] + joins[1:])[:, None]
        surface = np.append(np.full(size + 1, -1), padded[1:-1])
        gains[~edits[:, surface].T] = gains[np.arange(len(surface)), surface] = -np.inf
        for at in np.argsort(-gains, axis=None, kind="stable")[:_NEIGHBOURS].tolist():
            row, segment = divmod(at, len(logs))
            start, end = (row, row) if row <= size else (row - size - 1, row - size)
            if gains[row, segment] > -np.inf:
                middle = () if segment == len(logs) - 1 else (segment,)
                yield (*form[:start], *middle, *form[end:])


def _cuts(side: Form) -> range:
    """Return how many segments of a word may spell these underlying ones."""
    if not side:
        return range(1)
    return range(max(0, len(side) - _REACH), len(side) + _REACH + 1)
