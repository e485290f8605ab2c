"""JSON comes from the types of results: `plain` turns one into dicts, lists and numbers.

Each field of a dataclass or named tuple is a key, unless it is `aside` or `optional`. So is each
property marked `key`, which is for what only rearranges the fields. A final _ is dropped, so that
a key may have the name of a method.
"""

import dataclasses
import math
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
LONG = 20_000


class key(cached_property[T]):  # noqa: N801
    """A property that is a key of the JSON too."""


class long_key(key[T]):  # noqa: N801
    """The same, if it is asked for in full, or if its owner's `size` is at most `LONG`."""


def aside(**default: Any) -> Any:
    """Declare a field that is not in the JSON."""
    return dataclasses.field(metadata={"json": "never"}, compare=False, **default)


def optional(**default: Any) -> Any:
    """Declare a field that is in the JSON unless it is None or empty."""
    return dataclasses.field(metadata={"json": "if given"}, **default)


def plain(value: Any, *, full: bool = True) -> Any:
    """A number that is not finite becomes None, since JSON has no other."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value):
        value = _fields(value, full)
    elif hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return str(value) if isinstance(value, Path) else [plain(item) for item in value]


def _fields(value: Any, full: bool) -> dict[str, Any]:
    found = {}
    for name, when in _keys(value.__class__).items():
        if when == "if short" and not full and value.size > LONG:
            continue
        own = getattr(value, name)
        if when != "if given" or own not in (None, [], {}):
            found[name.removesuffix("_")] = own
    return found


@cache
def _keys(kind: type) -> dict[str, str]:
    keys = {one.name: one.metadata.get("json", "always") for one in dataclasses.fields(kind)}
    for base in reversed(kind.__mro__):
        for name, member in vars(base).items():
            if isinstance(member, key):
                keys[name] = "if short" if isinstance(member, long_key) else "always"
    return {name: when for name, when in keys.items() if when != "never"}
