"""The search for the shortest analysis of one corpus: `search`.

Several analyses are grown from nothing, and two chains then anneal from the best, meeting now and
then. Work is counted and never timed, and each task has its own random numbers, so the result does
not depend on the threads.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from random import Random
from typing import NamedTuple

from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.jobs.lexicon.processes.kicks import Kicker
from phonolearn.jobs.lexicon.processes.states import Problem, State
from phonolearn.monitor import Monitor

BUDGET = 2_200_000_000
"""In the kernels' units of work, which take some nanoseconds each."""

_STARTS, _CHAINS, _ROUNDS = 6, 2, 40
# A chain meets the other after so many kicks, or its share of a round's work.
_KICKS = 8
# The search ends when so many kicks or so much work, and more for each process, find nothing.
_IDLE, _IDLE_WORK = 24, 20_000_000
# In hundredths of a nat.
_TEMPERATURE, _WORTH_POLISHING, _LEFT_BEHIND, _PROGRESS = 250, 800, 1_500, 100
_STAGE = "searching for processes"


class Found(NamedTuple):
    states: list[State]
    """The distinct analyses met with, the shortest first."""
    settled: bool


class _Chain:
    def __init__(self, kicker: Kicker, state: State) -> None:
        self.kicker, self.state = kicker, state
        self.met: dict[object, State] = {state.key: state}
        self._polished: dict[object, State] = {}

    def learn_from(self, other: "_Chain") -> None:
        for number in range(len(other.state.rules)):
            self.kicker.remember(other.state, number)

    def anneal(self, work: int, tick: Callable[[], None]) -> int:
        """Go on for a while, and return the number of kicks."""
        kicker, until, kicks = self.kicker, self.kicker.spent + work, 0
        while kicks < _KICKS and kicker.spent < until:
            tick()
            new, kicks = kicker.kicked(self.state), kicks + 1
            if new.length > self.state.length + _WORTH_POLISHING:
                continue
            if new.key not in self._polished:
                self._polished[new.key] = kicker.polished(new)
            new = self._polished[new.key]
            self.met[new.key] = self._polished[new.key] = new
            if new.length < self.state.length + _TEMPERATURE * kicker.rng.expovariate(1):
                self.state = new
        return kicks


def search(
    problem: Problem, lexicon: Table, seed: int, budget: int, threads: Executor, monitor: Monitor
) -> Found:
    """`lexicon` has the morphemes as they are found with no processes."""
    kickers = [Kicker(problem, Random(f"{seed} {way}")) for way in range(_STARTS)]

    def spent() -> int:
        return sum(kicker.spent for kicker in kickers)

    def tick() -> None:
        monitor.progress(_STAGE, min(spent() / budget, 1))

    def start(way: int) -> _Chain:
        tick()
        kickers[way].limit = budget / 4 / _STARTS
        return _Chain(kickers[way], kickers[way].started(lexicon, way))

    everyone = sorted(threads.map(start, range(_STARTS)), key=lambda chain: chain.state.length)
    chains, best, idle = everyone[:_CHAINS], everyone[0].state, 0
    for chain in chains:
        for other in everyone[::-1]:
            chain.learn_from(other)
    improved = spent()

    def is_settled() -> bool:
        size = len(best.rules) + 1
        return idle >= _IDLE * size or spent() - improved >= _IDLE_WORK * size**2

    while not is_settled() and spent() < budget:
        for chain in chains:
            chain.kicker.limit = chain.kicker.spent + (budget - spent()) / _CHAINS
        idle += sum(
            threads.map(lambda chain: chain.anneal(budget // _ROUNDS // _CHAINS, tick), chains)
        )
        shortest = _ranked(state for chain in chains for state in chain.met.values())[0]
        if shortest.length < best.length - _PROGRESS:
            idle, improved = 0, spent()
        best = min(best, shortest, key=lambda state: state.length)
        for chain in chains:
            for other in chains:
                chain.learn_from(other)
            if chain.state.length > best.length + _LEFT_BEHIND and idle > _IDLE:
                chain.state = best
    settled = spent() < budget
    met = [state for chain in everyone for state in chain.met.values()]
    last = chains[0].kicker
    last.limit = last.spent + budget / 8
    return Found(_ranked([_without_allophones(last, best, tick), *met]), settled)


def _without_allophones(kicker: Kicker, state: State, tick: Callable[[], None]) -> State:
    """Seek allophones that never alternate, but keep alive a contrast that a process neutralises.

    Any other pattern that never alternates is a matter of phonotactics, and most often an accident.
    """
    if kicker.language.steering.concrete or kicker.language.steering.only_given:
        return state
    state = kicker.without_outputs(state)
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


def _ranked(states: Iterable[State]) -> list[State]:
    return sorted({state.key: state for state in states}.values(), key=lambda state: state.length)
