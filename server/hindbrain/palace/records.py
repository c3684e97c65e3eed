"""The things that a palace holds."""

import hashlib
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

KINDS = ("message", "tool", "file", "commit", "note", "diary")
NO_WING = ""
NEXT_POSITION = -1  # Asks the store to put a drawer at the end of its thread.
ID_LENGTH = 20  # Hex digits: 80 bits.


def make_id(*identity: str) -> str:
    """An id that depends on nothing but the identity, so that every palace gives a thing the same one."""
    joined = "\0".join(identity).encode("utf-8", "replace")
    return hashlib.sha256(joined).hexdigest()[:ID_LENGTH]


class Drawer(NamedTuple):
    id: str
    wing: str
    room: str
    kind: str
    text: str
    speaker: str = ""
    said_at: str = ""
    changed_at: str = ""
    source: str = ""
    position: int = NEXT_POSITION
    host: str = ""
    conversation: str = ""
    agent: str = ""
    branch: str = ""
    # What only some kinds have: lines, path, tool, action, outcome, call_chars, topic, added_by.
    details: Mapping[str, Any] = MappingProxyType({})


class Fact(NamedTuple):
    id: str
    wing: str
    subject: str
    predicate: str
    object: str
    valid_from: str = ""  # A date, a time, or empty for "always".
    valid_to: str = ""  # A date includes that day; a time is the first instant at which it no longer holds.
    changed_at: str = ""
    source_drawer: str = ""
    source_file: str = ""
    added_by: str = ""


class Tombstone(NamedTuple):
    kind: str  # "drawer", "fact", "conversation" or "source".
    key: str
    forgotten_at: str
    wing: str = NO_WING


class Bookmark(NamedTuple):
    """How far a source has been read."""

    path: str
    kind: str  # "transcript" or "file".
    signature: str  # Size and modification time; empty while the source is only partly read.
    resume: str = ""
    wing: str = NO_WING


class Filter(NamedTuple):
    """Which drawers to look at. An empty field does not filter."""

    wings: tuple[str, ...] | None = None
    room: str = ""
    kinds: tuple[str, ...] = ()
    speaker: str = ""
    source: str = ""
    conversation: str = ""
    since: str = ""
    before: str = ""


class Passage(NamedTuple):
    """An indexed span of a drawer. Numbers only grow and are never used again."""

    number: int
    drawer: Drawer
    start: int
    stop: int

    @property
    def text(self) -> str:
        return self.drawer.text[self.start : self.stop]
