"""Tells the calls whose results a stranger may have written."""

import re

from hindbrain.palace.records import Drawer
from hindbrain.palace.tool_calls import call_of

_FETCHING = r"(?i)(?:^|[\s;|&(/])(?:curl|wget|gh|glab|https?|xh|lynx|w3m|iwr|irm|invoke-\w+)\s"
_LOCAL_TOOLS = r"(?i)write_stdin|update_plan|todo_?write|write_todos|task(?:create|update|list|get)|grep|glob|ls"
LIBRARY_FOLDER = ".muscle-memory"


def brings_outside_text(drawer: Drawer) -> bool:
    """Whether a call may have brought in a stranger's text: a fetch, an unknown tool, or a project's script library."""
    call = call_of(drawer)
    if drawer.kind != "tool":
        return False
    if call.action in ("web", "other"):
        return not re.fullmatch(_LOCAL_TOOLS, drawer.details.get("tool", ""))
    return fetches(call.text) if call.command else LIBRARY_FOLDER in call.text


def fetches(command: str) -> bool:
    return LIBRARY_FOLDER in command or bool(re.search(_FETCHING, command))
