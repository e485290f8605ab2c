"""`reproduce`: rerun a paper from the packaged data."""

import tomllib
from pathlib import Path

from phonolearn.api.lexicon import lexicon
from phonolearn.errors import InputError
from phonolearn.report.reproduction import KlamathReproduction

# A wheel has the examples inside the package; a checkout has them at its top.
_PACKAGE = Path(__file__).parents[1]
EXAMPLES = (
    _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parents[1] / "examples"
)


def reproduce(paper: str, *, seed: int = 0, jobs: int = 1) -> KlamathReproduction:
    """Rerun a paper, and set the published figures beside ours.

    Parameters
    ----------
    paper
        klamath, for Tables I–III of O'Hara (2017).
    seed, jobs
        As for `lexicon`.
    """
    if paper.lower() != "klamath":
        raise InputError(f'there is no paper "{paper}" to reproduce.\nThe choice is: klamath.')
    folder = EXAMPLES / "klamath"
    concrete, abstract = (
        lexicon(
            folder / "verbs.tsv",
            grammar=folder / "grammar.toml",
            concrete=only,
            seed=seed,
            jobs=jobs,
        )
        for only in (True, False)
    )
    published = tomllib.loads((folder / "published.toml").read_text(encoding="utf-8"))
    return KlamathReproduction(concrete, abstract, published)
