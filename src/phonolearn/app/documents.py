"""What the app keeps: a `Work` is an analysis in progress, and a `WorkRun` one run of it.

A file's bytes are known by their digest. Its name is only a label, and is never opened.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
# A label is also a name in a zip file and an argument of a command, so it must be safe as those.
_STEP = r'[^-.\\/:*?"<>|#\x00-\x1f][^\\/:*?"<>|#\x00-\x1f]*'
Label = Annotated[str, Meta(pattern=rf"\A(?:{_STEP}/)*{_STEP}\Z", max_length=200)]
FieldValue = bool | str | list[str]
"""An option's value as a form has it. Numbers are text until their declaration reads them."""
Facts = dict[str, dict[str, list[dict[str, str]]]]
"""For comparing results: each table's rows as text, under what they are about."""


class Upload(Struct, frozen=True):
    name: Label
    digest: Digest
    part: str = ""
    """A workbook's sheet or range."""


class Recipe(Struct):
    """All that a run depends on."""

    job: str
    files: dict[str, list[Upload]] = {}
    options: dict[str, FieldValue] = {}


class Work(Struct):
    title: Annotated[str, Meta(max_length=200)]
    start: str
    """What the user has, as a key of `STARTS`."""
    recipe: Recipe
    parked: dict[str, dict[str, FieldValue]] = {}
    """The options of the other jobs that have been tried on these data."""
    steps: list[str] = []
    """The revisions since the last run, in words."""
    tried: list[tuple[str, str]] = []
    """The new words to try: each, and perhaps its form."""
    strata: list[list[str]] = []
    """The ranking that has been dragged into place."""


class WorkRun(Struct):
    id: str
    number: int
    recipe: Recipe
    steps: list[str]
    when: Annotated[float, Meta(ge=0, le=1e11)]
    state: Literal["done", "refused", "failed", "cancelled", "interrupted", "received"]
    """A run that is `received` came in a saved file, and has only its text and facts."""
    version: str
    seconds: float = 0
    message: str = ""
    page: Digest | None = None
    text: Digest | None = None
    facts: Digest | None = None
    exports: dict[str, Upload] = {}
    """Those that have been made, by their output and ending, as in "tables.docx"."""
