"""What a phonotactic model says of words: `Language` scores them, and draws new ones.

    P(word) = P(its length) · exp(harmony) / Z(its length)

Harmony is minus the weighted violations and the tendencies. Given a list of all the possible
stimuli, one sum over it takes the place of both the length and Z.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged
from phonolearn.engine.grammar import Grammar
from phonolearn.errors import InputError
from phonolearn.jobs.phonotactics.automata import Alphabet, Counter
from phonolearn.jobs.phonotactics.distribution import Strings, Weighted
from phonolearn.jobs.phonotactics.pairs import penalties_of
from phonolearn.models.notated import PhonotacticModel
from phonolearn.monitor import Monitor
from phonolearn.notation.tree import Mark, Markedness
from phonolearn.phonology.inventory import Form, Inventory

_BATCH = 20_000

Compiled = tuple[Alphabet, list[Counter]]


def compiled(grammar: Grammar, inventory: Inventory) -> Compiled:
    alphabet = Alphabet(inventory, partial(grammar.syllabifier, inventory))
    counters = []
    for name, constraint in grammar.constraints.items():
        if not isinstance(constraint, Markedness) or Mark.MORPHEME in constraint.items:
            raise InputError(
                f"{name} is about inputs or morphemes, and a word list has neither.\nLeave it out."
            )
        counters.append(alphabet.compile(constraint, name))
    return alphabet, counters


def length_logs(counts: Floats, lengths: Sequence[int] | Ints) -> Floats:
    """Lengths are as common as in the `counts`, plus one more word, spread geometrically."""
    total = counts.sum()
    stop = 1 / (1 + counts @ np.arange(len(counts)) / total)
    seen = np.append(counts, 0)[np.minimum(lengths, len(counts))]
    spread = np.log(stop) + np.log1p(-stop) * (np.asarray(lengths) - 1)
    with np.errstate(divide="ignore"):
        return np.asarray(np.logaddexp(np.log(seen), spread) - np.log1p(total))


class Language:
    """A model's constraints, compiled once. A learner passes the `automata` that it has made."""

    def __init__(self, model: PhonotacticModel, automata: Compiled | None = None) -> None:
        self._model, self._native = model, model.native or len(model.inventory)
        self._alphabet, self._counters = automata or compiled(model.grammar, model.inventory)
        self._alphabet.forbid(self._native)
        if model.tendencies and not automata:
            self._alphabet.find_pairs(len(model.tendencies.tables))
        lengths, counts = list(map(len, model.counts)), list(model.counts.values())
        self.by_length = np.bincount(lengths, counts).astype(np.float64)

    def violations(self, forms: Sequence[Form]) -> Floats:
        words = Ragged.of(forms)
        columns = [counter.violations(words) for counter in self._counters]
        return np.array(columns, np.float64).reshape(len(columns), len(forms)).T

    def violators(self, forms: Sequence[Form], most: int) -> list[list[Form]]:
        """Return the first few of the words that violate each constraint."""
        words = Ragged.of(forms)
        rows = (np.flatnonzero(counter.violations(words))[:most] for counter in self._counters)
        return [[forms[row] for row in own] for own in rows]

    def leanings(self, forms: Sequence[Form]) -> Floats:
        """Return the harmony that the tendencies give each word."""
        if not (tendencies := self._model.tendencies):
            return np.zeros(len(forms))
        return -penalties_of(Ragged.of(forms), self._alphabet.finders, tendencies.penalties)

    def harmonies(self, forms: Sequence[Form]) -> Floats:
        return self.leanings(forms) - self.violations(forms) @ self._model.weights

    def log_probabilities(self, forms: Sequence[Form], seed: int, monitor: Monitor) -> Floats:
        """A word with a foreign segment, or that is not among the stimuli, has -inf."""
        harmonies = self.harmonies(forms)
        if stimuli := self._model.stimuli:
            possible = set(stimuli)
            logs = harmonies - np.logaddexp.reduce(self.harmonies(stimuli))
            return np.where([form in possible for form in forms], logs, -np.inf)
        lengths, which = np.unique(list(map(len, forms)), return_inverse=True)
        sums = Weighted(self._strings, self._model.weights, lengths[-1], self._model.tendencies)
        log_z = np.zeros(len(lengths))
        for i, length in enumerate(lengths.tolist()):
            monitor.progress("summing over strings", i / len(lengths))
            log_z[i] = sums.whole_log_z(length, seed)
        logs = harmonies + (length_logs(self.by_length, lengths) - log_z)[which]
        return np.where([max(form) < self._native for form in forms], logs, -np.inf)

    def draws(
        self, temperature: float, length: int | None, rng: np.random.Generator
    ) -> Iterator[list[Form]]:
        """Yield batches of words without end. With no `length`, theirs are the data's."""
        if stimuli := self._model.stimuli:
            fits = np.array([length in (None, len(form)) for form in stimuli])
            if not fits.any():
                raise InputError(f"no stimulus has {length} segments.\nLeave out the length.")
            harmonies = np.where(fits, self.harmonies(stimuli) / temperature, -np.inf)
            chances = np.exp(harmonies - np.logaddexp.reduce(harmonies))
            while True:
                yield [stimuli[i] for i in rng.choice(len(stimuli), _BATCH, p=chances)]
        by_length = (
            self.by_length / self.by_length.sum() if length is None else np.eye(length + 1)[-1]
        )
        model = self._model.tempered(temperature)
        sums = Weighted(self._strings, model.weights, len(by_length) - 1, model.tendencies)
        while True:
            lengths = rng.choice(len(by_length), _BATCH, p=by_length)
            words = sums.draw(lengths, rng)
            # Each word is drawn again from those of its length, for what the automaton left out.
            chosen, outside = np.arange(_BATCH), sums.outside(words)
            for own in (np.flatnonzero(lengths == n) for n in np.unique(lengths)):
                chances = np.exp(outside[own] - np.logaddexp.reduce(outside[own]))
                chosen[own] = own if self._strings.exact else rng.choice(own, len(own), p=chances)
            yield words.take(rng.permutation(chosen)).tuples()

    @cached_property
    def _strings(self) -> Strings:
        return Strings(self._alphabet, self._counters, tendencies=True)
