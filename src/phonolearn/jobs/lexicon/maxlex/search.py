"""MaxLex (O'Hara 2017): `learn` finds weights and underlying forms, in two stages.

Stage 1 fits the weights to map each word to itself. Stage 2 fits them again together with the
lexicon, trying concrete forms first and opening abstract ones only where those fail.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.idle import idle_stress
from phonolearn.engine.mappings import IMPOSSIBLE, Mappings
from phonolearn.engine.transducer import Transducer
from phonolearn.jobs.lexicon.maxlex.descent import Descent, Guess, Optimum
from phonolearn.jobs.lexicon.maxlex.hypotheses import ColumnChoice, Hypotheses, Site
from phonolearn.jobs.lexicon.maxlex.mixtures import TIE
from phonolearn.jobs.lexicon.maxlex.moves import Move, propose, sharing
from phonolearn.models.lexicon import Kind, Underlying
from phonolearn.models.prior import Prior
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import Form
from phonolearn.weights.newton import Fit, fit_weights
from phonolearn.weights.objective import Likelihood

FIRST_WEIGHT = 50.0
MAX_CLIMBS = 30
RESTARTS = 6
WRONG = 0.6
"""A word is wrong when its probability is at most this much of its observed share."""
_MIXED = 0.99
_SAME = 20 * TIE


@dataclass(frozen=True)
class RivalFit:
    """The best analysis that puts `option` under an alternation; None is any concrete forms."""

    option: int | None
    kind: Kind
    objective: float
    wrong_words: int
    example: list[Underlying]
    """The forms that it gives to the first of the alternation's morphemes."""
    chosen: bool


@dataclass(frozen=True)
class Contest:
    site: Site
    morphemes: list[int]
    rivals: list[RivalFit]


@dataclass(frozen=True, eq=False)
class Learned:
    phonotactic: Fit | None
    fit: Fit
    lexicon: list[list[Underlying]]
    word_logs: Floats
    wrong: Bools
    contests: list[Contest]
    unfinished: str | None
    """Why the search did not converge, if it did not."""


def fit_phonotactics(paradigms: Paradigms, transducer: Transducer, prior: Prior) -> Fit:
    mappings = Mappings(transducer)
    words = mappings.add(paradigms.surface, paradigms.surface.segments)
    likelihood = Likelihood(mappings.ratios(words), words, paradigms.counts)
    return fit_weights(likelihood, prior, np.full(len(prior.mean), FIRST_WEIGHT))


def learn(
    paradigms: Paradigms,
    transducer: Transducer,
    prior: Prior,
    listed: Mapping[int, Sequence[Form]],
    *,
    concrete: bool,
    seed: int,
    jobs: int,
    monitor: Monitor,
) -> Learned:
    """Morphemes in `listed` choose among the forms given there; the rest are searched."""
    monitor.progress("fitting the phonotactics")
    phonotactic = fit_phonotactics(paradigms, transducer, prior)
    monitor.progress("listing underlying forms")
    hypotheses = Hypotheses(paradigms, transducer.gen.edits, listed, plain=idle_stress(transducer))
    descent = Descent(paradigms, hypotheses, transducer, prior, jobs)
    guess = descent.first_guess(phonotactic.weights)
    search = _Search(paradigms, hypotheses, descent, guess, monitor)

    if not concrete:
        hypotheses.open_alternations(np.flatnonzero(search.failing(affixes=True)).tolist())
        search.climb("abstract forms")
    in_use = search.best.active
    failing = search.failing(affixes=False)[hypotheses.arrays.morpheme[in_use]]
    hypotheses.open_hidden(in_use[failing].tolist(), abstract=not concrete)
    search.climb("forms with hidden segments")
    if search.failing(affixes=True).any():
        highest = 2 * max(FIRST_WEIGHT, phonotactic.weights.mean())
        draws = np.random.default_rng(seed).uniform(0, highest, (RESTARTS, len(prior.mean)))
        search.climb(
            "restarts", [replace(guess, weights=weights, single=True) for weights in draws]
        )
    return search.result(phonotactic)


