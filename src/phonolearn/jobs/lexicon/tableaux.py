"""A lexicon's tableaux: one word's (`tableaux_of`), all, or listed for other programs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import offsets
from phonolearn.data.paradigms import Paradigms, Templates, in_order
from phonolearn.data.tableaux import Tableaux
from phonolearn.engine.cascade import Cascade
from phonolearn.errors import InputError, located, suggest
from phonolearn.formats.paradigms import read_labels
from phonolearn.models.lexicon import Input, LexiconModel
from phonolearn.monitor import Monitor
from phonolearn.notation.affixes import affix_meaning
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.render.tableau import Tableau, derived
from phonolearn.render.text import run_together

_BATCH = 1_000
Heard = dict[Form, float]
"""The tokens of each form."""
NamedWord = tuple[str, Input, Heard]


class _Passage(NamedTuple):
    """What one stratum does to a word."""

    word: int
    stratum: int
    given: Input
    outputs: Heard


def check_word(data: Paradigms, word: str) -> None:
    """Refuse a word that `tableaux_of` would, so that no long run is lost to a slip."""
    if word.strip().startswith("/"):
        _typed_input(data, word.strip())
    else:
        glosses_of(data, word.strip())


def tableaux_of(data: Paradigms, model: LexiconModel, word: str) -> list[Tableau]:
    word = spelt_out(word, model.templates)
    if not word.startswith("/"):
        return by_stratum(model, _words(model, glosses_of(data, word), _heard(data), None))
    inventory, morphs = _typed_input(data, word)
    affixes = {f.form for m in model.lexicon.values() if not m.is_stem for f in m.forms}
    stems = tuple(len(morphs) == 1 or morph not in affixes for morph in morphs)
    return by_stratum(model.borrowing(inventory), [(word, Input(morphs, stems, 1), {})])


def every_tableau(data: Paradigms, model: LexiconModel) -> Iterator[Tableau]:
    """Yield one for each cell of the data and each stratum, from its likeliest input."""
    heard = _heard(data)
    glosses = list(heard)
    for start in range(0, len(glosses), _BATCH):
        yield from by_stratum(model, _words(model, glosses[start : start + _BATCH], heard, 1))


def process_tableaux(
    data: Paradigms, model: LexiconModel, examples: Sequence[Sequence[str]]
) -> Iterator[tuple[int, Tableau]]:
    """Yield each process's number, with its stratum's tableau for the first of its `examples`."""
    heard = _heard(data)
    strata = [number for number, one in enumerate(model.strata) for _ in one.processes]
    for process, (stratum, glosses) in enumerate(zip(strata, examples, strict=False)):
        if words := _words(model, glosses[:1], heard, 1):
            yield from ((process, one) for one in by_stratum(model, words, stratum)[:1])


def by_stratum(
    model: LexiconModel, words: Sequence[NamedWord], only: int | None = None
) -> list[Tableau]:
    """Return each word's tableaux in turn: for each stratum with constraints, or `only` one."""
    found: list[list[Tableau]] = [[] for _ in words]
    for number, passages in enumerate(_passages(model, words)):
        own = []
        passages = passages if only in (None, number) else []
        for one in passages:
            total = sum(one.outputs.values())
            shares = {form: tokens / total for form, tokens in one.outputs.items()}
            # An earlier stratum's output is not heard, so its shares matter only if it varies.
            telling = number == len(model.strata) - 1 or len(shares) > 1
            own.append((_name(model, words, one), one.given, shares if telling else {}))
        tableaux = derived(model.stratum(number), own) if own else []
        for one, tableau in zip(passages, tableaux, strict=True):
            found[one.word].append(_with_note(tableau, model, words[one.word][0]))
    return [tableau for own in found for tableau in own]


def _with_note(tableau: Tableau, model: LexiconModel, gloss: str) -> Tableau:
    """Say how the input was put together, if it has an infix or reduplicant."""
    said = []
    for label in (label for label in gloss.split("-") if label in model.attached):
        segments = run_together(model.inventory.spell(model.lexicon[label].forms[0].form))
        said.append(f"{label} is {affix_meaning(model.attached[label], segments)}.")
    return replace(tableau, note=" ".join(said)) if said else tableau


def spelt_out(word: str, templates: Templates) -> str:
    """Name a stem and a cell of a wide table by its affixes, which may be several."""
    return "-".join(in_order(word.strip().split("-"), templates))


