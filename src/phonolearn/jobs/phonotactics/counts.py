"""How many words each count is worth to the grammar: `counted`.

A word may recur because its shape is likely, or only because it is a common word. A Dirichlet
process (a Pitman–Yor process with no discount) has both: each token is either made afresh, with
probability p(word), or repeats an earlier one. A word with n tokens was then made afresh

    t = θ·p · (ψ(θ·p + n) − ψ(θ·p))

times on average, which is between 1 and n. The concentration θ is the likeliest for the counts,
and p is a model of segment pairs that is fitted to t in turn.

One word's t is at the mercy of that rough model, so only their total is used: every count is
raised to the one power that gives that total. A power of 0 counts types, and 1 counts tokens.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ragged, add_by
from phonolearn.phonology.inventory import Form

_POWERS = [hundredths / 100 for hundredths in range(101)]
_ROUNDS, _SETTLED = 100, 1e-3


class TokenCounting(NamedTuple):
    """What was made of a list's counts."""

    method: str
    power: float | None
    """That to which each count was raised; None for logarithms."""
    tokens: float
    counted_as: float

    def __str__(self) -> str:
        if self.method == "given":
            return f"Counts are taken as given: {self.tokens:,.0f} in all."
        change = f"{self.tokens:,.0f} tokens count as {self.counted_as:,.0f}"
        if self.method == "auto":
            return (
                f"The data call for counts to the power {self.power:.2f} (0 is types, 1 is tokens),"
                f" so {change}."
            )
        return f"With --counts {self.method}, {change}."


def counted(words: Sequence[Form], counts: Floats, method: str) -> tuple[Floats, TokenCounting]:
    """Return what each of these different words counts as, and a summary."""
    tokens = float(counts.sum())
    if method == "log":
        power, kept = None, np.minimum(counts, 1 + np.log(np.maximum(counts, 1)))
    elif method == "auto":
        # Counts below 1 are rates, and the rarest word was seen at least once.
        counts = counts / min(1, counts.min())
        power = _power(Ragged.of(words), counts)
        kept = counts**power
    elif method == "given":
        power, kept = 1.0, counts
    else:
        power, kept = 0.0, np.ones(len(counts))
    return kept, TokenCounting(method, power, tokens, float(kept.sum()))


def _power(words: Ragged, counts: Floats) -> float:
    if counts.max() == 1:
        return 1.0
    total = _made_afresh(words, counts).sum()
    return min(_POWERS, key=lambda power: abs((counts**power).sum() - total))


def _made_afresh(words: Ragged, counts: Floats) -> Floats:
    from scipy.special import digamma

    fresh, repeated = np.ones(len(counts)), counts > 1
    for _ in range(_ROUNDS):
        chances = _shape_probabilities(words, fresh)[repeated]
        rates = _concentration(chances, counts[repeated], counts.sum(), len(counts)) * chances
        before = fresh.copy()
        # The first token is always fresh. Taking it out keeps the sum exact for the tiniest rates.
        fresh[repeated] = 1 + rates * (digamma(rates + counts[repeated]) - digamma(rates + 1))
        if np.abs(fresh / before - 1).max() < _SETTLED:
            break
    return fresh


def _concentration(chances: Floats, repeats: Floats, tokens: float, types: int) -> float:
    """Return the θ under which the counts are likeliest, given those above 1 and their chances."""
    from scipy.optimize import minimize_scalar
    from scipy.special import betaln

    def misfit(log_theta: float) -> float:
        """The Dirichlet-multinomial's negative log likelihood, less what is constant."""
        theta = np.exp(log_theta)
        later = betaln(theta * chances + 1, repeats - 1).sum()
        return float(later - betaln(theta, tokens) - types * log_theta)

    # At a thousand times the tokens, hardly any is a mere repeat.
    best = minimize_scalar(misfit, bounds=(-5, np.log(1000 * tokens)), method="bounded")
    return float(np.exp(best.x))


def _shape_probabilities(words: Ragged, counts: Floats) -> Floats:
    """Return P(length) · P(word | length) under a bigram model, which stands in for the grammar."""
    edge = int(words.values.max()) + 1
    ended = words.ended(edge)
    pairs = np.roll(ended.values, 1), ended.values
    moves = np.zeros((edge + 1, edge + 1))
    np.add.at(moves, pairs, counts[ended.owner])
    moves /= np.maximum(moves.sum(axis=1, keepdims=True), 1)
    logs = add_by(ended.owner, np.log(moves[pairs]), len(words))

    by_length, sums, reached = add_by(words.lengths, counts, 0), [0.0], moves[edge, :edge]
    for _ in range(1, len(by_length)):
        sums.append(float(reached @ moves[:edge, edge]))
        reached = reached @ moves[:edge, :edge]
    lengths = words.lengths
    return np.asarray(np.exp(logs) * by_length[lengths] / counts.sum() / np.array(sums)[lengths])
