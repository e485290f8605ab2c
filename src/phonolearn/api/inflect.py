"""The part of `predict` that inflects: known stems in new cells, and new stems from their words."""

from collections import defaultdict
from dataclasses import replace

from phonolearn.errors import InputError, located, suggest, warn
from phonolearn.formats.paradigms import check_parts, read_labels
from phonolearn.formats.tables import Columns
from phonolearn.formats.transcriptions import Transcriptions, inventory_of
from phonolearn.learners.model import Input, Model, Morpheme
from phonolearn.learners.paradigms import in_order, looks_like_stem
from phonolearn.learners.posterior import Evidence, Posterior
from phonolearn.phonology.inventory import Form
from phonolearn.report.predictions import InflectedWord, Observed, Output
from phonolearn.report.rates import GoodnessOfFit, Tokens, goodness_of_fit, shares

Morphs = dict[int, tuple[Form, ...]]


def read_forms(model: Model, table: Columns, column: str) -> tuple[Model, list[tuple[Form, ...]]]:
    """Return a column's morphs, and the model with any new segments among them."""
    forms = Transcriptions(table, column, model.inventory.spelling)
    model = model.borrowing(inventory_of(model.inventory, [forms]))
    if model.grammar.sees_syllables:
        forms.check_syllables(model.inventory, model.grammar.syllabifier(model.inventory))
    return model, forms.morphs(model.inventory)


def inflect(model: Model, table: Columns) -> tuple[list[InflectedWord], GoodnessOfFit | None]:
    """Return each row's outputs, or its `problem`; and the fit to any forms that were given."""
    given: dict[str, Morphs] = defaultdict(dict)
    for column in sorted({"underlying", "form"} & table.cells.keys()):
        rows, filled = _filled(table, column)
        model, morphs = read_forms(model, filled, column)
        given[column] = dict(zip(rows, morphs, strict=True))
    forms, inputs = {row: sum(own, ()) for row, own in given["form"].items()}, given["underlying"]
    glosses = []
    for row, cell in enumerate(table.cells["morphemes"]):
        with located(table.place(row, "morphemes")):
            glosses.append(in_order(read_labels(cell), model.templates))
            if row in inputs:
                check_parts(table.cells["underlying"][row], len(inputs[row]), glosses[row])
    counts = _counts(table)
    # A form with a count of 0 was never heard, and so says nothing of its stem.
    evidence = {row: forms[row] for row in forms if row not in inputs and counts.get(row) != 0}
    new, underived = _new_morphemes(model, glosses, evidence)
    model = replace(model, lexicon=model.lexicon | new)

    words, problems = {}, {}
    for row, labels in enumerate(glosses):
        try:
            words[row] = _inputs(model, labels, inputs.get(row), underived)
        except InputError as error:
            problems[row] = str(error)
    if problems:
        first = min(problems)
        message = f"{table.place(first, 'morphemes')}: {problems[first]}"
        # With not one word to go on, the table is likelier to be meant for another model.
        if not words and not underived:
            raise InputError(message)
        warn(f"{message}\nNo prediction for row {table.numbers(list(problems))}.")

    outputs = dict(zip(words, model.outputs(list(words.values())), strict=True))
    seen = [row for row in forms if row in words]
    exact = model.probabilities([words[row] for row in seen], [forms[row] for row in seen])
    chances = dict(zip(seen, exact.tolist(), strict=True))
    for row in words.keys() - inputs.keys():
        if stored := model.exceptions.get("-".join(glosses[row])):
            outputs[row] = stored
            if row in forms:
                chances[row] = dict(stored).get(forms[row], 0.0)

    spell = model.inventory.spell
    cells = {row: (tuple(glosses[row]), inputs.get(row)) for row in seen}
    tokens = [Tokens(cells[row], forms[row], counts.get(row, 0.0), chances[row]) for row in seen]
    observed = {
        row: Observed(spell(forms[row]), own.probability, own.tokens, share)
        for row, own, share in zip(seen, tokens, shares(tokens), strict=True)
    }
    return [
        InflectedWord(
            table.cells["morphemes"][row],
            [Output(spell(form), chance) for form, chance in outputs.get(row, ())],
            observed.get(row),
            {
                label: [Output(spell(one.form), one.probability) for one in new[label].forms]
                for label in labels
                if label in new
            },
            problems[row].replace("\n", " ") if row in problems else None,
        )
        for row, labels in enumerate(glosses)
    ], goodness_of_fit(tokens)


def _filled(table: Columns, column: str) -> tuple[list[int], Columns]:
    """Return the rows that have something in a column, and the table of just those."""
    cells = table.cells[column]
    rows = [row for row, cell in enumerate(cells) if cell]
    return rows, table.without(row for row, cell in enumerate(cells) if not cell)


def _counts(table: Columns) -> dict[int, float]:
    """With no column of counts, each row is one token."""
    if "count" not in table.cells:
        return dict(enumerate(table.counts()))
    rows, filled = _filled(table, "count")
    return dict(zip(rows, filled.counts(), strict=True))


def _new_morphemes(
    model: Model, glosses: list[list[str]], forms: dict[int, Form]
) -> tuple[dict[str, Morpheme], set[str]]:
    """Infer each unknown morpheme from the words in which it is the only one.

    Also returns the labels of those for which no form will do.
    """
    evidence = defaultdict(list)
    for row, form in forms.items():
        if len(unknown := set(glosses[row]) - model.lexicon.keys()) == 1:
            evidence[unknown.pop()].append(Evidence(glosses[row], form))
    found = Posterior(model, evidence).forms() if evidence else {}
    new = {
        label: Morpheme(own, Posterior.is_stem(model, label, evidence[label][0].labels))
        for label, own in found.items()
        if own
    }
    return new, found.keys() - new.keys()


def _inputs(
    model: Model, labels: list[str], morphs: tuple[Form, ...] | None, underived: set[str]
) -> list[Input]:
    known = model.lexicon
    if morphs:
        stems = [
            known[label].is_stem if label in known else looks_like_stem(label) for label in labels
        ]
        return [Input(morphs, tuple(stems), 1)]
    for label in labels:
        if label in underived:
            raise InputError(
                f'no one form of "{label}" gives all its words under this grammar.\n'
                "Check them, or leave out any that are irregular."
            )
        if label not in known:
            raise InputError(
                f'the model has no morpheme "{label}".{suggest(label, known)}\nFor a new one, add '
                'a row with one of its words under "form", or give the input under "underlying".'
            )
    return model.inputs(labels)
