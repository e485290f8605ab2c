"""How the jobs are offered: what each starts from, and which of its options stand in front.

A job that is named nowhere here still appears, under "other", with the form that it declares.
"""

from typing import NamedTuple

from phonolearn import jobs


class Start(NamedTuple):
    title: str
    hint: str
    jobs: list[str]
    sample: str
    """A few rows, as the grid would have them."""
    grammar: bool = False
    """Its jobs are given a grammar, without which they would expect listed tableaux."""


def _known(names: str) -> list[str]:
    return [name for name in names.split() if name in jobs.NAMES]


STARTS = {
    "paradigms": Start(
        "A paradigm table",
        "Find underlying forms, processes and constraints.",
        _known("lexicon"),
        "gloss\tstem\tplural\nhorn\trok\troɡar\njuice\tsok\tsokar",
    ),
    "words": Start(
        "A word list",
        "Learn its phonotactics, its stress or its phonemes.",
        _known("phonotactics stress phonemes evolve"),
        "word\tcount\nˈtaŋa\t12\nʃiˈmeki\t3",
    ),
    "inputs": Start(
        "Inputs and constraints",
        "Have the candidates made, and try rankings or weights.",
        _known("tableau rank typology fit simulate"),
        "input\toutput\npat\tpati\nata\tʔata",
        grammar=True,
    ),
    "tableaux": Start(
        "Tableaux",
        "Rank or weight the constraints, or list the typology.",
        _known("rank fit simulate typology convert"),
        "input\toutput\tfrequency\tNoCoda\tMax\npat\tpa\t1\t\t1\n\tpat\t\t1\t",
    ),
    "model": Start("A saved model", "", _known("predict sample"), "form\nblɪk\nbnɪk"),
}
_PLACED = {"examples", *(name for start in STARTS.values() for name in start.jobs)}
STARTS["other"] = Start("Other", "", [name for name in jobs.NAMES if name not in _PLACED], "")

FRONT = {
    "convert": "to",
    "evolve": "runs trials",
    "fit": "sd drop",
    "inspect": "words constraint data",
    "lexicon": "concrete",
    "phonemes": "pairs",
    "phonotactics": "counts detail",
    "rank": "framework bias",
    "reproduce": "runs",
    "sample": "count length",
    "simulate": "framework trials",
    "tableau": "ranking framework rows",
    "typology": "framework",
}
"""Beside those that are required. Any option that has been set comes to the front too."""

READING = ("roles", "encoding", "skip_bad_rows", "acute", "digits")
"""These go with the data, whatever the job."""

COMPILING = {
    "lexicon": ("problem-set", {"paradigms": "nouns.csv"}, {}),
    "phonotactics": ("word-list", {"words": "words.txt"}, {"max_constraints": 4}),
    "simulate": ("tableaux", {"tableaux": "codas.txt"}, {"trials": 100}),
    "evolve": ("simplicity/vv", {"legal": "legal.txt", "illegal": "illegal.txt"}, {"runs": 1}),
}
"""For each job with compiled code, a short run that compiles it: an example, files and options."""


def start_for(job: str, *, grammar: bool) -> str:
    fitting = [key for key, start in STARTS.items() if job in start.jobs]
    return next((key for key in fitting if STARTS[key].grammar == grammar), fitting[0])
