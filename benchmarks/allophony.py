"""Invented word lists with known allophones: `TUNING`, `HELD_OUT`, and `word_list` to draw one.

The patterns are classic ones, model-written from memory, and the words are random. The rules are
applied here, with no help from phonolearn. `HELD_OUT` was written first, and is never tuned on.
"""

import random
from typing import NamedTuple


class Language(NamedTuple):
    onsets: str
    vowels: str
    codas: str
    """A dash is no consonant, and + joins a cluster. The earlier are the commoner."""
    rules: tuple[str, ...] = ()
    """In order. A context lists its sounds with commas; C, V and # are as usual, and ˈ stressed."""
    stress: bool = False


HELD_OUT = {
    "aspiration": Language(
        "t p k s m n l b d ɡ s+t s+p s+k r w", "a i u e o", "- - - n s t k p l",
        ("p t k > pʰ tʰ kʰ / # _",),
    ),
    "aspiration under stress": Language(
        "t k p m s n l r b d", "a i u e o", "- - - - n s", ("p t k > pʰ tʰ kʰ / _ ˈ",), stress=True
    ),
    "l and r": Language("k l m s t p n t͡ʃ h -", "a i u o e ɨ", "- - l n m k ŋ", ("l > ɾ / V _ V",)),
    "r after front vowels": Language(
        "l k b m w s t n ɡ f j", "a i u e o", "-", ("l > r / i,e _",)
    ),
    "palatalisation of s": Language(
        "s k t m n z p r h b", "a i u o e", "- - - n", ("s z > ʃ ʒ / _ i",)
    ),
    "palatalisation of velars": Language(
        "k x t p m n l r s ɣ f", "a o i e u", "- - - s n", ("k x ɣ > c ç ʝ / _ i,e",)
    ),
    "two affricates": Language(
        "t k m n s r h b w", "a i u o e", "- - - - n", ("t > t͡ʃ / _ i", "t > t͡s / _ u")
    ),
    "intervocalic voicing": Language(
        "k t p m n s w j h l", "a i u o", "- - - s k t n", ("p t k > b d ɡ / V _ V",)
    ),
    "vowel nasalisation": Language(
        "t m k n b s l d ɡ p r", "a i u e o", "- - n m t l", ("a i u e o > ã ĩ ũ ẽ õ / _ m,n",)
    ),
    "open-syllable length": Language(
        "t k p m n s l r v d", "a i o e u", "- - n r s l t",
        ("ˈa ˈi ˈo ˈe ˈu > ˈaː ˈiː ˈoː ˈeː ˈuː / _ C V",
         "ˈa ˈi ˈo ˈe ˈu > ˈaː ˈiː ˈoː ˈeː ˈuː / _ #"),
        stress=True,
    ),
    "laxing": Language(
        "t p k m n s l r b d v", "i u a y e o", "- - t l s n k", ("i y u > ɪ ʏ ʊ / _ C C,#",)
    ),
    "lowering by uvulars": Language(
        "q t k n m s p l v", "i u a", "- - - q t k ʁ", ("i u > e o / _ q,ʁ",)
    ),
    "devoiced vowels": Language(
        "k s t m n r p h b d ɡ", "i u a o e", "-", ("i u > i̥ u̥ / p,t,k,s,h _ p,t,k,s,h",)
    ),
    "velar nasal": Language(
        "k t ɡ n m p d s l r b", "a o e i u", "- - n n r", ("n > ŋ / _ k,ɡ",)
    ),
    "none: plain": Language("t k n m s p l r b d ɡ j w", "a i u e o", "- - - n s r"),
    "none: h and ŋ": Language("t h k s m n p l b d w ʃ", "a i u e o ɛ", "- ŋ t n k m s"),
    "none: three series": Language(
        "k t kʰ tʰ p pʰ kʼ tʼ s m n l t͡ʃ t͡ʃʰ ʃ", "a i u aː iː uː", "- - - n s l"
    ),
    "none: many vowels": Language(
        "t k s l m n p r v d b f z", "a i e ɛ o ɔ u y ø ã ɛ̃ ɔ̃", "- - r l t s k"
    ),
}  # fmt: skip

