"""Puts first what a query names: a commit, a pull request, or a conversation by its id or the words of its title."""

import re
from collections.abc import Sequence
from functools import lru_cache

from hindbrain.palace.commits import commit_of
from hindbrain.palace.index.analyser import count_terms
from hindbrain.palace.index.passages import PROSE_CHARS, cut
from hindbrain.palace.index.tags import OPENED, SHORT_HASH, pulls_in
from hindbrain.palace.records import Conversation, Drawer, Filter, Passage
from hindbrain.palace.store import Store
from hindbrain.search.hits import Hit
from hindbrain.search.query import Query
from hindbrain.search.searcher import Found
from hindbrain.work.conversations import is_same_title, opening_of

_COULD_BE_AN_ID = re.compile(r"[a-fA-F]{4,}|(?=.*[\d_-])\S{4,}").fullmatch
_HASHES = re.compile(r"\b[0-9a-f]{7,64}\b").findall
_MOST_WORDS_WITH_A_NUMBER = 3  # A longer query asks about something in the commit or pull request.
_MOST_TITLE_TERMS = 30
_Key = tuple[str, str]  # A conversation's host and id.


def with_named_first(store: Store, query: Query, where: Filter, found: Found, limit: int) -> Found:
    """An id or a whole title gives the opening request. Words of a title give the best hit there, if there is one."""
    titled = _titled(store, query, where)
    exact = _with_id(store, query.text.strip(), where) or [r[:2] for r in titled if is_same_title(r.title, query.text)]
    are_distinctive = len(query.terms) > 1 and len({record.title for record in titled}) == 1
    named = exact or [record[:2] for record in titled if found.weak or are_distinctive]
    best = {} if exact else {_key(hit.passage.drawer): hit for hit in reversed(found.hits)}
    first = _made(store, query, where, found.hits) or [
        best.get(key) or _opening(store, key, where) for key in named[:limit]
    ]
    if not (hits := list(filter(None, first))):
        return found
    top, shown = max((hit.score for hit in found.hits), default=1.0), {hit.passage.drawer.id for hit in hits}
    # Weak hits would pass for good ones, since the reply is no longer marked.
    rest = [hit for hit in found.hits if not found.weak and hit.passage.drawer.id not in shown]
    return found._replace(hits=[*(hit._replace(score=top) for hit in hits), *rest][:limit], weak=False)


def _made(store: Store, query: Query, where: Filter, hits: Sequence[Hit]) -> list[Hit | None]:
    """The commit with a hash that the query holds, or the call that made it or opened its pull request."""
    if len(query.subject) > _MOST_WORDS_WITH_A_NUMBER:
        return []
    hashes = [name[:SHORT_HASH] for name in _HASHES(query.text.lower())]
    numbers = [number for _, number in pulls_in(query.text)] or re.findall(r"#(\d{1,9})\b", query.text)
    commits = [hit.passage.drawer for hit in hits if hit.passage.drawer.kind == "commit"]
    ids = [drawer.id for drawer in commits if commit_of(drawer).hash[:SHORT_HASH] in hashes]
    ids += [tag.drawer for tag in store.drawers.tagged("commit", where, hashes)]
    ids += [tag.drawer for tag in store.drawers.tagged("pull", where, numbers) if tag.value.startswith(OPENED)]
    return [_start_of(drawer) for drawer in store.drawers.get(ids[:1]).values()]


def _with_id(store: Store, text: str, where: Filter) -> Sequence[_Key]:
    known = store.drawers.conversations(Filter(where.wings)) if _COULD_BE_AN_ID(text) else []
    started = [each[:2] for each in known if each.name.startswith((text, text.lower()))]
    return started if len(started) == 1 else [key for key in started if key[1] == text]


def _titled(store: Store, query: Query, where: Filter) -> list[Conversation]:
    """The conversations whose title holds all the words of the query, the last titled first."""
    if not 0 < len(query.terms) <= _MOST_TITLE_TERMS:
        return []
    records = store.conversations.titled(lambda title: _terms_of(title).issuperset(query.terms))
    found = [record for record in records if where.admits(record.wing)]
    return sorted(found, key=lambda record: (record.titled_at, record.conversation), reverse=True)


@lru_cache(maxsize=20_000)
def _terms_of(title: str) -> frozenset[str]:
    return frozenset(count_terms(title))


def _key(drawer: Drawer) -> _Key:
    return drawer.host, drawer.conversation


def _opening(store: Store, key: _Key, where: Filter) -> Hit | None:
    drawer = opening_of(store, where._replace(host=key[0], conversation=key[1]))
    return drawer and _start_of(drawer)


def _start_of(drawer: Drawer) -> Hit:
    return Hit(Passage(0, drawer, *cut(drawer.text, PROSE_CHARS)[0]), 0)
