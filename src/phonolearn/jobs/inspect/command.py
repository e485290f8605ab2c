"""`inspect`: show how words are read, and what constraints match."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated

import numpy as np

from phonolearn.engine.grammar import Grammar
from phonolearn.errors import InputError
from phonolearn.formats.charts import read_chart
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.items import read_forms, read_word_list
from phonolearn.formats.mappings import (
    given_inputs,
    read_mappings,
    schematic_chart,
    split_pair,
)
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile, Source
from phonolearn.formats.transcriptions import Transcriptions, spelling_of, transcribe
from phonolearn.jobs import options
from phonolearn.jobs.inspect.footings import marks_by_footing
from phonolearn.jobs.inspect.result import InspectedWord, Inspection, Matches
from phonolearn.jobs.options import Option, command
from phonolearn.notation.classes import listed_members
from phonolearn.notation.faithfulness import Inputs
from phonolearn.notation.library import entries
from phonolearn.notation.tree import Markedness, is_faithfulness
from phonolearn.phonology.feet import unbracketed
from phonolearn.phonology.inventory import Inventory
from phonolearn.render.prose import meaning

_COMMON = "p b t d k ɡ q ʔ t͡ʃ d͡ʒ f v θ ð s z ʃ ʒ x ɣ h m n ɲ ŋ l r j w i ɪ y e ɛ ø æ a ə ɯ u ʊ o ɔ"
_SIGNS = {1: "+", -1: "-", 0: "0"}


@command(full="List every word and feature.")
def inspect(
    *words: Annotated[
        str, Option("Transcriptions, in which violations are counted. Feet go in brackets.")
    ],
    constraint: Annotated[
        str | Sequence[str], Option("A constraint in the notation, in quotes.", many=True)
    ] = (),
    grammar: Annotated[
        AnyFile | None, Option("A grammar file, whose constraints and onsets to use too.")
    ] = None,
    pair: Annotated[
        str | Sequence[str],
        Option('An input and its output, as in "pat -> pa", to count faithfulness too.', many=True),
    ] = (),
    library: Annotated[bool, Option("List the constraints that can be used by name.")] = False,
    data: Annotated[
        Source | None, Option("A word list or paradigm table, whose segments and spelling to use.")
    ] = None,
    features: options.Features = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    progress: options.Progress = None,
) -> Inspection:
    """Show each word's segments, syllables and features, and each constraint's classes.

    With neither data nor a chart, classes are shown among the words' segments and some common ones.
    """
    if not (words or constraint or grammar or pair or library or data is not None):
        raise InputError(
            "there is nothing to inspect.\nGive words, --constraint, --library or --data."
        )
    reader = Reader(options.monitor_of(progress), roles, encoding, skip_bad_rows, acute, digits)
    chart, written = read_chart(reader, features), read_grammar(reader, grammar or [])
    tables = []
    if words:
        rows = [["Form"], *([unbracketed(word)] for word in words)]
        tables.append(read_word_list(reader, rows, "the words", chart, main=False))
        reader.reading.layouts.pop()  # That table is ours, and not the user's.
    if data is not None:
        tables.append(read_forms(reader, data, chart))
    sides = []
    if pair:
        rows = [["input", "output"], *(split_pair(text, "--pair") for text in pair)]
        sides = read_mappings(reader, rows, chart, with_outputs=True, name="--pair")
        reader.reading.layouts.pop()
    tables += sides
    chart = chart or schematic_chart(form for table in tables for form in table.forms)
    spelling, others = spelling_of(reader, tables, chart, written.segments)
    if data is None:
        # Whoever types "?" here has not been through Excel.
        spelling = replace(spelling, question_is_glottal=True)
        if not chart:
            others = _COMMON.split()
    more = read_grammar(reader, constraint, "--constraint")
    stressing = written.stressing(spelling) or more.stressing(spelling)
    others = [*others, *written.symbols(spelling)]
    inventory, columns = transcribe(reader, spelling, tables, others, stressing=stressing)
    built, _ = written.build(inventory)
    own, _ = more.build(inventory)
    built = replace(built, constraints=built.constraints | own.constraints)

    shown: list[InspectedWord] = []
    values: dict[str, dict[str, str]] = {}
    if columns[len(sides) :] and (words or not built.constraints):
        shown, values = (
            _words(columns[0], inventory, built, words),
            _features(columns[0], inventory),
        )
    matches = [
        Matches(name, str(tree), meaning(tree), listed_members(tree, built.view_of(inventory)))
        for name, tree in built.constraints.items()
    ]
    mapped = []
    if pair:
        from phonolearn.jobs.inspect.pairs import inspected_pairs

        mapped = inspected_pairs(given_inputs(columns[-2:], inventory), built, inventory)
    return Inspection(
        reading=reader.reading,
        words=shown,
        features=values,
        constraints=matches,
        pairs=mapped or None,
        library=entries() if library else None,
        trees=[tree for tree in built.constraints.values() if isinstance(tree, Markedness)],
    )


def _words(
    column: Transcriptions, inventory: Inventory, grammar: Grammar, typed: Sequence[str]
) -> list[InspectedWord]:
    syllabifier = grammar.syllabifier(inventory)
    if grammar.sees_syllables:
        column.check_syllables(inventory, syllabifier)
    words, begins = column.syllabified(inventory, syllabifier)
    morphs = column.morphs(inventory)
    inputs = Inputs.of(morphs, np.ones(sum(map(len, morphs)), bool))
    as_typed = typed if len(typed) == len(inputs) else column.entries.forms
    counted = marks_by_footing(as_typed, inputs, grammar, inventory)
    found = []
    for word, form, start, footings in zip(
        as_typed, words.tuples(), words.starts[:-1], counted, strict=True
    ):
        cuts = [*np.flatnonzero(begins[start : start + len(form)]), len(form)]
        syllables = [inventory.spell(form[a:b]) for a, b in pairwise(cuts)]
        for feet, own in footings.items():
            violations = {
                name: count
                for (name, tree), count in zip(grammar.constraints.items(), own, strict=True)
                if not is_faithfulness(tree)
            }
            found.append(InspectedWord(feet or word, inventory.spell(form), syllables, violations))
    return found


def _features(column: Transcriptions, inventory: Inventory) -> dict[str, dict[str, str]]:
    used = dict.fromkeys(s for word in column.morphs(inventory) for morph in word for s in morph)
    return {
        inventory.symbols[segment]: {
            name: _SIGNS[value]
            for name, value in zip(inventory.features, inventory.values[segment], strict=True)
        }
        for segment in used
    }
