"""Reads drawers: one by its id, or those that a user's filters choose."""

import os
from typing import Annotated, NotRequired, Required, TypedDict, cast

from hindbrain.base import limits, times
from hindbrain.base.errors import HindbrainError
from hindbrain.base.settings import absolute
from hindbrain.base.text import share_room
from hindbrain.operations.replies import without_empty
from hindbrain.operations.session import Session
from hindbrain.palace.records import KINDS, ROLES, Drawer, Filter, Kind, Name, Tunnel
from hindbrain.work.conversations import find_conversation, opening_of, title_of

Date = Annotated[str, "YYYY-MM-DD or ISO time"]
_MOST_CONTEXT = 50
# A conversation is opened at its first request and these next drawers, with this much text for each half.
_OPENING_CONTEXT = 6
_OPENING_CHARS = 3_000


class Filters(TypedDict, total=False):
    """As a user gives them. `make_filter` checks them, and a blank one does not filter."""

    wing: str
    room: str
    kind: str
    speaker: str
    host: str
    branch: str
    conversation: str
    source_file: str
    since: str
    before: str


class Description(TypedDict, total=False):
    """All of a drawer but its id and its text."""

    wing: str
    room: str
    kind: Required[Kind]
    speaker: str
    author: str
    edited_by: str
    authored_at: Required[str]
    conversation: str
    branch: str
    source_file: str
    source_path: str
    lines: str
    outcome: str
    topic: str
    rewound: bool  # The user took its turn back.


class ShownDrawer(Description):
    drawer_id: str


class Metadata(TypedDict, total=False):
    source_file: str
    added_by: str
    last_modified: str
    host: str
    tool: str


class Neighbour(ShownDrawer):
    content: str
    more: NotRequired[bool]  # The content is not all of its text.


class DrawerReply(ShownDrawer, total=False):
    content: Required[str]
    metadata: Required[Metadata]
    title: str  # Of its conversation.
    note: str
    next_offset: int | None
    before: list[Neighbour]
    after: list[Neighbour]


def find_drawer(session: Session, drawer_id: str) -> Drawer:
    drawer_id = drawer_id.strip().replace("\0", "")
    drawer_id = session.store.drawers.ids_of_aliases([drawer_id]).get(drawer_id, drawer_id)
    if found := session.store.drawers.get([drawer_id]).get(drawer_id):
        return found
    if session.store.ledger.tombstones("drawer", [drawer_id]):
        deleter = session.writer.deleter(drawer_id)
        raise HindbrainError(f"The drawer {drawer_id} was deleted{deleter and f' by {deleter}'}.")
    raise HindbrainError(f"There is no drawer {drawer_id[:80]!r}. Take the whole id from a search result.")


def get_drawer(
    session: Session, drawer_id: str, context: int = 0, offset: int = 0, max_chars: int = 8_000
) -> DrawerReply:
    """In place of a drawer's id, a conversation's id or title opens that at its beginning."""
    limits.check_range(context, "context", 0, _MOST_CONTEXT)
    limits.check_range(max_chars, "max_chars", 1, limits.REPLY_CHARS)
    drawer, is_opening = _drawer_or_opening(session, drawer_id)
    if is_opening:
        context, max_chars = context or _OPENING_CONTEXT, max_chars if context else min(max_chars, _OPENING_CHARS)
    limits.check_range(offset, "offset", 0, len(drawer.text))
    earlier, later = session.store.drawers.around(drawer, context) if context and has_neighbours(drawer) else ([], [])
    near = earlier + later
    texts = share_room([len(other.text) for other in near], max_chars, lambda at, size: near[at].text[:size])
    others = list(map(_neighbour, near, texts))
    reply = DrawerReply(
        drawer_id=drawer.id,
        content=drawer.text[offset : offset + max_chars],
        **describe(drawer),
        metadata=metadata_of(drawer),
        title=title_over(session, drawer),
        note=_how_to_go_on(later) if is_opening else "",
        next_offset=offset + max_chars if offset + max_chars < len(drawer.text) else None,
        before=others[: len(earlier)],
        after=others[len(earlier) :],
    )
    return without_empty(reply, "title", "note", "next_offset", "before", "after")


def title_over(session: Session, drawer: Drawer) -> str:
    return drawer.conversation and title_of(session.store, drawer.host, drawer.conversation)


