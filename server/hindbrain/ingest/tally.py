"""What a run of mining did, and why it passed over what it did not take."""

import os
from collections import Counter
from collections.abc import Iterable

from hindbrain.palace.records import Drawer


class Tally:
    def __init__(self) -> None:
        self.files_read = 0
        self.files_unchanged = 0
        self.added: Counter[str] = Counter()  # By kind.
        self.wings: Counter[str] = Counter()
        self.known = 0
        self.joined = 0  # Stored copies that gave way to their original.
        self.completed = 0
        self.removed = 0
        self.left_out: Counter[str] = Counter()  # By reason.
        self.skipped: dict[str, list[str]] = {}  # Paths, by reason.
        self.problems: list[str] = []
        self.notes: dict[str, None] = {}

    def count(self, drawers: Iterable[Drawer]) -> None:
        for drawer in drawers:
            self.added[drawer.kind] += 1
            self.wings[drawer.wing] += 1

    def skip(self, path: str, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(path)

    def skip_unreadable(self, error: OSError) -> None:
        self.skip(error.filename, (error.strerror or "cannot be read").lower())

    def problem(self, path: str, place: str, reason: str) -> None:
        self.problems.append(f"{path}, {place}: {reason}" if place else f"{path}: {reason}")

    def note(self, text: str) -> None:
        self.notes[text] = None


def signature_of(status: os.stat_result) -> str:
    """Tells without reading a file that it has not changed. The change time catches edits that keep the mtime."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def transcript_signature(path: str, status: os.stat_result) -> str:
    """A database's latest writes are in the log beside it. Reading can create an empty log, or change its ctime."""
    if not path.endswith(".jsonl") and os.path.exists(log := f"{path}-wal") and (written := os.stat(log)).st_size:
        return f"{signature_of(status)}:{written.st_size}:{written.st_mtime_ns}"
    return signature_of(status)
