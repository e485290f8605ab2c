"""The inventory as the IPA sets it out: `chart_tables`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from phonolearn.jobs.phonemes.phonetics import BACKNESSES, HEIGHTS, MANNERS, PLACES, cell_of
from phonolearn.jobs.phonemes.sounds import Sounds
from phonolearn.render.blocks import Table


class ChartedSound(NamedTuple):
    sound: str
    row: str
    """Its manner, or a vowel's height."""
    column: str
    """Its place, or a vowel's backness."""


def charted(sounds: Sounds, heard: Sequence[int]) -> list[ChartedSound]:
    """Within a cell the voiceless come first, and the unrounded."""
    plus = sounds.inventory.plus
    later = (2 * plus("voice") + plus("round"))[sounds.first]
    ranked = sorted(heard, key=lambda sound: (later[sound], len(sounds.names[sound])))
    return [ChartedSound(sounds.names[sound], *cell_of(sounds, sound)) for sound in ranked]


def chart_tables(sounds: Sequence[ChartedSound], allophones: set[str]) -> Iterator[Table]:
    cells = defaultdict(list)
    for sound, row, column in sounds:
        cells[row, column].append(f"({sound})" if sound in allophones else sound)
    for title, rows, columns in (("Consonants", MANNERS, PLACES), ("Vowels", HEIGHTS, BACKNESSES)):
        filled = [cell for cell in cells if cell[0] in rows]
        used = [column for column in columns if any(column == own for _, own in filled)]
        lines = [
            [row, *(" ".join(cells.get((row, column), ())) for column in used)]
            for row in rows
            if any(row == own for own, _ in filled)
        ]
        bracketed = any(one.startswith("(") for cell in filled for one in cells[cell])
        note = "Those in brackets are allophones of others." if bracketed else ""
        if lines:
            yield Table(title, ["", *used], lines, "<", note)
