"""A bookmark's `resume` text: where a read stopped, and a fingerprint of the file up to there."""

import hashlib
import json
import os
from typing import IO, NamedTuple

from hindbrain.ingest.chats.fields import Record
from hindbrain.ingest.chats.json_lines import FilePosition

_VERSION = 1
_MARKS = "marks "
_WINDOWS = 8
_WINDOW_BYTES = 2048


class ResumePoint(NamedTuple):
    """Reading starts again at `start` with the reader's `state`. Events before the offset `done` are not repeated.

    `start` lags behind `done` while a reader holds message text, which may not be saved in a bookmark.
    """

    reader: str
    start: FilePosition
    state: Record
    done: int

    def advanced(self, end: FilePosition, state: Record | None) -> "ResumePoint":
        return self._replace(done=end.offset) if state is None else ResumePoint(self.reader, end, state, end.offset)


def save(point: ResumePoint, file: IO[bytes]) -> str:
    return json.dumps([_VERSION, _fingerprint(file, point.done), *point], separators=(",", ":"))


def load(resume: str | None, file: IO[bytes]) -> ResumePoint | None:
    """None if `resume` is empty, is damaged or does not fit this file."""
    try:
        version, fingerprint, reader, start, state, done = json.loads(resume or "")
        if version == _VERSION and done <= os.fstat(file.fileno()).st_size and fingerprint == _fingerprint(file, done):
            return ResumePoint(reader, FilePosition(*start), dict(state), done)
    except (ValueError, TypeError):
        pass
    return None


def bytes_done(resume: str) -> int:
    """Without checking that it fits the file."""
    done = resume.rpartition(",")[2].removesuffix("]")
    return int(done) if done.isdecimal() else 0


def save_marks(marks: set[str]) -> str:
    """A database has no offsets. Its resume text lists what has been read instead."""
    return _MARKS + " ".join(sorted(marks))


def load_marks(resume: str | None) -> set[str]:
    return set(resume.split()[1:]) if resume and are_marks(resume) else set()


def are_marks(resume: str) -> bool:
    return resume.startswith(_MARKS)


def _fingerprint(file: IO[bytes], length: int) -> str:
    digest = hashlib.blake2b(digest_size=12)
    size = min(_WINDOW_BYTES, length)
    place = file.tell()
    for window in range(_WINDOWS):
        file.seek((length - size) * window // (_WINDOWS - 1))
        digest.update(file.read(size))
    file.seek(place)
    return digest.hexdigest()
