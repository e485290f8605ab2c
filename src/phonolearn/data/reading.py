"""The account that a result gives of its input: `Reading`."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Reading:
    """How a run's input was read."""

    layouts: list[str] = field(default_factory=list)
    """A line for each table: its kind, its encoding and the roles of its columns."""
    notes: list[str] = field(default_factory=list)
    """Each guess, and whatever was left out."""
    names: list[str] = field(default_factory=list)
    aids: list[str] = field(default_factory=list)
    """The names of the grammars and charts, which are not what the result is about."""
    paths: list[Path] = field(default_factory=list)
    """The files on disk, which nothing may overwrite."""

    def extend(self, other: "Reading") -> None:
        for name, more in vars(other).items():
            own = getattr(self, name)
            own += [item for item in more if item not in own]

    def __str__(self) -> str:
        return "\n".join(filter(None, [*self.layouts, " ".join(self.notes)]))
