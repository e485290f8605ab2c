"""What `rank` and `typology` both start from: `read_problem`, and the options that go with it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from phonolearn.data.tableaux import Tableaux
from phonolearn.formats.grammars import GrammarSource
from phonolearn.formats.rankings import Pair, read_fixed
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile, Source
from phonolearn.formats.tableaux.files import read_tableaux
from phonolearn.jobs.options import Option
from phonolearn.jobs.rank.conditions import Dominance
from phonolearn.notation.rankings import Ranking
from phonolearn.ranking.ercs import bit_set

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


def read_problem(
    reader: Reader,
    source: Source | Tableaux,
    grammar: GrammarSource | None,
    features: Source | None,
    pairs: AnyFile | None,
    fixed: Sequence[str],
    a_priori: Source | None,
) -> RankingProblem:
    data = read_tableaux(reader, source, pairs)
    faithfulness = bit_set(
        i
        for i, names in enumerate(zip(data.constraints, data.abbreviations, strict=True))
        if any(map(_FAITHFUL_NAME.search, names))
    )
    return RankingProblem(data, read_fixed(reader, data, fixed, a_priori, Ranking()), faithfulness)
