"""Reads any chat file as a stream of events, from the top or from where the last read stopped."""

import os
from collections.abc import Iterable, Iterator
from typing import IO, Any

from hindbrain.base.charsets import whole_characters
from hindbrain.ingest.chats import registry, resume_points
from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.fields import guarded
from hindbrain.ingest.chats.json_lines import TOP, Scanned, scan
from hindbrain.ingest.chats.reader import BaseReader
from hindbrain.ingest.chats.resume_points import ResumePoint
from hindbrain.ingest.events import Checkpoint, Content, Event, Problem, StartOver, Unfinished, Unreadable

CHECKPOINT_BYTES = 1024 * 1024
_SQLITE_HEADER = b"SQLite format 3\0"
_BUFFER_BYTES = 64 * 1024
_EVENTS_BETWEEN_SIZE_CHECKS = 100


def is_transcript(path: str) -> bool:
    try:
        if _is_database(path):
            from hindbrain.ingest.chats import databases

            with databases.opened(path) as database:
                return bool(database.reader())
        with _open(path) as stream:
            return bool(registry.detect(ChatFile(stream, path)))
    except (Unreadable, OSError):
        return False


def read_transcript(path: str, resume: str | None = None, step: int = CHECKPOINT_BYTES) -> Iterator[Event]:
    """Yield the file's events, and last a `Checkpoint`. Iterating raises `Unreadable` or `OSError` if it cannot.

    JSON Lines also get a checkpoint for about every `step` bytes.
    """
    if _is_database(path):
        from hindbrain.ingest.chats import databases  # A hook has no need of it.

        yield from _with_whole_characters(databases.read(path, os.path.getsize(path), resume), "")
        return
    with _open(path) as stream:
        file, size = ChatFile(stream, os.path.abspath(path)), os.fstat(stream.fileno()).st_size
        point = resume_points.load(resume, stream)
        if point and point.done and point.reader in registry.LINE_READERS:
            try:
                yield from _read_lines(file, size, point, step)
            except StartOver:
                yield from _read_lines(file, size, ResumePoint(point.reader, TOP, {}, 0), step)
        elif (name := registry.detect(file)) in registry.FILE_READERS:
            stream.seek(0)
            yield from _read_whole(file, size, registry.load(name).read(file))
        else:
            yield from _read_lines(file, size, ResumePoint(name, TOP, {}, 0), step)


def _is_database(path: str) -> bool:
    with _open(path) as stream:
        return stream.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def _open(path: str) -> IO[bytes]:
    if os.path.exists(path) and not os.path.isfile(path):
        raise Unreadable("not a regular file")  # Opening a pipe would wait for ever.
    return open(path, "rb", buffering=_BUFFER_BYTES)


def _read_whole(file: ChatFile, size: int, events: Iterator[Event]) -> Iterator[Event]:
    """These checkpoints only show progress. One at the last byte marks the file as done, so a cut file gets none."""
    reported, has_text, is_whole = 0, False, True
    for number, event in enumerate(_with_whole_characters(guarded(events), ""), 1):
        if isinstance(event, Unfinished):
            if not has_text:
                raise Unreadable(f"{event.place}: {event.reason}")
            is_whole = False
        has_text = has_text or isinstance(event, Content)
        yield event
        if number % _EVENTS_BETWEEN_SIZE_CHECKS == 0 and reported + CHECKPOINT_BYTES <= file.stream.tell() < size:
            reported = file.stream.tell()
            yield Checkpoint("", reported)
    yield Checkpoint("", size if is_whole else size - 1)


def _read_lines(file: ChatFile, size: int, point: ResumePoint, least_step: int) -> Iterator[Event]:
    if point.done < size:
        reader: BaseReader = registry.load(point.reader).Reader(file.path, point.state)
        end, step = point.start, least_step
        for scanned in scan(file.stream, point.start):
            # A record that was read before its newline arrived starts before `done` and now ends after it.
            is_new = (end.offset >= point.done) if scanned.record else (scanned.end.offset > point.done)
            end = scanned.end
            events = _events(reader, scanned)
            if is_new:
                yield from events
            if end.offset >= point.done + step:
                point = point.advanced(end, reader.state())
                resume = resume_points.save(point, file.stream)
                # Some states grow with the file. Saving a larger one less often keeps the total time linear.
                step = max(least_step, 4 * len(resume))
                yield Checkpoint(resume, point.done)
        yield from reader.beside()
        point = point.advanced(end, reader.state())
    yield Checkpoint(resume_points.save(point, file.stream), point.done)


def _events(reader: BaseReader, scanned: Scanned) -> list[Event]:
    place = f"line {scanned.line}"
    events: list[Event] = [Problem(place, scanned.problem)] if scanned.problem else []
    if scanned.record is not None:
        events += _with_whole_characters(guarded(reader.read(scanned.record), place), place)
    return events


def _with_whole_characters(events: Iterable[Event], place: str) -> Iterator[Event]:
    for event in events:
        if isinstance(event, Content) and _has_half_character(event):
            yield Problem(place, "half of a character, such as an emoji, was replaced")
            yield _mended(event)
        else:
            yield event


def _has_half_character(event: Content) -> bool:
    try:
        "".join([part for part in event.origin + event if isinstance(part, str)]).encode()
    except UnicodeEncodeError:
        return True
    return False


def _mended(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*map(_mended, value))
    return whole_characters(value) if isinstance(value, str) else value
