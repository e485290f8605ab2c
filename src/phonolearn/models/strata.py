"""One level of a grammar, a `Stratum`, and what it makes of inputs: a `Mapper`.

A stratum's output, with its morpheme boundaries, is the next one's input. One that has processes
and no constraints applies the processes themselves.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Growing, Ints, Numbering, Ragged, add_by, offsets
from phonolearn.engine.boundaries import parted
from phonolearn.engine.cascade import Cascade, Morphs
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.mappings import Mappings
from phonolearn.engine.orders import ByWeights
from phonolearn.engine.rows import tableau_rows
from phonolearn.engine.transducer import Transducer
from phonolearn.models.prior import Prior
from phonolearn.notation.faithfulness import Inputs
from phonolearn.notation.processes import Process
from phonolearn.phonology.inventory import Form, Inventory

COVERAGE = 0.9999
NEGLIGIBLE = 1e-6
_ARCS_AT_ONCE = 1_000_000
_SEARCH_WIDTHS = (1, 8, 128)
_SLIGHT = 1e-4


class Input(NamedTuple):
    """One underlying form of a whole word."""

    morphs: tuple[Form, ...]
    stems: tuple[bool, ...]
    probability: float


class DerivedForm(NamedTuple):
    form: Form
    violations: Floats
    """Those of its most harmonic derivation."""
    probability: float
    """The sum over all its derivations."""
    telling: bool = True
    """As for a `Row`: one that is not is worth showing only if it is likely."""


@dataclass(frozen=True, eq=False)
class Stratum:
    grammar: Grammar
    prior: Prior | None
    weights: Floats
    processes: tuple[Process, ...] = ()
    """Those that it carries out, in order."""
    rates: tuple[float, ...] = ()
    """If it is `applied`, the probability that each process applies at a site. By default it is
    1, or a half for an optional one."""
    opaque: frozenset[str] = frozenset()
    """Its markedness constraints that later strata make untrue of the surface."""

    @property
    def applied(self) -> bool:
        """It applies its processes as rules, for want of constraints that state them."""
        return bool(self.processes) and not self.grammar.constraints

    @property
    def named_weights(self) -> dict[str, float]:
        return dict(zip(self.grammar.constraints, self.weights.tolist(), strict=True))

    def cascade(self, inventory: Inventory) -> Cascade:
        return Cascade(self.processes, inventory, self.grammar.syllabifier(inventory))

    def mapper(self, inventory: Inventory, native: int | None = None) -> "Mapper":
        cascade = self.cascade(inventory)
        if self.applied:
            return ByRules(cascade, self.rates)
        return ByConstraints(Transducer(self.grammar, inventory, native), self.weights, cascade)


class Mapper(ABC):
    """A word is a list of inputs, each with its probability."""

    @abstractmethod
    def probabilities(self, words: Sequence[Sequence[Input]], outputs: Sequence[Form]) -> Floats:
        """Return the probability of each word's output, summed over the word's inputs."""

    @abstractmethod
    def outputs(self, words: Sequence[Sequence[Input]]) -> list[list[tuple[Form, float]]]:
        """Return each word's likeliest outputs, best first, with their exact probabilities.

        They cover 99.99% of the probability, unless that takes more than 128 for an input.
        """

    @abstractmethod
    def winners(self, inputs: Sequence[Input]) -> list[Form]: ...

    @abstractmethod
    def tableaux(
        self, inputs: Sequence[Input], observed: Sequence[Iterable[Form]], size: int
    ) -> list[list[DerivedForm]]:
        """Return each input's `size` best candidates, and the others that `tableau_rows` shows."""

    @abstractmethod
    def parted(self, inputs: Sequence[Input], outputs: Sequence[Form]) -> list[Morphs]:
        """Divide each output, which its input must be able to give, into that input's morphemes."""

    def passed(self, words: Sequence[Sequence[Input]]) -> list[list[Input]]:
        """Return each word's inputs to the next stratum, the likeliest first."""
        keys = dict.fromkeys(one[:2] for own in words for one in own)
        distinct = [Input(morphs, stems, 1) for morphs, stems in keys]
        outputs = self.outputs([[one] for one in distinct])
        pairs = [(one, *pair) for one, own in zip(distinct, outputs, strict=True) for pair in own]
        parted = self.parted([pair[0] for pair in pairs], [pair[1] for pair in pairs])
        results = defaultdict(list)
        for (one, _, chance), morphs in zip(pairs, parted, strict=True):
            results[one.morphs, one.stems].append((morphs, chance))
        found = []
        for word in words:
            sums: dict[Morphs, float] = defaultdict(float)
            for one in word:
                for morphs, chance in results[one.morphs, one.stems]:
                    sums[morphs] += one.probability * chance
            best, *rest = sorted(sums.items(), key=lambda pair: -pair[1])
            kept = [best, *(pair for pair in rest if pair[1] >= NEGLIGIBLE)]
            found.append([Input(morphs, word[0].stems, chance) for morphs, chance in kept])
        return found


