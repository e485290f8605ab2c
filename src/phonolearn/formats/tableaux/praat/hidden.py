"""Hidden structure in Praat's labels: `hidden_labels` writes it, and `with_parses` reads it.

Praat has no field for a parse. It takes an overt form to be any candidate, in any tableau, whose
label contains it, and by custom a label is the overt form, an arrow and the parse.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import offsets
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import some
from phonolearn.formats.reader import Reader

ARROW = " \\-> "
_TAG = re.compile(r" \{\d+\}\Z")


class Datum(NamedTuple):
    input: str | None
    output: str
    weight: float
    token: int
    """Where it is in its file."""


def hidden_labels(
    data: Tableaux, outputs: list[str], parses: list[str]
) -> tuple[list[str], list[str]]:
    """Return the overt forms and the candidates' labels.

    If Praat would find an observed form among other forms' candidates, every form gets a number.
    """

    def labelled(forms: list[str]) -> list[str]:
        return [forms[i] + ARROW + parse for i, parse in zip(data.output_of, parses, strict=True)]

    labels, starts = labelled(outputs), data.candidate_starts
    text = "\0".join(labels)
    mistakable = any(
        text.count(outputs[i]) > "\0".join(labels[starts[i] : starts[i + 1]]).count(outputs[i])
        for i in np.flatnonzero(data.counts)
    )
    # Forms that merely look numbered would lose their endings in reading.
    if mistakable or all(map(_TAG.search, outputs)):
        outputs = [f"{output} {{{i}}}" for i, output in enumerate(outputs, 1)]
    return outputs, labelled(outputs)


def without_numbers(grammar: Tableaux) -> Tableaux:
    """Undo the numbering of `hidden_labels`."""
    if grammar.parses and all(map(_TAG.search, grammar.outputs)):
        return replace(grammar, outputs=[_TAG.sub("", output) for output in grammar.outputs])
    return grammar


def with_parses(reader: Reader, grammar: Tableaux, data: Sequence[Datum]) -> Tableaux:
    """Group the candidates by overt form, if the data do not single out whole candidates."""
    labels, heard = grammar.outputs, {datum.output for datum in data if datum.weight}
    if any(ARROW in label for label in labels) and not {d.output for d in data} <= set(labels):
        overt = [label.partition(ARROW)[0] for label in labels]
        return _grouped(grammar, overt, [label.split(ARROW, 1)[-1] for label in labels])

    if not heard <= set(labels) and any("(" in label for label in labels):
        spelt = {_bare(form): form for form in heard}
        if len(spelt) == len(heard) and spelt.keys() <= set(map(_bare, labels)):
            reader.note(f"{grammar.name}: the candidates' brackets are taken as hidden structure.")
            overt = [spelt.get(_bare(label), re.sub("[()]", "", label)) for label in labels]
            return _grouped(grammar, overt, labels)

    copies = Counter(zip(grammar.input_of.tolist(), labels, strict=True))
    observed = {(datum.input, datum.output) for datum in data if datum.weight}
    repeated = [
        label
        for (tableau, label), count in copies.items()
        if count > 1 and observed & {(grammar.inputs[tableau], label), (None, label)}
    ]
    if repeated:
        reader.note(
            f"{grammar.name}: candidates of one input with the same label are taken as hidden "
            f"parses of one output: {some(repeated)}."
        )
        return _grouped(grammar, labels, labels)
    return grammar


def _bare(label: str) -> str:
    return re.sub("[()]", "", label).strip("[]/")


def _grouped(grammar: Tableaux, overt: list[str], parses: list[str]) -> Tableaux:
    groups: dict[tuple[int, str], list[int]] = defaultdict(list)
    for i, key in enumerate(zip(grammar.input_of.tolist(), overt, strict=True)):
        groups[key].append(i)
    order = [i for members in groups.values() for i in members]
    return replace(
        grammar,
        output_starts=offsets(np.bincount([tableau for tableau, _ in groups])),
        outputs=[form for _, form in groups],
        counts=np.zeros(len(groups)),
        candidate_starts=offsets(np.array(list(map(len, groups.values())))),
        parses=[parses[i] for i in order],
        violations=grammar.violations[order],
    )
