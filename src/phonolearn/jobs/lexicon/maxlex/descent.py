"""Descending to a local optimum of weights and lexicon together: `Descent`."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, count, cycle, islice, takewhile

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, Ragged, offsets
from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.mappings import IMPOSSIBLE, Ratios
from phonolearn.engine.transducer import Transducer
from phonolearn.jobs.lexicon.maxlex.hypotheses import Hypotheses
from phonolearn.jobs.lexicon.maxlex.inputs import NONE, InputLattices
from phonolearn.jobs.lexicon.maxlex.mixtures import TIE, Block, FreeMixtures
from phonolearn.jobs.lexicon.maxlex.moves import Move
from phonolearn.models.prior import Prior
from phonolearn.weights.newton import Fit, fit_weights
from phonolearn.weights.objective import Likelihood

MAX_ROUNDS = 50
MAX_MIXTURES = 64
"""A morpheme takes several forms only if the rest of each word has so few choices of forms."""
_MAX_SWEEPS = 20


@dataclass(frozen=True, eq=False)
class Optimum:
    active: Ints
    """The hypotheses whose probability is above 0, sorted."""
    probabilities: Floats
    fit: Fit

    @property
    def objective(self) -> float:
        return self.fit.objective

    def start(self, move: Move | None = None, *, single: bool = False) -> "Guess":
        return Guess(self.active, self.probabilities, self.fit.weights, move, single)


@dataclass(frozen=True, eq=False)
class Guess:
    active: Ints
    probabilities: Floats
    weights: Floats
    move: Move | None = None
    single: bool = False
    """First give one form to each morpheme that moves. A mixture leaves the weights no gradient."""


class Descent:
    """Alternates two steps: choose the forms in use, then fit weights and probabilities."""

    def __init__(
        self,
        paradigms: Paradigms,
        hypotheses: Hypotheses,
        transducer: Transducer,
        prior: Prior,
        jobs: int,
    ) -> None:
        self._paradigms, self._hypotheses, self._prior, self._jobs = (
            paradigms,
            hypotheses,
            prior,
            jobs,
        )
        self._lattices = InputLattices(paradigms, hypotheses, transducer)
        self._colour = _colours(paradigms)
        self._known: dict[bytes, Future[Optimum]] = {}
        self._blocks = lru_cache(2 * (int(self._colour.max()) + 1))(self._build_blocks)

    def first_guess(self, weights: Floats) -> Guess:
        """Return a lexicon that derives every word that the hypotheses can."""
        hypotheses = self._hypotheses
        forms = hypotheses.likeliest()
        active = set(forms.tolist())
        logs = self.word_logs(Guess(forms, np.ones(len(forms)), weights))
        for index in np.flatnonzero(logs < IMPOSSIBLE / 2):
            word = self._paradigms.words[index]
            active.update(*map(hypotheses.nearest, word.morphemes, word.morphs))
        forms = np.array(sorted(active))
        morpheme = hypotheses.arrays.morpheme[forms]
        return Guess(forms, 1 / np.bincount(morpheme)[morpheme], weights)

    def word_logs(self, start: Guess) -> Floats:
        probabilities = self._spread(start)
        return self._lattices.inputs(self._in_use(probabilities)).word_logs(
            start.weights, probabilities
        )

    def descend(self, starts: Sequence[Guess], tick: Callable[[], None]) -> list[Optimum]:
        """Return the optimum that each start leads to, within its move.

        The starts advance in step, and only the fits run in threads, so `jobs` changes nothing.
        """
        reached: dict[int, Optimum] = {}
        going = dict(enumerate(starts))
        with ThreadPoolExecutor(self._jobs) as threads:
            rounds = takewhile(lambda _: going, range(MAX_ROUNDS))
            steps = (self._step(going, reached, threads) for _ in rounds)
            for i, analysis in chain.from_iterable(steps):
                gain = reached[i].objective - analysis.objective if i in reached else np.inf
                # A slight loss is a tie that has been settled for a more concrete form.
                if gain > -100 * TIE:
                    reached[i] = analysis
                if gain > TIE / 100:
                    going[i] = analysis.start(starts[i].move)
                else:
                    del going[i]
                tick()
        for i in going:
            reached[i] = replace(reached[i], fit=replace(reached[i].fit, converged=False))
        return [reached[i] for i in range(len(starts))]

    def is_confined(self, analysis: Optimum) -> bool:
        """Whether MAX_MIXTURES keeps some morpheme to one form."""
        choosing = self._hypotheses.arrays.ranked.lengths > 1
        return not self._may_mix(self._spread(analysis.start()))[choosing].all()

    def _spread(self, start: Guess) -> Floats:
        """Return the probability of every hypothesis."""
        probabilities = np.zeros(len(self._hypotheses))
        probabilities[start.active] = start.probabilities
        return probabilities

    def _step(
        self, going: dict[int, Guess], reached: dict[int, Optimum], threads: ThreadPoolExecutor
    ) -> Iterator[tuple[int, Optimum]]:
        fits: deque[tuple[int, Future[Optimum]]] = deque()
        for i, start in list(going.items()):
            probabilities = self._choose(start)
            active = probabilities.nonzero()[0]
            if i in reached and np.array_equal(active, reached[i].active):
                yield i, reached[i]
                continue
            # The starting weights seldom decide where the same forms lead, so one fit serves.
            key = np.packbits(probabilities > 0).tobytes().rstrip(b"\0")
            if key not in self._known:
                self._known[key] = threads.submit(self._fitter(probabilities), start.weights)
            fits.append((i, self._known[key]))
            if len(fits) == self._jobs:
                i, fit = fits.popleft()
                yield i, fit.result()
        yield from ((i, fit.result()) for i, fit in fits)

    def _choose(self, start: Guess) -> Floats:
        """Return the best probabilities at the starting weights, a colour at a time."""
        hypotheses, colours = self._hypotheses, int(self._colour.max()) + 1
        probabilities = self._spread(start)
        while True:
            probabilities = np.concatenate(
                (probabilities, np.zeros(len(hypotheses) - len(probabilities)))
            )
            eligible = hypotheses.eligible(start.active)
            allowed = start.move.allowed(hypotheses, eligible) if start.move else eligible
            moving = np.ones(len(self._colour), bool)
            if start.move and start.single:
                moving = np.bincount(hypotheses.arrays.morpheme, allowed != eligible) > 0
            moving &= np.bincount(hypotheses.arrays.morpheme, allowed | eligible) > 1
            singles, waiting = np.full(len(moving), NONE), colours
            for colour in islice(cycle(range(colours)), _MAX_SWEEPS * colours):
                before = probabilities > 0
                if moving[self._colour == colour].any():
                    self._revise(colour, start, probabilities, allowed, moving, singles)
                waiting = waiting - 1 if np.array_equal(before, probabilities > 0) else colours - 1
                if not waiting:
                    break
            hypotheses.explore(singles)
            if len(hypotheses) == len(probabilities):
                return probabilities

    def _revise(
        self,
        colour: int,
        start: Guess,
        probabilities: Floats,
        allowed: Bools,
        moving: Bools,
        singles: Ints,
    ) -> None:
        """Update `probabilities`, and each morpheme's best single form, for one colour."""
        morpheme = self._hypotheses.arrays.morpheme
        # The blocks take in forms that the move rules out, so that other moves can reuse them.
        options = self._hypotheses.eligible(start.active) | allowed
        options = np.where(self._colour[morpheme] == colour, options, probabilities > 0)
        ratios, blocks = self._blocks(colour, options.tobytes())
        logs, may_mix = ratios.at(start.weights), self._may_mix(probabilities) & (not start.single)
        for block in blocks:
            members = morpheme[block.options[:, 0]]
            table = block.table(logs, probabilities)
            best, singles[members] = block.best(
                table, allowed[block.options] & block.real, may_mix[members], TIE
            )
            changing = block.real & moving[members, None]
            probabilities[block.options[changing]] = best[changing]

    def _build_blocks(self, colour: int, forms: bytes) -> tuple[Ratios, list[Block]]:
        options = self._in_use(np.frombuffer(forms, bool))
        choosing = (self._colour == colour) & (options.lengths > 1)
        inputs = self._lattices.inputs(options, containing=choosing)
        return inputs.ratios, self._split(choosing, options, inputs.word, inputs.choices)

    def _fitter(self, probabilities: Floats) -> Callable[[Floats], Optimum]:
        """Return a function that fits these forms from some weights, and touches nothing shared."""
        options, prior = self._in_use(probabilities), self._prior
        inputs = self._lattices.inputs(options)
        likelihood = Likelihood(inputs.ratios, inputs.word, self._paradigms.counts[inputs.word])
        word, choices = inputs.word[likelihood.shared], inputs.choices[likelihood.shared]
        blocks = self._split(options.lengths > 1, options, word, choices)
        free = FreeMixtures(likelihood, choices, blocks, probabilities) if blocks else None

        def fit(weights: Floats) -> Optimum:
            result = fit_weights(free or likelihood, prior, weights)
            best = free.at(result.weights).probabilities if free else probabilities
            return Optimum(best.nonzero()[0], best[best > 0], result)

        return fit

    def _split(self, chosen: Bools, options: Ragged, word: Ints, choices: Ints) -> list[Block]:
        """Put morphemes in blocks by colour, and by size so that few cells are padding."""
        group = self._colour * 8 + np.log2(options.lengths).astype(np.int64) // 2
        counts = self._paradigms.counts[word]
        return [
            Block(options.take(np.flatnonzero(chosen & (group == key))), word, choices, counts)
            for key in np.unique(group[chosen])
        ]

    def _in_use(self, probabilities: Floats | Bools) -> Ragged:
        ranked = self._hypotheses.arrays.ranked
        used = probabilities[ranked.values] > 0
        return Ragged(ranked.values[used], offsets(used.astype(np.int64))[ranked.starts])

    def _may_mix(self, probabilities: Floats) -> Bools:
        morphemes = self._paradigms.morphemes
        sizes = np.log(self._in_use(probabilities).lengths)[morphemes.values]
        rest = np.add.reduceat(sizes, morphemes.starts[:-1]).repeat(morphemes.lengths) - sizes
        may = np.ones(len(self._colour), bool)
        may[morphemes.values[rest > np.log(MAX_MIXTURES + 0.5)]] = False
        return may


def _colours(paradigms: Paradigms) -> Ints:
    """Colour the morphemes so that no word has two of a colour. Affixes come first."""
    neighbours: list[set[int]] = [set() for _ in paradigms.labels]
    for word in paradigms.words:
        for morpheme in word.morphemes:
            neighbours[morpheme].update(word.morphemes)
    colours = [NONE] * len(neighbours)
    for morpheme in sorted(range(len(colours)), key=lambda m: -len(neighbours[m])):
        taken = {colours[other] for other in neighbours[morpheme]}
        colours[morpheme] = next(colour for colour in count() if colour not in taken)
    return np.array(colours)
