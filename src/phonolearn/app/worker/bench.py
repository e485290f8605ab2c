"""Answers for someone who is typing or dragging: what a constraint `matches`, and the `board`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import msgspec

from phonolearn.app.worker.calls import JobCall
from phonolearn.app.worker.reading import look
from phonolearn.errors import InputError
from phonolearn.formats.entries import read_entries
from phonolearn.formats.grammar_sections import named_lines
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.layout.mappings import ARROW
from phonolearn.jobs.inspect.command import inspect
from phonolearn.jobs.options import declaration
from phonolearn.jobs.rank.display import ranked_tableaux
from phonolearn.jobs.rank.problem import read_problem
from phonolearn.jobs.tableau.command import tableau
from phonolearn.jobs.tableau.setting import read_strata
from phonolearn.notation.library import entries
from phonolearn.notation.rankings import Ranking
from phonolearn.render.markup import html
from phonolearn.render.text import run_together
from phonolearn.render.verdicts import Domination

MAX_WORDS, MAX_TABLEAUX = 60, 12
_SHAPING = ("onsets", "heavy", "segments", "classes")
"""The parts of a grammar that bear on what any one constraint matches."""

_known: dict[bytes, tuple[list[str], dict[str, Any]]] = {}


def library(call: JobCall) -> list[tuple[str, str]]:
    return list({one.name: one.meaning for one in entries()}.items())


def matches(call: JobCall, text: str, generating: bool = False) -> dict[str, Any]:
    """Return a constraint's meaning, the members of its classes, and the words that violate it."""
    words, grammar = _surroundings(call, generating)
    named = [line for line in grammar["constraints"] if line.partition(" = ")[0] in text]
    [(name, _)] = named_lines([text])
    lines = [line for line in named if line.partition(" = ")[0] != name or "=" not in text]
    if not any(line.partition(" = ")[0] == name for line in lines):
        lines.append(text)
    written: Any = grammar | {"constraints": lines}
    try:
        found = inspect(
            *words,
            data=[["Form"], *([word] for word in words)] if words else None,
            grammar=written,
            progress=call.listener,
            **call.among(["features", "acute", "digits"]),
        )
    except InputError as error:
        return {"error": str(error).removeprefix("the grammar").lstrip(",: ")}
    [own] = [one for one in found.constraints if one.name == name]
    marks = [(one.word, one.violations.get(name, 0)) for one in found.words]
    violating = [(word, count) for word, count in marks if count]
    return own._asdict() | {
        "counted": bool(marks) and name in found.words[0].violations,
        "words": len(marks),
        "violating": len(violating),
        "examples": violating[:MAX_WORDS],
    }


def _surroundings(call: JobCall, generating: bool) -> tuple[list[str], dict[str, Any]]:
    """Return the data's forms and the rest of the grammar, which outlast each keystroke."""
    key = msgspec.json.encode(call.recipe)
    if key not in _known:
        grammar: dict[str, Any] = {"constraints": []}
        try:
            spec = read_grammar(call.reader(), call.values.get("grammar", [])).spec
            grammar = {part: getattr(spec, part) for part in _SHAPING}
            lines = named_lines(spec.constraints)
            grammar["constraints"] = [f"{name} = {own}" for name, own in lines if name != own]
        except InputError:
            pass  # It is being written.
        _known.clear()
        _known[key] = _forms(call, generating), grammar
    return _known[key]


def _forms(call: JobCall, generating: bool) -> list[str]:
    seen = look(call, generating=generating)
    if not (layout := next(filter(None, map(seen.layout_of, call.files(call.main))), None)):
        return []
    found = read_entries(call.reader(), layout)
    bad = {row for row in range(len(found)) if seen.is_bad(found, row)}
    columns = (found.cells.get(role, []) for role in (Role.FORM, Role.INPUT, Role.OUTPUT))
    cells = (cell for own in columns for row, cell in enumerate(own) if row not in bad)
    sides = (side.strip() for cell in cells for side in ARROW.split(cell))
    return list(dict.fromkeys(side for side in sides if side.strip("∅")))


