"""Grammar files: `read_grammar` gives a `GrammarFile`, which `build` applies to an inventory."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import msgspec
import numpy as np

from phonolearn.engine.gen import GenRules, parse_change, parse_insertion
from phonolearn.engine.grammar import MAX_CONSTRAINTS, Grammar
from phonolearn.engine.pairs import parse_coalescence, parse_metathesis
from phonolearn.errors import InputError, TooLargeError, located, suggest
from phonolearn.formats.grammar_sections import (
    DEFAULT_PRIORS,
    classes_of,
    family_of,
    lines_of,
    named_lines,
    prior_of,
    weights_of,
)
from phonolearn.formats.grammar_specs import (
    KEYS,
    ForbiddenSpec,
    GenSpec,
    GrammarSpec,
    Lines,
    StratumSpec,
)
from phonolearn.formats.grammar_specs import LexiconSpec as LexiconSpec
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile, is_file, name_of
from phonolearn.models.prior import Prior
from phonolearn.models.strata import Stratum
from phonolearn.notation.affixes import parse_affix
from phonolearn.notation.classes import members
from phonolearn.notation.parser import NotationError, Parser
from phonolearn.notation.processes import Process, ProcessParser
from phonolearn.notation.rankings import Ranking, parse_ranking
from phonolearn.notation.tree import Constraint, Markedness, Segment
from phonolearn.phonology.attachment import Attachment
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.spelling import Spelling

MAX_RULES = 60
MAX_STRATA = 60

T = TypeVar("T")
GrammarSource = AnyFile | Sequence[str] | Mapping[str, Any]


@dataclass(frozen=True)
class GrammarFile:
    spec: GrammarSpec
    name: str = "the grammar"
    text: str = ""

    @property
    def segments(self) -> list[str]:
        return " ".join(lines_of(self.spec.segments)).replace(",", " ").split()

    def symbols(self, spelling: Spelling) -> list[str]:
        """Return the segments that the grammar adds to the data's: those listed, and GEN's."""
        for symbol in self.segments:
            if spelling.identify(symbol) is None:
                raise InputError(
                    f'{self.place(symbol)}: "{symbol}" is not a segment.\nPut spaces between '
                    "segments, or give its features in a chart passed with --features."
                )
        named: list[str] = []
        for part in self.parts:
            part._gen(spelling, named)
            part._processes(part.spec.processes, spelling, named)
        return self.segments + named

    def stressing(self, spelling: Spelling) -> Grammar | None:
        """Return any stratum that assigns stress, since the inventory must allow for that."""
        grammars = (part._built(spelling, math.inf)[0] for part in self.parts)
        return next((one for one in grammars if one.assigns_stress), None)

    @property
    def parts(self) -> list["GrammarFile"]:
        """Each stratum, as a grammar of its own. The file's syllables and priors hold in all."""
        spec = self.spec
        if not spec.strata:
            return [self]
        shares = any((one.ranking or one.weights) and not one.constraints for one in spec.strata)
        common = spec.constraints or spec.inviolable or spec.gen != GenSpec()
        if spec.processes or spec.ranking or spec.weights or (common and not shares):
            raise InputError(
                f"{self.name} has [[strata]], and also constraints, processes, a ranking, weights "
                "or [gen] outside them.\nMove those into a stratum; there, write [strata.gen] for "
                "[gen], and [strata.weights] for [weights]."
            )
        if len(spec.strata) > MAX_STRATA:
            raise TooLargeError(f"{self.name} has over {MAX_STRATA} strata, which is the limit.")
        if stray := sorted(spec.priors.keys() - DEFAULT_PRIORS.keys()):
            raise InputError(
                f'{self.place(stray[0], last=True)}: the prior for "{stray[0]}" is in no stratum.'
                "\nPut it under [strata.priors], after that stratum's constraints."
            )
        for number, one in enumerate(spec.strata, 1):
            if not (one.constraints or one.processes or one.ranking or one.weights):
                raise InputError(
                    f"{self.name}: stratum {number} has no constraints and no processes.\n"
                    "List some, or remove its [[strata]] line."
                )
        return [replace(self, spec=_stratum_spec(spec, one)) for one in spec.strata]

    @property
    def stratified(self) -> bool:
        """Whether it has strata or processes, which only `lexicon` and `tableau` can use."""
        return bool(self.spec.strata or self.spec.processes)

    @property
    def only_forbids(self) -> bool:
        """Or only gives some affixes: either way, everything else is left to be found."""
        spec = self.spec
        return bool(spec.forbidden != ForbiddenSpec() or spec.lexicon.affixes) and not (
            self.stratified or spec.constraints or spec.lexicon.exceptions
        )

    def processes(self, inventory: Inventory) -> tuple[Process, ...]:
        """Return those of all the strata, in order."""
        own = (part._processes(part.spec.processes, inventory, []) for part in self.parts)
        return sum(own, ())

    def forbidden_processes(self, inventory: Inventory) -> tuple[Process, ...]:
        return self._processes(self.spec.forbidden.processes, inventory, [])

    def forbidden_constraints(self, inventory: Inventory) -> tuple[Constraint, ...]:
        lines = named_lines(self.spec.forbidden.constraints)
        return tuple(self._parse(text, inventory, Parser.constraint, []) for _, text in lines)

    def strata(self, inventory: Inventory, most: float = MAX_CONSTRAINTS) -> tuple[Stratum, ...]:
        """Return the strata, with weights of 0. A file with no [[strata]] is one."""
        found = []
        for part in self.parts:
            grammar, prior = part._built(inventory, most)
            weights = np.zeros(len(grammar.constraints))
            found.append(Stratum(grammar, prior, weights, part.processes(inventory)))
        return tuple(found)

    def build(self, inventory: Inventory, most: float = MAX_CONSTRAINTS) -> tuple[Grammar, Prior]:
        """Return a grammar of one stratum, without any processes."""
        if len(self.parts) > 1:
            raise InputError(
                f"{self.name} has {len(self.parts)} strata, and only one can be used here.\n"
                "List the constraints without [[strata]]."
            )
        return self.parts[0]._built(inventory, most)

    def _built(self, inventory: Spelling | Inventory, most: float) -> tuple[Grammar, Prior]:
        spec, place = self.spec, partial(self.place, last=True)
        lines = named_lines(spec.constraints)
        if not lines:
            lines = [(name, name) for name in self._ranking(None).names or spec.weights or ()]
        if len(lines) > most:
            raise TooLargeError(
                f"{self.name} has {len(lines):,} constraints; the limit is {MAX_CONSTRAINTS}."
            )
        constraints: dict[str, Constraint] = {}
        spelling = inventory.spelling if isinstance(inventory, Inventory) else inventory
        classes = classes_of(spec, spelling, place)
        phrase = partial(Parser.constraint, defined=constraints, classes=classes)
        for name, notation in lines:
            if name in constraints:
                raise InputError(
                    f'{self.place(name, last=True)}: two constraints are named "{name}".\n'
                    "Remove or rename one."
                )
            constraints[name] = self._parse(notation, inventory, phrase, [])
        inviolable = {}
        for name, notation in named_lines(spec.inviolable):
            own = constraints.get(name) if name == notation else None
            tree = inviolable[name] = own or self._parse(notation, inventory, phrase, [])
            if isinstance(tree, Markedness) and tree.rewards:
                raise InputError(
                    f'{self.place(notation)}: "{name}" rewards, and so cannot be inviolable.\n'
                    "Write what is forbidden, with *."
                )
        onsets = self._rules(self.spec.onsets, inventory, _parse_sequence, [])
        grammar = Grammar(
            constraints,
            self._gen(inventory, []),
            onsets,
            heavy=self._rules(spec.heavy, inventory, _parse_sequence, []),
            inviolable=inviolable,
            ranking=self._ranking(list(constraints)),
            weights=weights_of(spec, list(constraints), place),
        )
        if spec.gen.feet is False and grammar.has_feet:
            raise InputError(
                f"{place('feet')}: GEN is to build no feet, but some constraints are about feet.\n"
                "Remove this line, or those constraints."
            )
        if isinstance(inventory, Inventory):
            self._check_rhymes(grammar, inventory)
        return grammar, self._prior(constraints)

    def _check_rhymes(self, grammar: Grammar, inventory: Inventory) -> None:
        for line, rhyme in zip(lines_of(self.spec.heavy or ""), grammar.heavy or (), strict=True):
            first = members(rhyme[0], inventory)
            if first.any() and not (first & inventory.plus("syllabic")).any():
                raise InputError(
                    f'{self.place(line)}: the heavy rhyme "{line}" does not begin with a vowel.\n'
                    'To make codas count, write heavy = ["Vː", "VC"].'
                )

    def own_priors(self, grammar: Grammar) -> dict[str, tuple[float, float]]:
        """Return the mean and variance of each constraint that the file gives a prior."""
        prior, trees = self._prior(grammar.constraints), grammar.constraints.items()
        return {
            name: (mean, variance)
            for (name, tree), mean, variance in zip(trees, prior.mean, prior.variance, strict=True)
            if {name, family_of(tree)} & self.spec.priors.keys()
        }

    def affixes(self, labels: Sequence[str], inventory: Inventory) -> dict[int, list[Form]]:
        """Return the forms to try first. Those of other labels or other segments are no help."""
        forms = {label: form for label, (_, form) in self.written_affixes(inventory).items()}
        return {
            m: [form] for m, label in enumerate(labels) if (form := forms.get(label)) is not None
        }

    def written_affixes(
        self, inventory: Inventory
    ) -> dict[str, tuple[Attachment | None, Form | None]]:
        found: dict[str, tuple[Attachment | None, Form | None]] = {}
        for label, text in self.spec.lexicon.affixes.items():
            with located(self.place(text)):
                attachment, segments = parse_affix(text)
            found[label] = attachment, inventory.form_of(segments) if segments else ()
        return found

    def place(self, text: str, *, last: bool = False) -> str:
        at = self._find(text, last=last)
        return self.name if at < 0 else f"{self.name}, line {self.text.count(chr(10), 0, at) + 1}"

    def _find(self, text: str, *, last: bool = False) -> int:
        """Return where a string or key stands whole, outside comments; or -1."""
        whole = rf"(?m)^(?![ \t]*#).*?(?<![^\s\"'=,{{\[])({re.escape(text)})(?![^\s\"'=,\]])"
        found = [match.start(1) for match in re.finditer(whole, self.text)]
        return found[-1 if last else 0] if found else -1

    def _ranking(self, names: list[str] | None) -> Ranking:
        with located(self.place("ranking")):
            return parse_ranking(lines_of(self.spec.ranking), names)

    def _gen(self, known: Spelling | Inventory, named: list[str]) -> GenRules:
        gen = self.spec.gen
        return GenRules(
            self._rules(gen.delete, known, Parser.one_class, named),
            self._rules(gen.change, known, parse_change, named),
            self._rules(gen.insert, known, parse_insertion, named),
            gen.max_insertions,
            gen.stress,
            gen.feet,
            self._rules(gen.metathesize, known, parse_metathesis, named),
            self._rules(gen.coalesce, known, parse_coalescence, named),
        )

    def _processes(
        self, given: Lines, known: Spelling | Inventory, named: list[str]
    ) -> tuple[Process, ...]:
        if len(lines := lines_of(given)) > MAX_RULES:
            raise TooLargeError(f"{self.place(lines[MAX_RULES])}: over {MAX_RULES} processes.")
        found = []
        for line in lines:
            with self._pointing(line):
                parser = ProcessParser(line, known)
                found.append(parser.process())
                parser.finish()
            named += parser.symbols
        return tuple(found)

    def _rules(
        self,
        given: Lines | None,
        known: Spelling | Inventory,
        phrase: Callable[[Parser], T],
        named: list[str],
    ) -> tuple[T, ...] | None:
        if given is None:
            return None
        if len(lines := lines_of(given)) > MAX_RULES:
            raise TooLargeError(
                f"{self.place(lines[MAX_RULES])}: a list may have {MAX_RULES} rules at most.\n"
                "Merge some of them, with classes such as [+high] or {p,t,k}."
            )
        return tuple(self._parse(line, known, phrase, named) for line in lines)

    def _parse(
        self,
        text: str,
        known: Spelling | Inventory,
        phrase: Callable[[Parser], T],
        named: list[str],
    ) -> T:
        with self._pointing(text):
            parser = Parser(text, known)
            result = phrase(parser)
            parser.finish()
        named += parser.symbols
        return result

    @contextmanager
    def _pointing(self, text: str) -> Iterator[None]:
        """Restate an error in a piece of notation as one in its line of the file."""
        try:
            yield
        except InputError as error:
            at = self._find(text)
            if isinstance(error, NotationError) and at >= 0:
                start = self.text.rfind("\n", 0, at) + 1
                line = self.text[start:].partition("\n")[0].replace("\t", " ")
                error = NotationError(line, at - start + error.index, error.problem)
            joint = ", " if isinstance(error, NotationError) else ": "
            raise InputError(f"{self.place(text)}{joint}{error}") from None

    def _prior(self, constraints: dict[str, Constraint]) -> Prior:
        return prior_of(self.spec, constraints, partial(self.place, last=True))


