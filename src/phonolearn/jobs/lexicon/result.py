"""What `lexicon` returns: `LexiconResult`, which prints, saves and explains itself."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from phonolearn.data.paradigms import Paradigms
from phonolearn.data.tableaux import Tableaux
from phonolearn.formats.grammar_specs import ForbiddenSpec
from phonolearn.formats.grammar_writing import grammar_text
from phonolearn.formats.grammars import LexiconSpec
from phonolearn.formats.sources import FilePath
from phonolearn.formats.tableaux.files import write_tableaux
from phonolearn.formats.writing import write_file
from phonolearn.jobs.lexicon.affixes import copies_text
from phonolearn.jobs.lexicon.entries import (
    Alternation,
    Decision,
    Entry,
    FoundAffix,
    WrongWord,
    affixes_table,
    alternation_table,
    forms_text,
)
from phonolearn.jobs.lexicon.maxlex.search import Learned
from phonolearn.jobs.lexicon.tableaux import best_tableaux, every_tableau, tableaux_of
from phonolearn.jobs.result import ModelResult, result
from phonolearn.models.lexicon import LexiconModel
from phonolearn.monitor import Monitor
from phonolearn.notation.affixes import affix_text
from phonolearn.notation.tree import Constraint
from phonolearn.plain import aside, optional
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import MAX_LINES, left_out, plural, probability, run_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OPEN_SHOWN = 12


@result
class LexiconResult(ModelResult):
    """Forms are strings with a space between segments, spelt as in the data."""

    title = "Underlying forms and grammar"
    model: LexiconModel = aside()
    paradigms: Paradigms = aside()
    learned: Learned = aside()
    forbidden: ForbiddenSpec = aside()
    """What the user has ruled out, which a saved grammar repeats."""
    changes: list[str] = aside(default_factory=list)
    """What the grammar does to the underlying forms, in plain words."""
    weights: dict[str, float]
    phonotactic_weights: dict[str, float] = optional(default_factory=dict)
    """Empty if the constraints were learned too, since there is no first stage then."""
    phonotactic_objective: float | None = optional(default=None)
    objective: float
    log_likelihood: float
    converged: bool
    lexicon: dict[str, list[Entry]]
    affixes: dict[str, FoundAffix]
    """The infixes and reduplicants. The lexicon has only their own segments."""
    alternations: list[Alternation]
    """The commonest alternations, each with its rival analyses, best first."""
    wrong_words: list[WrongWord]
    """Words whose probability is at most 0.6 of their observed share, the worst first."""
    exceptions: list[str]
    """The words that the model stores whole."""
    undetermined: dict[str, Decision]
    """Stems whose form the data leave open, and a missing word that would decide it."""
    tableaux_: list[Tableau] = optional(default_factory=list)
    """Those that the option `tableau` asked for."""

    def tableaux(self, word: str) -> list[Tableau]:
        """Return a tableau for each underlying form of a word, and each stratum.

        Give its morphemes (deep-PTCP), a form from the data, or an input between slashes.
        """
        return tableaux_of(self.paradigms, self.model, word)

    def all_tableaux(self) -> Iterator[Tableau]:
        return every_tableau(self.paradigms, self.model)

    def to_tableaux(self, size: int = 10, *, progress: Monitor | None = None) -> Tableaux:
        """Return each word's best candidates from its likeliest input, for `fit` or `convert`."""
        return best_tableaux(self.paradigms, self.model, size, progress or Monitor())

    def shown_tableaux(self, *, full: bool) -> list[Tableau]:
        return self.tableaux_

    def save_tables(
        self, path: FilePath, tableaux: Sequence[Tableau] = (), *, progress: Monitor | None = None
    ) -> None:
        """Write .docx, .tex, .xlsx or .csv; with these tableaux, those asked for, or all."""
        super().save_tables(path, tableaux or self.tableaux_, progress=progress)

    def save_grammar(self, path: FilePath) -> None:
        """Write a grammar file, to edit and pass back as `grammar`."""
        model, seen = self.model, set(self.paradigms.surface.segments.values.tolist())
        # A process makes only segments that are known, and other inputs may lack some of these.
        seen = set() if model.processes else seen
        unseen = [symbol for i, symbol in enumerate(model.inventory.symbols) if i not in seen]
        excepting = self.settings["exceptions"]
        forms = {label: self.lexicon[label][0].form for label in model.lexicon}
        affixes = {m: forms[m] for m, own in model.lexicon.items() if excepting and not own.is_stem}
        affixes |= {m: affix_text(own, forms[m]) for m, own in model.attached.items()}
        lexicon = LexiconSpec(excepting, affixes) if excepting or affixes else None
        text = grammar_text(model.strata, None, unseen, lexicon, self.forbidden)
        write_file(path, text, self.reading.paths)

    def export(self, path: FilePath, *, progress: Monitor | None = None) -> None:
        """Write `to_tableaux` in the format that the name's ending implies."""
        monitor = progress or Monitor()
        write_tableaux(self.to_tableaux(progress=monitor), path, monitor, self.reading.paths)

    def records(self) -> dict[str, Records]:
        data, first = self.paradigms, self.phonotactic_weights
        weights = [
            {"constraint": name, "notation": str(one.tree), "weight": one.weight}
            | ({"phonotactic_weight": first[name]} if first else {})
            | ({"stratum": one.stratum + 1} if self.model.earlier else {})
            for name, one in self.model.constraints.items()
        ]
        rates = zip(data.observed.tolist(), np.exp(self.learned.word_logs).tolist(), strict=True)

        def notation(label: str) -> dict[str, str]:
            own = self.affixes.get(label)
            return {"attachment": own.notation if own else ""} if self.affixes else {}

        return {
            "weights": weights,
            "lexicon": [
                {"morpheme": label} | entry._asdict() | notation(label)
                for label, entries in self.lexicon.items()
                for entry in entries
            ],
            "words": [
                {"morphemes": data.gloss(word), "form": data.inventory.spell(word.form)}
                | {"observed": observed, "probability": chance}
                for word, (observed, chance) in zip(data.words, rates, strict=True)
            ],
        }

    def explanation(self) -> list[str]:
        return [*(f"{m} is {own.meaning}." for m, own in self.affixes.items()), *self.changes]

    def named_constraints(self) -> dict[str, Constraint]:
        return self.model.heaviest_first

    def figure(self) -> "Figure":
        from phonolearn.render.plots import Scatter, weights_figure

        rates = self.paradigms.observed, np.exp(self.learned.word_logs)
        scatter = Scatter("Words", "observed share", "predicted probability", *rates)
        return weights_figure(self.weights, scatter)

    def blocks(self, *, full: bool) -> list[Block]:
        most, shown = (None, self.alternations) if full else (MAX_LINES, self.alternations[:12])
        return [
            *(self._summary(), self._weights_table(), self._lexicon_table(most)),
            *(affixes_table(self.affixes), self._undetermined_table(full)),
            *map(alternation_table, shown),
            left_out(len(self.alternations) - len(shown), "more alternation"),
            self._wrong_table(self.wrong_words, most and most // 2),
            self._exceptions_note(),
        ]

    def _summary(self) -> str:
        data, unfinished = self.paradigms, self.learned.unfinished
        status = f"NOT CONVERGED: {unfinished}." if unfinished else "Converged."
        return (
            f"{plural(len(data.words), 'word')}, {plural(len(data.labels), 'morpheme')}. "
            f"Objective {self.objective:.4f}, log likelihood {self.log_likelihood:.4f}. {status}"
        )

    def _weights_table(self) -> Table:
        first = self.phonotactic_weights
        rows = [[name, f"{first[name]:.2f}", f"{w:.2f}"] for name, w in self.weights.items()]
        return Table("Weights", ["constraint", "stage 1", "final"], rows, "<>")

    def _lexicon_table(self, most: int | None) -> Table:
        data = self.paradigms
        shown = list(range(len(data.labels)))
        if most and len(shown) > most:
            forms = self.learned.lexicon
            shown.sort(
                key=lambda m: (
                    data.is_stem[m],
                    -forms[m][0].kind,
                    -len(forms[m]),
                    -len(data.allomorphs[m]),
                )
            )
        rows = []
        for m in sorted(shown[:most], key=lambda m: (not data.is_stem[m], m)):
            entries, counts = self.lexicon[data.labels[m]], data.allomorphs[m]
            surface = [run_together(data.inventory.spell(form)) for form in sorted(counts, key=len)]
            kinds = ", ".join(dict.fromkeys(entry.kind for entry in entries))
            rows.append([data.labels[m], forms_text(entries), kinds, " ~ ".join(surface)])
            if affix := self.affixes.get(data.labels[m]):
                rows[-1][1:3] = affix.notation, affix.kind
                if affix.copy:
                    rows[-1][3] = copies_text(data, m)
        if note := left_out(len(shown) - len(rows), "more morpheme"):
            tally = Counter(entries[0].kind for entries in self.lexicon.values()).most_common()
            note += f" In all: {', '.join(f'{count:,} {kind}' for kind, count in tally)}."
        return Table("Lexicon", ["morpheme", "underlying", "kind", "surface"], rows, "<", note)

    def _undetermined_table(self, full: bool) -> Block:
        if not self.undetermined:
            return ""
        most = None if full else _OPEN_SHOWN
        rows = [
            [label, forms_text(self.lexicon[label][:4]), f"{one.morphemes}: {one.text(' or ')}?"]
            for label, one in self.undetermined.items()
        ]
        header, more = ["stem", "forms", "would be decided by"], len(rows) - len(rows[:most])
        return Table(
            "Forms that the data leave open", header, rows[:most], "<", left_out(more, "more stem")
        )

    def _exceptions_note(self) -> str:
        if not self.exceptions:
            return ""
        return f"The model lists {plural(len(self.exceptions), 'cell')} as exceptions."

    def _wrong_table(self, wrong: list[WrongWord], most: int | None) -> Block:
        if not wrong:
            return "The grammar gets every word right."
        rows = [
            [
                word.morphemes,
                run_together(word.form),
                probability(word.observed),
                probability(word.probability),
                f"{run_together(word.predicted.form)} {probability(word.predicted.probability)}",
            ]
            for word in wrong[:most]
        ]
        header = ["word", "form", "observed", "predicted", "strongest loser"]
        title = f"The grammar gets {plural(len(wrong), 'word')} wrong"
        return Table(title, header, rows, "<<>><", left_out(len(wrong) - len(rows), "more word"))
