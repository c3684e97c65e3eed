"""Replaces what cannot be stored as UTF-8."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from hindbrain.ingest.events import Event, Message, Problem, ToolCall, ToolResult

_WITH_TEXT = (Message, ToolCall, ToolResult)


def with_whole_characters(events: Iterable[Event], place: str) -> Iterator[Event]:
    for event in events:
        if isinstance(event, _WITH_TEXT) and _has_half_character(event):
            yield Problem(place, "half of a character, such as an emoji, was replaced")
            yield _mended(event)
        else:
            yield event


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
