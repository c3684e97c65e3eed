"""The last step of a search: reads the best candidates, for what only their text can show."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hindbrain.palace.records import ROLES, Drawer, Passage
from hindbrain.search.query import Query, plain
from hindbrain.search.ranker import Weights

# Chats that were pasted or converted say who speaks at the start of each message.
_LABEL = re.compile(r"(\w[\w .-]{0,30}): ").match
_REWOUND_SHARE = 0.5
_JUST_BELOW = 0.99


class Hit(NamedTuple):
    passage: Passage
    score: float
    conclusion: Passage | None = None  # Of its turn, if that is another drawer.


def best_of_each_drawer(candidates: Iterable[Hit], query: Query, weights: Weights) -> list[Hit]:
    words = set(re.findall(r"\w+", query.text.lower()))
    hits: dict[str, Hit] = {}
    for passage, score, _ in candidates:
        score *= 1 + weights.literal * _literal_share(query, passage)
        score *= 1 + weights.speaker * (_first_name(passage.drawer) in words)
        if passage.drawer.id not in hits or score > hits[passage.drawer.id].score:
            hits[passage.drawer.id] = Hit(passage, score)
    hits.update(_rewound_lowered(list(hits.values())))
    shown: set[str] = set()
    for passage, score, _ in best_first(hits.values()):
        if passage.text in shown:
            hits[passage.drawer.id] = Hit(passage, score * (1 - weights.repeat))
        shown.add(passage.text)
    return best_first(hits.values())


def _rewound_lowered(hits: list[Hit]) -> dict[str, Hit]:
    """What the user took back loses a share, and never leads what stood in its own conversation."""
    lowered = {}
    for passage, score, _ in hits:
        if passage.drawer.is_rewound:
            near = (hit for hit in hits if hit.passage.drawer.conversation == passage.drawer.conversation)
            stood = max((hit.score for hit in near if not hit.passage.drawer.is_rewound), default=score)
            lowered[passage.drawer.id] = Hit(passage, min(score * _REWOUND_SHARE, stood * _JUST_BELOW))
    return lowered


def best_first(hits: Iterable[Hit]) -> list[Hit]:
    # Ties go to the later text, which is more likely to be current.
    return sorted(hits, key=lambda hit: (hit.score, hit.passage.drawer.said_at), reverse=True)


def _literal_share(query: Query, passage: Passage) -> float:
    if not query.literals:
        return 0.0
    text = plain(passage.text)
    return sum(literal in text for literal in query.literals) / len(query.literals)


def _first_name(drawer: Drawer) -> str:
    if drawer.kind not in ("message", "commit"):
        return ""
    name = drawer.speaker if drawer.speaker not in ROLES else (label := _LABEL(drawer.text)) and label[1]
    return (name or "").lower().partition(" ")[0]
