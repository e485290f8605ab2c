"""Noticing infixes and reduplicants, which no process of the notation makes: `unjoinable`.

Left unnoticed, they would be mimicked by a heap of insertions and swaps.
"""

from collections import Counter, defaultdict
from operator import ne
from os.path import commonprefix

from phonolearn.data.paradigms import Paradigms
from phonolearn.jobs.lexicon.processes.analysis import Unjoinable
from phonolearn.phonology.inventory import Form

# So many of an affix's words must show it, and a copy must take so many different consonants.
_MOST, _CONSONANTS = 0.75, 3


def unjoinable(data: Paradigms) -> dict[int, Unjoinable]:
    """Compare each word of a stem and one affix with its bare stem."""
    bare = {word.morphemes[0]: word.form for word in data.words if len(word.morphemes) == 1}
    pairs = defaultdict(list)
    for word in data.words:
        if len(word.morphemes) == 2:
            for stem, affix in (word.morphemes, word.morphemes[::-1]):
                if bare.get(stem) and data.is_stem[stem] and not data.is_stem[affix]:
                    pairs[affix].append((bare[stem], word.form))
    vowel = data.inventory.plus("syllabic").tolist()
    found = {affix: _infix(own) or _reduplicant(own, vowel) for affix, own in pairs.items()}
    return {affix: one for affix, one in found.items() if one}


def _infix(pairs: list[tuple[Form, Form]]) -> Unjoinable | None:
    """One segment inside a stem may well be a process, so an infix has two or more."""
    added, inside = Counter[Form](), 0
    for stem, word in pairs:
        size = len(word) - len(stem)
        places = [i for i in range(len(stem) + 1) if word[:i] + word[i + size :] == stem]
        if size > 1 and places:
            added.update(list(dict.fromkeys(word[i : i + size] for i in places)))
            inside += places[0] > 0 and places[-1] < len(stem)
    if inside < max(len(pairs) / 2, 2):
        return None
    form, count = added.most_common(1)[0]
    return Unjoinable("infix", form) if count >= _MOST * len(pairs) else None


def _reduplicant(pairs: list[tuple[Form, Form]], vowel: list[bool]) -> Unjoinable | None:
    """What is added has the stem's first or last consonant, at one place, and more than that."""
    for side in (1, -1):
        added = [word[::side][: max(len(word) - len(stem), 0)] for stem, word in pairs]
        kept = (sum(map(ne, stem[::-side], word[::-side])) <= 1 for stem, word in pairs)
        if sum(kept) < _MOST * len(pairs):
            continue
        fixed = tuple(commonprefix(added))  # noqa: RUF071
        for end in (1, -1):
            copies: dict[int, list[int]] = defaultdict(list)
            for morph, (stem, _) in zip(added, pairs, strict=True):
                consonant = next((one for one in stem[::end] if not vowel[one]), None)
                own = morph[::side][::end]
                # Next to its source, a copy is only gemination.
                reach = own[:-1] if side == end else own
                for place, segment in enumerate(reach):
                    if segment == consonant:
                        copies[place].append(segment)
            for consonants in copies.values():
                if len(consonants) >= _MOST * len(pairs) and len(set(consonants)) >= _CONSONANTS:
                    return Unjoinable("reduplicant", fixed[::side])
    return None
