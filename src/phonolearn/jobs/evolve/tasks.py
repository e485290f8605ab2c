"""From word lists to what evolution works on: `read_task`."""

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged
from phonolearn.engine.grammar import Grammar
from phonolearn.errors import InputError, located, some
from phonolearn.formats.charts import read_chart
from phonolearn.formats.entries import Entries
from phonolearn.formats.grammars import GrammarSource, read_grammar
from phonolearn.formats.items import read_pairs, read_word_list
from phonolearn.formats.models import read_model
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source, is_file, suffix_of
from phonolearn.formats.transcriptions import spelling_of, transcribe
from phonolearn.jobs.evolve.genomes import Genomes, encode, named_terms
from phonolearn.jobs.evolve.geometry import Geometry, build_geometry
from phonolearn.jobs.evolve.runs import SPARE_ROWS, Founders, Task
from phonolearn.jobs.result import ModelResult
from phonolearn.models.notated import NotatedModel
from phonolearn.notation.tree import Markedness
from phonolearn.phonology.inventory import Inventory


def read_task(
    reader: Reader,
    legal: Source,
    illegal: Source,
    test: Source | None,
    features: Source | None,
    start: GrammarSource | ModelResult | None,
) -> tuple[Task, Ints, Founders | None]:
    """Return the task, the test pairs as numbers of its words, and any founders."""
    chart = read_chart(reader, features)
    lists = [
        read_word_list(reader, legal, "the legal words", chart),
        read_word_list(reader, illegal, "the illegal words", chart),
    ]
    spelling, _ = spelling_of(reader, lists, chart)
    trained, columns = transcribe(reader, spelling, lists)
    inventory, lists = trained, [column.entries for column in columns]
    if test is not None:
        inventory, sides = transcribe(reader, trained, read_pairs(reader, test))
        columns += sides
    grammar, weights = _starting(reader, start, inventory)

    syllabifier = grammar.syllabifier(inventory)
    read = [column.syllabified(inventory, syllabifier) for column in columns]
    words = Ragged.of([word for some, _ in read for word in some.tuples()])
    marked = Ragged(2 * words.values + np.concatenate([begins for _, begins in read]), words.starts)
    # Sorting makes the result independent of the order of the rows.
    keys = marked.tuples()
    number = {word: i for i, word in enumerate(sorted(set(keys)))}
    which = np.split(
        np.array([number[key] for key in keys]), np.cumsum([len(some) for some, _ in read])
    )
    distinct = Ragged.of(list(number))
    _check_disjoint(lists, which[0], which[1])

    tokens = np.concatenate([one.counts() for one in lists])
    counts = np.bincount(np.concatenate(which[:2]), tokens, len(number)).astype(np.float64)
    constraints = [c for c in grammar.constraints.values() if isinstance(c, Markedness)]
    geometry = build_geometry(inventory, len(trained), named_terms(constraints, inventory))
    task = Task(
        geometry,
        Ragged(distinct.values // 2, distinct.starts),
        distinct.values % 2 == 1,
        counts,
        np.unique(which[0]),
        np.unique(which[1]),
    )
    pairs = np.zeros((0, 2), np.int64)
    if test is not None:
        # A word that was skipped takes its partner with it.
        lines = [side.entries.lines for side in sides]
        _, first, second = np.intersect1d(lines[0], lines[1], return_indices=True)
        pairs = np.column_stack((which[2][first], which[3][second]))
    if start is None:
        return task, pairs, None
    return task, pairs, Founders(_genomes(grammar, geometry), weights)


def _check_disjoint(lists: list[Entries], legal: Ints, illegal: Ints) -> None:
    both, here, there = np.intersect1d(legal, illegal, return_indices=True)
    if len(both):
        others = f" So are {len(both) - 1:,} more." if len(both) > 1 else ""
        raise InputError(
            f'"{lists[0].forms[here[0]]}" is both legal ({lists[0].place(here[0])}) and '
            f"illegal ({lists[1].place(there[0])}).{others}\nRemove it from one list."
        )


def _starting(
    reader: Reader, start: GrammarSource | ModelResult | None, inventory: Inventory
) -> tuple[Grammar, Floats]:
    if start is None:
        return Grammar({}), np.zeros(0)
    if isinstance(start, ModelResult) or (is_file(start) and suffix_of(start) == ".json"):
        model = read_model(reader, start)
        if not isinstance(model, NotatedModel):
            name = start if is_file(start) else "the starting model"
            raise InputError(f"{name} has only the names of its constraints.\nUse a grammar file.")
        return model.grammar, model.weights
    grammar, _ = read_grammar(reader, start).build(inventory)
    if grammar.inviolable:
        reader.note(
            f"Evolution has no GEN, so what is inviolable is not used: {some(grammar.inviolable)}. "
            "To start from those too, list them under constraints."
        )
    return grammar, np.ones(len(grammar.constraints))


def _genomes(grammar: Grammar, geometry: Geometry) -> Genomes:
    constraints = []
    for name, constraint in grammar.constraints.items():
        with located(f'the starting constraint "{name}"'):
            if not isinstance(constraint, Markedness):
                raise InputError("faithfulness does not evolve here.\nLeave it out.")
            encode([constraint], geometry)
        constraints.append(constraint)
    return encode(constraints, geometry, spare=2 * SPARE_ROWS)
