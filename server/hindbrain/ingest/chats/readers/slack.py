"""Slack's export: `users.json`, and for each channel a folder with a list of messages for each day."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import IO, Any

from hindbrain.base import times
from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.fields import Malformed, Record, detail, unknown
from hindbrain.ingest.chats.injected import MEDIA
from hindbrain.ingest.chats.json_items import read_items
from hindbrain.ingest.chats.readers.slack_text import files_of, message_text
from hindbrain.ingest.events import Event, LeftOut, Message, Origin, Problem
from hindbrain.palace.records import Name

_USER_FILES = ("users.json", "org_users.json")
DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
LIST_FILES = (*_USER_FILES, "channels.json", "groups.json", "mpims.json")

_NOTICES = "joins and other channel notices"
_NOTICE = re.compile(
    r"(channel|group|sh_room|app_conversation)_\w+|bot_(add|remove|enable|disable)|(un)?pinned_item"
    r"|tombstone|message_(deleted|changed|replied)|huddle_thread|reminder_add|joiner_notification\w*"
)
_TIMESTAMP = re.compile(r"\d{1,11}(\.\d+)?")


class Workspace:
    """What an export's lists say about its people and channels."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # By user id.
        self.channel_ids: dict[str, str] = {}  # By name.

    def read_list(self, file: IO[bytes], source: str) -> Iterator[Event]:
        """A damaged list loses no message, so its fault is a plain `Problem` and never `Unfinished`."""
        noun, note = ("user", self._user) if source in _USER_FILES else ("channel", self._channel)
        for event in read_items(file, noun, note):
            yield Problem(f"{source}, {event.place}", event.reason) if isinstance(event, Problem) else event

    def read_day(self, file: IO[bytes], folder: str) -> Iterator[Event]:
        folder = unicodedata.normalize("NFC", folder)  # macOS takes accents apart in the names of files.
        # The id is preferred, since a channel's name can change and can be the same in two workspaces.
        channel = Origin("slack", self.channel_ids.get(folder) or folder, room=folder)
        return read_items(file, "message", partial(_message, channel, self.names))

    def _user(self, user: Record) -> Iterable[Event]:
        if name := _name(user.get("profile")) or _name(user):
            self.names.setdefault(detail(user, "id"), name)
        return ()

    def _channel(self, channel: Record) -> Iterable[Event]:
        self.channel_ids[detail(channel, "name")] = detail(channel, "id")
        return ()


def recognises(file: ChatFile) -> bool:
    return bool(DAY_FILE.fullmatch(os.path.basename(file.path))) and file.is_json_with(r'"ts"\s*:\s*"\d+\.\d+"')


def read(file: ChatFile) -> Iterator[Event]:
    top, folder = os.path.split(os.path.dirname(file.path))
    lists = filter(os.path.isfile, (os.path.join(top, name) for name in LIST_FILES))
    workspace, problems = _workspace_of(tuple((each, os.stat(each).st_mtime_ns) for each in lists))
    yield from problems
    yield from workspace.read_day(file.stream, folder)


@lru_cache(maxsize=1)
def _workspace_of(lists: tuple[tuple[str, int], ...]) -> tuple[Workspace, Iterator[Event]]:
    """Read once for all the days of an export. The problems are an iterator, so only one day reports them."""
    workspace = Workspace()
    problems: list[Event] = []
    for path, _ in lists:
        with suppress(OSError), open(path, "rb") as file:
            problems += workspace.read_list(file, os.path.basename(path))
    return workspace, iter(problems)


def _message(channel: Origin, names: Mapping[str, str], record: Record) -> Iterator[Event]:
    if _NOTICE.fullmatch(detail(record, "subtype")):
        yield LeftOut(_NOTICES)
        return
    key = str(record.get("ts"))
    if not _TIMESTAMP.fullmatch(key):
        raise Malformed("the field 'ts' is not a time")
    # The message that starts a thread stays in the channel, so that it keeps its id when it gets its first reply.
    thread = detail(record, "thread_ts")
    origin = channel if thread in ("", key) else channel._replace(conversation=f"{channel.conversation}/{thread}")
    if text := message_text(record, names):
        yield Message(origin, key, Name(_speaker(record, names)), text, times.stamp_of(float(key)))
    elif not record.keys() & {"text", "files", "file"}:
        yield from unknown("a message", record.get("subtype") or record.get("type"))
    yield from (LeftOut(MEDIA) for _ in files_of(record))


def _speaker(record: Record, names: Mapping[str, str]) -> str:
    user = detail(record, "user") or detail(record, "comment", "user")
    known = detail(record, "username") or names.get(user) or _name(record.get("user_profile"))
    return known or _name(record.get("bot_profile")) or user or detail(record, "bot_id") or "unknown"


def _name(profile: Any) -> str:
    return detail(profile, "real_name") or detail(profile, "display_name") or detail(profile, "name")
