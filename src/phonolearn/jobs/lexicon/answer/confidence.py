"""How far an analysis can be trusted: `hidden_words` tests it, and `doubts` says what is wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product
from random import Random
from typing import NamedTuple

from phonolearn.engine.cascade import Cascade
from phonolearn.jobs.lexicon.answer.evidence import FoundProcess
from phonolearn.jobs.lexicon.entries import Decision, NearTie
from phonolearn.jobs.lexicon.processes.analysis import ProcessAnalysis
from phonolearn.jobs.lexicon.processes.learning import refit
from phonolearn.phonology.syllables import Syllabifier
from phonolearn.render.text import plural

FEW_STEMS = 2
_HIDDEN, _MOST_HIDDEN, _ENOUGH = 0.2, 400, 5
_MOST_EXCEPTIONS, _LEAST_PREDICTED = 0.2, 0.6
_MANY, _WORDS_EACH = 4, 7
_MISSING_TRIED = 300


class HiddenWords(NamedTuple):
    hidden: int
    right: int
    left_open: int
    """The other words allowed the right form, but made another likelier."""


def hidden_words(analysis: ProcessAnalysis, syllabifier: Syllabifier, seed: int) -> HiddenWords:
    """Hide a fifth of the cells, leaving each morpheme in some word, and fit the rest again."""
    data, cells = analysis.paradigms, defaultdict(list)
    for number, word in enumerate(data.words):
        cells[word.morphemes].append(number)
    left = Counter(m for cell in cells for m in set(cell))
    hidden: list[tuple[int, ...]] = []
    for cell in Random(seed).sample(list(cells), len(cells)):
        enough = len(hidden) >= min(_HIDDEN * len(cells), _MOST_HIDDEN)
        if not enough and all(left[m] > 1 for m in cell):
            left.subtract(set(cell))
            hidden.append(cell)
    if not hidden:
        return HiddenWords(0, 0, 0)
    again = refit(analysis, [number for cell in hidden for number in cells[cell]], seed=seed)
    cascade, right, left_open = Cascade(again.processes, again.inventory, syllabifier), 0, 0
    for cell in hidden:
        heard = {data.words[i].form for i in cells[cell]}
        choices = [
            [one.form for one in again.open_forms.get(m, ())] or [again.forms[m]] for m in cell
        ]
        inputs = (data.input(cell, dict(zip(cell, own, strict=True))) for own in product(*choices))
        fits = [any(one.form in heard for one in cascade.variants(*given)) for given in inputs]
        right += fits[0]
        left_open += any(fits) and not fits[0]
    return HiddenWords(len(hidden), right, left_open)


def doubts(
    analysis: ProcessAnalysis, processes: Sequence[FoundProcess], test: HiddenWords
) -> list[str]:
    """Return the reasons, if any, why this is no good analysis."""
    found, words = [], analysis.paradigms.words
    unasked = set(analysis.exceptions) - set(analysis.steering.exceptions)
    if len(unasked) > _MOST_EXCEPTIONS * len(words):
        found.append(f"{len(unasked):,} of the {plural(len(words), 'word')} are exceptions")
    thin = sum(process.stems <= FEW_STEMS for process in processes)
    if thin > 2 and 2 * thin > len(processes):
        found.append(f"{thin} of the {len(processes)} processes rest on one or two stems")
    learned = len(processes) - len(analysis.steering.given)
    if learned >= _MANY and len(words) < _WORDS_EACH * learned:
        found.append(f"{learned} processes are too many to trust from {plural(len(words), 'word')}")
    if test.hidden >= _ENOUGH and test.right + test.left_open < _LEAST_PREDICTED * test.hidden:
        found.append(f"it predicts only {test.right:,} of {test.hidden:,} hidden words")
    return found


def near_ties(analysis: ProcessAnalysis, syllabifier: Syllabifier) -> list[NearTie]:
    """Describe the rivals, each with a missing word on which it disagrees, if there is one."""
    data, spell = analysis.paradigms, analysis.inventory.spell
    seen = {word.morphemes for word in data.words}
    frames = Counter(tuple(-1 if data.is_stem[m] else m for m in cell) for cell in seen)
    ours, found = Cascade(analysis.processes, analysis.inventory, syllabifier), []
    for rival in analysis.rivals:
        theirs, decided_by = Cascade(rival.processes, analysis.inventory, syllabifier), None
        stems = sorted(data.is_stem.nonzero()[0].tolist(), key=lambda m: m not in rival.forms)
        for stem, frame in list(product(stems[:_MISSING_TRIED], frames))[:_MISSING_TRIED]:
            cell = tuple(stem if m < 0 else m for m in frame)
            if cell not in seen and decided_by is None:
                one = ours.derive(*data.input(cell, analysis.forms)).form
                changed = {m: rival.forms.get(m, analysis.forms[m]) for m in cell}
                other = theirs.derive(*data.input(cell, changed))
                if one != other.form:
                    gloss = "-".join(data.labels[m] for m in cell)
                    decided_by = Decision(gloss, spell(one), spell(other.form))
        forms = {data.labels[m]: spell(form) for m, form in rival.forms.items()}
        own = [str(process) for process in rival.processes if process not in analysis.processes]
        found.append(NearTie(rival.longer, forms, decided_by, own))
    return found
