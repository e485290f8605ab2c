"""Descending to a local optimum of weights and lexicon together: `Descent`."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, count, cycle, islice, takewhile

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, Ragged, offsets
from phonolearn.engine.mappings import IMPOSSIBLE, Ratios
from phonolearn.engine.transducer import Transducer
from phonolearn.learners.maxlex.moves import Move
from phonolearn.learners.maxlex.pool import Pool
from phonolearn.learners.maxlex.shares import TIE, Block, FreeShares
from phonolearn.learners.maxlex.ways import NONE, Derivations
from phonolearn.learners.newton import Fit, fit_weights
from phonolearn.learners.objective import Likelihood, Prior
from phonolearn.learners.paradigms import Paradigms

MAX_ROUNDS = 50
MAX_MIXTURES = 64
"""A morpheme takes several forms only if those of the rest of each word combine in so few ways."""
_MAX_SWEEPS = 20


@dataclass(frozen=True, eq=False)
class Analysis:
    support: Ints
    """The pool's candidates that the lexicon uses, sorted."""
    shares: Floats
    fit: Fit

    @property
    def objective(self) -> float:
        return self.fit.objective

    def start(self, move: Move | None = None, *, single: bool = False) -> "Start":
        return Start(self.support, self.shares, self.fit.weights, move, single)


@dataclass(frozen=True, eq=False)
class Start:
    support: Ints
    shares: Floats
    weights: Floats
    move: Move | None = None
    single: bool = False
    """First give one form to each morpheme that moves. A mixture leaves the weights no gradient."""


