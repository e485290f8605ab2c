"""A lexicon's analysis in plain words: `lexicon_in_words`."""

from collections import defaultdict
from functools import cache

from phonolearn.arrays import Bools
from phonolearn.data.paradigms import Paradigms
from phonolearn.errors import some
from phonolearn.jobs.lexicon.maxlex.hypotheses import alignment_costs
from phonolearn.models.lexicon import Kind, LexiconModel
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.inventory import Form
from phonolearn.render.text import plural, run_together

_SHOWN = 6


def lexicon_in_words(data: Paradigms, model: LexiconModel, wrong: Bools) -> list[str]:
    def written(form: Form) -> str:
        return run_together(data.inventory.spell(form))

    lines = [f"The grammar derives {(~wrong).sum():,} of the {plural(len(wrong), 'word')}."]
    if changes := _changes(data, model, wrong):
        common = sorted(changes, key=lambda change: -len(changes[change]))
        told = [
            f"{change} in {plural(len(changes[change]), 'word')}, as in "
            f"/{'-'.join(map(written, changes[change][0][0]))}/ → "
            f"[{written(changes[change][0][1])}]."
            for change in common[:_SHOWN]
        ]
        lines += told
        if len(common) > _SHOWN:
            lines.append(f"There are {len(common):,} kinds of change in all.")
    for kind, said in [
        (Kind.ABSTRACT, "have a segment that never surfaces in that place"),
        (Kind.COMPOSITE, "are pieced together from several allomorphs"),
    ]:
        best = ((label, entry.forms[0]) for label, entry in model.lexicon.items())
        if own := [f"/{written(one.form)}/ ({label})" for label, one in best if one.kind == kind]:
            lines.append(f"These underlying forms {said}: {some(own)}.")
    return lines


def _changes(
    data: Paradigms, model: LexiconModel, wrong: Bools
) -> dict[str, list[tuple[tuple[Form, ...], Form]]]:
    """Return the underlying and surface forms of the words that show each change."""
    aligner = Aligner(alignment_costs(data.inventory, model.transducer.gen.edits))
    symbols, changes = data.inventory.symbols, defaultdict(list)

    def change(before: int, after: int) -> str:
        if before == aligner.gap:
            return f"[{symbols[after]}] is inserted"
        if after == aligner.gap:
            return f"/{symbols[before]}/ is deleted"
        return f"/{symbols[before]}/ becomes [{symbols[after]}]"

    @cache
    def between(underlying: Form, surface: Form) -> list[str]:
        columns = zip(*aligner.align([underlying, surface]), strict=True)
        return [change(before, after) for before, after in columns if before != after]

    forms = [model.lexicon[label].forms[0].form for label in data.labels]
    for word, is_wrong in zip(data.words, wrong.tolist(), strict=True):
        morphs = data.input(word.morphemes, forms)[0]
        if not is_wrong and sum(morphs, ()) != word.form:
            for said in dict.fromkeys(between(sum(morphs, ()), word.form)):
                changes[said].append((morphs, word.form))
    return changes
