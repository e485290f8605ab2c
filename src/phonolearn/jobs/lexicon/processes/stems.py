"""Every form that fits a stem's words, weighted by the known stems: `new_stems` and `open_forms`.

Forms that give the same word in every cell are one answer, under the cheapest of them.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.engine.rules import resolve
from phonolearn.jobs.lexicon.processes.analysis import OpenForm
from phonolearn.jobs.lexicon.processes.corpus import Corpus, Pool, Workspace, forms_of, word_row
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels import running
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.jobs.lexicon.processes.length import Pricing
from phonolearn.jobs.lexicon.processes.morphology import Segmenter
from phonolearn.jobs.lexicon.processes.pools import Pools
from phonolearn.jobs.lexicon.processes.programs import Compiled, compile_rule, joined, undoing
from phonolearn.jobs.lexicon.processes.shapes import Shapes
from phonolearn.notation.changes import Changes
from phonolearn.notation.processes import Process
from phonolearn.phonology.attachment import Affix, Attachment, Attachments
from phonolearn.phonology.inventory import Form, Inventory

_MOST_FORMS, _MOST_CELLS, _BATCH = 32, 64, 500
# Forms that are dearer than the best by this many hundredths of a nat are not pursued.
_MARGIN = 1_200
_LEAST_PROBABILITY = 0.005


class AffixedCell(NamedTuple):
    """The make-up of a word but for its stem."""

    morphs: tuple[Form | None, ...]
    """Underlying forms, with None for the stem."""
    stems: tuple[bool, ...]
    attachments: Attachments = ()

    @property
    def parts(self) -> list[tuple[Form | None, bool, Attachment | None]]:
        attachments = self.attachments or [None] * len(self.morphs)
        return list(zip(self.morphs, self.stems, attachments, strict=True))


class NewStem(NamedTuple):
    forms: tuple[OpenForm, ...]
    """The likeliest first. There is always one."""
    fits: bool
    """They derive all its words. If not, they are those that come nearest."""


def new_stems(
    inventory: Inventory,
    processes: Sequence[Process],
    known: Sequence[Form],
    cells: Sequence[AffixedCell],
    evidence: Sequence[Sequence[tuple[AffixedCell, Form]]],
    *,
    concrete: bool = False,
) -> list[NewStem]:
    """Infer each of some new stems from its words, which are given with their cells.

    `known` are the underlying forms of the lexicon's stems, and `cells` those to be predicted.
    """
    if not evidence:
        return []
    others = {
        (m, stem, how): 0
        for own in evidence
        for cell, _ in own
        for m, stem, how in cell.parts
        if m is not None
    }
    numbers = {key: len(evidence) + i for i, key in enumerate(others)}
    words = [
        Word(
            tuple(stem if m is None else numbers[m, kind, how] for m, kind, how in cell.parts),
            (form, *[() for _ in cell.morphs[1:]]),
            1,
            "",
            marked=len(cell.morphs) == 1,
        )
        for stem, own in enumerate(evidence)
        for cell, form in own
    ]
    is_stem = np.array([True for _ in evidence] + [stem for _, stem, _ in numbers])
    attached = {number: Affix(how, form) for (form, _, how), number in numbers.items() if how}
    labels = tuple(map(str, range(len(is_stem))))
    data = Paradigms(inventory, labels, is_stem, tuple(words), attached)
    corpus = Corpus(data, {number: [form] for (form, *_), number in numbers.items()})
    segmenter = Segmenter(corpus)
    division = Pools(segmenter, concrete=concrete).of(segmenter.known)

    stored = [*known, *(form for form, *_ in numbers)]
    width = 1 + max(map(len, stored), default=0)
    table = np.array([(len(f), *f, *[0] * (width - 1 - len(f))) for f in stored], np.int32).reshape(
        -1, width
    )
    prices = Pricing(inventory).of_lexicon(table, np.arange(len(stored)) < len(known))[0]
    changes = Changes(inventory)
    rules = [compile_rule(resolve(process, changes)) for process in processes]
    finder = _Finder(corpus, rules, prices, division.lexicon, division.pool, concrete=concrete)
    fitting = finder.fitting(range(len(evidence)))
    answers = finder.answers({m: forms for m, (forms, _) in fitting.items()}, cells)
    shapes = Shapes(inventory, known)
    return [NewStem(_weighted(answers[m], shapes), fitting[m][1]) for m in range(len(evidence))]


def open_forms(
    corpus: Corpus,
    rules: Sequence[Compiled],
    prices: Table,
    lexicon: Table,
    pool: Pool,
    *,
    concrete: bool,
) -> dict[int, tuple[OpenForm, ...]]:
    """Return the forms of each stem that a cell which it lacks would tell apart."""
    forms, data = forms_of(lexicon), corpus.paradigms
    cells, filled = _cells(corpus, forms)
    stems = [m for m in corpus.layered[0] if data.is_stem[m]]
    finder = _Finder(corpus, rules, prices, lexicon, pool, concrete=concrete)
    fitting = finder.fitting([m for m in stems if filled[m] < len(cells)])
    answers = finder.answers({m: own for m, (own, _) in fitting.items() if len(own) > 1}, cells)
    doubtful = {m: own for m, own in answers.items() if len(own) > 1}
    if not doubtful:
        return {}
    shapes = Shapes(data.inventory, [forms[m] for m in stems if m not in doubtful])
    return {m: _weighted(own, shapes) for m, own in doubtful.items()}


def _cells(corpus: Corpus, forms: Sequence[Form]) -> tuple[list[AffixedCell], Counter[int]]:
    """Also returns how many of the cells each stem has a word in."""
    data = corpus.paradigms
    words = dict.fromkeys(
        (pivot, tuple([-1 if m == pivot else m for m in word.morphemes]))
        for word, pivot in zip(data.words, corpus.pivots, strict=True)
        if pivot >= 0
    )
    common = dict(Counter(cell for _, cell in words).most_common(_MOST_CELLS))
    cells = [
        AffixedCell(
            tuple(None if m < 0 else forms[m] for m in cell),
            tuple(m < 0 or bool(data.is_stem[m]) for m in cell),
            data.attachments(cell),
        )
        for cell in common
    ]
    return cells, Counter(pivot for pivot, cell in words if cell in common)


def _weighted(answers: list[list[Form]], shapes: Shapes) -> tuple[OpenForm, ...]:
    logs = [[shapes.log(form) for form in forms] for forms in answers]
    top = max(map(max, logs))
    odds = np.array([sum(math.exp(log - top) for log in own) for own in logs])
    odds[odds < _LEAST_PROBABILITY * odds.sum()] = 0
    chances = (odds / odds.sum()).tolist()
    found = [
        OpenForm(forms[0], chance) for forms, chance in zip(answers, chances, strict=True) if chance
    ]
    return tuple(sorted(found, key=lambda one: -one.probability))


class _Finder(Workspace):
    def __init__(
        self,
        corpus: Corpus,
        rules: Sequence[Compiled],
        prices: Table,
        lexicon: Table,
        pool: Pool,
        *,
        concrete: bool,
    ) -> None:
        super().__init__(corpus)
        self._program, self._undo, self._prices = joined(rules), undoing(rules), prices
        self._lexicon, self._pool = lexicon, pool
        self._freedom = at.SPANS if concrete else at.SPANS | at.UNDOING

    def fitting(self, stems: Sequence[int]) -> dict[int, tuple[list[Form], bool]]:
        """Return the forms that are least wrong, the cheapest first, and whether they are right."""
        found = {}
        for start in range(0, len(stems), _BATCH):
            layer = self.corpus.layer(
                {m: self.corpus.words_with[m] for m in stems[start : start + _BATCH]}
            )
            search = (self._pool, self._freedom, self._undo, _MOST_FORMS, _MARGIN)
            best = self.choose(self._program, self._prices, layer, self._lexicon, *search)[2]
            for morpheme, own in zip(layer.morphemes, best, strict=True):
                entries = own[own[:, at.COST] < at.FAR]
                errors = entries[:, at.ERRORS]
                least = 0 if errors.min() == 0 else errors[0]
                found[morpheme] = forms_of(entries[errors == least, at.ENTRY_FORM :]), not least
        return found

    def answers(
        self, forms: Mapping[int, list[Form]], cells: Sequence[AffixedCell]
    ) -> dict[int, list[list[Form]]]:
        """Group each stem's forms by what they give in the cells."""
        stems = list(dict.fromkeys(form for own in forms.values() for form in own))
        outputs = [self._outputs(stems, cell) for cell in cells if stems]
        results = dict(zip(stems, zip(*outputs, strict=True), strict=False))
        found = {}
        for morpheme, own in forms.items():
            groups: dict[object, list[Form]] = {}
            for form in own:
                groups.setdefault(results.get(form, form), []).append(form)
            found[morpheme] = list(groups.values())
        return found

    def _outputs(self, stems: list[Form], cell: AffixedCell) -> list[bytes]:
        morphs = [morph or () for morph in cell.morphs]
        longest = max(map(len, (*stems, *morphs)))
        lexicon = np.array(
            [(len(f), *f, *[0] * (longest - len(f))) for f in (*stems, *morphs)], np.int32
        )
        parts = [2 * (len(stems) + place) + stem for place, stem in enumerate(cell.stems)]
        row = [0] * at.PARTS + word_row(parts, (), cell.attachments)
        words = np.tile(np.array(row, np.int32), (len(stems), 1))
        for place in (place for place, morph in enumerate(cell.morphs) if morph is None):
            words[:, at.WORD_HEAD + place] = 2 * np.arange(len(stems)) + cell.stems[place]
        room = self.work.shape[1] + sum(map(len, morphs))
        work = np.zeros((at.ROWS, room * (1 + bool(cell.attachments))), np.int32)
        outputs, hidden = (
            np.zeros((len(stems), work.shape[1]), np.int32),
            np.zeros(len(lexicon), np.int32),
        )
        running.derive(self._program, self._prices, words, lexicon, work, outputs, hidden)
        segments = outputs[:, 1 : 2 + outputs[:, 1].max()] & at.SEGMENT_BITS
        return [row.tobytes() for row in segments]
