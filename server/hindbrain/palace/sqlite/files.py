"""A palace on disk: the database, and the log and shared memory that SQLite keeps beside it while it is open."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from hindbrain.base.errors import StorageError
from hindbrain.base.settings import make_private_folder
from hindbrain.palace.sqlite import failures


class Identity(NamedTuple):
    """Inode numbers, or 0 for a file that is gone. They stay the same for as long as a connection is open."""

    database: int
    log: int


def identity(path: str) -> Identity:
    """A database that was emptied counts as gone."""
    database, log = _status(path), _status(path + "-wal")
    return Identity(database.st_ino if database and database.st_size else 0, log.st_ino if log else 0)


def size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def private(path: str, flags: int) -> int:
    """An opener for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def create_if_missing(path: str) -> None:
    if os.path.isdir(path):
        raise StorageError(f"{path} is a folder, but a palace is a file. Name one, such as {path}{os.sep}palace.db.")
    # SQLite takes a file of one byte for an empty database, and would write over it.
    if size(path) == 1:
        raise failures.unrecognisable(path)
    if size(path):
        return
    make_private_folder(os.path.dirname(path))
    try:
        with folder_locked(path):
            # A server may still hold the log of a palace that was removed, and a lock on one that was emptied.
            if os.path.exists(path + "-shm") and not size(path):
                remove(path)
            # SQLite gives its side files the mode of this one.
            with suppress(FileExistsError):
                os.close(private(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY))
    except OSError as error:
        raise StorageError(f"Cannot create {path}: {error.strerror}. Make its folder writable.") from error


@contextmanager
def folder_locked(path: str) -> Iterator[None]:
    """Keeps one process from removing the log that another has just begun. Windows removes no open file."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def remove_log(path: str) -> None:
    for suffix in ("-shm", "-wal", "-journal"):
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)


def remove(path: str) -> None:
    remove_log(path)
    with suppress(FileNotFoundError):
        os.unlink(path)


def note_lost_log(path: str) -> None:
    """SQLite makes the log before its shared memory and removes it after, so the second alone means a loss."""
    with suppress(OSError):
        shared = os.stat(path + "-shm")
        if not os.path.exists(path + "-wal") and os.stat(path + "-shm") == shared:
            os.close(private(path + ".lost-wal", os.O_CREAT | os.O_WRONLY))


def lost_log_warnings(location: str) -> list[str]:
    path = os.path.realpath(location)
    if not os.path.exists(path + ".lost-wal"):
        return []
    return [
        f"{path}-wal was removed, and the latest writes may have gone with it."
        f" Run `hindbrain mine` to read transcripts again, then delete {path}.lost-wal."
    ]
