"""Constraints that would let some ranking work: `Mender`.

They come from the library of named constraints, or else from induction. Nothing is offered until
the data have been ranked with it. Generated candidates are generated afresh for that, since a new
constraint makes new contenders.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from phonolearn.errors import InputError, TooLargeError
from phonolearn.formats.reader import Reader
from phonolearn.induction.candidates import is_countable
from phonolearn.jobs.rank.findings import Remedy
from phonolearn.jobs.rank.inquiry import Inquiry
from phonolearn.jobs.rank.labels import Labels, Quiet, generated_labels, listed_labels
from phonolearn.jobs.rank.metrical import metrical_constraints, metrical_marks
from phonolearn.jobs.tableau.generated import contender_tableaux
from phonolearn.notation import library
from phonolearn.notation.parser import parse_constraint
from phonolearn.notation.tree import Constraint
from phonolearn.phonology.features import FAMILIAR
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.spelling import Chart
from phonolearn.ranking.conflicts import irreducible

MOST_REMEDIES, MOST_TOGETHER, MOST_CONTRASTS = 6, 5, 500

Additions = dict[str, Constraint]


def named_constraints(inventory: Inventory) -> Additions:
    """Return the library, with each familiar feature for F, less those that need a class."""
    found: dict[Constraint, str] = {}
    for entry in library.entries():
        names = [entry.name]
        if "(" in entry.name:
            features = entry.features or ("Place", *FAMILIAR)
            names = [entry.name.replace("(F)", f"({feature})") for feature in features]
        for name in names:
            if "X)" not in name:
                # The inventory may lack the feature.
                with suppress(InputError):
                    found.setdefault(parse_constraint(name, inventory), name)
    return {name: tree for tree, name in found.items() if is_countable(tree)}


def _stalled(inquiry: Inquiry) -> list[int]:
    """Return the winner–loser pairs that no ranking of the constraints so far accounts for."""
    ercs = inquiry.ercs
    return ercs.listed(ercs.demote(ercs.rows, ercs.constraints)[1] & ~inquiry.evidence.fixed_rows)


class Mender:
    def __init__(self, inquiry: Inquiry, chart: Chart) -> None:
        self._start, self._monitor = inquiry, Quiet(inquiry.monitor)
        self._setting = inquiry.problem.setting
        self._listed = None if self._setting else listed_labels(inquiry.data, chart, self._monitor)

    def remedies(self, *, induce: bool) -> list[Remedy] | None:
        """Induction runs if asked, or if no one named constraint will do. None if nothing can."""
        if not (self._setting or self._listed):
            return None
        found: list[Remedy] = []
        for name, left in self._promising(self._start):
            if not left and len(found) < MOST_REMEDIES:
                found += self._checked({name: self._library[name]}, "the library")
        if not found:
            induce = True
            found += self._checked(self._grown(self._best_named), "the library")
        if induce:
            induced = self._checked(self._grown(self._induced), "induction")
            found += [one for one in induced if all(o.notation != one.notation for o in found)]
        return found

    def _labels(self, inquiry: Inquiry) -> Labels:
        if self._listed:
            return self._listed
        assert self._setting
        return generated_labels(inquiry.data, self._setting)

    @cached_property
    def _library(self) -> Additions:
        known = self._setting.grammar.constraints.values() if self._setting else ()
        every = named_constraints(self._labels(self._start).inventory)
        if self._setting:
            every = metrical_constraints(self._setting.grammar) | every
        taken = self._start.names
        return {n: tree for n, tree in every.items() if n not in taken and tree not in known}

    def _marked(self, inquiry: Inquiry, labels: Labels, added: Additions) -> Inquiry:
        """Add columns to the candidates that there are."""
        data, columns = inquiry.data, list(map(labels.column, added.values()))
        wider = replace(
            data,
            constraints=[*data.constraints, *added],
            abbreviations=[*data.abbreviations, *added],
            violations=np.column_stack((data.violations, *columns)),
        )
        return Inquiry(replace(inquiry.problem, data=wider), self._monitor)

    def _with(self, added: Additions, *, named: bool = False) -> Inquiry:
        if self._setting is None:
            return self._marked(self._start, self._labels(self._start), added)
        grammar = self._setting.grammar
        grammar = replace(grammar, constraints=grammar.constraints | added)
        setting = replace(self._setting, grammar=grammar)
        data = contender_tableaux(Reader(self._monitor), setting, weighted=False, named=named)
        return Inquiry(self._start.problem.regenerated(data, setting), self._monitor)

    def _promising(self, inquiry: Inquiry) -> list[tuple[str, int]]:
        """Return named constraints that help, each with how many pairs it leaves; fewest first."""
        labels, rows, left = self._labels(inquiry), _stalled(inquiry), {}
        winners, losers = inquiry.evidence.winners[rows], inquiry.evidence.losers[rows]
        if self._setting:
            labels.counted = metrical_marks(inquiry.data, self._setting)
        first: dict[bytes, str] = {}
        for name, tree in self._library.items():
            self._monitor.progress(name)
            column = labels.column(tree)
            differences = column[losers] - column[winners]
            # Among hidden parses, one that it disfavours may not be the winner.
            harmless = inquiry.evidence.hidden or (differences >= 0).all()
            if harmless and (differences > 0).any():
                first.setdefault(column.tobytes(), name)
                wider = self._marked(inquiry, labels, {name: tree})
                left[name] = len(_stalled(wider)) if wider.rows is None else 0
        # Those whose marks are the same as an earlier one's come after those that differ.
        return sorted(left.items(), key=lambda item: (item[1], item[0] not in first.values()))

    def _best_named(self, inquiry: Inquiry) -> Additions:
        name = next((n for n, _ in self._promising(inquiry) if n not in inquiry.names), None)
        return {name: self._library[name]} if name else {}

    def _induced(self, inquiry: Inquiry) -> Additions:
        from phonolearn.compiling import reporting_compilation
        from phonolearn.induction.contrasts import Contrast, separating

        labels, data, evidence = self._labels(inquiry), inquiry.data, inquiry.evidence

        def contrast(winner: int, loser: int) -> Contrast:
            ours, theirs = data.output_of[winner], data.output_of[loser]
            given = labels.given[data.input_of[ours]]
            return Contrast(given.morphs, given.stems, labels.forms[ours], labels.forms[theirs])

        stalled = _stalled(inquiry)
        rows = stalled[:: len(stalled) // MOST_CONTRASTS + 1]
        contrasts = list(map(contrast, evidence.winners[rows], evidence.losers[rows]))
        # Induction weighs the known constraints, so it adds nothing where weights would do.
        with reporting_compilation(inquiry.monitor):
            for known in (inquiry.ercs.differences[rows], None):
                found = separating(
                    contrasts,
                    labels.inventory,
                    known,
                    syllabifier=labels.syllabifier,
                    most=MOST_TOGETHER,
                    monitor=self._monitor,
                )
                if new := {str(tree): tree for tree in found if str(tree) not in inquiry.names}:
                    return new
        return {}

    def _grown(self, propose: Callable[[Inquiry], Additions]) -> Additions:
        """Add what is proposed until a ranking works, and then keep only what is needed."""
        added: Additions = {}
        inquiry = self._start
        with suppress(TooLargeError):
            for _ in range(MOST_TOGETHER):
                if not (new := propose(inquiry)):
                    break
                added |= new
                if (inquiry := self._with(added, named=True)).rows is not None:
                    needed = irreducible(
                        list(added.items()), lambda own: self._with(dict(own)).rows is not None
                    )
                    return dict(needed)
        return {}

    def _checked(self, added: Additions, source: str) -> list[Remedy]:
        with suppress(TooLargeError):
            if added and (inquiry := self._with(added)).rows is not None:
                basis = [argument.ranking for argument in inquiry.arguments(inquiry.rows)]
                rankings = [own for own in basis if added.keys() & {*own.W, *own.L}]
                return [Remedy(list(added), list(map(str, added.values())), source, rankings)]
        return []
