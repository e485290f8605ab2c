"""How harmonies compare with ratings (`agreement`), and among groups of words (`groups`)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ints
from phonolearn.monitor import Monitor
from phonolearn.render.blocks import Table

RESAMPLES = 1_000
_MOST_GROUPS = 100


class Agreement(NamedTuple):
    words: int
    spearman: float
    spearman_interval: list[float]
    """95%, by resampling the words."""
    pearson: float
    auc: float | None
    """If there are just two ratings: how often a word with the higher has the higher harmony."""
    auc_interval: list[float] | None

    def __str__(self) -> str:
        low, high = self.spearman_interval
        text = (
            f"Harmony against {self.words:,} ratings: Spearman's ρ {self.spearman:.3f} "
            f"(95% interval {low:.3f} to {high:.3f}), Pearson's r {self.pearson:.3f}"
        )
        return text + ("." if self.auc is None else f", AUC {self.auc:.3f}.")


class Group(NamedTuple):
    name: str
    words: int
    harmony: float
    rating: float | None


def agreement(harmonies: Floats, ratings: Floats, seed: int, monitor: Monitor) -> Agreement | None:
    """Missing ratings are NaN. There is none to report unless both sides vary."""
    harmonies, ratings = harmonies[~np.isnan(ratings)].round(9), ratings[~np.isnan(ratings)]
    x, y = (np.unique(side, return_inverse=True)[1] for side in (harmonies, ratings))
    if len(x) < 3 or not (x.any() and y.any()):
        return None
    rng = np.random.default_rng(seed)
    again = []
    for done in range(RESAMPLES):
        monitor.progress("resampling the ratings", done / RESAMPLES)
        drawn = rng.integers(len(x), size=len(x))
        again.append(_rank_statistics(x[drawn], y[drawn]))
    intervals = np.nanpercentile(again, [2.5, 97.5], axis=0).T.tolist()
    spearman, auc = _rank_statistics(x, y)
    pearson = float(np.corrcoef(harmonies, ratings)[0, 1])
    if y.max() > 1:
        return Agreement(len(x), spearman, intervals[0], pearson, None, None)
    return Agreement(len(x), spearman, intervals[0], pearson, auc, intervals[1])


def _rank_statistics(x: Ints, y: Ints) -> tuple[float, float]:
    """Return Spearman's ρ, and the AUC for y above 0. Tied values get their mean rank."""
    sizes = np.bincount(x), np.bincount(y)
    one, other = (
        (own.cumsum() - own / 2 - len(x) / 2)[side] for own, side in zip(sizes, (x, y), strict=True)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        spearman = one @ other / np.sqrt((one @ one) * (other @ other))
        return float(spearman), float(0.5 + one[y > 0].sum() / ((y > 0).sum() * (y == 0).sum()))


def groups(harmonies: Floats, ratings: Floats, labels: Sequence[str]) -> list[Group]:
    """The best first. Labels that are nearly all different are glosses, not groups."""
    names = list(filter(None, dict.fromkeys(labels)))
    if len(names) > min(_MOST_GROUPS, len(labels) - 1):
        return []
    found, column = [], np.array(labels)
    for name in names:
        own = column == name
        rated = ratings[own & ~np.isnan(ratings)]
        rating = float(rated.mean()) if len(rated) else None
        found.append(Group(name, int(own.sum()), float(harmonies[own].mean()), rating))
    return sorted(found, key=lambda group: -group.harmony)


def groups_table(found: Sequence[Group]) -> Table:
    header = ["group", "words", "mean harmony"]
    rows = [[name, f"{words:,}", f"{harmony:.2f}"] for name, words, harmony, _ in found]
    if any(group.rating is not None for group in found):
        header.append("mean rating")
        for row, group in zip(rows, found, strict=True):
            row.append("" if group.rating is None else f"{group.rating:.4g}")
    return Table("Groups", header, rows, "<>")
