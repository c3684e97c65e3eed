"""Merges another palace's records into this one. Merging twice, or in another order, gives the same result."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from hindbrain.ingest.files.versions import follow
from hindbrain.palace.copies import Copies
from hindbrain.palace.records import (
    NEXT_POSITION,
    Conversation,
    Drawer,
    Fact,
    Stored,
    Tombstone,
    TombstoneKind,
    Tunnel,
    Wing,
    make_id,
)
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of, has_result
from hindbrain.palace.writer import Writer

_BATCH_RECORDS = 1_000
_BATCH_CHARS = 4_000_000


class Merger:
    def __init__(self, store: Store, writer: Writer, follows_files: bool = True) -> None:
        self._store = store
        self._writer = writer
        self._follows_files = follows_files
        self.added: Counter[str] = Counter()  # By noun.
        self.updated = 0
        self.forgotten = 0
        self.passed_over = 0  # Known already, forgotten here, or part of a file that has moved on.

    def merge(self, records: Iterable[Stored]) -> Iterator[None]:
        """Yields after each transaction."""
        for batch in _batches(records):
            if drawers := [record for record in batch if isinstance(record, Drawer)]:
                self._drawers(drawers)
            else:
                with self._store.writing():
                    self.forgotten += self._writer.bury([record for record in batch if isinstance(record, Tombstone)])
                    for record in batch:
                        self._small(record)
            yield

    def _small(self, record: Stored) -> None:
        if isinstance(record, Wing):
            self._writer.put_wing(record)
        elif isinstance(record, Conversation):
            self._writer.put_conversation(record)
        elif isinstance(record, Fact):
            known = self._store.facts.get([record.id]).get(record.id)
            if self._wins("fact", record, known):
                self._writer.put_fact(record)
        elif isinstance(record, Tunnel):
            tunnel = self._store.tunnels.get([record.id]).get(record.id)
            if self._wins("tunnel", record, tunnel):
                self._writer.put_tunnel(record)

    def _wins(self, noun: TombstoneKind, new: Fact | Tunnel, known: Fact | Tunnel | None) -> bool:
        if self._writer.unforgotten(noun, new.id) != new.id or (known and _progress(new) <= _progress(known)):
            self.passed_over += 1
            return False
        self.added[noun] += known is None
        self.updated += known is not None
        return True

    def _drawers(self, drawers: Sequence[Drawer]) -> None:
        current = [d for d in drawers if self._is_current(d)]
        unseen = self._writer.unseen([drawer.id for drawer in current])
        prepared = [self._writer.prepare(drawer) for drawer in drawers if drawer.id in unseen]
        with self._store.writing():
            added = Copies(self._store, self._writer, current, unseen).store(prepared)
            self.added["drawer"] += len(added)
            self.passed_over += len(drawers) - len(added)
            # Only an edited drawer, or a call with its result, can differ from the stored one with the same id.
            changeable = [d for d in drawers if "edited" in d.details or has_result(d)]
            known = self._store.drawers.get([drawer.id for drawer in changeable])
            for drawer in changeable:
                if drawer.id in known and self._reconcile(drawer, known[drawer.id]):
                    self.passed_over -= 1

    def _is_current(self, drawer: Drawer) -> bool:
        return drawer.kind != "file" or not self._follows_files or follow(self._store, self._writer, drawer)

    def _reconcile(self, new: Drawer, known: Drawer) -> bool:
        is_later = _version(new) > _version(known)
        winner, loser = (new, known) if is_later else (known, new)
        kept = []
        if "edited" in loser.details and loser.changed_at not in (winner.changed_at, *winner.details.get("edited", ())):
            # Both palaces edited it. The earlier edit becomes a drawer of its own.
            earlier = loser.without_details("aliases")._replace(
                id=make_id(loser.id, loser.changed_at), position=NEXT_POSITION
            )
            kept = self._writer.add([self._writer.prepare(earlier)] if loser.text != winner.text else [])
            self.added["drawer"] += len(kept)
        if is_later:
            if new.conversation and "aliases" in known.details:
                new = new.with_details({"aliases": known.details["aliases"]})
            self._writer.replace([self._writer.prepare(new._replace(position=known.position))])
            self.updated += 1
        return is_later or bool(kept)


def _version(drawer: Drawer) -> tuple[str, bool, bool]:
    """Orders copies of one drawer. Only an edit or a tool call's result makes one newer, not a later mine."""
    has_ended = call_of(drawer).exit_code is not None
    return drawer.changed_at if "edited" in drawer.details else "", has_result(drawer), has_ended


def _progress(record: Fact | Tunnel) -> tuple[bool, str]:
    """A fact only ever changes by ending, so an ended one is the later whatever the clocks said."""
    if isinstance(record, Fact):
        return bool(record.valid_to), record.changed_at if record.valid_to else ""
    return True, record.changed_at


def _batches(records: Iterable[Stored]) -> Iterator[list[Stored]]:
    for _, run in groupby(records, type):
        batch, chars = [], 0
        for record in run:
            batch.append(record)
            chars += len(record.text) if isinstance(record, Drawer) else 0
            if len(batch) >= _BATCH_RECORDS or chars >= _BATCH_CHARS:
                yield batch
                batch, chars = [], 0
        if batch:
            yield batch
