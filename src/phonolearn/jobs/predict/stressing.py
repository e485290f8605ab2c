"""The part of `predict` that stresses words: `stress_words`."""

from phonolearn.formats.entries import Entries
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.reader import Reader
from phonolearn.formats.transcriptions import transcribe
from phonolearn.jobs.lexicon.entries import WeightedForm
from phonolearn.jobs.predict.rates import GoodnessOfFit, Tokens, goodness_of_fit, shares
from phonolearn.jobs.predict.result import Observed, StressedWord
from phonolearn.jobs.stress.learning import LONGEST
from phonolearn.jobs.stress.words import check_syllable_counts
from phonolearn.models.stress import StressModel
from phonolearn.phonology.inventory import Form
from phonolearn.phonology.stress import restressed, stress_blind, unstressed

_BATCH = 500


def stress_words(
    reader: Reader, model: StressModel, entries: Entries
) -> tuple[list[StressedWord], GoodnessOfFit | None]:
    """Return each word's outputs; and the fit to any words that have stress marks already."""
    inventory, [column] = transcribe(reader, model.inventory, [entries])
    model, entries = model.borrowing(inventory), column.entries
    forms = [sum(own, ()) for own in column.morphs(model.inventory)]
    check_syllable_counts(entries, forms, model.inventory)
    syllabifier = model.grammar.syllabifier(stress_blind(model.inventory))
    if odd := entries.rows(column.divided_otherwise(model.inventory, syllabifier)):
        reader.note(f"{entries.name}: the model puts the syllable breaks elsewhere, in row {odd}.")

    vowel = model.inventory.plus("syllabic")
    if long := entries.rows(i for i, own in enumerate(forms) if vowel[list(own)].sum() > LONGEST):
        reader.note(
            f"{entries.name}: the weights may not hold past {LONGEST} syllables: row {long}."
        )

    plain = unstressed(forms, model.inventory)
    distinct = list(dict.fromkeys(plain))
    outputs: dict[Form, list[tuple[Form, float]]] = {}
    for start in range(0, len(distinct), _BATCH):
        reader.monitor.progress("stressing", start / len(distinct))
        batch = distinct[start : start + _BATCH]
        outputs.update(zip(batch, model.outputs(batch), strict=True))

    marked = [row for row, form in enumerate(forms) if form != plain[row]]
    heard = restressed(
        [forms[row] for row in marked], model.inventory, model.marking.shown((0, 1, 2))
    )
    counts = entries.counts() if Role.COUNT in entries.cells else [1.0] * len(forms)
    tokens = [
        Tokens(plain[row], form, counts[row], chance)
        for row, form, chance in zip(marked, heard, model.probabilities(heard), strict=True)
    ]
    spell = model.inventory.spell
    observed = {
        row: Observed(spell(form), own.probability, own.tokens, share)
        for row, form, own, share in zip(marked, heard, tokens, shares(tokens), strict=True)
    }
    return [
        StressedWord(
            spell(form),
            [WeightedForm(spell(output), chance) for output, chance in outputs[plain[row]]],
            observed.get(row),
        )
        for row, form in enumerate(forms)
    ], goodness_of_fit(tokens)
