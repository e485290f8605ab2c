"""Finding ordered processes together with the underlying forms: `analyse`, and `refit`.

The description length is in `length`. The search runs on a sample of the paradigms, which for a
problem set is all of them, and its result is then extended to larger samples and to the whole.
"""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import compress
from random import Random

import numpy as np

from phonolearn.compiling import reporting_compilation
from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.cascade import Cascade
from phonolearn.errors import InputError, TooLargeError
from phonolearn.jobs.lexicon.processes.analysis import (
    ProcessAnalysis,
    RivalCascade,
    Steering,
)
from phonolearn.jobs.lexicon.processes.corpus import Corpus, forms_of, part_of, sample
from phonolearn.jobs.lexicon.processes.growth import Grower
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.length import attachment_price
from phonolearn.jobs.lexicon.processes.morphology import SAMPLE, Morphs
from phonolearn.jobs.lexicon.processes.search import BUDGET, Search
from phonolearn.jobs.lexicon.processes.states import Problem, Rules, SearchedLanguage, State
from phonolearn.jobs.lexicon.processes.stems import open_forms
from phonolearn.jobs.lexicon.processes.wording import reworded
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import MAX_SEGMENTS, Form, Inventory

MAX_WORD = 200

_WIDER_SAMPLE = 4 * SAMPLE
_RIVALS, _NEARLY = 4, 500


def analyse(
    paradigms: Paradigms,
    steering: Steering | None = None,
    *,
    seed: int = 0,
    jobs: int = 1,
    monitor: Monitor | None = None,
) -> ProcessAnalysis:
    """Return the shortest analysis that the search finds. `jobs` threads give the same as one.

    Affixes must already be on their sides of the stem: see `arranging.arranged`.
    """
    steering, monitor = steering or Steering(), monitor or Monitor()
    _check(paradigms)
    if not steering.concrete:
        paradigms = replace(paradigms, inventory=_with_twins(paradigms.inventory))
    with reporting_compilation(monitor), ThreadPoolExecutor(jobs) as threads:
        monitor.progress("finding the morphemes")
        task = _Task(paradigms, steering, seed)
        grower, kept = task.part(SAMPLE)
        lexicon = grower.problem.segmenter.segment()
        sampled = len(kept) < len(paradigms.labels)
        budget = BUDGET // 5 if sampled else BUDGET
        found = Search(grower.problem, lexicon, seed, budget, monitor).run(threads)
        state = found.states[0]
        rivals = tuple(_rivals(grower, found.states, kept))
        monitor.progress("extending the processes to every word")
        if sampled:
            grower, kept, state = task.widened(state, kept, _WIDER_SAMPLE)
        analysis = task.finished(grower, state, kept)
        return replace(analysis, rivals=rivals, settled=found.settled)


def refit(analysis: ProcessAnalysis, hidden: Collection[int], *, seed: int = 0) -> ProcessAnalysis:
    """Return the analysis as it would be without some words, to see how well it predicts them.

    The stems are found afresh. Processes that no longer pay for themselves are dropped, and others
    may be added, but the search is not run again: a score from this flatters a little. Morphemes
    keep their numbers, and so each must be left in some word; the words are renumbered.
    """
    data, steering, hidden = analysis.paradigms, analysis.steering, set(hidden)
    shown = [number for number in range(len(data.words)) if number not in hidden]
    # The boundaries were found with the hidden words' help.
    words = tuple(data.words[number].unmarked() for number in shown)
    if lost := set(range(len(data.labels))) - {m for word in words for m in word.morphemes}:
        raise ValueError(f'every word with "{data.labels[min(lost)]}" is hidden')
    marks = set(steering.exceptions)
    steering = replace(steering, exceptions=[new for new, old in enumerate(shown) if old in marks])
    task = _Task(replace(data, words=words), steering, seed)
    rules = tuple(
        task.language.drafter.fixed(process, cost or None)
        for process, cost in zip(analysis.processes, analysis.costs, strict=True)
    )
    grower, kept = task.part(_WIDER_SAMPLE)
    state = _carried(grower, rules, {i: analysis.forms[kept[i]] for i in grower.corpus.shared})
    grower.limit = BUDGET / 80
    return task.finished(grower, grower.grown(grower.pruned(state), 1), kept)


