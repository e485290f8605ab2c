"""Noticing reduplication, which GEN cannot do: `reduplicants`.

Left unnoticed, the copies would be stored in the stems, and deleted by accidental constraints.
"""

from collections import defaultdict
from os.path import commonprefix

from phonolearn.data.paradigms import Paradigms
from phonolearn.phonology.inventory import Form

_SHARE, _KINDS = 0.8, 4


def reduplicants(data: Paradigms) -> dict[int, Form]:
    """Return the affixes that mostly begin or end as their stems do, and their fixed parts."""
    bare = {word.morphemes[0]: word.form for word in data.words if len(word.morphemes) == 1}
    added = defaultdict(list)
    for word in data.words:
        for side, (stem, affix, *more) in [(s, (*word.morphemes[::s], -1)) for s in (1, -1)]:
            if more == [-1] and bare.get(stem) and not data.is_stem[affix]:
                morph = word.form[::side][len(bare[stem]) :][::side]
                added[affix].append((morph, bare[stem]))
    found = {}
    for affix, pairs in added.items():
        for end in (1, -1):
            copies = [morph[::end] for morph, stem in pairs if morph[::end][:1] == stem[::end][:1]]
            if len(copies) >= _SHARE * len(pairs) and len({own[0] for own in copies}) >= _KINDS:
                found[affix] = tuple(commonprefix([own[::-1] for own in copies]))[::-end]  # noqa: RUF071
    return found
