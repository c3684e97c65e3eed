"""A store as one member of a team sees it: other wings do not exist, and neither does the server's own state.

Every method of the protocol is written out, so that a new one fails the type check until it is guarded here.
"""

from collections.abc import Callable, Iterator, Sequence

from hindbrain.base.names import fold
from hindbrain.palace.guarded.drawers import GuardedDrawers
from hindbrain.palace.guarded.grant import Grant, RefusedError
from hindbrain.palace.guarded.graph import GuardedFacts, GuardedTunnels
from hindbrain.palace.records import NO_WING, Bookmark, Conversation, Filter, Tombstone, TombstoneKind, Wing
from hindbrain.palace.slots import SCRUB_PENDING, Slot, T
from hindbrain.palace.sql.conversations import ClueTable
from hindbrain.palace.sql.index import Index
from hindbrain.palace.sql.overview import Overview
from hindbrain.palace.sql.vectors import Vectors
from hindbrain.palace.store import Conversations, Drawers, Facts, Ledger, Store, Tunnels, Wings
from hindbrain.palace.writer import ban_on

_EVERY_WING = "The index and the vectors cover every wing, so a token reaches them only through search."
_SERVERS_OWN = "Project keys, bookmarks and settings belong to the server. No token can write them."


class GuardedStore:
    location = "the team server"

    def __init__(self, store: Store, grant: Grant) -> None:
        drawers = GuardedDrawers(store.drawers, grant)
        self.wings: Wings = _GuardedWings(store.wings, grant)
        self.drawers: Drawers = drawers
        self.conversations: Conversations = _GuardedConversations(store, grant)
        self.facts: Facts = GuardedFacts(store.facts, drawers, grant)
        self.tunnels: Tunnels = GuardedTunnels(store.tunnels, drawers, grant)
        self.ledger: Ledger = _GuardedLedger(store, self, grant)
        self.writing, self.scrub, self.check = store.writing, store.scrub, store.check

    @property
    def clues(self) -> ClueTable:
        raise RefusedError(_SERVERS_OWN)

    @property
    def index(self) -> Index:
        raise RefusedError(_EVERY_WING)

    @property
    def vectors(self) -> Vectors:
        raise RefusedError(_EVERY_WING)

    @property
    def overview(self) -> Overview:
        raise RefusedError("The viewer's pages are not served to a token. Use the tools.")

    def close(self) -> None:
        """The store belongs to the server, and outlives the request."""


def held(store: Store, kind: TombstoneKind, keys: Sequence[str]) -> set[str]:
    """Those of `keys` that name a drawer, a fact or a tunnel of the store."""
    if kind == "drawer":
        return store.drawers.existing(keys)
    if kind == "fact":
        return set(store.facts.get(keys))
    return set(store.tunnels.get(keys)) if kind == "tunnel" else set()


class _GuardedWings:
    def __init__(self, wings: Wings, grant: Grant) -> None:
        self._wings = wings
        self._grant = grant

    def numbers(self) -> dict[str, int]:
        return {name: number for name, number in self._wings.numbers().items() if self._grant.admits(name)}

    def find(self, name: str) -> str | None:
        """A wing that a token names exists for it, even before anything is in it."""
        granted = next((wing for wing in self._grant.wings or () if fold(wing) == fold(name)), None)
        return (self._wings.find(name) or granted) if self._grant.admits(name) else None

    def bound_to(self, key: str) -> str | None:
        return None

    def keys_of(self, name: str) -> list[str]:
        return []

    def names_of(self, wings: Sequence[str]) -> list[str]:
        return self._wings.names_of(self._grant.among(wings) or ())

    def all(self) -> list[Wing]:
        return list(map(Wing, self.numbers()))

    def put(self, wing: Wing) -> None:
        self._grant.check_write(wing.name)
        if wing.keys or wing.former_names:
            raise RefusedError(_SERVERS_OWN)
        self._wings.put(Wing(wing.name))

    def merge(self, names: Sequence[str], into: Wing) -> None:
        raise RefusedError(_SERVERS_OWN)

    def remove(self, name: str, heir: str) -> None:
        raise RefusedError(_SERVERS_OWN)


