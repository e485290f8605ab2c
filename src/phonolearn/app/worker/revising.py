"""What a user says of a result, as a change to its recipe: `revise`.

Every change is one that the command line could make too, by an option or in a file.
"""

from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import msgspec
import tomlkit

from phonolearn.app.worker.calls import JobCall
from phonolearn.app.worker.reading import look
from phonolearn.errors import InputError
from phonolearn.formats.charts import read_chart
from phonolearn.formats.grammar_sections import lines_of, named_lines
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.items import read_forms, read_glossed
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.paradigms import read_listed
from phonolearn.formats.sources import File
from phonolearn.formats.transcriptions import spelling_of
from phonolearn.notation.processes import ProcessParser
from phonolearn.notation.rankings import Ranking, parse_ranking
from phonolearn.notation.tree import Feature
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.spelling import Spelling

Section = MutableMapping[str, Any]


def revise(
    call: JobCall, kind: str, name: str, old: str, new: str, learned: bytes | None
) -> dict[str, Any]:
    """Return the recipe in which the `kind` of thing called `name` is `new`, and no longer `old`.

    With nothing `new` it is rejected, and with no `name` it is added. `learned` is the grammar that
    the result would save.
    """
    draft = _Revision(call, msgspec.to_builtins(call.recipe), name, old, new.strip(), learned)
    steps: dict[str, Callable[[], str]] = {
        "morpheme": draft.morpheme,
        "word": draft.word,
        "process": draft.process,
        "constraint": draft.constraint,
        "ranking": draft.ranking,
    }
    return {"step": steps[kind](), "recipe": draft.recipe}


