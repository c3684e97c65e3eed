"""Tells which of the hosts' transcripts have changed, without opening any."""

import os
import time
from typing import NamedTuple

from hindbrain.ingest.chats.history import history_folders, walk_history
from hindbrain.ingest.tally import transcript_signature

# Some file systems keep times this coarsely, so a folder that just changed may change again and keep its time.
_COARSEST_CLOCK_NS = 2 * 10**9


class Change(NamedTuple):
    modified_at: float
    path: str
    signature: str


class _Listing(NamedTuple):
    folder_times: dict[str, int | None]
    files: list[str]
    made_at: int

    def is_current(self) -> bool:
        settled = self.made_at - _COARSEST_CLOCK_NS
        return all(then and then < settled and then == _changed_at(path) for path, then in self.folder_times.items())


class HistoryWatch:
    def __init__(self) -> None:
        self._listings: dict[str, _Listing] = {}
        self._handled: dict[str, str] = {}

    def changes(self) -> list[Change]:
        """Newest first. A file is among them until it is `handled`, and again when it changes."""
        found = []
        for folder in history_folders():
            for path in self._files(folder):
                try:
                    status = os.stat(path)
                    signature = transcript_signature(path, status)
                except OSError:
                    continue
                if signature != self._handled.get(path):
                    found.append(Change(status.st_mtime, path, signature))
        return sorted(found, reverse=True)

    def handled(self, change: Change) -> None:
        self._handled[change.path] = change.signature

    def _files(self, folder: str) -> list[str]:
        listing = self._listings.get(folder)
        if not listing or not listing.is_current():
            listing = _Listing({}, [], time.time_ns())
            for parent, paths in walk_history(folder):
                listing.folder_times[parent] = _changed_at(parent)
                listing.files.extend(paths)
            self._listings[folder] = listing
        return listing.files


def _changed_at(folder: str) -> int | None:
    try:
        return os.stat(folder).st_mtime_ns
    except OSError:
        return None
