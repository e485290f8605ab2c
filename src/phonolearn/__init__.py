"""Learn constraint-based phonological grammars.

`lexicon` learns underlying forms and weights, and `evolve` induces constraints. `predict` applies
a model to new items, and `reproduce` reruns a paper. Input that cannot be used raises `InputError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phonolearn.errors import InputError, InputWarning

if TYPE_CHECKING:
    from phonolearn.api.evolve import evolve
    from phonolearn.api.lexicon import lexicon
    from phonolearn.api.predict import predict
    from phonolearn.api.reproduce import reproduce

__version__ = "0.1.0"
__all__ = ["InputError", "InputWarning", "evolve", "lexicon", "predict", "reproduce"]


def __getattr__(name: str) -> Any:
    # Each function is imported on first use, so that a command loads only what it needs.
    if name not in __all__:
        raise AttributeError(f"module 'phonolearn' has no attribute '{name}'")
    return getattr(import_module(f"phonolearn.api.{name}"), name)


def __dir__() -> list[str]:
    return __all__
