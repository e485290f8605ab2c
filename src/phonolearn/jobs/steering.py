"""The options that steer a search, as additions to its grammar file: `steered`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from phonolearn.errors import InputError
from phonolearn.formats.grammar_sections import lines_of
from phonolearn.formats.grammar_specs import ForbiddenSpec
from phonolearn.formats.grammars import GrammarFile

_ARROW = re.compile("->|→|(?<!>)>(?!>)")
# A constraint's name has a capital or a bracket, and a process's has neither.
_NAME = re.compile(r"[^\sA-Z*\[({][^*\[\](){}]*[a-z0-9]")


def steered(
    written: GrammarFile, processes: Sequence[str], forbid: Sequence[str]
) -> tuple[GrammarFile, list[str]]:
    """Also returns the names of forbidden processes, which mean nothing until some are found."""
    spec, forbid = written.spec, [item.strip() for item in forbid]
    if processes and spec.strata:
        raise InputError(
            f"--process has no place among the strata of {written.name}.\n"
            "Write the process there, in the stratum where it belongs."
        )
    rules = [item for item in forbid if _ARROW.search(item)]
    names = [item for item in forbid if item not in rules and _is_name(item)]
    constraints = [item for item in forbid if item not in (*rules, *names)]
    forbidden = ForbiddenSpec(
        [*lines_of(spec.forbidden.processes), *rules] or "",
        [*lines_of(spec.forbidden.constraints), *constraints] or "",
    )
    given = [*lines_of(spec.processes), *processes]
    spec = structs.replace(spec, processes=given, forbidden=forbidden)
    # An error in the notation must not be blamed on a file that does not hold it.
    options = [name for name, own in (("--process", processes), ("--forbid", forbid)) if own]
    sources = [written.name] if (written.text or written.spec.constraints) or not options else []
    return replace(written, spec=spec, name=" or ".join([*sources, *options])), names


def _is_name(item: str) -> bool:
    """A name of several words may have been typed with a capital."""
    return bool(_NAME.fullmatch(item.lower() if " " in item else item))
