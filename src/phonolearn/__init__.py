"""Learn constraint-based phonological grammars.

`phonemes` finds the allophones in a word list.
`lexicon` learns underlying forms and a grammar from paradigms. `phonotactics` induces constraints
from legal words, and `evolve` from legal and illegal ones. `fit` and `simulate` weight listed
tableaux, which `read_tableaux` reads and `convert` writes. `predict` and `sample` apply a model.
`sweep` repeats a learner, `reproduce` reruns a paper, and `inspect` and `examples` help you start.
Input that cannot be used raises `InputError`. A `Monitor` follows a run, and can cancel it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phonolearn import jobs
from phonolearn.errors import CancelledError, InputError, InputWarning
from phonolearn.monitor import Monitor
from phonolearn.version import __version__

# Editors read these lines. When the program runs, each name is imported on first use.
if TYPE_CHECKING:
    from phonolearn.app.command import serve as serve
    from phonolearn.formats.sources import File as File
    from phonolearn.jobs.convert.command import convert as convert
    from phonolearn.jobs.convert.command import read_tableaux as read_tableaux
    from phonolearn.jobs.evolve.command import evolve as evolve
    from phonolearn.jobs.examples.command import examples as examples
    from phonolearn.jobs.fit.command import fit as fit
    from phonolearn.jobs.inspect.command import inspect as inspect
    from phonolearn.jobs.lexicon.command import lexicon as lexicon
    from phonolearn.jobs.phonemes.command import phonemes as phonemes
    from phonolearn.jobs.phonotactics.command import phonotactics as phonotactics
    from phonolearn.jobs.predict.command import predict as predict
    from phonolearn.jobs.rank.command import rank as rank
    from phonolearn.jobs.reproduce.command import reproduce as reproduce
    from phonolearn.jobs.sample.command import sample as sample
    from phonolearn.jobs.simulate.command import simulate as simulate
    from phonolearn.jobs.stress.command import stress as stress
    from phonolearn.jobs.sweep.command import sweep as sweep
    from phonolearn.jobs.tableau.command import tableau as tableau
    from phonolearn.jobs.typology.command import typology as typology

_OTHERS = {
    "File": "formats.sources",
    "read_tableaux": "jobs.convert.command",
    "serve": "app.command",
}
__all__ = ["CancelledError", "InputError", "InputWarning", "Monitor", "__version__"]
__all__ += [*_OTHERS, *jobs.NAMES]


def __getattr__(name: str) -> Any:
    if name in jobs.NAMES:
        return jobs.function(name)
    if name in _OTHERS:
        return getattr(import_module(f"{__name__}.{_OTHERS[name]}"), name)
    raise AttributeError(f"module 'phonolearn' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
