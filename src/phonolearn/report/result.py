"""What the results of all the learners share: `Result`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from phonolearn.formats.files import FilePath, check_output
from phonolearn.formats.models import write_model
from phonolearn.learners.model import Model
from phonolearn.learners.tableaux import WeightedConstraints


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    settings: dict[str, Any]
    _sources: Sequence[object]

    if TYPE_CHECKING:

        @property
        def model(self) -> Model | WeightedConstraints: ...

        def to_text(self, *, full: bool = False) -> str: ...

    def save(self, path: FilePath) -> None:
        """Write a model that `predict` can read."""
        check_output(path, self._sources)
        write_model(path, self.model, self.settings)

    def __repr__(self) -> str:
        return self.to_text()


def plain(value: Any) -> Any:
    """Turn named tuples into dicts, at any depth."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value
