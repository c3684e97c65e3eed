"""Queries made up from what a palace holds, for showing search on text that nobody wrote questions about."""

import re

from hindbrain.operations.session import Session
from hindbrain.palace.records import Filter
from hindbrain.recall.stop_words import STOP_WORDS

_WORDS = 5


def sample_queries(session: Session, count: int) -> list[str]:
    drawers = session.store.drawers
    queries = []
    for drawer in drawers.newest(Filter(kinds=("message",), speaker="user"), 300) or drawers.newest(Filter(), 300):
        found = re.findall(r"\b[^\W\d_]{4,20}\b", drawer.text[:300].lower())
        words = [word for word in dict.fromkeys(found) if word not in STOP_WORDS]
        if len(words) >= _WORDS - 2:
            queries.append(" ".join(words[:_WORDS]))
    return list(dict.fromkeys(queries[:: max(1, len(queries) // count)]))[:count]
