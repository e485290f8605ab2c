"""A grammar together with the inputs that it is to evaluate: `Setting`, from `read_setting`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from phonolearn.arrays import Floats, Ragged
from phonolearn.data.mappings import GivenInput, as_inputs
from phonolearn.engine.contenders import derivations_of
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.idle import idle_constraints
from phonolearn.engine.orders import ByRanking, Order
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import InputError, some
from phonolearn.formats.charts import read_chart
from phonolearn.formats.entries import Entries
from phonolearn.formats.grammars import GrammarSource, read_grammar
from phonolearn.formats.mappings import SKELETAL, given_inputs, is_skeletal, read_mappings
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.transcriptions import Transcriptions, spelling_of, transcribe
from phonolearn.jobs.tableau.underived import why_not_derived
from phonolearn.models.notated import NotatedModel
from phonolearn.notation.faithfulness import Inputs
from phonolearn.notation.tree import parts_of
from phonolearn.phonology.feet import write_feet
from phonolearn.phonology.inventory import Form, Inventory

_FAULTS_TOLD = 10


@dataclass(frozen=True, eq=False)
class Setting:
    name: str
    grammar: Grammar
    inventory: Inventory
    given: list[GivenInput]
    priors: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The mean and variance of each constraint that the file gives a prior."""
    native: int | None = None
    """Segments from this number on are borrowed, and GEN never makes them."""
    footed: bool = False
    """Its candidates are footed forms, so that each footing of an output is apart."""

    @cached_property
    def transducer(self) -> Transducer:
        return Transducer(self.grammar, self.inventory, self.native, footed=self.footed)

    def spell(self, form: Form) -> str:
        return write_feet(form, self.inventory) if self.footed else self.inventory.spell(form)

    @cached_property
    def inputs(self) -> Inputs:
        return as_inputs(self.given)

    @property
    def pairs(self) -> list[tuple[int, Form]]:
        """Each output that the user gave, after the number of its input."""
        return [(index, form) for index, one in enumerate(self.given) for form in one.counts]

    def derived(self, order: Order | None = None) -> list[Floats]:
        """Return the violations of each pair's unbeaten derivations, or refuse those with none."""
        pairs, order = self.pairs, order or ByRanking.unranked(len(self.grammar.constraints))
        inputs = self.inputs.take(np.array([index for index, _ in pairs], np.int64))
        found = derivations_of(self.transducer, inputs, Ragged.of([f for _, f in pairs]), order)
        if lost := [pair for pair, own in zip(pairs, found, strict=True) if not len(own)]:
            told = [
                why_not_derived(self.grammar, self.transducer, self.given[index], form)
                for index, form in lost[:_FAULTS_TOLD]
            ]
            lines = [problem for problem, _ in told]
            if len(lost) > len(told):
                lines.append(f"In all, {len(lost):,} pairs cannot be derived.")
            raise InputError("\n".join([*lines, *dict.fromkeys(remedy for _, remedy in told)]))
        return found

    def no_candidate(self, index: int) -> InputError:
        one = self.given[index]
        return InputError(
            f'{one.place}: every candidate for "{one.name}" violates something inviolable '
            f"({some(self.grammar.inviolable)}).\nAllow a repair under [gen], or add Max or Dep."
        )


def read_setting(
    reader: Reader,
    source: Source,
    grammar: GrammarSource,
    features: Source | None = None,
    *,
    with_outputs: bool = False,
    candidates: Sequence[Sequence[str]] = (),
) -> Setting:
    """`candidates` are more pairs of an input and an output, which count as unobserved."""
    chart, written = read_chart(reader, features), read_grammar(reader, grammar)
    if written.stratified:
        raise InputError(
            f"{written.name} has strata or processes, and here one set of constraints is needed.\n"
            "List only constraints; or use the grammar with lexicon."
        )
    tables: list[Entries] = read_mappings(reader, source, chart, with_outputs=with_outputs)
    if candidates:
        rows = [["input", "candidate"], *candidates]
        tables += read_mappings(reader, rows, chart, with_outputs=True, name="--candidate")
        reader.reading.layouts.pop()  # That table is ours, and not the user's.
    if not chart and is_skeletal(tables):
        chart = SKELETAL
    spelling, others = spelling_of(reader, tables, chart, written.segments)
    more = [*others, *written.symbols(spelling)]
    inventory, columns = transcribe(
        reader, spelling, tables, more, optional=True, stressing=written.stressing(spelling)
    )
    built, _ = written.build(inventory)
    if not built.constraints:
        raise InputError(f"{written.name} has no constraints.\nList some.")
    given = given_inputs(columns, inventory)
    setting = Setting(tables[0].name, built, inventory, given, written.own_priors(built))
    _check_syllables(setting, columns)
    _note_doubts(reader, setting)
    return setting


def setting_for(reader: Reader, source: Source, model: NotatedModel) -> Setting:
    """Read new inputs for a saved grammar."""
    tables = read_mappings(reader, source, model.inventory.spelling.chart, with_outputs=False)
    inventory, columns = transcribe(reader, model.inventory, tables, optional=True)
    inventory = model.grammar.covered(inventory)
    given, native = given_inputs(columns, inventory), len(model.inventory)
    setting = Setting(tables[0].name, model.grammar, inventory, given, native=native)
    _check_syllables(setting, columns)
    return setting


def _check_syllables(setting: Setting, columns: Sequence[Transcriptions]) -> None:
    if setting.grammar.sees_syllables:
        for outputs in columns[1::2]:
            outputs.check_syllables(setting.inventory, setting.transducer.syllabifier)


def _note_doubts(reader: Reader, setting: Setting) -> None:
    grammar, inventory = setting.grammar, setting.inventory
    for name, reason in idle_constraints(grammar, setting.transducer).items():
        reader.note(f"Nothing can violate {name}: {reason}.")
    morphs = {morph for one in setting.given for morph in one.morphs}
    for tree in grammar.constraints.values():
        for index in filter(None, (part.index for part in parts_of(tree))):
            if not morphs & {tuple(map(inventory.find, form)) for form in index.forms}:
                reader.note(
                    f'No input has a morpheme of the class "{index.name}". List its members by '
                    "their underlying forms, and put - between the morphemes of an input."
                )
    complex_words = [one for one in setting.given if len(one.morphs) > 1]
    if complex_words and any({"stem", "affix"} & {*c.positions} for c in grammar.faithfulness):
        first = complex_words[0]
        stems = [
            inventory.spell(m, "") for m, s in zip(first.morphs, first.stems, strict=True) if s
        ]
        reader.note(
            f'In "{first.name}" the stem is taken to be {some(stems) or "missing"}. It is the '
            'longest morpheme, unless a column "morphemes" has labels such as PFX-stem.'
        )
