"""A folder for each command, with its options, its learner, its result and that result's blocks.

A folder's `command.py` has the function of the same name, and its docstring is the command's help.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

NAMES = sorted(file.parent.name for file in Path(__file__).parent.glob("*/command.py"))


def function(name: str) -> Callable[..., Any]:
    """Import a job only when it is wanted, so that a command loads only what it needs."""
    found: Callable[..., Any] = getattr(import_module(f"{__name__}.{name}.command"), name)
    return found


def summary(name: str) -> str:
    return import_module(f"{__name__}.{name}").__doc__ or ""
