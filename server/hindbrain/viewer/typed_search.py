"""Searches for what a person has typed so far. The index knows only whole words, and the last may be unfinished."""

import re
from collections import Counter
from typing import NamedTuple

from hindbrain.base import limits
from hindbrain.operations.drawers import Filters, make_filter
from hindbrain.operations.search import SearchResult, find
from hindbrain.operations.session import Session
from hindbrain.palace.index.analyser import count_terms, is_unspaced
from hindbrain.palace.index.stop_words import STOP_WORDS
from hindbrain.palace.records import KINDS, Drawer, Filter, Order, Passage
from hindbrain.palace.store import Store
from hindbrain.search.hits import Hit

MOST_HITS = 60
# A space or a punctuation mark after the last word finishes it.
_LAST_WORD = re.compile(r"(?<![\w./-])[\w./-]{2,80}\w\Z").search
_PROSE = tuple(kind for kind in KINDS if kind != "tool")
# Only this many of the newest drawers are scanned, since their text is read at every keystroke.
_AMONG_PROSE, _AMONG_CALLS = 30_000, 10_000
_SAMPLE = 60
_COMMON_PASSAGES = 300
_MATCH_CHARS = 300
# Letters are taken as a word if they were said as one this often, or in this share of the texts that hold them.
_ENOUGH_USES, _WORD_SHARE = 5, 0.2
_OFFERED = 3


class TypedSearch(NamedTuple):
    found: SearchResult
    marked: str  # What to highlight in the hits.
    completed: str  # The word that was searched in place of the last one, if any.
    offers: list[tuple[str, str]]  # Other words that the last one may be, each with its query.


def search_as_typed(session: Session, query: str, filters: Filters, order: Order) -> TypedSearch:
    store, where = session.store, make_filter(session, filters)
    last = _LAST_WORD(query[: limits.QUERY_CHARS])
    letters, head = (last[0], query[: last.start()]) if last else ("", query)
    may_go_on = letters and not (head and letters.lower() in STOP_WORDS) and not _is_common(store, letters)
    holders = _holding(store, letters, where) if may_go_on else []
    words = _longer_words(letters, holders)
    exact = _said_whole(store, letters, where) if words else []
    is_word = len(exact) >= _ENOUGH_USES or len(_with_word(letters, holders)) >= _WORD_SHARE * len(holders)
    completed = words.pop(0) if words and not is_word else ""
    searched = head + completed if completed else query
    found = find(session, searched, filters, limit=MOST_HITS, max_chars=limits.REPLY_CHARS, order=order)
    marked = found.query.text
    if holders and not head.strip():
        found, marked = _letters_first(found, letters, exact if completed else [], holders, order), letters
    offered = [letters] * bool(exact) + words if completed else []
    return TypedSearch(found, marked, completed, [(word, f"{head}{word} ") for word in offered[:_OFFERED]])


def _is_common(store: Store, letters: str) -> bool:
    """Most queries end in a common word, and the index tells that without a scan."""
    terms = _term(letters)
    return len(terms) == 1 and store.index.holding(*terms).count(",") >= _COMMON_PASSAGES


def _holding(store: Store, letters: str, where: Filter) -> list[Drawer]:
    """Recent drawers with these letters. Tool calls are long, so they are read only if little prose has them."""
    if where.kinds:
        return store.drawers.containing(letters, where, _SAMPLE, _AMONG_CALLS)
    found = store.drawers.containing(letters, where._replace(kinds=_PROSE), _SAMPLE, _AMONG_PROSE)
    if len(found) < _ENOUGH_USES:
        found += store.drawers.containing(letters, where._replace(kinds=("tool",)), _SAMPLE, _AMONG_CALLS)
    return found


def _longer_words(letters: str, holders: list[Drawer]) -> list[str]:
    """The words that start with the letters, the most used first, and one form of each."""
    if not holders or is_unspaced(letters[-1]):
        return []
    endings = re.compile(rf"(?<![^\W_]){re.escape(letters)}\w{{1,60}}", re.IGNORECASE).findall
    uses = Counter(word for drawer in holders for word in dict.fromkeys(endings(drawer.text)))
    by_term = {_term(letters): letters}
    # A word is also used by the longer ones that start with it.
    common = [(word, word.lower(), count) for word, count in uses.most_common(_SAMPLE)]
    merits = {word: sum(n for _, other, n in common if other.startswith(lower)) for word, lower, _ in common}
    for word in sorted(merits, key=merits.__getitem__, reverse=True):
        by_term.setdefault(_term(word), word)
    return list(by_term.values())[1:]


def _term(word: str) -> tuple[str, ...]:
    return tuple(count_terms(word))


def _said_whole(store: Store, letters: str, where: Filter) -> list[Drawer]:
    terms = list(count_terms(letters))
    found = store.drawers.holding(terms, where._replace(kinds=where.kinds or _PROSE), _ENOUGH_USES) if terms else []
    # The index does not know whether the parts of `dry-r` stand together.
    return found if len(terms) == 1 else _with_word(letters, found)


def _with_word(word: str, drawers: list[Drawer]) -> list[Drawer]:
    alone = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.IGNORECASE).search
    return [drawer for drawer in drawers if alone(drawer.text)]


def _letters_first(
    found: SearchResult, letters: str, exact: list[Drawer], holders: list[Drawer], order: Order
) -> SearchResult:
    """All text that holds the letters, and then the hits that are only like them."""
    in_text = re.compile(re.escape(letters), re.IGNORECASE).search
    ranked, terms = {hit.passage.drawer.id: hit for hit in found.hits}, set(_term(letters))
    hits: dict[str, Hit] = {}
    for drawer in (*exact, *(hit.passage.drawer for hit in found.hits), *holders):
        hit = ranked.get(drawer.id) or Hit(Passage(0, drawer, 0, 0), 0)
        is_named = drawer.id in ranked and not hit.passage.number
        if is_named or terms <= count_terms(hit.passage.text).keys():
            hits[drawer.id] = hit
        elif match := in_text(drawer.text, hit.passage.start) or in_text(drawer.text):
            passage = hit.passage._replace(start=match.start(), stop=match.end() + _MATCH_CHARS)
            hits[drawer.id] = hit._replace(passage=passage)
    listed = [*hits.values(), *(hit for key, hit in ranked.items() if key not in hits and not found.weak)]
    if order != "relevance":
        listed = sorted(listed, key=lambda hit: hit.passage.drawer.said_at, reverse=order == "newest")
    # What was noted of a weak or respelt search is not true of these hits.
    is_other = found.weak or not in_text(found.query.text)
    return found._replace(hits=listed[:MOST_HITS], weak=False, notes=[] if is_other else found.notes)
