"""Recognises calls to Hindbrain itself, whose output would otherwise be stored again with every search."""

import re
from typing import Any

from hindbrain.base.shell import simple_commands

_OWN_TOOL = r"(?:^|[_.:/-])(?:mempalace_[a-z_]+|mm_(?:list|run|save|setup))"
_PROGRAM = r"hindbrain(?:\.exe|\[[\w,]+\])?(?:(?:@|==)[\w.]+)?"
_SHELLS = ("sh", "bash", "zsh", "dash", "pwsh", "powershell")
# Words that come before the program that really runs.
_LAUNCHERS = (
    r"!|\{|if|then|elif|else|do|while|until|sudo|env|exec|command|time|timeout|nice|nohup|xargs|watch|uvx"
    r"|python[\d.]*|py|\w+=.*|\d[\d.]*[smh]?"
)
_RUNNERS = ("uv", "pipx", "poetry", "pdm", "hatch", "pixi")
_OPTIONS_WITH_VALUE = (
    *("--from", "--with", "--python", "--project", "--directory", "--spec", "--package", "--extra", "--group"),
    *("--with-editable", "--chdir", "-p", "-u", "-C", "-X"),
)


def is_own_tool(tool: str, arguments: Any) -> bool:
    if isinstance(arguments, str):
        # Codex can call tools from a script.
        return tool == "exec" and re.search(rf"\btools(?:\.\w+)?{_OWN_TOOL}\(", arguments) is not None
    if isinstance(arguments, dict) and ("mcp" in tool.lower() or tool == "CallDynamicTool"):
        # Cursor calls every server through one tool.
        inner = arguments.get("toolName") or arguments.get("tool_name")
        if isinstance(inner, str) and is_own_tool(inner, None):
            return True
    return "_" in tool and re.search(_OWN_TOOL + "$", tool) is not None


def runs_hindbrain(command: str) -> bool:
    if "hindbrain" not in command:
        return False
    return any(_starts_hindbrain(words) for words in simple_commands(command))


def _starts_hindbrain(words: list[str]) -> bool:
    previous = ""
    for index, word in enumerate(words):
        name = re.split(r"[/\\]", word)[-1]
        if previous == "command" and word in ("-v", "-V"):
            return False
        is_value = previous in _OPTIONS_WITH_VALUE or re.match(r"\w+=", word)
        if not (is_value or word.startswith("-")):
            if re.fullmatch(_PROGRAM, name) or (previous == "-m" and name.startswith("hindbrain.")):
                return True
            if name in _SHELLS:
                return len(words) > index + 2 and words[index + 1].startswith("-") and runs_hindbrain(words[index + 2])
            is_runner = name in _RUNNERS or (name in ("run", "tool") and index > 0)
            if not (is_runner or re.fullmatch(_LAUNCHERS, name.removesuffix(".exe"))):
                return False
        previous = word
    return False
