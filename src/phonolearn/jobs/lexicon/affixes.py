"""Infixes and reduplicants in `lexicon`: `with_affixes` places them, and `described` names them."""

from collections.abc import Collection, Mapping

from phonolearn.data.paradigms import Paradigms, Templates, Word
from phonolearn.errors import some
from phonolearn.formats.grammars import GrammarFile
from phonolearn.formats.paradigms import paradigms_of
from phonolearn.formats.reader import Reader
from phonolearn.formats.transcriptions import Transcriptions
from phonolearn.jobs.lexicon.entries import BuiltWord, FoundAffix
from phonolearn.models.lexicon import LexiconModel
from phonolearn.notation.affixes import affix_meaning, affix_text
from phonolearn.phonology.attachment import Affix, Attachment, heard
from phonolearn.phonology.inventory import Inventory
from phonolearn.render.text import run_together

_EXAMPLES, _LOOKED_AT = 3, 200


def with_affixes(
    reader: Reader,
    column: Transcriptions,
    inventory: Inventory,
    named: tuple[Collection[str], Collection[str]],
    written: GrammarFile,
    listed: Mapping[str, Attachment | None],
    *,
    seeking: bool,
    searching: bool,
) -> tuple[Paradigms, Templates]:
    """Return the words with each affix in its place, and the affixes of each cell.

    `named` are the user's stems and affixes. Unless `seeking`, the only infixes and reduplicants
    are those `written` or `listed`. Unless `searching`, so are the only processes.
    """
    data, unplaced = paradigms_of(reader, column, inventory, *named, {}), column.entries.unplaced
    given: dict[str, Affix | None] = {
        label: Affix(attachment, form or ())
        for label, (attachment, form) in written.written_affixes(inventory).items()
        if attachment
    }
    if not (unplaced or seeking or given or any(listed.values())):
        return data, {}
    from phonolearn.compiling import reporting_compilation
    from phonolearn.jobs.lexicon.processes.analysis import Steering
    from phonolearn.jobs.lexicon.processes.arranging import arranged

    given |= {label: attachment and Affix(attachment, ()) for label, attachment in listed.items()}
    steering = Steering(given=written.processes(inventory), only_given=not searching)
    reader.monitor.progress("finding where the affixes stand")
    with reporting_compilation(reader.monitor):
        sides, found = arranged(
            data, unplaced, given, steering if seeking else None, reader.monitor
        )
    if sides:
        parts = [label for before, after in sides.values() for label in (*before, *after)]
        affixes = [*parts, *(label for label in named[1] if label not in sides)]
        data = paradigms_of(reader, column, inventory, named[0], affixes, sides)
    if unused := [label for label, own in given.items() if own and label not in {*found, *sides}]:
        reader.note(f"No word has {some(unused)}, which is given as an infix or reduplicant.")
    return data.attaching(found), sides


def described(data: Paradigms, model: LexiconModel) -> dict[str, FoundAffix]:
    spell, found = data.inventory.spell, {}
    for m, (attachment, _) in data.attached.items():
        label = data.labels[m]
        segments = run_together(spell(model.lexicon[label].forms[0].form))
        words = [word for word in data.words if m in word.morphemes]
        regular = [word for word in words if data.gloss(word) not in model.exceptions]
        plainest = sorted(regular, key=lambda word: len(word.morphemes))[:_LOOKED_AT]
        # Stems of unlike shapes show best where the affix goes.
        vowel = data.inventory.plus("syllabic")
        shapes = {tuple(vowel[list(word.form)]): word for word in plainest[::-1]}
        shown = [word for word in plainest if word in shapes.values()] + plainest
        found[label] = FoundAffix(
            *(attachment.kind, attachment.site, attachment.copy or None),
            *(affix_text(attachment, segments), affix_meaning(attachment, segments), len(words)),
            [_built(data, model, word) for word in list(dict.fromkeys(shown))[:_EXAMPLES]],
        )
    return found


def copies_text(data: Paradigms, morpheme: int) -> str:
    """Return the first few shapes that a reduplicant takes."""
    shapes = dict.fromkeys(
        sum((piece.form for piece in word.pieces if word.morphemes[piece.place] == morpheme), ())
        for word in data.words
        if morpheme in word.morphemes
    )
    shown = [run_together(data.inventory.spell(form)) for form in list(shapes)[:_EXAMPLES]]
    return " ~ ".join(shown + ["…"] * (len(shapes) > _EXAMPLES))


def _built(data: Paradigms, model: LexiconModel, word: Word) -> BuiltWord:
    spell = data.inventory.spell
    forms = [model.lexicon[data.labels[m]].forms[0].form for m in word.morphemes]
    stem = next((f for m, f in zip(word.morphemes, forms, strict=True) if data.is_stem[m]), ())
    pieces = heard(data.pieces(word.morphemes, forms))
    return BuiltWord(
        data.gloss(word), spell(stem), [spell(p.form) for p in pieces], spell(word.form)
    )