@dataclass
class _Revision:
    """Each kind of change returns what it has done, in words."""

    call: JobCall
    recipe: dict[str, Any]
    name: str
    old: str
    new: str
    learned: bytes | None

    @property
    def _is_searching(self) -> bool:
        """Whether the job will learn a grammar, or add to the one that it has."""
        call = self.call
        if "complete" not in call.offered:
            return "grammar" not in call.values
        grammar = call.values.get("grammar")
        return bool(
            not grammar
            or call.values.get("complete")
            or read_grammar(call.reader(), grammar).only_forbids
        )

    def morpheme(self) -> str:
        rows = []
        for file in self.call.files("underlying"):
            cells = read_listed(self.call.reader(), file).cells
            rows = list(zip(cells[Role.MORPHEMES], cells[Role.UNDERLYING], strict=True))
        form = self.new.strip("/")
        rows = [row for row in rows if row[0].strip("-=") != self.name]
        rows += [(self.name, form)] if form else []
        if rows:
            text = "".join(f"{a}\t{b}\n" for a, b in [("morpheme", "underlying"), *rows])
            self._attach("underlying", ".tsv", text)
        else:
            self.recipe["files"].pop("underlying", None)
        return f"Fix {self.name} as /{form}/" if form else f"Leave {self.name} to be learned"

    def word(self) -> str:
        self._list("exception", add=self.name)
        return f"Mark {self.name} as an exception"

    def process(self) -> str:
        given = self.call.values.get("process", [])
        if self.new and not _alike(self.new, self.old):
            self._parsed(self.new)
        own = next((one for one in given if self._is_old_process(one)), None)
        grammar = self._grammar()
        if own:
            self.recipe["options"]["process"] = _swapped(given, own, self.new)
        elif grammar is not None and self._replace_line(grammar, "processes"):
            self._attach("grammar", ".toml", tomlkit.dumps(grammar))
        elif "process" in self.call.offered and self._is_searching:
            self._list("process", add=self.new)
            self._list("forbid", remove=self.new)
        else:
            self._adopt("processes")
        if self.old and not self._is_old_process(self.new) and self._may_forbid():
            self._list("forbid", add=self.old)
        return self._said("process")

    def _is_old_process(self, text: str) -> bool:
        """A result words a process in its own way, which need not be the user's."""
        with suppress(InputError):
            return _alike(text, self.old) or self._parsed(text) == self._parsed(self.old)
        return False

    def _parsed(self, text: str) -> object:
        parser = ProcessParser(text, self._spelling)
        process = parser.process()
        parser.finish()
        return _standard(process)

    @cached_property
    def _spelling(self) -> Spelling:
        reader, file = self.call.reader(), self.call.values.get(self.call.main or "", [])
        chart = read_chart(reader, self.call.values.get("features"))
        read = read_glossed if self.call.main == "words" else read_forms
        return spelling_of(reader, [read(reader, file, chart)], chart, [])[0]

    def constraint(self) -> str:
        grammar = self._grammar()
        if "grammar" not in self.call.offered:
            self._list("forbid", add=self.old or self.name)
            return self._said("constraint")
        if self._skip_column():
            return f"Leave out the constraint {self.name}"
        if grammar is not None and self.name and self._replace_line(grammar, "constraints"):
            self._attach("grammar", ".toml", tomlkit.dumps(grammar))
        elif self.name and not self._may_forbid():
            self._adopt("constraints")
        elif self.new:
            if "complete" in self.call.offered and self._is_searching:
                self.recipe["options"]["complete"] = True
            self._add(tomlkit.document() if grammar is None else grammar)
        if self.name and not _alike(self.new, self.old) and self._may_forbid():
            self._list("forbid", add=self.old or self.name)
        return self._said("constraint")

    def ranking(self) -> str:
        """Its name is the number of a stratum, from 0."""
        grammar = self._document(self.call.values["grammar"])
        part = (grammar.get("strata") or [grammar])[int(self.name)]
        part["ranking"] = self.new
        self._attach("grammar", ".toml", tomlkit.dumps(grammar))
        return f"Rerank stratum {int(self.name) + 1}"

    def _said(self, noun: str) -> str:
        if not self.name:
            return f"Add the {noun} {self.new}"
        if not self.new:
            return f"Reject the {noun} {self.name}"
        if _alike(self.new, self.old):
            return f"Keep the {noun} {self.name}"
        return f"Change {self.name} to {self.new}"

    def _may_forbid(self) -> bool:
        return "forbid" in self.call.offered and self._is_searching

    def _skip_column(self) -> bool:
        """In listed tableaux a constraint is a column."""
        if "grammar" in self.call.values or not self.name:
            return False
        seen = look(self.call)
        for layout in filter(None, map(seen.layout_of, self.call.files(self.call.main))):
            for column in layout.having(Role.CONSTRAINT):
                if column.heading == self.name and not self.new:
                    self._list("roles", add=f"{column.index + 1}=skip")
                    return True
        if "complete" not in self.call.offered and not self.learned:
            raise InputError("This constraint is a part of the data.\nChange it there.")
        return False

    def _adopt(self, key: str) -> None:
        """Where a learner cannot be told what to avoid, its grammar becomes the user's own."""
        grammar = self._document(File("grammar.toml", self.learned or b""))
        if not self._replace_line(grammar, key):
            raise InputError(f"{self.name} is not in the grammar as it now stands.\nRun it again.")
        self.recipe["options"].pop("complete", None)
        self._attach("grammar", ".toml", tomlkit.dumps(grammar))

    def _add(self, grammar: Section) -> None:
        [(name, notation)] = named_lines([self.new])
        parts = [part for part in _parts(grammar) if _listed(part)] or [grammar]
        part = parts[-1]
        if name in dict(named_lines(part.setdefault("constraints", []))):
            raise InputError(f"The grammar has {name} already.")
        if isinstance(part["constraints"], dict):
            part["constraints"][name] = notation
        else:
            _as_list(part, "constraints").append(self.new)
        if "weights" in part:
            part["weights"][name] = 0
        self._attach("grammar", ".toml", tomlkit.dumps(grammar))

    def _replace_line(self, grammar: Section, key: str) -> bool:
        """Replace or remove the process or constraint wherever it stands. Returns if it does."""
        found = False
        for part in _parts(grammar):
            if not (_listed(part) if key == "constraints" else part.get(key)):
                continue
            if isinstance(part[key], dict):
                part[key] = [f"{name} = {own}" for name, own in part.pop(key).items()]
            lines = _as_list(part, key)
            for index, line in reversed([*enumerate(map(str, lines))]):
                [(name, notation)] = named_lines([line]) if key == "constraints" else [(line, line)]
                is_old = key == "processes" and self._is_old_process(line)
                if is_old or name == self.name or _alike(notation, self.old):
                    found, text = True, self.new
                    if text and name != notation and "=" not in text:
                        text = f"{name} = {text}"
                    if text:
                        lines[index] = text
                    else:
                        del lines[index]
                    if key == "constraints":
                        self._rename(grammar, part, name, named_lines([text])[0][0] if text else "")
        return found

    def _rename(self, grammar: Section, own: Section, old: str, new: str) -> None:
        """Follow a constraint through rankings, weights and priors. With no `new` name it goes."""
        if old == new:
            return
        sharing = [part for part in _parts(grammar) if own is grammar and "constraints" not in part]
        for part in [own, *sharing]:
            for table in (part.get("weights", {}), part.get("priors", {})):
                if old in table:
                    value = table.pop(old)
                    table.update({new: value} if new else {})
            if part.get("ranking"):
                lines = _renamed(lines_of(part["ranking"]), old, new)
                part["ranking"] = lines[0] if len(lines) == 1 else lines
        options = self.recipe["options"]
        for key in options.keys() & {"ranking", "fixed"}:
            options[key] = _renamed(self.call.values.get(key, []), old, new)

    def _grammar(self) -> Section | None:
        return next(map(self._document, self.call.files("grammar")), None)

    def _document(self, file: File) -> Section:
        """It keeps the user's comments and layout."""
        return tomlkit.parse(self.call.reader().toml(file)[0])

    def _list(self, option: str, *, add: str = "", remove: str = "") -> None:
        items = [one for one in self.recipe["options"].get(option, []) if one not in (add, remove)]
        self.recipe["options"][option] = [*items, add] if add else items

    def _attach(self, option: str, ending: str, text: str) -> None:
        """An edited file has a new name, so that the command cannot mistake it for the first."""
        own = self.call.recipe.files.get(option)
        stem = PurePosixPath(own[0].name).stem.removesuffix("-edited") if own else option
        self.recipe["files"][option] = [{"name": f"{stem}-edited{ending}", "digest": text.encode()}]


