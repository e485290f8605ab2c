"""What `phonemes` returns: `PhonemesResult`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from textwrap import fill
from typing import NamedTuple

from phonolearn.errors import InputError, some
from phonolearn.formats.grammar_writing import grammar_text
from phonolearn.formats.sources import FilePath
from phonolearn.formats.writing import write_file
from phonolearn.jobs.phonemes.analysis import SAMPLE
from phonolearn.jobs.phonemes.charts import ChartedSound, chart_tables
from phonolearn.jobs.phonemes.distributions import Environment
from phonolearn.jobs.phonemes.neutralisation import Neutralisation
from phonolearn.jobs.phonemes.processes import AllophonicProcess, CrucialOrder
from phonolearn.jobs.phonemes.verdicts import Allophone, ComparedSounds, Suspicion
from phonolearn.jobs.result import Result, result
from phonolearn.models.lexicon import LexiconModel
from phonolearn.notation.tree import Constraint
from phonolearn.plain import aside, key
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import left_out, plural, plural_or_no, run_together

_ROWS, _ENVIRONMENTS, _TABLES, _WIDTH = 20, 10, 3, 100
_REASONS = {
    "chance": "so few words may be complementary by chance",
    "position": "one is kept to onsets and one to codas, as phonemes often are",
}
_RELATIONS = {
    "allophones": "allophones of one phoneme",
    "free variation": "in free variation",
    "contrast": "separate phonemes, with a minimal pair",
    "near contrast": "separate phonemes, with a near-minimal pair",
    "unlike": "too unlike to be one phoneme, though they share no environment",
    "undecided": "probably separate phonemes: no pair shows it, and no rule was found for them",
}


class PhonemicWord(NamedTuple):
    form: str
    gloss: str
    phonemic: str
    regular: bool
    """The processes derive the form from the phonemes."""


@result
class PhonemesResult(Result):
    title = "Phonemes and allophones"
    model: LexiconModel = aside()
    illustrations: list[Tableau] = aside()
    glossed: bool = aside()
    sampled: bool = aside()
    allophones: list[Allophone]
    """Every sound, by phoneme."""
    processes: list[AllophonicProcess]
    """In order."""
    orderings: list[CrucialOrder]
    pairs: list[ComparedSounds]
    """Those that were asked about; or else all that are alike, vary or have a minimal pair."""
    neutralisations: list[Neutralisation]
    not_grouped: list[Suspicion]
    inventory: list[ChartedSound]
    environments_: dict[str, list[Environment]]
    words: list[PhonemicWord]

    @key
    def phonemes(self) -> dict[str, list[str]]:
        """Each basic allophone, with all the phoneme's allophones, itself first."""
        found = defaultdict(list)
        for one in self.allophones:
            found[one.phoneme].append(one.sound)
        return dict(found)

    @key
    def weights(self) -> dict[str, float]:
        return {name: one.weight for name, one in self.model.constraints.items()}

    def environments(self, *sounds: str, most: int | None = None) -> Table:
        """Return the table of any sounds' environments. Those that they share come first."""
        identify = self.model.inventory.spelling.identify
        known = {identify(name) or name: name for name in self.environments_}
        if unknown := [sound for sound in sounds if (identify(sound) or sound) not in known]:
            raise InputError(
                f"the words have no {some(unknown)}.\nChoose from {' '.join(known.values())}."
            )
        names = [known[identify(sound) or sound] for sound in sounds]
        frames = [
            {
                (one.before, one.segment.replace(name, "_"), one.after): one
                for one in self.environments_[name]
            }
            for name in names
        ]
        shared = {frame for own in frames for frame in own if sum(frame in f for f in frames) > 1}
        columns = [
            [
                [
                    " ".join(frame) + " *" * (frame in shared),
                    f"{own[frame].tokens:,}",
                    str(own[frame].example),
                ]
                for frame in sorted(own, key=lambda frame: frame not in shared)
            ]
            for own in frames
        ]
        rows = [[*chain(*cells)] for cells in zip_longest(*columns, fillvalue=[""] * 3)]
        notes = [left_out(len(rows) - len(rows[:most]), "more row")]
        for name, own in zip(names, frames, strict=True):
            before, _, after = (" ".join(sorted(set(side))) for side in zip(*own, strict=True))
            notes.append(fill(f"[{name}] is found after {before}; and before {after}.", _WIDTH))
        notes.append("* marks one that they share." if shared else "They share none.")
        header = [cell for name in names for cell in (f"[{name}]", "times", "as in")]
        title = "Environments of " + " and ".join(f"[{name}]" for name in names)
        return Table(title, header, rows[:most], "<><" * len(names), "\n".join(filter(None, notes)))

    def save_grammar(self, path: FilePath) -> None:
        """Write the processes and weighted constraints, for `tableau` or `lexicon`."""
        strata = [
            replace(one, grammar=replace(one.grammar, weights=one.named_weights))
            for one in self.model.strata
        ]
        text = grammar_text(strata, None, self.model.inventory.symbols)
        write_file(path, text, self.reading.paths)

    def explanation(self) -> list[str]:
        return [f"{one.name[0].upper()}{one.name[1:]}. {one.meaning}" for one in self.processes]

    def named_constraints(self) -> dict[str, Constraint]:
        return self.model.heaviest_first

    def mappings(self) -> list[tuple[str, str]]:
        regular = [(one.phonemic, one.form) for one in self.words if one.regular]
        cited = [(a, b) for process in self.processes for a, b in process.examples]
        return list(dict.fromkeys(cited + regular[:: 1 + len(regular) // _ROWS])) if cited else []

    def all_tableaux(self) -> list[Tableau]:
        return self.illustrations

    def shown_tableaux(self, *, full: bool) -> list[Tableau]:
        return self.illustrations if full else self.illustrations[:1]

    def records(self) -> dict[str, Records]:
        cells = {one.sound: {"row": one.row, "column": one.column} for one in self.inventory}
        return {
            "phonemes": [
                one._asdict() | {"processes": ", ".join(one.processes)} | cells[one.sound]
                for one in self.allophones
            ],
            "words": [word._asdict() for word in self.words],
            "processes": [dict(zip(one._fields[:4], one, strict=False)) for one in self.processes],
            "pairs": [
                {"first": one.sounds[0], "second": one.sounds[1], "relation": one.relation}
                | {"minimal_pairs": one.minimal_pairs, "varying_words": one.varying_words}
                | {"example": _proof(one)}
                for one in self.pairs
            ],
            "environments": [
                {"sound": sound} | one._asdict() | {"example": one.example.form}
                for sound, own in self.environments_.items()
                for one in own
            ],
            "weights": [
                {"constraint": name, "notation": str(one.tree), "weight": one.weight}
                | {"stratum": one.stratum + 1}
                for name, one in self.model.constraints.items()
            ],
        }

    def blocks(self, *, full: bool) -> list[Block]:
        most, derived = (
            None if full else _ROWS,
            {one.sound for one in self.allophones if one.processes},
        )
        tables = [
            *(self._allophones_table(), self._processes_table(), self._orderings_table()),
            *(self._variation_table(most), self._gaps_table(), self._doubts_table()),
            *chart_tables(self.inventory, derived),
            *self._contrast_tables(most),
            *self._environment_tables(full),
            *self._word_tables(most),
            *self._constraint_tables(),
        ]
        return [self._verdict(), *(table for table in tables if table.rows)]

    def _verdict(self) -> str:
        exceptions = sum(not word.regular for word in self.words)
        lines = [
            f"{plural(len(self.words), 'word')}, {plural(len(self.allophones), 'sound')}: "
            f"{plural(len(self.phonemes), 'phoneme')}, "
            f"{plural_or_no(len(self.processes), 'process')} "
            f"and {plural_or_no(exceptions, 'exception')}."
        ]
        if self.settings["pairs"]:
            lines += map(self._answer, self.pairs)
            lines.append("No other sounds were compared.")
        elif not self.processes:
            lines.append("No sounds were found to be allophones of one another.")
        if self.sampled:
            lines.append(f"The processes were found on about {SAMPLE:,} of the words.")
        if not self.glossed and any(one.minimal for one in self.pairs):
            lines.append("With no glosses, every row is taken to have its own meaning.")
        return "\n".join(lines)

    def _answer(self, pair: ComparedSounds) -> str:
        text = f"[{pair.sounds[0]}] and [{pair.sounds[1]}] are {_RELATIONS[pair.relation]}"
        own = [one for one in self.allophones if one.sound in pair.sounds]
        if pair.relation == "allophones":
            unsure = any(one.sureness == "unsure" for one in own)
            return f"{text}, /{own[0].phoneme}/" + ", but that may be chance" * unsure + "."
        return f"{text}: {proof}." if (proof := _proof(pair)) else f"{text}."

    def _allophones_table(self) -> Table:
        rules, rows = {one.name: one.notation for one in self.processes}, []
        for phoneme, sounds in self.phonemes.items():
            own = [one for one in self.allophones if one.phoneme == phoneme and sounds[1:]]
            for number, one in enumerate(own[1:] + own[:1]):
                places = (rules[name].partition(" / ")[2] or name for name in one.processes)
                figure = "" if one.evidence is None else f" ({one.evidence:,.1f})"
                rows.append(
                    [
                        *("" if number else f"/{phoneme}/", f"[{one.sound}]", f"{one.tokens:,}"),
                        "  or  ".join(places) or "elsewhere",
                        (one.sureness or "")
                        + figure
                        + (f"; or of /{one.rival}/" if one.rival else ""),
                    ]
                )
        plain = " ".join(phoneme for phoneme, sounds in self.phonemes.items() if not sounds[1:])
        note = "The figure is how many nats the process saves.\n"
        note += (
            fill(f"The other phonemes have one allophone each: {plain}", _WIDTH) if plain else ""
        )
        header = ["phoneme", "allophone", "times", "where", "how sure"]
        return Table("Phonemes with allophones", header, rows, "<<><", note)

    def _processes_table(self) -> Table:
        rows = [
            [
                str(n),
                one.name,
                one.notation,
                f"{one.words:,}",
                ", ".join(map(str, one.examples[:1])),
            ]
            for n, one in enumerate(self.processes, 1)
        ]
        said = (f"{n}. {one.meaning}" for n, one in enumerate(self.processes, 1))
        note = "\n".join(fill(line, _WIDTH, subsequent_indent="   ") for line in said)
        return Table(
            "Processes, in order", ["", "name", "rule", "words", "as in"], rows, "><<><", note
        )

    def _orderings_table(self) -> Table:
        rows = [
            [*one[:3], str(one.example), f"*{run_together(one.otherwise)}"]
            for one in self.orderings
        ]
        header = ["first", "then", "order", "shown by", "the other order"]
        return Table("Crucial orderings", header, rows, "<")

    def _variation_table(self, most: int | None) -> Table:
        phoneme = {one.sound: one.phoneme for one in self.allophones}
        rows = []
        for pair in sorted(self.pairs, key=lambda one: -one.varying_words):
            first, second = (phoneme[sound] for sound in pair.sounds)
            status = "they contrast in other words" if pair.minimal else "too little to group them"
            status = f"one phoneme, /{first}/" if first == second else status
            if pair.varying:
                forms = " ~ ".join(
                    map(str, (pair.varying[0].first._replace(gloss=""), pair.varying[0].second))
                )
                rows.append([" ~ ".join(pair.sounds), f"{pair.varying_words:,}", forms, status])
        note = left_out(len(rows) - len(rows[:most]), "more pair")
        return Table("Free variation", ["sounds", "words", "as in", ""], rows[:most], "<><", note)

    def _gaps_table(self) -> Table:
        rows = [
            [
                one.context,
                " ".join(one.found),
                " ".join(one.absent),
                f"{one.tokens:,}",
                f"{one.exceptions:,}",
                f"{one.evidence:,.1f}",
            ]
            for one in self.neutralisations
        ]
        note = "They contrast elsewhere. Only paradigms can show whether one becomes the other."
        header = ["where", "only", "and not", "times", "exceptions", "nats"]
        return Table("Neutralisation", header, rows, "<<<>", note)

    def _doubts_table(self) -> Table:
        rows = [
            [
                ", ".join(map(" ".join, one.pairs)),
                ";  ".join(one.notation),
                f"{one.evidence:,.1f}",
                one.reason,
            ]
            for one in self.not_grouped
        ]
        reasons = dict.fromkeys(one.reason for one in self.not_grouped)
        notes = [f"{reason.capitalize()}: {_REASONS[reason]}." for reason in reasons]
        notes += [] if self.settings["pairs"] else ["To group some, name them in --pairs."]
        header = ["sounds", "by the rule", "nats", "doubt"]
        return Table("Complementary, but not grouped", header, rows, "<<><", "\n".join(notes))

    def _contrast_tables(self, most: int | None) -> Iterator[Table]:
        for title, relation in (
            ("Minimal pairs", "contrast"),
            ("Near-minimal pairs", "near contrast"),
        ):
            own = [one for one in self.pairs if one.relation == relation]
            rows = [
                [
                    " ".join(one.sounds),
                    *map(str, (one.minimal or one.near_minimal)[0]),
                    f"{one.minimal_pairs:,}",
                ]
                for one in own[:most]
            ]
            header = ["sounds", "one", "the other", "pairs"][: 4 if relation == "contrast" else 3]
            note = left_out(len(own) - len(rows), "more pair")
            if relation == "near contrast" and not self.settings["pairs"]:
                bare = some(
                    (" ".join(one.sounds) for one in self.pairs if one.relation == "undecided"),
                    most or 10**3,
                )
                note += (
                    fill(
                        f"\nAlike, but with no pair to show a contrast: {bare}.",
                        _WIDTH,
                        replace_whitespace=False,
                    )
                    if bare
                    else ""
                )
            yield Table(title, header, [row[: len(header)] for row in rows], "<<<>", note.strip())

    def _environment_tables(self, full: bool) -> Iterator[Table]:
        asked = [one.sounds for one in self.pairs] if self.settings["pairs"] else []
        derived = [[one.phoneme, one.sound] for one in self.allophones if one.processes]
        for sounds in asked or derived[: None if full else _TABLES]:
            yield self.environments(*sounds, most=None if full else _ENVIRONMENTS)

    def _word_tables(self, most: int | None) -> Iterator[Table]:
        def table(title: str, words: Sequence[PhonemicWord], noun: str) -> Table:
            size = 3 if self.glossed else 2
            rows = [
                [f"/{run_together(one.phonemic)}/", f"[{run_together(one.form)}]", one.gloss][:size]
                for one in words[:most]
            ]
            note = left_out(len(words) - len(rows), noun)
            return Table(title, ["phonemes", "form", "gloss"][:size], rows, "<", note)

        if self.processes:
            yield table(
                "Words in phonemes", [one for one in self.words if one.regular], "more word"
            )
        wrong = [one for one in self.words if not one.regular]
        yield table("Exceptions, which the processes do not derive", wrong, "more exception")

    def _constraint_tables(self) -> Iterator[Table]:
        names, strata = iter(one.name for one in self.processes), self.model.strata
        for number, stratum in enumerate(strata, 1):
            done = ", ".join(name for _, name in zip(stratum.processes, names, strict=False))
            ranked = sorted(stratum.named_weights.items(), key=lambda one: -one[1])
            trees = {name: str(tree) for name, tree in stratum.grammar.constraints.items()}
            rows = [
                [name, trees[name] * (trees[name] != name), f"{weight:.2f}"]
                for name, weight in ranked
            ]
            if stratum.applied:
                rows = [["none found, so it is applied as a rule", "", ""]]
            title = f"Stratum {number}" if strata[1:] else "Constraints"
            yield Table(f"{title}, for {done}", ["constraint", "", "weight"], rows, "<<>")


def _proof(pair: ComparedSounds) -> str:
    if pair.relation == "free variation":
        return " ~ ".join(map(str, pair.varying[0]))
    shown = pair.minimal or pair.near_minimal
    return str(shown[0]) if shown and pair.relation != "allophones" else ""
