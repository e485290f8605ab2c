"""A result as the app shows it (`run`), and its files (`export`).

A worker keeps its last few results. An export of any other repeats the run, which gives the same.
"""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from phonolearn.app.documents import Facts
from phonolearn.app.pool import HELD
from phonolearn.app.worker.calls import JobCall
from phonolearn.errors import InputError
from phonolearn.jobs.outputs import Output, Request
from phonolearn.jobs.result import Result
from phonolearn.models.tableaux import TableauModel
from phonolearn.render.blocks import Records
from phonolearn.render.markup import html, tag
from phonolearn.render.text import run_together

MAX_TABLEAUX = 300
_ENDINGS = {"save": [".json"], "save_grammar": [".toml"], "report": [".html"]}
_STEMS = {"save": "model", "save_grammar": "grammar", "export": "tableaux"}
_AT_ONCE = ("save", "save_grammar")
_FORMS = ("form", "output", "underlying")
_NOT_COMPARED = ("curves", "derivations", "files")

_held: dict[str, Result] = {}


def run(call: JobCall, run: str) -> dict[str, Any]:
    result = _made(call, run)
    call.listener.show("setting out the result", None)
    exports = {"json.json": _upload("result.json", _json(result))}
    exports["text.txt"] = _upload("result.txt", result.to_text().encode())
    offers = []
    if written := _written():
        exports["written"] = written
        offers.append(["The converted file", "written", [""]])
    page, notes = result.page(call.command), list(dict.fromkeys(call.listener.notes))
    for output in call.declared.outputs:
        name, endings = output.names[0], _endings(output)
        if name in _AT_ONCE:
            with suppress(InputError):
                if file := _write(call, result, output, endings[0]):
                    exports[name + endings[0]] = file
        if name + endings[0] in exports or (
            name not in _AT_ONCE and (name != "plot" or page.figure)
        ):
            offers.append([output.help, name, endings])

    if "save_grammar.toml" in exports and (mappings := result.mappings()):
        exports["mappings"] = _upload("mappings.tsv", _table(mappings))

    tableaux = list(islice(page.tableaux, MAX_TABLEAUX + 1))
    sections = [own for own in replace(page, tableaux=tableaux[:MAX_TABLEAUX]).sections() if own[1]]
    if len(tableaux) > MAX_TABLEAUX:
        more = tag("p", f"These are the first {MAX_TABLEAUX}. The report has the rest.", "note")
        sections = [(title, own + more * (title == "Tableaux")) for title, own in sections]
    records = result.records()
    shown = {
        "title": page.title,
        "reading": page.reading,
        "notes": notes,
        "sections": sections,
        "command": call.command,
        "python": call.python,
        "offers": offers,
        "subjects": _subjects(records, {n: str(tree) for n, tree in page.constraints.items()}),
        "trying": _trying(call, result, records, exports),
        "onward": _onward(result) if "mappings" in exports else {},
        "strata": getattr(result, "strata", []) if call.recipe.job == "rank" else [],
    }
    return {
        "page": msgspec.json.encode(shown),
        "text": exports["text.txt"]["digest"],
        "facts": msgspec.json.encode(_facts(records)),
        "exports": exports,
    }


def export(call: JobCall, run: str, name: str, expected: str) -> dict[str, Any]:
    """`expected` is the digest of the JSON that the run first gave."""
    if name == "inputs.zip":
        files = {
            one.name: call.contents[one.digest] for o in call.recipe.files.values() for one in o
        }
        return {"file": _upload(name, _zipped(files)), "notes": []}
    known = {o.names[0] + end: (o, end) for o in call.declared.outputs for end in _endings(o)}
    if name not in known:
        raise InputError(f'{call.recipe.job} has no export "{name}".')
    if (result := _held.get(run)) is None:
        result = _made(call, run)
        if hashlib.sha256(_json(result)).hexdigest() != expected:
            del _held[run]
            raise InputError(
                "This result has to be worked out again for the export, and now comes out "
                "differently, as it may after an upgrade.\nRun it again, and export the new result."
            )
    call.listener.notes.clear()
    return {"file": _write(call, result, *known[name]), "notes": call.listener.notes}


def glance(call: JobCall, inputs: list[str] | None = None) -> str:
    """Return what a notebook would show of a short run; or of `tableau` on these other inputs."""
    result = call.result(**_in_place(call, inputs) if inputs else {})
    blocks = [*result.blocks(full=False), *(t.table() for t in result.shown_tableaux(full=False))]
    notes = [*result.reading.notes, *call.listener.notes]
    return "".join(map(html, blocks)) + tag("p", "\n".join(notes), "note")


def _in_place(call: JobCall, inputs: list[str]) -> dict[str, Any]:
    """GEN must still have all the segments of the data, which a few new words would lack."""
    from phonolearn.jobs.tableau.setting import read_strata

    reader, given = call.reader(), call.values
    setting = read_strata(reader, given["inputs"], given["grammar"], given.get("features"), [])[0]
    grammar = reader.toml(given["grammar"])[1] | {"segments": " ".join(setting.inventory.symbols)}
    rows = [["input"], *([one] for one in inputs)]
    return {"inputs": rows, "grammar": grammar, "roles": (), "candidate": ()}


