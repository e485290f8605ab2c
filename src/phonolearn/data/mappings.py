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
    classes: tuple[frozenset[str], ...] | None = None
    """The classes that each morph is in, whatever has become of its form."""


def as_inputs(given: Sequence[GivenInput]) -> Inputs:
    stems = np.array([stem for one in given for stem in one.stems], bool)
    labels = [label for one in given for label in one.labels or [""] * len(one.morphs)]
    lengths = [len(morph) for one in given for morph in one.morphs]
    inputs = Inputs.of([one.morphs for one in given], stems)
    if given and given[0].classes is not None:
        classes = np.array([own for one in given for own in one.classes or ()], object)
        return replace(inputs, classes=classes.repeat(lengths))
    return replace(inputs, labels=np.array(labels, str).repeat(lengths))
