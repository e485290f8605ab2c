"""The ways that numbers and forms are written for reading."""

import re
from functools import lru_cache

from phonolearn.phonology.spelling import ZERO

MAX_LINES = 60
BAR = "█"


def probability(value: float) -> str:
    """Never round to 0 or 1 what is neither."""
    if 0 < value < 0.0005:
        return f"{value:.0e}"
    return ">0.999" if 0.9995 <= value < 1 - 1e-12 else f"{value:.3f}"


def plural(number: int, noun: str) -> str:
    if number != 1:
        noun += "es" if noun.endswith(("x", "ss")) else "s"
    return f"{number:,} {noun}"


def plural_or_no(number: int, noun: str) -> str:
    return plural(number, noun) if number else "no" + plural(0, noun)[1:]


@lru_cache(maxsize=4096)
def run_together(form: str) -> str:
    """Remove the spaces between segments, unless the symbols need them, as ARPAbet's do."""
    symbols = [symbol for symbol in form.split() if symbol != "."]
    capitals = [symbol for symbol in symbols if symbol.isascii() and symbol.isupper()]
    is_skeleton = set(symbols) <= {"C", "V"} or set(symbols) <= {"L", "H"}
    spelt_out = (capitals == symbols and not is_skeleton) or any(
        len(symbol) > 1 for symbol in capitals
    )
    return (form if spelt_out else form.replace(" ", "")) or ZERO


def printable(text: str) -> str:
    """Put text on one line, and spell out control characters, which no format can hold."""
    if text.isprintable():
        return text
    text = re.sub(r"[\t\n\r\u2028\u2029]", " ", text)
    unprintable = r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]"
    return re.sub(unprintable, lambda found: f"<U+{ord(found[0]):04X}>", text)


def bar(share: float) -> str:
    return BAR * round(30 * min(max(share, 0), 1.5))


def left_out(number: int, noun: str) -> str:
    return f"… and {plural(number, noun)} (--full lists them)." if number > 0 else ""
