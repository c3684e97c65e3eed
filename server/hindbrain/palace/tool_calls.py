"""A tool call, and the only code that knows how its drawer's text is laid out: the call, a blank line, the result."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

from hindbrain.base.limits import TOOL_RESULT_CHARS

# The hook that follows every command loads this module, and `records` would make it a sixth slower.
if TYPE_CHECKING:
    from hindbrain.palace.records import Drawer

Action = Literal["run", "write", "edit", "read", "web", "other"]
Outcome = Literal["ok", "failed", "unknown"]

_PROMPT = "$ "
_GAP = "\n\n"
_ERROR_WORDS = r"error|exception|fail|fatal|panic|traceback|denied|refused|not found|timed out"
_END_SHARE = 0.35  # Of the limit, for the head and again for the tail; error lines get the rest.
_LONGEST_ERROR_LINE = 400


class ToolCall(NamedTuple):
    action: Action
    text: str  # The call alone.
    result: str = ""
    outcome: Outcome = "unknown"
    exit_code: int | None = None  # Of a whole command line, so it may be 0 although a test in it failed.

    @property
    def command(self) -> str:
        """Empty unless it runs one."""
        return self.text.removeprefix(_PROMPT) if self.action == "run" else ""

    @property
    def paths(self) -> list[str]:
        """The files that it reads or changes, as it names them."""
        if self.is_patch:
            return re.findall(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+?)\s*$", self.text)
        title = self.text.partition("\n")[0].partition(" ")[2] if self.action in ("read", "write", "edit") else ""
        path = re.split(r"(?:^| )[\w-]+: ", title, maxsplit=1)[0]  # The call's other arguments follow it.
        return [path] if path else []

    @property
    def written(self) -> tuple[str, str]:
        """The path and the content of a call whose action is `write`."""
        title, _, content = self.text.partition("\n")
        return title.partition(" ")[2], content

    @property
    def is_patch(self) -> bool:
        return self.action == "edit" and "*** Begin Patch" in self.text[:100]

    @property
    def replaced(self) -> tuple[list[str], list[str]]:
        """The old and the new lines of an edit that is not a patch."""
        lines = self.text.split("\n")[1:]
        return [line[2:] for line in lines if line[:2] == "- "], [line[2:] for line in lines if line[:2] == "+ "]

    @property
    def replacements(self) -> list[tuple[list[str], list[str]]]:
        """`replaced`, apart for each of the changes that one call makes."""
        changes = re.findall(r"(?:\n- .*)+(?:\n\+ .*)*|(?:\n\+ .*)+", self.text)
        return [self._replace(text=change).replaced for change in changes]


def command_call(command: str) -> ToolCall:
    return ToolCall("run", _PROMPT + command)


def write_call(tool: str, path: str, content: str) -> ToolCall:
    return ToolCall("write", f"{tool} {path}\n{content}")


def call_of(drawer: "Drawer") -> ToolCall:
    details = drawer.details
    end = details.get("call_chars", len(drawer.text))
    result = drawer.text[end:].removeprefix(_GAP)
    action, outcome = details.get("action", "other"), details.get("outcome", "unknown")
    code = _exit_code(result, "ok" if "hidden_failure" in details else outcome) if action == "run" else None
    return ToolCall(action, drawer.text[:end], result, outcome, code)


def has_result(drawer: "Drawer") -> bool:
    return "call_chars" in drawer.details


def with_result(drawer: "Drawer", output: str) -> "Drawer":
    """`drawer` holds the call alone. Both are already redacted."""
    text = _GAP.join(filter(None, [drawer.text, _shortened(output)]))
    return drawer.with_details({"call_chars": len(drawer.text)})._replace(text=text)


def without_result(drawer: "Drawer") -> "Drawer":
    return drawer.without_details("call_chars", "hidden_failure")._replace(text=call_of(drawer).text)


def with_each_part(drawer: "Drawer", change: Callable[[str, str], str]) -> "Drawer":
    """Changes any drawer's text, given with its kind. A call and its result are changed apart, and stay apart."""
    if not has_result(drawer):
        return drawer._replace(text=change(drawer.text, drawer.kind))
    end = drawer.details["call_chars"]
    call, result = change(drawer.text[:end], drawer.kind), change(drawer.text[end:], drawer.kind)
    return drawer.with_details({"call_chars": len(call)})._replace(text=call + result)


def _exit_code(result: str, outcome: Outcome) -> int | None:
    """A failed command's result starts with its code or, from some hosts, ends with it."""
    if outcome != "failed":
        return 0 if outcome == "ok" else None
    first = re.match(r"(?:Error: )?Exit code (-?\d{1,10})\b", result)
    found = first or re.search(r"(?m)^Exit Code: (-?\d{1,10})$", result[-200:])
    return int(found[1]) if found else None


def _shortened(output: str) -> str:
    """The head, the tail, and the error lines between them."""
    if len(output) <= TOOL_RESULT_CHARS:
        return output
    end = int(TOOL_RESULT_CHARS * _END_SHARE)
    errors = _error_lines(output[end:-end], room=TOOL_RESULT_CHARS - 2 * end - 200)
    end = (TOOL_RESULT_CHARS - 200 - len(errors)) // 2
    cut = len(output) - 2 * end
    mark = f"[… {cut:,} characters cut; their error lines follow …]\n{errors}[…]" if errors else ""
    return f"{output[:end]}\n{mark or f'[… {cut:,} characters cut …]'}\n{output[-end:]}"


def _error_lines(text: str, room: int) -> str:
    kept: dict[str, str] = {}
    next_error = re.compile(_ERROR_WORDS).search
    lowered = text.encode("ascii", "replace").lower().decode()  # It keeps offsets, and is quicker than IGNORECASE.
    position = 0
    while room > 0 and (match := next_error(lowered, position)):
        earliest = max(position, match.start() - _LONGEST_ERROR_LINE // 2)
        start = max(text.rfind("\n", earliest, match.start()) + 1, earliest)
        line = text[start : start + _LONGEST_ERROR_LINE].split("\n", 1)[0]
        position = max(start + len(line), match.end())
        # A log repeats one error with other numbers; a different one further down matters more.
        shape = re.sub(r"\d+", "", line)
        if shape not in kept:
            room -= len(line) + 1
            if room > 0:
                kept[shape] = line + "\n"
    return "".join(kept.values())
