"""Brings the keyword index and the vectors up to date with the text."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from hindbrain.base.errors import ReadOnlyError
from hindbrain.base.settings import make_private_folder
from hindbrain.operations.replies import Done, without_empty
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import Filter, make_id

if TYPE_CHECKING:
    from filelock import BaseFileLock


# Called with the name of a stage, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


class Reindexed(Done):
    drawers: int
    vectors: int


def no_progress(stage: str, done: int, total: int) -> None:
    pass


def embedding_lock(palace: Palace) -> "BaseFileLock":
    """Held by the one process on this machine that works through a palace's backlog."""
    from filelock import FileLock

    folder = make_private_folder(os.path.join(palace.settings.home, "locks"))
    return FileLock(os.path.join(folder, f"embed-{make_id(palace.store.location)}.lock"))


def index_all(palace: Palace, progress: Progress) -> None:
    """Builds what a reset of the index left to do."""
    store, done, total = palace.store, 0, 0
    with suppress(ReadOnlyError):
        while built := store.index.build_some():
            done, total = done + built, total or store.drawers.count(Filter())
            progress("Indexing", min(done, total), total)
    if done:
        progress("Indexing", total, total)


def embed_all(palace: Palace, progress: Progress, download: bool) -> tuple[int, str]:
    """Compute every missing vector. Returns how many, and why not if there is no model."""
    from filelock import Timeout

    index_all(palace, progress)
    model, store = palace.model, palace.store
    if model.is_off:
        return 0, ""
    if download and model.needs_download() and not store.drawers.is_empty():
        model.download(show_progress=True)
    identity = model.identity()
    total = store.vectors.count_pending(identity or model.name)
    if not total:
        return 0, ""
    if (embedder := model.embedder()) is None:
        return 0, f"No vectors were computed, so search goes by keyword. {model.why_missing()}"
    from hindbrain.search.backfill import all_cores, embed_pending

    lock, done = embedding_lock(palace), 0
    while done < total:
        progress("Embedding", done, total)
        try:
            with lock.acquire(blocking=False):
                for count in embed_pending(store, embedder, all_cores()):
                    done += count
                    progress("Embedding", min(done, total), total)
                break
        except Timeout:
            # A server holds the lock. It releases it between batches, or finishes the work itself.
            time.sleep(0.02)
            done = total - store.vectors.count_pending(embedder.identity)
    return total, ""


def reindex(session: Session, embed: bool = True, progress: Progress = no_progress) -> Reindexed:
    store = session.store
    # An index that still works is worth keeping if the text cannot make another.
    store.check()
    total = store.drawers.count(Filter())
    store.index.reset()
    index_all(session.palace, progress)
    vectors, note = embed_all(session.palace, progress, download=True) if embed else (0, "")
    return without_empty(Reindexed(success=True, drawers=total, vectors=vectors, note=note))
