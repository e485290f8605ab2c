"""Praat's text files: `read_praat` and `praat_files`. They are streams of tokens, not lines."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NoReturn

import numpy as np

from phonolearn.arrays import Floats, offsets
from phonolearn.errors import InputError, suggest, warn
from phonolearn.formats.files import FilePath, read_text
from phonolearn.formats.tableaux.sheets import check_names
from phonolearn.learners.tableaux import Tableaux, WeightedConstraints

STRATEGIES = {
    "maxent": "MaximumEntropy",
    "hg": "HarmonicGrammar",
    "noisy-hg": "LinearOT",
    "stochastic-ot": "OptimalityTheory",
}
_ARROW = " \\-> "
_TOKEN = re.compile(r'"(?:[^"]|"")*+"?|![^\r\n]*|<[^>\s]*>|\S+')
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)(?:/(0*[1-9]\d*\.?\d*)|(%))?")
_COMPANIONS = {
    ".otgrammar": (".PairDistribution", ".Distributions"),
    ".pairdistribution": (".OTGrammar",),
    ".distributions": (".OTGrammar",),
}


def is_praat(text: str) -> bool:
    return bool(re.match(r'\s*(File type = )?"ooTextFile', text))


@dataclass
class _Objects:
    grammars: list[Tableaux] = field(default_factory=list)
    # Each datum is (input or None, output, weight, place).
    data: list[list[tuple[str | None, str, float, int]]] = field(default_factory=list)
    source: "_Tokens | None" = None


def read_praat(path: FilePath, text: str, pairs: FilePath | None) -> Tableaux:
    """Frequencies come from `pairs`, from the same Collection, or from a file of the same name."""
    objects = _Objects()
    _Tokens(os.fspath(path), text).read(objects)
    if pairs is not None:
        objects.data = []
    beside = (
        Path(path).with_suffix(suffix) for suffix in _COMPANIONS.get(Path(path).suffix.lower(), ())
    )
    if other := pairs or next(filter(Path.is_file, beside), None):
        _Tokens(os.fspath(other), read_text(other)).read(objects)
    if len(objects.grammars) != 1 or len(objects.data) > 1:
        raise InputError(
            f"{path}: there must be one OTGrammar, and at most one distribution.\nName the "
            "OTGrammar as the tableaux, and the distribution with --pairs."
        )
    grammar = objects.grammars[0]
    return _joined(grammar, objects.data[0], objects.source) if objects.source else grammar


class _Tokens:
    def __init__(self, name: str, text: str) -> None:
        if not is_praat(text):
            raise InputError(f"{name} is not a Praat text file.\nIn Praat, use Save as text file.")
        self.name, self._text = name, text
        # Praat skips any word that does not begin as a string, a choice or a number does.
        self._tokens = [m for m in _TOKEN.finditer(text) if re.match(r'["<\d+-]|\.\d', m[0])]
        self._next = 0

    def place(self, token: int) -> str:
        at = self._tokens[min(token, len(self._tokens) - 1)].start()
        lines = re.split("\r\n?|\n", self._text[:at])
        return f"{self.name}, row {len(lines)}, column {len(lines[-1]) + 1}"

    def fail(self, problem: str, token: int | None = None) -> NoReturn:
        raise InputError(f"{self.place(self._next if token is None else token)}: {problem}")

    def _peek(self) -> str:
        return self._tokens[self._next][0] if self._next < len(self._tokens) else ""

    def _expected(self, what: str) -> NoReturn:
        found = self._peek()[:40] or "the end of the file"
        self.fail(f"expected {what}, but found {found}.\nCheck the counts that the file declares.")

    def string(self, what: str) -> str:
        token = self._peek()
        if not token.startswith('"') or token.count('"') % 2:
            self._expected(f"{what} in quotation marks")
        self._next += 1
        return token[1:-1].replace('""', '"')

    def number(self, what: str) -> float:
        match = _NUMBER.fullmatch(self._peek()) or self._expected(what)
        self._next += 1
        return float(match[1]) / (100 if match[3] else float(match[2] or 1))

    def count(self, what: str, least: int = 0) -> int:
        if not (
            self._peek().isascii() and self._peek().isdigit() and least <= int(self._peek()[:12])
        ):
            self._expected(f"the number of {what}")
        return int(min(self.number(what), 1e9))

    def read(self, objects: _Objects) -> None:
        self.string("the file type")
        kind = self.string("the class")
        for _ in range(self.count("objects") if kind == "Collection" else 1):
            inner = kind
            if kind == "Collection":
                inner, _name = self.string("a class"), self.string("a name")
            name, _, version = inner.partition(" ")
            if name == "OTGrammar" and version in ("", "1", "2"):
                objects.grammars.append(self._grammar(int(version or 0)))
            elif name in ("PairDistribution", "Distributions"):
                objects.data.append(
                    self._pairs() if name == "PairDistribution" else self._overt_forms()
                )
                objects.source = self
            else:
                self.fail(
                    f'"{inner}" cannot be read.\nSave an OTGrammar and its distribution.',
                    self._next - 1,
                )
        if self._peek():
            self._expected("the end of the file")

    def _grammar(self, version: int) -> Tableaux:
        if version and not self._peek().startswith("<"):
            self._expected("a strategy such as <OptimalityTheory>")
        if not version and self._peek().startswith("<"):
            self.fail('a strategy needs the class "OTGrammar 2".\nAdd the 2 to the second line.')
        self._next += bool(version)
        leak = self.number("the leak") if version > 1 else 0
        names, places, values = [], [], []
        for i in range(self.count("constraints", least=1)):
            places.append(f"{self.name}, constraint {i + 1}")
            names.append(self.string("a constraint's name"))
            values.append([self.number("a ranking value") for _ in range(2 + (version > 1))])
        check_names(names, places)
        fixed = [
            self.number("a constraint's number") for _ in range(2 * self.count("fixed rankings"))
        ]
        if fixed or leak or any(row[2:] not in ([], [1]) for row in values):
            warn(f"{self.name}: fixed rankings, leak and constraints' plasticities are not used.")

        inputs, sizes, outputs, rows = [], [], [], []
        for _ in range(self.count("tableaux", least=1)):
            inputs.append(self.string("an input"))
            sizes.append(self.count("candidates", least=1))
            for _ in range(sizes[-1]):
                outputs.append(self.string("a candidate"))
                rows.append(self._violations(outputs[-1], len(names)))
        violations = np.array(rows)
        if not (np.abs(violations) <= 1e12).all():
            raise InputError(f"{self.name}: a violation is too large.\nUse numbers up to 10¹².")
        if (violations % 1).any():
            warn(
                f"{self.name}: violations with fractions are kept, but Praat would drop "
                "the fractions."
            )
        layout = (
            offsets(np.array(sizes)),
            outputs,
            np.zeros(len(outputs)),
            np.arange(len(outputs) + 1),
        )
        return Tableaux(
            self.name, names, names, inputs, *layout, None, violations, np.array(values)[:, 0]
        )

    def _violations(self, candidate: str, size: int) -> list[float]:
        label, row = self._next - 1, []
        while self._peek()[:1] not in ("", '"'):
            row.append(self.number("a number of violations"))
        if len(row) != size:
            self.fail(
                f'"{candidate}" has {len(row)} numbers of violations, for {size} constraints.\n'
                "Write a number for each, with 0 for none.",
                label,
            )
        return row

    def _pairs(self) -> list[tuple[str | None, str, float, int]]:
        return [
            (
                self.string("an input"),
                self.string("an output"),
                self.number("a weight"),
                self._next - 2,
            )
            for _ in range(self.count("pairs"))
        ]

    def _overt_forms(self) -> list[tuple[str | None, str, float, int]]:
        if self.count("columns") != 1:
            self.fail(
                "there are several distributions.\nIn Praat, extract one column.", self._next - 1
            )
        self.string("a column's label")
        return [
            (None, self.string("an overt form"), self.number("a weight"), self._next - 2)
            for _ in range(self.count("rows"))
        ]


def _joined(
    grammar: Tableaux, data: list[tuple[str | None, str, float, int]], source: _Tokens
) -> Tableaux:
    """Data that are not whole candidates are overt forms, the part before the arrow."""
    whole = set(grammar.outputs)
    if any(_ARROW in output for output in whole) and not all(datum[1] in whole for datum in data):
        grammar = _with_hidden_parses(grammar)
    where: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for i, (tableau, output) in enumerate(
        zip(grammar.input_of.tolist(), grammar.outputs, strict=True)
    ):
        where[grammar.inputs[tableau], output].append(i)
        where[None, output].append(i)
    counts = np.zeros(len(grammar.outputs))
    for given, output, weight, token in data:
        found = where.get((given, output), [])
        if weight < 0:
            source.fail("the weight is negative.\nUse 0 or more.", token)
        if weight and len(found) != 1:
            pair = f'"{output}"' + (f' for "{given}"' if given else "")
            problem = "more than one candidate" if found else "no candidate"
            hint = "" if found else suggest(output, whole - {output})
            source.fail(
                f"{grammar.name} has {problem} {pair}.{hint}\nMake the two files agree.", token
            )
        counts[found[:1]] += weight
    return replace(grammar, counts=counts)


def _with_hidden_parses(grammar: Tableaux) -> Tableaux:
    groups: dict[tuple[int, str], list[int]] = defaultdict(list)
    for i, (tableau, label) in enumerate(
        zip(grammar.input_of.tolist(), grammar.outputs, strict=True)
    ):
        groups[tableau, label.partition(_ARROW)[0]].append(i)
    order = [i for members in groups.values() for i in members]
    return replace(
        grammar,
        output_starts=offsets(np.bincount([tableau for tableau, _ in groups])),
        outputs=[overt for _, overt in groups],
        counts=np.zeros(len(groups)),
        candidate_starts=offsets(np.array(list(map(len, groups.values())))),
        parses=[grammar.outputs[i].rpartition(_ARROW)[2] for i in order],
        violations=grammar.violations[order],
    )


def praat_files(
    data: Tableaux, model: WeightedConstraints | None, weights: Floats | None
) -> dict[str, str]:
    """Return the text of the grammar and of its distribution, by their files' extensions."""
    bad = (data.violations % 1 != 0) | (np.abs(data.violations) > 32_767)
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f'{data.name}: "{data.outputs[data.output_of[row]]}" has '
            f"{data.violations[row, column]:g} "
            f"violations of {data.constraints[column]}, and Praat takes only whole numbers up to "
            "32,767.\nRescale that constraint."
        )
    inputs = _distinct(data.inputs, [0] * len(data.inputs))
    outputs = _distinct(data.outputs, data.input_of.tolist())
    labels = [outputs[output] for output in data.output_of]
    if data.parses:
        labels = [label + _ARROW + parse for label, parse in zip(labels, data.parses, strict=True)]
    default = np.full(len(data.constraints), 100.0) if data.rankings is None else data.rankings
    strategy = STRATEGIES[model.framework if model else "stochastic-ot"]
    if model and model.framework == "noisy-hg" and model.negative:
        strategy = STRATEGIES["hg"]

    lines = [*_heading("OTGrammar 2"), f"<{strategy}>", "0 ! leak", f"{len(default)} constraints"]
    values = (default if weights is None else weights).tolist()
    for i, (name, value) in enumerate(zip(data.constraints, values, strict=True), 1):
        lines.append(f"constraint [{i}]: {_quoted(name)} {value!r} {value!r} 1")
    lines += ["", "0 fixed rankings", "", f"{len(inputs)} tableaus"]
    rows = data.violations.astype(np.int64).tolist()
    for i, (start, end) in enumerate(
        zip(data.starts[:-1].tolist(), data.starts[1:].tolist(), strict=True)
    ):
        lines.append(f"input [{i + 1}]: {_quoted(inputs[i])} {end - start}")
        lines += [
            f"   candidate [{j - start + 1}]: {_quoted(labels[j])} {' '.join(map(str, rows[j]))}"
            for j in range(start, end)
        ]
    files = {".OTGrammar": lines}
    seen = np.flatnonzero(data.counts).tolist()
    counts = data.counts.tolist()
    if seen and data.parses and len(set(outputs)) == len(outputs):
        # Praat learns hidden structure from overt forms alone.
        rows_ = [f"{_quoted(outputs[i])} {counts[i]!r}" for i in seen]
        files[".Distributions"] = [
            *_heading("Distributions"),
            '1 "frequency"',
            str(len(seen)),
            *rows_,
        ]
    elif seen:
        rows_ = [
            f"{_quoted(inputs[data.input_of[i]])} {_quoted(outputs[i])} {counts[i]!r}" for i in seen
        ]
        files[".PairDistribution"] = [*_heading("PairDistribution"), str(len(seen)), *rows_]
    return {suffix: "\n".join(text) + "\n" for suffix, text in files.items()}


def _distinct(labels: list[str], groups: list[int]) -> list[str]:
    """Praat joins its files by label, so a label that repeats within a group gets a number."""
    taken, numbered = set(), []
    for group, label in zip(groups, labels, strict=True):
        name, copy = label, 1
        while (group, name) in taken:
            copy += 1
            name = f"{label} ({copy})"
        taken.add((group, name))
        numbered.append(name)
    if numbered != labels:
        warn("Praat needs distinct labels, so repeated ones are numbered: (2), (3) and so on.")
    return numbered


def _heading(kind: str) -> list[str]:
    return ['File type = "ooTextFile"', f'Object class = "{kind}"', ""]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
