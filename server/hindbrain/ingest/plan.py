"""Works out which files a `mine` reads, and as what, before it reads any."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from hindbrain.base.settings import is_inside
from hindbrain.ingest.chats import history
from hindbrain.ingest.chats.driver import is_transcript
from hindbrain.ingest.tally import Tally
from hindbrain.palace.records import Bookmark
from hindbrain.palace.store import Store

MODES = ("convos", "projects", "git")
_NOT_ENTERED = (".git", "node_modules", "__pycache__", ".venv")
_PROJECT_MARKS = (".git", "pyproject.toml", "package.json", "Cargo.toml", "go.mod", "pom.xml", "Makefile")
_MOST_PROBED = 200


class Job(NamedTuple):
    mode: str
    folder: str
    files: list[str]
    gone: list[Bookmark]  # Project files that were mined from here before, and are not to be found or read now.


def plan_history(tally: Tally) -> list[Job]:
    for folder, reason in history.unread_folders():
        tally.skip(folder, reason)
    folders = history.history_folders()
    return [Job("convos", folder, history.transcript_files(folder, tally.skip_unreadable), []) for folder in folders]


def unreadable_history(store: Store | None) -> dict[str, list[str]]:
    """By reason, the paths that a bare `mine` would skip for their format or permissions."""
    tally = Tally()
    for path in (path for job in plan_history(tally) for path in job.files):
        if not (store and store.ledger.bookmark(path)) and not is_transcript(path):
            with suppress(OSError):  # The host has just removed it.
                if os.path.getsize(path) > len("[]\r\n"):
                    tally.skip(path, "damaged, closed to you, or of an unknown format")
    return tally.skipped


def plan_path(store: Store, path: str, mode: str, tally: Tally) -> Job:
    """`path` is a real path that exists."""
    is_folder = os.path.isdir(path)
    folder = path if is_folder else os.path.dirname(path)
    if mode == "git":
        from hindbrain.ingest.commits.git_log import Repository

        Repository(folder).check()
        return Job("git", folder, [folder], [])
    if (mode or _guess_mode(store, path)) == "convos":
        return Job("convos", folder, list(_files_below(path, tally)) if is_folder else [path], [])
    files, gone = project_files_and_gone(store, path, tally)
    return Job("projects", folder, files, gone)


def project_files_and_gone(store: Store, path: str, tally: Tally) -> tuple[list[str], list[Bookmark]]:
    from hindbrain.ingest.files.contents import UNREADABLE
    from hindbrain.ingest.files.project_files import walk

    files, unreadable = [], []
    for found in walk(path):
        if isinstance(found, str):
            files.append(found)
            continue
        tally.skip(found.path, found.reason)
        # An ignored folder that is a repository of its own was mined in its own right.
        if found.reason == UNREADABLE or os.path.exists(os.path.join(found.path, ".git")):
            unreadable.append(found.path)
    present = {os.fsencode(file).decode(errors="replace") for file in files}
    gone = [
        bookmark
        for bookmark in store.ledger.bookmarks_under(path)
        if bookmark.kind == "file"
        and bookmark.path not in present
        and not any(is_inside(bookmark.path, kept) for kept in unreadable)
    ]
    return files, gone


def _guess_mode(store: Store, path: str) -> str:
    from hindbrain.ingest.chats.readers.archive import is_unpacked_export

    def holds_conversation(file: str) -> bool:
        bookmark = store.ledger.bookmark(file)
        return bookmark.kind == "transcript" if bookmark else is_transcript(file)

    if not os.path.isdir(path):
        # An unknown JSON Lines file or zip is far likelier a transcript that needs a warning than prose.
        return "convos" if path.endswith((".jsonl", ".jsonl.zst", ".zip")) or holds_conversation(path) else "projects"
    folders = [folder for folder, kept in history.history_folders().items() if not kept.is_flat]
    if any(is_inside(path, folder) or path == os.path.dirname(folder) for folder in folders):
        return "convos"
    if any(os.path.exists(os.path.join(path, mark)) for mark in _PROJECT_MARKS):
        return "projects"
    if is_unpacked_export(path):
        return "convos"
    sample = [file for file, _ in zip(_files_below(path, Tally()), range(_MOST_PROBED), strict=False)]
    likely = sum(file.endswith(".jsonl") or holds_conversation(file) for file in sample)
    return "convos" if likely and likely >= len(sample) / 5 else "projects"


def _files_below(folder: str, tally: Tally) -> Iterator[str]:
    for parent, children, names in os.walk(folder, onerror=tally.skip_unreadable):
        for child in children:
            if child in _NOT_ENTERED or os.path.islink(os.path.join(parent, child)):
                tally.skip(os.path.join(parent, child), "a linked, dependency or git folder")
        children[:] = sorted(child for child in children if child not in _NOT_ENTERED)
        yield from (os.path.join(parent, name) for name in sorted(names))
