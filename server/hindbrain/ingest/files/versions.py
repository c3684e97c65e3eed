"""Which version of a project file the palace holds, whether it was mined here or came by an import."""

import os
import zlib
from contextlib import suppress
from typing import TYPE_CHECKING

from hindbrain.base import times
from hindbrain.base.redaction import redactor
from hindbrain.ingest.tally import signature_of
from hindbrain.palace.records import Bookmark, Drawer
from hindbrain.palace.slots import dropped_at
from hindbrain.palace.store import Store

if TYPE_CHECKING:
    from hindbrain.palace.writer import Writer

# Marks a bookmark that an import made. It matches no real file's signature, so the next `mine` reads the file.
_IMPORTED = ":imported"
# Ends the signature of a file that was mined under today's rules of redaction. Any other is read again.
RULES = f":rules-{redactor.VERSION}"
LARGEST_CHECKED = 1 << 22


def checksum(path: str) -> str:
    with open(path, "rb") as file:
        return f"{zlib.crc32(file.read()):08x}"


def is_stale(store: Store, path: str) -> bool:
    """False for a file that was mined on another machine, of which nothing is known here."""
    bookmark = store.ledger.bookmark(path)
    if bookmark is None:
        return False
    try:
        signature = signature_of(os.stat(path))
        if signature.split(":")[0] != bookmark.signature.split(":")[0]:
            return True
        # A checkout or a `touch` changes the times and nothing else.
        return signature != bookmark.signature.partition(":rules-")[0] and checksum(path) != bookmark.resume
    except OSError:
        return True


def follow(store: Store, writer: "Writer", part: Drawer) -> bool:
    """False for a part that is out of date, because its file was mined here or was dropped here."""
    source = writer.clean(part.source)
    if bookmark := store.ledger.bookmark(source):
        return bookmark.kind != "file" or bookmark.signature.endswith(_IMPORTED)
    if store.ledger.value(dropped_at(source)):
        return False
    if _project_is_here(part) and writer.unseen([part.id]):
        with store.writing(durable=False):
            store.ledger.put_bookmark(_bookmark(part)._replace(path=source, wing=writer.clean(part.wing)))
    return True


def stop_following(store: Store, source: str) -> None:
    """For a file whose parts were dropped. Unlike a tombstone, this keeps out only imports, and not a later `mine`."""
    store.ledger.remove_bookmark(source)
    store.ledger.set_value(dropped_at(source), times.now())


def _project_is_here(part: Drawer) -> bool:
    return os.path.isabs(part.source) and os.path.isdir(part.source[: -len(part.details["path"])])


def _bookmark(part: Drawer) -> Bookmark:
    """It has the file's size and checksum only if the file is unchanged since the other palace read it."""
    with suppress(OSError, ValueError):
        status = os.stat(part.source)
        is_unchanged = times.stamp_of(status.st_mtime) == part.said_at
        if is_unchanged and os.path.isfile(part.source) and status.st_size < LARGEST_CHECKED:
            return Bookmark(part.source, "file", f"{status.st_size}{_IMPORTED}", checksum(part.source))
    return Bookmark(part.source, "file", _IMPORTED)
