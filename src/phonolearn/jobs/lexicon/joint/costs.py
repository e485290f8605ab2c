"""What each part of an analysis costs to describe, in nats. One setting serves every language."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Costs:
    # The lexicon
    stored: float = 1.0
    phoneme: float = 1.3
    accent: float = 0.5
    silent: float = 2.0
    in_stem: float = 0.05
    lost: float = 1.0
    guess: float = 1.2
    # GEN
    operation: float = 0.6
    specific: float = 1.8
    misfit: float = 3.0
    final_misfit: float = 8.0
    unusual: float = 4.0
    noisy_misfit: float = 1.3
    listed: float = 5.0
    listed_per_constraint: float = 0.35
    gained_consonant: float = 3.2
    scale: float = 3.0
    edit: float = 0.05
    unreachable: float = 18.0
    # Constraints
    constraint: float = 1.0
    faithfulness: float = 0.5
    familiar: float = 0.45
    universal: float = 0.1
    positional: float = 0.13
    tier: float = 0.4
    test: float = 0.6
    major_class: float = 0.4
    obscure: float = 0.25
    segment: float = 0.9
    exception: float = 1.2
    blank: float = 0.4
    far: float = 0.15
    edge: float = 0.4
    morpheme_edge: float = 0.9
    agreement: float = 1.1
    position: float = 0.6
    input_edge: float = 1.5
    context: float = 1.6
    # Weights
    precision: float = 0.004


COSTS = Costs()
