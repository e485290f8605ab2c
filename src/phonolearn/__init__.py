"""Learn constraint-based phonological grammars.

`lexicon` learns underlying forms and a grammar from paradigms. `phonotactics` induces constraints
from legal words, and `evolve` from legal and illegal ones. `fit` and `simulate` weight listed
tableaux, which `read_tableaux` reads and `convert` writes. `predict` and `sample` apply a model.
`sweep` repeats a learner, `reproduce` reruns a paper, and `inspect` and `examples` help you start.
Input that cannot be used raises `InputError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phonolearn.errors import InputError, InputWarning

if TYPE_CHECKING:
    from phonolearn.api.convert import convert
    from phonolearn.api.evolve import evolve
    from phonolearn.api.examples import examples
    from phonolearn.api.fit import fit
    from phonolearn.api.inspect import inspect
    from phonolearn.api.lexicon import lexicon
    from phonolearn.api.phonotactics import phonotactics
    from phonolearn.api.predict import predict
    from phonolearn.api.read_tableaux import read_tableaux
    from phonolearn.api.reproduce import reproduce
    from phonolearn.api.sample import sample
    from phonolearn.api.simulate import simulate
    from phonolearn.api.sweep import sweep

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "InputWarning",
    "convert",
    "evolve",
    "examples",
    "fit",
    "inspect",
    "lexicon",
    "phonotactics",
    "predict",
    "read_tableaux",
    "reproduce",
    "sample",
    "simulate",
    "sweep",
]


def __getattr__(name: str) -> Any:
    # Each function is imported on first use, so that a command loads only what it needs.
    if name not in __all__:
        raise AttributeError(f"module 'phonolearn' has no attribute '{name}'")
    return getattr(import_module(f"phonolearn.api.{name}"), name)


def __dir__() -> list[str]:
    return __all__
