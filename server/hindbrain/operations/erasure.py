"""Forgetting for good: first work out what would go, then remove it and overwrite its bytes."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NotRequired, TypeVar

from hindbrain.base import limits, times
from hindbrain.base.charsets import whole_characters
from hindbrain.base.errors import HindbrainError
from hindbrain.base.names import fold
from hindbrain.base.redaction import redactor
from hindbrain.base.redaction.redactor import markers_in
from hindbrain.base.settings import is_inside
from hindbrain.base.text import clipped
from hindbrain.base.times import local_day
from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.replies import Counts, Done, without_empty
from hindbrain.operations.session import Session
from hindbrain.palace import facts, forgotten_text
from hindbrain.palace.copies import with_unmarked_copies
from hindbrain.palace.records import Drawer, Fact, Filter, Thread, Tombstone, TombstoneKind, Tunnel
from hindbrain.palace.revisions import Change, Record, revisions
from hindbrain.palace.slots import SECRETS_FORGOTTEN_AT
from hindbrain.palace.wings import refuse_former_name
from hindbrain.palace.writer import ban_on
from hindbrain.scripts import history

SCRUB_PENDING = (
    "It is gone from every search, but another process is reading the palace, so its bytes are not yet overwritten."
    " A running server, `hindbrain status` or `hindbrain doctor` finishes that."
)
_SAMPLES = 5
_SAMPLE_CHARS = 100
_PER_TRANSACTION = 2_000
_SHORTEST_PREFIX = 6
_LONGEST_LABEL = 30
_LONGEST_TEXT = 10_000
_Found = TypeVar("_Found")


@dataclass
class Erasure:
    """What a `forget` would remove."""

    drawers: dict[str, str] = field(default_factory=dict)  # Each id's wing.
    facts: dict[str, Fact] = field(default_factory=dict)
    tunnels: dict[str, Tunnel] = field(default_factory=dict)
    # The conversations and files that are never to be mined again, each with its wing.
    bans: dict[tuple[TombstoneKind, str], str] = field(default_factory=dict)
    samples: list[str] = field(default_factory=list)

    def take(self, drawers: Iterable[Drawer]) -> None:
        for drawer in drawers:
            if len(self.samples) < _SAMPLES and drawer.id not in self.drawers:
                who = drawer.speaker or drawer.kind
                self.samples.append(f"{local_day(drawer.said_at)} {who}: {clipped(drawer.text, _SAMPLE_CHARS)}")
            self.drawers[drawer.id] = drawer.wing

    def take_for_good(self, drawers: Iterable[Drawer]) -> None:
        """Also bans their conversation or file, since mining it again could bring the text back under new ids."""
        for drawer in drawers:
            self.take([drawer])
            if drawer.conversation or drawer.kind == "file":
                self.bans[ban_on(drawer)] = drawer.wing


class ErasurePreview(Counts):
    wings: dict[str, int]
    sample: list[str]
    linked_facts: NotRequired[dict[str, str]]  # Facts that came from these drawers, and stay.


class RedactionPreview(Counts):
    places: dict[str, int]  # By the kind that the marker names.
    script_files: NotRequired[int]  # Of the earlier versions that we keep.


class DeletedDrawer(Done):
    drawer_id: str
    deleted_ids: list[str]


def plan_forgetting(
    session: Session, ids: Sequence[str] = (), conversation: str = "", source: str = "", wing: str = ""
) -> Erasure:
    """A wing alone means the whole wing. With ids, a conversation or a source, it narrows those."""
    if not (ids or conversation.strip() or source.strip() or wing.strip()):
        raise HindbrainError("Say what to forget: ids, a conversation, a source or a wing.")
    erasure, where = Erasure(), Filter(wings=session.wings_to_read(wing))
    for name in ids:
        _take_id(session, erasure, name.strip(), where)
    threads = _threads_of_conversation(session, conversation.strip(), where) if conversation.strip() else []
    threads += _threads_of_source(session, source, where) if source.strip() else []
    for thread in threads:
        erasure.take_for_good(session.store.drawers.each_in(thread, where))
    if where.wings and not (ids or threads):
        refuse_former_name(wing, where.wings[0])
        _take_wing(session, erasure, where.wings[0])
    return erasure


def describe_erasure(session: Session, erasure: Erasure) -> ErasurePreview:
    linked = [
        f for f in session.store.facts.all(None) if f.source_drawer in erasure.drawers and f.id not in erasure.facts
    ]
    preview: ErasurePreview = {
        "drawers": len(erasure.drawers),
        "facts": len(erasure.facts),
        "tunnels": len(erasure.tunnels),
        "wings": dict(Counter(erasure.drawers.values()).most_common()),
        "sample": [*erasure.samples, *map(facts.sentence, erasure.facts.values())][: 2 * _SAMPLES],
        "linked_facts": {fact.id: facts.sentence(fact) for fact in linked},
    }
    return without_empty(preview, "linked_facts")


def forget(session: Session, erasure: Erasure) -> Done:
    now = times.precise_now()
    tombstones = [
        *(Tombstone(kind, key, now, wing) for (kind, key), wing in erasure.bans.items()),
        *(Tombstone("drawer", key, now, wing) for key, wing in erasure.drawers.items()),
        *(Tombstone("fact", fact.id, now, fact.wing) for fact in erasure.facts.values()),
        *(Tombstone("tunnel", tunnel.id, now, tunnel.source_wing) for tunnel in erasure.tunnels.values()),
    ]
    for start in range(0, len(tombstones), _PER_TRANSACTION):
        session.writer.bury(tombstones[start : start + _PER_TRANSACTION])
    return without_empty(Done(success=True, note=scrub_note(session)))


def keys_of_text(text: str) -> list[str]:
    """One for each spelling: as it is, with either line end, and escaped as in a tool's JSON."""
    text = text.strip().replace("\r\n", "\n")
    limits.check_length(text, "The text", _LONGEST_TEXT)
    if len(text) < forgotten_text.SHORTEST:
        raise HindbrainError(
            f"A text of fewer than {forgotten_text.SHORTEST} characters also stands in ordinary words,"
            " so nothing was forgotten. Give more of it, or forget the drawers that hold it."
        )
    if text in forgotten_text.MARKER:
        raise HindbrainError("That is part of the marker that replaces forgotten text. Give the text itself.")
    if whole_characters(text) != text:
        raise HindbrainError("The text is not valid UTF-8, so it cannot be stored anywhere. Copy it from `show`.")
    # A secret inside it is stored as a marker. What stands around that counts if it is more than a label.
    redacted = redactor.clean(text)
    forms = {text, redacted} if len(re.sub(redactor.MARKER, "", redacted)) > _LONGEST_LABEL else {text}
    escaped = (json.dumps(form, ensure_ascii=is_ascii)[1:-1] for form in forms for is_ascii in (True, False))
    with_crlf = (form.replace("\n", "\r\n") for form in forms)
    return list(map(forgotten_text.key_of, {*forms, *with_crlf, *escaped}))


