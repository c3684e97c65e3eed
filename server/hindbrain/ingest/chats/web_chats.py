"""What the readers of ChatGPT and Claude.ai share."""

from collections.abc import Iterator, Mapping

from hindbrain.base import times
from hindbrain.ingest.chats.fields import Record
from hindbrain.ingest.chats.reader import BaseReader
from hindbrain.ingest.events import About, Origin, Rewound

ABANDONED = "messages that were edited or regenerated"
HIDDEN = "system and hidden messages"
_PLACEHOLDERS = ("New chat", "Untitled")


class WebChatReader(BaseReader):
    """Reads one conversation. A message with no time of its own has the time of the one before."""

    def __init__(self, host: str, conversation: str, started: object) -> None:
        super().__init__("", {"origin": Origin(host, conversation)})
        self.said_at = _stamp(started)

    def move_to(self, time: object) -> None:
        self.said_at = _stamp(time) or self.said_at

    def named(self, title: str, time: object) -> Iterator[About]:
        return self.title("" if title in _PLACEHOLDERS else title, at=_stamp(time))

    def left_behind(self, nodes: Mapping[str, Record], kept: list[str]) -> Iterator[Rewound]:
        """An earlier export may have held the branch that the user has since left."""
        if len(kept) < len(nodes):
            yield Rewound(self.origin, sorted(nodes.keys() - kept), kept)


def _stamp(time: object) -> str | None:
    """Zero stands for no time, and seconds may be written as text."""
    if isinstance(time, str) and time.replace(".", "", 1).isdecimal():
        time = float(time)
    return times.stamp_of(time) if time else None


def branch_to(leaf: str, nodes: Mapping[str, Record], parent_field: str) -> list[str]:
    """The keys from the root to `leaf`."""
    path: dict[str, None] = {}
    key: object = leaf
    while isinstance(key, str) and key in nodes and key not in path:
        path[key] = None
        key = nodes[key].get(parent_field)
    return list(reversed(path))
