"""Infixes and reduplicants that are worth trying: `sightings`.

Each cell's words are compared with guesses at their stems, as strings and with no phonology. This
is rough, but quick, and for most languages it finds nothing. `arranging` makes the choice.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from phonolearn.data.paradigms import Paradigms
from phonolearn.jobs.lexicon.processes import length
from phonolearn.phonology.attachment import (
    COPIES,
    PREFIX,
    SITES,
    SUFFIX,
    Affix,
    Attachment,
)
from phonolearn.phonology.inventory import Form

# Every pattern is tried on a few of a cell's words, and the best on more.
_CELLS, _FEW, _MORE, _BEST = 64, 12, 60, 16
_SIBLINGS, _LONGEST, _MATCHES, _OTHERS, _USUAL_SITES = 8, 40, 12, 3, 3
# Rough prices in nats, of an edit and of a stored segment.
_EDIT, _SEGMENT = 6.0, 2.5
# A pattern must match this share of the words exactly, and spare so many edits for each.
_SHARE, _SPARED = 0.25, 0.25
# A change of so many features is a whole edit.
_UNLIKE = 3
# The places in a pattern's gloss.
_BEFORE, _INFIX, _COPY, _STEM, _AFTER = range(5)
# A copy and its source often come to differ in these.
_IGNORED = ("long", "voice", "spread")
_AFTER_ONSET = "after the first onset"
_IS_STEM = tuple(place == _STEM for place in range(5))

_Cell = tuple[int, ...]
"""Its affixes, with -1 for the stem."""
_Pattern = tuple[Attachment | None, Attachment | None]
"""An infix and a reduplicant."""
_Pair = tuple[Form, list[Form]]
"""A word, and the guesses at its stem."""


class Sighting(NamedTuple):
    morpheme: int
    affixes: list[Affix]
    """The likeliest first."""
    more: bool
    """The morpheme seems to have a prefix or suffix as well."""


class _Fit(NamedTuple):
    cost: float
    edits: tuple[float, ...]
    forms: tuple[Form, ...]
    """For each place of the gloss."""


def sightings(
    data: Paradigms, known: Mapping[int, Sequence[Affix]], divisible: Collection[int]
) -> list[Sighting]:
    """Nothing is sought for the morphemes that are `known`. A `divisible` one may have two."""
    fits, fitter = {}, _Fitter(data)
    for cell, (pairs, marked) in _pairs(data, fitter.plain).items():
        if own := fitter.fits(pairs, inside=not marked):
            fits[cell] = own
    cells = Counter(_cell(data, word.morphemes) for word in data.words) if fits else Counter()
    found: list[Sighting] = []
    taken = {(m, bool(a.attachment.copy)) for m, own in known.items() for a in own}
    while True:
        options = [
            option
            for m, copy in product(
                sorted({m for cell in fits for m in cell} - {-1, *known}), (0, 1)
            )
            if (m, copy) not in taken and (m in divisible or (m, not copy) not in taken)
            if (option := _credited(m, copy, fits, cells, taken))
        ]
        if not options:
            return found
        found.append(max(options, key=lambda option: option[0])[1])
        taken.add((found[-1].morpheme, bool(found[-1].affixes[0].attachment.copy)))


def _credited(
    morpheme: int,
    copy: int,
    fits: dict[_Cell, dict[_Pattern, _Fit]],
    cells: Counter[_Cell],
    taken: Collection[tuple[int, bool]],
) -> tuple[tuple[float, ...], Sighting] | None:
    """Say how much it would spare to lay the infixes or the copies in its cells to a morpheme."""
    own = [c for c in cells if morpheme in c and all((m, bool(copy)) not in taken for m in c)]
    seen = sorted((cell for cell in own if cell in fits), key=len)
    best: dict[Attachment | None, dict[_Cell, tuple[_Pattern, _Fit]]] = defaultdict(dict)
    for cell in seen:
        for pattern, fit in fits[cell].items():
            best[pattern[copy]].setdefault(cell, (pattern, fit))
    without = best.pop(None, {})
    # A cell that has the morpheme, and no sign of this, counts against it.
    lost = sum(min(cells[cell], _MORE) for cell in own if cell not in fits) * _EDIT * _SPARED
    gains = {
        attachment: sum(without[c][1].cost - fit.cost for c, (_, fit) in where.items()) - lost
        for attachment, where in best.items()
        if attachment
    }
    distinct: dict[object, Sighting] = {}
    top = max(gains.values(), default=0)
    away = seen[0].index(morpheme) - seen[0].index(-1) if seen else 0
    for attachment in sorted(
        gains, key=lambda a: (-round(gains[a], 3), a.from_right != (away > 0))
    ):
        if gains[attachment] > max(top / 2, 0):
            edits = tuple(fit.edits for _, fit in best[attachment].values())
            cell, (pattern, fit) = next(iter(best[attachment].items()))
            # Stress may be predictable, and then it is not there to count from.
            stressed = "stressed" in attachment.site + attachment.copy
            distinct.setdefault((edits, stressed), _sighting(morpheme, cell, pattern, copy, fit))
            if not (stressed or any(map(any, edits))):
                break
    if not distinct:
        return None
    first, *others = list(distinct.values())[: 1 + _OTHERS]
    # Of two morphemes that are always together, it is the one on that side, and nearer the stem.
    rank = round(top, 3), (away > 0) == first.affixes[0].attachment.from_right, -abs(away)
    return rank, first._replace(affixes=[one.affixes[0] for one in (first, *others)])


def _sighting(morpheme: int, cell: _Cell, pattern: _Pattern, copy: int, fit: _Fit) -> Sighting:
    attachment, form = pattern[copy], fit.forms[_COPY if copy else _INFIX]
    assert attachment
    outer = {PREFIX: fit.forms[_BEFORE], SUFFIX: fit.forms[_AFTER]}
    if not (attachment.inside or form or (pattern[0] and len(cell) == 2)):
        # With nothing between the copy and the stem, the affix has what is beyond the copy.
        beyond = outer.pop(attachment.site)
        attachment = attachment._replace(copy_first=attachment.site == SUFFIX)
        form = beyond if len(cell) == 2 else ()
    return Sighting(morpheme, [Affix(attachment, form)], len(cell) == 2 and any(outer.values()))


class _Fitter:
    def __init__(self, data: Paradigms) -> None:
        inventory = data.inventory
        self._affixer, self._vowel = data.affixer, inventory.plus("syllabic").tolist()
        self._changes = np.minimum(inventory.distances / _UNLIKE, 1).tolist()
        columns = [c for name in _IGNORED if (c := inventory.column(name)) is not None]
        keys = [row.tobytes() for row in np.delete(inventory.values, columns, axis=1)]
        most_marked = np.argsort(-inventory.values[:, columns].sum(axis=1), kind="stable").tolist()
        plainest, unaccented = {keys[s]: s for s in most_marked}, inventory.unaccented()
        self._plain = [plainest[keys[unaccented.get(s, s)]] for s in range(len(inventory))]
        self._matches, self._edits = cache(_matches), cache(self._distance)
        self._skeleton, self._site = cache(self._parts), cache(data.affixer.site)
        self._copy = cache(lambda stem, copy: self.plain(data.affixer.copy(stem, copy)))

    def plain(self, form: Form) -> Form:
        """Return a form without its accent, or the other features that are ignored."""
        return tuple([self._plain[one] for one in form])

    def _distance(self, one: Form, other: Form) -> float:
        edits: float = max(len(one), len(other)) - len(_shared(one, other))
        if edits and len(one) == len(other):
            return min(edits, sum([self._changes[a][b] for a, b in zip(one, other, strict=True)]))
        return edits

    def fits(self, pairs: list[_Pair], *, inside: bool) -> dict[_Pattern, _Fit]:
        """Return the best patterns, in order, and the plain one; or none, if that will do."""
        few = pairs[:_FEW]
        plain = self._fit((None, None), few)
        if plain is None or sum(plain.edits) < _SPARED * len(few):
            return {}
        tried = ((one, self._fit(one, few)) for one in self._patterns(few, inside=inside))
        found = _ranked({one: fit for one, fit in tried if fit})
        if not found or next(iter(found.values())).cost > plain.cost - _EDIT * _SPARED * len(few):
            return {}
        # The best with no infix, and the best with no copy, show what each of them spares.
        halves = [next((one for one in found if not one[i]), (None, None)) for i in (0, 1)]
        again = ((one, self._fit(one, pairs)) for one in [*list(found)[:_BEST], *halves])
        return _ranked(
            {one: fit for one, fit in again if fit}
            | {(None, None): self._fit((None, None), pairs) or plain}
        )

    def _patterns(self, pairs: list[_Pair], *, inside: bool) -> Iterator[_Pattern]:
        enough = max(2, _SHARE * len(pairs))
        sites = list(SITES)[2:] if inside else []
        broken = sum(
            any(not self._matches(word, ((), self.plain(stem), ())) for stem in stems)
            for word, stems in pairs
        )
        infixes = [Attachment(site) for site in sites if broken >= enough]
        yield from ((infix, None) for infix in infixes)
        for copy in COPIES:
            copies = [found for pair in pairs if (found := self._copied(*pair, copy))]
            # Stems that happen to have a consonant of an ordinary affix seem to have it copied.
            usual = {one for one in set().union(*copies) if not self._vowel[one]}
            usual = {one for one in usual if 4 * sum(one in w for w, _ in pairs) > 3 * len(pairs)}
            telling = [own for own in copies if any(self._tells(one, usual) for one in own)]
            if len(copies) < enough or len(set(telling)) < max(2, enough - 1):
                continue
            for edge in (Attachment(PREFIX, copy, True), Attachment(SUFFIX, copy, False)):
                yield None, edge
                # An infix in the copy leaves the stem whole.
                for infix in map(Attachment, sites[:_USUAL_SITES]):
                    if infixes or infix.from_right == edge.from_right:
                        yield infix, edge
            for site in sites:
                if sum(self._shows(*pair, site, copy) for pair in pairs) >= enough:
                    yield from ((None, Attachment(site, copy, first)) for first in (True, False))

    def _shows(self, word: Form, stems: list[Form], site: str, copy: str) -> bool:
        """Whether a word has a stem with a copy inside it, whatever else may be there."""
        for guess in stems:
            stem, at = self.plain(guess), self._site(guess, site)
            own = self._copy(guess, copy)
            if own and self._matches(word, ((), stem[:at], own, stem[at:], ())):
                return True
        return False

    def _tells(self, segment: int, usual: Collection[int]) -> bool:
        return not self._vowel[segment] and segment not in usual

    def _copied(self, word: Form, stems: list[Form], copy: str) -> Form:
        """Return a copy that the word has the segments for."""
        for guess in stems:
            stem, own = self.plain(guess), self._copy(guess, copy)
            if own and all(word.count(one) >= stem.count(one) + own.count(one) for one in own):
                return own
        return ()

    def _fit(self, pattern: _Pattern, pairs: list[_Pair]) -> _Fit | None:
        """Give the affixes the segments that most words have there, and count the edits left."""
        skeletons = [[self._skeleton(pattern, stem) for stem in stems] for _, stems in pairs]
        votes: Counter[tuple[Form, Form]] = Counter()
        matches = []
        for (word, _), own in zip(pairs, skeletons, strict=True):
            found = [
                dict(zip(places, gaps, strict=True))
                for chunks, places in own
                for gaps in self._matches(word, chunks)
            ]
            matches += found
            inside = ((one.get(_INFIX, ()), one.get(_COPY, ())) for one in found)
            votes.update({(a, b): 1 for a, b in inside if a or not pattern[0]})
        inner = max(
            votes, key=lambda own: (votes[own], len(own[0]), -len(own[1])), default=((), ())
        )
        if any(pattern) and votes[inner] < max(2, _SHARE * len(pairs)):
            return None
        matches = [one for one in matches if (one.get(_INFIX, ()), one.get(_COPY, ())) == inner]
        before, after = (Counter(one[place] for one in matches) for place in (_BEFORE, _AFTER))
        usual = [max(own, key=lambda f: (own[f], -len(f)), default=()) for own in (before, after)]
        forms = (usual[0], *inner, (), usual[1])
        edits = tuple(
            min(
                self._edits(word, _filled(chunks, [forms[p] for p in places]))
                for chunks, places in own
            )
            for (word, _), own in zip(pairs, skeletons, strict=True)
        )
        cost = _EDIT * sum(edits) + _SEGMENT * sum(map(len, forms))
        return _Fit(cost + sum(length.attachment_price(a) for a in pattern if a), edits, forms)

    def _parts(self, pattern: _Pattern, stem: Form) -> tuple[tuple[Form, ...], list[int]]:
        """Return what a word has of its stem, and the places of the affixes between those parts."""
        forms = [stem if own else () for own in _IS_STEM]
        attachments = (None, *pattern, None, None) if any(pattern) else ()
        chunks: list[Form] = [()]
        places = []
        for place, form, copied in self._affixer.pieces(forms, _IS_STEM, attachments):
            if copied or place == _STEM:
                chunks[-1] += self.plain(form)
            elif place in (_BEFORE, _AFTER) or pattern[place - _INFIX]:
                chunks.append(())
                places.append(place)
        return tuple(chunks), places


def _matches(word: Form, chunks: tuple[Form, ...]) -> list[tuple[Form, ...]]:
    """Return the ways to fill the gaps between some chunks so as to make a word."""
    first, *rest = chunks
    if word[: len(first)] != first:
        return []
    word = word[len(first) :]
    if not rest:
        return [] if word else [()]
    if len(rest) == 1 and not rest[0]:
        return [(word,)]
    found: list[tuple[Form, ...]] = []
    for size in range(len(word) - sum(map(len, rest)) + 1):
        if len(found) < _MATCHES and word[size : size + len(rest[0])] == rest[0]:
            found += [(word[:size], *more) for more in _matches(word[size:], tuple(rest))]
    return found


def _filled(chunks: Sequence[Form], gaps: Sequence[Form]) -> Form:
    return sum((gap + chunk for gap, chunk in zip(gaps, chunks[1:], strict=True)), chunks[0])


def _ranked(fits: dict[_Pattern, _Fit]) -> dict[_Pattern, _Fit]:
    return dict(sorted(fits.items(), key=lambda pair: pair[1].cost))


@lru_cache(4096)
def _shared(one: Form, other: Form) -> Form:
    """Return the segments that two forms have in the same order."""
    if one == other:
        return one
    blocks = SequenceMatcher(None, one, other).get_matching_blocks()
    return sum((one[start : start + size] for start, _, size in blocks), ())


def _stretch(one: Form, other: Form) -> Form:
    start, _, size = SequenceMatcher(None, one, other).find_longest_match()
    return one[start : start + size]


def _undoubled(form: Form) -> Form:
    for size in range(len(form) // 2, 1, -1):
        for at in range(len(form) - 2 * size + 1):
            if form[at] == form[at + size] and form[at : at + size] == form[at + size :][:size]:
                return form[:at] + form[at + size :]
    return form


def _ever_present(data: Paradigms, words: Sequence[Form]) -> int:
    """Return the length of what nearly all words have after their differing first onsets.

    An infix that is in every cell cannot be found by comparing the cells.
    """
    rests = [word[data.affixer.site(word, _AFTER_ONSET) :] for word in words]
    if len({word[:1] for word in words}) > 2:
        for size in (3, 2):
            if max(Counter(rest[:size] for rest in rests).values()) > (1 - _SHARE) * len(words):
                return size
    return 0


def _cell(data: Paradigms, morphemes: Sequence[int]) -> _Cell:
    return tuple([-1 if data.is_stem[m] else m for m in morphemes])


def _pairs(data: Paradigms, plain: Callable[[Form], Form]) -> dict[_Cell, tuple[list[_Pair], bool]]:
    """Return some words of the commonest cells, and whether the user has marked their affixes."""
    paradigms: dict[int, dict[_Cell, Form]] = defaultdict(dict)
    stems, marked = defaultdict(list), set()
    for word in data.words:
        cell, form = _cell(data, word.morphemes), word.form
        if cell.count(-1) == 1 and 0 < len(form) <= _LONGEST:
            paradigms[word.morphemes[cell.index(-1)]].setdefault(cell, form)
            marked.update([cell] * word.marked)
    for stem, own in paradigms.items():
        for cell in own if len(set(own.values())) > 1 else ():
            stems[cell].append(stem)

    shortest = [min(own.values(), key=len) for own in list(paradigms.values())[:_MORE]]
    infix = _ever_present(data, shortest)

    @cache
    def guesses(stem: int) -> list[Form]:
        forms = sorted(set(paradigms[stem].values()), key=lambda f: (len(f), f))[:_SIBLINGS]
        if infix:
            at = data.affixer.site(forms[0], _AFTER_ONSET)
            return [forms[0][:at] + forms[0][at + infix :]]
        flat = list(map(plain, forms))
        single = reduce(_shared, map(_undoubled, flat))
        return [forms[0], reduce(_shared, flat), reduce(_stretch, flat), single]

    found = {}
    for cell in sorted(stems, key=lambda cell: -len(stems[cell]))[:_CELLS]:
        # Steps of a large prime scatter the sample, whose first few are then as varied as any.
        chosen = sorted(stems[cell], key=lambda stem: stem * 7_919 % 1_009)[:_MORE]
        words = [(paradigms[stem][cell], guesses(stem)) for stem in chosen]
        pairs = [
            (plain(word), list(dict.fromkeys(filter(None, own[own[0] == word :]))))
            for word, own in words
        ]
        if len(cell) > 1 and len(pairs := [pair for pair in pairs if pair[1]]) > 1:
            found[cell] = pairs, cell in marked
    return found
