"""Cursor's older `.txt` transcripts: `user:` and `assistant:` on lines of their own, with tool calls in brackets."""

import re
from collections.abc import Iterator

from hindbrain.ingest.chats import injected
from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.readers.cursor import Reader
from hindbrain.ingest.events import Event, LeftOut

_MARKER = r"(?m)^\[(Thinking|Tool call|Tool result)\] ?"
# A prompt may quote a transcript, so the pattern passes over all that is inside its tags.
_TURN = r"(?s)(?:\A|\n\n)(user|assistant):\n((?:<user_query>\n.*?</user_query>|.)*?)(?=\n\n(?:user|assistant):\n|\Z)"


def recognises(file: ChatFile) -> bool:
    is_in_place = "agent-transcripts" in file.path and file.path.endswith(".txt")
    return file.text_head.startswith("user:\n") and (is_in_place or "<user_query>" in file.text_head)


def read(file: ChatFile) -> Iterator[Event]:
    reader = Reader(file.path, {})
    for turn in re.finditer(_TURN, file.text().strip()):
        text = re.sub(r"\n+Turn ended: (?:success\.|aborted\.|(?:error|aborted): .*)\Z", "", turn[2])
        if turn[1] == "user":
            yield from reader.said("user", text)
        else:
            yield from _reply(reader, text)


def _reply(reader: Reader, text: str) -> Iterator[Event]:
    opening, *parts = re.split(_MARKER, text)
    yield from reader.said("assistant", opening.strip())
    for marker, body in zip(parts[::2], parts[1::2], strict=True):
        first_line, _, rest = body.strip("\n" if marker == "Tool call" else "").partition("\n")
        if marker == "Tool call":
            _, *fields = re.split(r"(?:\A|\n)  ([\w-]+): ", rest)
            arguments = dict(zip(fields[::2], fields[1::2], strict=True))
            yield from reader.call(reader.call_key(first_line, arguments), first_line, arguments)
        elif marker == "Thinking":
            # Nothing marks where reasoning ends and the reply begins, so only its first line is surely reasoning.
            yield LeftOut(injected.REASONING)
            yield from reader.said("assistant", rest.strip())