def _drawer_or_opening(session: Session, name: str) -> tuple[Drawer, bool]:
    try:
        return find_drawer(session, name), False
    except HindbrainError:
        found = find_conversation(session.store, name)
        if opening := found and opening_of(session.store, Filter(host=found.host, conversation=found.name)):
            return opening, True
        raise


def _how_to_go_on(shown: list[Drawer]) -> str:
    more = (
        f" To read on, open {shown[-1].id} with `context={_OPENING_CONTEXT}`." if len(shown) >= _OPENING_CONTEXT else ""
    )
    return f"This is the conversation's beginning.{more} `resume` tells where it stopped."


def has_neighbours(drawer: Drawer) -> bool:
    return bool(drawer.conversation) or drawer.kind == "file"


def metadata_of(drawer: Drawer) -> Metadata:
    claimed = drawer.details.get("added_by") or (drawer.speaker if drawer.kind == "note" else "")
    metadata = Metadata(
        source_file=drawer.source,
        added_by=drawer.details.get("author") or claimed,
        last_modified=drawer.changed_at,
        host=drawer.host,
        tool=drawer.details.get("tool", ""),
    )
    return without_empty(metadata)


def describe(drawer: Drawer) -> Description:
    description = Description(
        wing=drawer.wing,
        room=drawer.room,
        kind=drawer.kind,
        speaker=drawer.speaker,
        author=drawer.details.get("author", ""),
        edited_by=drawer.details.get("edited_by", ""),
        authored_at=drawer.said_at,
        conversation=drawer.conversation,
        branch=drawer.branch,
        source_file=os.path.basename(drawer.source),
        source_path=drawer.source,
        lines=drawer.details.get("lines", ""),
        outcome=drawer.details.get("outcome", ""),
        topic=drawer.details.get("topic", ""),
        rewound=drawer.is_rewound,
    )
    return without_empty(description)


def make_filter(session: Session, filters: Filters) -> Filter:
    kind, source_file = (filters.get("kind") or "").strip().lower(), filters.get("source_file", "")
    since, before = filters.get("since", ""), filters.get("before", "")
    if kind and kind not in KINDS:
        raise HindbrainError(f"kind is {kind[:40]!r}, but must be one of {', '.join(KINDS)}.")
    start, end = times.start_of(times.typed(since, "since")), times.start_of(times.typed(before, "before"))
    if start and end and start >= end:
        raise HindbrainError(f"`since` ({since}) is not earlier than `before` ({before}), which is exclusive.")
    if not session.member and (source_file.startswith("~") or os.path.isabs(source_file)):
        source_file = absolute(source_file)
    wings, speaker = session.wings_to_read(filters.get("wing", "")), filters.get("speaker", "").strip()
    named = filters.get("conversation", "").strip()
    found = find_conversation(session.store, named, wings) if named else None
    if named and not found:
        raise HindbrainError(f"There is no conversation {named[:80]!r}. Take an id or a title from `conversations`.")
    return Filter(
        wings=wings,
        host=filters.get("host", "").strip() or (found.host if found else ""),
        conversation=found.name if found else "",
        branch=filters.get("branch", "").strip(),
        room=filters.get("room", "").strip(),
        kinds=(kind,) if kind else (),
        speaker=Name(speaker.lower() if speaker.lower() in ROLES else speaker),
        source=source_file,
        since=start,
        before=end,
    )


def taxonomy(session: Session, wing: str = "") -> dict[str, dict[str, int]]:
    """The size of each room, by wing."""
    wings: dict[str, dict[str, int]] = {}
    for name, room, size in session.store.drawers.count_by_room(Filter(wings=session.wings_to_read(wing))):
        wings.setdefault(name, {})[room] = size
    return wings


def tunnels_in(session: Session, where: Filter) -> list[Tunnel]:
    return [t for t in session.store.tunnels.all() if where.admits(t.source_wing) or where.admits(t.target_wing)]


def _neighbour(drawer: Drawer, text: str) -> Neighbour:
    """Without what it shares with the drawer that was asked for."""
    kept = ("kind", "speaker", "author", "authored_at", "lines", "outcome")
    about = cast(Description, {key: value for key, value in describe(drawer).items() if key in kept})
    return without_empty(Neighbour(drawer_id=drawer.id, content=text, **about, more=len(text) < len(drawer.text)))