class ByRules(Mapper):
    def __init__(self, cascade: Cascade, rates: Sequence[float]) -> None:
        self._cascade = cascade
        self._rates = rates or [0.5 if one.optional else 1.0 for one in cascade.processes]

    def probabilities(self, words: Sequence[Sequence[Input]], outputs: Sequence[Form]) -> Floats:
        pairs = zip(words, outputs, strict=True)
        return np.array([self._chances(word).get(output, 0.0) for word, output in pairs])

    def outputs(self, words: Sequence[Sequence[Input]]) -> list[list[tuple[Form, float]]]:
        return [_ranked(self._chances(word).items()) for word in words]

    def winners(self, inputs: Sequence[Input]) -> list[Form]:
        return [own[0][0] for own in self.outputs([[one] for one in inputs])]

    def tableaux(
        self, inputs: Sequence[Input], observed: Sequence[Iterable[Form]], size: int
    ) -> list[list[DerivedForm]]:
        outputs = self.outputs([[one._replace(probability=1)] for one in inputs])
        return [[DerivedForm(form, np.zeros(0), chance) for form, chance in own] for own in outputs]

    def parted(self, inputs: Sequence[Input], outputs: Sequence[Form]) -> list[Morphs]:
        pairs = zip(inputs, outputs, strict=True)
        return [_morphs_by_form(self._cascade, one)[output] for one, output in pairs]

    def _chances(self, word: Sequence[Input]) -> dict[Form, float]:
        chances: dict[Form, float] = defaultdict(float)
        for one in word:
            for derivation in self._cascade.variants(one.morphs, one.stems):
                chance = one.probability
                for step, rate in zip(derivation.steps, self._rates, strict=True):
                    chance *= rate ** len(step.sites) * (1 - rate) ** len(step.declined)
                chances[derivation.form] += chance
        return chances


class ByConstraints(Mapper):
    """Where the `cascade` gives the same output as the constraints, it places the boundaries."""

    def __init__(self, transducer: Transducer, weights: Floats, cascade: Cascade) -> None:
        self.transducer, self.weights, self._cascade = transducer, weights, cascade

    def probabilities(self, words: Sequence[Sequence[Input]], outputs: Sequence[Form]) -> Floats:
        return _Words(self, words).probabilities(np.arange(len(words)), Ragged.of(outputs))

    def outputs(self, words: Sequence[Sequence[Input]]) -> list[list[tuple[Form, float]]]:
        batch = _Words(self, words)
        found: list[list[tuple[Form, float]]] = [[] for _ in words]
        short = np.arange(len(words))
        enough = COVERAGE * np.array([sum(one.probability for one in word) for word in words])
        for width in _SEARCH_WIDTHS:
            if len(short):
                word, outputs = batch.best(short, width)
                chances = batch.probabilities(word, outputs)
                for index in short.tolist():
                    found[index] = []
                for index, *output in zip(
                    word.tolist(), outputs.tuples(), chances.tolist(), strict=True
                ):
                    found[index].append((output[0], output[1]))
                short = short[add_by(word, chances, len(words))[short] < enough[short]]
        return list(map(_ranked, found))

    def winners(self, inputs: Sequence[Input]) -> list[Form]:
        return best_candidates(self.transducer, joined(inputs), self.weights, 1).outputs.tuples()

    def decided(self, inputs: Sequence[Input]) -> Iterator[dict[int, tuple[Form, Form]]]:
        """For each constraint, yield the inputs at which only it keeps a loser from the top.

        Each has its winner, and of such losers the one that violates the constraint least.
        """
        given, size = joined(inputs), len(self.weights)
        best = best_candidates(self.transducer, given, self.weights, 1)
        winners = best.outputs.tuples()
        for own in np.eye(size, dtype=bool):
            rest = np.where(own, 0, self.weights)
            top = best_candidates(self.transducer, given, np.where(own, _SLIGHT, rest), 2)
            ahead = (top.violations - best.violations[top.input]) @ rest < _SLIGHT
            pairs = compress(zip(top.input.tolist(), top.outputs.tuples(), strict=True), ahead)
            yield {i: (winners[i], form) for i, form in [*pairs][::-1] if form != winners[i]}

    def tableaux(
        self, inputs: Sequence[Input], observed: Sequence[Iterable[Form]], size: int
    ) -> list[list[DerivedForm]]:
        order = ByWeights.of(self.weights)
        found = tableau_rows(self.transducer, joined(inputs), order, observed, likely=size)
        rows = {(i, row.form): row for i, own in enumerate(found) for row in own}
        words = _Words(self, [[one._replace(probability=1)] for one in inputs])
        which, forms = np.array([i for i, _ in rows]), Ragged.of([form for _, form in rows])
        chances = words.probabilities(which, forms).tolist()
        tableaux: list[list[DerivedForm]] = [[] for _ in inputs]
        for ((i, form), row), chance in zip(rows.items(), chances, strict=True):
            tableaux[i].append(DerivedForm(form, row.violations, chance, row.telling))
        return [sorted(candidates, key=lambda one: -one.probability) for candidates in tableaux]

    def parted(self, inputs: Sequence[Input], outputs: Sequence[Form]) -> list[Morphs]:
        known = cache(partial(_morphs_by_form, self._cascade))
        found = [
            one.morphs if sum(one.morphs, ()) == output else known(one).get(output, ())
            for one, output in zip(inputs, outputs, strict=True)
        ]
        if rest := [i for i, own in enumerate(found) if not own]:
            given, spelt = [inputs[i] for i in rest], [outputs[i] for i in rest]
            words = [one.morphs for one in given]
            every = parted(self.transducer, joined(given), words, spelt, self.weights)
            for i, morphs in zip(rest, every, strict=True):
                found[i] = morphs
        return found


