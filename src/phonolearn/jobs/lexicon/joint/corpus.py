"""The joint search's words (`AlignedCorpus`), and a lexicon's `Alignment` with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress, pairwise
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, Numbering, Ragged, add_by, offsets
from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.jobs.lexicon.joint.copying import reduplicants
from phonolearn.jobs.lexicon.joint.kernels.aligning import align_all
from phonolearn.jobs.lexicon.joint.kernels.rivals import number
from phonolearn.jobs.lexicon.undecided import free_stems
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.inventory import Form, Inventory

Lexicon = tuple[Form, ...]
"""One underlying form for each morpheme."""

_INDEL = 1.5


def edit_costs(inventory: Inventory) -> Floats:
    """What an edit costs before there is a grammar. Each costs more than storing a segment."""
    distances, vowel = inventory.distances, inventory.plus("syllabic")
    changes = (
        1.05 + np.minimum(0.11 * distances, 1.3) + 0.6 * (vowel[:, None] != vowel) * (distances > 2)
    )
    costs = np.pad(changes, (0, 1), constant_values=_INDEL)
    np.fill_diagonal(costs, 0)
    return costs


class Edits(NamedTuple):
    words: Ints
    sources: Ints
    results: Ints
    inner: Bools
    """Whether it is an insertion inside a morpheme."""
    in_stem: Bools


@dataclass(frozen=True, eq=False)
class Alignment:
    inputs: Inputs
    slots: Ragged
    places: Ints
    """How much of the word precedes each slot."""
    costs: Floats
    fits: Bools
    nothing: int

    @classmethod
    def of(cls, inputs: Inputs, words: Ragged, costs: Floats) -> "Alignment":
        forms = inputs.segments
        slots, places, totals, fits = align_all(
            forms.values,
            inputs.begins_morpheme,
            inputs.in_stem,
            forms.starts,
            words.values,
            words.starts,
            costs,
        )
        return cls(
            inputs,
            Ragged(slots, offsets(2 * forms.lengths + 1)),
            places,
            totals,
            fits,
            len(costs) - 1,
        )

    @cached_property
    def _segment_slots(self) -> Ints:
        forms = self.inputs.segments
        return 2 * np.arange(len(forms.values)) + forms.owner + 1

    @cached_property
    def sources(self) -> Ints:
        sources = np.full(len(self.slots.values), self.nothing)
        sources[self._segment_slots] = self.inputs.segments.values
        return sources

    @cached_property
    def edits(self) -> Edits:
        word, at, sources = self.slots.owner, self._segment_slots, self.sources
        inner, in_stem = np.zeros((2, len(word)), bool)
        inner[at - 1], in_stem[at] = ~self.inputs.begins_morpheme, self.inputs.in_stem
        made = np.flatnonzero((sources != self.slots.values) & self.fits[word])
        in_stem |= inner & np.roll(in_stem, 1)
        return Edits(word[made], sources[made], self.slots.values[made], inner[made], in_stem[made])

    def surprise(self, vowel: Bools) -> Floats:
        """Return minus the log of each word's probability, if each slot is guessed from the rest.

        Slots with the same kinds of neighbours count, and those with the same segments count more.
        """
        sources, at, size = self.sources, self._segment_slots, self.nothing + 1
        is_segment, edge = np.zeros((2, len(sources)), np.int64)
        is_segment[at], edge[self.slots.starts[1:] - 1] = 1, 1
        edge[at - 1] = self.inputs.begins_morpheme
        # Two gaps stand between words, so nothing is found beyond a word's edge.
        before, after = (
            np.where(is_segment, np.roll(sources, 2 * side), np.roll(sources, side))
            for side in (1, -1)
        )
        edges = np.where(is_segment, np.roll(edge, 1) + 2 * np.roll(edge, -1), edge)
        kind = np.append(vowel, 2)
        context = ((kind[sources] * 3 + kind[before]) * 3 + kind[after]) * 4 + edges
        outcome = np.where(sources == self.slots.values, size, self.slots.values)
        chance = np.where(outcome == size, 0.9, 0.02)
        for detail in (0, sources, after):
            context = context * size + detail
            chance = (_others(context * (size + 1) + outcome) + 2 * chance) / (_others(context) + 2)
        return add_by(self.slots.owner, -np.log(chance), len(self.fits))

    def derivable(self, allowed: Bools, *, anywhere: bool) -> Bools:
        """Return which words need only these edits, with insertion `anywhere` or only at edges."""
        word, sources, results, inner, _ = self.edits
        fits = self.fits.copy()
        fits[word[~allowed[sources, results] | (inner & (not anywhere))]] = False
        return fits


def _others(keys: Ints) -> Ints:
    """Return how many other keys equal each."""
    numbers = number(keys)[0]
    return np.bincount(numbers)[numbers] - 1


@dataclass(frozen=True, eq=False)
class AlignedCorpus:
    """Words keep the boundaries that the user has marked; the others' follow the lexicon."""

    paradigms: Paradigms
    edits: Bools | None = None
    """GEN's table, if it is known. Alternations that it cannot make cost more."""

    @cached_property
    def surface(self) -> Ragged:
        return self.paradigms.surface.segments

    @cached_property
    def weights(self) -> Floats:
        """A cell of a paradigm counts once, however frequent it is, and its variants share that."""
        data = self.paradigms
        cell, _ = Numbering().of_ragged(data.morphemes)
        return np.asarray(data.counts / np.bincount(cell, data.counts)[cell] * ~self.copies)

    @cached_property
    def copies(self) -> Bools:
        """The reduplicated words, but for any that are all that is known of their stems."""
        data, affixes = self.paradigms, list(reduplicants(self.paradigms))
        copies = np.isin(data.morphemes.values, affixes)
        copies = np.logical_or.reduceat(copies, data.morphemes.starts[:-1])
        return copies & np.isin(self.pivots, self.pivots[~copies])

    @cached_property
    def costs(self) -> Floats:
        costs = edit_costs(self.paradigms.inventory)
        if self.edits is not None:
            edits = self.edits.astype(np.float64)
            related = edits[:-1].T @ edits[:-1] > 0
            related[-1] = related[:, -1] = self.edits[-1] | self.edits[:, -1]
            costs += _INDEL * (~related & (costs > 0))
        return costs

    @cached_property
    def pivots(self) -> Ints:
        return free_stems(self.paradigms)

    @cached_property
    def shares(self) -> Floats:
        """Each word's part in its paradigm."""
        return 1 / np.bincount(self.pivots + 1, self.weights)[self.pivots + 1]

    @cached_property
    def shared(self) -> list[int]:
        """The other morphemes, the commonest first."""
        uses = np.bincount(self.paradigms.morphemes.values)
        return sorted(
            set(range(len(uses))) - set(self.pivots.tolist()), key=lambda m: (-uses[m], m)
        )

    def sample(self, odds: Floats, words: int) -> tuple["AlignedCorpus", list[int]]:
        """Draw whole paradigms, by their stems' odds. Also returns the morphemes kept."""
        data, stems = self.paradigms, np.unique(self.pivots)
        draws = np.random.default_rng(0).exponential(size=len(stems)) / odds[stems]
        order = stems[draws.argsort()]
        room = np.bincount(self.pivots + 1)[order + 1].cumsum() <= words
        chosen = (
            np.isin(self.pivots, order[room])
            if room.any()
            else np.arange(len(data.words)) % (1 + len(data.words) // words) == 0
        )
        kept = sorted({m for word in compress(data.words, chosen) for m in word.morphemes})
        renumbered = {m: i for i, m in enumerate(kept)}
        own = [
            w._replace(morphemes=tuple([renumbered[m] for m in w.morphemes]))
            for w in compress(data.words, chosen)
        ]
        labels = tuple(data.labels[m] for m in kept)
        return AlignedCorpus(
            Paradigms(data.inventory, labels, data.is_stem[kept], tuple(own)), self.edits
        ), kept

    def inputs(self, lexicon: Sequence[Form]) -> Inputs:
        return Inputs.joined(Ragged.of(lexicon), self.paradigms.is_stem, self.paradigms.morphemes)

    def align(self, lexicon: Sequence[Form]) -> Alignment:
        return Alignment.of(self.inputs(lexicon), self.surface, self.costs)

    def cuts(
        self, lexicon: Lexicon, alignment: Alignment, *, to_stem: bool = True
    ) -> list[list[int]]:
        """Return where each word's morphs begin and end.

        A segment inserted between two goes to the stem, or else the affix.
        """
        data, places, found = self.paradigms, alignment.places.tolist(), []
        is_stem = data.is_stem.tolist()
        for word, slot, size in zip(
            data.words, alignment.slots.starts.tolist(), self.surface.lengths.tolist(), strict=False
        ):
            cuts, remaining = [0], sum(len(lexicon[m]) for m in word.morphemes)
            for morpheme in word.morphemes[:-1]:
                slot, remaining = (
                    slot + 2 * len(lexicon[morpheme]),
                    remaining - len(lexicon[morpheme]),
                )
                takes_gap = is_stem[morpheme] == to_stem
                cuts.append(
                    max(
                        cuts[-1],
                        (places[slot + 1] if remaining else size) if takes_gap else places[slot],
                    )
                )
            found.append([0, *accumulate(map(len, word.morphs))] if word.marked else [*cuts, size])
        return found

    def segmented(
        self, lexicon: Lexicon, alignment: Alignment, *, to_stem: bool = True
    ) -> Paradigms:
        data, words = self.paradigms, []
        for word, cuts in zip(
            data.words, self.cuts(lexicon, alignment, to_stem=to_stem), strict=True
        ):
            form = word.form
            morphs = tuple([form[a:b] for a, b in pairwise(cuts)])
            words.append(Word(word.morphemes, morphs, word.tokens, word.place))
        return Paradigms(data.inventory, data.labels, data.is_stem, tuple(words))
