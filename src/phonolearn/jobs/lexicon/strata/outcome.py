"""What the search for strata is told, and what it finds: a `Stratification`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from phonolearn.engine.grammar import Grammar
from phonolearn.formats.grammars import GrammarFile
from phonolearn.models.strata import Stratum
from phonolearn.notation.tree import Constraint
from phonolearn.phonology.inventory import Inventory


@dataclass(frozen=True)
class GivenConstraints:
    grammar: Grammar = field(default_factory=lambda: Grammar({}))
    """Its constraints, the rules of its GEN and its onsets are kept."""
    priors: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The mean and variance of some of those constraints."""
    forbidden: tuple[Constraint, ...] = ()
    """No constraint is added that has the same violations as one of these."""

    @classmethod
    def of(cls, written: GrammarFile, inventory: Inventory) -> Self:
        """Pool a file's strata. Their GEN went with their processes, and is found afresh."""
        grammars = [part.build(inventory)[0] for part in written.parts]
        constraints, priors = {}, {}
        for part, grammar in zip(written.parts, grammars, strict=True):
            constraints.update(grammar.constraints)
            priors.update(part.own_priors(grammar))
        pooled = Grammar(constraints, onsets=grammars[0].onsets, inviolable=grammars[-1].inviolable)
        kept = pooled if written.stratified else grammars[0]
        return cls(kept, priors, written.forbidden_constraints(inventory))


@dataclass(frozen=True, eq=False)
class Stratification:
    strata: tuple[Stratum, ...]
    """At least one. Each lists its processes, and is `applied` if no constraints state them."""
    invented: int
    """How many inputs were invented to test the strata, and not used to find them."""
    agreeing: int
    """How many of those get an output that the cascade gives."""
    log_likelihood: float
    """Of the words but the exceptions, each by the derivation that the cascade gives it."""
    objective: float
    """The priors' penalty, less `log_likelihood`."""
    converged: bool

    @property
    def agreement(self) -> float | None:
        return self.agreeing / self.invented if self.invented else None
