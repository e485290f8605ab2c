"""`inspect`: show how words are read, and what constraints match."""

from collections.abc import Sequence
from dataclasses import replace

from phonolearn.errors import InputError
from phonolearn.formats.charts import read_chart
from phonolearn.formats.files import FilePath
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.items import read_forms, read_word_list
from phonolearn.formats.tables import Source
from phonolearn.formats.transcriptions import Transcriptions, inventory_of
from phonolearn.phonology.spelling import infer_spelling
from phonolearn.report.inspection import Inspection, inspection

_COMMON = "p b t d k ɡ q ʔ t͡ʃ d͡ʒ f v θ ð s z ʃ ʒ x ɣ h m n ɲ ŋ l r j w i ɪ y e ɛ ø æ a ə ɯ u ʊ o ɔ"


def inspect(
    *words: str,
    constraint: str | Sequence[str] = (),
    grammar: FilePath | None = None,
    data: Source | None = None,
    features: Source | None = None,
) -> Inspection:
    """Show each word's segments, syllables and features, and each constraint's classes.

    Parameters
    ----------
    words
        Transcriptions. The violations of each markedness constraint are counted in them.
    constraint
        One or more, in the notation.
    grammar
        A grammar file, whose constraints and onsets to use too.
    data
        A word list or paradigm table, whose segments and spelling to use. With neither this nor
        a chart, classes are shown among the segments of the words and some common ones.
    features
        A feature chart, which overrides the built-in features.
    """
    lines = [constraint] if isinstance(constraint, str) else list(constraint)
    if not (words or lines or grammar or data is not None):
        raise InputError("there is nothing to inspect.\nGive words, --constraint or --data.")
    chart, written = read_chart(features), read_grammar(grammar or [])
    typed = [read_word_list([["Form"], *([word] for word in words)], "the words")] if words else []
    tables = typed + ([] if data is None else [read_forms(data)])
    forms = [form for table in tables for form in table.cells["form"]]
    spelling = infer_spelling(forms, chart, written.segments)
    if data is None:
        # Whoever types "?" here has not been through Excel.
        spelling = replace(spelling, question_is_glottal=True)
    columns = [Transcriptions(table, "form", spelling) for table in tables]
    others = [*chart] if chart or data is not None else _COMMON.split()
    inventory = inventory_of(spelling, columns, [*others, *written.symbols(spelling)])
    built, own = (
        written.build(inventory)[0],
        read_grammar(lines, "--constraint").build(inventory)[0],
    )
    built = replace(built, constraints=built.constraints | own.constraints)
    shown = columns[:1] if words or not built.constraints else []
    return inspection(
        [grammar, data, features], inventory, built, tables[0].cells["form"] if shown else [], shown
    )
