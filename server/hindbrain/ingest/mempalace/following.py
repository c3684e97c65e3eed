"""Ties imported file parts to their files, so that `mine`, `sync` and the stale mark treat them as any others."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from hindbrain.ingest.mempalace.reading import Item
from hindbrain.ingest.staleness import checksum
from hindbrain.palace import times
from hindbrain.palace.records import Bookmark, Drawer
from hindbrain.palace.store import Store
from hindbrain.palace.writing import Writer

# Ends a signature that no file has, so the next `mine` reads the file.
_IMPORTED = ":imported"
_LARGEST_CHECKED = 1 << 22


def following_files(store: Store, writer: Writer, items: Iterable[Item]) -> Iterator[Item]:
    """Leaves out the parts of files that were mined here, which are newer."""
    for item in items:
        if isinstance(item, Drawer) and item.kind == "file":
            source = writer.clean(item.source)
            bookmark = store.ledger.bookmark(source)
            if bookmark and bookmark.kind == "file" and not bookmark.signature.endswith(_IMPORTED):
                continue
            if not bookmark and _project_is_here(item) and writer.unseen([item.id]):
                with store.writing(durable=False):
                    store.ledger.put_bookmark(_bookmark(item)._replace(path=source, wing=writer.clean(item.wing)))
        yield item


def _project_is_here(part: Drawer) -> bool:
    return os.path.isabs(part.source) and os.path.isdir(part.source[: -len(part.details["path"])])


def _bookmark(part: Drawer) -> Bookmark:
    """One that fits the file only if that has not been written since MemPalace read it."""
    with suppress(OSError, ValueError):
        status = os.stat(part.source)
        is_unchanged = times.stamp_of(status.st_mtime) == part.said_at
        if is_unchanged and os.path.isfile(part.source) and status.st_size < _LARGEST_CHECKED:
            return Bookmark(part.source, "file", f"{status.st_size}{_IMPORTED}", checksum(part.source))
    return Bookmark(part.source, "file", _IMPORTED)
