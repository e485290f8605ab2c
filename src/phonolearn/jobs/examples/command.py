"""`examples`: list the packaged examples, or copy one out to edit."""

import shutil
import tomllib
from pathlib import Path
from typing import Annotated

from phonolearn.errors import InputError, suggest
from phonolearn.formats.sources import FilePath
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.result import Result, result
from phonolearn.render.blocks import Block, Records, Table

# A wheel has the examples inside the package; a checkout has them at its top.
_PACKAGE = Path(__file__).parents[2]
EXAMPLES = next(filter(Path.is_dir, [_PACKAGE / "examples", _PACKAGE.parents[1] / "examples"]))


@result
class Examples(Result):
    title = "Examples"
    examples: Records
    """Each has a name, a description, and a command to run in its folder."""
    folder: Path | None = None
    """Where the one asked for now is."""

    def records(self) -> dict[str, Records]:
        return {"examples": self.examples}

    def blocks(self, *, full: bool) -> list[Block]:
        if self.folder:
            return [f'Copied. Try:\n  cd "{self.folder}"\n  {self.examples[0]["command"]}']
        rows = [[one["name"], one["description"]] for one in self.examples]
        return [Table("", ["name", ""], rows, "<"), "Copy one out with: phonolearn examples NAME"]


@command()
def examples(
    name: Annotated[str | None, Option("The example to copy.")] = None,
    folder: Annotated[
        FilePath | None, Option("Where to put it. By default, a new folder of that name.")
    ] = None,
) -> Examples:
    """Copy an example into a folder; or, with no name, list them."""
    index = tomllib.loads((EXAMPLES / "index.toml").read_text(encoding="utf-8"))
    if name is None:
        return Examples(examples=[{"name": key} | own for key, own in index.items()])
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
    return Examples(examples=[{"name": name} | index[name]], folder=target)
