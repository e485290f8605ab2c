"""What `lexicon` returns when it has found processes too: `AnalysisResult`."""

from collections.abc import Iterator, Sequence
from math import floor
from textwrap import fill

from phonolearn.errors import some
from phonolearn.jobs.lexicon.answer.confidence import FEW_STEMS, HiddenWords
from phonolearn.jobs.lexicon.answer.evidence import CitedWord, FoundProcess, Ordering, WorkedWord
from phonolearn.jobs.lexicon.entries import InducedConstraint, NearTie, affix_rows, affixes_table
from phonolearn.jobs.lexicon.result import LexiconResult
from phonolearn.jobs.lexicon.stress.hiding import is_for_stress
from phonolearn.jobs.phonemes.stored import StoredAllophones
from phonolearn.jobs.result import result
from phonolearn.models.strata import Stratum
from phonolearn.plain import aside, key
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import MAX_LINES, left_out, plural, plural_or_no, run_together

_COLUMNS, _WIDTH = 6, 100
_INTERACTIONS = {
    "feeding": "the first gives the second more to apply to",
    "bleeding": "the first takes away what the second would apply to",
    "mutual bleeding": "each takes away what the other would apply to",
    "counterfeeding": "the second would feed the first, but comes too late",
    "counterbleeding": "the second would bleed the first, but comes too late",
    "shifting": "both apply either way, but to another effect",
}


