"""Claude.ai's export: a list of conversations, or one alone, each with its `chat_messages`."""

import re
from collections.abc import Iterator

from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.fields import Malformed, Record, blocks_field, detail, guarded, text_field, unknown
from hindbrain.ingest.chats.injected import MEDIA, REASONING
from hindbrain.ingest.chats.json_items import read_items
from hindbrain.ingest.chats.reader import digest
from hindbrain.ingest.chats.tool_text import content_text
from hindbrain.ingest.chats.web_chats import ABANDONED, WebChatReader, branch_to
from hindbrain.ingest.events import Event, LeftOut, Problem
from hindbrain.palace.records import Role

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_WITH_TEXT = ("text", "voice_note")
_LEFT_OUT = {"thinking": REASONING, "redacted_thinking": REASONING, "image": MEDIA, "document": MEDIA}
_BOOKKEEPING = ("token_budget", "flag")
# Older replies hold thoughts and artifacts as tags in their text. A reply that was stopped leaves one open.
_TAGGED = re.compile(r"<(antThinking|antArtifact)\b([^<>]*)>(.*?)(?:</\1>\s*|\Z)", re.DOTALL)
_TITLE = re.compile(r'title="([^"]*)"')


def recognises(file: ChatFile) -> bool:
    return file.is_json_with(r'"chat_messages"\s*:\s*\[', r'"(uuid|sender)"\s*:')


def read(file: ChatFile) -> Iterator[Event]:
    return read_items(file.stream, "conversation", _conversation)


def _conversation(record: Record) -> Iterator[Event]:
    messages = record.get("chat_messages")
    if not isinstance(messages, list):
        raise Malformed("the field 'chat_messages' is not a list")
    name = detail(record, "uuid") or digest(f"{record.get('name')} {record.get('created_at')}")
    chat = WebChatReader("claude-ai", name, record.get("created_at"))
    yield from (Problem("", "a message is not an object") for item in messages if not isinstance(item, dict))
    nodes = {detail(item, "uuid") or str(at): item for at, item in enumerate(messages) if isinstance(item, dict)}
    kept = list(nodes)
    leaf = detail(record, "current_leaf_message_uuid")
    if leaf in nodes and all("parent_message_uuid" in node for node in nodes.values()):
        kept = branch_to(leaf, nodes, "parent_message_uuid")
    for key in kept:
        yield from guarded(_message(chat, key, nodes[key]))
    yield from chat.named(detail(record, "name"), record.get("updated_at"))
    yield from [LeftOut(ABANDONED)] * (len(nodes) - len(kept))
    yield from chat.left_behind(nodes, kept)


def _message(chat: WebChatReader, key: str, message: Record) -> Iterator[Event]:
    role = _ROLES.get(detail(message, "sender"))
    if role is None:
        yield from unknown("a speaker", message.get("sender"))
        return
    chat.move_to(message.get("created_at"))
    # `text` repeats the blocks with thoughts and placeholders mixed in, so it is read only if there are no blocks.
    blocks = blocks_field(message, "text" if not message.get("content") and "text" in message else "content")
    text = "\n\n".join(text_field(block, "text") for block in blocks if block.get("type") in _WITH_TEXT)
    if role == "assistant":
        yield from chat.message(key, role, _TAGGED.sub("", text).strip())
        yield from _tagged(chat, key, text)
    else:
        yield from chat.message(key, role, text)
    yield from _other_blocks(chat, key, blocks)
    for number, attachment in enumerate(message.get("attachments") or ()):
        if content := detail(attachment, "extracted_content"):
            yield from chat.call(f"{key}:attachment:{number}", "attachment", detail(attachment, "file_name"))
            yield from chat.result(f"{key}:attachment:{number}", content, "ok")
    yield from (LeftOut(MEDIA) for _ in message.get("files") or ())


def _tagged(chat: WebChatReader, key: str, text: str) -> Iterator[Event]:
    for number, (tag, attributes, body) in enumerate(_TAGGED.findall(text)):
        if tag == "antThinking":
            yield LeftOut(REASONING)
        else:
            title = "".join(_TITLE.findall(attributes))
            yield from chat.call(f"{key}:artifact:{number}", "artifact", f"{title}\n{body.strip()}".strip())


def _other_blocks(chat: WebChatReader, key: str, blocks: list[Record]) -> Iterator[Event]:
    # Many exports give calls no ids, and then results come in the order of their calls.
    waiting: list[tuple[str, str]] = []
    for number, block in enumerate(blocks):
        kind, call = detail(block, "type"), f"{key}:tool:{number}"
        if kind == "tool_use":
            waiting.append((detail(block, "id"), call))
            yield from chat.call(call, detail(block, "name") or "tool", block.get("input"))
        elif kind == "tool_result":
            if waiting:
                at = next((at for at, (name, _) in enumerate(waiting) if name == block.get("tool_use_id")), 0)
                call = waiting.pop(at)[1]
            output = content_text(block.get("content"))
            yield from chat.result(call, output, "failed" if block.get("is_error") else "ok")
        elif kind in _LEFT_OUT:
            yield LeftOut(_LEFT_OUT[kind])
        elif kind not in _WITH_TEXT + _BOOKKEEPING:
            yield from unknown("a block", kind)
