"""What an edit did to the names that code defines, and what a commit's message says that it took away."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from hindbrain.palace.calls.edits import Edit

CODE_SUFFIX = r"\.(?:go|py|[cm]?[jt]sx?|rs|rb|java|kt|swift|scala|cs|php|lua|exs?|dart|zig|sh|c|cc|cpp|h|hpp)"
_TEST_PATH = r"(?:^|[/_.-])(?:tests?|specs?|testdata|testutil|fixtures|vendor|node_modules)(?:[/_.-])|Tests?\.|^/tmp/"
_COMMENT = r"(?m)(?:^|[ \t])(?://|#(?![\w\[])|/?\* (?=[A-Za-z@]+ [a-z])).*"
_MODIFIERS = r"(?:(?:export|default|pub(?:\(\w+\))?|public|private|internal|static|final|abstract|async) )*"
_DEFINITION = (
    rf"(?m)^(?:[ \t]*{_MODIFIERS}(?:func(?: \([^)\n]*\))?|def|fn|fun|function|class|struct|enum|interface|trait)"
    rf"|{_MODIFIERS}(?:type|const|var|let|static)|#define) (\w+)"
)
_LITERAL = r"""-?\d[\w.]*(?: ?(?:\*|<<) ?[\w.]+)*|"[^"\n]{1,60}"|'[^'\n]{1,60}'|[Tt]rue|[Ff]alse"""
# A constant stands at the margin, or is in capitals, or is one step into a block such as Go's `const (`.
# One step in, a boolean or a zero is more often a function's own variable.
_CONSTANT = (
    rf"(?m)^(?:{_MODIFIERS}(?:const |var |let |static )?|\t(?!\w+ = (?:true|false|0)$)| +(?=[A-Z_]{{4}}))"
    rf"(\w+)(?::? [\w.&]+)? *= *({_LITERAL})[;,]? *$"
)
_FLAG = r"""(?:[Ff]lags?(?:\(\))?\.[A-Z]\w+\((?:&[\w.]+, )?"|(?:add_argument|[oO]ption)\((?:["']-\w["'], )?["']--)([a-z]+(?:-[a-z]+)+)["' ]"""  # noqa: E501
_NAME = r"(?<![\w-])--[a-z]+(?:-[a-z]+)+|\b(?=\w*(?:[a-z\d][A-Z]|[A-Z]{2}[a-z]|[A-Za-z]_[A-Za-z]))[A-Za-z_]\w{5,79}\b"
_RETIREMENT = (
    r"(?:^|\n\n|\n[-*] |[.:] )(?i:replace|remove|drop|delete)[sd]?\s(?:the\s)?"
    r"((?:[A-Za-z][a-z]+[\s-]){1,4}?[a-z]+)(?=\s(?:in|from|with|by|for|that|which)\s|[.,;]?(?:\n\n|$)|[.,;]\s)"
)


def names_in(text: str) -> list[str]:
    """The identifiers and flags of several words. One word alone could mean too many things."""
    return list(dict.fromkeys(re.findall(_NAME, text)))


def key_of(name: str) -> str:
    """A name that only changed its case, as when Go exports it, is still the same name."""
    return name.replace("_", "").lower()


def is_code(path: str) -> bool:
    return bool(re.search(CODE_SUFFIX + "$", path))


def is_test(path: str) -> bool:
    return bool(re.search(_TEST_PATH, "/".join(path.split("/")[-3:])))


def code_of(lines: Iterable[str]) -> str:
    kept = (line for line in lines if len(line) < 500)
    return "\n".join(
        [re.sub(_COMMENT, "", line) if "//" in line or "#" in line or "* " in line else line for line in kept]
    )


def uses(code: str, name: str) -> bool:
    return bool(re.search(rf"(?i)(?<![\w-]){re.escape(name.removeprefix('--'))}(?!\w|-\w)", code))


def defined_in(code: str) -> set[str]:
    may_name_flags = "lag" in code or "ption(" in code or "add_argument(" in code
    flags = [f"--{flag}" for flag in re.findall(_FLAG, code)] if may_name_flags else []
    return set(names_in(" ".join([*re.findall(_DEFINITION, code), *constants_in(code), *flags])))


@lru_cache(2)  # Of the old and the new code.
def constants_in(code: str) -> Mapping[str, str]:
    return dict(re.findall(_CONSTANT, code))


def definitions_changed(edit: Edit) -> tuple[list[str], list[str], list[tuple[str, str, str]]]:
    """The names that it defined, those that it removed, and each constant that it changed, from what to what."""
    if not is_code(edit.path):
        return [], [], []
    before, after = code_of(edit.before), code_of(edit.after)
    old, new = defined_in(before), defined_in(after)
    if edit.is_scripted or is_test(edit.path):
        return sorted(new - old), [], []
    was, now = constants_in(before), constants_in(after)
    changed = [
        (name, was[name], now[name])
        for name in sorted(old)
        if now.get(name, was.get(name)) != was.get(name, now.get(name))
    ]
    return sorted(new - old), [name for name in sorted(old - new) if not uses(after, name)], changed


def retired_by(message: str) -> list[str]:
    """Such as "temp-file spool", from "Replaces the temp-file spool in PushObjects with a stream"."""
    return [" ".join(phrase.split()) for phrase in re.findall(_RETIREMENT, message)]
