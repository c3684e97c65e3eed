"""Whether even the best hits are too poor to answer from."""

from collections.abc import Mapping, Sequence

from hindbrain.palace import analyser, times
from hindbrain.palace.records import Passage
from hindbrain.recall.excerpt import best_window
from hindbrain.recall.query import Query

CLOSE_COSINE = 0.42
_ENOUGH_COVERAGE = 0.55
_HITS_READ = 5
_TOOL_LINE_CHARS = 120


def is_weak(query: Query, hits: Sequence[Passage], rarity: Mapping[str, float], top_cosine: float) -> bool:
    """Weak unless some top hit is close in meaning, or holds most of what is rare in the query."""
    if not hits:
        return True
    if not query.topic and query.periods:
        said = [times.parse(hit.drawer.said_at) for hit in hits]
        return not any(period.start <= moment < period.end for period in query.periods for moment in said)
    wanted = {term: weight for term, weight in rarity.items() if term not in query.date_terms}
    if top_cosine >= CLOSE_COSINE:
        return False
    enough = _ENOUGH_COVERAGE * sum(wanted.values())
    return not any(_coverage(hit, wanted, len(query.text)) >= enough for hit in hits[:_HITS_READ])


def _coverage(hit: Passage, wanted: Mapping[str, float], query_chars: int) -> float:
    text = hit.text
    if hit.drawer.kind == "tool":
        # A page of output holds most common words somewhere, so they must stand together.
        text = text[slice(*best_window(text, wanted, _TOOL_LINE_CHARS + query_chars))]
    held = analyser.count_terms(f"{text} {hit.drawer.details.get('path', '')}")
    return sum(weight for term, weight in wanted.items() if term in held)