class Descent:
    """Alternates two steps: choose the forms in use, then fit weights and shares together."""

    def __init__(
        self, paradigms: Paradigms, pool: Pool, transducer: Transducer, prior: Prior, jobs: int
    ) -> None:
        self._paradigms, self._pool, self._prior, self._jobs = paradigms, pool, prior, jobs
        self._derivations = Derivations(paradigms, pool, transducer)
        self._colour = _colours(paradigms)
        self._known: dict[bytes, Future[Analysis]] = {}
        self._blocks = lru_cache(2 * (int(self._colour.max()) + 1))(self._build_blocks)

    def first_guess(self, weights: Floats) -> Start:
        """Return a lexicon that derives every word that the pool can."""
        pool = self._pool
        forms = pool.likeliest()
        support = set(forms.tolist())
        logs = self.word_logs(Start(forms, np.ones(len(forms)), weights))
        for index in np.flatnonzero(logs < IMPOSSIBLE / 2):
            word = self._paradigms.words[index]
            support.update(*map(pool.nearest, word.morphemes, word.morphs))
        forms = np.array(sorted(support))
        morpheme = pool.arrays.morpheme[forms]
        return Start(forms, 1 / np.bincount(morpheme)[morpheme], weights)

    def word_logs(self, start: Start) -> Floats:
        shares = self._spread(start)
        return self._derivations.ways(self._in_use(shares)).word_logs(start.weights, shares)

    def descend(self, starts: Sequence[Start], tick: Callable[[], None]) -> list[Analysis]:
        """Return the optimum that each start leads to, within its move.

        The starts advance in step, and only the fits run in threads, so `jobs` changes nothing.
        """
        reached: dict[int, Analysis] = {}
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

    def is_confined(self, analysis: Analysis) -> bool:
        """Whether MAX_MIXTURES keeps some morpheme to one form."""
        choosing = self._pool.arrays.ranked.lengths > 1
        return not self._may_mix(self._spread(analysis.start()))[choosing].all()

    def _spread(self, start: Start) -> Floats:
        """Return the share of every candidate in the pool."""
        shares = np.zeros(len(self._pool))
        shares[start.support] = start.shares
        return shares

    def _step(
        self, going: dict[int, Start], reached: dict[int, Analysis], threads: ThreadPoolExecutor
    ) -> Iterator[tuple[int, Analysis]]:
        fits: deque[tuple[int, Future[Analysis]]] = deque()
        for i, start in list(going.items()):
            shares = self._choose(start)
            support = shares.nonzero()[0]
            if i in reached and np.array_equal(support, reached[i].support):
                yield i, reached[i]
                continue
            # The starting weights seldom decide where the same forms lead, so one fit serves.
            key = np.packbits(shares > 0).tobytes().rstrip(b"\0")
            if key not in self._known:
                self._known[key] = threads.submit(self._fitter(shares), start.weights)
            fits.append((i, self._known[key]))
            if len(fits) == self._jobs:
                i, fit = fits.popleft()
                yield i, fit.result()
        yield from ((i, fit.result()) for i, fit in fits)

    def _choose(self, start: Start) -> Floats:
        """Return the best shares at the starting weights, a colour at a time."""
        pool, colours = self._pool, int(self._colour.max()) + 1
        shares = self._spread(start)
        while True:
            shares = np.concatenate((shares, np.zeros(len(pool) - len(shares))))
            awake = pool.awake(start.support)
            allowed = start.move.allowed(pool, awake) if start.move else awake
            moving = np.ones(len(self._colour), bool)
            if start.move and start.single:
                moving = np.bincount(pool.arrays.morpheme, allowed != awake) > 0
            moving &= np.bincount(pool.arrays.morpheme, allowed | awake) > 1
            singles, waiting = np.full(len(moving), NONE), colours
            for colour in islice(cycle(range(colours)), _MAX_SWEEPS * colours):
                before = shares > 0
                if moving[self._colour == colour].any():
                    self._revise(colour, start, shares, allowed, moving, singles)
                waiting = waiting - 1 if np.array_equal(before, shares > 0) else colours - 1
                if not waiting:
                    break
            pool.explore(singles)
            if len(pool) == len(shares):
                return shares

    def _revise(
        self,
        colour: int,
        start: Start,
        shares: Floats,
        allowed: Bools,
        moving: Bools,
        singles: Ints,
    ) -> None:
        """Update `shares`, and each morpheme's best single form, for the morphemes of a colour."""
        morpheme = self._pool.arrays.morpheme
        # The blocks take in forms that the move rules out, so that other moves can reuse them.
        options = self._pool.awake(start.support) | allowed
        options = np.where(self._colour[morpheme] == colour, options, shares > 0)
        ratios, blocks = self._blocks(colour, options.tobytes())
        logs, may_mix = ratios.at(start.weights), self._may_mix(shares) & (not start.single)
        for block in blocks:
            members = morpheme[block.options[:, 0]]
            table = block.table(logs, shares)
            best, singles[members] = block.best(
                table, allowed[block.options] & block.real, may_mix[members], TIE
            )
            changing = block.real & moving[members, None]
            shares[block.options[changing]] = best[changing]

    def _build_blocks(self, colour: int, forms: bytes) -> tuple[Ratios, list[Block]]:
        options = self._in_use(np.frombuffer(forms, bool))
        choosing = (self._colour == colour) & (options.lengths > 1)
        ways = self._derivations.ways(options, containing=choosing)
        return ways.ratios, self._split(choosing, options, ways.word, ways.candidates)

    def _fitter(self, shares: Floats) -> Callable[[Floats], Analysis]:
        """Return a function that fits these forms from some weights, and touches nothing shared."""
        options, prior = self._in_use(shares), self._prior
        ways = self._derivations.ways(options)
        likelihood = Likelihood(ways.ratios, ways.word, self._paradigms.counts[ways.word])
        word, candidates = ways.word[likelihood.shared], ways.candidates[likelihood.shared]
        blocks = self._split(options.lengths > 1, options, word, candidates)
        free = FreeShares(likelihood, candidates, blocks, shares) if blocks else None

        def fit(weights: Floats) -> Analysis:
            result = fit_weights(free or likelihood, prior, weights)
            best = free.at(result.weights).shares if free else shares
            return Analysis(best.nonzero()[0], best[best > 0], result)

        return fit

    def _split(self, chosen: Bools, options: Ragged, word: Ints, candidates: Ints) -> list[Block]:
        """Put morphemes in blocks by colour, and by size so that few cells are padding."""
        group = self._colour * 8 + np.log2(options.lengths).astype(np.int64) // 2
        counts = self._paradigms.counts[word]
        return [
            Block(options.take(np.flatnonzero(chosen & (group == key))), word, candidates, counts)
            for key in np.unique(group[chosen])
        ]

    def _in_use(self, shares: Floats | Bools) -> Ragged:
        ranked = self._pool.arrays.ranked
        used = shares[ranked.values] > 0
        return Ragged(ranked.values[used], offsets(used.astype(np.int64))[ranked.starts])

    def _may_mix(self, shares: Floats) -> Bools:
        morphemes = self._paradigms.morphemes
        sizes = np.log(self._in_use(shares).lengths)[morphemes.values]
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
