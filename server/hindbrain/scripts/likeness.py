"""How alike two pieces of code are, whatever their names, paths and constants. Hooks import this."""

import re
import zlib

_RUN = 4  # Tokens in a feature.
_MOST_TOKENS = 1_500  # Aligning two versions takes quadratic time at worst.
_MOST_PARTS = 8
_MOST_VALUES = 4
# A comment, a constant (a string, a path or a number), or else a flag, a word or a mark.
# In the middle of an expression, `//` is an operator of Python or jq.
_TOKEN = r"""(?x)[\s;]*+(?:
    (?:(?<!\S)\#(?!\{)|(?:(?<![^\n\t])|(?<=[;{,\s]\s))//)[^\n]*+
    |([rbf]{0,2}(?:"(?>[^"\\\n]++|\\.)*+"|'(?>[^'\\\n]++|\\.)*+')|(?<![\w)\].*-])[\w.*~-]*+/[\w./*-]++|\d[\w.]*+)
    |(\w++|--?[A-Za-z][\w-]*+|\S)|\Z)"""
# Names that the code defines. They are the writer's own choice, and say nothing about what the code does.
_BOUND = (
    r"[\s;({\[](?:(?:def|function|func|sub|as|const|let|var|my|local|lambda|read(?: -r)?) +\$?(\w++)"
    r"(?:\(([^)]{0,200})\))?|for +\(?(\w++(?>, *\w++)*+)\)? +(?:in|of)\b)"
    r"|[\n;][ \t]*+\$?(\w++(?>, *\w++)*+) *[-+:]?=(?!=)"
)
_ARROW_PARAMETER = r"\b(\w++)\)? *=>"
# The quoted argument of awk, jq or yq is a program, not a constant.
_QUOTED_PROGRAM = r"\b(g?awk|[jy]q)((?: +-\w+(?: ?'.{1,2}'|[^\s']*))*) +'([^']*)'"
# The fields that such a program picks, and the file that it reads, are its constants.
_FIELD = r""""(?>[^"\\]|\\.)*+"|(?<![\w.])((?>\.[A-Za-z_]\w*+)++)"""
_DATA_FILE = r"(?<!\S)([\w-]++\.(?:jsonl?|ya?ml|[ct]sv|log|txt))(?!\S)"
_ADDED_QUOTES = "\x01"  # Marks a constant that was put in quotes here.
_AWK_NAME = r"\b([a-z]\w*+)(?:\[|\+\+| *\+=)"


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


def likeness(one: frozenset[object], other: frozenset[object]) -> float:
    shared = len(one & other)
    return shared / ((len(one) + len(other) - shared) or 1)


def varied_parts(code: str, others: list[str]) -> list[list[str]]:
    """The constants that differ between versions: for each, its value in `code` and then its other values."""
    from difflib import SequenceMatcher

    tokens = _shapes_and_texts(code)
    matcher = SequenceMatcher(None, b=[shape for shape, _ in tokens], autojunk=len(tokens) > _MOST_TOKENS / 3)
    values: dict[int, list[str]] = {}
    for other in dict.fromkeys(others):
        theirs = _shapes_and_texts(other)
        matcher.set_seq1([shape for shape, _ in theirs])
        for change, start, stop, our_start, our_stop in matcher.get_opcodes():
            is_one_word = change == "replace" and stop - start == our_stop - our_start == 1
            if change == "equal" or is_one_word:
                for at, (shape, text) in enumerate(theirs[start:stop], our_start):
                    is_value = "0" in (shape, tokens[at][0]) and "_" not in (shape, tokens[at][0])
                    if is_value and text.strip("'\"") != tokens[at][1].strip("'\""):
                        values.setdefault(at, [tokens[at][1]]).append(text)
    parts = dict.fromkeys(tuple(dict.fromkeys(values[at]))[:_MOST_VALUES] for at in sorted(values))
    return [list(part) for part in parts][:_MOST_PARTS]


def _shapes_and_texts(code: str) -> list[tuple[str, str]]:
    texts = filter(None, map("".join, _tokens(code)))
    bare = (text[2:-1] if text.startswith('"' + _ADDED_QUOTES) else text for text in texts)
    return list(zip(shape_of(code), bare, strict=True))[:_MOST_TOKENS]


def _tokens(code: str) -> list[tuple[str, str]]:
    if "awk " in code or "q " in code:
        code, programs = re.subn(_QUOTED_PROGRAM, _unquote_program, code)
        if programs:
            code = re.sub(_DATA_FILE, rf'"{_ADDED_QUOTES}\1"', re.sub(r"^cat (\S+) *\| *([^\n]*?\0)", r"\2 \1", code))
            code = code.replace("\0", "")
    return re.findall(_TOKEN, code)


def _unquote_program(call: re.Match[str]) -> str:
    """Takes the quotes off an awk or jq program. A NUL marks where the name of its input file would go."""
    program = re.sub(_FIELD, lambda part: f'"{_ADDED_QUOTES}{part[1]}"' if part[1] else part[0], call[3])
    return f"{call[1]}{call[2]} {program} \0"


def _own_names(code: str) -> set[str]:
    bound = [" ".join(groups) for groups in re.findall(_BOUND, "\n" + code)]
    bound += re.findall(_ARROW_PARAMETER, code) if "=>" in code else []
    bound += re.findall(_AWK_NAME, code) if "awk " in code else []
    return set(re.findall(r"\w+", " ".join(bound)))
