"""Candidates' labels read as transcriptions, so that new constraints can mark them: `Labels`."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.data.mappings import GivenInput, as_inputs
from phonolearn.data.tableaux import Tableaux
from phonolearn.engine.grammar import Grammar
from phonolearn.errors import InputError
from phonolearn.formats.items import read_word_list
from phonolearn.formats.mappings import schematic_chart
from phonolearn.formats.rankings import unbracketed
from phonolearn.formats.reader import Reader
from phonolearn.formats.transcriptions import spelling_of, transcribe
from phonolearn.induction.candidates import CandidateTable, Counting, aligned
from phonolearn.jobs.tableau.setting import Setting
from phonolearn.monitor import Monitor
from phonolearn.notation.markedness import SYLLABLE_EDGE, Matcher
from phonolearn.notation.tree import Constraint, Markedness
from phonolearn.phonology.feet import without_feet
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.spelling import ZERO, Chart
from phonolearn.phonology.syllables import Syllabifier


class Quiet(Monitor):
    """Follows a run without repeating its notes."""

    def __init__(self, whole: Monitor) -> None:
        super().__init__()
        self._whole = whole

    def note(self, message: str) -> None:
        pass

    def show(self, stage: str, fraction: float | None) -> None:
        self._whole.progress("looking for constraints that would mend it")


class Labels:
    def __init__(
        self,
        data: Tableaux,
        inventory: Inventory,
        syllabifier: Syllabifier,
        given: Sequence[GivenInput],
        forms: Sequence[Form],
        breaks: Sequence[Bools] | None = None,
    ) -> None:
        """`given` has each input, and `forms` each output. `breaks` are the user's syllables."""
        self.data, self.inventory, self.syllabifier = data, inventory, syllabifier
        self.given, self.forms, self._breaks = given, forms, breaks
        self.counted: dict[Constraint, Floats] = {}
        """The columns that only a lattice can count."""
        self.column = cache(self._column)
        """Each candidate's violations of a constraint."""

    def _column(self, constraint: Constraint) -> Floats:
        if constraint in self.counted:
            return self.counted[constraint]
        if not (self._breaks and isinstance(constraint, Markedness) and constraint.sees_syllables):
            return self._table.column(constraint)[self.data.output_of]
        matcher = Matcher(constraint, self.inventory)
        step, marks = cache(matcher.step), np.zeros(len(self.forms))
        for i, (form, begins) in enumerate(zip(self.forms, self._breaks, strict=True)):
            state = matcher.start
            for segment, edge in zip((*form, None), (*begins.tolist(), True), strict=True):
                state, count = step(state, SYLLABLE_EDGE if edge else 0, segment)
                marks[i] += count
        return marks[self.data.output_of]

    @cached_property
    def _table(self) -> CandidateTable:
        return aligned(
            Counting(self.inventory, self.syllabifier),
            as_inputs(self.given),
            list(zip(self.data.input_of.tolist(), self.forms, strict=True)),
        )


def generated_labels(data: Tableaux, setting: Setting) -> Labels:
    assert data.forms
    forms = list(map(without_feet, data.forms))
    return Labels(data, setting.inventory, setting.transducer.syllabifier, setting.given, forms)


def listed_labels(data: Tableaux, chart: Chart, monitor: Monitor) -> Labels | None:
    """Return None if some label is not a transcription."""
    reader, labels = Reader(Quiet(monitor)), list(map(unbracketed, [*data.inputs, *data.outputs]))
    spelt = [label for label in dict.fromkeys(labels) if label not in (ZERO, "0", "")]
    try:
        table = read_word_list(reader, [["Form"], *([one] for one in spelt)], "labels", chart)
        chart = chart or schematic_chart(table.forms)
        spelling, others = spelling_of(reader, [table], chart)
        inventory, [column] = transcribe(reader, spelling, [table], others)
        syllabifier = Grammar({}).syllabifier(inventory)
        words, begins = column.syllabified(inventory, syllabifier)
    except InputError:
        return None
    if len(words) != len(spelt):
        return None
    morphs = dict(zip(spelt, column.morphs(inventory), strict=True))
    breaks = dict(zip(spelt, np.split(begins, words.starts[1:-1]), strict=True))
    given, outputs = [], labels[len(data.inputs) :]
    for label in labels[: len(data.inputs)]:
        own = morphs.get(label, ((),))
        stem = own.index(max(own, key=len))
        given.append(GivenInput(label, own, tuple(i == stem for i in range(len(own))), ""))
    forms = [sum(morphs.get(label, ()), ()) for label in outputs]
    syllables = [breaks.get(label, begins[:0]) for label in outputs]
    return Labels(data, inventory, syllabifier, given, forms, syllables)
