"""Reads the value that follows a name or a flag, and tells what it looks like."""

import re
from functools import cache
from typing import NamedTuple

_QUOTED = rb"""(?:[bruN]|@)?(?:(\\{1,3}["'])([^\n]{0,4000}?)\1|("{3}|["'`])((?>\\.|(?!\3)[^\n\\])*+)\3)"""
_BARE = rb"""(?>[^\s"'`\\&;,<]|[&;,<](?![\w .-]{1,40}=|[\s&/"'\\]|\Z))++"""
_PLACEHOLDER = (
    rb"(?i)^(?:\$[a-z_]+\d?$|(?-i:\$[A-Z_][A-Z0-9_]*$)|\$[({]|\$env:|\$\d$|\\+\$|%[(svq]|%\w+%|\{[\w{}.%]|<|#\{|@\w+@$"
    rb"|\[[a-z]+[]:]|__\w+__$|(?:your|insert|replace|enter)[-_ ]|change[-_]?(?:me|this)|(?:x+|\W+)$)"
    rb"|\$\{|\{\{|\*{3}|x{5}|\.\.\.|\xe2\x80[\xa6\xa2]|[-_]here$|placeholder|redacted"
    rb"|^(?:(?:my|the|a|db|user|new|old)[-_]?)?(?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api[-_]?)?key)$"
)
_HARMLESS_WORD = (
    rb"(?i:str|string|bytes|text|bool|boolean|number|integer|object|any|unknown|optional|required|true|false|none"
    rb"|null|nil|undefined|yes|off|empty|unset|hidden|missing|invalid|incorrect|example|include|prompt|value|varchar"
    rb"|flag|option|argument|parameter|switch|field|enabled|disabled|default|always|never|stdin)"
    rb"|(?:@[A-Z]+\d?|[A-Z]+)(?:_[A-Z]+\d?)+"  # The name of another variable.
)
_LOCATION = (
    rb"(?:~|\.\.?)?/[a-z_.-]+/|\.\.?/|~/|[a-z]{2,10}://|arn:|[A-Z]:\\|sha\d+[:-]|[\w/-]+\.(?:pem|key|json|txt|p12)$"
    rb"|[\w.-]+/[\w./=-]*\.[a-z][a-z0-9]{1,6}$|[a-z][a-z_.-]+\d?(?>/[a-z_.-]*\d*){2,}+$"
    rb"|[A-Za-z]+\]\("  # The end of a Markdown link.
)
LONGEST_JUDGED = 256


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


class Value(NamedTuple):
    start: int
    end: int
    text: bytes  # Only as much as is judged.
    quote: bytes


@cache
def pattern(source: bytes) -> re.Pattern[bytes]:
    """Compiled on first use, so that a hook pays only for the patterns that its text calls for."""
    return re.compile(source)


def value_at(data: bytes, start: int) -> Value:
    if quoted := pattern(_QUOTED).match(data, start):
        start, end = quoted.span(2 if quoted[1] else 4)
    else:
        start += data[start : start + 1] in (b'"', b"'")  # The text was cut before the closing quote.
        bare = pattern(_BARE).match(data, start)
        end = start + len(bare[0].rstrip(b")]}.:") if bare else b"")
    return Value(start, end, data[start : min(end, start + LONGEST_JUDGED)], quoted[1] or quoted[3] if quoted else b"")


def is_placeholder(text: bytes) -> bool:
    return not text or pattern(_PLACEHOLDER).search(text[:LONGEST_JUDGED]) is not None


def is_harmless(value: Value) -> bool:
    """Whether it is no secret, whatever stands before it."""
    text = value.text
    if value.quote == b"'" and pattern(rb"\$\w*[a-z]\w*\d").match(text):
        text = text[1:]  # In single quotes, a dollar starts no variable.
    return is_placeholder(text) or bool(pattern(_HARMLESS_WORD).fullmatch(text) or pattern(_LOCATION).match(text))


def is_mixed(text: bytes) -> bool:
    """Whether it is more than words or an identifier."""
    if not text.isascii() or pattern(rb"[A-Za-z]*\d?[_.:-][A-Za-z_.:-]*\d?|[A-Za-z]+\d?|[\d._-]+").fullmatch(text):
        return len(text) >= 16 and len(pattern(rb"[a-z][A-Z]").findall(text)) * 6 > len(text)
    return pattern(rb"\d").search(text) is not None and pattern(rb"[A-Za-z]").search(text) is not None


def is_generated(text: bytes) -> bool:
    """Stricter than `is_mixed`: words and numbers strung together, as in `report-2025-q1`, do not count."""
    text = text[:LONGEST_JUDGED]
    is_words = pattern(rb"(?>(?:[A-Z]?[a-z]++|[A-Z]*+)\d*+(?:[_.:/, -]|\Z))++").fullmatch(text)
    return len(text) >= 12 and is_mixed(text) and not is_words and not is_placeholder(text)
