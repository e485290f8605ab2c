"""Changes that many morphemes make at once: `Moves`.

They are MaxLex's joint moves, and shifts of an affix's boundary that its stems follow.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from phonolearn.arrays import Ragged, first_best
from phonolearn.jobs.lexicon.joint.corpus import Alignment, Lexicon
from phonolearn.jobs.lexicon.joint.judging import Hypothesis, Judge
from phonolearn.jobs.lexicon.joint.segmentation import BoundaryFinder, replaced
from phonolearn.jobs.lexicon.maxlex.hypotheses import Hypotheses
from phonolearn.jobs.lexicon.maxlex.moves import propose
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.inventory import Form

_ALLOMORPHS, _SHIFTS, _UNACCENTED = 6, 4, 8


class Moves:
    def __init__(self, judge: Judge) -> None:
        self._judge, self._corpus = judge, judge.corpus
        self._segmenter = BoundaryFinder(judge.corpus, judge.listed)
        self._marked = all(word.marked for word in judge.corpus.paradigms.words)
        self._plain = judge.corpus.paradigms.inventory.unaccented()

    def away_from(self, here: Hypothesis, *, abstract: bool) -> list[Lexicon]:
        stems, affixes = (self._judge.pool(here, to_stem=side) for side in (True, False))
        if abstract:
            stems.open_alternations(range(len(here.lexicon)))
        found = [*self._together(stems, here.lexicon), *self._together(affixes, here.lexicon)]
        if self._plain:
            # Accent that the grammar can place need not be stored, even if no allomorph lacks it.
            broadest = sorted(found, key=lambda one: -len(changes(here.lexicon, one)))
            found += [
                tuple(tuple([self._plain.get(s, s) for s in form]) for form in lexicon)
                for lexicon in [here.lexicon, *list(dict.fromkeys(broadest))[:_UNACCENTED]]
            ]
            found += [self._accent_moved(here, step) for step in (-1, 1)]
        found += [*self._of_affixes(affixes, here.lexicon), *self._trimmed(here.lexicon)]
        found += [] if self._marked else self._handed_over(here)
        listed = self._judge.listed.items()
        return [one for one in dict.fromkeys(found) if all(one[m] in own for m, own in listed)]

    def longer_affixes(self, here: Hypothesis) -> dict[int, Form]:
        """Give every affix the commonest of its longest allomorphs, of those that recur."""
        data = self._corpus.segmented(here.lexicon, here.alignment, to_stem=False)
        longest = {
            m: max(own, key=lambda form: (len(form) * (own[form] > 1), own[form], form))
            for m, own in enumerate(data.allomorphs)
            if not data.is_stem[m] and m not in self._judge.listed
        }
        return {m: form for m, form in longest.items() if len(form) > len(here.lexicon[m])}

    def with_affixes(self, lexicon: Lexicon, affixes: dict[int, Form]) -> Lexicon:
        changed = replaced(lexicon, affixes)
        if self._marked or changed == lexicon:
            return changed
        return self._segmenter.restemmed(changed, None, slack=0.3)

    def _accent_moved(self, here: Hypothesis, step: int) -> Lexicon:
        """Return each morpheme's commonest form, if every word's accents are moved by a vowel."""
        data = self._corpus.segmented(here.lexicon, here.alignment)
        vowel, marked = data.inventory.plus("syllabic"), {b: a for a, b in self._plain.items()}
        counts = [Counter[Form]() for _ in data.labels]
        for word in data.words:
            form = [self._plain.get(segment, segment) for segment in word.form]
            vowels = [i for i, segment in enumerate(word.form) if vowel[segment]]
            for rank, i in enumerate(vowels):
                if word.form[i] in self._plain:
                    to = vowels[min(max(rank + step, 0), len(vowels) - 1)]
                    form[to] = marked.get(form[to], form[to])
            segments = iter(form)
            for morpheme, morph in zip(word.morphemes, word.morphs, strict=True):
                counts[morpheme][tuple(islice(segments, len(morph)))] += 1
        return tuple(own.most_common(1)[0][0] for own in counts)

    def _of_affixes(self, pool: Hypotheses, lexicon: Lexicon) -> Iterator[Lexicon]:
        for morpheme in self._corpus.shared:
            ranked = pool.arrays.ranked.take(np.array([morpheme])).values[:_ALLOMORPHS]
            own = [pool.forms[candidate] for candidate in ranked]
            yield from (replaced(lexicon, {morpheme: form}) for form in own)
            if not self._marked:
                shifted = self._segmenter.candidates(lexicon, morpheme)[:_SHIFTS]
                for form in dict.fromkeys([*own, *shifted]):
                    changed = replaced(lexicon, {morpheme: form})
                    yield self._segmenter.restemmed(changed, morpheme, slack=0.3)

    def _handed_over(self, here: Hypothesis) -> Iterator[Lexicon]:
        """What stems have only beside one affix may be that affix's, varying by assimilation."""
        lexicon = here.lexicon
        data = self._corpus.segmented(lexicon, here.alignment)
        shortest = [min(map(len, own), default=0) for own in data.allomorphs]
        extras: dict[tuple[int, bool], dict[int, Form]] = defaultdict(dict)
        for word in data.words:
            for i, pair in enumerate(pairwise(word.morphemes)):
                prefixed = bool(data.is_stem[pair[1]])
                stem, affix, morph = pair[prefixed], pair[not prefixed], word.morphs[i + prefixed]
                size = min(len(morph), len(lexicon[stem])) - shortest[stem]
                if size > 0 and data.is_stem[stem] and not data.is_stem[affix]:
                    extras[affix, prefixed][stem] = morph[:size] if prefixed else morph[-size:]
        for (affix, prefixed), own in extras.items():
            stems = {
                m: lexicon[m][len(extra) :] if prefixed else lexicon[m][: -len(extra)]
                for m, extra in own.items()
            }
            for extra, count in Counter(own.values()).most_common(2):
                if count > 1:
                    longer = lexicon[affix] + extra if prefixed else extra + lexicon[affix]
                    yield replaced(lexicon, stems | {affix: longer})

    def _trimmed(self, lexicon: Lexicon) -> Iterator[Lexicon]:
        """A vowel that many stems have at an edge may be inserted, though it never alternates."""
        data = self._corpus.paradigms
        vowel = data.inventory.plus("syllabic")
        for end, rest in [(0, slice(1, None)), (-1, slice(-1))]:
            stems = {m: f for m, f in enumerate(lexicon) if data.is_stem[m] and len(f) > 1}
            counts = Counter(form[end] for form in stems.values() if vowel[form[end]])
            for segment, count in counts.most_common(1):
                if count > len(stems) / 3:
                    yield replaced(
                        lexicon, {m: f[rest] for m, f in stems.items() if f[end] == segment}
                    )

    def _together(self, pool: Hypotheses, lexicon: Lexicon) -> Iterator[Lexicon]:
        """Each morpheme takes the nearest form to its own that the move allows."""
        data, arrays = self._corpus.paradigms, pool.arrays
        ranked, awake = arrays.ranked, np.ones(len(pool), bool)
        current = Ragged.of(lexicon).take(arrays.morpheme)
        flags = np.zeros(len(current.values), bool)
        distance = Alignment.of(
            Inputs(current, flags, flags), arrays.forms, self._corpus.costs
        ).costs
        for move in propose(pool, data.inventory, set()):
            allowed = move.allowed(pool, awake)
            nearness = -(distance + 1e6 * ~allowed)[ranked.values]
            nearest = ranked.values[first_best(nearness, ranked.starts, 1e-6)]
            moving = np.bincount(arrays.morpheme, ~allowed) > 0
            for scope in (moving & data.is_stem, moving & ~data.is_stem, moving):
                moved = {m: pool.forms[nearest[m]] for m in np.flatnonzero(scope).tolist()}
                yield replaced(lexicon, moved)


def changes(before: Lexicon, after: Lexicon) -> tuple[tuple[int, Form], ...]:
    pairs = enumerate(zip(before, after, strict=True))
    return tuple([(morpheme, new) for morpheme, (old, new) in pairs if old != new])
