"""The one write path: all text is redacted here on its way into a store."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hindbrain.base import names, times
from hindbrain.base.redaction import redactor
from hindbrain.palace import facts, tool_calls
from hindbrain.palace.calls.outcomes import judged
from hindbrain.palace.forgotten_text import ForgottenTexts
from hindbrain.palace.index.passages import IndexEntry, index_entries
from hindbrain.palace.records import (
    Bookmark,
    Conversation,
    Drawer,
    Fact,
    Filter,
    Thread,
    Tombstone,
    TombstoneKind,
    Tunnel,
    Wing,
    conversation_key,
    make_id,
    source_key,
)
from hindbrain.palace.revisions import Change, revised, revisions
from hindbrain.palace.slots import SCRUB_PENDING, TOKENS
from hindbrain.palace.store import Store


class Prepared(NamedTuple):
    """A drawer that is redacted and analysed. That is the slow part, so it happens before the write lock is taken."""

    drawer: Drawer
    entries: list[IndexEntry]


class Preparer:
    """The part of writing that needs no store, so another process can do it."""

    def __init__(self, allow: Sequence[str], forgotten: Sequence[str]) -> None:
        self._allow = tuple(allow)
        self._clean_labels: dict[str, str] = {}
        self._forgotten = ForgottenTexts(forgotten)
        self.taken_out: Counter[str] = Counter()  # What redaction has removed so far, by its marker.

    def clean(self, text: str, kind: str = "") -> str:
        """`kind` is that of the drawer whose text this is."""
        cleaned = redactor.clean(text, self._allow, is_code=kind in ("file", "tool"))
        cleaned = self._forgotten_texts().clean(cleaned)
        if cleaned != text:
            self.taken_out += redactor.markers_in(cleaned) - redactor.markers_in(text)
        return cleaned

    def prepare(self, drawer: Drawer, result: str | None = None) -> Prepared:
        """`result` is the whole output of a tool call; it is cut only after redaction."""
        drawer = revised(drawer, self._clean_string)._replace(
            said_at=drawer.said_at or times.now(), changed_at=drawer.changed_at or times.precise_now()
        )
        if result is not None:
            drawer = tool_calls.with_result(drawer, self.clean(result, drawer.kind))
        drawer = judged(drawer)
        return Prepared(drawer, index_entries(drawer))

    def preparer(self) -> "Preparer":
        """One with the same rules, that has taken nothing out yet."""
        return Preparer(self._allow, self._forgotten_texts().keys)

    def _forgotten_texts(self) -> ForgottenTexts:
        return self._forgotten

    def _clean_string(self, text: str, kind: str) -> str:
        return self.clean(text, kind) if kind else self.clean_label(text)

    def clean_label(self, label: str) -> str:
        cleaned = self._clean_labels.get(label)
        if cleaned is None:
            if len(self._clean_labels) > 1_000:
                self._clean_labels.clear()
            cleaned = self._clean_labels[label] = self.clean(label)
        return cleaned


class Writer(Preparer):
    def __init__(self, store: Store, allow: Sequence[str] = ()) -> None:
        super().__init__(allow, ())
        self._store = store
        self._has_read_forgotten = False

    def unseen(self, ids: Sequence[str]) -> set[str]:
        """Those of `ids` that are neither stored nor forgotten."""
        return set(ids) - self._store.drawers.existing(ids) - self._store.ledger.tombstones("drawer", ids).keys()

    def add(self, batch: Sequence[Prepared]) -> list[Drawer]:
        """Store the drawers that are new, not blank and not forgotten, and return them."""
        with self._store.writing():
            wanted = self.unseen([item.drawer.id for item in batch])
            wanted -= self.banned([item.drawer for item in batch if item.drawer.id in wanted])
            new = []
            for item in batch:
                if item.drawer.id in wanted and item.drawer.text.strip():
                    wanted.remove(item.drawer.id)
                    new.append(item)
            new = self._up_to_date(new)
            self._store.drawers.add(new)
        return [item.drawer for item in new]

    def replace(self, batch: Sequence[Prepared]) -> None:
        """Store new versions of drawers. One that was removed in the meantime stays removed."""
        with self._store.writing():
            present = self._store.drawers.get([item.drawer.id for item in batch])
            batch = self._up_to_date([item for item in batch if item.drawer.id in present])
            self._store.drawers.remove(list(present))
            self._store.drawers.add(batch)
            if not all(_only_completes(item.drawer, present[item.drawer.id]) for item in batch):
                self.scrub_later()

    def put_wing(self, wing: Wing) -> None:
        # A token that names a wing which does not exist yet must not be led to another by an import.
        granted = {names.fold(name) for token in self._store.ledger.value(TOKENS) for name in token["wings"] or ()}
        former_names = [name for name in wing.former_names if names.fold(name) not in granted]
        self._store.wings.put(revised(wing._replace(former_names=former_names), self._clean_string))

    def put_conversation(self, conversation: Conversation) -> None:
        """Add to what is known of a conversation. One without drawers, such as a forgotten one, gets no record."""
        with self._store.writing():
            self._read_forgotten()
            new = revised(conversation, self._clean_string)
            known = self._store.conversations.get([conversation_key(new)]).get(conversation_key(new))
            if known and (new := known.updated(new)) == known:
                return
            if self._store.drawers.wing_of_conversation(new.host, new.conversation) is not None:
                self._store.conversations.put(new)

    def put_fact(self, fact: Fact) -> Fact:
        with self._store.writing():
            self._read_forgotten()
            fact = revised(fact, self._clean_string)
            fact = fact._replace(changed_at=fact.changed_at or times.precise_now())
            old = self._store.facts.get([fact.id]).get(fact.id, fact)
            self._store.facts.put(fact)
            if (facts.sentence(old), old.source_file) != (facts.sentence(fact), fact.source_file):
                self.scrub_later()
        return fact

    def put_tunnel(self, tunnel: Tunnel) -> Tunnel:
        with self._store.writing():
            self._read_forgotten()
            tunnel = revised(tunnel, self._clean_string)
            tunnel = tunnel._replace(
                created_at=tunnel.created_at or times.now(), changed_at=tunnel.changed_at or times.precise_now()
            )
            source, target = map(self._present_name, (tunnel.source_wing, tunnel.target_wing))
            tunnel = tunnel._replace(source_wing=source, target_wing=target)
            old = self._store.tunnels.get([tunnel.id]).get(tunnel.id, tunnel)
            self._store.tunnels.put(tunnel)
            if old.label != tunnel.label:
                self.scrub_later()
        return tunnel

    def revise(self, change: Change) -> int:
        """Pass all stored text through `change`, and say how many records it altered. Ids and times stay."""
        store = self._store
        with store.writing():
            altered = list(revisions(store, change))
            # All go before any returns, since a thread keeps its source for as long as it has a drawer.
            store.drawers.remove([old.id for old, _ in altered if isinstance(old, Drawer)])
            for old, new in altered:
                if isinstance(old, Wing) and isinstance(new, Wing):
                    store.wings.remove(old.name, heir=new.name)
                elif isinstance(old, Conversation):
                    store.conversations.remove([conversation_key(old)])
                elif isinstance(old, Bookmark):
                    store.ledger.remove_bookmark(old.path)
            for _, new in altered:
                if isinstance(new, Wing):
                    store.wings.put(new)
                elif isinstance(new, Conversation):
                    store.conversations.put(new)
                elif isinstance(new, Fact):
                    store.facts.put(new)
                elif isinstance(new, Tunnel):
                    store.tunnels.put(new)
                elif isinstance(new, Bookmark):
                    store.ledger.put_bookmark(new)
            store.drawers.add([(new, index_entries(new)) for _, new in altered if isinstance(new, Drawer)])
            if altered:
                self.scrub_later()
        return len(altered)

    def unforgotten(self, kind: TombstoneKind, key: str) -> str:
        """The id for something that is added on purpose: `key`, or a new one if `key` has a tombstone."""
        while self._store.ledger.tombstones(kind, [key]):
            key = make_id(key)
        return key

    def bury(self, tombstones: Sequence[Tombstone]) -> int:
        """Remove what the tombstones name, keep it from coming back, and say how many records went or changed."""
        store = self._store
        with store.writing():
            tombstones = self._with_copies(tombstones)
            texts = {t.key for t in tombstones if t.kind == "text"}.difference(store.ledger.forgotten_texts())
            wings = {wing: self._present_name(wing) for wing in {t.wing for t in tombstones}}
            store.ledger.put_tombstones([t._replace(wing=wings[t.wing]) for t in tombstones])
            keys = {kind: [t.key for t in tombstones if t.kind == kind] for kind in ("drawer", "fact", "tunnel")}
            threads = self._threads_banned_by(tombstones)
            covered = (drawer for thread in threads for drawer in store.drawers.each_in(thread, Filter()))
            drawers = store.drawers.existing(keys["drawer"]) | {
                d.id for d in covered if d.conversation or d.kind == "file"
            }
            for thread in threads:
                # A bookmark's resume point holds the conversation's folder, branch and hashes of its text.
                if bookmark := store.ledger.bookmark(thread.source):
                    store.ledger.put_bookmark(bookmark._replace(resume=""))
            fact_ids = list(store.facts.get(keys["fact"]))
            tunnel_ids = list(store.tunnels.get(keys["tunnel"]))
            store.facts.remove(fact_ids)
            store.tunnels.remove(tunnel_ids)
            self.remove(list(drawers))
            if fact_ids or tunnel_ids or texts:
                self.scrub_later()
            altered = self.revise(self._read_forgotten().clean) if texts else 0
        return len(drawers) + len(fact_ids) + len(tunnel_ids) + altered

    def deleter(self, drawer_id: str) -> str:
        """Who had a drawer forgotten. Only a team's palace keeps that."""
        return ""

    def remove(self, ids: Sequence[str]) -> None:
        """Without a tombstone. `scrub` then overwrites what the drawers leave behind."""
        if ids:
            with self._store.writing():
                self._store.drawers.remove(ids)
                self._store.conversations.remove_empty()
                self.scrub_later()

    def scrub_later(self) -> None:
        self._store.ledger.set_value(SCRUB_PENDING, times.precise_now())

    def scrub(self) -> bool:
        """Finish any forgetting that is not yet finished. False if a reader is still in the way."""
        pending = self._store.ledger.value(SCRUB_PENDING)
        if not pending:
            return True
        if not self._store.scrub():
            return False
        with self._store.writing():
            if self._store.ledger.value(SCRUB_PENDING) == pending:
                self._store.ledger.set_value(SCRUB_PENDING, None)
        return True

    def banned(self, drawers: Sequence[Drawer]) -> set[str]:
        """The ids of those from a conversation or a file that was forgotten as a whole."""
        origins: dict[tuple[str, str, str], list[Drawer]] = {}
        for drawer in drawers:
            if drawer.conversation or drawer.kind == "file":
                origins.setdefault((drawer.host, drawer.conversation, drawer.source), []).append(drawer)
        bans = ((ban_on(group[0]), group) for group in origins.values())
        return {d.id for (kind, key), group in bans if self._store.ledger.tombstones(kind, [key]) for d in group}

    def _with_copies(self, tombstones: Sequence[Tombstone]) -> list[Tombstone]:
        """Adds one for every other id and mark of the messages and file parts that they name."""
        named = {t.key: t for t in tombstones if t.kind == "drawer"}
        named = {key: named[alias] for alias, key in self._behind(list(named)).items()} | named
        further = {
            name: named[drawer.id]._replace(key=name, wing=drawer.wing)
            for drawer in self._store.drawers.get(list(named)).values()
            if drawer.conversation or drawer.kind == "file"
            for name in (drawer.id, *drawer.details.get("aliases", ()))
        }
        given = {t.key for t in tombstones}
        return [*tombstones, *(t for t in further.values() if t.key not in given)]

    def _behind(self, aliases: Sequence[str]) -> dict[str, str]:
        return self._store.drawers.ids_of_aliases(aliases)

    def _threads_banned_by(self, tombstones: Sequence[Tombstone]) -> list[Thread]:
        bans = {(t.kind, t.key) for t in tombstones if t.kind in ("conversation", "source")}
        return [thread for thread in self._store.drawers.threads(Filter()) if ban_on(thread) in bans] if bans else []

    def _forgotten_texts(self) -> ForgottenTexts:
        return self._forgotten if self._has_read_forgotten else self._read_forgotten()

    def _read_forgotten(self) -> ForgottenTexts:
        keys = self._store.ledger.forgotten_texts()
        self._has_read_forgotten = True
        if self._forgotten.keys != keys:
            self._forgotten = ForgottenTexts(keys)
            self._clean_labels.clear()
        return self._forgotten

    def _up_to_date(self, batch: list[Prepared]) -> list[Prepared]:
        """Another process may have forgotten a text since these were prepared. The caller holds the write lock."""
        if not batch or not (forgotten := self._read_forgotten()).keys:
            return batch
        cleaned = ((item, revised(item.drawer, forgotten.clean)) for item in batch)
        return [item if new == item.drawer else Prepared(new, index_entries(new)) for item, new in cleaned]

    def _present_name(self, wing: str) -> str:
        """A record from another palace may have a name that the wing has since lost."""
        return self._store.wings.find(self.clean_label(wing)) or self.clean_label(wing)


def _only_completes(new: Drawer, old: Drawer) -> bool:
    """Whether a tool call gains its result, or the rest of it, and so loses no text."""
    now, before = tool_calls.call_of(new), tool_calls.call_of(old)
    was_open = not tool_calls.has_result(old) or (before.exit_code is None and now.exit_code is not None)
    return was_open and tool_calls.has_result(new) and now.text == before.text and before.result in now.result


def ban_on(origin: Drawer | Thread) -> tuple[TombstoneKind, str]:
    return ("conversation", conversation_key(origin)) if origin.conversation else ("source", source_key(origin))
