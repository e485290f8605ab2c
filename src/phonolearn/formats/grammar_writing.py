"""Grammars as they are written: `spec_of` for a saved model, and `grammar_text` for a file."""

from collections.abc import Sequence

import msgspec
import numpy as np
import tomli_w

from phonolearn.engine.grammar import Grammar
from phonolearn.formats.grammar_sections import (
    DEFAULT_PRIORS,
)
from phonolearn.formats.grammar_specs import (
    ForbiddenSpec,
    GenSpec,
    GrammarSpec,
    LexiconSpec,
    PriorSpec,
    StratumSpec,
)
from phonolearn.models.prior import Prior
from phonolearn.models.strata import Stratum
from phonolearn.notation.tree import Segment, parts_of


def spec_of(grammar: Grammar, prior: Prior | None) -> GrammarSpec:
    """Return what to write so that `build` gives this grammar back."""

    def written(rules: tuple[object, ...] | None) -> list[str] | None:
        return None if rules is None else list(map(str, rules))

    def sequences(given: tuple[tuple[Segment, ...], ...] | None) -> list[str] | None:
        return None if given is None else [" ".join(map(str, one)) for one in given]

    gen = grammar.gen
    moments = np.column_stack((prior.mean, prior.variance)).tolist() if prior else []
    priors = zip(grammar.constraints, moments, strict=False)
    trees = [*grammar.constraints.values(), *grammar.inviolable.values()]
    classes = [part.index for tree in trees for part in parts_of(tree) if part.index]
    # A learner may have added constraints to those that were weighted, or dropped some.
    is_weighted = (grammar.weights or {}).keys() == grammar.constraints.keys()
    return GrammarSpec(
        {name: str(constraint) for name, constraint in grammar.constraints.items()},
        "",
        sequences(grammar.onsets),
        GenSpec(
            written(gen.delete),
            written(gen.change),
            written(gen.insert),
            gen.max_insertions,
            gen.stress,
            gen.feet,
            written(gen.metathesize),
            written(gen.coalesce),
        ),
        {name: PriorSpec(mean, variance=variance) for name, (mean, variance) in priors},
        inviolable={name: str(tree) for name, tree in grammar.inviolable.items()} or "",
        ranking=grammar.ranking.among(list(grammar.constraints)).lines or "",
        weights=grammar.weights if is_weighted else None,
        classes={
            one.name: [*map(" ".join, one.forms), *(f"'{label}'" for label in one.labels)]
            for one in classes
        },
        heavy=sequences(grammar.heavy),
    )


def strata_spec(strata: Sequence[Stratum]) -> GrammarSpec:
    """As `spec_of`. One stratum is written without [[strata]]."""
    specs = [spec_of(one.grammar, one.prior) for one in strata]
    for spec, stratum in zip(specs, strata, strict=True):
        spec.processes = list(map(str, stratum.processes)) or ""
    if len(specs) == 1 and not strata[0].applied:
        return specs[0]
    parts = [
        StratumSpec(
            one.processes,
            one.constraints or "",
            one.gen,
            one.priors,
            one.inviolable,
            weights=one.weights or None,
        )
        for one in specs
    ]
    classes = {name: forms for one in specs for name, forms in one.classes.items()}
    return GrammarSpec(
        onsets=specs[-1].onsets, strata=parts, classes=classes, heavy=specs[-1].heavy
    )


def grammar_text(
    grammar: Grammar | Sequence[Stratum],
    prior: Prior | None,
    segments: Sequence[str],
    lexicon: LexiconSpec | None = None,
    forbidden: ForbiddenSpec | None = None,
) -> str:
    """Return a grammar file. Strata have their own priors."""
    spec = spec_of(grammar, prior) if isinstance(grammar, Grammar) else strata_spec(grammar)
    spec.segments, spec.lexicon = " ".join(segments), lexicon or spec.lexicon
    spec.forbidden = forbidden or spec.forbidden
    parts: Sequence[GrammarSpec | StratumSpec] = spec.strata or [spec]
    for part in parts:
        if isinstance(part.constraints, dict):
            named = part.constraints.items()
            part.constraints = [name if name == own else f"{name} = {own}" for name, own in named]
    priors = [one for part in parts for one in part.priors.values()]
    if priors and all(one == priors[0] for one in priors):
        for part in parts:
            part.priors = {}
        spec.priors = dict.fromkeys(DEFAULT_PRIORS, priors[0])
    data = msgspec.to_builtins(spec)
    for own in (data, *data.get("strata", ())):
        for empty in [key for key in ("gen", "forbidden") if own.get(key) == {}]:
            del own[empty]
    # Each stratum gets its heading, however short it is.
    strata = [tomli_w.dumps({"strata": one}) for one in data.pop("strata", ())]
    headed = [text.replace("[strata]", "[[strata]]", 1) for text in strata]
    return "\n".join(filter(None, [tomli_w.dumps(data), *headed]))
