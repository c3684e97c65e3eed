"""Titles that a host keeps in a file beside its transcripts."""

import os
import re

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats.fields import detail
from hindbrain.ingest.chats.tool_text import json_object
from hindbrain.ingest.events import About, Origin
from hindbrain.palace.records import HOST_TITLE, USER_TITLE


def from_codex_index(transcript: str, origin: Origin) -> About:
    """The index has a line for each naming of a thread."""
    home = re.match(r"(.*)[/\\](?:archived_)?sessions[/\\]", transcript)
    index = _text_of(os.path.join(home[1], "session_index.jsonl")) if home else ""
    at = index.rfind(f'"{origin.conversation}"')
    entry = json_object(index[index.rfind("\n", 0, at) + 1 :].partition("\n")[0]) if at >= 0 else None
    return About(origin, title=detail(entry, "thread_name"), titled_at=stamp_of(detail(entry, "updated_at")) or "")


def from_copilot_workspace(transcript: str, origin: Origin) -> About:
    """The file is flat YAML. A value of several lines is the opening request, and no title."""
    text = _text_of(os.path.join(os.path.dirname(transcript), "workspace.yaml"))
    fields = {name: _unquoted(value) for name, value in re.findall(r"(?m)^(\w+): ([^|>\n].*)$(?!\n )", text)}
    return About(
        origin,
        title=fields.get("name") or fields.get("summary", ""),
        title_rank=USER_TITLE if fields.get("user_named") == "true" else HOST_TITLE,
        titled_at=stamp_of(fields.get("updated_at")) or "",
    )


def from_cline_manifest(transcript: str) -> About:
    """A session's folder is named after it, and also holds its subagents' messages."""
    folder, name = os.path.split(transcript.removesuffix(".messages.json"))
    in_session = os.path.isfile(os.path.join(folder, f"{os.path.basename(folder)}.json"))
    session = os.path.basename(folder) if in_session else name
    manifest = json_object(_text_of(os.path.join(folder, f"{session}.json")))
    origin = Origin("cline", session, "" if name == session else name, detail(manifest, "cwd"))
    return About(origin, title="" if origin.agent else detail(manifest, "metadata", "title"))


def folder_of_cline_task(transcript: str) -> str:
    """From the list of all tasks, two folders up."""
    tasks, task = os.path.split(os.path.dirname(transcript))
    listed = _text_of(os.path.join(os.path.dirname(tasks), "state", "taskHistory.json"))
    items = (json_object(f'{{"items": {listed}}}') or {}).get("items")
    folders = (detail(item, "cwdOnTaskInitialization") for item in items or () if detail(item, "id") == task)
    return next(folders, "")


def _unquoted(value: str) -> str:
    if value.startswith('"'):
        return detail(json_object(f'{{"value": {value}}}'), "value")
    return value[1:-1].replace("''", "'") if value.startswith("'") else value


def _text_of(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
