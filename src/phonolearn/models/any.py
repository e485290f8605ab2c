"""`Model` is any of the types of model."""

from typing import Protocol

from phonolearn.data.reading import Reading
from phonolearn.models.lexicon import LexiconModel
from phonolearn.models.notated import EvolvedModel, PhonotacticModel
from phonolearn.models.stress import StressModel
from phonolearn.models.tableaux import TableauModel

Model = LexiconModel | PhonotacticModel | EvolvedModel | StressModel | TableauModel


class HasModel(Protocol):
    """A learner's result, which may stand in for a saved model."""

    @property
    def model(self) -> Model: ...
    @property
    def reading(self) -> Reading: ...
