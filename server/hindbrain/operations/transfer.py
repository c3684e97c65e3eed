"""Merges an export, a MemPalace palace or a team member's push into the palace."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NotRequired

from hindbrain.base.errors import HindbrainError
from hindbrain.base.settings import absolute
from hindbrain.ingest.events import Problem, Unreadable
from hindbrain.operations.drawers import tunnels_in
from hindbrain.operations.erasure import scrub_note
from hindbrain.operations.index import Progress, embed_all, no_progress
from hindbrain.operations.replies import Done, without_empty
from hindbrain.operations.session import Session
from hindbrain.palace.records import Fact, Filter, Stored, Tunnel
from hindbrain.transfer.export_format import read_export
from hindbrain.transfer.mempalace.places import palace_at
from hindbrain.transfer.mempalace.reader import read_mempalace
from hindbrain.transfer.merger import Merger


class MergeCounts(Done):
    drawers: int
    facts: int
    updated: int
    forgotten: int
    passed_over: int
    problems: NotRequired[list[str]]
    kept: NotRequired[int]  # In a push: records that the member forgot, but a colleague shared.


class Merged(MergeCounts):
    tunnels: int


def import_path(session: Session, path: str, embed: bool = True, progress: Progress = no_progress) -> Merged:
    if not path.strip() or not os.path.exists(path := absolute(path)):
        raise HindbrainError(f"{path!r} does not exist. Name an export, or a MemPalace palace.")
    try:
        if palace_at(path):
            reply = merge_records(session, read_mempalace(path, partial(progress, "Reading")), path)
        elif not os.path.isfile(path):
            raise Unreadable("neither an export file nor a MemPalace palace")
        else:
            with open(path, "rb") as file:
                size = os.fstat(file.fileno()).st_size
                reply = merge_records(session, read_export(file), path, lambda: progress("Reading", file.tell(), size))
    except Unreadable as reason:
        raise HindbrainError(f"Cannot import {path}: {reason}.") from None
    note = embed_all(session.palace, progress, download=True)[1] if embed else ""
    reply["note"] = f"{reply.get('note', '')} {note}".strip()
    return without_empty(reply, "note")


def merge_records(
    session: Session, items: Iterable[Stored | Problem], source: str, after_batch: Callable[[], None] = lambda: None
) -> Merged:
    """`success` is false if any place could not be read; everything else is merged all the same."""
    problems = []

    def records() -> Iterator[Stored]:
        for item in items:
            if isinstance(item, Problem):
                problems.append(f"{source}{f', {item.place}' if item.place else ''}: {item.reason}")
            else:
                yield item

    merger = Merger(session.store, session.writer, follows_files=not session.member)
    for _ in merger.merge(records()):
        after_batch()
    reply: Merged = {
        "success": not problems,
        "drawers": merger.added["drawer"],
        "facts": merger.added["fact"],
        "tunnels": merger.added["tunnel"],
        "updated": merger.updated,
        "forgotten": merger.forgotten,
        "passed_over": merger.passed_over,
        "problems": problems,
        "note": scrub_note(session),
    }
    return without_empty(reply, "problems", "note")


def records_of(session: Session, where: Filter) -> Iterator[Stored]:
    """In an order that an import keeps. Tombstones come first, so that nothing they forbid is ever written."""
    store = session.store
    yield from (wing for wing in store.wings.all() if wing.name and where.admits(wing.name))
    yield from (tombstone for tombstone in store.ledger.all_tombstones() if where.admits(tombstone.wing))
    yield from store.drawers.each(where)
    yield from (conversation for conversation in store.conversations.all() if where.admits(conversation.wing))
    yield from facts_and_tunnels(session, where)


def facts_and_tunnels(session: Session, where: Filter) -> Iterator[Fact | Tunnel]:
    yield from session.store.facts.all(where.wings)
    yield from tunnels_in(session, where)
