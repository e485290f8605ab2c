"""A grammar together with the inputs that it is to evaluate: `Setting`, from `read_setting`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import pairwise

import msgspec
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
from phonolearn.formats.grammar_sections import members_of
from phonolearn.formats.grammars import GrammarFile, GrammarSource, read_grammar
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.mappings import (
    given_inputs,
    labels_in,
    read_mappings,
    schematic_chart,
)
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.transcriptions import Transcriptions, spelling_of, transcribe
from phonolearn.jobs.tableau.underived import why_not_derived
from phonolearn.models.notated import NotatedModel
from phonolearn.models.tableaux import TableauModel
from phonolearn.notation.faithfulness import Inputs
from phonolearn.notation.processes import Process
from phonolearn.notation.tree import MorphemeClass
from phonolearn.phonology.feet import read_feet, shows_feet, write_feet
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.render.text import run_together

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
    grammar_name: str = "the grammar"
    processes: tuple[Process, ...] = ()

    @cached_property
    def transducer(self) -> Transducer:
        return Transducer(self.grammar, self.inventory, self.native, footed=self.footed)

    def spell(self, form: Form) -> str:
        footed = self.footed and shows_feet(form)
        return write_feet(form, self.inventory) if footed else self.inventory.spell(form)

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

    def generating(self, model: TableauModel) -> TableauModel:
        """Return a model that makes its own candidates, and so applies to new inputs."""
        grammar, weights = replace(self.grammar, weights=None), np.array([*model.weights.values()])
        return replace(model, notated=NotatedModel(self.inventory, grammar, None, weights))

    def has_gen_of(self, other: "Setting") -> bool:
        """Whether the two make the same candidates."""

        def parts(one: Setting) -> tuple[object, ...]:
            gen, grammar = one.transducer.gen, one.grammar
            edits = gen.edits.tobytes(), {*gen.insertions}, gen.max_insertions
            return one.inventory.symbols, *edits, grammar.onsets, {*grammar.inviolable.values()}

        return parts(self) == parts(other)

    def for_reading(self, forms: Iterable[Form]) -> dict[Form, str]:
        """Spell outputs, with dots between their syllables if the constraints see those."""
        distinct = list(dict.fromkeys(forms))
        if self.footed or not self.grammar.sees_syllables:
            return {form: run_together(self.spell(form)) for form in distinct}
        words, spell = Ragged.of(distinct), cache(self.inventory.spell)
        owner = words.owner
        begins = np.flatnonzero(self.transducer.syllabifier.breaks(words.values, owner))
        cuts = Ragged.grouped(begins - words.starts[owner[begins]], owner[begins], len(words))
        return {
            form: run_together(" . ".join([spell(form[a:b]) for a, b in pairwise((0, *own, None))]))
            for form, own in zip(distinct, cuts.tuples(), strict=True)
        }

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
    serial: bool = False,
) -> Setting:
    return _read(reader, source, grammar, features, with_outputs, None, serial)[0]


def read_strata(
    reader: Reader,
    source: Source,
    grammar: GrammarSource,
    features: Source | None,
    candidates: Sequence[Sequence[str]],
    *,
    serial: bool = False,
) -> list[Setting]:
    """Return a setting for each stratum, all with the same inputs.

    `candidates` are more pairs of an input and an output, which count as unobserved.
    """
    return _read(reader, source, grammar, features, False, candidates, serial)


def _read(
    reader: Reader,
    source: Source,
    grammar: GrammarSource,
    features: Source | None,
    with_outputs: bool,
    candidates: Sequence[Sequence[str]] | None,
    serial: bool,
) -> list[Setting]:
    chart = read_chart(reader, features)
    tables: list[Entries] = read_mappings(reader, source, chart, with_outputs=with_outputs)
    written = _with_glosses(read_grammar(reader, grammar), labels_in(tables[0]))
    if candidates is None and (len(written.parts) > 1 or written.parts[0].spec.processes):
        raise InputError(
            f"{written.name} has strata or processes, and here one set of constraints is needed.\n"
            "List only constraints; or use the grammar with tableau or lexicon."
        )
    if candidates:
        rows = [["input", "candidate"], *candidates]
        tables += read_mappings(reader, rows, chart, with_outputs=True, name="--candidate")
        reader.reading.layouts.pop()  # That table is ours, and not the user's.
    forms = (form for table in tables for form in table.forms)
    chart = chart or schematic_chart(forms, length=bool(written.spec.heavy))
    spelling, others = spelling_of(reader, tables, chart, written.segments)
    more = [*others, *written.symbols(spelling)]
    inventory, columns = transcribe(
        reader, spelling, tables, more, optional=True, stressing=written.stressing(spelling)
    )
    grammars = [part.build(inventory)[0] for part in written.parts]
    given = given_inputs(columns, inventory, set().union(*map(_indexed, grammars)))
    settings = []
    for number, (part, built) in enumerate(zip(written.parts, grammars, strict=True), 1):
        setting = Setting(
            tables[0].name,
            built,
            inventory,
            given,
            part.own_priors(built),
            grammar_name=written.name,
            processes=part.processes(inventory),
        )
        if not (built.constraints or setting.processes):
            raise InputError(f"{written.name} has no constraints.\nList some.")
        _note_doubts(reader, setting, f" in stratum {number}" if grammars[1:] else "")
        settings.append(setting)
    _check_syllables(settings[-1], columns)
    stepwise = serial or bool(settings[1:] or settings[0].processes)
    settings[-1] = _with_typed_feet(
        reader, settings[-1], columns, stepwise=stepwise, mixed=candidates is not None
    )
    return settings


def _with_typed_feet(
    reader: Reader,
    setting: Setting,
    columns: Sequence[Transcriptions],
    *,
    stepwise: bool,
    mixed: bool = False,
) -> Setting:
    """Outputs that have feet are those very candidates. Unless `mixed`, all must have them."""
    if not any(any(one.entries.cells[Role.PARSE]) for one in columns[1::2]):
        return setting
    if stepwise or not setting.grammar.has_feet:
        reason = "each step builds its own" if setting.grammar.has_feet else "the grammar has none"
        reader.note(f"The outputs' feet are left out, since {reason}.")
        return setting
    inventory, syllabifier = setting.inventory, setting.transducer.syllabifier

    def footing(form: Form, typed: str) -> Form:
        if not typed and mixed:
            return form
        if not typed and inventory.plus("syllabic")[list(form)].any():
            raise InputError("this output has no feet.\nGive feet to all the outputs, or to none.")
        return read_feet(typed or inventory.spell(form), inventory, syllabifier) if form else form

    given = given_inputs(columns, inventory, _indexed(setting.grammar), footing)
    return replace(setting, given=given, footed=True)


def with_classes(settings: Sequence[Setting]) -> list[GivenInput]:
    """Return the inputs with their morphemes' classes, which must outlast any change of form."""
    find = settings[0].inventory.find
    classes = {
        index: {tuple(map(find, form)) for form in index.forms}
        for setting in settings
        for index in _classes(setting.grammar)
    }

    def of(morph: Form, label: str) -> frozenset[str]:
        return frozenset(c.name for c, own in classes.items() if morph in own or label in c.labels)

    return [
        replace(one, classes=tuple(map(of, one.morphs, one.labels or [""] * len(one.morphs))))
        for one in settings[0].given
    ]


