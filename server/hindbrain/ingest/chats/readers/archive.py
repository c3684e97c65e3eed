"""A downloaded zip of ChatGPT, Claude.ai or Slack, read member by member without unpacking it to disk."""

import os
import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.fields import placed
from hindbrain.ingest.chats.readers import chatgpt, claude_ai, slack
from hindbrain.ingest.events import Event, LeftOut, Problem, Unfinished, Unreadable

MOST_UNPACKED_BYTES = 20 * 1000**3
HIGHEST_RATIO = 200
_SMALL_BYTES = 10 * 1000**2  # Up to here any ratio is harmless.
_ENCRYPTED = 1
_UTF8_NAME = 0x800
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
_WEB_READERS = (chatgpt, claude_ai)
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


def recognises(file: ChatFile) -> bool:
    """Raises `Unreadable` for a zip that holds no export, since no other reader could say why it is skipped."""
    if not (file.path.lower().endswith(".zip") or file.json_head.startswith("PK\x03\x04")):
        return False
    try:
        with ZipFile(file.stream) as archive:
            if _chats(archive):
                return True
    except _DAMAGE:
        raise Unreadable("not a whole zip, as its table of contents is missing or damaged; download it again") from None
    raise Unreadable("a zip with no conversations.json and no Slack channels; if it holds zips, unpack it first")


def read(file: ChatFile) -> Iterator[Event]:
    with ZipFile(file.stream) as archive:
        members = _chats(archive)
        if any(slack.DAY_FILE.fullmatch(_base(member)) for member in members):
            members = [*filter(_is_slack_list, archive.infolist()), *members]
        _check_limits(members, os.fstat(file.stream.fileno()).st_size)
        workspace = slack.Workspace()
        for member in members:
            yield from _member(archive, member, workspace)
        others = sum(not member.is_dir() for member in archive.infolist()) - len(members)
        yield from (LeftOut("other files in zips") for _ in range(others))


def is_unpacked_export(folder: str) -> bool:
    """Such a folder is known by its files' names, since images may far outnumber the conversations."""
    try:
        for name in filter(_CONVERSATIONS.fullmatch, os.listdir(folder)):
            if os.path.isfile(path := os.path.join(folder, name)):
                with open(path, "rb") as stream:
                    return any(reader.recognises(ChatFile(stream, path)) for reader in _WEB_READERS)
    except OSError:
        return False
    return all(os.path.isfile(os.path.join(folder, name)) for name in ("users.json", "channels.json"))


def _path(member: ZipInfo) -> str:
    """Slack writes names in UTF-8 without the flag that says so, and `zipfile` then takes them for CP437."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _base(member: ZipInfo) -> str:
    return posixpath.basename(_path(member))


def _is_slack_list(member: ZipInfo) -> bool:
    return _base(member) in slack.LIST_FILES


def _chats(archive: ZipFile) -> list[ZipInfo]:
    patterns = [_CONVERSATIONS]
    if any(_is_slack_list(member) for member in archive.infolist()):
        patterns.append(slack.DAY_FILE)
    found = [member for member in archive.infolist() if any(name.fullmatch(_base(member)) for name in patterns)]
    return sorted(found, key=lambda member: member.filename)


def _check_limits(members: list[ZipInfo], archive_bytes: int) -> None:
    """The sizes in the headers can be trusted: `zipfile` stops at the stated size, and the checksum then fails.

    That holds for deflate only. Other methods unpack a whole block first, however large.
    """
    if any(
        member.flag_bits & _ENCRYPTED or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members
    ):
        raise Unreadable("a zip with a password or an unusual compression; unpack it and mine the folder")
    unpacked = sum(member.file_size for member in members)
    packed = min(archive_bytes, sum(member.compress_size for member in members))
    if unpacked > min(MOST_UNPACKED_BYTES, max(_SMALL_BYTES, HIGHEST_RATIO * packed)):
        raise Unreadable(
            f"a zip that unpacks to more than {MOST_UNPACKED_BYTES // 1000**3} GB or {HIGHEST_RATIO} times its size;"
            " if you trust it, unpack it and mine the folder"
        )


def _member(archive: ZipFile, member: ZipInfo, workspace: slack.Workspace) -> Iterator[Event]:
    folder = posixpath.basename(posixpath.dirname(_path(member)))
    place = "".join(filter(str.isprintable, posixpath.join(folder, _base(member))))
    try:
        with archive.open(member) as stream:
            file = ChatFile(stream, _base(member))
            if _is_slack_list(member):
                yield from workspace.read_list(stream, file.path)
            elif slack.DAY_FILE.fullmatch(file.path):
                yield from placed(workspace.read_day(stream, folder), place)
            elif reader := next((reader for reader in _WEB_READERS if reader.recognises(file)), None):
                yield from placed(reader.read(file), place)
            elif member.file_size > len("[]\r\n"):
                yield Problem(place, "not an export of ChatGPT or Claude.ai")
    except _DAMAGE:
        yield Unfinished(place, "the zip is damaged here; download it again")
