"""Derivations through steps or strata, as plain data: `WorkedDerivation`, and its tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from phonolearn.plain import aside, optional
from phonolearn.render.blocks import Records, Table
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import MAX_LINES, left_out

MOST_PATHS = 12


@dataclass(frozen=True)
class PathStep:
    form: str
    parse: str | None = optional(default=None)
    """The form with its feet."""
    change: str | None = optional(default=None)
    improves: list[str] | None = optional(default=None)
    """The constraints that it violates less than the form before."""
    label: str = aside(default="")


@dataclass(frozen=True)
class WorkedDerivation:
    input: str
    outputs: list[str]
    paths: list[list[PathStep]]
    """Each begins with the input. There are several where winners tie."""
    complete: bool
    """False if there are more paths than these. Each output has one in any case."""
    unit: str = aside(default="step")


class Worked(NamedTuple):
    tableaux: list[Tableau]
    winners: list[list[str]]
    missed: list[str]
    """The inputs with an observed output that does not win."""
    derivations: list[WorkedDerivation] | None = None
    notes: Sequence[str] = ()


def derivation_table(derivations: Sequence[WorkedDerivation], *, full: bool) -> Table:
    rows, shown, notes = list[list[str]](), 0, dict[str, None]()
    for one in derivations:
        if len(rows) >= MAX_LINES and not full:
            break
        shown += 1
        for number, path in enumerate(one.paths):
            for i, step in enumerate(path[1:] or path, len(path) > 1):
                word = "" if i > 1 else "or" if number else one.input
                change = step.change or ("" if one.unit == "stratum" else "none")
                rows.append(
                    [word, str(i or ""), step.label, change, ", ".join(step.improves or ())]
                )
        if not one.complete:
            notes[f"Where very many paths tie, as for {one.input}, only some are listed."] = None
    header = ["input", derivations[0].unit, "winner", "change", "improves on"]
    used = [i for i in range(len(header)) if i < 3 or any(row[i] for row in rows)]
    note = "\n".join([*list(notes)[:1], left_out(len(derivations) - shown, "input")]).strip()
    cells = [[row[i] for i in used] for row in rows]
    return Table("Derivations", [header[i] for i in used], cells, "<><", note)


def derivation_records(derivations: Sequence[WorkedDerivation]) -> dict[str, Records]:
    rows: Records = [
        {"input": one.input, "path": number, one.unit: i, "form": step.form, "parse": step.parse}
        | {"change": step.change, "improves": ", ".join(step.improves or ())}
        for one in derivations
        for number, path in enumerate(one.paths, 1)
        for i, step in enumerate(path)
    ]
    return {"derivations": rows} if rows else {}
