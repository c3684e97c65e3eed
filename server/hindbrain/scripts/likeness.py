"""How alike two pieces of code are, whatever their names, paths and constants. Hooks import this, so it is light."""

import re
import zlib

_RUN = 4
_TOKEN = re.compile(
    r"""(?P<comment>(?<!\S)(?:\#(?!\{)|//)[^\n]*)
    |(?P<constant>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?<![\w)])(?:~|\.{0,2})/[\w./*-]+|\b\d[\w.]*)
    |(?P<word>--?[A-Za-z][\w-]*|[^\W\d]\w*)
    |(?P<mark>[^\s;])""",
    re.VERBOSE,
)
# Where a word is bound to a value, it is the writer's own choice and says nothing about what the code does.
_BOUND = re.compile(
    r"(?:^|[\s;({])(?:(?:def|function|func|sub|as|const|let|var|my|local|lambda)\s+\$?(\w+)"
    r"|for\s+\(?(\w+(?:,\s*\w+)*)\)?\s+(?:in|of)\b)"
    r"|(?:^|;)[ \t]*\$?(\w+(?:,\s*\w+)*)\s*[-+:]?=(?!=)|\bdef\s+\w+\(([^)]{0,200})\)|\b(\w+)\)?\s*=>",
    re.MULTILINE,
)


def shape_of(code: str) -> list[str]:
    """The tokens of the code, with every constant as `0` and every name that it binds itself as `_`."""
    own = {name for groups in _BOUND.findall(code) for name in re.findall(r"\w+", " ".join(groups))}
    shape: list[str] = []
    for comment, constant, word, mark in _TOKEN.findall(code):
        if not comment:
            is_own = word in own and shape[-1:] != ["."]
            shape.append("0" if constant else "_" if is_own else word or mark)
    return shape


def features(code: str) -> frozenset[int]:
    """Short runs of the code's shape. Runs of nothing but punctuation and placeholders are in all code, so left out."""
    shape = shape_of(code)
    runs = (" ".join(shape[start : start + _RUN]) for start in range(max(1, len(shape) - _RUN + 1)))
    return frozenset(zlib.crc32(run.encode("utf-8", "replace")) for run in runs if run.upper() != run.lower())


def likeness(one: frozenset[int], other: frozenset[int]) -> float:
    shared = len(one & other)
    return shared / ((len(one) + len(other) - shared) or 1)
