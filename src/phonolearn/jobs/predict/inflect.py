"""The part of `predict` that inflects: known stems in new cells, and new stems from their words."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from phonolearn.data.paradigms import in_order, looks_like_stem
from phonolearn.errors import InputError, suggest
from phonolearn.formats.entries import Entries
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.paradigms import check_labels, read_labels
from phonolearn.formats.reader import Reader
from phonolearn.formats.transcriptions import Transcriptions, transcribe
from phonolearn.jobs.lexicon.entries import WeightedForm
from phonolearn.jobs.lexicon.posterior import Evidence, Posterior
from phonolearn.jobs.lexicon.stress.stems import stems_without_stress, stress_stratum
from phonolearn.jobs.predict.rates import GoodnessOfFit, Tokens, goodness_of_fit, shares
from phonolearn.jobs.predict.result import InflectedWord, Observed
from phonolearn.models.lexicon import Input, LexiconModel, Morpheme, Underlying
from phonolearn.models.notated import NotatedModel
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import Form

M = TypeVar("M", bound=NotatedModel)
Morphs = dict[int, tuple[Form, ...]]
_BATCH = 1_000


def read_column(
    reader: Reader,
    model: M,
    entries: Entries,
    role: Role = Role.FORM,
    *,
    optional: bool = False,
    check: Callable[[Transcriptions], None] | None = None,
) -> tuple[M, Transcriptions]:
    """Return the model with any new segments that a column has, and the column."""
    inventory, [column] = transcribe(
        reader, model.inventory, [entries], role=role, optional=optional, check=check
    )
    strata = model.strata if isinstance(model, LexiconModel) else [model]
    if any(one.grammar.sees_syllables for one in strata):
        column.check_syllables(inventory, model.grammar.syllabifier(inventory))
    return model.borrowing(inventory), column


def inflect(
    reader: Reader, model: LexiconModel, entries: Entries
) -> tuple[list[InflectedWord], GoodnessOfFit | None]:
    """Return each row's outputs and any `problem`; and the fit to any forms that were given."""
    model, entries, marked, inputs = _read(reader, model, entries)
    forms, counts = {row: sum(own, ()) for row, own in marked.items()}, _counts(entries)
    glosses = [
        in_order(read_labels(cell), model.templates) for cell in entries.cells[Role.MORPHEMES]
    ]
    # A form with a count of 0 was never heard, and so says nothing of its stem.
    evidence = {row: forms[row] for row in forms if row not in inputs and counts.get(row) != 0}
    new, underived = _new_morphemes(model, glosses, evidence, reader.monitor)
    model = replace(model, lexicon=model.lexicon | new)

    words, problems = {}, {}
    for row, labels in enumerate(glosses):
        try:
            words[row] = _inputs(model, labels, inputs.get(row))
        except InputError as error:
            problems[row] = str(error)
    if problems:
        first = min(problems)
        message = f"{entries.place(first, Role.MORPHEMES)}: {problems[first]}"
        # With not one word to go on, the table is likelier to be meant for another model.
        if not words:
            raise InputError(message)
        reader.monitor.note(f"{message}\nNo prediction for row {entries.rows(problems)}.")
    doubts = {
        row: f'no one form of "{label}" gives all its words under this grammar.\n'
        "Check them, or leave out any that are irregular."
        for row in sorted(words.keys() - inputs.keys())
        for label in glosses[row]
        if label in underived
    }
    if doubts:
        first = min(doubts)
        reader.monitor.note(
            f"{entries.place(first, Role.MORPHEMES)}: {doubts[first]}\n"
            f"The forms that come nearest were used for row {entries.rows(doubts)}."
        )
        problems |= doubts

    outputs: dict[int, list[tuple[Form, float]]] = {}
    rows = list(words)
    for start in range(0, len(rows), _BATCH):
        reader.monitor.progress("inflecting", start / len(rows))
        batch = rows[start : start + _BATCH]
        outputs.update(zip(batch, model.outputs([words[row] for row in batch]), strict=True))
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
            entries.cells[Role.MORPHEMES][row],
            [WeightedForm(spell(form), chance) for form, chance in outputs.get(row, ())],
            observed.get(row),
            {
                label: [WeightedForm(spell(one.form), one.probability) for one in new[label].forms]
                for label in labels
                if label in new
            },
            problems[row].replace("\n", " ") if row in problems else None,
        )
        for row, labels in enumerate(glosses)
    ], goodness_of_fit(tokens)


