"""What `rank` and `typology` both start from: `read_problem`, and the options that go with it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np

from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError
from phonolearn.formats.grammars import GrammarSource
from phonolearn.formats.rankings import Pair, read_fixed
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile, Source
from phonolearn.formats.tableaux.files import read_tableaux
from phonolearn.jobs.options import Option
from phonolearn.jobs.rank.conditions import Dominance
from phonolearn.notation.rankings import Ranking
from phonolearn.notation.tree import is_faithfulness
from phonolearn.ranking.ercs import bit_set

if TYPE_CHECKING:
    from phonolearn.jobs.tableau.setting import Setting

_FAITHFUL_NAME = re.compile(
    r"(?<![A-Za-z*])(?i:max|dep|id|ident|identity|faith\w*|linearity|contiguity|uniformity|"
    r"integrity|anchor)(?![a-z])"
)

Generating = Annotated[
    GrammarSource | None, Option("A grammar file, from which to generate every contender.")
]
FixedRankings = Annotated[
    str | Sequence[str], Option('Rankings fixed in advance, as in "Onset, Max >> Dep".', many=True)
]
APriori = Annotated[Source | None, Option("OTSoft's table of a priori rankings.")]


@dataclass(frozen=True)
class RankingProblem:
    data: Tableaux
    fixed: list[Pair]
    """Each higher and lower constraint, closed under transitivity."""
    faithfulness: int
    """The set of those constraints."""
    setting: "Setting | None" = None
    """The grammar and inputs, if the candidates are generated."""
    commonest: bool = False
    """Whether only each input's commonest outputs have kept their frequencies."""

    def with_commonest(self) -> "RankingProblem":
        data = self.data
        most = np.maximum.reduceat(data.counts, data.output_starts[:-1])[data.input_of]
        counts = np.where(data.counts == most, data.counts, 0)
        return replace(self, data=replace(data, counts=counts), commonest=True)

    def regenerated(self, data: Tableaux, setting: "Setting") -> "RankingProblem":
        """Take the tableaux of a grammar with more constraints after these."""
        problem = replace(self, data=data, setting=setting)
        return problem.with_commonest() if self.commonest else problem

    def spelt(self, label: str) -> str:
        """Return a candidate for reading: one that is generated has spaces between segments."""
        form, bracket, parse = label.partition(" (")
        if parse and self.setting and self.setting.grammar.has_feet:
            return parse[:-1]
        return self.spellings[form] + bracket + parse if form in self.spellings else label

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each generated output, as it is best read."""
        if not (self.setting and (forms := self.data.forms)):
            return {}
        spelt = self.setting.for_reading(forms)
        return {label: spelt[form] for label, form in zip(self.data.outputs, forms, strict=True)}

    def fixed_conditions(self) -> list[Dominance]:
        """Return the fixed rankings, less those that follow from others."""
        below: dict[int, set[int]] = {}
        for higher, lower in self.fixed:
            below.setdefault(higher, set()).add(lower)
        names, found = self.data.constraints, []
        for higher, own in below.items():
            direct = own.difference(*(below.get(one, ()) for one in own))
            found.append(Dominance([names[higher]], [names[one] for one in sorted(direct)]))
        return found


def read_serial_problem(
    reader: Reader,
    source: Source | Tableaux,
    grammar: GrammarSource | None,
    features: Source | None,
    pairs: AnyFile | None,
    fixed: Sequence[str],
    a_priori: Source | None,
    *,
    with_outputs: bool,
) -> RankingProblem:
    """It has no tableaux as yet, since which steps are taken depends on the ranking."""
    if grammar is None or isinstance(source, Tableaux) or pairs is not None:
        raise InputError(
            "a serial derivation needs new candidates at each step, which listed tableaux lack.\n"
            "Give a list of inputs, and --grammar."
        )
    from phonolearn.jobs.tableau.generated import as_tableaux
    from phonolearn.jobs.tableau.setting import read_setting

    setting = read_setting(
        reader, source, grammar, features, with_outputs=with_outputs, serial=True
    )
    data, trees = (
        as_tableaux(reader, replace(setting, given=[]), [], []),
        setting.grammar.constraints,
    )
    faithfulness = bit_set(i for i, tree in enumerate(trees.values()) if is_faithfulness(tree))
    given = read_fixed(reader, data, fixed, a_priori, setting.grammar.ranking)
    return RankingProblem(data, given, faithfulness, setting)


def read_problem(
    reader: Reader,
    source: Source | Tableaux,
    grammar: GrammarSource | None,
    features: Source | None,
    pairs: AnyFile | None,
    fixed: Sequence[str],
    a_priori: Source | None,
    *,
    weighted: bool,
    with_outputs: bool,
) -> RankingProblem:
    """With a grammar, the candidates are the contenders: of HG if `weighted`, or else of OT."""
    if grammar is None:
        if features is not None and not with_outputs:
            raise InputError("listed tableaux need no features.\nAdd --grammar, or leave them out.")
        data = read_tableaux(reader, source, pairs)
        faithfulness = bit_set(
            i
            for i, names in enumerate(zip(data.constraints, data.abbreviations, strict=True))
            if any(map(_FAITHFUL_NAME.search, names))
        )
        return RankingProblem(
            data, read_fixed(reader, data, fixed, a_priori, Ranking()), faithfulness
        )
    if isinstance(source, Tableaux) or pairs is not None:
        raise InputError(
            "a grammar generates its own candidates, and these are listed.\nLeave out --grammar."
        )
    from phonolearn.jobs.tableau.generated import generated_tableaux

    made = generated_tableaux(
        reader, source, grammar, features, weighted=weighted, with_outputs=with_outputs
    )
    given = read_fixed(reader, made.tableaux, fixed, a_priori, made.setting.grammar.ranking)
    return RankingProblem(made.tableaux, given, bit_set(made.faithfulness), made.setting)
