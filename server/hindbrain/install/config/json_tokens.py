"""How names and plain values are spelled in JSON, and in JSON5."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

_JSON5_STRING = r"""(?s:"(?>[^"\\\n]|\\\r\n|\\.)*+"|'(?>[^'\\\n]|\\\r\n|\\.)*+')"""
_JSON_STRING = r'"(?>[^"\\\n]|\\.)*+"'
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|\r\n|.)", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True))


class Dialect(NamedTuple):
    """The functions raise ValueError for a malformed token."""

    name: re.Pattern[str]
    read_name: Callable[[str], str]
    scalar: re.Pattern[str]
    read_scalar: Callable[[str], Any]


def _json5_text(token: str) -> str:
    """A string, or a name without quotes."""
    text = _ESCAPE.sub(_unescaped, token[1:-1] if token[0] in "'\"" else token)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")  # Joins escaped pairs.


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "ux":
        return chr(int(code[1:], 16))
    return "" if code[0] in "\r\n\u2028\u2029" else _ESCAPED.get(code, code)


def _json5_scalar(token: str) -> Any:
    if token[0] in "'\"":
        return _json5_text(token)
    if token in ("true", "false", "null"):
        return json.loads(token)
    return int(token, 0) if re.fullmatch(r"[+-]?(?:\d+|0[xX]\w+)", token) else float(token)


JSON = Dialect(
    re.compile(_JSON_STRING), json.loads, re.compile(rf"{_JSON_STRING}|-?\d[\d.eE+-]*|true|false|null"), json.loads
)
JSON5 = Dialect(
    re.compile(rf"{_JSON5_STRING}|(?!\d)(?:[\w$]|\\u[0-9a-fA-F]{{4}})+"),
    _json5_text,
    re.compile(rf"{_JSON5_STRING}|[+-]?(?:0[xX][0-9a-fA-F]+|[\d.][\d.eE+-]*|Infinity|NaN)|true|false|null"),
    _json5_scalar,
)
