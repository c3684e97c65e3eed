"""Reads any host's transcript as a stream of events, from the top or from where the last read stopped."""

import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from hindbrain.ingest.events import Checkpoint, Event, Message, Problem, ToolCall, ToolResult, Unreadable
from hindbrain.ingest.transcripts import formats, resuming
from hindbrain.ingest.transcripts.base import BaseReader, guarded
from hindbrain.ingest.transcripts.records import Position, Scanned, scan

_CHECKPOINT_BYTES = 1024 * 1024
_BUFFER_BYTES = 64 * 1024
_WITH_TEXT = (Message, ToolCall, ToolResult)


def is_transcript(path: str) -> bool:
    try:
        with _open(path) as file:
            formats.detect(file, path)
    except (Unreadable, OSError):
        return False
    return True


def read_transcript(path: str, resume: str | None = None) -> Iterator[Event]:
    """Yield the file's events, and last a `Checkpoint`. Iterating raises `Unreadable` if it is no transcript."""
    try:
        with _open(path) as file:
            bookmark = resuming.load(resume, file)
            if not (bookmark and bookmark.done and any(row.module == bookmark.module for row in formats.FORMATS)):
                bookmark = resuming.Bookmark(formats.detect(file, path).module, Position(0, 0), {}, 0)
            yield from _read(file, os.path.abspath(path), bookmark)
    except OSError as error:
        raise Unreadable((error.strerror or "cannot be read").lower()) from error


def _open(path: str) -> BinaryIO:
    if os.path.exists(path) and not os.path.isfile(path):
        raise Unreadable("not a regular file")  # Opening a pipe would wait for ever.
    return open(path, "rb", buffering=_BUFFER_BYTES)


def _read(file: BinaryIO, path: str, bookmark: resuming.Bookmark) -> Iterator[Event]:
    if bookmark.done < os.fstat(file.fileno()).st_size:
        module = __import__(f"{__package__}.{bookmark.module}", fromlist=["Reader"])
        reader: BaseReader = module.Reader(path, bookmark.state)
        end, step = bookmark.start, _CHECKPOINT_BYTES
        for scanned in scan(file, bookmark.start):
            # A record that was read before its newline arrived starts before `done` and now ends after it.
            is_new = (end.offset >= bookmark.done) if scanned.record else (scanned.end.offset > bookmark.done)
            end = scanned.end
            events = _events(reader, scanned)
            if is_new:
                yield from events
            if end.offset >= bookmark.done + step:
                bookmark = _advanced(bookmark, reader, end)
                resume = resuming.save(bookmark, file)
                # A state that grows with the file is saved ever less often, which keeps the whole linear.
                step = max(_CHECKPOINT_BYTES, 4 * len(resume))
                yield Checkpoint(resume, bookmark.done)
        bookmark = _advanced(bookmark, reader, end)
    yield Checkpoint(resuming.save(bookmark, file), bookmark.done)


def _advanced(bookmark: resuming.Bookmark, reader: BaseReader, end: Position) -> resuming.Bookmark:
    state = reader.state()
    if state is None:
        return bookmark._replace(done=end.offset)
    return resuming.Bookmark(bookmark.module, end, state, end.offset)


def _events(reader: BaseReader, scanned: Scanned) -> list[Event]:
    place = f"line {scanned.line}"
    events: list[Event] = [Problem(place, scanned.problem)] if scanned.problem else []
    if scanned.record is not None:
        for event in guarded(reader.read(scanned.record), place):
            if isinstance(event, _WITH_TEXT) and _has_half_character(event):
                events += [Problem(place, "half of a character, such as an emoji, was replaced"), _mended(event)]
            else:
                events.append(event)
    return events


def _has_half_character(event: Message | ToolCall | ToolResult) -> bool:
    try:
        "".join(filter(None, event.origin + event[1:])).encode()
    except UnicodeEncodeError:
        return True
    return False


def _mended(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*map(_mended, value))
    return value and re.sub("[\ud800-\udfff]", "\ufffd", value)
