"""The search for the shortest analysis of one corpus: `Search`.

Several analyses are grown from nothing, and two chains then anneal from the best, meeting now and
then. The one that is behind gives way to another start when it is stuck.

Work is counted and never timed, and each chain has its own random numbers, so the result does not
depend on the threads.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial
from random import Random
from typing import NamedTuple

from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.jobs.lexicon.processes.kicks import Kicker
from phonolearn.jobs.lexicon.processes.states import Problem, State
from phonolearn.monitor import Monitor

BUDGET = 3_600_000_000
"""In the kernels' units of work, which take some nanoseconds each."""

_STARTS, _CHAINS, _ROUNDS, _MATES = 6, 2, 60, 4
# A chain meets the other after so many kicks, or its share of a round's work.
_KICKS = 8
# The search ends when so many kicks or so much work, and more for each process, find nothing.
_IDLE, _IDLE_WORK = 20, 20_000_000
# A chain is stuck after that many kicks, or so many for each process.
_STUCK = 5
# The search waits so many times as long, unless so many chains have come to the best by themselves.
_DOUBTING, _WITNESSES = 6, 3
# In hundredths of a nat.
_TEMPERATURE, _WORTH_POLISHING, _PROGRESS = 250, 800, 100
_FINALISTS = 12
_STAGE = "searching for processes"


class Found(NamedTuple):
    states: list[State]
    """The distinct analyses met with, the shortest first."""
    settled: bool


class _Chain:
    def __init__(self, kicker: Kicker, state: State) -> None:
        self.kicker, self.state, self.best = kicker, state, state
        self.idle, self.independent = 0, True
        self.met: dict[object, State] = {state.key: state}
        self._polished: dict[object, State] = {}

    @property
    def boundaries(self) -> list[int]:
        """The lengths of the shared morphemes, which kicks seldom change for the better."""
        return list(self.state.lexicon[self.kicker.corpus.shared, 0].tolist())

    def learn_from(self, other: "_Chain") -> None:
        for number in range(len(other.state.rules)):
            self.kicker.remember(other.state, number)

    def anneal(self, work: int, tick: Callable[[], None]) -> int:
        """Go on for a while, and return the number of kicks."""
        kicker, until, kicks = self.kicker, self.kicker.spent + work, 0
        while kicks < _KICKS and kicker.spent < until:
            tick()
            new, kicks, self.idle = kicker.kicked(self.state), kicks + 1, self.idle + 1
            if new.length > self.state.length + _WORTH_POLISHING:
                continue
            if new.key not in self._polished:
                self._polished[new.key] = kicker.polished(new)
            new = self._polished[new.key]
            self.met[new.key] = self._polished[new.key] = new
            if new.length < self.state.length + _TEMPERATURE * kicker.rng.expovariate(1):
                self.state = new
            if new.length < self.best.length - _PROGRESS:
                self.idle = 0
                self.independent &= not kicker.borrowed
            self.best = min(self.best, new, key=_length)
        return kicks


