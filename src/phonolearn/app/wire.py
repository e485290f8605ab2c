"""What the server and a worker say to each other: MessagePack, each message after its length."""

import struct
from typing import Any

import msgspec

from phonolearn.app.documents import Recipe

LENGTH = struct.Struct("<Q")


class Errand(msgspec.Struct):
    task: str
    recipe: Recipe
    files: dict[str, bytes] = {}
    """By digest."""
    arguments: dict[str, Any] = {}


def frame(message: object) -> bytes:
    data = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(data)) + data
