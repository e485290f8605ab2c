"""`reproduce`: rerun a paper from the packaged data."""

import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phonolearn.api.examples import EXAMPLES
from phonolearn.errors import InputError
from phonolearn.formats.items import read_word_list
from phonolearn.formats.tables import Source

if TYPE_CHECKING:
    from phonolearn.report.reproduction import KlamathReproduction
    from phonolearn.report.simplicity import Condition, SimplicityReproduction

# The legal corners of the cube of three features, in each of Shepard et al.'s (1961) types.
SHEPARD_TYPES = {
    "I": "000 001 010 011",
    "II": "000 001 110 111",
    "III": "000 001 010 101",
    "IV": "000 001 010 100",
    "V": "000 001 010 111",
    "VI": "000 011 101 110",
}
FIXED_SETTINGS: dict[str, Any] = {"trials": 1000, "rate": 0.1, "final_rate": 0.1}


def reproduce(
    paper: str,
    *,
    runs: int = 20,
    shepard: Source | None = None,
    seed: int = 0,
    jobs: int = -1,
    progress: Callable[[str], None] | None = None,
) -> "KlamathReproduction | SimplicityReproduction":
    """Rerun a paper, and set the published figures beside ours.

    Parameters
    ----------
    paper
        klamath, for Tables I–III of O'Hara (2017); or simplicity, for Moreton (2010).
    runs
        For simplicity: the runs in each condition.
    shepard
        For simplicity: eight words that cross three features, in the order 000, 001, 010, ….
    seed, jobs, progress
        As for `lexicon` and `evolve`.
    """
    if paper.lower() == "klamath":
        return _klamath(seed=seed, jobs=jobs)
    if paper.lower() == "simplicity":
        return _simplicity(
            shepard, progress or (lambda line: None), runs=runs, seed=seed, jobs=jobs
        )
    raise InputError(f'there is no paper "{paper}" to reproduce.\nChoose klamath or simplicity.')


def _published(folder: Path) -> dict[str, Any]:
    return tomllib.loads((folder / "published.toml").read_text(encoding="utf-8"))


def _klamath(**options: Any) -> "KlamathReproduction":
    from phonolearn.api.lexicon import lexicon
    from phonolearn.report.reproduction import KlamathReproduction

    folder = EXAMPLES / "klamath"
    learn = partial(lexicon, folder / "verbs.tsv", grammar=folder / "grammar.toml", **options)
    return KlamathReproduction(
        {"seed": options["seed"]}, [], learn(concrete=True), learn(), _published(folder)
    )


def _simplicity(
    shepard: Source | None, progress: Callable[[str], None], **options: Any
) -> "SimplicityReproduction":
    from phonolearn.api.evolve import evolve
    from phonolearn.api.simulate import simulate
    from phonolearn.report.evolution import EvolveResult
    from phonolearn.report.simplicity import Condition, Fixed, SimplicityReproduction

    folder = EXAMPLES / "simplicity"
    published = _published(folder)
    cube = read_word_list(
        folder / "shepard.txt" if shepard is None else shepard, "the Shepard words"
    )
    if len(set(cube.cells["form"])) != 8 or len(cube.rows) != 8:
        raise InputError(
            f"{cube.name} does not have eight different words.\nList every combination of three "
            "two-valued features, with the last changing fastest."
        )

    def run(name: str, legal: Source, illegal: Source, **more: Any) -> EvolveResult:
        return evolve(
            legal, illegal, progress=lambda line: progress(f"{name}, {line}"), **options, **more
        )

    def learn(name: str, **more: Any) -> EvolveResult:
        legal, illegal, test = (
            folder / name / f"{part}.txt" for part in ("legal", "illegal", "test")
        )
        return run(name, legal, illegal, test=test if test.exists() else None, **more)

    def described(paper: dict[str, Any], results: dict[str, EvolveResult]) -> "list[Condition]":
        return [
            Condition(name, r, paper["conditions"].get(name, "")) for name, r in results.items()
        ]

    experiments = {
        paper["title"]: described(
            paper,
            {
                name: learn(name, copies=paper.get("copies"), trials=paper.get("trials"))
                for name in paper["conditions"]
            },
        )
        for paper in published["experiments"]
    }
    types = {}
    for name, corners in SHEPARD_TYPES.items():
        legal = [cube.cells["form"][int(corner, 2)] for corner in corners.split()]
        types[name] = run(name, legal, [w for w in cube.cells["form"] if w not in legal])
    blocking = {
        "control": learn("blocking-both"),
        "blocked": learn("blocking-both", start=learn("blocking-first")),
    }
    for paper, results in [(published["shepard"], types), (published["blocking"], blocking)]:
        experiments[paper["title"]] = described(paper, results)
    fixed = [
        Fixed(name, simulate(folder / name / "tableau.txt", **FIXED_SETTINGS, **options), note)
        for name, note in published["fixed"]["conditions"].items()
    ]
    return SimplicityReproduction(
        {key: options[key] for key in ("runs", "seed")},
        [shepard],
        published["source"],
        experiments,
        published["fixed"]["title"],
        fixed,
    )
