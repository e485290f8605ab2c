"""The strata for stress: one that `is_for_stress`, and `HIDING` what a table does not write."""

from phonolearn.models.strata import Stratum
from phonolearn.notation.processes import Process, parse_process

HIDING = {
    "secondary stress is not shown": "[+secondary] -> [-stress]",
    "monosyllables are not marked": "V -> [-stress] / # C₀ _ C₀ #",
}


def is_for_stress(stratum: Stratum) -> bool:
    """Say whether it assigns stress, and does nothing else."""
    grammar = stratum.grammar
    return grammar.assigns_stress and not (grammar.faithfulness or stratum.processes)


def only_hides(process: Process) -> bool:
    return str(process) in (str(parse_process(text)) for text in HIDING.values())