def _made(call: JobCall, run: str) -> Result:
    _held[run] = call.result()
    for old in list(_held)[:-HELD]:
        del _held[old]
    return _held[run]


def _onward(result: Any) -> dict[str, str | bool]:
    """Return options for `tableau`, to read the words as the result did, and show any feet."""
    spelling = result.model.inventory.spelling
    acute = "stress" if spelling.accents_are_stress else "" if spelling.acute_is_stress else "tone"
    digits = {"stress": "stress", "pitch": "tone", "name": "tone"}.get(spelling.digits, "")
    return {"acute": acute, "digits": digits, "feet": getattr(result, "feet", False)}


def _table(mappings: list[tuple[str, str]]) -> bytes:
    rows = [("input", "output"), *(map(run_together, pair) for pair in mappings)]
    return "".join("\t".join(row) + "\n" for row in rows).encode()


def _json(result: Result) -> bytes:
    return json.dumps(result.to_dict(), ensure_ascii=False, allow_nan=False).encode()


def _endings(output: Output) -> list[str]:
    """An output that allows any ending still names the usual ones in its help."""
    named = re.findall(r"(?<= )\.[A-Za-z]+", output.help)
    return list(output.suffixes) or _ENDINGS.get(output.names[0]) or named or [".txt"]


def _write(call: JobCall, result: Result, output: Output, ending: str) -> dict[str, Any] | None:
    path = Path(_STEMS.get(output.names[0], output.names[0]) + ending)
    output.write(result, Request(path, call.listener, call.command))
    return _written(path.stem)


def _written(stem: str = "converted") -> dict[str, Any] | None:
    """Take whatever is in the worker's own folder: one file, or several as a zip."""
    files = {}
    for file in sorted(Path().iterdir()):
        files[file.name] = file.read_bytes()
        file.unlink()
    if len(files) > 1:
        return _upload(f"{stem}.zip", _zipped(files))
    return _upload(*files.popitem()) if files else None


def _upload(name: str, data: bytes) -> dict[str, Any]:
    return {"name": name, "digest": data}


def _zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def _subjects(records: dict[str, Records], notated: dict[str, str]) -> dict[str, Any]:
    """Return what a user might revise: for each kind, the names and what each is now."""

    def pairs(table: str, name: str, *values: str) -> Iterator[tuple[str, str]]:
        for row in records.get(table, []):
            if name in row:
                own = next((key for key in values if row.get(key)), None)
                yield row[name], _cell(own, row[own]) if own else ""

    listed = [*pairs("weights", "constraint"), *pairs("constraints", "constraint")]
    words = list(pairs("words", "morphemes", "form")) or [
        (run_together(form), gloss) for form, gloss in pairs("words", "form", "gloss")
    ]
    return {
        # A morpheme's likeliest form comes first.
        "morpheme": sorted(
            dict([*pairs("lexicon", "morpheme", "attachment", "form")][::-1]).items()
        ),
        "process": list(pairs("processes", "name", "notation")),
        "constraint": list(notated.items()) or listed,
        "word": list(dict(words).items()),
    }


def _trying(
    call: JobCall, result: Result, records: dict[str, Records], exports: Mapping[str, Any]
) -> str:
    """Return the heading under which new words can be given to this result, if they can."""
    if call.recipe.job == "tableau":
        return "input"
    if "save.json" not in exports:
        return "input" if "mappings" in exports else ""
    if isinstance(model := getattr(result, "model", None), TableauModel):
        return "input" if model.notated else ""
    return "morphemes" if "lexicon" in records else "form"


def _facts(records: dict[str, Records]) -> Facts:
    """A row is about its first column, or else, if that only numbers it, about all of its text."""
    facts: Facts = {}
    for name, rows in records.items():
        for row in rows if name not in _NOT_COMPARED else []:
            cells = {key.replace("_", " "): _cell(key, value) for key, value in row.items()}
            cells.pop("meaning", None)  # It only repeats the notation.
            first, value = next(iter(row.items()))
            subject = cells.pop(first.replace("_", " "))
            if not isinstance(value, str):
                texts = [key.replace("_", " ") for key in row if isinstance(row[key], str)]
                subject = (
                    ", ".join(cells.pop(key) for key in texts if key in cells)
                    or f"{first} {subject}"
                )
            facts.setdefault(name, {}).setdefault(subject, []).append(cells)
    return facts


def _cell(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{round(value, 2) + 0:.2f}"
    if isinstance(value, list | tuple):
        return ", ".join(_cell(key, item) for item in value)
    if value is None:
        return ""
    return run_together(value) if key in _FORMS and isinstance(value, str) else str(value)
