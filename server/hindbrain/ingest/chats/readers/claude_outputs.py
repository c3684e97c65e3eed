"""Claude Code moves a large output to the conversation's `tool-results` folder, and leaves a notice in its place."""

import json
import os
import re
from contextlib import suppress

from hindbrain.ingest.chats.json_lines import MAX_RECORD_BYTES
from hindbrain.ingest.chats.tool_text import content_text

_NOTICE = (
    r"(?:Output too large \([^)\n]*\)\. Full output saved to:"
    r"|Error: result \([^)\n]*\) exceeds maximum allowed tokens\. Output has been saved to)"
    r" [^\n]*[/\\]([\w.-]+\.(?:txt|json))\.?(?:\r?\n|$)"
)


def whole_output(transcript: str, output: str) -> str:
    """`output` itself, unless it is a notice whose file is there.

    A tool can print such a notice, so only the file's name is taken from it, and no link is followed.
    """
    if not output.startswith(("Output too large", "Error: result")) or not (notice := re.match(_NOTICE, output)):
        return output
    transcript = os.path.realpath(transcript)
    of_subagent = re.fullmatch(r"(.*)[/\\]subagents[/\\](?:.*[/\\])?agent-[^/\\]*", transcript)
    path = os.path.join(of_subagent[1] if of_subagent else os.path.splitext(transcript)[0], "tool-results", notice[1])
    with suppress(OSError):
        if os.path.realpath(path) == path and os.path.isfile(path) and 0 < os.path.getsize(path) <= MAX_RECORD_BYTES:
            with open(path, encoding="utf-8", errors="replace") as file:
                output = file.read()
            if path.endswith(".json"):  # An MCP tool's blocks.
                with suppress(ValueError, RecursionError):
                    return content_text(json.loads(output))
    return output
