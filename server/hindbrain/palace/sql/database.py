"""What differs between SQL engines. The other modules here use only SQL that all of them share."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

Row = tuple[Any, ...]
T = TypeVar("T")

# A table that exists only from an upgrade until every passage has its vector again.
CARRIED = "carried_vectors"
_MOST_PARAMETERS = 900


class Database(Protocol):
    location: str

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        """Run one statement with `?` placeholders and fetch all of it, so that no read stays open."""

    def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None: ...
    def writing(self, durable: bool = True) -> AbstractContextManager[None]: ...
    def joined_bytes(self, select: str, parameters: Sequence[object]) -> tuple[int, bytes]:
        """The row count of a query whose one column is `data`, and those values end to end."""

    def has_table(self, name: str) -> bool: ...
    def add_keywords(self, entries: Sequence[tuple[int, str]]) -> None: ...
    def remove_keywords(self, entries: Sequence[tuple[int, str]]) -> None: ...
    def postings(self, tokens: Sequence[str], after: int) -> str: ...
    def check_keywords(self) -> None: ...
    def index_sketches(self, slots: range, width: int) -> None:
        """Prepare `nearest_sketches` for a new model, whose sign bits take `width` bytes."""

    def nearest_sketches(self, slots: range, bits: bytes, count: int) -> list[int]: ...
    def embedding_turn(self) -> AbstractContextManager[bool]: ...
    def recreate_derived(self) -> None:
        """Replace the passages, keywords and vectors with empty tables, in whatever state they are."""

    def discard_derived(self) -> None:
        """The last resort for tables too damaged to drop. Called outside any transaction."""

    def scrub(self) -> bool: ...
    def check(self) -> None: ...
    def close(self) -> None: ...


def marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values)) or "NULL"


def in_batches(values: Sequence[T], size: int = _MOST_PARAMETERS) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def rows_for(database: Database, sql: str, values: Sequence[object], leading: Sequence[object] = ()) -> list[Row]:
    """Run a statement whose `{}` stands for a list of any length."""
    batches = map(_padded, in_batches(values))
    return [row for batch in batches for row in database.rows(sql.format(marks(batch)), [*leading, *batch])]


def _padded(values: Sequence[object]) -> list[object]:
    """With its last value repeated up to one of a few lengths, since each length is another statement to compile."""
    length = min(1 << (len(values) - 1).bit_length(), _MOST_PARAMETERS)
    return [*values, *[values[-1]] * (length - len(values))]


def one(database: Database, sql: str, parameters: Sequence[object] = ()) -> Any:
    """The first value of the first row, or None."""
    rows = database.rows(sql, parameters)
    return rows[0][0] if rows else None


def literally(text: str) -> str:
    """Escape text for `LIKE ? ESCAPE '!'`."""
    return text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
