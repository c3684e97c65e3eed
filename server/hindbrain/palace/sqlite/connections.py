"""Opening a SQLite file as a palace: creating it, refusing what is not ours, and migrating."""

import os
import sqlite3
import time
from contextlib import closing

from hindbrain.base.errors import StorageError
from hindbrain.palace.sqlite import backups, failures, files, migrations

# A caller with no more patience than this is a hook, which is ended after a few seconds. A migration copies and checks
# about 100 MB a second, so the hook leaves a larger palace to a command or a server.
_HOOK_PATIENCE = 2.0
_LARGEST_FOR_A_HOOK = 150_000_000
TOKENS_IN_ORDER = "CREATE VIRTUAL TABLE IF NOT EXISTS temp.keywords_in_order USING fts5vocab (main, keywords, instance)"


def connect(path: str, patience: float) -> sqlite3.Connection:
    is_read_only = path != ":memory:" and not os.access(os.path.dirname(path), os.W_OK)
    address = _read_only_address(path) if is_read_only else path
    connection = sqlite3.connect(
        address, timeout=patience, isolation_level=None, check_same_thread=False, uri=is_read_only
    )
    if address.endswith("&vfs=unix-none"):
        # In this mode, SQLite keeps the log's index in its own memory.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    if is_read_only and 0 < format_of(connection, path) < len(migrations.MIGRATIONS):
        connection = _migrated_in_memory(connection, path)
    # Removed text is overwritten, and no sort leaves a copy in a temporary file.
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA temp_store = MEMORY")
    # Each checkpoint flushes the disk twice, so let the log grow to 16 MB between them.
    connection.execute("PRAGMA wal_autocheckpoint = 4000")
    return connection


def _migrated_in_memory(palace: sqlite3.Connection, path: str) -> sqlite3.Connection:
    """A copy that refuses writes, as the disk would."""
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    with closing(palace):
        palace.backup(copy)
    _run_migrations(copy, format_of(copy, path))
    copy.execute(TOKENS_IN_ORDER)
    copy.execute("PRAGMA query_only = ON")
    return copy


def _read_only_address(path: str) -> str:
    """SQLite reads a palace through shared memory in a file beside it, which it cannot make on a read-only disk."""
    if not os.path.exists(path + "-wal"):
        return uri_of(path, "immutable=1")
    return uri_of(path, "mode=ro" if os.path.exists(path + "-shm") else "mode=ro&vfs=unix-none")


def uri_of(path: str, options: str) -> str:
    return "file:" + path.replace("%", "%25").replace("?", "%3f").replace("#", "%23") + "?" + options


def format_of(connection: sqlite3.Connection, path: str) -> int:
    """The format number, or an error for a file that this release must not touch."""
    application, version, tables = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if (tables or application or version) and application != migrations.APPLICATION_ID:
        raise failures.not_a_palace(path)
    if version > len(migrations.MIGRATIONS):
        raise StorageError(
            f"The palace at {path} has format {version}, from a newer Hindbrain; this one knows up to"
            f" {len(migrations.MIGRATIONS)}. It was left untouched. Upgrade Hindbrain."
        )
    return int(version)


def migrate(connection: sqlite3.Connection, path: str, patience: float) -> None:
    if format_of(connection, path) == len(migrations.MIGRATIONS):
        return
    if patience <= _HOOK_PATIENCE and files.size(path) > _LARGEST_FOR_A_HOOK:
        raise StorageError(
            f"{path} has an older format, and is too large for a hook to migrate. Run `hindbrain status`."
        )
    _use_write_ahead_log(connection, patience)
    connection.execute("BEGIN IMMEDIATE")
    try:
        # Another process may have done it while this one waited for the lock.
        found = format_of(connection, path)
        holds_data = 0 < found < len(migrations.MIGRATIONS)
        if holds_data:
            backups.copy_aside(path)
            before = backups.census(connection)
        _run_migrations(connection, found)
        if holds_data:
            backups.verify(connection, before, path)
        # Before the commit, since after it nothing would remove the copy that a kill leaves.
        backups.remove_backup(path)
        connection.commit()
    finally:
        connection.rollback()


def _run_migrations(connection: sqlite3.Connection, found: int) -> None:
    for script in migrations.MIGRATIONS[found:]:
        run_script(connection, script)
    connection.execute(f"PRAGMA application_id = {migrations.APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {len(migrations.MIGRATIONS)}")


def run_script(connection: sqlite3.Connection, script: str) -> None:
    """Unlike `executescript`, this stays inside the open transaction."""
    for statement in script.split(";"):
        connection.execute(statement)


def _use_write_ahead_log(connection: sqlite3.Connection, patience: float) -> None:
    # Switching the journal does not wait for other processes as ordinary statements do.
    deadline = time.monotonic() + patience
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
