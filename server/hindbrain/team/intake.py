"""The team palace's side of a push: saying what a wing holds, and merging what a member sends."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, NotRequired, TypedDict

from hindbrain.base import limits, names
from hindbrain.base.errors import HindbrainError
from hindbrain.base.redaction.redactor import MARKER
from hindbrain.ingest.events import Problem, Unreadable
from hindbrain.operations.transfer import Merged, merge_records
from hindbrain.palace.guarded.writer import SIGNATURES
from hindbrain.palace.records import (
    NO_WING,
    Conversation,
    Drawer,
    Fact,
    Filter,
    Stored,
    Tombstone,
    Tunnel,
    Wing,
    conversation_key,
    make_id,
)
from hindbrain.palace.tool_calls import call_of, has_result
from hindbrain.team.members import MemberSession
from hindbrain.transfer.export_format import read_export

REQUEST_BYTES = 8 * 1024 * 1024  # Holds the largest note, even if every character of it is escaped.
_HAS_RESULT = "result"
HAS_ENDED = "ended"  # Of a command. A 0.1.0 server never says it.
# The fields and details that have a limit of their own. Any other may be as long as a path.
_NAMES = ("room", "source_room", "target_room", "topic")
_FACT_PARTS = ("subject", "predicate", "object")
_MOST_CHARS = {
    **dict.fromkeys((*_NAMES, "wing", "source_wing", "target_wing", "name"), limits.NAME_CHARS),
    **dict.fromkeys(("speaker", "agent", "added_by", "ended_by"), limits.NAME_CHARS),
    **dict.fromkeys((*_FACT_PARTS, "label"), limits.FACT_PART_CHARS),
}


class Holdings(TypedDict):
    """For each kind of record, the `versions` of each one, by its id."""

    drawer: dict[str, list[str]]
    fact: dict[str, list[str]]
    conversation: dict[str, list[str]]
    forgotten: list[str]
    records: NotRequired[dict[str, str]]  # The `digest_of` each conversation's record. A 0.1.0 server keeps none.


def versions(record: Drawer | Fact) -> list[str]:
    """One entry for each change that a record has been through. A copy that lacks one is out of date."""
    if isinstance(record, Fact):
        return [record.changed_at] if record.valid_to else []
    edits = [*record.details["edited"], record.changed_at] if "edited" in record.details else []
    return edits + [_HAS_RESULT] * has_result(record) + [HAS_ENDED] * (call_of(record).exit_code is not None)


def shared_part(record: Conversation) -> Conversation:
    """Without what would steer the server's own projects."""
    return record._replace(folder="", remote="", commit="")


def digest_of(record: Conversation) -> str:
    return make_id(record.title, str(record.title_rank), *sorted(record.pull_requests))


def shared_in(wing: str, conversations: bool) -> Filter:
    return Filter(wings=(wing,), kinds=("note", "diary", "message", "tool") if conversations else ("note", "diary"))


class Intake(NamedTuple):
    """Answers a team server's two routes, and is itself the target of a push to a database."""

    session: MemberSession

    def holdings(self, wing: str, conversations: bool) -> Holdings:
        """Ids and versions, and no text. With these a push works out what to send, and need remember nothing."""
        self.session.grant.check_write(names.checked(wing, "wing"))
        store, where = self.session.store, Filter(wings=(wing,))
        drawers: dict[str, list[str]] = {key: [] for key in store.drawers.ids(where)}
        return {
            "drawer": drawers
            | {drawer.id: versions(drawer) for drawer in store.drawers.each(shared_in(wing, conversations))},
            "fact": {fact.id: versions(fact) for fact in store.facts.all(where.wings)},
            "conversation": {conversation_key(t): [] for t in store.drawers.threads(where) if t.conversation},
            "forgotten": [tombstone.key for tombstone in store.ledger.all_tombstones() if where.admits(tombstone.wing)],
            "records": {conversation_key(c): digest_of(c) for c in store.conversations.all() if where.admits(c.wing)},
        }

    def receive(self, export: bytes) -> Merged:
        """One record outside the member's wings refuses the whole export, before anything of it is written."""
        self.session.grant.check_write()
        try:
            items = list(read_export(io.BytesIO(export)))
        except Unreadable as reason:
            raise HindbrainError(f"Cannot import the request's body: {reason}.") from None
        wings = {wing for item in items if not isinstance(item, Problem) for wing in _wings_of(item)}
        self.session.grant.check_write(*wings)
        for wing in wings - {NO_WING}:
            names.checked(wing, "A record's wing")
        items = [_within_limits(_without_claims(item)) for item in items if not self._is_servers_own(item)]
        kept = _shared_by_colleagues(self.session, [item for item in items if isinstance(item, Tombstone)])
        merged = (item for item in items if not (isinstance(item, Tombstone) and (item.kind, item.key) in kept))
        reply = merge_records(self.session, merged, "The request")
        return {**reply, "kept": len(kept)} if kept else reply

    def _is_servers_own(self, item: Stored | Problem) -> bool:
        """Whether it is the record of a conversation that was mined here. Its pull requests are clues to a project."""
        if not isinstance(item, Conversation):
            return False
        known = self.session.store.conversations.get([conversation_key(item)]).values()
        return any(record != shared_part(record) for record in known)


