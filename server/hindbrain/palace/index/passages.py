"""Cuts a drawer into the passages that are indexed, and describes each on a fixed-size card.

Ranking reads a million cards as one array, which is why they are packed bytes and not rows.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hindbrain.base import names, times
from hindbrain.palace.calls.prose import prose_in
from hindbrain.palace.index import analyser
from hindbrain.palace.index.tagging import tags_of
from hindbrain.palace.index.tags import Tag
from hindbrain.palace.records import KINDS, ROLES, Drawer
from hindbrain.palace.tool_calls import call_of

# Prose is cut shorter, because a small model blurs a long text. Tool output gets no vectors.
PROSE_CHARS = 700
CODE_CHARS = 1_200
_BREAKS = (("\n\n",), ("\n", ". ", "? ", "! ", "。"), ("; ", ", ", "，"), (" ",))

# A "dump" is what a tool fetched: a file or a page, which nobody in the conversation wrote. A "document" is a plan,
# a commit message or the like, whether it stands in a tool call or was pasted into a prompt.
VOICES = ("person", "assistant", "subagent", "tool", "dump", "document")
OUTPUT_VOICES = ("tool", "dump")
_LEAST_HEADINGS = 3

CARD_FIELDS = (
    ("number", "I"), ("drawer", "I"), ("wing", "I"), ("thread", "I"), ("room", "I"), ("said", "q"),
    ("length", "H"), ("distinct", "H"), ("siblings", "H"), ("kind", "B"), ("voice", "B"), ("asks", "B"),
)  # fmt: skip
_PLACE = struct.Struct("<" + "".join(code for _, code in CARD_FIELDS[:4]))
_TRAITS = struct.Struct("<" + "".join(code for _, code in CARD_FIELDS[4:]))
_LARGEST_COUNT = 0xFFFF


class IndexEntry(NamedTuple):
    start: int
    stop: int
    tokens: str  # Separated by spaces.
    traits: bytes  # The part of the card that does not depend on the store's own numbers.
    wants_vector: bool
    tags: Sequence[Tag]  # A drawer's first entry carries them all.

    def card(self, number: int, drawer: int, wing: int, thread: int) -> bytes:
        return _PLACE.pack(number, drawer, wing, thread) + self.traits


def card_in_wing(card: bytes, wing: int) -> bytes:
    number, drawer, _, thread = _PLACE.unpack_from(card)
    return _PLACE.pack(number, drawer, wing, thread) + card[_PLACE.size :]


def room_code(room: str) -> int:
    return zlib.crc32(names.fold(room).encode("utf-8", "replace"))


def cut(text: str, size: int) -> list[tuple[int, int]]:
    """Spans that cover `text`, each ending at the strongest break in its second half."""
    spans, start = [], 0
    while len(text) - start > size:
        # Leave enough for a last passage that can stand by itself.
        latest = min(start + size, len(text) - size // 5)
        stop = latest
        for marks in _BREAKS:
            found = max(text.rfind(mark, start + size // 2, latest) for mark in marks)
            if found >= 0:
                stop = found + 1
                break
        spans.append((start, stop))
        start = stop
    return [*spans, (start, len(text))]


def index_entries(drawer: Drawer) -> list[IndexEntry]:
    spans = list(_spans(drawer))
    heading = _heading(drawer)
    room, said = room_code(drawer.room), times.epoch_seconds(drawer.said_at)
    entries = []
    for start, stop, voice in spans:
        counts = analyser.count_terms(f"{heading} {drawer.text[start:stop]}")
        sizes = (min(size, _LARGEST_COUNT) for size in (counts.total(), len(counts), len(spans)))
        asks = drawer.text.find("?", start, stop) >= 0
        traits = _TRAITS.pack(room, said, *sizes, KINDS.index(drawer.kind), VOICES.index(voice), asks)
        tokens = " ".join(analyser.index_tokens(counts))
        wants_vector = voice not in OUTPUT_VOICES
        entries.append(IndexEntry(start, stop, tokens, traits, wants_vector, () if start else tags_of(drawer)))
    return entries


def _spans(drawer: Drawer) -> Iterator[tuple[int, int, str]]:
    """Each with its voice. The prose in a tool call is cut apart from the command and output around it."""
    text, voice = drawer.text, _voice(drawer)
    size = CODE_CHARS if drawer.kind in ("tool", "file") else PROSE_CHARS
    parts, at = [], 0
    for start, stop in prose_in(call_of(drawer)) if drawer.kind == "tool" else ():
        parts += [(at, start, size, voice), (start, stop, PROSE_CHARS, "document")]
        at = stop
    for first, last, chars, said_by in [*parts, (at, len(text), size, voice)]:
        if first < last or not text:
            yield from ((first + start, first + stop, said_by) for start, stop in cut(text[first:last], chars))


def _voice(drawer: Drawer) -> str:
    if drawer.kind == "tool":
        is_dump = drawer.details.get("action") in ("read", "web") and drawer.details.get("outcome") != "failed"
        return "dump" if is_dump else "tool"
    if drawer.agent or drawer.speaker == "subagent":
        return "subagent"
    if drawer.kind == "message" and drawer.speaker == "assistant":
        return "assistant"
    is_pasted = drawer.kind == "message" and drawer.text.count("\n## ") + drawer.text.count("\n### ") >= _LEAST_HEADINGS
    return "document" if is_pasted else "person"


def _heading(drawer: Drawer) -> str:
    """Words that are indexed with every passage of the drawer: a file's path, or a person's name."""
    if drawer.kind == "file":
        return str(drawer.details.get("path", ""))
    if drawer.kind in ("message", "commit") and drawer.speaker not in ROLES:
        return drawer.speaker
    return ""