TUNING = {
    "final devoicing of sonorants": Language(
        "t l r k m n p s w", "a i u e o", "- - l r w t k", ("l r w > l̥ r̥ w̥ / _ #",)
    ),
    "postnasal voicing": Language(
        "t k p m n s l w j", "a i u o", "- - n m", ("p t k > b d ɡ / m,n _",)
    ),
    "d before a": Language("ð k t p s n m w ʃ h", "a e i o u", "-", ("ð > d / _ a",)),
    "fronting by palatals": Language(
        "t m l n j ʃ t͡ʃ s k b r ɲ", "ə a i u o ɨ", "- - n t l s", ("ə > ɛ / j,ʃ,t͡ʃ,ɲ _",)
    ),
    "dark l": Language("l t k s m n p b d r", "a i e o u", "- - l l n t", ("l > ɫ / _ C,#",)),
    "rounded velars": Language(
        "k t ɡ x m n s p l d", "a u i o e", "- - - n", ("k ɡ x > kʷ ɡʷ xʷ / _ u,o",)
    ),
    "reduction": Language(
        "t k n m s p l r b d", "a i u e o", "- - - n s", ("a > ə / _",), stress=True
    ),
    "mid vowel harmony": Language(
        "t k l m n s p b", "e o a i u", "-", ("e o > ɛ ɔ / _ C a",)
    ),
    "ich and ach": Language(
        "t n l m b d k s r f", "a i u e o y", "- x x t n s", ("x > ç / i,e,y _",)
    ),
    "three fricatives": Language(
        "h k t m n s r b", "a i u o e", "- - - n", ("h > ç / _ i", "h > ɸ / _ u")
    ),
    "none: small": Language("t k p m n l h w -", "a i u e o", "-"),
    "none: voiced and voiceless": Language(
        "t s k d n p b z m l r ɡ v f ʃ ʒ x", "a o e i u", "- - t s k n f p"
    ),
    "none: retroflexes": Language(
        "k t n m p l r ʈ ɳ ɭ ŋ ɲ c w j", "a i u aː iː", "- - - n l ɳ r"
    ),
    "none: clusters": Language(
        "t s k b m l p+r s+t k+l f h d n θ t͡ʃ d͡ʒ r", "ɪ æ ɛ i ʌ ɑ u ʊ o e",
        "t n - s d k l ŋ n+d z m",
    ),
}  # fmt: skip


def _drawn(rng, choices):
    items = choices.split()
    (one,) = rng.choices(items, [1 / (rank + 4) for rank in range(len(items))])
    return [] if one == "-" else one.split("+")


def _fits(wanted, sound):
    vowel = sound.lstrip("ˈ")[0] in "aeiouyøəɛɔɨɪʊʏæʌɑãẽĩõũ"
    kind = "#" if sound == "#" else "V" if vowel else "C"
    return not {sound.lstrip("ˈ"), kind, sound[0] * (sound[0] == "ˈ")}.isdisjoint(wanted.split(","))


def _changes(rule):
    return dict(zip(*(side.split() for side in rule.split("/")[0].split(">")), strict=True))


def pronounced(language, form):
    for rule in language.rules:
        changes, word = _changes(rule), ["#", "#", *form, "#", "#"]
        left, right = (side.split() for side in rule.split("/")[1].split("_"))
        form = [
            changes.get(sound, sound)
            if all(map(_fits, left[::-1], word[at - 1 :: -1]))
            and all(map(_fits, right, word[at + 1 :]))
            else sound
            for at, sound in enumerate(form, 2)
        ]
    return form


def word_list(language, size, seed):
    """Return the words, and each allophone's basic sound.

    As in a textbook, a short list has mostly words that bear on the question.
    """
    rng, words = random.Random(seed), {}
    basic = {new: old for rule in language.rules for old, new in _changes(rule).items()}
    while len(words) < size:
        syllables, form = rng.choice([1, 2, 2, 2, 3]), []
        stressed = rng.randrange(syllables) if language.stress else -1
        for number in range(syllables):
            form += _drawn(rng, language.onsets)
            form.append("ˈ" * (number == stressed) + _drawn(rng, language.vowels)[0])
            form += _drawn(rng, language.codas)
        word = pronounced(language, form)
        wanted = (basic.keys(), basic.values())[len(words) % 2]
        sounds = {*word, *(sound.lstrip("ˈ") for sound in word)}
        if size > 100 or not basic or not sounds.isdisjoint(wanted):
            words[" ".join(word)] = None
    heard = {sound.lstrip("ˈ") for word in words for sound in word.split()}
    pairs = {new.lstrip("ˈ"): old.lstrip("ˈ") for new, old in basic.items()}
    return list(words), {new: old for new, old in pairs.items() if {new, old} <= heard}
