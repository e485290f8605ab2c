"""What holds in every language of a typology: `t_order`, the implications between outputs."""

from collections.abc import Sequence

from phonolearn.ranking.ercs import members

MAX_PAIRS = 1_000_000


def t_order(
    languages: Sequence[Sequence[Sequence[int]]], having: dict[int, int]
) -> dict[int, list[int]] | None:
    """Return, for each output, the others that every language with it has; None if too many.

    `languages` has each one's outputs for each input, and `having` each output's set of languages.
    Outputs that all languages have are left out, since anything implies them.
    """
    everywhere = (1 << len(languages)) - 1
    varying = {output: own for output, own in having.items() if own != everywhere}
    if len(varying) * len(languages[0]) > MAX_PAIRS:
        return None
    return {
        output: [
            other
            for winners in languages[next(members(own))]
            for other in winners
            if other != output and other in varying and varying[other] & own == own
        ]
        for output, own in varying.items()
    }