def board(call: JobCall, strata: list[list[str]], level: int = 0) -> dict[str, Any]:
    """Return the tableaux and winners under these strata; or, given none, under the grammar's.

    A grammar with several levels keeps its own rankings, and that of one `level` is returned.
    """
    if not (files := call.files(call.main)):
        raise InputError("There is nothing to evaluate yet.\nGive the data first.")
    reader, features = call.reader(), call.values.get("features")
    levels: list[int] = []
    if grammar := call.values.get("grammar"):
        serial = call.values.get("framework") == "serial"
        settings = read_strata(reader, files[0], grammar, features, [], serial=serial)
        setting = settings[0]
        if settings[1:] or setting.processes:
            levels, strata = [i for i, one in enumerate(settings) if one.grammar.constraints], []
            if not levels:
                raise InputError(f"{grammar} has only processes, and so nothing to rank.")
        level = level if level in levels else min(levels, default=0)
        own = settings[level].grammar
        names = list(own.constraints)
        strata = _fitted(strata or _levels(own.ranking, own.weights, names), names)
        shared = declaration(tableau).options.keys() - {"inputs", "ranking", "framework"}
        given: dict[str, Any] = {"columns": ["all"]} | call.among(shared)
        found = tableau(
            files[0],
            ranking=() if levels else _text(strata),
            framework="serial" if serial else "parallel",
            progress=call.listener,
            **given,
        )
        tableaux = found.tableaux
        words, winners = found.words, [list(map(run_together, own)) for own in found.winners]
        heard = ([form for form, n in one.counts.items() if n] for one in setting.given)
        observed = [[run_together(setting.spell(form)) for form in own] for own in heard]
    else:
        pairs = call.values.get("pairs")
        problem = read_problem(
            reader, files[0], None, None, pairs, (), None, weighted=False, with_outputs=False
        )
        names = list(problem.data.constraints)
        strata = _fitted(strata, names)
        listed = ranked_tableaux(problem, Domination.of_strata(strata), None, ())
        tableaux = [replace(one, columns=names) for one in listed]
        words = [one.word for one in tableaux]
        winners = [[row.form for row in one.candidates if row.wins] for one in tableaux]
        observed = [[row.form for row in one.candidates if row.intended] for one in tableaux]
    return {
        "levels": levels,
        "level": level,
        "strata": strata,
        "ranking": _text(strata),
        "winners": [
            [word, ", ".join(own), ", ".join(heard), _misses(own, heard)]
            for word, own, heard in zip(words, winners, observed, strict=True)
        ],
        "tableaux": [html(one.table(), "h3") for one in tableaux[:MAX_TABLEAUX]],
        "more": max(0, len(tableaux) - MAX_TABLEAUX),
    }


def _misses(winners: list[str], heard: list[str]) -> bool:
    """A winner may show feet and syllables, which an observed output hides."""
    bare = {re.sub(r"[().]", "", form) for form in winners}
    return any(form not in winners and form not in bare for form in heard)


def _text(strata: Iterable[Sequence[str]]) -> str:
    return Ranking((tuple(map(tuple, strata)),)).lines[0]


def _levels(
    ranking: Ranking, weights: dict[str, float] | None, names: list[str]
) -> list[list[str]]:
    """Return strata that keep a grammar's ranking, or else the order of its weights."""
    if ranking:
        above = ranking.dominates(names).sum(axis=0).tolist()
        depth = {name: n for name, n in zip(names, above, strict=True) if name in ranking.names}
    else:
        depth = {name: -weight for name, weight in (weights or {}).items()}
    return [list(own) for _, own in groupby(sorted(depth, key=depth.__getitem__), depth.get)]


def _fitted(strata: list[list[str]], names: list[str]) -> list[list[str]]:
    """Drop the constraints that have gone, and put each new one at the bottom."""
    left = dict.fromkeys(names, True)
    kept = [[name for name in own if left.pop(name, False)] for own in strata]
    return [*filter(None, kept), *([name] for name in left)]
