"""A learned grammar and lexicon, and what they predict: `LexiconModel`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple, Self

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.paradigms import Paradigms, Templates
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import TooLargeError
from phonolearn.models.notated import NotatedModel
from phonolearn.models.strata import ByConstraints, DerivedForm, Mapper, Stratum
from phonolearn.models.strata import Input as Input
from phonolearn.models.strata import joined as joined
from phonolearn.notation.processes import Process
from phonolearn.notation.tree import Constraint, Markedness
from phonolearn.phonology.attachment import Affixer, Attachment, Attachments
from phonolearn.phonology.inventory import Form, Inventory

MAX_INPUTS = 20_000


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
    attachment: Attachment | None = None
    """That of an infix or reduplicant, whose `forms` are its own segments."""


def lexicon_of(data: Paradigms, forms: Sequence[list[Underlying]]) -> dict[str, Morpheme]:
    attachments = {m: affix.attachment for m, affix in data.attached.items()}
    return {
        label: Morpheme(forms[m], bool(data.is_stem[m]), attachments.get(m))
        for m, label in enumerate(data.labels)
    }


class PlacedConstraint(NamedTuple):
    tree: Constraint
    weight: float
    stratum: int
    column: int


@dataclass(frozen=True, eq=False)
class LexiconModel(NotatedModel):
    """Its own `grammar`, `prior` and `weights` are those of the last of its `strata`.

    Between strata, forms with a probability under one in a million are dropped.
    """

    lexicon: dict[str, Morpheme]
    exceptions: dict[str, list[tuple[Form, float]]] = field(default_factory=dict)
    """Words that are stored whole, by their morphemes, because the grammar gets them wrong."""
    templates: Templates = field(default_factory=dict)
    earlier: tuple[Stratum, ...] = field(default=(), kw_only=True)
    """The strata before the last."""
    last_processes: tuple[Process, ...] = field(default=(), kw_only=True)
    last_rates: tuple[float, ...] = field(default=(), kw_only=True)

    @classmethod
    def of(
        cls,
        inventory: Inventory,
        strata: Sequence[Stratum],
        lexicon: dict[str, Morpheme],
        exceptions: dict[str, list[tuple[Form, float]]] | None = None,
        templates: Templates | None = None,
    ) -> Self:
        *earlier, last = strata
        return cls(
            *(inventory, last.grammar, last.prior, last.weights),
            *(lexicon, exceptions or {}, templates or {}),
            earlier=tuple(earlier),
            last_processes=last.processes,
            last_rates=last.rates,
        )

    @cached_property
    def strata(self) -> tuple[Stratum, ...]:
        last = Stratum(self.grammar, self.prior, self.weights, self.last_processes, self.last_rates)
        return *self.earlier, last

    @property
    def processes(self) -> tuple[Process, ...]:
        """Those that the strata carry out, in order."""
        return tuple(process for stratum in self.strata for process in stratum.processes)

    @cached_property
    def constraints(self) -> dict[str, PlacedConstraint]:
        """Those of all the strata. A name that several strata have says which is meant."""
        uses = Counter(name for one in self.strata for name in one.grammar.constraints)
        found = {}
        for number, stratum in enumerate(self.strata):
            for column, (name, tree) in enumerate(stratum.grammar.constraints.items()):
                own = name if uses[name] == 1 else f"{name} (stratum {number + 1})"
                found[own] = PlacedConstraint(tree, float(stratum.weights[column]), number, column)
        return found

    @property
    def named_weights(self) -> dict[str, float]:
        return {name: one.weight for name, one in self.constraints.items()}

    @property
    def heaviest_first(self) -> dict[str, Constraint]:
        ranked = sorted(self.constraints.items(), key=lambda pair: -pair[1].weight)
        return {name: one.tree for name, one in ranked}

    @cached_property
    def mappers(self) -> list[Mapper]:
        return [stratum.mapper(self.inventory, self.native) for stratum in self.strata]

    @property
    def transducer(self) -> Transducer:
        """The last stratum's."""
        last = self.mappers[-1]
        if isinstance(last, ByConstraints):
            return last.transducer
        return Transducer(self.grammar, self.inventory, self.native)

    def stratum(self, number: int) -> Self:
        """Return a model that has only this stratum, counted from 0."""
        alone = self.of(self.inventory, [self.strata[number]], self.lexicon)
        alone = replace(alone, native=self.native)
        # Its transducer takes time to build.
        vars(alone)["mappers"] = [self.mappers[number]]
        return alone

    def tempered(self, temperature: float) -> Self:
        earlier = tuple(replace(one, weights=one.weights / temperature) for one in self.earlier)
        return replace(self, weights=self.weights / temperature, earlier=earlier)

    def on_surface(self) -> NotatedModel:
        """Return what judges a word as it stands: the markedness that no later stratum undoes.

        A constraint that is in several strata has its last weight.
        """
        if not self.earlier:
            return self
        trees, weights = {}, {}
        for stratum in self.strata:
            for name, weight in stratum.named_weights.items():
                tree = stratum.grammar.constraints[name]
                if isinstance(tree, Markedness) and name not in stratum.opaque:
                    trees[name], weights[name] = tree, weight
        grammar = Grammar(dict(trees), onsets=self.grammar.onsets, heavy=self.grammar.heavy)
        heavy = np.array(list(weights.values()))
        return NotatedModel(self.inventory, grammar, None, heavy, native=self.native)

    def inputs(self, labels: Sequence[str]) -> list[Input]:
        """Return a word's underlying forms. A morpheme that stands twice has one form in it."""
        distinct = {label: self.lexicon[label].forms for label in labels}
        if prod(map(len, distinct.values())) > MAX_INPUTS:
            raise TooLargeError(
                f"{'-'.join(labels)} has over {MAX_INPUTS:,} underlying forms, which is the limit."
            )
        stems = tuple([self.lexicon[label].is_stem for label in labels])
        inputs, attachments = [], self.attachments(labels)
        for forms in product(*distinct.values()):
            chosen = dict(zip(distinct, forms, strict=True))
            morphs = tuple([chosen[label].form for label in labels])
            built = self.affixer.morphs(morphs, stems, attachments)
            inputs.append(Input(*built, prod([form.probability for form in forms])))
        return inputs

    def input(
        self, labels: Sequence[str], forms: Sequence[Form], stems: Sequence[bool] | None = None
    ) -> Input:
        """Return a word with other forms. With `stems`, some morphemes may be unknown."""
        stems = stems or [self.lexicon[label].is_stem for label in labels]
        return Input(*self.affixer.morphs(forms, stems, self.attachments(labels)), 1)

    def attachments(self, labels: Sequence[str]) -> Attachments:
        return tuple(map(self.attached.get, labels)) if self.attached.keys() & labels else ()

    @cached_property
    def attached(self) -> dict[str, Attachment]:
        return {label: own.attachment for label, own in self.lexicon.items() if own.attachment}

    @cached_property
    def affixer(self) -> Affixer:
        return Affixer(self.inventory)

    def probabilities(self, words: Sequence[Sequence[Input]], outputs: Sequence[Form]) -> Floats:
        """Return the probability of each word's output, summed over the word's inputs."""
        return self.mappers[-1].probabilities(self._to_last(words), outputs)

    def outputs(self, words: Sequence[Sequence[Input]]) -> list[list[tuple[Form, float]]]:
        """Return each word's likeliest outputs, best first, with their probabilities.

        They cover 99.99% of each stratum's probability, unless that takes over 128 for an input.
        """
        return self.mappers[-1].outputs(self._to_last(words))

    def stages(self, inputs: Sequence[Input]) -> list[list[Input]]:
        """Return each stratum's inputs, when every stratum before it gives its best output."""
        found = [list(inputs)]
        for mapper in self.mappers[:-1]:
            parted = mapper.parted(found[-1], mapper.winners(found[-1]))
            pairs = zip(inputs, parted, strict=True)
            found.append([one._replace(morphs=morphs) for one, morphs in pairs])
        return found

    def winners(self, inputs: Sequence[Input]) -> list[Form]:
        return self.mappers[-1].winners(self.stages(inputs)[-1])

    def tableaux(
        self, inputs: Sequence[Input], observed: Sequence[Iterable[Form]], size: int
    ) -> list[list[DerivedForm]]:
        """Return the last stratum's best candidates, and any observed forms that its GEN derives.

        For an earlier one, ask `stratum(n)` about `stages(inputs)[n]`.
        """
        return self.mappers[-1].tableaux(self.stages(inputs)[-1], observed, size)

    def _to_last(self, words: Sequence[Sequence[Input]]) -> Sequence[Sequence[Input]]:
        for mapper in self.mappers[:-1]:
            words = mapper.passed(words)
        return words
