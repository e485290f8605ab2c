"""Saved models: `write_model` and `read_model`. A model is JSON, and needs no other file."""

import json
import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, cast

import msgspec
import numpy as np

from phonolearn.data.paradigms import Templates
from phonolearn.errors import InputError
from phonolearn.formats.grammar_specs import GrammarSpec
from phonolearn.formats.grammar_writing import spec_of, strata_spec
from phonolearn.formats.grammars import GrammarFile
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile, FilePath, is_file, name_of
from phonolearn.formats.writing import write_file
from phonolearn.models.any import HasModel, Model
from phonolearn.models.lexicon import Kind, LexiconModel, Morpheme, Underlying
from phonolearn.models.notated import EvolvedModel, NotatedModel, PhonotacticModel
from phonolearn.models.strata import Stratum
from phonolearn.models.stress import Marking, StressModel
from phonolearn.models.tableaux import FRAMEWORKS, Framework, TableauModel
from phonolearn.models.tendencies import CONTEXTS, Tendencies
from phonolearn.notation.affixes import affix_text, parse_affix
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.spelling import Spelling
from phonolearn.version import __version__

FORMAT = "phonolearn model"
VERSION = 2
_MARKS = "0+-"


class _Form(msgspec.Struct):
    form: str
    probability: Annotated[float, msgspec.Meta(ge=0, le=1)]
    kind: str


class _Morpheme(msgspec.Struct, omit_defaults=True):
    stem: bool
    forms: Annotated[list[_Form], msgspec.Meta(min_length=1)]
    attachment: str = ""
    """An infix or reduplicant in the notation, with … for its `forms`."""


_Weights = dict[str, Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]]


class _Stratum(msgspec.Struct, omit_defaults=True):
    """What was learned of one of the grammar's strata."""

    weights: _Weights
    rates: list[Annotated[float, msgspec.Meta(ge=0, le=1)]] = []
    opaque: list[str] = []


class _Common(msgspec.Struct):
    format: str
    version: int
    program: str
    settings: dict[str, Any]
    weights: _Weights


class _TableauFile(_Common):
    """A model of listed tableaux."""

    framework: str
    abbreviations: list[str]
    noise: Annotated[float, msgspec.Meta(ge=0, le=1e6)]
    negative: bool


class _Choice(msgspec.Struct):
    """How a model that was learned from mappings chooses among its candidates."""

    framework: Framework
    noise: Annotated[float, msgspec.Meta(ge=0, le=1e6)]
    negative: bool = False
    serial: bool = False


class _File(_Common):
    """A model whose constraints are in the notation."""

    grammar: GrammarSpec
    lexicon: dict[str, _Morpheme]
    spelling: Spelling
    chart_only: bool
    features: list[str]
    segments: dict[str, Annotated[str, msgspec.Meta(pattern=r"^[0+-]*\Z")]]
    """Each segment's values, in the order of `features`."""
    exceptions: dict[str, dict[str, Annotated[float, msgspec.Meta(ge=0, le=1)]]] = {}
    templates: Templates = {}
    words: dict[str, Annotated[float, msgspec.Meta(gt=0, le=1e15)]] = {}
    stimuli: list[str] = []
    tendencies: dict[str, list[list[str]]] = {}
    """Each table has a list for each context, and in that a row of penalties for each segment."""
    choice: _Choice | msgspec.UnsetType = msgspec.UNSET
    strata: list[_Stratum] = []
    """One for each of the grammar's [[strata]]. `weights` is then empty."""
    marking: Marking | msgspec.UnsetType = msgspec.UNSET
    """Which stresses a stress model shows."""


def write_model(
    path: FilePath, model: Model, settings: dict[str, Any], inputs: Iterable[Path] = ()
) -> None:
    common = (FORMAT, VERSION, f"phonolearn {__version__}", settings)
    saved: _TableauFile | _File
    if not isinstance(model, TableauModel):
        saved = _saved(model, common)
    elif model.notated:
        saved = _saved(model.notated, common)
        saved.choice = _Choice(
            cast(Framework, model.framework), model.noise, model.negative, model.serial
        )
    else:
        saved = _TableauFile(
            *common,
            model.weights,
            model.framework,
            model.abbreviations,
            model.noise,
            model.negative,
        )
    write_file(path, msgspec.json.format(msgspec.json.encode(saved), indent=1) + b"\n", inputs)


def _saved(model: NotatedModel, common: tuple[str, int, str, dict[str, Any]]) -> _File:
    inventory = model.inventory
    saved = _File(
        *common,
        model.named_weights,
        spec_of(model.grammar, model.prior),
        {},
        inventory.spelling,
        inventory.chart_only,
        list(inventory.features),
        {
            symbol: "".join([_MARKS[value] for value in row])
            for symbol, row in zip(inventory.symbols, inventory.values.tolist(), strict=True)
        },
    )
    if isinstance(model, LexiconModel):
        saved.grammar = strata_spec(model.strata)
        if saved.grammar.strata:
            saved.weights = {}
            saved.strata = [
                _Stratum(one.named_weights, list(one.rates), sorted(one.opaque))
                for one in model.strata
            ]
        for label, morpheme in model.lexicon.items():
            forms = [
                _Form(inventory.listed(f.form), f.probability, str(f.kind)) for f in morpheme.forms
            ]
            saved.lexicon[label] = _Morpheme(morpheme.is_stem, forms)
            if morpheme.attachment:
                saved.lexicon[label].attachment = affix_text(morpheme.attachment, "…")
        for gloss, own in model.exceptions.items():
            saved.exceptions[gloss] = {inventory.listed(form): share for form, share in own}
        saved.templates = model.templates
    elif isinstance(model, StressModel):
        saved.marking = model.marking
    elif isinstance(model, PhonotacticModel):
        saved.words = {inventory.listed(form): count for form, count in model.counts.items()}
        saved.stimuli = list(map(inventory.listed, model.stimuli or ()))
        for name, table in (model.tendencies.tables if model.tendencies else {}).items():
            saved.tendencies[name] = [
                [" ".join(map(str, row)) for row in rows] for rows in table.tolist()
            ]
    return saved


