"""`examples`: list the packaged examples, or copy one out to edit."""

import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phonolearn.errors import InputError, suggest
from phonolearn.formats.files import FilePath
from phonolearn.report.blocks import Block, Records, Table
from phonolearn.report.result import Shown

# A wheel has the examples inside the package; a checkout has them at its top.
_PACKAGE = Path(__file__).parents[1]
EXAMPLES = next(filter(Path.is_dir, [_PACKAGE / "examples", _PACKAGE.parents[1] / "examples"]))


@dataclass(frozen=True, eq=False, repr=False)
class Examples(Shown):
    title = "Examples"
    examples: Records
    """Each has a name, a description, and a command to run in its folder."""
    folder: Path | None = None
    """Where the one asked for now is."""

    def records(self) -> dict[str, Records]:
        return {"examples": self.examples}

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        return {"examples": self.examples, "folder": self.folder and str(self.folder)}

    def blocks(self, *, full: bool) -> list[Block]:
        if self.folder:
            return [f'Copied. Try:\n  cd "{self.folder}"\n  {self.examples[0]["command"]}']
        rows = [[one["name"], one["description"]] for one in self.examples]
        return [Table("", ["name", ""], rows, "<"), "Copy one out with: phonolearn examples NAME"]


def examples(name: str | None = None, folder: FilePath | None = None) -> Examples:
    """Copy the example `name` into a new `folder`, by default of that name; or else list them."""
    index = tomllib.loads((EXAMPLES / "index.toml").read_text(encoding="utf-8"))
    if name is None:
        return Examples({}, [], [{"name": key} | own for key, own in index.items()])
    if (name := name.lower()) not in index:
        hint = suggest(name, index) or f" There are: {', '.join(index)}."
        raise InputError(f'there is no example "{name}".{hint}')
    target = Path(folder or name)
    files = [file for file in sorted((EXAMPLES / name).rglob("*")) if file.is_file()]
    copies = {target / file.relative_to(EXAMPLES / name): file for file in files}
    if taken := [copy for copy in copies if copy.exists()]:
        raise InputError(f"{taken[0]} is there already, and would be lost.\nName a new folder.")
    try:
        for copy, file in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.\nName another.") from None
    return Examples({}, [], [{"name": name} | index[name]], target)
