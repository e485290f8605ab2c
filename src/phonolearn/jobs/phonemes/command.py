"""`phonemes`: from a word list to its phonemes, their allophones and the processes."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import Annotated

import numpy as np
from threadpoolctl import threadpool_limits

from phonolearn.errors import InputError, TooLargeError, some, suggest
from phonolearn.formats.charts import read_chart
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.items import read_glossed
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.transcriptions import spelling_of, transcribe
from phonolearn.jobs import options, outputs
from phonolearn.jobs.lexicon.strata.outcome import GivenConstraints
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.phonemes import verdicts
from phonolearn.jobs.phonemes.analysis import SAMPLE
from phonolearn.jobs.phonemes.charts import charted
from phonolearn.jobs.phonemes.distributions import Distributions
from phonolearn.jobs.phonemes.forbidding import phonemicise_without
from phonolearn.jobs.phonemes.neutralisation import neutralisations
from phonolearn.jobs.phonemes.processes import grammar_of
from phonolearn.jobs.phonemes.result import PhonemesResult, PhonemicWord
from phonolearn.jobs.phonemes.search import GroupingWishes
from phonolearn.jobs.phonemes.sounds import Sounds
from phonolearn.jobs.phonemes.words import ListedWord, SoundPair, WordList, ordered
from phonolearn.jobs.phonotactics.word_lists import check_lengths, surface_forms
from phonolearn.jobs.steering import steered
from phonolearn.phonology.inventory import Form

MAX_WORDS, MAX_SOUNDS = 200_000, 200


@command(
    outputs.SAVE_GRAMMAR,
    outputs.REPORT,
    outputs.tables("words", "processes", "pairs", "environments", "weights", "tableaux"),
    full="List every word, pair of sounds and environment, and show the tableaux.",
)
def phonemes(
    words: Annotated[Source, Option("A list of words in narrow transcription, perhaps glossed.")],
    *,
    pairs: Annotated[
        Sequence[str | Sequence[str]],
        Option('Ask only about these sounds, as in "l r, p b".', many=True),
    ] = (),
    process: Annotated[
        options.Processes, Option('A process to keep, as in "s > ʃ / _ i". Give them in order.')
    ] = (),
    forbid: options.Forbid = (),
    exception: Annotated[
        options.Exceptions, Option("A word not to learn from, such as a loan: its form or gloss.")
    ] = (),
    features: options.Features = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    seed: options.Seed = 0,
    progress: options.Progress = None,
) -> PhonemesResult:
    """Group the sounds of a word list into phonemes, and find the processes and constraints.

    Sounds that are alike and in complementary distribution are grouped if a process for them
    shortens the description of the words. Two forms with one gloss, or in one cell, are variants of
    one word. Each form counts once, however frequent it is. Only the constraints depend on `seed`.
    """
    monitor = options.monitor_of(progress)
    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    listed, glossed = _read(reader, words, features)
    sounds, asked = listed.sounds, _asked(pairs, listed)
    written, names = steered(read_grammar(reader, []), process, forbid)
    inventory, aside = listed.inventory, _exceptions(exception, listed)
    wishes = GroupingWishes(set(map(ordered, asked)), (), written.processes(inventory), aside)
    rules, kept = written.forbidden_processes(inventory), GivenConstraints.of(written, inventory)
    # Threads would round differently, and are slower on such small matrices.
    with threadpool_limits(1):
        found = phonemicise_without(listed, wishes, rules, names, monitor)
        phonology = grammar_of(found, kept, seed, monitor)
        monitor.progress("looking for minimal pairs")
        seen, heard = Distributions(listed), np.flatnonzero(listed.uses).tolist()
        compared = verdicts.comparisons(found, seen, asked)
        contrasts = [one.sounds for one in compared if one.relation.endswith("contrast")]
        numbers = [(sounds.names.index(a), sounds.names.index(b)) for a, b in contrasts]
        gaps = neutralisations(found, numbers, asked=bool(asked))
        doubts = verdicts.suspicions(found)
    place, wrong = {form: n for n, form in enumerate(listed.forms)}, set(found.verdicts[0])
    return PhonemesResult(
        settings={
            "learner": "phonemes",
            "pairs": ", ".join(" ".join(one.sounds) for one in compared) if asked else "",
            "seed": seed,
        },
        reading=reader.reading,
        model=phonology.model,
        illustrations=phonology.tableaux,
        glossed=glossed,
        sampled=len(listed) > SAMPLE,
        allophones=verdicts.allophones(found, [one.name for one in phonology.processes]),
        processes=phonology.processes,
        orderings=phonology.orderings,
        pairs=compared,
        neutralisations=gaps,
        not_grouped=doubts,
        inventory=charted(sounds, heard),
        environments_={sounds.names[sound]: seen.environments(sound) for sound in heard},
        words=[
            PhonemicWord(*seen.word(n), inventory.spell(found.forms[n]), n not in wrong)
            for n in map(place.__getitem__, listed.listed)
        ],
    )


def _read(reader: Reader, words: Source, features: Source | None) -> tuple[WordList, bool]:
    """Return the words, and whether they have glosses."""
    chart = read_chart(reader, features)
    entries = read_glossed(reader, words, chart)
    if len(entries) > MAX_WORDS:
        raise TooLargeError(
            f"{entries.name} has {len(entries):,} words, and the limit is {MAX_WORDS:,}.\n"
            "Use a part of it."
        )
    spelling, _ = spelling_of(reader, [entries], chart)
    inventory, (column,) = transcribe(reader, spelling, [entries], check=check_lengths)
    entries, sounds = column.entries, Sounds(inventory)
    if len(sounds) > MAX_SOUNDS:
        raise TooLargeError(
            f"{entries.name} has {len(sounds)} different sounds, and the limit is {MAX_SOUNDS}.\n"
            "Check that the forms are transcriptions of one language."
        )
    cells = entries.cells.get(Role.MORPHEMES) or entries.cells.get(Role.GLOSS)
    glosses = [cell.strip("'‘’\"“”` ") for cell in cells or [""] * len(entries)]
    rows = zip(surface_forms(reader, column, inventory), glosses, entries.lines, strict=True)
    listed = (ListedWord(form, gloss.casefold() or line, gloss) for form, gloss, line in rows)
    return WordList(sounds, listed), any(glosses)


def _exceptions(texts: Sequence[str], words: WordList) -> set[Form]:
    found = set()
    for text in (one.strip("[]‘’ ") for one in texts):
        typed, pairs = words.inventory.form_of(text), zip(words.forms, words.meanings, strict=True)
        own = {form for form in words.forms if form == typed}
        own = own or {form for form, meanings in pairs if text.casefold() in meanings}
        if not own:
            known = [*(words.inventory.spell(one, "") for one in words.forms), *words.glosses]
            raise InputError(
                f'--exception has "{text}", which is not one of the words.{suggest(text, known)}\n'
                "Give its form or its gloss."
            )
        found |= own
    if len(found) == len(words):
        raise InputError("--exception names every word.\nLeave some to learn from.")
    return found


def _asked(groups: Sequence[str | Sequence[str]], words: WordList) -> list[SoundPair]:
    """Read "l r, p b", [l]~[r] or t/d. A group of three or more stands for all its pairs."""
    found: dict[SoundPair, SoundPair] = {}
    texts = (one if isinstance(one, str) else " ".join(one) for one in groups)
    parts = [part.strip() for text in texts for part in re.split("[,;]", text) if part.strip()]
    lists = [re.findall(r"[^\s\[\]/~–-]+", part) for part in parts]
    if len(lists) == 2 and all(len(one) == 1 for one in lists):
        parts, lists = [", ".join(parts)], [lists[0] + lists[1]]
    for part, symbols in zip(parts, lists, strict=True):
        own = list(dict.fromkeys(_sound(symbol, words) for symbol in symbols))
        if len(own) < 2:
            raise InputError(
                f'--pairs has "{part}", which is not two different sounds.\n'
                'Put a space between the sounds and a comma between the pairs, as in "l r, p b".'
            )
        for pair in combinations(own, 2):
            found.setdefault(ordered(pair), pair)
    return list(found.values())


def _sound(symbol: str, words: WordList) -> int:
    sound = words.sounds.find(symbol)
    if sound is None or not words.uses[sound]:
        heard = some(
            sorted(words.sounds.names[one] for one in np.flatnonzero(words.uses)), MAX_SOUNDS
        )
        raise InputError(
            f'--pairs has "{symbol}", which is not a sound of these words.\n'
            f'Put a space between sounds, as in "l r, p b", and choose from: {heard}.'
        )
    return sound
