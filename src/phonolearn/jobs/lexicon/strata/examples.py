"""The mappings that strata are fitted to, from real words and invented ones: `ExampleSet`.

An invented input is a real word's, with another stem: one spliced from two real stems, or with a
consonant or vowel exchanged. The cascade says what becomes of it.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from random import Random
from typing import NamedTuple

from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.cascade import Cascade, Derivation, Morphs
from phonolearn.models.strata import Input
from phonolearn.phonology.inventory import Form

INVENTED, FRESH = 400, 200


class Example(NamedTuple):
    derivation: Derivation
    stems: tuple[bool, ...]
    share: float
    """Its tokens, divided among its derivations; 0 if it is invented."""

    def input(self, process: int) -> Input:
        return Input(self.derivation.before(process), self.stems, 1)

    def output(self, process: int) -> Form:
        """Return the form once so many processes have had their turn."""
        return sum(self.derivation.before(process), ())

    def varies(self, optional: Sequence[bool], first: int) -> bool:
        """Whether it meets an optional process, among those from `first` on that are listed."""
        steps = zip(self.derivation.steps[first:], optional, strict=False)
        return any(free and (step.sites or step.declined) for step, free in steps)


class ExampleSet:
    """`real` has the derivations of the words that the cascade derives."""

    def __init__(
        self,
        data: Paradigms,
        forms: Sequence[Form],
        cascade: Cascade,
        exceptions: Collection[int],
        seed: int,
    ) -> None:
        self.cascade, self._random = cascade, Random(seed)
        is_stem, aside = data.is_stem.tolist(), set(exceptions)
        self.optional = [process.optional for process in cascade.processes]
        repeats = Counter((word.morphemes, word.form) for word in data.words)
        self.words: list[tuple[Input, Form, float]] = []
        """The input, the output and the count of each word but the exceptions."""
        shares = data.observed.tolist()
        for number, (word, share) in enumerate(zip(data.words, shares, strict=True)):
            if number not in aside and share:
                given = Input(*data.input(word.morphemes, forms), 1)
                # However small its counts, a cell is as good as one token.
                count = max(word.tokens, share / repeats[word.morphemes, word.form])
                self.words.append((given, word.form, count))
        self.real: list[Example] = []
        self.underived = 0
        fullest = []
        for given, form, count in self.words:
            variants = cascade.variants(given.morphs, given.stems)
            right = [one for one in variants if one.form == form]
            self.real += [Example(one, given.stems, count / len(right)) for one in right]
            self.underived += not right
            if right:
                fullest.append(Example(variants[0], given.stems, count))

        self._stems = sorted({f for f, stem in zip(forms, is_stem, strict=True) if stem and f})
        self._vowel = data.inventory.plus("syllabic").tolist()
        segments = sorted({one for stem in self._stems for one in stem})
        self._alike = {v: [s for s in segments if self._vowel[s] == v] for v in (False, True)}
        self._seen = {(one.derivation.underlying, one.stems) for one in self.real}
        # Each process lends as many frames as any other, however rare it is.
        frames = (
            [one for one in self.real if one.derivation.steps[number].sites]
            for number in range(len(cascade.processes))
        )
        self._frames = [own for own in (self.real, *frames) if own]
        invented = self._invent(INVENTED + FRESH)
        # The later ones are the stranger, and both sets must have their share of those.
        self._random.shuffle(invented)
        cut = len(invented) * FRESH // (INVENTED + FRESH)
        self.fresh, self.invented = invented[:cut], invented[cut:]
        self._random.shuffle(fullest)
        self.for_choosing = fullest + self.invented
        """In these, even the optional processes apply wherever they can."""

    def _invent(self, size: int) -> list[Example]:
        found: list[Example] = []
        for turn in range(3 * size if self._frames and self._stems else 0):
            frame = self._random.choice(self._frames[turn % len(self._frames)])
            morphs: Morphs = tuple(
                self._varied(morph) if stem and morph else morph
                for morph, stem in zip(frame.derivation.underlying, frame.stems, strict=True)
            )
            if (morphs, frame.stems) not in self._seen:
                self._seen.add((morphs, frame.stems))
                found.append(Example(self.cascade.derive(morphs, frame.stems), frame.stems, 0))
            if len(found) == size:
                break
        return found

    def _varied(self, stem: Form) -> Form:
        random, vowel = self._random, self._vowel
        at = random.randrange(len(stem))
        if random.random() < 0.5:
            return (*stem[:at], random.choice(self._alike[vowel[stem[at]]]), *stem[at + 1 :])
        other = random.choice(self._stems)
        joints = [i for i, one in enumerate(other) if vowel[one] == vowel[stem[at]]]
        if not joints:
            return other
        joint = random.choice(joints)
        return random.choice([stem[:at] + other[joint:], other[:joint] + stem[at:]])
