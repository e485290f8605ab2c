"""Listed tableaux that hold every contender of a grammar: `generated_tableaux`.

A contender is a candidate that wins under some ranking, or some weights (Riggle 2004). So what
is true against the contenders is true against all that GEN makes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from phonolearn.arrays import Bools, offsets, runs
from phonolearn.data.tableaux import Tableaux
from phonolearn.engine.contenders import in_batches
from phonolearn.engine.orders import ByRanking
from phonolearn.errors import located
from phonolearn.formats.grammars import GrammarSource
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs.tableau.footings import named_footings
from phonolearn.jobs.tableau.setting import Setting, read_setting
from phonolearn.notation.tree import is_faithfulness
from phonolearn.phonology.inventory import Form
from phonolearn.ranking.ercs import can_win
from phonolearn.ranking.programs import can_win_weighted

MAX_FORMS = 100

Parses = dict[Form, list[tuple[float, ...]]]
"""One input's outputs, each with the violations of some of its derivations."""


@dataclass(frozen=True)
class Generated:
    tableaux: Tableaux
    """Outputs have a space between segments. Inputs are as they were typed."""
    faithfulness: list[int]
    fixed: list[tuple[int, int]]
    """Each higher and lower constraint of the grammar's ranking, closed under transitivity."""
    setting: Setting


def generated_tableaux(
    reader: Reader,
    source: Source,
    grammar: GrammarSource,
    features: Source | None = None,
    *,
    weighted: bool = False,
    with_outputs: bool = False,
) -> Generated:
    """List each input's contenders, for OT or else `weighted` for HG, and its observed outputs.

    Forms with equal violations are all listed. An output with several derivations, none of which
    bounds another, has a hidden parse for each. `with_outputs` refuses a bare list of inputs.
    """
    setting = read_setting(reader, source, grammar, features, with_outputs=with_outputs)
    trees, names = setting.grammar.constraints.values(), list(setting.grammar.constraints)
    fixed = np.argwhere(setting.grammar.ranking.dominates(names)).tolist()
    return Generated(
        contender_tableaux(reader, setting, weighted=weighted),
        [index for index, tree in enumerate(trees) if is_faithfulness(tree)],
        [(higher, lower) for higher, lower in fixed],
        setting,
    )


def contender_tableaux(
    reader: Reader, setting: Setting, *, weighted: bool, negative: bool = False, named: bool = True
) -> Tableaux:
    """Parses are `named` by their feet or marks, which can take as long as finding them."""
    found = contender_parses(reader, setting, weighted=weighted, forms=MAX_FORMS, negative=negative)
    for given, own in zip(setting.given, found, strict=True):
        if max(Counter(marks for parses in own.values() for marks in parses).values()) >= MAX_FORMS:
            reader.note(
                f"Very many forms have equal violations, as for {given.name}, and only {MAX_FORMS} "
                "of them are listed. To have fewer, name what GEN inserts under [gen]."
            )
            break
    return as_tableaux(reader, setting, found, None if named else [])


def contender_parses(
    reader: Reader, setting: Setting, *, weighted: bool, forms: int, negative: bool = False
) -> list[Parses]:
    """Return the given outputs, and up to so many `forms` for each contender.

    A given output that is a contender has only the parses that make it one. If weights may be
    `negative`, nothing is bounded.
    """
    found: list[Parses] = [{} for _ in setting.given]
    order = ByRanking.unranked(len(setting.grammar.constraints))
    if negative:
        order = replace(order, heeded=~order.heeded)
    derived = setting.derived(order)
    for index, form in setting.pairs:
        found[index][form] = []
    wins = can_win_weighted if weighted else can_win
    known: dict[bytes, Bools] = {}
    contenders: list[set[tuple[float, ...]]] = [set() for _ in found]
    batches = in_batches(lambda own: own.unbeaten(order), setting.transducer, setting.inputs)
    with located(setting.name):
        for inputs, best in batches:
            reader.monitor.progress("finding the contenders", inputs[0] / len(found))
            kept = np.ones(len(best.input), bool)
            for start, end in () if negative else pairwise(runs(best.input).tolist()):
                # Inputs of one shape differ at most by marks that all their candidates share.
                excess = best.violations[start:end] - best.violations[start]
                if (key := excess.tobytes()) not in known:
                    known[key] = wins(excess)
                kept[start:end] = known[key]
            rows = np.flatnonzero(kept)
            for row, own in zip(rows.tolist(), best.forms(rows, forms), strict=True):
                index, marks = inputs[best.input[row]], tuple(best.violations[row].tolist())
                contenders[index].add(marks)
                for form in own:
                    found[index].setdefault(form, []).append(marks)
    for (index, form), parses in zip(setting.pairs, derived, strict=True):
        every = list(map(tuple, parses.tolist()))
        found[index][form] = [marks for marks in every if marks in contenders[index]] or every
    if not all(found):
        raise setting.no_candidate(found.index({}))
    return found


def as_tableaux(
    reader: Reader, setting: Setting, found: Sequence[Parses], described: list[str] | None = None
) -> Tableaux:
    """The parses are named by their feet or their marks, unless they are `described`."""
    names, spell = list(setting.grammar.constraints), setting.inventory.spell
    outputs = [(form, parses) for own in found for form, parses in own.items()]
    counts = [
        one.counts.get(form, 0.0)
        for one, own in zip(setting.given, found, strict=True)
        for form in own
    ]
    if described is None:
        described = _described(setting, found)
    return Tableaux(
        setting.name,
        names,
        names,
        [one.name for one in setting.given],
        offsets(np.array([len(own) for own in found], np.int64)),
        [setting.spell(form) for form, _ in outputs],
        np.array(counts),
        offsets(np.array([len(parses) for _, parses in outputs], np.int64)),
        described if any(described) else None,
        np.array([marks for _, parses in outputs for marks in parses]),
        reading=reader.reading,
        morphs=[list(map(spell, one.morphs)) for one in setting.given],
        forms=[form for form, _ in outputs],
    )


def _described(setting: Setting, found: Sequence[Parses]) -> list[str]:
    """Name each derivation by its feet; or by its marks, where it has others to be told from."""
    pairs = [(index, form) for index, own in enumerate(found) for form in own]
    names, feet, described = list(setting.grammar.constraints), named_footings(setting, pairs), []
    for index, form in pairs:
        parses = found[index][form]
        footings = [feet.get((index, form, marks), "") for marks in parses]
        for marks, footing in zip(parses, footings, strict=True):
            if len(parses) == 1 or (footing and footings.count(footing) == 1):
                described.append(footing)
            else:
                described.append(f"{footing} {_parse(names, marks)}".lstrip())
    return described


def _parse(names: Sequence[str], marks: Sequence[float]) -> str:
    """Name a derivation by what it violates."""
    violated = [(name, count) for name, count in zip(names, marks, strict=True) if count]
    return ", ".join(name if n == 1 else f"{name} ×{n:g}" for name, n in violated) or "no marks"
