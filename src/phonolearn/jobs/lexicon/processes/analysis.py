"""What the search for processes is told (`Steering`), and what it finds (`ProcessAnalysis`).

Morphemes and words are numbered as in the paradigms that were given.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from phonolearn.data.paradigms import Paradigms
from phonolearn.jobs.lexicon.processes.length import Length
from phonolearn.notation.processes import Process
from phonolearn.phonology.inventory import Form, Inventory


@dataclass(frozen=True)
class Steering:
    """The inventory of the paradigms must have every segment that this names."""

    listed: Mapping[int, Sequence[Form]] = field(default_factory=dict)
    """For some morphemes, the only forms to choose among."""
    concrete: bool = False
    """Try only allomorphs and composites of them."""
    given: Sequence[Process] = ()
    """They are kept as written, and in this order."""
    only_given: bool = False
    forbidden: Sequence[Process] = ()
    """No learned process may do what one of these does, in most of the words that it changes."""
    exceptions: Collection[int] = ()
    """Words that are stored whole, and so are evidence for nothing."""


class OpenForm(NamedTuple):
    form: Form
    probability: float


class RivalCascade(NamedTuple):
    """Another analysis, which is nearly as short."""

    longer: float
    """By how many nats. For a large lexicon this and the forms are those of a sample."""
    processes: tuple[Process, ...]
    forms: Mapping[int, Form]
    """The morphemes whose forms differ."""


@dataclass(frozen=True, eq=False)
class ProcessAnalysis:
    paradigms: Paradigms
    """The same words, with their boundaries, over an inventory that may have gained vowels."""
    forms: tuple[Form, ...]
    """Each morpheme's underlying form."""
    open_forms: Mapping[int, tuple[OpenForm, ...]]
    """For a stem that a missing cell would decide, all that fit. The first is that in `forms`."""
    processes: tuple[Process, ...]
    """In order. Some are optional, if words vary."""
    costs: tuple[float, ...]
    """The nats that each takes, in its shortest wording. A given one takes none."""
    exceptions: tuple[int, ...]
    """The words that are not derived, or were marked."""
    length: Length
    rivals: tuple[RivalCascade, ...]
    settled: bool
    """The search stopped because it had long found nothing shorter, and not for want of time."""
    steering: Steering

    @property
    def inventory(self) -> Inventory:
        return self.paradigms.inventory