def _read(
    reader: Reader, model: LexiconModel, entries: Entries
) -> tuple[LexiconModel, Entries, Morphs, Morphs]:
    """Return the model with any new segments, the good entries, and their forms and inputs."""
    _counts(entries)
    for role in (Role.FORM, Role.UNDERLYING):
        entries.cells.setdefault(role, [""] * len(entries))
    check = partial(check_labels, templates=model.templates)
    # The inputs are checked first, so that the bad rows of both columns are told together.
    check(Transcriptions(entries, Role.UNDERLYING, model.inventory.spelling, optional=True))
    wider, forms = read_column(reader, model, entries, optional=True)
    wider, inputs = read_column(reader, wider, forms.entries, Role.UNDERLYING, optional=True)
    if len(inputs.entries) < len(forms.entries):
        return _read(reader, model, inputs.entries)

    def filled(column: Transcriptions) -> Morphs:
        return {row: own for row, own in enumerate(column.morphs(wider.inventory)) if own}

    return wider, inputs.entries, filled(forms), filled(inputs)


def _counts(entries: Entries) -> dict[int, float]:
    """Return those that are not blank, and blame the bad. With no column, each row is one token."""
    if Role.COUNT not in entries.cells:
        return dict(enumerate(entries.counts()))
    rows = [row for row, cell in enumerate(entries.cells[Role.COUNT]) if cell]
    filled = entries.take(rows)
    counts = dict(zip(rows, filled.counts(), strict=True))
    entries.faults.update({rows[i]: fault for i, fault in filled.faults.items()})
    return counts


def _new_morphemes(
    model: LexiconModel, glosses: list[list[str]], forms: dict[int, Form], monitor: Monitor
) -> tuple[dict[str, Morpheme], set[str]]:
    """Infer each unknown morpheme from the words in which it is the only one.

    Also returns the labels of those whose forms only come nearest to giving all their words.
    """
    evidence = defaultdict(list)
    for row, form in forms.items():
        if len(unknown := set(glosses[row]).difference(model.lexicon)) == 1:
            evidence[unknown.pop()].append(Evidence(glosses[row], form))
    is_stem = {
        label: Posterior.is_stem(model, label, own[0].labels) for label, own in evidence.items()
    }
    found: dict[str, list[Underlying]] = {}
    underived: set[str] = set()
    stems = {label: own for label, own in evidence.items() if is_stem[label]}
    if (stress := stress_stratum(model)) is not None:
        found, underived = stems_without_stress(
            model, stress, stems, partial(_undone, monitor=monitor)
        )
    elif model.processes or (model.attached and not model.constraints):
        found, underived = _undone(model, stems, monitor)
    if rest := {label: own for label, own in evidence.items() if label not in found}:
        posterior = Posterior(model, rest, monitor)
        for label, own in posterior.forms().items():
            found[label] = own or posterior.nearest(label)
            if not own:
                underived.add(label)
    return {label: Morpheme(own, is_stem[label]) for label, own in found.items()}, underived


def _undone(
    model: LexiconModel, evidence: dict[str, list[Evidence]], monitor: Monitor
) -> tuple[dict[str, list[Underlying]], set[str]]:
    """Find new stems by undoing the processes; and the labels of those that do not wholly fit."""
    if not evidence:
        return {}, set()
    from phonolearn.compiling import reporting_compilation
    from phonolearn.jobs.lexicon.processes.stems import AffixedCell, new_stems

    def cell(stem: str, labels: Sequence[str]) -> AffixedCell:
        own = [None if label == stem else model.lexicon[label] for label in labels]
        morphs = tuple(one.forms[0].form if one else None for one in own)
        stems = tuple(one.is_stem if one else True for one in own)
        return AffixedCell(morphs, stems, model.attachments(labels))

    known = [m.forms[0].form for m in model.lexicon.values() if m.is_stem and len(m.forms) == 1]
    words = [[(cell(stem, one.labels), one.form) for one in own] for stem, own in evidence.items()]
    monitor.progress("inferring underlying forms")
    with reporting_compilation(monitor):
        inferred = new_stems(model.inventory, model.processes, known, [], words)
    stems = dict(zip(evidence, inferred, strict=True))
    forms = {label: [Underlying(*one) for one in own.forms] for label, own in stems.items()}
    return forms, {label for label, own in stems.items() if not own.fits}


def _inputs(model: LexiconModel, labels: list[str], morphs: tuple[Form, ...] | None) -> list[Input]:
    known = model.lexicon
    if morphs:
        stems = [
            known[label].is_stem if label in known else looks_like_stem(label) for label in labels
        ]
        return [model.input(labels, morphs, stems)]
    for label in labels:
        if label not in known:
            raise InputError(
                f'the model has no morpheme "{label}".{suggest(label, known)}\nFor a new one, add '
                'a row with one of its words under "form", or give the input under "underlying".'
            )
    return model.inputs(labels)