def describe_redaction(session: Session, change: Change) -> RedactionPreview:
    """Only counts, since a sample would show what is to be forgotten."""
    return describe_revisions(revisions(session.store, change), change)


def describe_revisions(revised: Iterable[tuple[Record, Record]], change: Change) -> RedactionPreview:
    records: Counter[type] = Counter()
    places: Counter[str] = Counter()
    for old, new in revised:
        records[type(old)] += 1
        places += markers_in(repr(new)) - markers_in(repr(old))
    in_scripts = [markers for _, _, markers in history.redactions(change)]
    places = sum(in_scripts, places)
    kinds = {marker.strip("[]").partition(":")[2]: count for marker, count in places.most_common()}
    preview: RedactionPreview = {
        "drawers": records[Drawer],
        "facts": records[Fact],
        "tunnels": records[Tunnel],
        "places": kinds,
        "script_files": len(in_scripts),
    }
    return without_empty(preview, "script_files")


def forget_text(session: Session, keys: Sequence[str]) -> Done:
    session.writer.bury([Tombstone("text", key, times.precise_now()) for key in keys])
    history.redact(forgotten_text.ForgottenTexts(keys).clean)
    return without_empty(Done(success=True, note=scrub_note(session)))


def forget_secrets(session: Session) -> Done:
    with session.store.writing():
        session.writer.revise(session.writer.clean)
        # Backups follow, even where only they still hold a secret.
        session.store.ledger.set_value(SECRETS_FORGOTTEN_AT, times.precise_now())
        session.writer.scrub_later()
    history.redact(session.writer.clean)
    return without_empty(Done(success=True, note=scrub_note(session)))


