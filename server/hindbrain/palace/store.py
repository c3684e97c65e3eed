"""What the rest of Hindbrain may ask of a store. `tests/palace/test_store_contract.py` says what each must do.

Only `writer.py` adds text through these; everything else reads.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

from hindbrain.base.errors import HindbrainError
from hindbrain.palace.index.tags import LastTagged, Tagged, TagKeys, TagKind
from hindbrain.palace.records import (
    Bookmark,
    Conversation,
    ConversationSummary,
    Drawer,
    Fact,
    Filter,
    Thread,
    Tombstone,
    TombstoneKind,
    Tunnel,
    Wing,
)
from hindbrain.palace.slots import Slot, T
from hindbrain.palace.sql.conversations import ClueTable, ConversationTable
from hindbrain.palace.sql.database import Database
from hindbrain.palace.sql.drawers import DrawerTable
from hindbrain.palace.sql.graph import FactTable, TunnelTable
from hindbrain.palace.sql.index import Index
from hindbrain.palace.sql.ledger import LedgerTables
from hindbrain.palace.sql.overview import Overview
from hindbrain.palace.sql.vectors import Vectors
from hindbrain.palace.sql.wings import WingTables
from hindbrain.palace.sqlite.database import SqliteDatabase
from hindbrain.version import PYTHONS

if TYPE_CHECKING:
    from hindbrain.palace.index.passages import IndexEntry


class Wings(Protocol):
    def numbers(self) -> dict[str, int]:
        """Every wing's name, with the number that stands for it on cards."""

    def find(self, name: str) -> str | None:
        """The name as it is stored, whatever the letter case and `-` or `_` of `name`."""

    def bound_to(self, key: str) -> str | None: ...
    def keys_of(self, name: str) -> list[str]: ...
    def names_of(self, wings: Sequence[str]) -> list[str]:
        """Their present and former names."""

    def all(self) -> list[Wing]: ...

    def put(self, wing: Wing) -> None:
        """Make the wing if it is new, and add its keys and former names. One that is already taken stays as it is."""

    def merge(self, names: Sequence[str], into: Wing) -> None:
        """Move all that these wings hold. `into` may be new, and their names then answer for it."""

    def remove(self, name: str, heir: str) -> None:
        """Drop the name and the keys of a wing whose records are about to be stored again, under `heir`."""


class Drawers(Protocol):
    def add(self, drawers: Sequence[tuple[Drawer, list["IndexEntry"]]]) -> None:
        """Store and index drawers whose ids are new."""

    def remove(self, ids: Sequence[str]) -> None: ...
    def reposition(self, drawer: Drawer) -> None:
        """Change the position and details of a drawer, which leaves its index entries as they are."""

    def get(self, ids: Sequence[str]) -> dict[str, Drawer]: ...
    def existing(self, ids: Sequence[str]) -> set[str]: ...
    def ids_of_aliases(self, aliases: Sequence[str]) -> dict[str, str]: ...
    def each(self, where: Filter) -> Iterator[Drawer]:
        """In the order of storing, read a page at a time."""

    def threads(self, where: Filter) -> list[Thread]: ...
    def each_in(self, thread: Thread, where: Filter) -> Iterator[Drawer]:
        """In the thread's own order."""

    def around(self, drawer: Drawer, count: int) -> tuple[list[Drawer], list[Drawer]]:
        """The drawers before and after one in its conversation or file."""

    def newest(self, where: Filter, limit: int, offset: int = 0) -> list[Drawer]: ...
    def oldest(self, where: Filter, limit: int) -> list[Drawer]: ...
    def ids(self, where: Filter) -> list[str]: ...
    def is_empty(self) -> bool: ...
    def count(self, where: Filter) -> int: ...
    def count_by_room(self, where: Filter) -> list[tuple[str, str, int]]:
        """Rows of wing, room and count."""

    def containing(self, text: str, where: Filter, limit: int, among: int = ...) -> list[Drawer]:
        """Recent drawers that hold `text` exactly, for queries that have no terms."""

    def last_stored(self) -> tuple[int, str]:
        """The serial number and the id of the drawer that was stored last; 0 and "" if there is none."""

    def tool_calls(self, after: int, until: int) -> list[Drawer]:
        """Those in a range of serial numbers that run, write or edit something, in the order of storing."""

    def tagged(self, kind: TagKind, where: Filter, keys: TagKeys = None) -> list[Tagged]:
        """The tags of one kind, oldest first, without those of rewound turns."""

    def last_tagged(self, kind: TagKind, where: Filter, calls: int) -> list[LastTagged]:
        """Among the newest tool calls, each conversation's last tag for each key and value. Oldest first."""

    def holding(self, terms: Sequence[str], where: Filter, limit: int) -> list[Drawer]:
        """The newest drawers with a passage that holds every one of the terms, without those of rewound turns."""

    def passages_holding(self, terms: Sequence[str], where: Filter) -> Counter[tuple[str, str]]:
        """How many passages hold every one of the terms, by host and conversation."""

    def conversations(self, where: Filter) -> list[ConversationSummary]:
        """Those that have a drawer which the filter admits, the last spoken in first."""

    def wing_of_conversation(self, host: str, conversation: str) -> str | None: ...