def _alike(one: str, other: str) -> bool:
    return bool(one) and "".join(one.split()) == "".join(other.split())


def _standard(part: object) -> object:
    """Return a tree's content, with one name for each feature."""
    if isinstance(part, Feature):
        return standard_name(part.name), part.value
    if is_dataclass(part):
        return type(part), _standard(tuple(vars(part).values()))
    return tuple(map(_standard, part)) if isinstance(part, tuple) else part


def _swapped(items: list[str], old: str, new: str) -> list[str]:
    return [new if item == old else item for item in items if new or item != old]


def _parts(grammar: Section) -> Iterator[Section]:
    yield grammar
    yield from grammar.get("strata", [])


def _listed(part: Section) -> bool:
    """Whether it has constraints. Those that a whole grammar only ranks or weights get listed."""
    if isinstance(part, tomlkit.TOMLDocument) and not part.get("constraints"):
        ranked = parse_ranking(lines_of(part.get("ranking", ""))).names
        if names := ranked or list(part.get("weights", ())):
            part["constraints"] = names
    return bool(part.get("constraints"))


def _as_list(part: Section, key: str) -> Any:
    if isinstance(part[key], str):
        part[key] = lines_of(part[key])
    return part[key]


def _renamed(lines: list[str], old: str, new: str) -> list[str]:
    chains = (
        tuple(filter(None, (tuple(_swapped(list(level), old, new)) for level in chain)))
        for chain in parse_ranking(lines).chains
    )
    return Ranking(tuple(filter(None, chains))).lines
