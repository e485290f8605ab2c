"""Sums and draws over all the strings that an automaton reads.

`moves` has a row for each state and a column for each symbol, and a last one for the end of the
word. A move of -1 is refused. `odds` has the same shape, and holds exp(harmony) for each move.
"""

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Floats, Ints
from phonolearn.compiling import allocating, compiled

Moves = NDArray[np.int32]
_GOLDEN = 0.6180339887498949


@compiled
def run(moves: Moves, marks: Moves, symbols: Ints, starts: Ints, totals: Moves) -> None:
    """Add up the marks on each word's path."""
    for word in range(len(totals)):
        state, total = np.int32(0), 0
        for at in range(starts[word], starts[word + 1]):
            total += marks[state, symbols[at]]
            state = moves[state, symbols[at]]
        totals[word] = total + marks[state, -1]


@compiled
def trace(moves: Moves, labels: Moves, symbols: Ints, starts: Ints, found: Moves) -> None:
    """List the labels on each word's path, with that of its end."""
    for word in range(len(starts) - 1):
        state = np.int32(0)
        for at in range(starts[word], starts[word + 1]):
            found[at + word] = labels[state, symbols[at]]
            state = moves[state, symbols[at]]
        found[starts[word + 1] + word] = labels[state, -1]


@allocating
def product(first: Moves, second: Moves, most: int) -> tuple[Moves, Moves]:
    """Return the moves of both automata at once, and each state's pair; none, if over `most`."""
    most = min(most, len(first) * len(second))
    moves, pairs = np.empty((most, first.shape[1]), np.int32), np.zeros((most, 2), np.int32)
    # The pairs that share a state of the first automaton form a chain.
    latest, earlier = np.full(len(first), -1, np.int32), np.full(most, -1, np.int32)
    latest[0], size, state = 0, 1, 0
    while state < size:
        for symbol in range(first.shape[1]):
            one, other = first[pairs[state, 0], symbol], second[pairs[state, 1], symbol]
            found = -1
            if one >= 0 and other >= 0:
                found = latest[one]
                while found >= 0 and pairs[found, 1] != other:
                    found = earlier[found]
                if found < 0:
                    if size == most:
                        return moves[:0], pairs[:0]
                    pairs[size, 0], pairs[size, 1], earlier[size] = one, other, latest[one]
                    found = latest[one] = size
                    size += 1
            moves[state, symbol] = found
        state += 1
    return moves[:size], pairs[:size]


@compiled
def add_rows(target: Floats, to: Moves, source: Floats, of: Moves) -> None:
    for i in range(len(to)):
        row, more = target[to[i]], source[of[i]]
        for symbol in range(len(row)):
            row[symbol] += more[symbol]


@compiled
def backward(moves: Moves, odds: Floats, ahead: Floats, scales: Floats) -> None:
    """Sum the odds of the strings of each length that end a word from each state.

    A row of `ahead` is stored divided by its own scale and all the earlier ones.
    """
    for left in range(len(ahead)):
        top = 0.0
        for state in range(len(moves)):
            if left == 0:
                total = odds[state, -1]
            else:
                total = 0.0
                for symbol in range(moves.shape[1] - 1):
                    total += odds[state, symbol] * ahead[left - 1, moves[state, symbol]]
            ahead[left, state], top = total, max(top, total)
        scales[left] = top or 1.0
        for state in range(len(moves)):
            ahead[left, state] /= scales[left]


@allocating
def flows(moves: Moves, odds: Floats, ahead: Floats, scales: Floats, counts: Floats) -> Floats:
    """Return how often each move is expected, given the count of words of each length."""
    flow, here = np.zeros(odds.shape), np.zeros(len(moves))
    for left in range(len(counts) - 1, 0, -1):
        here[0] += counts[left]
        after = np.zeros(len(moves))
        for state in range(len(moves)):
            if here[state] > 0:
                rate = here[state] / (ahead[left, state] * scales[left])
                for symbol in range(moves.shape[1] - 1):
                    to = moves[state, symbol]
                    amount = rate * odds[state, symbol] * ahead[left - 1, to]
                    flow[state, symbol] += amount
                    after[to] += amount
        here = after
    for state in range(len(moves)):
        flow[state, -1] = here[state]
    return flow


@compiled
def draw(
    moves: Moves,
    odds: Floats,
    ahead: Floats,
    totals: Floats,
    dice: Floats,
    states: Moves,
    places: Ints,
    symbols: Ints,
) -> None:
    """Add one symbol to each word. `dice` has a uniform random number for each state.

    Words in one state take evenly spread turns of its die. Each draw is still fair, and the
    sample's counts are much nearer their expectations than those of independent draws.
    """
    for word in range(len(places)):
        state = states[word]
        dice[state] = (dice[state] + _GOLDEN) % 1.0
        rest, chosen = dice[state] * totals[state], 0
        for symbol in range(moves.shape[1] - 1):
            mass = odds[state, symbol] * ahead[moves[state, symbol]]
            if mass > 0:
                chosen, rest = symbol, rest - mass
                if rest < 0:
                    break
        symbols[places[word]], states[word] = chosen, moves[state, chosen]
