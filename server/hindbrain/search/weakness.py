"""Whether nothing matched well. Coverage is the share of what is rare in the query that one hit holds."""

import math
from collections.abc import Mapping, Sequence

from hindbrain.palace.index import analyser
from hindbrain.palace.index.excerpt import best_window
from hindbrain.palace.records import Passage
from hindbrain.search.keywords import KeywordScores
from hindbrain.search.query import Query

# These are calibrated with `benchmarks/recall.py`.
_SURE_COVERAGE = 0.7  # Tool output has no vectors, so its words must be able to count by themselves.
# In a small palace, a close passage is good evidence, and a word that nobody used is none against.
_ENOUGH_EVIDENCE = 0.62  # The best cosine, plus half the best coverage.
_ENOUGH_COVERAGE_ALONE = 0.37  # When there are no vectors at all.
# In a large one something is always close, but a subject that came up has been called by its name.
_LARGE_BASE, _LARGE_PER_UNSAID, _LARGE_PER_COSINE = 0.33, 0.85, 0.6
_USUAL_COSINE = 0.45
_SMALL, _LARGE = 1_000, 20_000  # In passages.
_HITS_READ = 5
_TOOL_LINE_CHARS = 120


def is_weak(query: Query, hits: Sequence[Passage], keywords: KeywordScores, top_cosine: float, passages: int) -> bool:
    """A top hit must hold enough of the query's words. `top_cosine` is 0 if there is none."""
    if not hits:
        return True
    if not query.topic and query.periods:
        return not any(map(query.names_time_of, hits))
    wanted = {term: weight for term, weight in keywords.rarity.items() if term not in query.date_terms}
    total = sum(wanted.values())
    unsaid = sum(wanted.get(term, 0) for term in keywords.unsaid) / (total or 1)
    enough = total * _coverage_needed(top_cosine, unsaid, passages)
    return enough > 0 and not any(_coverage(hit, wanted, len(query.text)) >= enough for hit in hits[:_HITS_READ])


def _coverage_needed(top_cosine: float, unsaid: float, passages: int) -> float:
    if_small = 2 * (_ENOUGH_EVIDENCE - top_cosine) if top_cosine else _ENOUGH_COVERAGE_ALONE
    if_large = _LARGE_BASE + _LARGE_PER_UNSAID * unsaid - _LARGE_PER_COSINE * (top_cosine or _USUAL_COSINE)
    largeness = min(math.log(max(passages / _SMALL, 1), _LARGE / _SMALL), 1)
    return min(if_small + largeness * (if_large - if_small), _SURE_COVERAGE)


def _coverage(hit: Passage, wanted: Mapping[str, float], query_chars: int) -> float:
    text = hit.text
    if hit.drawer.kind == "tool":
        # Long output holds most common words somewhere, so only words that are close together count.
        text = text[slice(*best_window(text, wanted, _TOOL_LINE_CHARS + query_chars))]
    held = analyser.count_terms(f"{text} {hit.drawer.details.get('path', '')}")
    return sum(weight for term, weight in wanted.items() if term in held)
