"""Finds conversations and names them."""

import re
from collections.abc import Sequence

from hindbrain.base.errors import HindbrainError
from hindbrain.base.text import clipped
from hindbrain.palace.records import NO_WING, Conversation, ConversationSummary, Drawer, Filter, conversation_key
from hindbrain.palace.store import Store

SHORT_ID = 13  # Codex's ids start with the time, so eight characters are not enough.
_TITLE_CHARS = 110
_OPENINGS = 8
_SHORTEST_ID_START = 4
_MOST_NAMED = 5
_GREETING = r"(?i)\W*(?:hi|hey|hello)(?: there)?\W*"
# A host's review command opens every conversation with the same words.
_REVIEW = r"Review the (?:code changes against the base branch '(\S+)'\. |current code changes \(staged, unstaged)"


def record_of(store: Store, host: str, conversation: str) -> Conversation:
    """A conversation that came from release 0.1.0 without its transcript has only its wing."""
    key = conversation_key(Conversation(host, conversation))
    found = store.conversations.get([key]).get(key)
    return found or Conversation(host, conversation, store.drawers.wing_of_conversation(host, conversation) or NO_WING)


def title_of(store: Store, host: str, conversation: str) -> str:
    """The host's own, or else the opening request. A review is named after its branch."""
    title = record_of(store, host, conversation).title
    if title and not re.match(_REVIEW, title):
        return _shortened(title)
    opening = opening_of(store, Filter(host=host, conversation=conversation))
    if not opening or opening.kind != "message":
        return "A conversation of tool calls"
    if review := re.match(_REVIEW, opening.text):
        against = f"against {review[1]}" if review[1] else "before committing"
        return _shortened(f"Review of {opening.branch or 'changes'} {against}")
    return _shortened(opening.text.partition("\n")[0].lstrip("# ") if is_pasted_plan(opening) else opening.text)


def opening_of(store: Store, where: Filter) -> Drawer | None:
    """Of a conversation's drawers that `where` lets through, its plan or first request, or else the first of any."""
    openings = store.drawers.oldest(where._replace(kinds=where.kinds or ("message",)), _OPENINGS)
    if openings and is_pasted_plan(openings[0]):
        return openings[0]
    return min(
        openings or store.drawers.oldest(where, 1),
        key=lambda d: (bool(d.agent), d.speaker != "user", d.is_rewound, bool(re.fullmatch(_GREETING, d.text))),
        default=None,
    )


def is_short(request: str) -> bool:
    """Such as "yes, commit it", which says little without what came before."""
    return len(request) < 50 and len(request.split()) <= 6


def is_pasted_plan(opening: Drawer) -> bool:
    """A host may begin a fresh conversation with the plan that its agent made in the last."""
    return opening.speaker == "assistant" and opening.text.startswith("#")


def find_conversation(store: Store, name: str, wings: Sequence[str] | None = None) -> ConversationSummary | None:
    """By its id, the start of its id, one of its drawers' ids, or its title. Of like titles the newest is meant."""
    name = name.strip().replace("\0", "")
    known = store.drawers.conversations(Filter(wings=None if wings is None else tuple(wings))) if name else []
    if same := next((each for each in known if each.name == name), None):
        return same
    key = store.drawers.ids_of_aliases([name]).get(name, name)
    if drawer := store.drawers.get([key]).get(key):
        return next((each for each in known if each[:2] == (drawer.host, drawer.conversation)), None)
    started = [each for each in known if len(name) >= _SHORTEST_ID_START and each.name.startswith(name.lower())]
    if len(started) > 1:
        names = ", ".join(each.name for each in started[:_MOST_NAMED])
        raise HindbrainError(
            f"{len(started)} conversations' ids start with {name!r}, such as {names}. Give more of it."
        )
    titled = (each for each in known if is_same_title(title_of(store, *each[:2]), name))
    return next(iter(started or titled), None)


def is_same_title(one: str, other: str) -> bool:
    return _shortened(one).casefold() == _shortened(other).casefold()


def _shortened(text: str) -> str:
    title = clipped(text, _TITLE_CHARS)
    whole_words = title.rpartition(" ")[0]
    return f"{whole_words}…" if title.endswith("…") and len(whole_words) > _TITLE_CHARS // 2 else title
