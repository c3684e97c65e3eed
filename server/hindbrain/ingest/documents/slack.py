"""Slack's export: `users.json`, and for each channel a folder with a list of messages for each day."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import IO, Any

from hindbrain.ingest.documents.json_items import read_items
from hindbrain.ingest.documents.web_chats import unknown
from hindbrain.ingest.events import Event, LeftOut, Message, Origin, Problem
from hindbrain.ingest.transcripts.base import Malformed, detail
from hindbrain.ingest.transcripts.injected import MEDIA
from hindbrain.ingest.transcripts.records import Record
from hindbrain.palace import times

USER_FILES = ("users.json", "org_users.json")

_NOTICES = "joins and other channel notices"
_NOTICE = re.compile(
    r"(channel|group|sh_room|app_conversation)_\w+|bot_(add|remove|enable|disable)|(un)?pinned_item"
    r"|tombstone|message_(deleted|changed|replied)|huddle_thread|reminder_add|joiner_notification\w*"
)
_TIMESTAMP = re.compile(r"\d{1,11}(\.\d+)?")
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_PARTS_WITH_TEXT = ("pretext", "title", "value", "text", "fields", "elements", "blocks")


def read(file: IO[bytes], path: str) -> Iterator[Event]:
    folder = os.path.dirname(path)
    names: dict[str, str] = {}
    for name in USER_FILES:
        users = os.path.join(os.path.dirname(folder), name)
        with suppress(OSError):
            if os.path.isfile(users):
                found, problems = _names_in(users, os.stat(users).st_mtime_ns)
                names = names or found
                yield from problems
    yield from read_day(file, os.path.basename(folder), names)


@lru_cache(maxsize=len(USER_FILES))
def _names_in(path: str, modified: int) -> tuple[dict[str, str], Iterator[Event]]:
    """Read once for all the days of an export. The problems are an iterator, so that they are told once too."""
    names: dict[str, str] = {}
    with open(path, "rb") as file:
        return names, iter(list(read_users(file, os.path.basename(path), names)))


def read_users(file: IO[bytes], source: str, names: dict[str, str]) -> Iterator[Event]:
    """Fills `names`, by user id. A fault in the list costs only names, so it is a plain `Problem`."""

    def note(user: Record) -> Iterator[Event]:
        if name := _name(user.get("profile")) or _name(user):
            names[detail(user, "id")] = name
        return iter(())

    for event in read_items(file, "user", note):
        yield Problem(f"{source}, {event.place}", event.reason) if isinstance(event, Problem) else event


def read_day(file: IO[bytes], channel: str, names: Mapping[str, str]) -> Iterator[Event]:
    return read_items(file, "message", partial(_message, channel, names))


def _message(channel: str, names: Mapping[str, str], record: Record) -> Iterator[Event]:
    if _NOTICE.fullmatch(detail(record, "subtype")):
        yield LeftOut(_NOTICES)
        return
    key = str(record.get("ts"))
    if not _TIMESTAMP.fullmatch(key):
        raise Malformed("the field 'ts' is not a time")
    # The message that starts a thread stays in the channel, so that it keeps its id when it gets its first reply.
    thread = detail(record, "thread_ts")
    origin = Origin("slack", f"{channel}/{thread}" if thread not in ("", key) else channel)
    text = detail(record, "text") or _text_in(record.get("blocks"))
    # Under a person's message attachments are previews of links; under a bot's they are what it says.
    if not text or record.get("bot_id"):
        text = "\n".join(filter(None, [text, _text_in(record.get("attachments"))]))
    if text.strip():
        yield Message(origin, key, _speaker(record, names), _readable(text, names), times.stamp_of(float(key)))
    elif not record.keys() & {"text", "files", "file"}:
        yield from unknown("a message", record.get("subtype") or record.get("type"))
    yield from (LeftOut(MEDIA) for _ in record.get("files") or ())


def _speaker(record: Record, names: Mapping[str, str]) -> str:
    user = detail(record, "user")
    known = detail(record, "username") or names.get(user) or _name(record.get("user_profile"))
    return known or _name(record.get("bot_profile")) or user or detail(record, "bot_id") or "unknown"


def _name(profile: Any) -> str:
    return detail(profile, "real_name") or detail(profile, "display_name") or detail(profile, "name")


def _text_in(value: Any) -> str:
    """The text of blocks or attachments."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text_in, value)))
    if isinstance(value, dict):
        return _text_in([value.get(name) for name in _PARTS_WITH_TEXT]) or detail(value, "fallback")
    return value if isinstance(value, str) else ""


def _readable(text: str, names: Mapping[str, str]) -> str:
    def spelled(found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        if target[0] in "@#":
            return target[0] + (names.get(target[1:]) or label or target[1:])
        if target[0] == "!":
            return label or f"@{target[1:]}"
        if not label:
            return target
        return label if target.endswith(label) else f"{label} ({target})"

    return _MARKUP.sub(spelled, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
