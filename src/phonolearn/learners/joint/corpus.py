"""The words that the joint search works on (`Corpus`), and a lexicon's `Alignment` with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress, pairwise

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, Ragged, offsets
from phonolearn.constraints.faithfulness import Inputs
from phonolearn.learners.joint.kernels.aligning import align_all
from phonolearn.learners.paradigms import Paradigms, Word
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
    def edits(self) -> tuple[Ints, Ints, Ints, Bools]:
        """Each edit's word, source and result, and whether it is an insertion inside a morpheme."""
        forms, word = self.inputs.segments, self.slots.owner
        at = 2 * np.arange(len(forms.values)) + forms.owner
        sources, inner = np.full(len(word), self.nothing), np.zeros(len(word), bool)
        sources[at + 1], inner[at] = forms.values, ~self.inputs.begins_morpheme
        made = np.flatnonzero((sources != self.slots.values) & self.fits[word])
        return word[made], sources[made], self.slots.values[made], inner[made]

    def derivable(self, allowed: Bools, *, anywhere: bool) -> Bools:
        """Return which words need only these edits, with insertion `anywhere` or only at edges."""
        word, sources, results, inner = self.edits
        fits = self.fits.copy()
        fits[word[~allowed[sources, results] | (inner & (not anywhere))]] = False
        return fits


@dataclass(frozen=True, eq=False)
class Corpus:
    """Words keep the boundaries that the user has marked; the others' follow the lexicon."""

    paradigms: Paradigms

    @cached_property
    def surface(self) -> Ragged:
        return self.paradigms.surface.segments

    @cached_property
    def weights(self) -> Floats:
        """A cell of a paradigm counts once, however frequent it is, and its variants share that."""
        data = self.paradigms
        _, cell = np.unique([hash(word.morphemes) for word in data.words], return_inverse=True)
        return np.asarray(data.counts / np.bincount(cell, data.counts)[cell])

    @cached_property
    def costs(self) -> Floats:
        return edit_costs(self.paradigms.inventory)

    @cached_property
    def pivots(self) -> Ints:
        """Each word's *free* morpheme, or -1: a stem that is the rarest part of all its words.

        No two share a word, so all can be re-estimated at once when an affix changes.
        """
        data = self.paradigms
        uses = np.bincount(data.morphemes.values).tolist()
        rank = [
            (not stem, used, m)
            for m, (stem, used) in enumerate(zip(data.is_stem, uses, strict=True))
        ]
        rarest = np.array([min(word.morphemes, key=rank.__getitem__) for word in data.words])
        free = np.bincount(rarest, minlength=len(uses)) == uses
        return np.where(free[rarest], rarest, -1)

    @cached_property
    def shared(self) -> list[int]:
        """The other morphemes, the commonest first."""
        uses = np.bincount(self.paradigms.morphemes.values)
        return sorted(
            set(range(len(uses))) - set(self.pivots.tolist()), key=lambda m: (-uses[m], m)
        )

    def sample(self, odds: Floats, words: int) -> tuple["Corpus", list[int]]:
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
        number = {m: i for i, m in enumerate(kept)}
        own = [
            w._replace(morphemes=tuple([number[m] for m in w.morphemes]))
            for w in compress(data.words, chosen)
        ]
        labels = tuple(data.labels[m] for m in kept)
        return Corpus(Paradigms(data.inventory, labels, data.is_stem[kept], tuple(own))), kept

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
