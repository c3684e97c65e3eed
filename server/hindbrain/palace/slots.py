"""The small values that a palace keeps beside its records, each with its type. No export holds them.

A slot's name and stored form are part of the palace's format.
"""

import json
from collections.abc import Callable
from typing import Generic, NamedTuple, TypedDict, TypeVar

from hindbrain.palace.records import make_id

T = TypeVar("T")


class Slot(NamedTuple, Generic[T]):
    name: str
    read: Callable[[str], T]  # Is given "" while nothing is stored.
    write: Callable[[T], str] = str


class Token(TypedDict):
    name: str
    read_only: bool
    wings: list[str] | None
    created_at: str
    sha256: str


def _number(text: str) -> int:
    return int(text or 0)


ANALYSER_VERSION = Slot("analyser_version", _number)
INDEX_GENERATION = Slot("index_generation", str)
LAST_PASSAGE = Slot("last_passage", _number)
# The last drawer that a rebuild of the index has reached; -1 when there is no rebuild under way.
INDEX_BUILT_TO = Slot("index_built_to", lambda text: int(text or -1))
# When text was last removed whose bytes are not yet overwritten.
SCRUB_PENDING = Slot("scrub_pending", str)
# When today's redaction rules were last applied to all that was stored.
SECRETS_FORGOTTEN_AT = Slot("secrets_forgotten_at", str)
# When the calls that release 0.1.0 stored were searched for failures that their exit codes hide.
CALLS_JUDGED_AT = Slot("calls_judged_at", str)
# When a backup was made. Only a backup has it.
COPIED_AT = Slot("copied_at", str)
# The ids of commits that came from a clone which could not tell their paths.
COMMITS_WITHOUT_PATHS: Slot[set[str]] = Slot("commits_without_paths", lambda text: set(text.split()), " ".join)
TOKENS: Slot[list[Token]] = Slot("tokens", lambda text: json.loads(text or "[]"), json.dumps)


def deleted_by(drawer_id: str) -> Slot[str]:
    """The member of a team who had a drawer forgotten."""
    return Slot(f"deleted_by:{drawer_id}", str)


def dropped_at(source: str) -> Slot[str]:
    """When a project file's parts were dropped, because it was gone or ignored."""
    return Slot(f"dropped:{make_id(source)}", str)


def first_without_vector(model: str) -> Slot[int]:
    """The first passage that was pending when this model's vectors were last stored; 0 if none was."""
    return Slot(f"first_without_vector:{make_id(model)}", _number)
