"""ChatGPT's export: conversations that are trees of messages, of which `current_node` ends the branch that was kept."""

import re
from collections.abc import Iterator

from hindbrain.base import times
from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.fields import Malformed, Record, detail, guarded, nested, object_field, unknown
from hindbrain.ingest.chats.injected import MEDIA, REASONING
from hindbrain.ingest.chats.json_items import read_items
from hindbrain.ingest.chats.reader import digest, is_dialogue
from hindbrain.ingest.chats.tool_text import json_object
from hindbrain.ingest.chats.web_chats import ABANDONED, HIDDEN, WebChatReader, branch_to
from hindbrain.ingest.events import Event, LeftOut
from hindbrain.palace.records import Role
from hindbrain.palace.tool_calls import Outcome

_HIDDEN_KINDS = ("user_editable_context", "model_editable_context", "app_pairing_content")
_REASONING_KINDS = ("thoughts", "reasoning_recap")
_TEXT_FIELDS = ("title", "url", "text", "result")
# The text marks widgets, such as citations, with private-use characters. Only an entity's name is kept.
_ENTITY = re.compile('\ue200(?:product_)?entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')
_WIDGET = re.compile(" ?\ue200[^\ue200\ue201]*\ue201|[\ue203\ue204\ue206]|【[\\d:]+†[^【】]*】")


def recognises(file: ChatFile) -> bool:
    return file.is_json_with(r'"mapping"\s*:\s*\{', r'"(current_node|create_time|author)"\s*:', r'"message"\s*:')


def read(file: ChatFile) -> Iterator[Event]:
    return read_items(file.stream, "conversation", _conversation)


def _conversation(record: Record) -> Iterator[Event]:
    nodes = {key: node for key, node in object_field(record, "mapping").items() if isinstance(node, dict)}
    if not nodes:
        return
    leaf = detail(record, "current_node")
    kept = branch_to(leaf if leaf in nodes else _newest_leaf(nodes), nodes, "parent")
    name = detail(record, "conversation_id") or detail(record, "id") or digest(f"{kept[0]} {record.get('create_time')}")
    chat = Reader(name, record.get("create_time"))
    for key in kept:
        if nodes[key].get("message") is not None:
            yield from guarded(chat.node(key, nodes[key]))
    yield from chat.end_call()
    yield from chat.named(detail(record, "title"), record.get("update_time"))
    yield from (LeftOut(ABANDONED) for key in nodes.keys() - kept if nodes[key].get("message"))
    yield from chat.left_behind(nodes, kept)


def _newest_leaf(nodes: dict[str, Record]) -> str:
    def time(key: str) -> str:
        return times.stamp_of(nested(nodes[key], "message", "create_time")) or ""

    parents = {detail(node, "parent") for node in nodes.values()}
    return max(reversed([key for key in nodes if key not in parents] or list(nodes)), key=time)


class Reader(WebChatReader):
    def __init__(self, conversation: str, started: object) -> None:
        super().__init__("chatgpt", conversation, started)
        self._call = ""
        self._outputs: list[str] = []
        self._outcome: Outcome = "unknown"

    def node(self, key: str, node: Record) -> Iterator[Event]:
        message = object_field(node, "message")
        content, role = object_field(message, "content"), detail(message, "author", "role")
        self.move_to(message.get("create_time"))
        if reason := _why_left_out(message, role):
            yield LeftOut(reason)
        elif role not in ("user", "assistant", "tool"):
            yield from unknown("a speaker", role)
        elif (text := _text(content)) is None:
            yield from unknown("content", content.get("content_type"))
        else:
            parts = content.get("parts") or ()
            yield from (LeftOut(MEDIA) for part in parts if isinstance(part, dict) and "text" not in part)
            yield from self._said(key, message, role, text) if is_dialogue(role) else self._output(key, message, text)

    def end_call(self) -> Iterator[Event]:
        """A tool may answer one call in several messages."""
        if self._outputs:
            yield from self.result(self._call, "\n\n".join(filter(None, self._outputs)), self._outcome)
        self._call, self._outputs, self._outcome = "", [], "unknown"

    def _said(self, key: str, message: Record, role: Role, text: str) -> Iterator[Event]:
        yield from self.end_call()
        recipient = detail(message, "recipient") or "all"
        if role == "user":
            yield from self.message(key, role, text)
        elif recipient == "all" and detail(message, "content", "content_type") != "code":
            yield from self.message(key, role, _WIDGET.sub("", _ENTITY.sub(r"\1", text)))
        else:
            self._call = key
            yield from self.call(key, "code" if recipient == "all" else recipient, json_object(text) or text)

    def _output(self, key: str, message: Record, text: str) -> Iterator[Event]:
        if not self._call:
            if not text.strip():
                return
            self._call = key
            yield from self.call(key, detail(message, "author", "name") or "tool", None)
        self._outputs.append(text)
        status = detail(message, "metadata", "aggregate_result", "status")
        if status.startswith("failed") or detail(message, "content", "content_type") == "system_error":
            self._outcome = "failed"
        elif status == "success":
            self._outcome = "ok"


def _why_left_out(message: Record, role: str) -> str:
    kind, metadata = detail(message, "content", "content_type"), message.get("metadata")
    if nested(metadata, "is_visually_hidden_from_conversation"):
        return HIDDEN
    if role in ("system", "developer") or kind in _HIDDEN_KINDS:
        return HIDDEN
    # The first reasoning models' thoughts came as the output of a tool.
    is_old_thought = role == "tool" and detail(metadata, "initial_text") in ("Thinking", "Reasoning")
    is_analysis = role == "assistant" and (message.get("channel"), message.get("recipient")) == ("analysis", "all")
    return REASONING if kind in _REASONING_KINDS or is_old_thought or is_analysis else ""


def _text(content: Record) -> str | None:
    """None for a shape with no known place for text."""
    if (parts := content.get("parts")) is not None:
        if not isinstance(parts, list):
            raise Malformed("the field 'parts' is not a list")
        return "\n".join(filter(None, (part if isinstance(part, str) else detail(part, "text") for part in parts)))
    texts = [content[name] for name in _TEXT_FIELDS if isinstance(content.get(name), str)]
    return "\n".join(filter(None, texts)) if texts else None
