"""The keys of a grammar file, and the values that each may have: `GrammarSpec`."""

from typing import Annotated

import msgspec

from phonolearn.engine.gen import MAX_INSERTIONS

Lines = str | list[str]
Weights = dict[str, Annotated[float, msgspec.Meta(ge=0, le=1e12)]]


class PriorSpec(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    mean: Annotated[float, msgspec.Meta(ge=-1e4, le=1e4)] | None = None
    sd: Annotated[float, msgspec.Meta(ge=1e-4, le=1e6)] | None = None
    variance: Annotated[float, msgspec.Meta(ge=1e-8, le=1e12)] | None = None


class GenSpec(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    delete: Lines | None = None
    change: Lines | None = None
    insert: Lines | None = None
    max_insertions: Annotated[int, msgspec.Meta(ge=0, le=MAX_INSERTIONS)] = 1
    stress: bool | None = None
    feet: bool | None = None
    metathesize: Lines | None = None
    coalesce: Lines | None = None


class LexiconSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a learned grammar needs, beside its constraints, to give the same analysis again."""

    exceptions: bool = False
    affixes: dict[str, str] = {}


class ForbiddenSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What must not be learned."""

    processes: Lines = ""
    constraints: Lines = ""


class StratumSpec(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    processes: Lines = ""
    constraints: Lines | dict[str, str] = ""
    gen: GenSpec = msgspec.field(default_factory=GenSpec)
    priors: dict[str, PriorSpec] = {}
    inviolable: Lines | dict[str, str] = ""
    ranking: Lines = ""
    weights: Weights | None = None


class GrammarSpec(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A grammar as it is written, in a TOML file or inside a saved model."""

    constraints: Lines | dict[str, str] = ""
    segments: Lines = ""
    onsets: Lines | None = None
    gen: GenSpec = msgspec.field(default_factory=GenSpec)
    priors: dict[str, PriorSpec] = {}
    lexicon: LexiconSpec = LexiconSpec()
    processes: Lines = ""
    forbidden: ForbiddenSpec = ForbiddenSpec()
    strata: list[StratumSpec] = []
    inviolable: Lines | dict[str, str] = ""
    ranking: Lines = ""
    weights: Weights | None = None
    classes: dict[str, Lines] = {}
    """For each class of morphemes, their underlying forms."""
    heavy: Lines | None = None


KEYS = [
    key for spec in (GrammarSpec, GenSpec, PriorSpec, LexiconSpec) for key in spec.__struct_fields__
]
