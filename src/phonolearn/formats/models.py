"""Saved models: `write_model` and `read_model`. A model is JSON, and needs no other file."""

import json
import math
import os
from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np

from phonolearn import __version__
from phonolearn.errors import InputError
from phonolearn.formats.files import FilePath, read_text, write_text
from phonolearn.formats.grammars import GrammarFile, GrammarSpec, spec_of
from phonolearn.learners.model import Kind, Model, Morpheme, Underlying, WordList
from phonolearn.learners.paradigms import Templates
from phonolearn.learners.tableaux import FRAMEWORKS, WeightedConstraints
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.spelling import Spelling

FORMAT = "phonolearn model"
VERSION = 2
_MARKS = "0+-"


class _Form(msgspec.Struct):
    form: str
    probability: Annotated[float, msgspec.Meta(ge=0, le=1)]
    kind: str


class _Morpheme(msgspec.Struct):
    stem: bool
    forms: Annotated[list[_Form], msgspec.Meta(min_length=1)]


class _Common(msgspec.Struct):
    format: str
    version: int
    program: str
    settings: dict[str, Any]
    weights: dict[str, Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]]


class _TableauFile(_Common):
    """A model of listed tableaux."""

    framework: str
    abbreviations: list[str]
    noise: Annotated[float, msgspec.Meta(ge=0, le=1e6)]
    negative: bool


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


def write_model(
    path: FilePath, model: Model | WeightedConstraints, settings: dict[str, Any]
) -> None:
    common = (FORMAT, VERSION, f"phonolearn {__version__}", settings)
    saved = (
        _saved(model, common) if isinstance(model, Model) else _TableauFile(*common, **vars(model))
    )
    write_text(path, msgspec.json.format(msgspec.json.encode(saved), indent=1).decode() + "\n")


def _saved(model: Model, common: tuple[str, int, str, dict[str, Any]]) -> _File:
    inventory, words = model.inventory, model.words or WordList({})
    lexicon = {
        label: _Morpheme(
            morpheme.is_stem,
            [_Form(inventory.listed(f.form), f.probability, str(f.kind)) for f in morpheme.forms],
        )
        for label, morpheme in model.lexicon.items()
    }
    return _File(
        *common,
        dict(zip(model.grammar.constraints, model.weights.tolist(), strict=True)),
        spec_of(model.grammar, model.prior),
        lexicon,
        inventory.spelling,
        inventory.chart_only,
        list(inventory.features),
        {
            symbol: "".join([_MARKS[value] for value in row])
            for symbol, row in zip(inventory.symbols, inventory.values.tolist(), strict=True)
        },
        {
            gloss: {inventory.listed(form): share for form, share in own}
            for gloss, own in model.exceptions.items()
        },
        model.templates,
        {inventory.listed(form): count for form, count in words.counts.items()},
        list(map(inventory.listed, words.stimuli or ())),
    )


def read_model(path: FilePath) -> Model | WeightedConstraints:
    name, text = os.fspath(path), read_text(path)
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


def _tableau_model(saved: _TableauFile) -> WeightedConstraints:
    if saved.framework not in FRAMEWORKS or len(saved.abbreviations) != len(saved.weights):
        raise InputError("its framework or its abbreviations are wrong")
    return WeightedConstraints(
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
    grammar, prior = GrammarFile(saved.grammar).build(inventory, most=math.inf)
    if saved.weights.keys() != grammar.constraints.keys():
        raise InputError("its weights and its constraints have different names")
    number = {symbol: i for i, symbol in enumerate(inventory.symbols)}

    def read(form: str) -> Form:
        return tuple([number[symbol] for symbol in form.split()])

    lexicon = {}
    for label, morpheme in saved.lexicon.items():
        if abs(sum(form.probability for form in morpheme.forms) - 1) > 1e-6:
            raise InputError(f'the probabilities of "{label}" do not add up to 1')
        forms = [
            Underlying(read(f.form), f.probability, Kind[f.kind.upper()]) for f in morpheme.forms
        ]
        lexicon[label] = Morpheme(forms, morpheme.stem)
    weights = np.array([saved.weights[name] for name in grammar.constraints])
    exceptions = {
        gloss: [(read(form), share) for form, share in own.items()]
        for gloss, own in saved.exceptions.items()
    }
    counts = {read(form): count for form, count in saved.words.items()}
    evolved = saved.settings.get("learner") == "evolve"
    return Model(
        inventory,
        grammar,
        prior if saved.grammar.priors else None,
        weights,
        lexicon,
        evolved,
        exceptions,
        saved.templates,
        WordList(counts, list(map(read, saved.stimuli)) or None) if counts else None,
    )
