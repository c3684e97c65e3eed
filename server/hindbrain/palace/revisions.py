"""Which strings of a record are text, and so may be redacted. Ids, times and our own words are not."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, TypeVar, get_args

from hindbrain.palace import tool_calls
from hindbrain.palace.records import (
    EXACT_MARK,
    ID_LENGTH,
    LIKELY_MARK,
    ROLES,
    TWIN_MARK,
    Bookmark,
    Conversation,
    Details,
    Drawer,
    Fact,
    Filter,
    Tunnel,
    Wing,
)
from hindbrain.palace.store import Store

# Is given a string, and the drawer's kind if that string is a drawer's text, else "".
Change = Callable[[str, str], str]
Record = Wing | Drawer | Conversation | Fact | Tunnel | Bookmark
_Record = TypeVar("_Record", bound=Record)

# The fields that may hold a user's words, apart from a drawer's text. One that is missing here is never redacted.
_LABELS = {
    Wing: ("name", "keys", "former_names"),
    Conversation: ("host", "conversation", "folder", "remote", "commit", "pull_requests", "parent", "title"),
    Drawer: ("wing", "room", "speaker", "source", "host", "conversation", "agent", "branch", "details"),
    Fact: ("wing", "subject", "predicate", "object", "source_file", "source_drawer", "added_by", "ended_by"),
    Tunnel: (
        "source_wing",
        "source_room",
        "target_wing",
        "target_room",
        "source_drawer",
        "target_drawer",
        "label",
        "added_by",
    ),
    Bookmark: ("path", "resume", "wing"),
}
_OWN_WORDS = {"", *ROLES, *Details.__annotations__, *get_args(tool_calls.Action), *get_args(tool_calls.Outcome)}
ID_OR_MARK = re.compile(f"[{EXACT_MARK}{LIKELY_MARK}{TWIN_MARK}]?[0-9a-f]{{{ID_LENGTH}}}")
_IN_TIMES_AND_LINES = set("0123456789-:.TZ[]', ")


def revised(record: _Record, change: Change) -> _Record:
    new: Any = record._replace(**{name: _changed(getattr(record, name), change) for name in _LABELS[type(record)]})
    if isinstance(new, Drawer):
        new = tool_calls.with_each_part(new, change)
    return new  # type: ignore[no-any-return]


def revisions(store: Store, change: Change) -> Iterator[tuple[Record, Record]]:
    """Each stored record that `change` alters, before and after."""
    records: Iterator[Record] = chain(
        store.wings.all(),
        store.conversations.all(),
        store.drawers.each(Filter()),
        store.facts.all(None),
        store.tunnels.all(),
        store.ledger.all_bookmarks(),
    )
    return ((old, new) for old in records if (new := revised(old, change)) != old)


def _changed(value: Any, change: Change) -> Any:
    if isinstance(value, str):
        return value if value in _OWN_WORDS else change(value, "")
    if isinstance(value, list):
        return value if all(map(ID_OR_MARK.fullmatch, map(str, value))) else [_changed(item, change) for item in value]
    if hasattr(value, "items"):
        # These details are a time and a range of lines, unless an import has put text in them.
        kept = {
            key: value[key]
            for key in ("edited", "lines")
            if key in value and set(str(value[key])) <= _IN_TIMES_AND_LINES
        }
        return {_changed(key, change): _changed(item, change) for key, item in value.items()} | kept
    return value
