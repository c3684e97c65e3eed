"""Merges an export, or a MemPalace palace, into the palace."""

import os
from collections.abc import Callable, Iterable, Iterator

from hindbrain.ingest.events import Problem, Unreadable
from hindbrain.ingest.export_format import read_export
from hindbrain.ingest.mempalace.reading import is_mempalace, read_mempalace
from hindbrain.ingest.merging import Merger
from hindbrain.operations.forgetting import scrub_note
from hindbrain.operations.indexing import Progress, embed_all, no_progress
from hindbrain.operations.session import Reply, Session, without_empty
from hindbrain.palace.errors import HindbrainError
from hindbrain.palace.records import Stored
from hindbrain.palace.settings import absolute


def import_path(session: Session, path: str, embed: bool = True, progress: Progress = no_progress) -> Reply:
    if not path.strip() or not os.path.exists(path := absolute(path)):
        raise HindbrainError(f"{path!r} does not exist. Name an export, or a MemPalace palace.")
    try:
        if is_mempalace(path):
            reply = merge_records(session, read_mempalace(path), path)
        elif not os.path.isfile(path):
            raise Unreadable("neither an export file nor a MemPalace palace")
        else:
            with open(path, "rb") as file:
                size = os.fstat(file.fileno()).st_size
                reply = merge_records(session, read_export(file), path, lambda: progress("Reading", file.tell(), size))
    except Unreadable as reason:
        raise HindbrainError(f"Cannot import {path}: {reason}.") from None
    note = embed_all(session.palace, progress, download=True)[1] if embed else ""
    return reply | without_empty({"note": f"{reply.get('note', '')} {note}".strip()})


def merge_records(
    session: Session, items: Iterable[Stored | Problem], source: str, after_batch: Callable[[], None] = lambda: None
) -> Reply:
    """`success` is false if any place could not be read; everything else is merged all the same."""
    problems = []

    def records() -> Iterator[Stored]:
        for item in items:
            if isinstance(item, Problem):
                problems.append(f"{source}{f', {item.place}' if item.place else ''}: {item.reason}")
            else:
                yield item

    merger = Merger(session.store, session.writer, follows_files=not session.member)
    for _ in merger.merge(records()):
        after_batch()
    return {
        "success": not problems,
        **{f"{noun}s": merger.added[noun] for noun in ("drawer", "fact", "tunnel")},
        "updated": merger.updated,
        "forgotten": merger.forgotten,
        "passed_over": merger.passed_over,
        **without_empty({"problems": problems, "note": scrub_note(session)}),
    }
