"""What `lexicon` returns: `LexiconResult`, which prints, saves and explains itself."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import Any, NamedTuple

import numpy as np

from phonolearn.arrays import offsets
from phonolearn.errors import InputError, suggest, warn
from phonolearn.formats.files import FilePath, check_output, write_text
from phonolearn.formats.grammars import grammar_text
from phonolearn.formats.paradigms import read_labels
from phonolearn.formats.tableaux.files import write_tableaux
from phonolearn.learners.maxlex.search import Learned
from phonolearn.learners.model import Input, Model, Underlying
from phonolearn.learners.paradigms import Paradigms
from phonolearn.learners.tableaux import Tableaux
from phonolearn.phonology.inventory import Form
from phonolearn.phonology.spelling import ZERO
from phonolearn.report.predictions import Output
from phonolearn.report.result import Result, plain
from phonolearn.report.tableau import Tableau
from phonolearn.report.text import MAX_LINES, left_out, plural, probability, run_together, table

_TIED = 0.005


class Entry(NamedTuple):
    form: str
    probability: float
    kind: str


class Rival(NamedTuple):
    underlying: str | None
    """The segment under the alternation; or None, where the morphemes do not share one."""
    kind: str
    objective: float
    wrong_words: int
    example: list[Entry]
    chosen: bool


class Alternation(NamedTuple):
    segments: list[str]
    in_stems: bool
    morphemes: list[str]
    rivals: list[Rival]


class WrongWord(NamedTuple):
    morphemes: str
    form: str
    observed: float
    probability: float
    predicted: Output


@dataclass(frozen=True, eq=False, repr=False)
class LexiconResult(Result):
    """Forms are strings with a space between segments, spelt as in the data."""

    _model: Model
    _paradigms: Paradigms
    _learned: Learned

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

    def tableaux(self, word: str) -> list[Tableau]:
        """Return a tableau for each underlying form of a word.

        Give its morphemes (deep-PTCP), a form from the data, or an input between slashes.
        """
        word, model, data = word.strip(), self.model, self._paradigms
        if word.startswith("/"):
            symbols = model.inventory.spelling.read(word).morphs
            model = model.borrowing(model.inventory.extended(sum(symbols, ())))
            morphs = tuple(model.inventory.number(morph) for morph in symbols)
            affixes = {f.form for m in model.lexicon.values() if not m.is_stem for f in m.forms}
            stems = tuple(len(morphs) == 1 or morph not in affixes for morph in morphs)
            return [Tableau.of(model, word, Input(morphs, stems, 1), {})]
        tableaux = []
        for gloss in self._glosses(word):
            observed = {
                known.form: float(share)
                for known, share in zip(data.words, data.observed, strict=True)
                if data.gloss(known) == gloss
            }
            inputs = sorted(model.inputs(read_labels(gloss)), key=lambda given: -given.probability)
            tableaux += [Tableau.of(model, gloss, given, observed) for given in inputs]
        return tableaux

    def to_tableaux(self, size: int = 10) -> Tableaux:
        """Return each word's best candidates from its likeliest input, for `fit` or `convert`."""
        data, model = self._paradigms, self.model
        counts: dict[str, dict[Form, float]] = defaultdict(lambda: defaultdict(float))
        for word in data.words:
            counts[data.gloss(word)][word.form] += word.tokens
        inputs = [
            max(model.inputs(read_labels(gloss)), key=lambda one: one.probability)
            for gloss in counts
        ]
        listed = model.tableaux(inputs, list(counts.values()), size)
        tokens = [
            own.get(one.form, 0.0)
            for own, rows in zip(counts.values(), listed, strict=True)
            for one in rows
        ]
        if np.count_nonzero(tokens) < sum(map(len, counts.values())):
            warn("Words that GEN cannot derive from their likeliest input are not in the tableaux.")

        def written(form: Form) -> str:
            return run_together(data.inventory.spell(form))

        names = list(self.weights)
        return Tableaux(
            "the lexicon's tableaux",
            names,
            names,
            [
                f"{gloss} /{'-'.join(map(written, one.morphs))}/"
                for gloss, one in zip(counts, inputs, strict=True)
            ],
            offsets(np.array(list(map(len, listed)))),
            [written(one.form) for rows in listed for one in rows],
            np.array(tokens),
            np.arange(len(tokens) + 1),
            None,
            np.array([one.violations for rows in listed for one in rows]),
        )

    def save_grammar(self, path: FilePath) -> None:
        """Write a grammar file, to edit and pass back as `grammar`."""
        check_output(path, self._sources)
        model, seen = self.model, set(self._paradigms.surface.segments.values.tolist())
        unseen = [symbol for i, symbol in enumerate(model.inventory.symbols) if i not in seen]
        write_text(path, grammar_text(model.grammar, model.prior, unseen))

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
        }

    def to_text(self, *, full: bool = False) -> str:
        """Unless `full`, long lists are cut short."""
        most = None if full else MAX_LINES
        parts = [self._summary(), self._weights_text(), self._lexicon_text(most)]
        parts += map(alternation_text, self.alternations[: None if full else 12])
        if len(parts) - 3 < len(self.alternations):
            parts.append(left_out(len(self.alternations) - 12, "more alternation").strip())
        return "\n\n".join([*parts, self._wrong_text(most and most // 2)])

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

    def _weights_text(self) -> str:
        first = self.phonotactic_weights
        rows = [[name, f"{first[name]:.2f}", f"{w:.2f}"] for name, w in self.weights.items()]
        return "Weights\n" + table(["constraint", "stage 1", "final"], rows, "<>")

    def _lexicon_text(self, most: int | None) -> str:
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
        text = "Lexicon\n" + table(["morpheme", "underlying", "kind", "surface"], rows, "<")
        if len(rows) < len(shown):
            kinds_ = Counter(entries[0].kind for entries in self.lexicon.values())
            totals = ", ".join(f"{count:,} {kind}" for kind, count in kinds_.most_common())
            text += left_out(len(shown) - len(rows), "more morpheme") + f" In all: {totals}."
        return text

    def _wrong_text(self, most: int | None) -> str:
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
        text = f"The grammar gets {plural(len(wrong), 'word')} wrong\n" + table(
            header, rows, "<<>><"
        )
        return text + (left_out(len(wrong) - len(rows), "more word") if wrong[len(rows) :] else "")


def forms_text(entries: list[Entry]) -> str:
    return ", ".join(
        f"/{run_together(entry.form)}/" + f" {probability(entry.probability)}" * (len(entries) > 1)
        for entry in entries
    )


def alternation_text(alternation: Alternation) -> str:
    segments, in_stems, morphemes, rivals = alternation
    pattern = " ~ ".join(segments) + " with no alternation" * (len(segments) == 1)
    rows = [
        [
            "☞" * rival.chosen,
            f"/{rival.underlying}/" if rival.underlying else "by morpheme",
            rival.kind,
            f"{rival.objective:.2f}",
            str(rival.wrong_words),
            forms_text(rival.example),
        ]
        for rival in rivals
    ]
    header = ["", "underlying", "kind", "objective", "words wrong", morphemes[0]]
    owners = plural(len(morphemes), "stem" if in_stems else "affix")
    text = f"Rival analyses of {pattern}, in {owners}\n{table(header, rows, '<<<>><')}"
    tied = sum(rival.objective < rivals[0].objective + _TIED for rival in rivals)
    return text + f"\n  The data do not decide among the first {tied}." * (tied > 1)