class Search:
    """`lexicon` has the morphemes as they are found with no processes."""

    def __init__(
        self, problem: Problem, lexicon: Table, seed: int, budget: int, monitor: Monitor
    ) -> None:
        self._problem, self._lexicon, self._seed = problem, lexicon, seed
        self._budget, self._monitor = budget, monitor
        self._kickers: list[Kicker] = []
        self._chains: list[_Chain] = []

    def run(self, threads: Executor) -> Found:
        kickers = [self._kicker() for _ in range(_STARTS)]
        started = threads.map(self._started, kickers, range(_STARTS))
        self._chains = sorted(started, key=lambda chain: chain.state.length)
        # Those that cut the words in a new way come first.
        ways = [chain.boundaries for chain in self._chains]
        order = sorted(range(_STARTS), key=lambda i: ways.index(ways[i]) < i)
        waiting = [self._chains[i] for i in order]
        active = [waiting.pop(0) for _ in range(_CHAINS)]
        best, idle, improved, stalls = self._best, 0, self._spent, 0
        while self._spent < self._budget and not self._is_settled(idle, self._spent - improved):
            for chain in active:
                chain.kicker.limit = chain.kicker.spent + (self._budget - self._spent) / _CHAINS
                others = (one.best for one in self._chains if one is not chain)
                chain.kicker.mates = sorted(others, key=_length)[:_MATES]
                for other in self._chains[::-1] if not chain.idle else active:
                    chain.learn_from(other)
            share = self._budget // _ROUNDS // _CHAINS
            idle += sum(threads.map(partial(_Chain.anneal, work=share, tick=self._tick), active))
            if self._best.length < best.length - _PROGRESS:
                best, idle, improved = self._best, 0, self._spent
            active.sort(key=lambda chain: chain.best.length)
            if active[-1].idle >= max(_IDLE, _STUCK * len(active[-1].best.rules)):
                stalls += 1
                active[-1] = self._successor(waiting, stalls)
        settled, last = self._spent < self._budget, active[0].kicker
        last.limit = last.spent + self._budget / 8
        met = _ranked(state for chain in self._chains for state in chain.met.values())
        steering = last.language.steering
        if not (steering.concrete or steering.only_given):
            # Only when all the stems are changed at once does it pay to drop a segment from them.
            met = _ranked([*map(last.without_outputs, met[:_FINALISTS]), *met])
            met = _ranked([_without_allophones(last, met[0], self._tick), *met])
        return Found(met, settled)

    @property
    def _spent(self) -> int:
        return sum(kicker.spent for kicker in self._kickers)

    @property
    def _best(self) -> State:
        return min((chain.best for chain in self._chains), key=_length)

    def _tick(self) -> None:
        self._monitor.progress(_STAGE, min(self._spent / self._budget, 1))

    def _kicker(self) -> Kicker:
        self._kickers.append(Kicker(self._problem, Random(f"{self._seed} {len(self._kickers)}")))
        return self._kickers[-1]

    def _started(self, kicker: Kicker, way: int) -> _Chain:
        self._tick()
        kicker.limit = self._budget / 6 / _STARTS
        return _Chain(kicker, kicker.started(self._lexicon, way))

    def _successor(self, waiting: list[_Chain], stalls: int) -> _Chain:
        """In place of a chain that is stuck, try other starts, and now and then the best so far."""
        if stalls % 3 == 0:
            chain = _Chain(self._kicker(), self._best)
            chain.independent = False
        elif waiting:
            return waiting.pop(0)
        else:
            chain = self._started(self._kicker(), stalls % _STARTS)
        self._chains.append(chain)
        return chain

    def _is_settled(self, idle: int, idle_work: int) -> bool:
        best = self._best
        size, near = len(best.rules) + 1, best.length + _PROGRESS
        witnesses = sum(chain.independent and chain.best.length < near for chain in self._chains)
        patience = size if witnesses >= _WITNESSES else size * _DOUBTING
        return idle >= _IDLE * patience or idle_work >= _IDLE_WORK * size * patience


def _ranked(states: Iterable[State]) -> list[State]:
    return sorted({state.key: state for state in states}.values(), key=_length)


def _length(state: State) -> int:
    return state.length


def _without_allophones(kicker: Kicker, state: State, tick: Callable[[], None]) -> State:
    """Seek allophones that never alternate, but keep alive a contrast that a process neutralises.

    Any other pattern that never alternates is a matter of phonotactics, and most often an accident.
    """
    for segment, source in kicker.mergers(state) if state.rules else ():
        tick()
        if kicker.spent >= kicker.limit:
            break
        new = kicker.merged_first(state, segment, source)
        if new and new.length < state.length:
            last = kicker.state((*new.rules[1:], new.rules[0]), new.lexicon, new.division)
            if len(last.wrong) > len(new.wrong):
                state = kicker.polished(new)
    return state
