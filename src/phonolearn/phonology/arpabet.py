"""ARPAbet, the spelling of the CMU dictionary: `as_ipa`, `SYMBOL` and `is_arpabet`."""

import re
from collections.abc import Sequence

_CODES = """
    AA ɑ   AE æ   AH ʌ   AO ɔ   AW a͡ʊ   AY a͡ɪ   EH ɛ   ER ɝ   EY e͡ɪ   IH ɪ   IY i   OW o͡ʊ
    OY ɔ͡ɪ   UH ʊ   UW u   AX ə   AXR ɚ   IX ɨ   UX ʉ   EL l̩   EM m̩   EN n̩   AH0 ə   ER0 ɚ
    P p   B b   T t   D d   K k   G ɡ   Q ʔ   CH t͡ʃ   JH d͡ʒ   F f   V v   TH θ   DH ð   S s   Z z
    SH ʃ   ZH ʒ   HH h   M m   N n   NG ŋ   L l   R ɹ   DX ɾ   NX ɾ̃   W w   WH ʍ   Y j
""".split()  # noqa: SIM905
_IPA = dict(zip(_CODES[::2], _CODES[1::2], strict=True))
SYMBOL = "(?ai:{})".format("|".join(sorted(filter(str.isalpha, _IPA), key=len, reverse=True)))
"""A pattern for one symbol, without its stress digit."""

_WORD = re.compile(rf"[/\[]?{SYMBOL}[012]?(?:[\s.+=-]+{SYMBOL}[012]?)*[/\]]?")
_TELLTALE = re.compile(r"\b(?:[aeiu]h|[aou]w|[aeio]y|er)[012]?\b")


def as_ipa(symbol: str) -> str:
    """Put IPA for an ARPAbet symbol, and leave its stress digit. Anything else is unchanged."""
    code = symbol.rstrip("012")
    if not symbol.isascii() or code.upper() not in _IPA:
        return symbol
    return _IPA.get(symbol.upper(), _IPA[code.upper()]) + symbol.removeprefix(code)


def is_arpabet(forms: Sequence[str]) -> bool:
    """Say whether most forms are ARPAbet. In lower case, it needs vowels that IPA lacks."""
    words = [form for form in forms if _WORD.fullmatch(form.strip())]
    if 2 * len(words) <= len(forms):
        return False
    text = "\n".join(words)
    return text.isupper() or (" " in text and _TELLTALE.search(text) is not None)
