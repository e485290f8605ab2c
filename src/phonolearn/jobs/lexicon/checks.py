"""Checks that catch a mismatch between a grammar and the paradigms."""

from collections import Counter

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.idle import idle_constraints
from phonolearn.engine.mappings import IMPOSSIBLE
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import InputError, some
from phonolearn.jobs.lexicon.maxlex.hypotheses import alignment_costs
from phonolearn.models.lexicon import LexiconModel
from phonolearn.monitor import Monitor
from phonolearn.notation.tree import parts_of
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.inventory import Form
from phonolearn.render.text import run_together

_STRAY_SHARE = 0.1


def check_recurrence(data: Paradigms, name: str) -> None:
    """Refuse a list of unrelated words, which has no alternations to find processes by."""
    glosses = {word.morphemes for word in data.words}
    uses = Counter(morpheme for gloss in glosses for morpheme in set(gloss))
    related = sum(any(uses[morpheme] > 1 for morpheme in gloss) for gloss in glosses)
    # Glosses such as mother-in-law and son-in-law make no paradigm.
    if related <= (_STRAY_SHARE * len(glosses) if data.is_stem.all() else 0):
        raise InputError(
            f"{name} has no paradigms: {'hardly any' if related else 'no'} morpheme is in more "
            "than one word.\nTo find the allophones in a word list, use phonemes. Or add related "
            "words, glossed as in dog and dog-PL."
        )


def check_grammar(
    grammar: Grammar, transducer: Transducer, data: Paradigms, monitor: Monitor
) -> None:
    """Tell of constraints that can have no effect, which is usually a slip in a feature."""
    for name, reason in idle_constraints(grammar, transducer).items():
        monitor.note(f"Nothing can violate {name}: {reason}. Its weight is only its prior's mean.")

    parts = (part for tree in grammar.constraints.values() for part in parts_of(tree))
    for index in dict.fromkeys(part.index for part in parts if part.index):
        if glosses := [one for one in map("".join, index.forms) if one in data.labels]:
            monitor.note(
                f'The class "{index.name}" lists {some(glosses)}. Its members are read as '
                "underlying forms, and not as glosses."
            )

    if any({"stem", "affix"} & set(c.positions) for c in grammar.faithfulness):
        words = data.morphemes
        stems = np.add.reduceat(data.is_stem[words.values].astype(int), words.starts[:-1])
        if (stems == 0).any() or data.is_stem.all():
            word = data.words[int(stems.argmin())]
            monitor.note(
                f"{word.place}: {data.gloss(word)} has no {'affix' if stems.all() else 'stem'}, "
                "since only labels with a lower-case letter are stems. If that is wrong, name "
                "them with --stems or --affixes."
            )


def check_reachable(data: Paradigms, model: LexiconModel, word_logs: Floats) -> None:
    """Refuse an analysis in which some word has probability 0, and say why it has."""
    lost = [data.words[i] for i in np.flatnonzero(word_logs < IMPOSSIBLE / 2)]
    if not lost:
        return
    word, edits = lost[0], model.transducer.gen.edits
    given = model.inputs([data.labels[morpheme] for morpheme in word.morphemes])[0]
    aligner = Aligner(alignment_costs(data.inventory, edits))
    symbols = data.inventory.symbols
    needs: Counter[str] = Counter()
    for before, after in zip(*aligner.align([sum(given.morphs, ()), word.form]), strict=True):
        if before == aligner.gap and edits[before, after]:
            needs[f"insert {symbols[after]} there"] += 1
        elif edits[before, after]:
            continue
        elif before == aligner.gap:
            needs[f"insert {symbols[after]}"] += 1
        elif after == aligner.gap:
            needs[f"delete {symbols[before]}"] += 1
        else:
            needs[f"change {symbols[before]} to {symbols[after]}"] += 1

    def written(morphs: tuple[Form, ...]) -> str:
        return "-".join(run_together(data.inventory.spell(morph)) for morph in morphs)

    morphs = tuple(piece.form for piece in word.pieces) or word.morphs
    others = f" Nor can it derive {some(map(data.gloss, lost[1:]))}." if lost[1:] else ""
    raise InputError(
        f"{word.place}: {data.gloss(word)} has probability 0. GEN cannot derive "
        f"[{written(morphs)}] from /{written(given.morphs)}/, because it cannot "
        f"{some(needs, 3)}.{others}\nAllow the change under [gen] in the grammar, or list "
        "another underlying form. --complete would add to the grammar for you."
    )