def setting_for(
    reader: Reader, source: Source, model: NotatedModel, *, serial: bool = False
) -> Setting:
    """Read new inputs for a saved grammar."""
    tables = read_mappings(reader, source, model.inventory.spelling.chart, with_outputs=False)
    inventory, columns = transcribe(reader, model.inventory, tables, optional=True)
    inventory = model.grammar.covered(inventory)
    given, native = given_inputs(columns, inventory, _indexed(model.grammar)), len(model.inventory)
    setting = Setting(tables[0].name, model.grammar, inventory, given, native=native)
    _check_syllables(setting, columns)
    if _indexed(model.grammar) and not any(labels_in(tables[0])):
        reader.note(
            f"The model has classes that list glosses, and {setting.name} has no column "
            '"morphemes", so its inputs are in none of those.'
        )
    return _with_typed_feet(reader, setting, columns, stepwise=serial)


def _with_glosses(written: GrammarFile, labels: set[str]) -> GrammarFile:
    """Take a member of a class as a gloss if the inputs have a morpheme of that name."""
    classes: dict[str, str | list[str]] = {
        name: [f"'{one}'" if one in labels else one for one in members_of(given)]
        for name, given in written.spec.classes.items()
    }
    return replace(written, spec=msgspec.structs.replace(written.spec, classes=classes))


def _classes(grammar: Grammar) -> list[MorphemeClass]:
    return list({part.index: None for part in grammar.parts if part.index})


def _indexed(grammar: Grammar) -> set[str]:
    return {label for one in _classes(grammar) for label in one.labels}


def _check_syllables(setting: Setting, columns: Sequence[Transcriptions]) -> None:
    if setting.grammar.sees_syllables:
        for outputs in columns[1::2]:
            outputs.check_syllables(setting.inventory, setting.transducer.syllabifier)


def _note_doubts(reader: Reader, setting: Setting, where: str) -> None:
    grammar, inventory = setting.grammar, setting.inventory
    for name, reason in idle_constraints(grammar, setting.transducer).items():
        reader.note(f"Nothing can violate {name}{where}: {reason}.")
    morphs = {morph for one in setting.given for morph in one.morphs}
    labels = {label for one in setting.given for label in one.labels}
    for index in _classes(grammar):
        forms = {tuple(map(inventory.find, form)) for form in index.forms}
        if morphs.isdisjoint(forms) and labels.isdisjoint(index.labels):
            reader.note(
                f'No input has a morpheme of the class "{index.name}". List its members by their '
                'underlying forms, or as in a column "morphemes"; and put - between the morphemes '
                "of an input."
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
