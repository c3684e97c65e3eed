"""How alike two pieces of code are, whatever their names, paths and constants. Hooks import this, so it is light."""

import re
import zlib

_RUN = 4
# A comment, a constant (a string, a path or a number), or else a flag, a word or a mark.
# In the middle of an expression, `//` is an operator of Python or jq.
_TOKEN = r"""(?x)[\s;]*+(?:
    (?:(?<!\S)\#(?!\{)|(?:(?<![^\n\t])|(?<=[;{,\s]\s))//)[^\n]*+
    |([rbf]{0,2}(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')|(?<![\w)\].*-])[\w.*~-]*+/[\w./*-]++|\d[\w.]*+)
    |(\w++|--?[A-Za-z][\w-]*+|\S)|\Z)"""
# Where a word is bound to a value, it is the writer's own choice and says nothing about what the code does.
_BOUND = (
    r"[\s;({\[](?:(?:def|function|func|sub|as|const|let|var|my|local|lambda|read(?: -r)?) +\$?(\w++)"
    r"(?:\(([^)]{0,200})\))?|for +\(?(\w++(?:, *\w++)*+)\)? +(?:in|of)\b)"
    r"|[\n;][ \t]*+\$?(\w++(?:, *\w++)*+) *[-+:]?=(?!=)"
)
_ARROW_PARAMETER = r"\b(\w++)\)? *=>"
# What these are given in quotes is a program, not a constant.
_QUOTED_PROGRAM = r"\b(g?awk|[jy]q)((?: +-\w+(?: ?'.{1,2}'|[^\s']*))*) +'([^']*)'"
# The fields that such a program picks, and the file that it reads, are its constants.
_FIELD = r""""(?:[^"\\]|\\.)*+"|(?<![\w.])((?:\.[A-Za-z_]\w*+)++)"""
_DATA_FILE = r"(?<!\S)([\w-]++\.(?:jsonl?|ya?ml|[ct]sv|log|txt))(?!\S)"
_ADDED_QUOTES = "\x01"  # Marks a constant that was put in quotes here.
_AWK_NAME = r"\b([a-z]\w*+)(?:\[|\+\+| *\+=)"


def tokens_of(code: str) -> list[tuple[str, str]]:
    """Pairs of a token's shape and its text."""
    texts = filter(None, map("".join, _tokens(code)))
    bare = (text[2:-1] if text.startswith('"' + _ADDED_QUOTES) else text for text in texts)
    return list(zip(shape_of(code), bare, strict=True))


def shape_of(code: str) -> list[str]:
    """The tokens of the code, with every constant as `0` and every name that it binds itself as `_`."""
    own, last = _own_names(code), ""
    return [
        last := "0" if constant else "_" if word in own and last != "." else word
        for constant, word in _tokens(code)
        if constant or word
    ]


def features(code: str) -> frozenset[int]:
    """Short runs of the code's shape. Runs of nothing but punctuation and placeholders are in all code, so left out."""
    shape = shape_of(code)
    runs = zip(*(shape[start:] for start in range(_RUN)), strict=False) if len(shape) > _RUN else [shape]
    lines = "\n".join(map(" ".join, runs)).encode("utf-8", "replace").split(b"\n")
    return frozenset(map(zlib.crc32, [line for line in lines if line.lower().islower()]))


def share_within(part: frozenset[int], whole: frozenset[int]) -> float:
    """How much of a helper is in a script, which has argument handling and more around it."""
    return len(part & whole) / (len(part) or 1)


def likeness(one: frozenset[int], other: frozenset[int]) -> float:
    shared = len(one & other)
    return shared / ((len(one) + len(other) - shared) or 1)


def _tokens(code: str) -> list[tuple[str, str]]:
    if "awk " in code or "q " in code:
        code, programs = re.subn(_QUOTED_PROGRAM, _opened, code)
        if programs:
            code = re.sub(_DATA_FILE, rf'"{_ADDED_QUOTES}\1"', re.sub(r"^cat (\S+) *\| *([^\n]*?\0)", r"\2 \1", code))
            code = code.replace("\0", "")
    return re.findall(_TOKEN, code)


def _opened(call: re.Match[str]) -> str:
    """Without its quotes. A null marks where the name of its input would stand."""
    program = re.sub(_FIELD, lambda part: f'"{_ADDED_QUOTES}{part[1]}"' if part[1] else part[0], call[3])
    return f"{call[1]}{call[2]} {program} \0"


def _own_names(code: str) -> set[str]:
    bound = [" ".join(groups) for groups in re.findall(_BOUND, "\n" + code)]
    bound += re.findall(_ARROW_PARAMETER, code) if "=>" in code else []
    bound += re.findall(_AWK_NAME, code) if "awk " in code else []
    return set(re.findall(r"\w+", " ".join(bound)))
