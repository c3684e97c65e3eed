"""What a tool call changed in files."""

from typing import NamedTuple

from hindbrain.palace.tool_calls import ToolCall


class Edit(NamedTuple):
    path: str


def edits_of(call: ToolCall) -> list[Edit]:
    return list(map(Edit, call.paths)) if call.action in ("write", "edit") and call.outcome != "failed" else []
