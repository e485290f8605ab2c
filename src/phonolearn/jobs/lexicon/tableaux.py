"""A lexicon's tableaux: one word's (`tableaux_of`), all, or listed for other programs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from phonolearn.arrays import offsets
from phonolearn.data.paradigms import Paradigms
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError, located, suggest
from phonolearn.formats.paradigms import read_labels
from phonolearn.models.lexicon import Input, LexiconModel
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.render.tableau import Tableau, derived
from phonolearn.render.text import run_together

_BATCH = 1_000


def check_word(data: Paradigms, word: str) -> None:
    """Refuse a word that `tableaux_of` would, so that no long run is lost to a slip."""
    if word.strip().startswith("/"):
        _typed_input(data, word.strip())
    else:
        _glosses(data, word.strip())


def tableaux_of(data: Paradigms, model: LexiconModel, word: str) -> list[Tableau]:
    word = word.strip()
    if not word.startswith("/"):
        return _derived(model, _glosses(data, word), _shares(data), None)
    inventory, morphs = _typed_input(data, word)
    affixes = {f.form for m in model.lexicon.values() if not m.is_stem for f in m.forms}
    stems = tuple(len(morphs) == 1 or morph not in affixes for morph in morphs)
    return derived(model.borrowing(inventory), [(word, Input(morphs, stems, 1), {})])


def every_tableau(data: Paradigms, model: LexiconModel) -> Iterator[Tableau]:
    """Yield one for each cell of the data, from its likeliest input."""
    shares = _shares(data)
    glosses = list(shares)
    for start in range(0, len(glosses), _BATCH):
        yield from _derived(model, glosses[start : start + _BATCH], shares, 1)


def best_tableaux(data: Paradigms, model: LexiconModel, size: int, monitor: Monitor) -> Tableaux:
    counts: dict[str, dict[Form, float]] = defaultdict(lambda: defaultdict(float))
    for word in data.words:
        counts[data.gloss(word)][word.form] += word.tokens
    inputs = [
        max(model.inputs(read_labels(gloss)), key=lambda one: one.probability) for gloss in counts
    ]
    listed, observed = [], list(counts.values())
    for start in range(0, len(inputs), _BATCH):
        monitor.progress("deriving the tableaux", start / len(inputs))
        batch = slice(start, start + _BATCH)
        listed += model.tableaux(inputs[batch], observed[batch], size)
    tokens = [
        own.get(one.form, 0.0)
        for own, rows in zip(counts.values(), listed, strict=True)
        for one in rows
    ]
    if np.count_nonzero(tokens) < sum(map(len, counts.values())):
        monitor.note(
            "Words that GEN cannot derive from their likeliest input are not in the tableaux."
        )

    def written(form: Form) -> str:
        return run_together(data.inventory.spell(form))

    names = list(model.grammar.constraints)
    return Tableaux(
        "the lexicon's tableaux",
        names,
        names,
        [
            f"{gloss} /{'-'.join(map(written, one.morphs))}/"
            for gloss, one in zip(counts, inputs, strict=True)
        ],
        offsets(np.array(list(map(len, listed)))),
        [written(one.form) for rows in listed for one in rows],
        np.array(tokens),
        np.arange(len(tokens) + 1),
        None,
        np.array([one.violations for rows in listed for one in rows]),
    )


def _derived(
    model: LexiconModel,
    glosses: Sequence[str],
    shares: dict[str, dict[Form, float]],
    most: int | None,
) -> list[Tableau]:
    words = []
    for gloss in glosses:
        inputs = sorted(model.inputs(read_labels(gloss)), key=lambda one: -one.probability)
        words += [(gloss, given, shares.get(gloss, {})) for given in inputs[:most]]
    return derived(model, words)


def _shares(data: Paradigms) -> dict[str, dict[Form, float]]:
    shares: dict[str, dict[Form, float]] = {}
    for word, share in zip(data.words, data.observed.tolist(), strict=True):
        shares.setdefault(data.gloss(word), {})[word.form] = share
    return shares


def _typed_input(data: Paradigms, word: str) -> tuple[Inventory, tuple[Form, ...]]:
    """Return the inventory with any new segments, and the morphs."""
    with located(f'no tableau for "{word}"'):
        symbols = data.inventory.spelling.read(word).morphs
        inventory = data.inventory.extended(sum(symbols, ()))
    return inventory, tuple(map(inventory.number, symbols))


def _glosses(data: Paradigms, word: str) -> list[str]:
    form: Form | None = None
    with suppress(InputError, KeyError):
        if all(label in data.labels for label in read_labels(word)):
            return ["-".join(read_labels(word))]
        form = data.inventory.number(sum(data.inventory.spelling.read(word).morphs, ()))
    glosses = list(dict.fromkeys(data.gloss(w) for w in data.words if w.form == form))
    if not glosses:
        raise InputError(
            f'no tableau for "{word}", which is not a word of the data.'
            f"{suggest(word, map(data.gloss, data.words))}\nGive its morphemes, as in "
            f"{data.gloss(data.words[0])}; its form; or an input between slashes."
        )
    return glosses
