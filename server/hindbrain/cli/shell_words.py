"""Rewords an operation's note or error, which names tools and their arguments, for someone at a shell."""

import re

from hindbrain.cli.groups import GROUPS

_FLAGS = {
    **{name: f"--{name}" for name in "at before context conversation ended file limit pr since wing".split()},  # noqa: SIM905
    "as_of": "--as-of",
    "last_n": "--last",
    "valid_from": "--from",
    "valid_to": "--to",
}
# Operations write `name` or `name=value` in backticks, or begin an error with an argument and its wrong value.
_NAMED = r"""`(\w+)(?:=([^`\s]+))?`|^(\w+)(?= is (?:['"]|-?\d+, |in the year))"""


def in_shell_words(message: str) -> str:
    return re.sub(_NAMED, _reworded, message)


def _reworded(found: re.Match[str]) -> str:
    name, value, subject = found.groups()
    if subject:
        return _FLAGS.get(subject, subject)
    if name in _FLAGS:
        return f"`{_FLAGS[name]} {value}`" if value else f"`{_FLAGS[name]}`"
    if name == "max_chars":  # No flag sets it.
        return "the output"
    return f"`hindbrain {name}`" if any(name in commands for commands in GROUPS.values()) else found[0]
