"""A setting's tableaux, ready to print: `by_ranking` and `by_weights`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from phonolearn.arrays import Ragged
from phonolearn.data.mappings import GivenInput
from phonolearn.engine.mappings import Mappings
from phonolearn.engine.orders import ByRanking, ByWeights, Order
from phonolearn.engine.rows import Row, tableau_rows
from phonolearn.errors import TooLargeError, some
from phonolearn.formats.reader import Reader
from phonolearn.jobs.tableau.footings import with_feet_shown
from phonolearn.jobs.tableau.generated import contender_parses
from phonolearn.jobs.tableau.setting import Setting
from phonolearn.notation.rankings import Ranking
from phonolearn.phonology.feet import shows_feet
from phonolearn.phonology.inventory import Form
from phonolearn.render.tableau import LIKELY, SIZE, Candidate, Tableau, ranked
from phonolearn.render.verdicts import Domination

MOST_FORMS = 12
_LOSING_FORMS = 3
Rows = Literal["telling", "contenders", "mine", "all"]


def by_ranking(
    reader: Reader, setting: Setting, ranking: Ranking, rows: Rows, *, feet: bool = False
) -> Iterator[Tableau]:
    names = list(setting.grammar.constraints)
    dominates = ranking.dominates(names)
    order, domination = ByRanking.of(dominates), domination_of(ranking, names)
    setting = with_feet_shown(setting, order) if feet or setting.footed else setting
    try:
        found = _rows(reader, setting, order, rows)
    except TooLargeError as error:
        if order.is_total or rows == "contenders":
            raise
        raise TooLargeError(f"{error} Or rank more of the constraints.") from None
    spelt = setting.for_reading(row.form for own in found for row in own)
    for given, own in zip(setting.given, found, strict=True):
        yield ranked_rows(setting, given, own, domination, spelt)


def domination_of(ranking: Ranking, names: list[str]) -> Domination:
    pairs = np.argwhere(ranking.dominates(names)).tolist()
    return Domination.of_pairs(names, [(names[high], names[low]) for high, low in pairs])


def ranked_rows(
    setting: Setting,
    given: GivenInput,
    rows: Sequence[Row],
    domination: Domination,
    spelt: Mapping[Form, str],
) -> Tableau:
    groups = _outcomes(rows, given)
    candidates = [_candidate(setting, given, alike) for alike in groups]
    one = ranked(given.name, candidates, domination, morphs=_morphs(setting, given))
    listed = _labelled(one.candidates, groups, given, spelt)
    listed.sort(key=lambda candidate: not candidate.wins)
    note = _ties(listed, "Each ☞ wins under some ranking of the unranked constraints.")
    return replace(one, candidates=listed, note=note)


def by_weights(
    reader: Reader, setting: Setting, weights: dict[str, float], rows: Rows, *, feet: bool = False
) -> Iterator[Tableau]:
    vector = np.array(list(weights.values()))
    order = ByWeights.of(vector)
    setting = with_feet_shown(setting, order) if feet or setting.footed else setting
    found = _rows(reader, setting, order, rows)
    mappings = Mappings(setting.transducer)
    inputs = np.arange(len(found)).repeat(list(map(len, found)))
    outputs = Ragged.of([row.form for own in found for row in own])
    logs = mappings.ratios(mappings.add(setting.inputs.take(inputs), outputs)).at(vector)
    spelt = setting.for_reading(row.form for own in found for row in own)
    every = iter(np.minimum(np.exp(logs), 1).tolist())
    for given, own in zip(setting.given, found, strict=True):
        chances = dict(zip((row.form for row in own), islice(every, len(own)), strict=True))
        kept = [row for row in own if row.telling or chances[row.form] >= LIKELY]
        yield weighted_rows(setting, given, kept, weights, spelt, chances)


def weighted_rows(
    setting: Setting,
    given: GivenInput,
    rows: Sequence[Row],
    weights: dict[str, float],
    spelt: Mapping[Form, str],
    chances: Mapping[Form, float] | None = None,
) -> Tableau:
    """The first row is a winner."""
    vector, groups, candidates = np.array(list(weights.values())), _outcomes(rows, given), []
    least = rows[0].violations @ vector
    for alike in groups:
        cost = float(alike[0].violations @ vector)
        candidates.append(
            replace(
                _candidate(setting, given, alike),
                harmony=0.0 - cost,
                probability=sum(chances[row.form] for row in alike) if chances else None,
                wins=bool(cost <= least + 1e-9 * abs(least)),
            )
        )
    candidates = _labelled(candidates, groups, given, spelt)
    note = _ties(candidates, "The candidates with ☞ tie in harmony.")
    return Tableau(given.name, _morphs(setting, given), 1, weights, candidates, note=note)


def winning_forms(one: Tableau) -> list[str]:
    winners = (row for row in one.candidates if row.wins)
    return list(dict.fromkeys(f for row in winners for f in (row.form, *(row.other_forms or ()))))


def in_words(
    order: Ranking, weights: dict[str, float] | None, names: list[str], *, serial: bool = False
) -> list[str]:
    """Say how the winners are chosen."""
    lines = ["Each step makes one change, and its winner is the next input."] if serial else []
    if weights is not None:
        chances = "" if serial else " Probabilities are MaxEnt's, over all of GEN."
        lines.append(f"The most harmonic candidate wins.{chances}")
        if idle := [name for name, weight in weights.items() if not weight]:
            lines.append(f"With no weight on {some(idle)}, others may tie with a winner.")
    elif not order:
        lines.append(
            "The grammar has no ranking and no weights, so ☞ marks all that win under some "
            'ranking. To choose, add a line such as ranking = "A, B >> C".'
        )
    else:
        lines.append(f"Ranking: {'; '.join(order.lines).replace(' >> ', ' ≫ ')}.")
        if free := [name for name in names if name not in order.names]:
            lines.append(f"Not in the ranking, and so free to stand anywhere: {some(free)}.")
    return lines


def _rows(reader: Reader, setting: Setting, order: Order, rows: Rows) -> list[list[Row]]:
    setting.derived(order)
    given: Sequence[Sequence[Form]] = [list(one.counts) for one in setting.given]
    if rows == "contenders":
        weighted = isinstance(order, ByWeights)
        given = list(
            map(list, contender_parses(reader, setting, weighted=weighted, forms=MOST_FORMS))
        )
    reader.monitor.progress("evaluating the candidates")
    # The products of matrices are small, and threads would only wait for each other.
    with threadpool_limits(1):
        found = tableau_rows(
            setting.transducer,
            setting.inputs,
            order,
            given,
            likely=SIZE if rows == "telling" else 0,
            forms=MOST_FORMS,
            rivals=rows == "telling",
        )
    if setting.footed:
        found = [[row for row in own if shows_feet(row.form)] for own in found]
    if not all(found):
        raise setting.no_candidate(found.index([]))
    return found


def _outcomes(rows: Sequence[Row], given: GivenInput) -> list[list[Row]]:
    """Gather forms with equal violations, the user's own first."""
    alike: dict[tuple[float, ...], list[Row]] = {}
    for row in rows:
        alike.setdefault(tuple(row.violations.tolist()), []).append(row)
    return [sorted(own, key=lambda row: row.form not in given.counts) for own in alike.values()]