def best_tableaux(data: Paradigms, model: LexiconModel, size: int, monitor: Monitor) -> Tableaux:
    """Each stratum of each word is an input, with no marks under other strata's constraints."""
    heard = {gloss: own for gloss, own in _heard(data).items() if gloss not in model.exceptions}
    if model.exceptions:
        monitor.note("The exceptions are not in the tableaux.")
    words, names = _words(model, list(heard), heard, 1), list(model.constraints)
    if not names:
        raise InputError("there are no constraints, and so no tableaux to export.")
    passages, listed, marks = [], [], []
    for number, own in enumerate(_passages(model, words)):
        columns = [k for k, one in enumerate(model.constraints.values()) if one.stratum == number]
        for start in range(0, len(own), _BATCH):
            monitor.progress("deriving the tableaux", start / len(own))
            batch = own[start : start + _BATCH]
            inputs, outputs = [one.given for one in batch], [one.outputs for one in batch]
            tableaux = model.stratum(number).tableaux(inputs, outputs, size)
            marks.append(np.zeros((sum(map(len, tableaux)), len(names))))
            marks[-1][:, columns] = [one.violations for rows in tableaux for one in rows]
            listed += tableaux
        passages += own
    pairs = zip(passages, listed, strict=True)
    tokens = [own.outputs.get(one.form, 0.0) for own, rows in pairs for one in rows]
    if np.count_nonzero(tokens) < sum(len(one.outputs) for one in passages):
        monitor.note(
            "Words that GEN cannot derive from their likeliest input are not in the tableaux."
        )

    def written(form: Form) -> str:
        return run_together(data.inventory.spell(form))

    return Tableaux(
        "the lexicon's tableaux",
        names,
        names,
        [
            f"{_name(model, words, one)} /{'-'.join(map(written, one.given.morphs))}/"
            for one in passages
        ],
        offsets(np.array(list(map(len, listed)))),
        [written(one.form) for rows in listed for one in rows],
        np.array(tokens),
        np.arange(len(tokens) + 1),
        None,
        np.concatenate(marks),
    )


def _passages(model: LexiconModel, words: Sequence[NamedWord]) -> list[list[_Passage]]:
    """For each stratum. A variant goes by way of the forms that the processes give it.

    Any other word goes by way of each stratum's winner. A stratum of rules has no passages.
    """
    stages = model.stages([given for _, given, _ in words])
    starts = [0, *accumulate(len(one.processes) for one in model.earlier)]
    varies = any(process.optional for one in model.earlier for process in one.processes)
    cascade = Cascade(model.processes, model.inventory, model.grammar.syllabifier(model.inventory))
    found: list[list[_Passage]] = [[] for _ in stages]
    for word, (_, given, heard) in enumerate(words):
        usual = [stage[word] for stage in stages]
        paths = {
            one.form: [given._replace(morphs=one.before(start)) for start in starts]
            for one in (cascade.variants(given.morphs, given.stems)[::-1] if varies else ())
        }
        steps: list[dict[Input, Heard]] = [{} if heard else {one: {}} for one in usual]
        for form, tokens in heard.items():
            path = paths.get(form, usual)
            outputs = [*(sum(one.morphs, ()) for one in path[1:]), form]
            for own, one, output in zip(steps, path, outputs, strict=True):
                own.setdefault(one, defaultdict(float))[output] += tokens
        for number, own in enumerate(steps):
            if model.strata[number].grammar.constraints:
                found[number] += [_Passage(word, number, *pair) for pair in own.items()]
    return found


def _name(model: LexiconModel, words: Sequence[NamedWord], passage: _Passage) -> str:
    name = words[passage.word][0]
    return f"{name}, stratum {passage.stratum + 1}" if model.earlier else name


def _words(
    model: LexiconModel, glosses: Sequence[str], heard: dict[str, Heard], most: int | None
) -> list[NamedWord]:
    words = []
    for gloss in glosses:
        inputs = sorted(model.inputs(read_labels(gloss)), key=lambda one: -one.probability)
        words += [(gloss, given, heard.get(gloss, {})) for given in inputs[:most]]
    return words


def _heard(data: Paradigms) -> dict[str, Heard]:
    heard: dict[str, Heard] = {}
    for word in data.words:
        heard.setdefault(data.gloss(word), defaultdict(float))[word.form] += word.tokens
    return heard


def _typed_input(data: Paradigms, word: str) -> tuple[Inventory, tuple[Form, ...]]:
    """Return the inventory with any new segments, and the morphs."""
    with located(f'no tableau for "{word}"'):
        symbols = data.inventory.spelling.read(word).morphs
        inventory = data.inventory.extended(sum(symbols, ()))
    return inventory, tuple(map(inventory.number, symbols))


def glosses_of(data: Paradigms, word: str, wanted: str = "tableau for") -> list[str]:
    """Return the cells that a user means by some morphemes, or by a form."""
    with suppress(InputError):
        if all(label in data.labels for label in read_labels(word)):
            return ["-".join(read_labels(word))]
    form = data.inventory.form_of(word)
    glosses = list(dict.fromkeys(data.gloss(w) for w in data.words if w.form == form))
    if not glosses:
        raise InputError(
            f'no {wanted} "{word}", which is not a word of the data.'
            f"{suggest(word, map(data.gloss, data.words))}\nGive its morphemes, as in "
            f"{data.gloss(data.words[0])}, or its form."
        )
    return glosses