class _GuardedConversations:
    def __init__(self, store: Store, grant: Grant) -> None:
        self._table = store.conversations
        self._drawers = store.drawers
        self._grant = grant

    def put(self, conversation: Conversation) -> None:
        """A folder, a remote or a commit would steer the server's own projects, so a member can give none."""
        if conversation.folder or conversation.remote or conversation.commit:
            raise RefusedError(_SERVERS_OWN)
        self._grant.check_write(self._drawers.wing_of_conversation(*conversation[:2]) or NO_WING)
        self._table.put(conversation)

    def get(self, keys: Sequence[str]) -> dict[str, Conversation]:
        return {key: found for key, found in self._table.get(keys).items() if self._grant.admits(found.wing)}

    def all(self) -> list[Conversation]:
        return [found for found in self._table.all() if self._grant.admits(found.wing)]

    def titled(self, fits: Callable[[str], bool]) -> list[Conversation]:
        return [found for found in self._table.titled(fits) if self._grant.admits(found.wing)]

    def remove(self, keys: Sequence[str]) -> None:
        raise RefusedError(_SERVERS_OWN)

    def remove_empty(self) -> None:
        self._table.remove_empty()


class _GuardedLedger:
    def __init__(self, store: Store, seen: GuardedStore, grant: Grant) -> None:
        self._store = store
        self._seen = seen
        self._grant = grant

    def bookmark(self, path: str) -> Bookmark | None:
        return None

    def bookmarks_under(self, folder: str) -> list[Bookmark]:
        return []

    def all_bookmarks(self) -> list[Bookmark]:
        return []

    def put_bookmark(self, bookmark: Bookmark) -> None:
        raise RefusedError(_SERVERS_OWN)

    def remove_bookmark(self, path: str) -> None:
        raise RefusedError(_SERVERS_OWN)

    def tombstones(self, kind: TombstoneKind, keys: Sequence[str]) -> dict[str, Tombstone]:
        return {key: t for key, t in self._store.ledger.tombstones(kind, keys).items() if self._grant.admits(t.wing)}

    def put_tombstones(self, tombstones: Sequence[Tombstone]) -> None:
        """A tombstone applies in every wing, so a limited token may add one only for what no other wing holds."""
        self._grant.check_write(*(tombstone.wing for tombstone in tombstones))
        if any(tombstone.kind == "text" for tombstone in tombstones):
            raise RefusedError(
                "Forgetting a text alters every wing, so no token can. Run `forget --text` on the server."
            )
        for kind in {tombstone.kind for tombstone in tombstones}:
            laid = [tombstone for tombstone in tombstones if tombstone.kind == kind]
            if self._grant.wings is not None:
                own = self._own(kind, [tombstone.key for tombstone in laid])
                laid = [tombstone for tombstone in laid if tombstone.key in own]
            self._store.ledger.put_tombstones(laid)

    def all_tombstones(self) -> Iterator[Tombstone]:
        return (t for t in self._store.ledger.all_tombstones() if t.kind != "text" and self._grant.admits(t.wing))

    def forgotten_texts(self) -> tuple[str, ...]:
        """Only the writer asks, to keep them out of what a member stores."""
        return self._store.ledger.forgotten_texts()

    def value(self, slot: Slot[T]) -> T:
        return self._store.ledger.value(slot) if slot.name == SCRUB_PENDING.name else slot.read("")

    def set_value(self, slot: Slot[T], value: T | None) -> None:
        if slot.name != SCRUB_PENDING.name:
            raise RefusedError(_SERVERS_OWN)
        self._store.ledger.set_value(slot, value)

    def _own(self, kind: TombstoneKind, keys: Sequence[str]) -> set[str]:
        if kind not in ("conversation", "source"):
            return held(self._seen, kind, keys)
        others = tuple(wing for wing in self._store.wings.numbers() if not self._grant.admits(wing))
        inside, outside = (
            {ban_on(thread)[1] for thread in self._store.drawers.threads(Filter(wings))} if wings else set()
            for wings in (self._grant.wings, others)
        )
        return inside - outside
