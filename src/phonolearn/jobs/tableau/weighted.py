"""Tableaux for learning and applying weights over every candidate of a grammar.

MaxEnt gives probability to bounded candidates too, so there the contenders are not enough.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phonolearn.arrays import Floats, Ragged
from phonolearn.data.excerpts import Excerpts
from phonolearn.data.tableaux import Tableaux
from phonolearn.engine.orders import ByWeights
from phonolearn.engine.rows import tableau_rows
from phonolearn.engine.tallies import tallies
from phonolearn.errors import InputError, TooLargeError
from phonolearn.formats.grammars import GrammarSource
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs.tableau.generated import (
    Parses,
    as_tableaux,
    contender_parses,
    contender_tableaux,
)
from phonolearn.jobs.tableau.setting import Setting, read_setting, setting_for
from phonolearn.models.notated import NotatedModel
from phonolearn.models.tableaux import TableauModel
from phonolearn.render.tableau import LIKELY, SIZE

MAX_PROFILES = 20_000
_MOST_PREDICTED = 32
_UNHEARD = (-1,)
"""Stands for all the forms that are never heard."""


def read_pairs_to_learn(
    reader: Reader,
    source: Source | Tableaux,
    grammar: GrammarSource,
    features: Source | None,
) -> Setting:
    """Inputs with no observed output are left out."""
    if isinstance(source, Tableaux):
        raise InputError("these tableaux have their own candidates.\nLeave out --grammar.")
    setting = read_setting(reader, source, grammar, features, with_outputs=True)
    seen = [one for one in setting.given if any(one.counts.values())]
    if not seen:
        raise InputError(
            f"{setting.name}: no output has a frequency, so there is nothing to learn.\n"
            "Give each observed output a frequency above 0."
        )
    if len(seen) < len(setting.given):
        reader.note(f"{setting.name}: inputs with no observed output are left out.")
    if setting.grammar.ranking or setting.grammar.weights:
        reader.note("The grammar's own ranking or weights are not used in learning.")
    return replace(setting, given=seen)


def to_fit(reader: Reader, setting: Setting) -> Excerpts:
    """List what the diagnostics start from: the contenders, and the observed outputs."""
    return _excerpts(reader, setting, contender_parses(reader, setting, weighted=True, forms=2))


def to_show(reader: Reader, setting: Setting, weights: Floats, likely: int = SIZE) -> Excerpts:
    reader.monitor.progress("choosing the candidates to show")
    given = [one.counts for one in setting.given]
    tableaux = tableau_rows(
        setting.transducer, setting.inputs, ByWeights.of(weights), given, likely=likely
    )
    if not all(tableaux):
        raise setting.no_candidate(tableaux.index([]))
    found: list[Parses] = []
    for rows in tableaux:
        most = rows[0].violations @ weights - np.log(LIKELY)
        shown = (row for row in rows if row.telling or row.violations @ weights <= most)
        found.append({row.form: [tuple(row.violations)] for row in shown})
    return _excerpts(reader, setting, found)


def to_predict(
    reader: Reader, source: Source, model: TableauModel, notated: NotatedModel, temperature: float
) -> Tableaux:
    setting = setting_for(reader, source, notated)
    if model.framework == "maxent":
        setting.derived()
        return to_show(reader, setting, notated.weights / temperature, _MOST_PREDICTED)
    return to_choose_among(reader, setting, model)


def to_choose_among(reader: Reader, setting: Setting, model: TableauModel) -> Tableaux:
    """List all that could win, in a framework that takes the best candidate."""
    weighted = model.framework != "stochastic-ot"
    negative = weighted and model.negative
    return contender_tableaux(reader, setting, weighted=weighted, negative=negative)


def _excerpts(reader: Reader, setting: Setting, found: Sequence[Parses]) -> Excerpts:
    listed = as_tableaux(reader, setting, found)
    parts = {name: getattr(listed, name) for name in Tableaux.__dataclass_fields__}
    parts["parses"] = listed.parses and [listed.outputs[i] for i in listed.output_of.tolist()]
    return Excerpts(
        **parts,
        transducer=setting.transducer,
        underlying=setting.inputs,
        columns=np.arange(len(listed.constraints)),
    )


def to_sample(reader: Reader, setting: Setting) -> Tableaux:
    """List all the derivations, with one row for those of an output that have equal violations.

    All the outputs that are never heard count as one.
    """
    setting.derived()
    pairs = setting.pairs
    which = setting.inputs.take(np.array([index for index, _ in pairs]))
    heard = tallies(setting.transducer, which, Ragged.of([form for _, form in pairs]))
    try:
        rest = tallies(setting.transducer, setting.inputs)
    except TooLargeError:
        rest = []
    if not rest or max(map(len, rest)) > MAX_PROFILES:
        raise TooLargeError(
            f"{setting.name}: an input's candidates have over {MAX_PROFILES:,} different sets of "
            "violations, too many to draw from.\nUse fit, or another --framework; or narrow GEN."
        )
    counted: list[dict[tuple[int, ...], dict[tuple[float, ...], float]]] = [{} for _ in rest]
    for (index, form), own in zip(pairs, heard, strict=True):
        counted[index][form] = own
        for marks, paths in own.items():
            rest[index][marks] -= paths
    for outputs, others in zip(counted, rest, strict=True):
        if unheard := {marks: paths for marks, paths in others.items() if paths > 0.5}:
            outputs[_UNHEARD] = unheard
    found = [{form: list(own) for form, own in outputs.items()} for outputs in counted]
    sizes = [paths for outputs in counted for own in outputs.values() for paths in own.values()]
    return replace(as_tableaux(reader, setting, found), multiplicities=np.array(sizes))