class _Task:
    """All the words, of which some are set aside."""

    def __init__(self, paradigms: Paradigms, steering: Steering, seed: int) -> None:
        self.language, self._seed = SearchedLanguage(paradigms.inventory, steering), seed
        self.corpus = corpus = Corpus(paradigms, steering.listed)
        self._aside = set(steering.exceptions)
        if len(self._aside) == len(paradigms.words):
            raise InputError("every word is marked as an exception.\nLeave some to learn from.")
        for word in self._aside:
            # A morpheme that is in no other word still takes its form from this one.
            own = (m for m in paradigms.words[word].morphemes if m not in corpus.listed)
            if not any(self._aside.issuperset(corpus.words_with[m]) for m in own):
                corpus.words[word, at.WEIGHT] = 0

    def part(self, size: int) -> tuple[Grower, list[int]]:
        corpus, kept = part_of(self.corpus, sample(self.corpus, size, self._aside))
        return Grower(Problem(self.language, corpus), Random(self._seed)), kept

    def widened(self, state: State, kept: list[int], size: int) -> tuple[Grower, list[int], State]:
        """Carry an analysis over to a larger sample, where rarer processes may pay."""
        grower, wider = self.part(size)
        forms = dict(zip(kept, forms_of(state.lexicon), strict=True))
        shared = {m: forms[wider[m]] for m in grower.corpus.shared if wider[m] in forms}
        grower.limit = BUDGET / 6
        state = grower.polished(_carried(grower, state.rules, shared))
        return grower, wider, grower.polished(grower.grown(state, 4))

    def finished(self, grower: Grower, state: State, kept: list[int]) -> ProcessAnalysis:
        corpus, steering = self.corpus, self.language.steering
        rules, forms = (
            reworded(grower, state),
            dict(zip(kept, forms_of(state.lexicon), strict=True)),
        )
        if grower.corpus is corpus:
            state = grower.with_rules(state, rules)
        else:
            grower = Grower(Problem(self.language, corpus), Random(self._seed))
            state = _carried(
                grower, rules, {m: forms[m] for m in corpus.shared if m in forms}, forms
            )
        compiled = [rule.compiled for rule in rules]
        doubts = open_forms(
            corpus,
            compiled,
            state.prices,
            state.lexicon,
            state.division.pool,
            concrete=steering.concrete,
        )
        if doubts:
            likeliest = {m: own[0].form for m, own in doubts.items()}
            state = grower.state(rules, corpus.replaced(state.lexicon, likeliest), state.division)
        processes = tuple(rule.process for rule in rules)
        morphs, exceptions = self._words(grower, state, Cascade(processes, self.language.inventory))
        placing = sum(attachment_price(own) for own, _ in corpus.paradigms.attached.values())
        return ProcessAnalysis(
            paradigms=grower.problem.segmenter.marked(morphs),
            forms=tuple(forms_of(state.lexicon)),
            open_forms={m: own for m, own in doubts.items() if len(own) > 1},
            processes=processes,
            costs=tuple(rule.cost / 100 for rule in rules),
            exceptions=exceptions,
            length=state.parts._replace(lexicon=state.parts.lexicon + placing),
            rivals=(),
            settled=True,
            steering=steering,
        )

    def _words(
        self, grower: Grower, state: State, cascade: Cascade
    ) -> tuple[list[Morphs], tuple[int, ...]]:
        """Return each word's morphs, and the exceptions. The exact cascade has the last say."""
        data, forms = self.corpus.paradigms, forms_of(state.lexicon)
        found, exceptions = [], []
        for number, wrong in enumerate(state.derived.mismatches.tolist()):
            word = data.words[number]
            morphs = state.derived.morphs(number, len(word.morphemes))
            if wrong or number in self._aside:
                inputs = data.input(word.morphemes, forms)
                right = [one.morphs for one in cascade.variants(*inputs) if one.form == word.form]
                if number in self._aside or not right:
                    exceptions.append(number)
                whole = right and not data.attachments(word.morphemes)
                morphs = right[0] if whole else grower.problem.segmenter.cut(number, morphs)[0]
            found.append(word.morphs if word.marked else morphs)
        return found, tuple(exceptions)


def _carried(
    grower: Grower, rules: Rules, shared: dict[int, Form], stems: dict[int, Form] | None = None
) -> State:
    """Return the analysis of other words that has these processes and shared morphemes."""
    lexicon = grower.problem.segmenter.extended(shared)
    state = grower.with_forms(rules, grower.corpus.replaced(lexicon, stems or {}))
    # The first choice of stems was priced by forms that knew of no processes.
    return grower.with_rules(state, rules, deep=True)


def _rivals(grower: Grower, states: list[State], kept: list[int]) -> Iterator[RivalCascade]:
    """Yield the analyses that are nearly as short, and differ in more than a context."""
    best, seen = states[0], set[object]()
    for state in states:
        if state.length > best.length + _NEARLY or len(seen) > _RIVALS:
            return
        if (key := state.lexicon.tobytes()) in seen:
            continue
        seen.add(key)
        if {rule.process for rule in state.rules} != {rule.process for rule in best.rules}:
            differ = np.flatnonzero((state.lexicon != best.lexicon).any(axis=1)).tolist()
            forms = dict(
                zip([kept[m] for m in differ], forms_of(state.lexicon[differ]), strict=True)
            )
            processes = tuple(rule.process for rule in reworded(grower, state))
            yield RivalCascade((state.length - best.length) / 100, processes, forms)


def _check(paradigms: Paradigms) -> None:
    longest = max(paradigms.words, key=lambda word: sum(map(len, word.morphs)))
    if len(longest.form) > MAX_WORD:
        raise TooLargeError(
            f"{longest.place}: this word has {len(longest.form):,} segments, and the limit for "
            f"finding processes is {MAX_WORD}.\nCheck that the cell holds one word."
        )


def _with_twins(inventory: Inventory) -> Inventory:
    """Add the unaccented, long and short twins of vowels, since those may be underlying."""
    inventory = inventory.with_unaccented()
    vowel, long = inventory.plus("syllabic"), inventory.plus("long")
    if inventory.chart_only or not (vowel & long).any():
        return inventory
    plain = vowel & ~inventory.plus("diphthong") & ~inventory.plus(inventory.accent)
    symbols = list(compress(inventory.symbols, plain & long))
    mark = next((mark for mark in "ː:" if any(one.endswith(mark) for one in symbols)), "ː")
    twins = [one.removesuffix(mark) for one in symbols]
    twins += [one + mark for one in compress(inventory.symbols, plain & ~long)]
    twins = [
        one for one in twins if inventory.spelling.identify(one) and inventory.find(one) is None
    ]
    return inventory.extended(twins[: MAX_SEGMENTS - len(inventory)])