def read_model(reader: Reader, source: AnyFile | HasModel) -> Model:
    """Read a saved model, or take one from a learner's result."""
    if not is_file(source):
        if not hasattr(source, "model"):
            raise InputError("this is not a model.\nGive a saved model, or a learner's result.")
        reader.reading.paths += source.reading.paths
        return source.model
    name, text = name_of(source), reader.text(source)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"{name} is not a saved model.\nMake one with --save MODEL.json.")
    if data.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{name} is in format version {data.get('version')}, and this program reads up to "
            f"{VERSION}.\nUpgrade phonolearn."
        )
    try:
        if "framework" in data:
            return _tableau_model(msgspec.convert(data, _TableauFile))
        return _model(msgspec.convert(data, _File))
    except (ValueError, KeyError, msgspec.ValidationError) as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{name} is damaged: {detail}.\nSave the model again.") from None


def _tableau_model(saved: _TableauFile) -> TableauModel:
    if saved.framework not in FRAMEWORKS or len(saved.abbreviations) != len(saved.weights):
        raise InputError("its framework or its abbreviations are wrong")
    return TableauModel(
        saved.framework, saved.weights, saved.abbreviations, saved.noise, saved.negative
    )


def _model(saved: _File) -> Model:
    values = [[(_MARKS.index(mark) + 1) % 3 - 1 for mark in row] for row in saved.segments.values()]
    inventory = Inventory(
        replace(saved.spelling, legacy=True) if saved.version == 1 else saved.spelling,
        tuple(saved.segments),
        tuple(saved.features),
        np.array(values, np.int8).reshape(len(values), len(saved.features)),
        saved.chart_only,
    )
    strata = _strata(saved, inventory)
    number = {symbol: i for i, symbol in enumerate(inventory.symbols)}

    def read(form: str) -> Form:
        return tuple([number[symbol] for symbol in form.split()])

    common = (inventory, strata[-1].grammar, strata[-1].prior, strata[-1].weights)
    if isinstance(choice := saved.choice, _Choice):
        notated = NotatedModel(*common)
        weights = notated.named_weights
        return TableauModel(
            choice.framework,
            weights,
            list(weights),
            choice.noise,
            choice.negative,
            notated,
            choice.serial,
        )
    if saved.settings.get("learner") == "evolve":
        return EvolvedModel(*common)
    if isinstance(saved.marking, Marking):
        return StressModel(*common, saved.marking)
    if saved.words:
        counts = {read(form): count for form, count in saved.words.items()}
        stimuli = list(map(read, saved.stimuli)) or None
        return PhonotacticModel(*common, counts, stimuli, _tendencies(saved))
    lexicon = {}
    for label, morpheme in saved.lexicon.items():
        if abs(sum(form.probability for form in morpheme.forms) - 1) > 1e-6:
            raise InputError(f'the probabilities of "{label}" do not add up to 1')
        forms = [
            Underlying(read(f.form), f.probability, Kind[f.kind.upper()]) for f in morpheme.forms
        ]
        attachment = parse_affix(morpheme.attachment)[0]
        if morpheme.attachment and (morpheme.stem or not attachment):
            raise InputError(f'"{label}" cannot be attached as "{morpheme.attachment}"')
        lexicon[label] = Morpheme(forms, morpheme.stem, attachment)
    exceptions = {
        gloss: [(read(form), share) for form, share in own.items()]
        for gloss, own in saved.exceptions.items()
    }
    return LexiconModel.of(inventory, strata, lexicon, exceptions, saved.templates)


def _tendencies(saved: _File) -> Tendencies | None:
    tables, size = {}, len(saved.segments) + 1
    for name in list(CONTEXTS)[: len(saved.tendencies)]:
        cells = [[row.split() for row in rows] for rows in saved.tendencies[name]]
        table = tables[name] = np.array(cells, np.float64)
        if table.shape != (CONTEXTS[name], size, size) or not np.isfinite(table).all():
            raise InputError(f'its tendencies "{name}" lack a number for some pair of segments')
    return Tendencies(tables) if tables else None


def _strata(saved: _File, inventory: Inventory) -> list[Stratum]:
    file, learned = GrammarFile(saved.grammar), saved.strata or [_Stratum(saved.weights)]
    if len(learned) != len(file.parts):
        raise InputError("it does not have weights for each stratum")
    strata = []
    for part, stratum, own in zip(
        file.parts, file.strata(inventory, math.inf), learned, strict=True
    ):
        if own.weights.keys() != stratum.grammar.constraints.keys():
            raise InputError("its weights and its constraints have different names")
        if len(own.rates) not in (0, len(stratum.processes)):
            raise InputError("it does not have a rate for each process")
        strata.append(
            replace(
                stratum,
                prior=stratum.prior if part.spec.priors else None,
                weights=np.array([own.weights[name] for name in stratum.grammar.constraints]),
                rates=tuple(own.rates),
                opaque=frozenset(own.opaque),
            )
        )
    return strata