def _candidate(setting: Setting, given: GivenInput, alike: Sequence[Row]) -> Candidate:
    forms = [row.form for row in alike]
    first, *others = map(setting.spell, forms)
    tokens, total = sum(given.counts.get(form, 0) for form in forms), sum(given.counts.values())
    varies = sum(count > 0 for count in given.counts.values()) > 1
    return Candidate(
        first,
        dict(zip(setting.grammar.constraints, alike[0].violations.tolist(), strict=True)),
        observed=tokens / total if varies else None,
        other_forms=others or None,
        intended=tokens > 0 if total else None,
        forms=forms,
    )


def _labelled(
    candidates: Sequence[Candidate],
    groups: Sequence[Sequence[Row]],
    given: GivenInput,
    spelt: Mapping[Form, str],
) -> list[Candidate]:
    """A losing row needs only a few examples, beside any that the user asked for."""
    found = []
    for candidate, alike in zip(candidates, groups, strict=True):
        asked = sum(row.form in given.counts for row in alike)
        most = max(MOST_FORMS if candidate.wins else _LOSING_FORMS, asked)
        shown = [spelt[row.form] for row in alike[:most]]
        if len(alike) > most or len(alike) >= MOST_FORMS:
            shown.append("…")
        found.append(replace(candidate, label=", ".join(shown)))
    return found


def _morphs(setting: Setting, given: GivenInput) -> list[str]:
    return [setting.inventory.spell(morph) for morph in given.morphs]


def _ties(candidates: Sequence[Candidate], several: str) -> str:
    winners = [candidate for candidate in candidates if candidate.wins]
    notes = [several] if len(winners) > 1 else []
    if any(one.other_forms for one in winners):
        notes.append("No constraint tells apart the forms in one row, so they win together.")
    return "\n".join(notes)
