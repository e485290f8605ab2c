"""Learn constraint-based phonological grammars.

`lexicon` learns underlying forms and weights; `evolve` induces constraints from legal and illegal
words, and `phonotactics` from legal ones alone; `sample` draws nonce words.
`fit` and `simulate`
weight the constraints of listed tableaux, which `read_tableaux` reads and `convert` writes.
`predict` applies a model to new items, and `reproduce` reruns a paper. Input that cannot be used
raises `InputError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phonolearn.errors import InputError, InputWarning

if TYPE_CHECKING:
    from phonolearn.api.convert import convert
    from phonolearn.api.evolve import evolve
    from phonolearn.api.fit import fit
    from phonolearn.api.lexicon import lexicon
    from phonolearn.api.phonotactics import phonotactics
    from phonolearn.api.predict import predict
    from phonolearn.api.read_tableaux import read_tableaux
    from phonolearn.api.reproduce import reproduce
    from phonolearn.api.sample import sample
    from phonolearn.api.simulate import simulate

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "InputWarning",
    "convert",
    "evolve",
    "fit",
    "lexicon",
    "phonotactics",
    "predict",
    "read_tableaux",
    "reproduce",
    "sample",
    "simulate",
]


def __getattr__(name: str) -> Any:
    # Each function is imported on first use, so that a command loads only what it needs.
    if name not in __all__:
        raise AttributeError(f"module 'phonolearn' has no attribute '{name}'")
    return getattr(import_module(f"phonolearn.api.{name}"), name)


def __dir__() -> list[str]:
    return __all__