def _stratum_spec(spec: GrammarSpec, one: StratumSpec) -> GrammarSpec:
    """A stratum that ranks or weights constraints, and lists none, takes the file's."""
    shared = spec if (one.ranking or one.weights) and not one.constraints else one
    return GrammarSpec(
        one.constraints or shared.constraints,
        onsets=spec.onsets,
        gen=shared.gen if one.gen == GenSpec() else one.gen,
        priors=spec.priors | one.priors,
        processes=one.processes,
        inviolable=one.inviolable or shared.inviolable,
        ranking=one.ranking,
        weights=one.weights,
        classes=spec.classes,
        heavy=spec.heavy,
    )


def read_grammar(reader: Reader, source: GrammarSource, name: str = "the grammar") -> GrammarFile:
    """Read a TOML file, a dict with the same keys, or a list of constraints."""
    text = ""
    if is_file(source):
        name, (text, data) = name_of(source), reader.toml(source)
        reader.reading.aids += reader.reading.names[-1:]
    else:
        data = dict(source) if isinstance(source, Mapping) else {"constraints": list(source)}
    try:
        spec = msgspec.convert(data, GrammarSpec)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at ")
        if unknown := re.search("unknown field `(.*)`", problem):
            key, hint = unknown[1], suggest(unknown[1], KEYS)
            if key in KEYS:
                hint = " It is under the wrong [heading]; the lists belong above the first one."
            problem = f'"{key}" is not a setting here.{hint}'
        else:
            key = re.findall(r"\w+", "grammar" + path)[-1]
            problem = f'"{key}" has a value that cannot be used. {problem.replace("`", "")}.'
        place = GrammarFile(GrammarSpec(""), name, text).place(key)
        raise InputError(f"{place}: {problem}") from None
    if data.keys().isdisjoint(
        ("constraints", "processes", "strata", "forbidden", "ranking", "weights")
    ) and not (spec.lexicon.affixes or spec.lexicon.exceptions):
        raise InputError(f'{name}: no constraints. Put constraints = ["…"] above any [heading].')
    return GrammarFile(spec, name, text)


def _parse_sequence(parser: Parser) -> tuple[Segment, ...]:
    segments = [parser.one_class()]
    while segment := parser.segment():
        segments.append(segment)
    return tuple(segments)
