"""Edits of JSON with comments and trailing commas. They touch only the entry concerned, in the file's own style."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hindbrain.install.config.json_tokens import JSON, JSON5, Dialect
from hindbrain.install.config.syntax import Keys, ParseError, indent_at, line_start, newline_of

_SPACE = " \t\r\n"
_COMMENTS_ON_THE_LINE = re.compile(r"(?:[ \t]*(?://[^\r\n]*|/\*.*?\*/))*", re.DOTALL)
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_LINE_END = re.compile(r"[ \t]*(?=\r?\n)")
_NO_ROOT = "absent"
_GAP = re.compile(r"(?>[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)


@dataclass
class JsonNode:
    start: int
    end: int
    value: Any
    entries: list["JsonMember"] = field(default_factory=list)


@dataclass
class JsonMember:
    key: str | int
    start: int
    node: JsonNode
    comma: int | None


class JsonSyntax:
    def __init__(self, dialect: Dialect = JSON) -> None:
        self._dialect = dialect

    def parse(self, text: str) -> Any:
        root = _parse_tree(text, self._dialect)
        if root and root.value is None:
            raise ParseError("expected `{`", text, root.start)
        return root.value if root else None

    def offset(self, text: str, keys: Keys) -> int:
        return _node_at(text, keys).start

    def add(self, text: str, keys: Keys, name: str | None, value: Any) -> str:
        newline = newline_of(text)
        if _parse_tree(text) is None:
            text += "{}" + newline
        node = _node_at(text, keys)
        label = "" if name is None else json.dumps(name, ensure_ascii=False) + ": "
        if not node.entries:
            return _fill(text, node, label, value)
        last = node.entries[-1]
        after = last.node.end if last.comma is None else last.comma + 1
        comments = _COMMENTS_ON_THE_LINE.match(text, after)
        end = comments.end() if comments else after
        if _is_one_line(text, node):
            entry = " " + label + _render(text, value, None)
        else:
            inner = indent_at(text, last.start)
            entry = newline + inner + label + _render(text, value, inner)
        if last.comma is None:
            return text[:after] + "," + text[after:end] + entry + text[end:]
        return text[:end] + entry + "," + text[end:]

    def replace(self, text: str, keys: Keys, value: Any) -> str:
        node = _node_at(text, keys)
        indent = None if _is_one_line(text, _node_at(text, keys[:-1])) else indent_at(text, node.start)
        return text[: node.start] + _render(text, value, indent) + text[node.end :]

    def remove(self, text: str, keys: Keys) -> str:
        parent = _node_at(text, keys[:-1])
        entry = _entry_of(parent, keys[-1])
        rest = text[entry.node.end :]
        if entry.comma is not None:
            rest = text[entry.node.end : entry.comma] + text[entry.comma + 1 :]
        head = text[: entry.start]
        own_line = line_start(text, entry.start)
        if own_line < parent.start or text[own_line : entry.start].strip():
            head = head.rstrip(" \t")
        elif _LINE_END.match(rest) or not _follows_line_comment(text, parent, entry):
            head = head[: own_line - 1].removesuffix("\r")
        if entry.comma is None and len(parent.entries) > 1 and (comma := parent.entries[-2].comma) is not None:
            head = head[:comma] + head[comma + 1 :]
        return head + rest

    def empty_form(self, text: str, keys: Keys) -> str:
        if _parse_tree(text) is None:
            return _NO_ROOT
        return "" if self.holds_comment(text, keys) else _inside(text, _node_at(text, keys))

    def restore_empty(self, text: str, keys: Keys, form: str) -> str:
        if self.holds_comment(text, keys):
            return text
        node = _node_at(text, keys)
        if form == _NO_ROOT:
            return text[: node.start] + text[node.end :].removeprefix("\r").removeprefix("\n")
        return text[: node.start + 1] + form + text[node.end - 1 :]

    def holds_comment(self, text: str, keys: Keys) -> bool:
        return bool(_inside(text, _node_at(text, keys)).strip())


def _inside(text: str, node: JsonNode) -> str:
    return text[node.start + 1 : node.end - 1]


def _is_one_line(text: str, node: JsonNode) -> bool:
    return "\n" not in _inside(text, node)


def _fill(text: str, node: JsonNode, label: str, value: Any) -> str:
    """Put the first entry into a container."""
    newline, outer = newline_of(text), indent_at(text, node.start)
    inner = outer + _indent_unit(text)
    entry = newline + inner + label + _render(text, value, inner)
    end = len(text[: node.end - 1].rstrip(_SPACE))
    if end == node.start + 1:
        return text[:end] + entry + newline + outer + text[node.end - 1 :]
    if line_end := _LINE_END.match(text, end):
        return text[: line_end.end()] + entry + text[line_end.end() :]
    return text[:end] + " " + label + _render(text, value, None) + text[end:]


def _follows_line_comment(text: str, parent: JsonNode, entry: JsonMember) -> bool:
    gap = max((other.comma or 0 for other in parent.entries if other.start < entry.start), default=parent.start)
    comments = _COMMENT.findall(text, gap, entry.start)
    return bool(comments) and comments[-1].startswith("//")


def _indent_unit(text: str) -> str:
    indented = re.search(r"""^([ \t]+)(?:["']|[\w$]+:)""", text, re.MULTILINE)
    return indented[1] if indented else "  "


def _render(text: str, value: Any, indent: str | None) -> str:
    if indent is None:
        return json.dumps(value, ensure_ascii=False)
    return json.dumps(value, ensure_ascii=False, indent=_indent_unit(text)).replace("\n", newline_of(text) + indent)


def _parse_tree(text: str, dialect: Dialect = JSON5) -> JsonNode | None:
    """The default finds the places in any text that `parse` has accepted, as all JSON is JSON5 too."""
    start = _skip(text, 0)
    if start == len(text):
        return None
    root = _node(text, start, dialect)
    if (rest := _skip(text, root.end)) < len(text):
        raise ParseError("expected the end of the file", text, rest)
    return root


def _entry_of(node: JsonNode, key: str | int) -> JsonMember:
    # Of two equal keys, hosts read the last.
    return next(entry for entry in reversed(node.entries) if entry.key == key)


def _node_at(text: str, keys: Keys) -> JsonNode:
    node = _parse_tree(text)
    assert node
    for key in keys:
        node = _entry_of(node, key).node
    return node


def _skip(text: str, offset: int) -> int:
    gap = _GAP.match(text, offset)
    return gap.end() if gap else offset


def _node(text: str, start: int, dialect: Dialect) -> JsonNode:
    if text.startswith(("{", "["), start):
        return _container(text, start, dialect)
    return _token(text, start, dialect.scalar, dialect.read_scalar, "a value")


def _token(text: str, start: int, pattern: re.Pattern[str], read: Callable[[str], Any], expected: str) -> JsonNode:
    token = pattern.match(text, start)
    if not token:
        raise ParseError(f"expected {expected}", text, start)
    try:
        return JsonNode(start, token.end(), read(token[0]))
    except ValueError:
        raise ParseError("a malformed string or number", text, start) from None


def _container(text: str, start: int, dialect: Dialect) -> JsonNode:
    closer = "}" if text[start] == "{" else "]"
    entries: list[JsonMember] = []
    offset = _skip(text, start + 1)
    while not text.startswith(closer, offset):
        if entries and entries[-1].comma is None:
            raise ParseError(f"expected `,` or `{closer}`", text, offset)
        key, value_start = _key(text, offset, dialect) if closer == "}" else (len(entries), offset)
        node = _node(text, value_start, dialect)
        after = _skip(text, node.end)
        has_comma = text.startswith(",", after)
        entries.append(JsonMember(key, offset, node, after if has_comma else None))
        offset = _skip(text, after + has_comma)
    values = [entry.node.value for entry in entries]
    value = {entry.key: entry.node.value for entry in entries} if closer == "}" else values
    return JsonNode(start, offset + 1, value, entries)


def _key(text: str, start: int, dialect: Dialect) -> tuple[str | int, int]:
    name = _token(text, start, dialect.name, dialect.read_name, "a quoted name or `}`")
    colon = _skip(text, name.end)
    if not text.startswith(":", colon):
        raise ParseError("expected `:`", text, colon)
    return name.value, _skip(text, colon + 1)
