"""The export format: JSON Lines, of which the first is a header and the last counts the rest."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, cast, get_args, get_origin

from hindbrain.base import times
from hindbrain.ingest.chats.fields import Record
from hindbrain.ingest.chats.json_lines import CR_ONLY, scan
from hindbrain.ingest.events import Problem, Unreadable
from hindbrain.palace import forgotten_text
from hindbrain.palace.records import (
    KINDS,
    TITLE_RANKS,
    Conversation,
    Details,
    Drawer,
    Fact,
    Stored,
    Tombstone,
    TombstoneKind,
    Tunnel,
    Wing,
)

FORMAT = "hindbrain-export"
VERSION = 2

_TYPES: dict[str, Any] = {
    "wing": Wing,
    "tombstone": Tombstone,
    "drawer": Drawer,
    "conversation": Conversation,
    "fact": Fact,
    "tunnel": Tunnel,
}
_NAMES = {kind: name for name, kind in _TYPES.items()}
_JSON_TYPES = {
    "position": int,
    "title_rank": int,
    "details": dict,
    "keys": list,
    "former_names": list,
    "pull_requests": list,
    "is_automatic": bool,
}
_DETAIL_TYPES: dict[str, Any] = {name: get_origin(kind) or kind for name, kind in Details.__annotations__.items()}
_TEXT_DETAILS = {name for name, kind in _DETAIL_TYPES.items() if kind not in (int, list)}
_TIMES = ("said_at", "changed_at", "forgotten_at", "created_at", "valid_from", "valid_to", "titled_at")
_AS_STORED = re.compile(r"(\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d{6})?Z)?)?")
_LONGEST_ID = 200


def export_lines(records: Iterable[Stored], version: int = VERSION) -> Iterator[bytes]:
    yield _line({"type": "header", "format": FORMAT, "version": version})
    count = 0
    for count, record in enumerate(records, 1):  # noqa: B007
        fields = {name: value for name, value in record._asdict().items() if value or not _is_optional(record, name)}
        yield _line({"type": _NAMES[type(record)], **fields})
    yield _line({"type": "end", "records": count})


def read_export(file: BinaryIO) -> Iterator[Stored | Problem]:
    """Iterating raises `Unreadable` before the first record if this is no export that this release knows."""
    line, count, has_header, has_end = 0, 0, False, False
    for line, _, record, problem in scan(file):
        if record is None and not problem:
            continue
        if problem == CR_ONLY and not has_header:
            raise Unreadable(problem)
        kind = record.get("type") if record else None
        if kind == "header" or not has_header:
            _check_header(record or {})
            count, has_header, has_end = 0, True, False
        elif record and kind == "end":
            has_end = True
            if record.get("records") != count:
                yield Problem(f"line {line}", f"{count:,} records came before this end, which counts another number")
        else:
            count += 1
            try:
                yield _parsed(record) if record else Problem(f"line {line}", problem)
            except ValueError as error:
                yield Problem(f"line {line}", str(error))
    if not has_header:
        raise Unreadable("empty, or not a Hindbrain export")
    if not has_end:
        yield Problem(f"line {line + 1}", "the export is cut short; import a whole copy to get the rest")


def _line(fields: Record) -> bytes:
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    # Some readers of lines also break at these.
    for mark in "\x85\u2028\u2029":
        text = text.replace(mark, f"\\u{ord(mark):04x}")
    return text.encode("utf-8", "replace") + b"\n"


def _is_optional(record: Stored, name: str) -> bool:
    return name in record._field_defaults and name != "position"


def _check_header(record: Record) -> None:
    if record.get("format") != FORMAT or type(record.get("version")) is not int:
        raise Unreadable("not a Hindbrain export (`hindbrain mine` reads transcripts and chat exports)")
    if record["version"] > VERSION:
        raise Unreadable(f"an export of version {record['version']}, from a newer Hindbrain; upgrade this one")


def _parsed(record: Record) -> Stored:
    """Unknown fields are passed over. No message quotes the record, whose text is not yet redacted."""
    kind = _TYPES.get(str(record.get("type")))
    if kind is None:
        raise ValueError("a record of an unknown type")
    fields = {name: record[name] for name in kind._fields if record.get(name) is not None}
    for name in kind._fields:
        if name not in fields and name not in kind._field_defaults:
            raise ValueError(f"the field '{name}' is missing")
        if name in fields and not _is_valid(name, fields[name]):
            raise ValueError(f"the field '{name}' has a wrong type or value")
    parsed: Stored = kind(**fields | {name: _in_utc(fields[name], name) for name in _TIMES if name in fields})
    if isinstance(parsed, Tombstone) and parsed.kind not in get_args(TombstoneKind):
        raise ValueError("a tombstone of an unknown kind")
    if isinstance(parsed, Tombstone) and parsed.kind == "text" and not re.fullmatch(forgotten_text.KEY, parsed.key):
        raise ValueError("a tombstone of a text whose key is damaged")
    if isinstance(parsed, Drawer):
        parsed = parsed._replace(details=_usable(parsed.details))
        _check_drawer(parsed)
        return parsed._replace(said_at=times.stamp_of(parsed.said_at) or "")
    return parsed


def _in_utc(time: str, name: str) -> str:
    """Stored times are compared as text, so one that was written another way must be spelled like them."""
    if _AS_STORED.fullmatch(time):
        return time
    normal, fraction = times.date_or_time(time, name), times.parse(time).microsecond
    return f"{normal[:-1]}.{fraction:06}Z" if fraction and name in ("changed_at", "forgotten_at") else normal


def _usable(details: Details) -> Details:
    """One that should be text and is not becomes its JSON, and a null is left out. Unknown ones stay as they are."""
    given = {key: item for key, item in details.items() if item is not None}
    as_text = {key: json.dumps(given[key]) for key in _TEXT_DETAILS & given.keys() if type(given[key]) is not str}
    return cast(Details, given | as_text)


def _check_drawer(drawer: Drawer) -> None:
    if drawer.kind not in KINDS:
        raise ValueError("a drawer of an unknown kind")
    if not drawer.text.strip():
        raise ValueError("a drawer without text")
    has_place = os.path.basename(drawer.source) and "path" in drawer.details and _is_range(drawer.details.get("lines"))
    if drawer.kind == "file" and not has_place:
        raise ValueError("part of a file without its source, path or lines")


def _is_valid(name: str, value: Any) -> bool:
    if not _is_exactly(value, _JSON_TYPES.get(name, str)):
        return False
    if name in ("id", "key"):
        return 0 < len(value) <= _LONGEST_ID and value.isprintable()
    if name in _TIMES:
        return not value or times.stamp_of(value) is not None
    if name == "title_rank":
        return value in TITLE_RANKS
    if name == "details":
        others = (key for key in _DETAIL_TYPES.keys() - _TEXT_DETAILS if value.get(key) is not None)
        return all(_is_exactly(value[key], _DETAIL_TYPES[key]) for key in others)
    return name != "position" or bool(-1 <= value < 2**31)


def _is_exactly(value: object, kind: type) -> bool:
    """A list is one of strings."""
    return type(value) is kind and not (isinstance(value, list) and any(type(item) is not str for item in value))


def _is_range(lines: object) -> bool:
    first, _, last = str(lines).partition("-")
    return (first + last).isascii() and first.isdigit() and last.isdigit()