def _shared_by_colleagues(session: MemberSession, tombstones: list[Tombstone]) -> set[tuple[str, str]]:
    """Two people can hold the same record, and one of them clearing their own palace must not cost the other's."""
    if not tombstones or not (colleagues := session.colleagues()):
        return set()
    drawers = session.store.drawers.get([tombstone.key for tombstone in tombstones if tombstone.kind == "drawer"])
    facts = session.store.facts.get([tombstone.key for tombstone in tombstones if tombstone.kind == "fact"])
    return {("fact", key) for key, fact in facts.items() if names.fold(fact.added_by) in colleagues} | {
        ("drawer", key)
        for key, drawer in drawers.items()
        if names.fold(drawer.details.get("author", "")) in colleagues
        and names.fold(drawer.details.get("edited_by", "")) != names.fold(session.member)
    }


def _wings_of(record: Stored) -> Iterator[str]:
    if isinstance(record, Tunnel):
        yield from (record.source_wing, record.target_wing)
    else:
        yield record.name if isinstance(record, Wing) else record.wing


def _within_limits(item: Stored | Problem) -> Stored | Problem:
    """A record that a tool would refuse is left out and named, so that it does not hold up the rest of a push."""
    if isinstance(item, Problem):
        return item
    try:
        _check_fields({name: value for name, value in item._asdict().items() if name != "text"})
        if isinstance(item, Drawer):
            _check_drawer(item)
        elif isinstance(item, Conversation):
            limits.check_size("".join(item.pull_requests), "pull_requests")
    except HindbrainError as error:
        noun = type(item).__name__.lower()
        return Problem(f"{noun} {item.id}" if isinstance(item, Drawer | Fact | Tunnel) else f"a {noun}", str(error))
    return item


def _check_fields(fields: Mapping[str, object]) -> None:
    for name, value in fields.items():
        if isinstance(value, str):
            limits.check_length(value, name[: limits.NAME_CHARS], _MOST_CHARS.get(name, limits.PATH_CHARS))
            if name in _FACT_PARTS or (name in _NAMES and value):
                names.checked(value, name, _MOST_CHARS[name])


def _check_drawer(drawer: Drawer) -> None:
    _check_fields(drawer.details)
    limits.check_size(json.dumps(drawer.details, ensure_ascii=False), "details")
    # Forgetting can lengthen a result that was already cut, so markers do not count.
    limits.check_length(re.sub(MARKER, "", call_of(drawer).result), "The tool's result", limits.TOOL_RESULT_CHARS)
    # What was said is kept word for word, and nobody can go back and split it.
    if not (drawer.conversation and drawer.kind in ("message", "tool")):
        limits.check_size(drawer.text, "text")


def _without_claims(item: Stored | Problem) -> Stored | Problem:
    """Drops the author, which the server sets, and project keys and aliases, which change what others find."""
    if isinstance(item, Drawer):
        # Only a conversation that was mined here has a source, and counts as evidence of a project.
        return item.without_details(*SIGNATURES, "aliases")._replace(source="" if item.conversation else item.source)
    if isinstance(item, Conversation):
        return shared_part(item)
    return Wing(item.name) if isinstance(item, Wing) else item
