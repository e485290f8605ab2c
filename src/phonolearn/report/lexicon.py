"""What `lexicon` returns: `LexiconResult`, which prints, saves and explains itself."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import TYPE_CHECKING, Any

import numpy as np

from phonolearn.constraints.tree import Constraint
from phonolearn.errors import InputError, suggest
from phonolearn.formats.files import FilePath, check_output, write_text
from phonolearn.formats.grammars import LexiconSpec, grammar_text
from phonolearn.formats.paradigms import read_labels
from phonolearn.formats.tableaux.files import write_tableaux
from phonolearn.learners.maxlex.search import Learned
from phonolearn.learners.model import Input, Model, Underlying
from phonolearn.learners.paradigms import Paradigms
from phonolearn.learners.tableaux import Tableaux
from phonolearn.learners.undecided import Test
from phonolearn.phonology.inventory import Form
from phonolearn.phonology.spelling import ZERO
from phonolearn.report.blocks import Block, Records, Table
from phonolearn.report.changes import lexicon_in_words
from phonolearn.report.entries import (
    Alternation,
    Decision,
    Entry,
    Rival,
    WrongWord,
    alternation_table,
    forms_text,
)
from phonolearn.report.exports import best_tableaux
from phonolearn.report.predictions import Output
from phonolearn.report.result import Result, plain
from phonolearn.report.tableau import Tableau, derived
from phonolearn.report.text import MAX_LINES, left_out, plural, probability, run_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BATCH, _OPEN_SHOWN = 1_000, 12


@dataclass(frozen=True, eq=False, repr=False)
class LexiconResult(Result):
    """Forms are strings with a space between segments, spelt as in the data."""

    title = "Underlying forms and grammar"
    _model: Model
    _paradigms: Paradigms
    _learned: Learned
    _undetermined: dict[str, Test]

    @property
    def model(self) -> Model:
        return self._model

    @property
    def weights(self) -> dict[str, float]:
        return self._named(self._learned.fit.weights.tolist())

    @property
    def phonotactic_weights(self) -> dict[str, float]:
        """Empty if the constraints were learned too, since there is no first stage then."""
        first = self._learned.phonotactic
        return self._named(first.weights.tolist()) if first else {}

    @property
    def objective(self) -> float:
        return self._learned.fit.objective

    @property
    def phonotactic_objective(self) -> float | None:
        return self._learned.phonotactic.objective if self._learned.phonotactic else None

    @property
    def log_likelihood(self) -> float:
        return self._learned.fit.log_likelihood

    @property
    def converged(self) -> bool:
        return self._learned.unfinished is None

    @cached_property
    def lexicon(self) -> dict[str, list[Entry]]:
        return {label: self._entries(entry.forms) for label, entry in self.model.lexicon.items()}

    @cached_property
    def alternations(self) -> list[Alternation]:
        """The commonest alternations, each with its rival analyses, best first."""
        symbols = (*self.model.inventory.symbols, ZERO)
        return [
            Alternation(
                [symbols[segment] for segment in contest.site.alternation],
                contest.site.in_stem,
                [self._paradigms.labels[morpheme] for morpheme in contest.morphemes],
                [
                    Rival(
                        None if rival.option is None else symbols[rival.option],
                        str(rival.kind),
                        rival.objective,
                        rival.wrong_words,
                        self._entries(rival.example),
                        rival.chosen,
                    )
                    for rival in contest.rivals
                ],
            )
            for contest in self._learned.contests
        ]

    @cached_property
    def wrong_words(self) -> list[WrongWord]:
        """Words whose probability is at most 0.6 of their observed share, the worst first."""
        data, model, logs = self._paradigms, self.model, self._learned.word_logs.tolist()
        wrong = sorted(self._learned.wrong.nonzero()[0].tolist(), key=lambda i: round(logs[i], 6))
        glosses = [data.gloss(data.words[i]) for i in wrong]
        outputs = model.outputs([model.inputs(read_labels(gloss)) for gloss in glosses])
        spell = model.inventory.spell
        found = []
        for i, gloss, ranked in zip(wrong, glosses, outputs, strict=True):
            form = data.words[i].form
            rival, chance = next((pair for pair in ranked if pair[0] != form), ranked[0])
            observed = float(data.observed[i])
            found.append(
                WrongWord(gloss, spell(form), observed, exp(logs[i]), Output(spell(rival), chance))
            )
        return found

    @property
    def exceptions(self) -> list[str]:
        """The words that the model stores whole."""
        return list(self.model.exceptions)

    @property
    def undetermined(self) -> dict[str, Decision]:
        """Stems whose form the data leave open, and a missing word that would decide it."""
        return {label: self._decision(test) for label, test in self._undetermined.items()}

    def tableaux(self, word: str) -> list[Tableau]:
        """Return a tableau for each underlying form of a word.

        Give its morphemes (deep-PTCP), a form from the data, or an input between slashes.
        """
        word, model = word.strip(), self.model
        if word.startswith("/"):
            symbols = model.inventory.spelling.read(word).morphs
            model = model.borrowing(model.inventory.extended(sum(symbols, ())))
            morphs = tuple(model.inventory.number(morph) for morph in symbols)
            affixes = {f.form for m in model.lexicon.values() if not m.is_stem for f in m.forms}
            stems = tuple(len(morphs) == 1 or morph not in affixes for morph in morphs)
            return derived(model, [(word, Input(morphs, stems, 1), {})])
        return self._tableaux(self._glosses(word), None)

    def all_tableaux(self) -> Iterator[Tableau]:
        """Yield one for each cell of the data, from its likeliest input."""
        glosses = list(self._observed)
        for start in range(0, len(glosses), _BATCH):
            yield from self._tableaux(glosses[start : start + _BATCH], 1)

    def to_tableaux(self, size: int = 10) -> Tableaux:
        """Return each word's best candidates from its likeliest input, for `fit` or `convert`."""
        return best_tableaux(self._paradigms, self.model, size)

    def save_grammar(self, path: FilePath) -> None:
        """Write a grammar file, to edit and pass back as `grammar`."""
        check_output(path, self._sources)
        model, seen = self.model, set(self._paradigms.surface.segments.values.tolist())
        unseen = [symbol for i, symbol in enumerate(model.inventory.symbols) if i not in seen]
        lexicon = None
        if self.settings["exceptions"]:
            affixes = (label for label, entry in model.lexicon.items() if not entry.is_stem)
            lexicon = LexiconSpec(True, {label: self.lexicon[label][0].form for label in affixes})
        write_text(path, grammar_text(model.grammar, model.prior, unseen, lexicon))

    def export(self, path: FilePath) -> None:
        """Write `to_tableaux` in the format that the name's ending implies."""
        write_tableaux(self.to_tableaux(), path, sources=self._sources)

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        first = {
            key: getattr(self, key) for key in ("phonotactic_weights", "phonotactic_objective")
        }
        return {
            "weights": self.weights,
            **(first if self._learned.phonotactic else {}),
            "objective": self.objective,
            "log_likelihood": self.log_likelihood,
            "converged": self.converged,
            "lexicon": plain(self.lexicon),
            "alternations": plain(self.alternations),
            "wrong_words": plain(self.wrong_words),
            "exceptions": self.exceptions,
            "undetermined": plain(self.undetermined),
        }

    def records(self) -> dict[str, Records]:
        data, first = self._paradigms, self.phonotactic_weights
        weights = [
            {"constraint": name, "notation": str(tree), "weight": self.weights[name]}
            | ({"phonotactic_weight": first[name]} if first else {})
            for name, tree in self.model.grammar.constraints.items()
        ]
        shares = zip(data.observed.tolist(), np.exp(self._learned.word_logs).tolist(), strict=True)
        return {
            "weights": weights,
            "lexicon": [
                {"morpheme": label} | entry._asdict()
                for label, entries in self.lexicon.items()
                for entry in entries
            ],
            "words": [
                {"morphemes": data.gloss(word), "form": data.inventory.spell(word.form)}
                | {"observed": observed, "probability": chance}
                for word, (observed, chance) in zip(data.words, shares, strict=True)
            ],
        }

    def explanation(self) -> list[str]:
        return lexicon_in_words(self._paradigms, self.model, self._learned.wrong)

    def named_constraints(self) -> dict[str, Constraint]:
        return self.model.heaviest_first

    def figure(self) -> "Figure":
        from phonolearn.report.plots import Scatter, weights_figure

        shares = self._paradigms.observed, np.exp(self._learned.word_logs)
        scatter = Scatter("Words", "observed share", "predicted probability", *shares)
        return weights_figure(self.weights, scatter)

    def blocks(self, *, full: bool) -> list[Block]:
        most, shown = (None, self.alternations) if full else (MAX_LINES, self.alternations[:12])
        return [
            *(self._summary(), self._weights_table(), self._lexicon_table(most)),
            self._undetermined_table(full),
            *map(alternation_table, shown),
            left_out(len(self.alternations) - len(shown), "more alternation"),
            self._wrong_table(most and most // 2),
            self._exceptions_note(),
        ]

    @cached_property
    def _observed(self) -> dict[str, dict[Form, float]]:
        data, shares = self._paradigms, defaultdict[str, dict[Form, float]](dict)
        for word, share in zip(data.words, data.observed.tolist(), strict=True):
            shares[data.gloss(word)][word.form] = share
        return dict(shares)

    def _tableaux(self, glosses: Sequence[str], most: int | None) -> list[Tableau]:
        words = [
            (gloss, given, self._observed.get(gloss, {}))
            for gloss in glosses
            for given in sorted(
                self.model.inputs(read_labels(gloss)), key=lambda one: -one.probability
            )[:most]
        ]
        return derived(self.model, words)

    def _named(self, values: list[float]) -> dict[str, float]:
        return dict(zip(self.model.grammar.constraints, values, strict=True))

    def _entries(self, forms: list[Underlying]) -> list[Entry]:
        spell = self.model.inventory.spell
        return [Entry(spell(form), share, str(kind)) for form, share, kind in forms]

    def _glosses(self, word: str) -> list[str]:
        data, inventory = self._paradigms, self.model.inventory
        form: Form | None = None
        try:
            if all(label in self.model.lexicon for label in read_labels(word)):
                return ["-".join(read_labels(word))]
            form = inventory.number(sum(inventory.spelling.read(word).morphs, ()))
        except (InputError, KeyError):
            pass
        glosses = list(dict.fromkeys(data.gloss(w) for w in data.words if w.form == form))
        if not glosses:
            raise InputError(
                f'no tableau for "{word}", which is not a word of the data.'
                f"{suggest(word, map(data.gloss, data.words))}\nGive its morphemes, as in "
                f"{data.gloss(data.words[0])}; its form; or an input between slashes."
            )
        return glosses

    def _summary(self) -> str:
        data, unfinished = self._paradigms, self._learned.unfinished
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
        data = self._paradigms
        shown = list(range(len(data.labels)))
        if most and len(shown) > most:
            forms = self._learned.lexicon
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
        if note := left_out(len(shown) - len(rows), "more morpheme"):
            tally = Counter(entries[0].kind for entries in self.lexicon.values()).most_common()
            note += f" In all: {', '.join(f'{count:,} {kind}' for kind, count in tally)}."
        return Table("Lexicon", ["morpheme", "underlying", "kind", "surface"], rows, "<", note)

    def _decision(self, test: Test) -> Decision:
        return Decision(test.morphemes, *map(self.model.inventory.spell, test[1:]))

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

    def _wrong_table(self, most: int | None) -> Block:
        wrong = self.wrong_words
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
        header = ["word", "form", "observed", "predicted", "strongest rival"]
        title = f"The grammar gets {plural(len(wrong), 'word')} wrong"
        return Table(title, header, rows, "<<>><", left_out(len(wrong) - len(rows), "more word"))
