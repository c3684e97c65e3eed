"""A server's background thread: it fetches the model, computes vectors, scrubs, backs up and seeks suggestions."""

import threading
import time
from collections.abc import Iterator

from hindbrain.base.errors import UnreachableError
from hindbrain.base.log import describe_failure, log
from hindbrain.operations.backups import back_up_if_due
from hindbrain.operations.index import embedding_lock
from hindbrain.operations.session import Palace, Session, working_folder
from hindbrain.operations.wings import join_projects
from hindbrain.scripts.suggest.scan import Scan, is_due

# Hooks and other processes write without telling the server, so it looks this often.
_POLL_SECONDS = 3.0
_RETRY_SECONDS = 300.0
_RECONNECT_SECONDS = 10.0
_JOIN_POLL_SECONDS = 300.0
_BACKUP_POLL_SECONDS = 3_600.0
_TURN_FOR_OTHERS_SECONDS = 0.03


class Upkeep(threading.Thread):
    def __init__(self, palace: Palace) -> None:
        super().__init__(name="upkeep", daemon=True)
        self._palace = palace
        self._stopping = threading.Event()
        self._tried_download = False
        self._next_backup = 0.0  # By the monotonic clock.
        self._next_join = 0.0
        self._joined_at_drawer = ""
        self._scan: Scan | None = None
        self._embedding: Iterator[int] | None = None

    def stop(self) -> bool:
        """False if the thread is in something that cannot be interrupted, such as a download."""
        self._stopping.set()
        if self.is_alive():
            self.join(timeout=1)
        return not self.is_alive()

    def run(self) -> None:
        # The first wait also keeps this thread's imports from slowing the MCP handshake.
        pause = _POLL_SECONDS
        while not self._stopping.wait(pause):
            try:
                pause = _TURN_FOR_OTHERS_SECONDS if self._step() else _POLL_SECONDS
            except Exception as error:
                log("upkeep", describe_failure(error))
                pause = _RECONNECT_SECONDS if isinstance(error, UnreachableError) else _RETRY_SECONDS

    def _scan_some(self) -> bool:
        # Unlike embedding, a scan holds the GIL, so it waits while an agent is searching.
        if time.monotonic() - self._palace.searched_at < _POLL_SECONDS:
            return False
        scan, self._scan = self._scan, None
        if scan is None and self._palace.offers_scripts and is_due(self._palace.store):
            scan = Scan(self._palace.store, working_folder())
        if scan and scan.step():
            self._scan = scan
        elif scan:
            scan.finish(must_keep=True)
        return self._scan is not None

    def _step(self) -> bool:
        """Do one small piece of work, and say whether there may be more."""
        palace = self._palace
        session = Session(palace, "")
        session.writer.scrub()
        if time.monotonic() >= self._next_backup and not palace.store.drawers.is_empty():
            self._next_backup = time.monotonic() + _BACKUP_POLL_SECONDS
            if failure := back_up_if_due(session):
                log("backup", failure)
        if time.monotonic() >= self._next_join:  # Hooks leave this to `mine` and to us.
            self._next_join = time.monotonic() + _JOIN_POLL_SECONDS
            if (newest := palace.store.drawers.last_stored()[1]) != self._joined_at_drawer:
                self._joined_at_drawer = newest
                join_projects(session)
        return bool(palace.store.index.build_some()) or self._embed_some() or self._scan_some()

    def _embed_some(self) -> bool:
        palace = self._palace
        if not self._tried_download and palace.model.needs_download():
            self._tried_download = True
            palace.model.download(show_progress=False)
        identity = palace.model.identity()
        if not identity or not palace.store.vectors.pending(identity, 1) or not (embedder := palace.model.embedder()):
            return False
        from filelock import Timeout

        from hindbrain.search.backfill import embed_pending

        try:
            with embedding_lock(palace).acquire(blocking=False), palace.store.vectors.turn() as is_mine:
                if not is_mine:
                    return False
                batches = self._embedding or embed_pending(palace.store, embedder, threads=1)
                self._embedding = batches if next(batches, 0) else None
                return self._embedding is not None
        except Timeout:
            return False