class Conversations(Protocol):
    def put(self, conversation: Conversation) -> None: ...

    def get(self, keys: Sequence[str]) -> dict[str, Conversation]:
        """By `conversation_key`."""

    def all(self) -> list[Conversation]: ...

    def titled(self, fits: Callable[[str], bool]) -> list[Conversation]:
        """Those with a title that fits. It reads only the titles of the rest, since every search asks."""

    def remove(self, keys: Sequence[str]) -> None: ...

    def remove_empty(self) -> None:
        """Remove those that have no drawer left."""


class Facts(Protocol):
    def put(self, fact: Fact) -> None: ...
    def get(self, ids: Sequence[str]) -> dict[str, Fact]: ...
    def remove(self, ids: Sequence[str]) -> None: ...
    def about(self, entities: Sequence[str], wings: Sequence[str] | None) -> list[Fact]:
        """Facts whose subject or object is one of `entities`."""

    def entities_like(self, fragment: str, wings: Sequence[str] | None) -> list[str]: ...
    def all(self, wings: Sequence[str] | None) -> list[Fact]: ...


class Tunnels(Protocol):
    def put(self, tunnel: Tunnel) -> None: ...

    def get(self, ids: Sequence[str]) -> dict[str, Tunnel]: ...
    def remove(self, ids: Sequence[str]) -> None: ...
    def all(self) -> list[Tunnel]: ...


class Ledger(Protocol):
    """What has been read, what was forgotten, and small named values."""

    def bookmark(self, path: str) -> Bookmark | None: ...
    def bookmarks_under(self, folder: str) -> list[Bookmark]: ...
    def all_bookmarks(self) -> list[Bookmark]: ...
    def put_bookmark(self, bookmark: Bookmark) -> None: ...
    def remove_bookmark(self, path: str) -> None: ...
    def tombstones(self, kind: TombstoneKind, keys: Sequence[str]) -> dict[str, Tombstone]: ...
    def put_tombstones(self, tombstones: Sequence[Tombstone]) -> None: ...
    def all_tombstones(self) -> Iterator[Tombstone]: ...
    def forgotten_texts(self) -> tuple[str, ...]:
        """The keys of the tombstones of the kind `text`."""

    def value(self, slot: Slot[T]) -> T: ...
    def set_value(self, slot: Slot[T], value: T | None) -> None: ...


class Store(Protocol):
    location: str  # Fit to show: it holds no password.
    wings: Wings
    drawers: Drawers
    conversations: Conversations
    facts: Facts
    tunnels: Tunnels
    ledger: Ledger

    # These cover every wing, so a team member's store refuses them.
    @property
    def overview(self) -> Overview: ...
    @property
    def clues(self) -> ClueTable: ...

    @property
    def index(self) -> Index: ...
    @property
    def vectors(self) -> Vectors: ...

    def writing(self, durable: bool = True) -> AbstractContextManager[None]:
        """One transaction under the palace's single write lock. Nested uses join the outer one.

        What can be read again from its source need not be `durable` against a power cut, which saves a disk flush.
        """

    def scrub(self) -> bool:
        """Overwrite the bytes of removed text. False if a reader is in the way, so that it must be tried again."""

    def check(self) -> None:
        """Raise StorageError if the palace itself is damaged."""

    def close(self) -> None: ...


class SqlStore:
    """The `Store` on any `Database`."""

    def __init__(self, database: Database, scrub_copies: Callable[[], bool] = lambda: True) -> None:
        ledger = LedgerTables(database)
        self.location = database.location
        self.vectors = Vectors(database, ledger)
        self.index = Index(database, ledger, self.vectors)
        self.overview = Overview(database)
        self.clues = ClueTable(database)
        self.conversations: Conversations = ConversationTable(database)
        wings = WingTables(database, self.index)
        self.ledger: Ledger = ledger
        self.wings: Wings = wings
        self.drawers: Drawers = DrawerTable(database, wings, self.index)
        self.facts: Facts = FactTable(database, wings)
        self.tunnels: Tunnels = TunnelTable(database)
        self.writing = database.writing
        self._scrubs = (database.scrub, scrub_copies)
        self.check, self.close = database.check, database.close
        try:
            self.index.follow_analyser()
        except BaseException:
            database.close()
            raise

    def scrub(self) -> bool:
        return all(scrub() for scrub in self._scrubs)


def open_store(
    location: str, patience: float = 60.0, create: bool = True, scrub_copies: Callable[[], bool] = lambda: True
) -> Store:
    """`patience` is how many seconds to wait for another writer.

    Without `create`, a palace that does not exist reads as empty and no file is made. `scrub_copies` finishes each
    scrub of a SQLite palace.
    """
    if "://" not in location:
        database = SqliteDatabase(location, patience, create)
        store = SqlStore(database, scrub_copies)
        database.after_reopening = store.index.follow_analyser
        return store
    if not location.lower().startswith(("postgresql://", "postgres://")):
        hint = " A team server's URL is for `push` and `install --url`." * location.lower().startswith("http")
        raise HindbrainError(f"A palace cannot be at that kind of URL. Name a file, or a postgresql:// URL.{hint}")
    try:
        from hindbrain.palace.postgres.database import open_database
    except ImportError as error:
        raise HindbrainError(
            "A PostgreSQL palace needs the postgres extra."
            " In Hindbrain's checkout, run"
            f""" `uv tool install --python "{PYTHONS}" -c constraints.txt '.[postgres]'`."""
        ) from error
    return SqlStore(open_database(location, patience, create))