class _Search:
    """Keeps the best analysis so far, and what each move makes of it."""

    def __init__(
        self,
        paradigms: Paradigms,
        hypotheses: Hypotheses,
        descent: Descent,
        guess: Guess,
        monitor: Monitor,
    ) -> None:
        self._paradigms, self._hypotheses, self._descent = paradigms, hypotheses, descent
        self._monitor = monitor
        self._outcomes: list[tuple[Move, Optimum]] = []
        self._settled: tuple[Optimum, int] | None = None
        """The analysis that no move improved, and the number of hypotheses at the time."""
        self._doing, self._tried = "fitting the lexicon", count(1)
        self.best = self._best_of(self._descend([guess, replace(guess, single=True)]))
        self.climb("concrete forms")

    def climb(self, stage: str, restarts: Sequence[Guess] = ()) -> None:
        """Take joint moves until none is an improvement."""
        for _ in range(MAX_CLIMBS):
            self._doing = f"trying {stage} (best objective {self.best.objective:.4f})"
            self.best = self._best_of([self.best, *self._descend(restarts)])
            if self._settled == (self.best, len(self._hypotheses)):
                return
            before, restarts = self.best, ()
            self._outcomes = self._apply(self._moves())
            freed = self._free([before, *(analysis for _, analysis in self._outcomes)])
            self.best = self._best_of([before, *freed.values()])
            # Moves on different morphemes seldom interfere, so the other good ones are tried too.
            better = {
                analysis: move
                for move, analysis in self._outcomes
                if freed[analysis].objective < before.objective - _SAME and analysis is not before
            }
            for analysis in sorted(better, key=lambda analysis: freed[analysis].objective):
                if (self._changed(before, analysis) & ~self._changed(before, self.best)).any():
                    [(_, again)] = self._apply([better[analysis]])
                    self.best = self._best_of([self.best, *self._free([again]).values()])
            if self.best is before:
                self._settled = (before, len(self._hypotheses))

    def failing(self, *, affixes: bool) -> Bools:
        """Return the morphemes that need several forms, or are in a word that comes out wrong.

        Unless `affixes`, an affix is blamed only if half of its words do.
        """
        words, best = self._paradigms.morphemes, self.best
        wrong = self._wrong(self._descent.word_logs(best.start()))[words.owner]
        rate = np.bincount(words.values, wrong) / np.bincount(words.values)
        failing = np.where(self._paradigms.is_stem | affixes, rate > 0, rate >= 0.5)
        failing[self._hypotheses.arrays.morpheme[best.active[best.probabilities < _MIXED]]] = True
        return failing

    def result(self, phonotactic: Fit) -> Learned:
        best, unfinished = self.best, None
        if not (phonotactic.converged and best.fit.converged):
            unfinished = "the weights were still moving when the optimiser stopped"
        elif self._settled is None or self._settled[0] is not best:
            unfinished = f"the lexicon was still improving after {MAX_CLIMBS} rounds of moves"
        elif self._descent.is_confined(best):
            unfinished = "some words have too many morphemes with several forms to try more"
        logs = self._descent.word_logs(best.start())
        lexicon = self._entries(best, np.ones(len(best.active), bool))
        return Learned(
            phonotactic,
            best.fit,
            [lexicon[morpheme] for morpheme in range(len(lexicon))],
            logs,
            self._wrong(logs),
            self._contests(),
            unfinished,
        )

    def _moves(self) -> list[Move]:
        in_use = set(self._hypotheses.arrays.traits.take(self.best.active).values.tolist())
        return list(propose(self._hypotheses, self._paradigms.inventory, in_use))

    def _apply(self, moves: Sequence[Move]) -> list[tuple[Move, Optimum]]:
        """Return the best analysis within each move. Moves that allow the same forms share one."""
        starts: dict[tuple[bytes, bool], Guess] = {}
        keys = []
        for move in moves:
            allowed = move.allowed(self._hypotheses, self._hypotheses.eligible(self.best.active))
            keys.append((np.packbits(allowed).tobytes(), not move.mixes))
            if not allowed[self.best.active].all():
                starts.setdefault(keys[-1], self.best.start(move, single=not move.mixes))
        reached = dict(zip(starts, self._descend(list(starts.values())), strict=True))
        return [(move, reached.get(key, self.best)) for move, key in zip(moves, keys, strict=True)]

    def _free(self, analyses: Sequence[Optimum]) -> dict[Optimum, Optimum]:
        """Descend from each with no move to confine it."""
        distinct = list(dict.fromkeys(analyses))
        return dict(zip(distinct, self._descend([a.start() for a in distinct]), strict=True))

    def _descend(self, starts: Sequence[Guess]) -> list[Optimum]:
        return self._descent.descend(
            starts,
            lambda: self._monitor.progress(f"{self._doing}; {next(self._tried):,} lexicons tried"),
        )

    def _changed(self, before: Optimum, after: Optimum) -> Bools:
        forms = np.setxor1d(before.active, after.active, assume_unique=True)
        return (
            np.bincount(
                self._hypotheses.arrays.morpheme[forms], minlength=len(self._paradigms.labels)
            )
            > 0
        )

    def _best_of(self, analyses: Sequence[Optimum]) -> Optimum:
        """Return the best; of those that tie, the most concrete; and of those, the first."""
        lowest, kinds = min(a.objective for a in analyses), self._hypotheses.arrays.kinds
        tied = [analysis for analysis in analyses if analysis.objective < lowest + _SAME]
        return min(tied, key=lambda analysis: int(kinds[analysis.active].sum()))

    def _wrong(self, word_logs: Floats) -> Bools:
        return np.asarray(np.exp(word_logs) <= WRONG * self._paradigms.observed)

    def _entries(self, analysis: Optimum, wanted: Bools) -> dict[int, list[Underlying]]:
        hypotheses, entries = self._hypotheses, defaultdict(list)
        active, probabilities = analysis.active[wanted], analysis.probabilities[wanted]
        order = np.lexsort((hypotheses.arrays.kinds[active], -probabilities.round(6)))
        morphemes = hypotheses.arrays.morpheme.tolist()
        for hypothesis, probability in zip(
            active[order].tolist(), probabilities[order].tolist(), strict=True
        ):
            entry = Underlying(
                hypotheses.forms[hypothesis], probability, hypotheses.kinds[hypothesis]
            )
            entries[morphemes[hypothesis]].append(entry)
        return entries

    def _contests(self) -> list[Contest]:
        hypotheses = self._hypotheses
        having, in_use = sharing(hypotheses), self._hypotheses.arrays.traits.take(self.best.active)
        members: dict[Site, set[int]] = defaultdict(set)
        for trait, number in hypotheses.traits.items():
            if isinstance(trait, ColumnChoice) and len(trait.alternation) > 1:
                members[trait.site].update(having[number])
            elif isinstance(trait, ColumnChoice) and number in in_use.values:
                users = self.best.active[in_use.owner[in_use.values == number]]
                members[trait.site].update(hypotheses.arrays.morpheme[users].tolist())

        found: dict[Site, list[tuple[int | None, Optimum]]] = defaultdict(list)
        for move, analysis in self._outcomes:
            if move.site in members:
                found[move.site].append((move.option, analysis))
        contests = []
        for site, outcomes in found.items():
            morphemes = sorted(members[site])
            rivals = self._rivals(morphemes, [*outcomes, (None, self.best)])
            contests.append(Contest(site, morphemes, rivals))
        return contests

    def _rivals(
        self, morphemes: list[int], outcomes: list[tuple[int | None, Optimum]]
    ) -> list[RivalFit]:
        hypotheses = self._hypotheses.arrays
        rivals: dict[bytes, RivalFit] = {}
        for option, analysis in outcomes:
            used = analysis.active[np.isin(hypotheses.morpheme[analysis.active], morphemes)]
            logs = self._descent.word_logs(analysis.start())
            if logs.min() < IMPOSSIBLE / 2:
                continue
            example = self._entries(analysis, hypotheses.morpheme[analysis.active] == morphemes[0])
            rival = RivalFit(
                option,
                Kind(hypotheses.kinds[used].max()),
                analysis.objective,
                int(self._wrong(logs).sum()),
                example[morphemes[0]],
                chosen=analysis is self.best,
            )
            rivals.setdefault(used.tobytes(), rival)
        return sorted(rivals.values(), key=lambda rival: (not rival.chosen, rival.objective))