def _morphs_by_form(cascade: Cascade, given: Input) -> dict[Form, Morphs]:
    return {one.form: one.morphs for one in cascade.variants(given.morphs, given.stems)[::-1]}


def _ranked(outputs: Iterable[tuple[Form, float]]) -> list[tuple[Form, float]]:
    best, *rest = sorted(outputs, key=lambda pair: (-round(pair[1], 12), pair[0]))
    return [best, *(pair for pair in rest if pair[1] >= NEGLIGIBLE)]


class _Words:
    """Many words' inputs, as arrays."""

    def __init__(self, model: ByConstraints, words: Sequence[Sequence[Input]]) -> None:
        self._model, inputs = model, [given for word in words for given in word]
        self._inputs = joined(inputs)
        self._probabilities = np.array([given.probability for given in inputs], np.float64)
        self._of_word = Ragged(np.arange(len(inputs)), offsets(np.array(list(map(len, words)))))

    def best(self, words: Ints, width: int) -> tuple[Ints, Ragged]:
        """Return the distinct outputs that are among the best for some input, and their words."""
        inputs, which = self._of_word.locate(words)
        model = self._model
        best = best_candidates(model.transducer, self._inputs.take(inputs), model.weights, width)
        word = words[which[best.input]]
        _, distinct = Numbering().of_ragged(
            best.outputs.beside(Ragged(word, np.arange(len(word) + 1)))
        )
        return word[distinct], best.outputs.take(distinct)

    def probabilities(self, words: Ints, outputs: Ragged) -> Floats:
        inputs, which = self._of_word.locate(words)
        model, chances, size = self._model, Growing(np.float64), 256
        # Words go in batches whose lattices are about the same size, however wide each word's is.
        while len(rows := np.arange(len(chances), min(len(chances) + size, len(inputs)))):
            mappings = Mappings(model.transducer)
            pairs = mappings.add(self._inputs.take(inputs[rows]), outputs.take(which[rows]))
            ratios = mappings.ratios(pairs)
            chances.extend(np.exp(ratios.at(model.weights)))
            size = max(1, min(32 * size, size * _ARCS_AT_ONCE // (ratios.lattice.arcs + 1)))
        return np.minimum(add_by(which, self._probabilities[inputs] * chances.array, len(words)), 1)


def joined(inputs: Sequence[Input]) -> Inputs:
    stems = np.array([stem for given in inputs for stem in given.stems], bool)
    return Inputs.of([given.morphs for given in inputs], stems)
