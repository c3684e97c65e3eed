"""Searches the palace. `find` returns records, and `search` the same as a JSON reply."""

import os
import time
from datetime import datetime
from typing import NamedTuple, NotRequired, Required, TypedDict, Unpack

from hindbrain.base import limits, times
from hindbrain.base.errors import HindbrainError
from hindbrain.base.text import clipped
from hindbrain.ingest.files.versions import is_stale
from hindbrain.operations.drawers import Filters, ShownDrawer, describe, make_filter, title_over
from hindbrain.operations.facts import ShownFact, describe_fact, facts_named_by
from hindbrain.operations.named_hits import with_named_first
from hindbrain.operations.replies import without_empty
from hindbrain.operations.session import Session
from hindbrain.palace.index.excerpt import best_window
from hindbrain.palace.records import Fact, Filter, Passage
from hindbrain.palace.tool_calls import call_of
from hindbrain.scripts.locations import personal_path
from hindbrain.search.dates import Period
from hindbrain.search.embedder import Embedder
from hindbrain.search.hits import Hit
from hindbrain.search.query import Query, parse_query
from hindbrain.search.searcher import Order
from hindbrain.work.outdated import Outdated, outdated

_SHORTEST_USEFUL_CHARS = 200
_CALL_CHARS = 160
_USAGE_CHARS = 300


class ScriptHit(TypedDict):
    name: str
    usage: str
    scope: str


class SearchResult(NamedTuple):
    hits: list[Hit]  # Each passage is cut to its share of `max_chars`.
    weak: bool  # Nothing matched well.
    notes: list[str]
    facts: list[Fact]
    scripts: list[ScriptHit]


class ShownHit(ShownDrawer):
    text: str
    title: NotRequired[str]  # Of its conversation.
    stale: NotRequired[bool]
    outdated: NotRequired[Outdated | None]
    call: NotRequired[str]
    more: NotRequired[bool]  # The drawer is longer than this text.
    score: float


class SearchReply(TypedDict, total=False):
    results: Required[list[ShownHit]]
    facts: list[ShownFact]
    scripts: list[ScriptHit]
    weak: bool
    note: str


def search(
    session: Session,
    query: str,
    *,
    limit: int = 5,
    max_chars: int = 8_000,
    order: Order = "relevance",
    **filters: Unpack[Filters],
) -> SearchReply:
    found = find(session, query, filters, limit=limit, max_chars=max_chars, order=order)
    reply = SearchReply(
        results=[_shown(session, *hit) for hit in found.hits],
        facts=[without_empty(describe_fact(fact), "valid_from", "valid_to") for fact in found.facts],
        scripts=found.scripts,
        weak=found.weak,
        note=" ".join(found.notes),
    )
    return without_empty(reply, "facts", "scripts", "weak", "note")


def find(
    session: Session, query: str, filters: Filters, *, limit: int, max_chars: int, order: Order = "relevance"
) -> SearchResult:
    limits.check_length(query, "The query", limits.QUERY_CHARS)
    limits.check_range(limit, "limit", 1, limits.RESULTS)
    limits.check_range(max_chars, "max_chars", 1, limits.REPLY_CHARS)
    where = make_filter(session, filters)
    parsed = parse_query(query, datetime.now().astimezone(), _period_of(where))
    session.palace.searched_at = time.monotonic()
    notes = [] if session.palace.catch_up() else ["Some text has no vectors yet, and was searched by keyword only."]
    if (embedder := session.palace.model.embedder()) is None:
        notes.append(f"Searched by keyword only. {session.palace.why_no_model()}")
    preferred_wing = "" if filters.get("wing") else session.project_wing()
    found = session.palace.searcher.search(parsed, where, limit, embedder, preferred_wing, order)
    if order == "relevance" and not where.conversation:
        found = with_named_first(session.store, parsed, where, found, limit)
    hits: list[Hit] = []
    room_left = max_chars
    for passage, score in found.hits:
        if hits and room_left < min(len(passage.text), _SHORTEST_USEFUL_CHARS):
            notes.append(f"{len(found.hits) - len(hits)} more hits did not fit in max_chars.")
            break
        hits.append(Hit(_fitted(passage, parsed, room_left), score))
        room_left -= len(hits[-1].passage.text)
    if found.weak:
        notes.insert(0, _why_weak(session, where, bool(hits)))
    if where.room or where.kinds or where.source or where.branch or where.speaker or where.conversation:
        return SearchResult(hits, found.weak, notes, [], [])
    facts, scripts = facts_named_by(session, query, where.wings), _scripts(session, query, embedder)
    return SearchResult(hits, found.weak, notes, facts, scripts)


def _scripts(session: Session, query: str, embedder: Embedder | None) -> list[ScriptHit]:
    try:
        if not session.palace.offers_scripts or not os.path.isdir(personal_path()):
            return []
        from hindbrain.scripts.ranker import plain_answers

        return [
            {"name": entry.script, "usage": clipped(entry.line, _USAGE_CHARS), "scope": library.scope}
            for library, entry in plain_answers(session.folder, query, embedder)
        ]
    except (HindbrainError, OSError, ValueError):
        return []  # `mm_list` says what is wrong with a library. A search must go on.


def _period_of(where: Filter) -> Period | None:
    if not (where.since or where.before):
        return None
    return Period(times.parse(where.since or "1970-01-01"), times.parse(where.before or "9999-01-01"), "")


def _fitted(passage: Passage, query: Query, size: int) -> Passage:
    start, stop = best_window(passage.text, query.terms, size)
    return passage._replace(start=passage.start + start, stop=passage.start + stop)


def _shown(session: Session, passage: Passage, score: float) -> ShownHit:
    drawer, text = passage.drawer, passage.text
    hit = ShownHit(
        drawer_id=drawer.id,
        text=text,
        **describe(drawer),
        title=title_over(session, drawer),
        stale=drawer.kind == "file" and is_stale(session.store, drawer.source),
        outdated=outdated(session.store, drawer, text),
        # Output from the middle of a result means little without what printed it.
        call=clipped(call_of(drawer).text, _CALL_CHARS) if drawer.kind == "tool" and passage.start else "",
        more=len(text) < len(drawer.text),
        score=round(score, 3),
    )
    if drawer.kind == "file" and hit["more"]:
        first = int(str(drawer.details["lines"]).split("-")[0]) + drawer.text.count("\n", 0, passage.start)
        hit["lines"] = f"{first}-{first + text.rstrip().count(chr(10))}"
    return without_empty(hit)


def _why_weak(session: Session, where: Filter, has_hits: bool) -> str:
    if has_hits:
        return "Nothing matched well, so these hits may be unrelated."
    if session.store.drawers.is_empty() and session.member:
        return "Nothing is stored yet where this token can read."
    if session.store.drawers.is_empty():
        return f"The palace at {session.store.location} is empty or does not exist. Mining fills it."
    for field in ("room", "branch", "speaker"):
        name = getattr(where, field)
        if name and not session.store.drawers.newest(Filter(where.wings, **{field: name}), 1):
            return f"There is no {field} named {name[: limits.NAME_CHARS]!r}."
    return "Nothing matched." + (" Try again without the filters." if where != Filter() else "")
