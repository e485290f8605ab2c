"""The part of `predict` that inflects: known stems in new cells, and new stems from their words."""

from collections import defaultdict
from dataclasses import replace

from phonolearn.errors import InputError, located, suggest
from phonolearn.formats.paradigms import check_parts, read_labels
from phonolearn.formats.tables import Columns
from phonolearn.formats.transcriptions import Transcriptions, inventory_of
from phonolearn.learners.model import Input, Model, Morpheme
from phonolearn.learners.paradigms import in_order, looks_like_stem
from phonolearn.learners.posterior import Evidence, Posterior
from phonolearn.phonology.inventory import Form
from phonolearn.report.predictions import InflectedWord, Output

Morphs = dict[int, tuple[Form, ...]]


def read_forms(model: Model, table: Columns, column: str) -> tuple[Model, list[tuple[Form, ...]]]:
    """Return a column's morphs, and the model with any new segments among them."""
    forms = Transcriptions(table, column, model.inventory.spelling)
    model = model.borrowing(inventory_of(model.inventory, [forms]))
    if model.grammar.sees_syllables:
        forms.check_syllables(model.inventory, model.grammar.syllabifier(model.inventory))
    return model, forms.morphs(model.inventory)


def inflect(model: Model, table: Columns) -> list[InflectedWord]:
    given: dict[str, Morphs] = defaultdict(dict)
    for column in sorted({"underlying", "form"} & table.cells.keys()):
        cells = table.cells[column]
        filled = table.without(row for row, cell in enumerate(cells) if not cell)
        model, morphs = read_forms(model, filled, column)
        given[column] = dict(zip((r for r, cell in enumerate(cells) if cell), morphs, strict=True))
    forms = {row: sum(morphs, ()) for row, morphs in given["form"].items()}
    glosses = []
    for row, cell in enumerate(table.cells["morphemes"]):
        with located(table.place(row, "morphemes")):
            glosses.append(in_order(read_labels(cell), model.templates))
    evidence = {row: form for row, form in forms.items() if row not in given["underlying"]}
    new = _new_morphemes(model, table, glosses, evidence)
    model = replace(model, lexicon=model.lexicon | new)

    words, stored = [], []
    for row, labels in enumerate(glosses):
        with located(table.place(row, "morphemes")):
            if own_input := given["underlying"].get(row):
                check_parts(table.cells["underlying"][row], len(own_input), labels)
            stored.append(None if own_input else model.exceptions.get("-".join(labels)))
            words.append(_inputs(model, labels, own_input))

    spell = model.inventory.spell
    chances = model.probabilities([words[row] for row in forms], list(forms.values())).tolist()
    observed = {
        row: Output(spell(form), dict(own).get(form, 0) if (own := stored[row]) else chance)
        for (row, form), chance in zip(forms.items(), chances, strict=True)
    }
    return [
        InflectedWord(
            table.cells["morphemes"][row],
            [Output(spell(form), chance) for form, chance in stored[row] or outputs],
            observed.get(row),
            {
                label: [Output(spell(one.form), one.probability) for one in new[label].forms]
                for label in glosses[row]
                if label in new
            },
        )
        for row, outputs in enumerate(model.outputs(words))
    ]


def _new_morphemes(
    model: Model, table: Columns, glosses: list[list[str]], forms: dict[int, Form]
) -> dict[str, Morpheme]:
    """Infer each unknown morpheme from the words in which it is the only one."""
    evidence, first = defaultdict(list), dict[str, int]()
    for row, form in forms.items():
        if len(unknown := set(glosses[row]) - model.lexicon.keys()) == 1:
            evidence[label := unknown.pop()].append(Evidence(glosses[row], form))
            first.setdefault(label, row)
    found = Posterior(model, evidence).forms() if evidence else {}
    for label, own in found.items():
        if not own:
            raise InputError(
                f'{table.place(first[label])}: no one form of "{label}" gives all its words '
                "under this grammar.\nCheck them, or leave out any that are irregular."
            )
    return {
        label: Morpheme(own, Posterior.is_stem(model, label, evidence[label][0].labels))
        for label, own in found.items()
    }


def _inputs(model: Model, labels: list[str], morphs: tuple[Form, ...] | None) -> list[Input]:
    known = model.lexicon
    if morphs:
        stems = [
            known[label].is_stem if label in known else looks_like_stem(label) for label in labels
        ]
        return [Input(morphs, tuple(stems), 1)]
    for label in labels:
        if label not in known:
            raise InputError(
                f'the model has no morpheme "{label}".{suggest(label, known)}\nFor a new one, add '
                'a row with one of its words under "form", or give the input under "underlying".'
            )
    return model.inputs(labels)
