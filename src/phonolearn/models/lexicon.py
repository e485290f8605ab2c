"""A learned grammar and lexicon, and what they predict: `LexiconModel`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import compress, product
from math import prod
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Growing, Ints, Numbering, Ragged, add_by, offsets
from phonolearn.data.paradigms import Templates
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.mappings import Mappings
from phonolearn.engine.store import LatticeStore
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import TooLargeError
from phonolearn.models.notated import NotatedModel
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.inventory import Form

COVERAGE = 0.9999
NEGLIGIBLE = 1e-6
MAX_INPUTS = 20_000
_ARCS_AT_ONCE = 1_000_000
_SEARCH_WIDTHS = (1, 8, 128)


class Kind(IntEnum):
    """How far an underlying form is from the surface."""

    CONCRETE = 0
    COMPOSITE = 1
    ABSTRACT = 2

    def __str__(self) -> str:
        return self.name.lower()


class Underlying(NamedTuple):
    form: Form
    probability: float = 1.0
    kind: Kind = Kind.CONCRETE


class Morpheme(NamedTuple):
    forms: list[Underlying]
    is_stem: bool


class Input(NamedTuple):
    """One underlying form of a whole word."""

    morphs: tuple[Form, ...]
    stems: tuple[bool, ...]
    probability: float


class Derived(NamedTuple):
    form: Form
    violations: Floats
    """Those of its most harmonic derivation."""
    probability: float
    """The sum over all its derivations."""


@dataclass(frozen=True, eq=False)
class LexiconModel(NotatedModel):
    lexicon: dict[str, Morpheme]
    exceptions: dict[str, list[tuple[Form, float]]] = field(default_factory=dict)
    """Words that are stored whole, by their morphemes, because the grammar gets them wrong."""
    templates: Templates = field(default_factory=dict)

    @cached_property
    def transducer(self) -> Transducer:
        return Transducer(self.grammar, self.inventory, self.native)

    def inputs(self, labels: Sequence[str]) -> list[Input]:
        """Return a word's underlying forms. A morpheme that stands twice has one form in it."""
        distinct = {label: self.lexicon[label].forms for label in labels}
        if prod(map(len, distinct.values())) > MAX_INPUTS:
            raise TooLargeError(
                f"{'-'.join(labels)} has over {MAX_INPUTS:,} underlying forms, which is the limit."
            )
        stems = tuple([self.lexicon[label].is_stem for label in labels])
        inputs = []
        for forms in product(*distinct.values()):
            chosen = dict(zip(distinct, forms, strict=True))
            morphs = tuple([chosen[label].form for label in labels])
            inputs.append(Input(morphs, stems, prod([form.probability for form in forms])))
        return inputs

    def probabilities(self, words: Sequence[Sequence[Input]], outputs: Sequence[Form]) -> Floats:
        """Return the probability of each word's output, summed over the word's inputs."""
        return _Words(self, words).probabilities(np.arange(len(words)), Ragged.of(outputs))

    def outputs(self, words: Sequence[Sequence[Input]]) -> list[list[tuple[Form, float]]]:
        """Return each word's likeliest outputs, best first, with their exact probabilities.

        They cover 99.99% of the probability, unless that takes more than 128 for an input.
        """
        batch = _Words(self, words)
        found: list[list[tuple[Form, float]]] = [[] for _ in words]
        short = np.arange(len(words))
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
                short = short[add_by(word, chances, len(words))[short] < COVERAGE]
        ranked = [
            sorted(outputs, key=lambda pair: (-round(pair[1], 12), pair[0])) for outputs in found
        ]
        return [[best, *(pair for pair in rest if pair[1] >= NEGLIGIBLE)] for best, *rest in ranked]

    def winners(self, inputs: Sequence[Input], weights: Floats | None = None) -> list[Form]:
        """Return each input's best output. Under other weights, a tie goes against the model's."""
        weights = self.weights if weights is None else weights - 1e-6 * self.weights
        return best_candidates(self.transducer, joined(inputs), weights, 1).outputs.tuples()

    def tableaux(
        self, inputs: Sequence[Input], observed: Sequence[Iterable[Form]], size: int
    ) -> list[list[Derived]]:
        """Return the best candidates for each input, and any observed forms that GEN derives."""
        words_in = joined(inputs)
        best = best_candidates(self.transducer, words_in, self.weights, size)
        rows = dict(
            zip(
                zip(best.input.tolist(), best.outputs.tuples(), strict=True),
                best.violations,
                strict=True,
            )
        )
        if missing := sorted(
            {(i, form) for i, forms in enumerate(observed) for form in forms} - rows.keys()
        ):
            store, (which, forms) = LatticeStore(self.transducer), zip(*missing, strict=True)
            factors = store.add(words_in.take(np.array(which)), Ragged.of(forms))
            lattice, nodes = store.lattice(factors.nodes.values)
            # Weights this sharp leave only the best derivation.
            marks = np.zeros((len(missing), len(self.weights)))
            np.add.at(marks, factors.nodes.owner, lattice.sums(1e4 * self.weights).expected[nodes])
            rows.update(compress(zip(missing, marks.round(2), strict=True), factors.possible))
        words = [[inputs[i]._replace(probability=1)] for i, _ in rows]
        chances = self.probabilities(words, [form for _, form in rows]).tolist()
        tableaux: list[list[Derived]] = [[] for _ in inputs]
        for ((i, form), violations), chance in zip(rows.items(), chances, strict=True):
            tableaux[i].append(Derived(form, violations, chance))
        return [sorted(candidates, key=lambda one: -one.probability) for candidates in tableaux]


class _Words:
    """Many words' inputs, as arrays."""

    def __init__(self, model: LexiconModel, words: Sequence[Sequence[Input]]) -> None:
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
