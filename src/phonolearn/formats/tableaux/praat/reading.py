"""Reading Praat's text files, which are streams of tokens and not lines: `read_praat`.

Other programs write them more loosely than Praat allows. What can mean only one thing is read.
"""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NoReturn

import numpy as np

from phonolearn.arrays import offsets
from phonolearn.data.tableaux import PraatSettings, Tableaux
from phonolearn.errors import InputError, suggest
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile, File, name_of
from phonolearn.formats.tableaux.praat.hidden import ARROW, Datum, with_parses, without_numbers
from phonolearn.formats.tableaux.praat.names import decoded
from phonolearn.formats.tableaux.rows import check_names

_STRATEGIES = (
    "OptimalityTheory",
    "HarmonicGrammar",
    "LinearOT",
    "ExponentialHG",
    "MaximumEntropy",
    "PositiveHG",
    "ExponentialMaximumEntropy",
)
_FILE_TYPE = re.compile(r'\s*(?:File type\s*=\s*)?(?:"ooTextFile[^"\r\n]*"?|ooTextFile\b)')
_BARE_CLASS = re.compile(r"\s*(?:Object class\s*=\s*)?([A-Za-z]+(?: \d)?)[ \t]*[\r\n]")
_TOKEN = re.compile(r'"(?:[^"]|"")*+"?|![^\r\n]*|<[^>\s]*>|\S+')
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)(?:/(0*[1-9]\d*\.?\d*)|(%))?")
_COMPANIONS = {
    ".otgrammar": (".PairDistribution", ".Distributions"),
    ".pairdistribution": (".OTGrammar",),
    ".distributions": (".OTGrammar",),
}


def is_praat(text: str) -> bool:
    return bool(_FILE_TYPE.match(text))


@dataclass
class _Objects:
    grammars: list[Tableaux] = field(default_factory=list)
    data: list[list[Datum]] = field(default_factory=list)
    source: "_Tokens | None" = None


def read_praat(reader: Reader, path: AnyFile, text: str, pairs: AnyFile | None) -> Tableaux:
    """Frequencies come from `pairs`, from the same Collection, or from a file of the same name."""
    objects = _Objects()
    _Tokens(reader, name_of(path), text).read(objects)
    if pairs is not None:
        objects.data = []
    if other := pairs or companion(path):
        _Tokens(reader, name_of(other), reader.text(other)).read(objects)
        reader.reading.layouts[-1] += f" With it goes {name_of(other)}."
    if len(objects.grammars) != 1 or len(objects.data) > 1:
        raise InputError(
            f"{path}: there must be one OTGrammar, and at most one distribution.\nName the "
            "OTGrammar as the tableaux, and the distribution with --pairs."
        )
    grammar = objects.grammars[0]
    return _joined(grammar, objects.data[0], objects.source) if objects.source else grammar


def companion(file: AnyFile) -> Path | None:
    """Return the file beside this one that has its data, or its grammar."""
    if isinstance(file, File):
        return None
    suffixes = _COMPANIONS.get(Path(file).suffix.lower(), ())
    return next(filter(os.path.isfile, map(Path(file).with_suffix, suffixes)), None)