@result
class AnalysisResult(LexiconResult):
    title = "Processes, underlying forms and constraints"
    illustrations: list[Tableau] = aside(default_factory=list)
    """A tableau for each process, unless the user has asked for others."""
    processes: list[FoundProcess]
    orderings: list[Ordering]
    """Only those that some word depends on."""
    derivations: list[WorkedWord]
    """The most telling first."""
    hidden_words: HiddenWords
    doubts: list[str]
    """Why this is no good analysis. It is empty for a good one."""
    near_ties: list[NearTie]
    settled: bool
    """The search had long found nothing shorter when it stopped."""
    stored_allophones: list[StoredAllophones]
    description_length: float
    constraints: list[InducedConstraint]
    """By stratum, the heaviest first. Only some words are tried for `decides`."""
    agreement: float | None
    """The part of some invented inputs on which the constraints do as the processes do."""

    @key
    def gen(self) -> dict[str, list[str]]:
        """What any stratum's GEN may do."""
        each = list(map(_gen, self.model.strata))
        return {verb: list(dict.fromkeys(r for own in each for r in own[verb])) for verb in each[0]}

    def explanation(self) -> list[str]:
        said = [f"{_capital(one.name)}. {one.meaning}" for one in self.processes]
        return [*super().explanation(), *said]

    def records(self) -> dict[str, Records]:
        processes = [dict(zip(one._fields[:5], one, strict=False)) for one in self.processes]
        steps = [
            {"morphemes": word.morphemes, "underlying": " - ".join(word.underlying)}
            | {one.name: step for one, step in zip(self.processes, word.steps, strict=True)}
            | {"form": word.form}
            for word in self.derivations
        ]
        return super().records() | {"processes": processes, "derivations": steps}

    def blocks(self, *, full: bool) -> list[Block]:
        most = None if full else MAX_LINES
        blocks: list[Block] = [
            self._verdict(),
            self._lexicon_table(most),
            affixes_table(self.affixes),
        ]
        if self.processes:
            blocks += [self._processes_table(), self._evidence_table(), self._orderings_table()]
            blocks += self._derivation_tables(2 * _COLUMNS if full else _COLUMNS)
        blocks += [self._exceptions_table(most and most // 2), self._undetermined_table(full)]
        blocks += [self._ties_table(), *self._strata_tables(full)]
        if underived := [w for w in self.wrong_words if w.morphemes not in self.model.exceptions]:
            blocks.append(self._wrong_table(underived, most and most // 2))
        return blocks

    def shown_tableaux(self, *, full: bool) -> list[Tableau]:
        return self.tableaux_ or self.illustrations

    def all_tableaux(self) -> Iterator[Tableau]:
        """The illustrations come first, in place of those words' untitled tableaux."""
        yield from self.illustrations
        shown = {(one.word, *one.input) for one in self.illustrations}
        yield from (one for one in super().all_tableaux() if (one.word, *one.input) not in shown)

    def _verdict(self) -> str:
        data, test = self.paradigms, self.hidden_words
        lines = [f"No good analysis was found: {'; '.join(self.doubts)}."] if self.doubts else []
        lines.append(
            f"{plural(len(data.words), 'word')}, {plural(len(data.labels), 'morpheme')}: "
            f"{plural_or_no(len(self.processes), 'process')} and "
            f"{plural_or_no(len(self.exceptions), 'exception')}."
        )
        if test.hidden:
            wrong = test.hidden - test.right - test.left_open
            lines.append(
                f"With {plural(test.hidden, 'word')} hidden from it, the analysis predicts "
                f"{test.right:,} and gets {wrong or 'none'} wrong."
            )
            if test.left_open:
                lines[-1] += f" The other words could not decide {test.left_open:,}."
        if idle := [one.notation for one in self.processes if not one.words]:
            lines.append(f"Applying to no word: {'; '.join(idle)}.")
        if thin := [one.name for one in self.processes if one.words and one.stems <= FEW_STEMS]:
            lines.append(f"Resting on one or two stems, and so perhaps accidents: {some(thin)}.")
        lines += map(str, self.stored_allophones)
        if not self.settled:
            lines.append("The search was cut short, so another --seed may find a shorter analysis.")
        if not self.converged:
            lines.append(f"The fit did not converge: {self.learned.unfinished}.")
        return "\n".join(lines)

    def _processes_table(self) -> Table:
        rows = [[str(n), one.name, one.notation] for n, one in enumerate(self.processes, 1)]
        said = (f"{n}. {one.meaning}" for n, one in enumerate(self.processes, 1))
        note = "\n".join(fill(line, _WIDTH, subsequent_indent="   ") for line in said)
        return Table("Processes, in order", ["", "name", "rule"], rows, "><", note)

    def _evidence_table(self) -> Table:
        rows = [
            [
                *(one.name, f"{one.stems:,}", f"{one.words:,}"),
                *(", ".join(map(_mapping, own[:2])) for own in (one.examples, one.contrasts[:1])),
            ]
            for one in self.processes
        ]
        return Table("Evidence", ["process", "stems", "words", "as in", "not in"], rows, "<>><")

    def _orderings_table(self) -> Block:
        if not self.orderings:
            return "No word depends on the order of the processes." if self.processes[1:] else ""
        rows = [
            [
                one.first,
                one.second,
                one.kind,
                _mapping(one.example),
                f"*{run_together(one.otherwise)}",
            ]
            for one in self.orderings
        ]
        kinds = dict.fromkeys(one.kind for one in self.orderings)
        note = "\n".join(f"{_capital(kind)}: {_INTERACTIONS[kind]}." for kind in kinds)
        header = ["first", "then", "order", "shown by", "the other order"]
        return Table("Crucial orderings", header, rows, "<", note)

    def _derivation_tables(self, most: int) -> Iterator[Table]:
        for start in range(0, min(most, len(self.derivations)), _COLUMNS):
            words = self.derivations[start : start + _COLUMNS]
            rows = [["underlying", *(_underlying(word.underlying) for word in words)]]
            rows[:0] = affix_rows(self.affixes, [word.morphemes for word in words])
            for k, process in enumerate(self.processes):
                steps = (word.steps[k] for word in words)
                rows.append([process.name, *("—" if s is None else run_together(s) for s in steps)])
            rows.append(["surface", *(f"[{run_together(word.form)}]" for word in words)])
            title = "More derivations" if start else "Derivations"
            yield Table(title, ["", *(word.morphemes for word in words)], rows, "<")

    def _exceptions_table(self, most: int | None) -> Block:
        if not self.exceptions:
            return ""
        regular = {word.morphemes: word.predicted.form for word in self.wrong_words}
        rows = [
            [
                gloss,
                " ~ ".join(run_together(self.model.inventory.spell(form)) for form, _ in own),
                f"*{run_together(regular[gloss])}" if gloss in regular else "",
            ]
            for gloss, own in list(self.model.exceptions.items())[:most]
        ]
        note = left_out(len(self.exceptions) - len(rows), "more exception")
        return Table("Exceptions, stored whole", ["word", "form", "if regular"], rows, "<", note)

    def _ties_table(self) -> Block:
        rows = [
            [
                f"{longer:+.1f}",
                ";  ".join(processes[:2]),
                some((f"{label} /{run_together(form)}/" for label, form in forms.items()), 2),
                f"{one.morphemes}: {one.text(' or ')}?" if one else "no missing cell",
            ]
            for longer, forms, one, processes in self.near_ties
        ]
        header = ["nats", "its own processes", "forms that differ", "would be decided by"]
        return Table("Other analyses that are nearly as short", header, rows, "><") if rows else ""

    def _strata_tables(self, full: bool) -> Iterator[Block]:
        names, strata = iter(one.name for one in self.processes), self.model.strata
        for number, stratum in enumerate(strata, 1):
            steps = len(stratum.processes) or int(is_for_stress(stratum))
            done = ", ".join(name for _, name in zip(range(steps), names, strict=False))
            title = f"Stratum {number}" if strata[1:] else "Constraints"
            own = [one for one in self.constraints if one.stratum == number]
            plain = list(stratum.grammar.constraints)
            rows = [
                [
                    name := plain[self.model.constraints[one.name].column],
                    "" if one.notation == name else one.notation,
                    f"{one.weight:.2f}",
                    some((word.text(" not *") for word in one.decides), 3 if full else 1),
                ]
                for one in own
            ]
            if stratum.applied:
                yield f"{title}: no constraints were found for {done}, which is applied as a rule."
            elif rows:
                rules = _gen(stratum).items()
                note = "\n".join(f"GEN may {verb}: {';  '.join(own)}" for verb, own in rules if own)
                header = ["constraint", "", "weight", "decides"]
                yield Table(f"{title}, for {done}" if done else title, header, rows, "<<><", note)
        if self.agreement is not None and self.constraints:
            share = floor(100 * self.agreement)
            yield f"The constraints do as the processes do on {share}% of invented inputs."


def _gen(stratum: Stratum) -> dict[str, list[str]]:
    rules = stratum.grammar.gen
    lists = {"delete": rules.delete, "change": rules.change, "insert": rules.insert}
    return {verb: list(map(str, own or ())) for verb, own in lists.items()}


def _underlying(morphs: Sequence[str]) -> str:
    return "/" + "-".join(run_together(morph) for morph in morphs if morph) + "/"


def _mapping(example: CitedWord) -> str:
    return f"{_underlying(example.underlying)} → [{run_together(example.form)}]"


def _capital(text: str) -> str:
    """A name may begin with a symbol, as "k deletion" does."""
    return text[0].upper() + text[1:] if len(text.split()[0]) > 2 else text
