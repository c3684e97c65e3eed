"""All that a Slack message says: its text, its blocks, what it forwards or attaches, and its files' words."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from hindbrain.ingest.chats.fields import Record, detail, nested

_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_PARTS_WITH_TEXT = ("pretext", "title", "value", "text", "fields", "elements", "rows", "blocks")
_ONE_LINE = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
_CONTROLS = ("actions", "button")
_MENTIONS = {"user": "<@{user_id}>", "channel": "<#{channel_id}>", "broadcast": "<!{range}>", "emoji": ":{name}:"}


def message_text(record: Record, names: Mapping[str, str]) -> str:
    text, blocks = detail(record, "text"), _objects(record.get("blocks"))
    # `text` repeats the rich text that a person typed. Beside other blocks it may be only a summary.
    parts = [text, *(_text_in(block) for block in blocks if not (text and block.get("type") == "rich_text"))]
    parts += _attachments(record, names)
    parts += map(_file_text, files_of(record))
    parts.append(detail(record, "comment", "comment"))
    kept: list[str] = []
    for part in (_readable(part, names) for part in parts):
        if part.strip() and not any(part in earlier for earlier in kept):
            kept.append(part)
    return "\n".join(kept)


def files_of(record: Record) -> list[Record]:
    return _objects(record.get("files") or [record.get("file")])


def _objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _attachments(record: Record, names: Mapping[str, str]) -> Iterator[str]:
    for attachment in _objects(record.get("attachments")):
        if attachment.get("is_share") or attachment.get("is_msg_unfurl"):
            author = names.get(detail(attachment, "author_id")) or detail(attachment, "author_name")
            blocks = [nested(item, "message", "blocks") for item in _objects(attachment.get("message_blocks"))]
            said = detail(attachment, "text") or _text_in(blocks) or _text_in(attachment)
            words = "\n".join(filter(None, [said, *map(_file_text, files_of(attachment))]))
            yield f"Forwarded from {author or detail(attachment, 'author_subname') or 'someone'}:\n{words}"
        # The preview of a link that a person wrote is the web page's text, not theirs.
        elif record.get("bot_id") or not (record.get("text") and attachment.keys() & {"from_url", "original_url"}):
            yield _text_in(attachment)


def _file_text(file: Record) -> str:
    """An export holds no files, only a snippet's, mail's or clip's first words and what a person wrote about it."""
    title = detail(file, "title") or detail(file, "name")
    content = (
        detail(file, "plain_text") or detail(file, "preview") or detail(file, "transcription", "preview", "content")
    )
    words = list(filter(None, [content, detail(file, "initial_comment", "comment")]))
    return "\n".join([f"File: {title}", *words]) if words or title != detail(file, "name") else ""


def _text_in(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text_in, value)))
    if not isinstance(value, dict):
        return value if isinstance(value, str) else ""
    kind = detail(value, "type")
    if kind in _ONE_LINE:
        return "".join(map(_text_in, _objects(value.get("elements"))))
    if kind in _MENTIONS:
        return re.sub(r"\{(\w+)\}", lambda field: detail(value, field[1]), _MENTIONS[kind])
    if kind == "link":
        return f"<{detail(value, 'url')}|{detail(value, 'text')}>"
    if kind in _CONTROLS:
        return ""
    return _text_in([value.get(name) for name in _PARTS_WITH_TEXT]) or detail(value, "fallback")


def _readable(text: str, names: Mapping[str, str]) -> str:
    def spelled(found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        if target[0] in "@#":
            return target[0] + (names.get(target[1:]) or label or target[1:])
        if target[0] == "!":
            return label or f"@{target[1:]}"
        if not label:
            return target
        return label if target.endswith(label) else f"{label} ({target})"

    return _MARKUP.sub(spelled, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