class _Tokens:
    def __init__(self, reader: Reader, name: str, text: str) -> None:
        self.reader = reader
        header = _FILE_TYPE.match(text)
        if not header:
            raise InputError(f"{name} is not a Praat text file.\nIn Praat, use Save as text file.")
        self.name, self._text = name, text
        self._bare_class = _BARE_CLASS.match(text, header.end())
        words = _TOKEN.finditer(text, (self._bare_class or header).end())
        # Praat skips any word that does not begin as a string, a choice or a number does.
        self._tokens = [header, *(m for m in words if re.match(r'["<\d+-]|\.\d', m[0]))]
        self._next = 1

    def place(self, token: int) -> str:
        at = self._tokens[min(token, len(self._tokens) - 1)].start()
        lines = re.split("\r\n?|\n", self._text[:at])
        return f"{self.name}, row {len(lines)}, column {len(lines[-1]) + 1}"

    def fail(self, problem: str, token: int | None = None) -> NoReturn:
        raise InputError(f"{self.place(self._next if token is None else token)}: {problem}")

    def _peek(self, ahead: int = 0) -> str:
        at = self._next + ahead
        return self._tokens[at][0] if at < len(self._tokens) else ""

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
        kind = self._bare_class[1] if self._bare_class else self.string("the class")
        size = self.count("objects") if kind == "Collection" else 1
        for _ in range(size):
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

    def _strategy(self) -> str:
        names = {f"<{name.lower()}>": name for name in _STRATEGIES}
        if self._peek().lower() not in names:
            self._expected("a strategy such as <OptimalityTheory>")
        self._next += 1
        return names[self._peek(-1).lower()]

    def _constraints(self, version: int) -> tuple[PraatSettings, list[float]]:
        """Return all that stands before the tableaux, with the ranking values apart."""
        if not version and self._peek().startswith("<"):
            # Only version 2 has a leak between the strategy and the number of constraints.
            version = 1 if self._peek(2).startswith('"') else 2
        strategy = self._strategy() if version else _STRATEGIES[0]
        leak = self.number("the leak") if version > 1 else 0.0
        declared = self.count("constraints", least=1)
        names: list[str] = []
        rankings, plasticities = [], []
        while len(names) < declared or self._peek().startswith('"'):
            names.append(self.string("a constraint's name"))
            rankings.append(self.number("a ranking value"))
            self.number("a disharmony")
            plasticities.append(self.number("a plasticity") if version > 1 else 1.0)
        check_names(names, [f"{self.name}, constraint {i + 1}" for i in range(len(names))])
        if len(names) > declared:
            self.reader.note(
                f"{self.name} declares {declared} constraints, but lists {len(names)}. All count."
            )
        fixed = [
            (self._constraint_number(len(names)), self._constraint_number(len(names)))
            for _ in range(self.count("fixed rankings"))
        ]
        if fixed or leak or set(plasticities) != {1}:
            self.reader.note(
                f"{self.name}: fixed rankings, leak and constraints' plasticities are not used "
                "in learning. Only a Praat grammar keeps them."
            )
        return PraatSettings(names, plasticities, strategy, leak, fixed), rankings

    def _constraint_number(self, size: int) -> int:
        number = self.count("a constraint", least=1)
        if number > size:
            self.fail(
                f"a fixed ranking names constraint {number}.\nUse a number from 1 to {size}.",
                self._next - 1,
            )
        return number

    def _grammar(self, version: int) -> Tableaux:
        settings, rankings = self._constraints(version)
        names = list(map(decoded, settings.names))
        if len(set(names)) < len(names) or not all(names):
            names = settings.names

        inputs, sizes, outputs, rows = [], [], [], []
        for _ in range(self.count("tableaux", least=1)):
            inputs.append(self.string("an input"))
            sizes.append(self.count("candidates", least=1))
            for _ in range(sizes[-1]):
                outputs.append(self._candidate())
                rows.append(self._violations(outputs[-1], len(names)))
        violations = np.array(rows)
        if not (np.abs(violations) <= 1e12).all():
            raise InputError(f"{self.name}: a violation is too large.\nUse numbers up to 10¹².")
        if (violations % 1).any():
            self.reader.note(
                f"{self.name}: violations with fractions are kept, but Praat would drop "
                "the fractions."
            )
        layout = (
            offsets(np.array(sizes)),
            outputs,
            np.zeros(len(outputs)),
            np.arange(len(outputs) + 1),
        )
        # The names as written serve as short names, so either kind can be given.
        labels = (self.name, names, settings.names, inputs)
        return Tableaux(*labels, *layout, None, violations, np.array(rankings), settings)

    def _candidate(self) -> str:
        label = self.string("a candidate")
        if self._peek().startswith('"') and self._on_same_line():
            return label + ARROW + self.string("a parse")
        return label

    def _on_same_line(self) -> bool:
        """Whether there is a next token, on the line where the last one ended."""
        if not self._peek():
            return False
        last, following = self._tokens[self._next - 1 : self._next + 1]
        return not re.search("[\r\n]", self._text[last.end() : following.start()])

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

    def _pairs(self) -> list[Datum]:
        pairs, has_extras = [], False
        for _ in range(self.count("pairs")):
            given, output = self.string("an input"), self.string("an output")
            pairs.append(Datum(given, output, self.number("a weight"), self._next - 2))
            # Jarosz's files go on with the word's morphemes; Praat's, only with another string.
            if self._on_same_line() and (self._bare_class or not self._peek().startswith('"')):
                has_extras = True
                while self._on_same_line():
                    self._next += 1
        if has_extras:
            self.reader.note(
                f"{self.name}: column 3 is the frequency, and the columns after it are not used."
            )
        return pairs

    def _overt_forms(self) -> list[Datum]:
        if self.count("columns") != 1:
            self.fail(
                "there are several distributions.\nIn Praat, extract one column.", self._next - 1
            )
        self.string("a column's label")
        return [
            Datum(None, self.string("an overt form"), self.number("a weight"), self._next - 2)
            for _ in range(self.count("rows"))
        ]


def _joined(grammar: Tableaux, data: list[Datum], source: _Tokens) -> Tableaux:
    grammar = with_parses(source.reader, grammar, data)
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
            hint = "" if found else suggest(output, set(grammar.outputs) - {output})
            source.fail(
                f"{grammar.name} has {problem} {pair}.{hint}\nMake the two files agree.", token
            )
        counts[found[:1]] += weight
    return without_numbers(replace(grammar, counts=counts))
