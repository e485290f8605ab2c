"""Inputs for a grammar to evaluate, with any outputs that the user gave them: `GivenInput`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.inventory import Form


@dataclass
class GivenInput:
    name: str
    """As it was typed."""
    morphs: tuple[Form, ...]
    stems: tuple[bool, ...]
    place: str
    counts: dict[Form, float] = field(default_factory=dict)
    """How often each output was observed. One with a count of 0 is only a candidate."""
    places: dict[Form, str] = field(default_factory=dict)
    labels: tuple[str, ...] = ()
    """Each morph's gloss if a class of morphemes lists it, and otherwise a blank."""


def as_inputs(given: Sequence[GivenInput]) -> Inputs:
    stems = np.array([stem for one in given for stem in one.stems], bool)
    labels = [label for one in given for label in one.labels or [""] * len(one.morphs)]
    each = np.array(labels, str).repeat([len(morph) for one in given for morph in one.morphs])
    return replace(Inputs.of([one.morphs for one in given], stems), labels=each)