def scrub_note(session: Session) -> str:
    """Overwrites what was removed, and says so if that has to wait."""
    return "" if session.writer.scrub() else SCRUB_PENDING


def delete_drawer(session: Session, drawer_id: str) -> DeletedDrawer:
    drawer, erasure = find_drawer(session, drawer_id), Erasure()
    erasure.take(with_unmarked_copies(session.store, drawer))
    return {**forget(session, erasure), "drawer_id": drawer.id, "deleted_ids": list(erasure.drawers)}


def _take_id(session: Session, erasure: Erasure, name: str, where: Filter) -> None:
    if fact := session.store.facts.get([name]).get(name):
        erasure.facts[name], wing = fact, fact.wing
    elif tunnel := session.store.tunnels.get([name]).get(name):
        erasure.tunnels[name], wing = tunnel, tunnel.source_wing
    else:
        erasure.take(with_unmarked_copies(session.store, drawer := find_drawer(session, name)))
        wing = drawer.wing
    if not where.admits(wing):
        raise HindbrainError(f"{name} is in another wing. Leave the wing out, or correct it.")


def _take_wing(session: Session, erasure: Erasure, wing: str) -> None:
    store = session.store
    erasure.take(store.drawers.each(Filter(wings=(wing,))))
    erasure.facts = {fact.id: fact for fact in store.facts.all((wing,))}
    erasure.tunnels = {t.id: t for t in store.tunnels.all() if fold(wing) in map(fold, (t.source_wing, t.target_wing))}
    if not (erasure.drawers or erasure.facts or erasure.tunnels):
        raise HindbrainError(f"The wing {wing} holds nothing.")


def _threads_of_conversation(session: Session, name: str, where: Filter) -> list[Thread]:
    """By its id, else by the id of one of its drawers, else by the start of its id."""
    threads = session.store.drawers.threads(where._replace(conversation=name))
    if not threads and (drawer := session.store.drawers.get([name]).get(name)) and drawer.conversation:
        found = session.store.drawers.threads(where._replace(conversation=drawer.conversation))
        threads = [thread for thread in found if thread.host == drawer.host]
    if not threads and len(name) >= _SHORTEST_PREFIX:
        threads = [thread for thread in session.store.drawers.threads(where) if thread.conversation.startswith(name)]
    return _unambiguous(threads, {thread.conversation for thread in threads}, "conversation", name)


def _threads_of_source(session: Session, source: str, where: Filter) -> list[Thread]:
    """By the source as it was given, else as a path to a file or folder, else by the end of its path."""
    threads = [thread for thread in session.store.drawers.threads(where) if thread.source]
    places = _places(session, source)
    found = [t for t in threads if t.source == source or any(is_inside(t.source, place) for place in places)]
    if found:
        # Subagents have files of their own, and go with their conversation.
        conversations = {(thread.host, thread.conversation) for thread in found if thread.conversation}
        return list(dict.fromkeys([*found, *(t for t in threads if (t.host, t.conversation) in conversations)]))
    sources = {thread.source for thread in threads if thread.source.endswith(os.sep + os.path.normpath(source))}
    (whole,) = _unambiguous(sorted(sources), sources, "source", source)
    return _threads_of_source(session, whole, where)


def _places(session: Session, source: str) -> set[str]:
    if session.member:
        return {os.path.normpath(source)} if os.path.isabs(source) else set()
    path = os.path.join(session.folder, os.path.expanduser(source))
    return {os.path.normpath(path), os.path.realpath(path)} if "\0" not in path and os.path.isabs(path) else set()


def _unambiguous(found: list[_Found], meanings: set[str], noun: str, name: str) -> list[_Found]:
    if not found:
        raise HindbrainError(f"Nothing is stored from the {noun} {name[:200]!r}. Take it from a search result.")
    if len(meanings) > 1:
        raise HindbrainError(f"{name!r} could mean {' or '.join(sorted(meanings)[:3])}. Give the whole {noun}.")
    return found
