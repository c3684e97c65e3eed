"""Searches the palace. `find` returns records, and `search` the same as a JSON reply."""

import os
import time
from datetime import datetime, timedelta
from typing import NamedTuple, NotRequired, Required, TypedDict, Unpack

from hindbrain.base import limits, names, times
from hindbrain.base.errors import HindbrainError
from hindbrain.base.text import clipped
from hindbrain.ingest.files.versions import is_stale
from hindbrain.operations.drawers import Filters, ShownDrawer, describe, make_filter, title_over
from hindbrain.operations.facts import ShownFact, describe_fact, facts_named_by
from hindbrain.operations.how import ShownCommand, ShownFix, commands_asked_for, fixes_asked_for
from hindbrain.operations.named_hits import with_named_first
from hindbrain.operations.replies import without_empty
from hindbrain.operations.session import Session
from hindbrain.palace.index.excerpt import best_sentences
from hindbrain.palace.records import ROLES, Fact, Filter, Order, Passage
from hindbrain.palace.tool_calls import call_of
from hindbrain.scripts.locations import personal_path
from hindbrain.search.dates import Period
from hindbrain.search.embedder import Embedder
from hindbrain.search.hits import Hit
from hindbrain.search.query import Query, parse_query
from hindbrain.work.outdated import Outdated, outdated

_SHORTEST_USEFUL_CHARS = 200
_CALL_CHARS = 160
_TITLE_CHARS = 60
# Hits from conversations, after the first, are cut to this, or to their share of a larger `max_chars`.
_LATER_CHARS, _LATER_SHARE = 400, 1 / 20
_CONCLUSION_SHARE = 0.75  # Of that.
_USAGE_CHARS = 300
_NO_VECTORS = (
    "Some text has no vectors yet, and was searched by keyword only. A running server or `hindbrain mine` adds them."
)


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
    query: Query  # As it was searched, with its spelling mended.


class Conclusion(TypedDict):
    drawer_id: str
    text: str
    more: NotRequired[bool]


class ShownHit(ShownDrawer):
    text: str
    title: NotRequired[str]  # Of its conversation.
    conclusion: NotRequired[Conclusion | None]  # Of its turn.
    stale: NotRequired[bool]
    outdated: NotRequired[Outdated | None]
    call: NotRequired[str]
    more: NotRequired[bool]  # The drawer is longer than this text.
    score: float


class SearchReply(TypedDict, total=False):
    results: Required[list[ShownHit]]
    facts: list[ShownFact]
    scripts: list[ScriptHit]
    commands: list[ShownCommand]
    fixes: list[ShownFix]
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
    one_of_each = {(hit.passage.drawer.host, hit.passage.drawer.conversation): hit.passage.drawer for hit in found.hits}
    titles = {key: title_over(session, drawer) for key, drawer in one_of_each.items()}
    reply = SearchReply(
        results=[_shown(session, titles, *hit) for hit in found.hits],
        facts=[without_empty(describe_fact(fact), "valid_from", "valid_to") for fact in found.facts],
        scripts=found.scripts,
        commands=commands_asked_for(session, query, filters.get("wing", "")),
        fixes=fixes_asked_for(session, query, filters.get("wing", "")),
        weak=found.weak,
        note=" ".join(found.notes),
    )
    return without_empty(reply, "facts", "scripts", "commands", "fixes", "weak", "note")


def find(
    session: Session, query: str, filters: Filters, *, limit: int, max_chars: int, order: Order = "relevance"
) -> SearchResult:
    limits.check_length(query, "The query", limits.QUERY_CHARS)
    limits.check_range(limit, "limit", 1, limits.RESULTS)
    limits.check_range(max_chars, "max_chars", 1, limits.REPLY_CHARS)
    where = make_filter(session, filters)
    parsed = parse_query(query, datetime.now().astimezone(), _period_of(where))
    session.palace.searched_at = time.monotonic()
    notes = [] if session.palace.catch_up() else [_NO_VECTORS]
    if (embedder := session.palace.model.embedder()) is None:
        notes.append(f"Searched by keyword only. {session.palace.why_no_model()}")
    preferred_wing = "" if filters.get("wing") else session.project_wing()
    found = session.palace.searcher.search(parsed, where, limit, embedder, preferred_wing, order)
    if order == "relevance" and not where.conversation:
        found = with_named_first(session.store, parsed, where, found, limit)
    hits = _fitted(found.hits, found.query, max_chars)
    if len(hits) < len(found.hits):
        notes.append(f"{len(found.hits) - len(hits)} more hits did not fit in `max_chars`.")
    elif any(whole.conclusion and not cut.conclusion for whole, cut in zip(found.hits, hits, strict=True)):
        notes.append("A conclusion did not fit in `max_chars`.")
    if hits and parsed.topic and parsed.periods and not any(parsed.names_time_of(hit.passage) for hit in hits):
        notes.append("No hit is from the time that the query names.")
    notes[:0] = [f'Searched for "{new}", since "{old}" was not found.' for old, new in found.mended.items()]
    if found.weak:
        notes.insert(0, _why_weak(session, where, bool(hits)))
    notes[:0] = _better_tool(parsed)
    if where.room or where.kinds or where.source or where.branch or where.speaker or where.conversation:
        return SearchResult(hits, found.weak, notes, [], [], found.query)
    facts, scripts = facts_named_by(session, query, where.wings), _scripts(session, query, embedder)
    return SearchResult(hits, found.weak, notes, facts, scripts, found.query)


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


def _fitted(hits: list[Hit], query: Query, max_chars: int) -> list[Hit]:
    """The hits' own text comes first, and conclusions get the room that is left."""
    later, room = max(_LATER_CHARS, int(max_chars * _LATER_SHARE)), max_chars

    def cut(passage: Passage, size: int) -> Passage:
        nonlocal room
        start, stop = best_sentences(passage.text, query.terms, min(size, room))
        room -= stop - start
        return passage._replace(start=passage.start + start, stop=passage.start + stop)

    fitted: list[Hit] = []
    for hit in hits:
        if fitted and room < min(len(hit.passage.text), _SHORTEST_USEFUL_CHARS):
            break
        is_whole = not fitted or not hit.passage.drawer.conversation
        fitted.append(hit._replace(passage=cut(hit.passage, room if is_whole else later)))
    for at, (passage, score, conclusion) in enumerate(fitted):
        size = int(later * _CONCLUSION_SHARE) if at else room
        fitted[at] = Hit(
            passage, score, cut(conclusion, size) if conclusion and room >= _SHORTEST_USEFUL_CHARS else None
        )
    return fitted


def _better_tool(query: Query) -> list[str]:
    if query.periods and not query.topic and (named := query.periods[0]).words:
        since, last = (moment.astimezone().date() for moment in (named.start, named.end - timedelta.resolution))
        before = last + timedelta(days=1)
        return [f"`conversations` lists the work of that time: give it `since={since}` and `before={before}`."]
    if query.asks_where_work_stands:
        return ["`resume` tells where the work stopped, and `conversations` lists what was worked on."]
    return []


def _shown(
    session: Session, titles: dict[tuple[str, str], str], passage: Passage, score: float, conclusion: Passage | None
) -> ShownHit:
    drawer, text = passage.drawer, passage.text
    hit = ShownHit(
        drawer_id=drawer.id,
        text=text,
        **describe(drawer),
        title=clipped(titles[drawer.host, drawer.conversation], _TITLE_CHARS),
        conclusion=conclusion and _concluded(conclusion),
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


def _concluded(passage: Passage) -> Conclusion:
    is_cut = len(passage.text) < len(passage.drawer.text)
    return without_empty(Conclusion(drawer_id=passage.drawer.id, text=passage.text.strip(), more=is_cut))


def _why_weak(session: Session, where: Filter, has_hits: bool) -> str:
    if has_hits:
        return "Nothing matched well, so these hits may be unrelated."
    if session.store.drawers.is_empty() and session.member:
        return "Nothing is stored yet where this token can read."
    if session.store.drawers.is_empty():
        return f"The palace at {session.store.location} is empty or does not exist. `hindbrain mine` fills it."
    if where.kinds == ("commit",) and not session.store.drawers.newest(Filter(where.wings, kinds=where.kinds), 1):
        return "No commits are stored. `hindbrain mine --mode git` takes them in."
    for field in ("room", "branch", "speaker"):
        name = getattr(where, field)
        if name and not session.store.drawers.newest(Filter(where.wings, **{field: name}), 1):
            name = name[: limits.NAME_CHARS]
            nearest = names.nearest(name, sorted(_names_in_use(session, field, where.wings) - {""}))
            known = [clipped(each, limits.NAME_CHARS) for each in nearest]
            known += ["a person's name"] * (field == "speaker")
            return f"There is no {field} named {name!r}." + (f" Try one of: {', '.join(known)}." if known else "")
    return "Nothing matched." + (" Try again without the filters." if where != Filter() else "")


def _names_in_use(session: Session, field: str, wings: tuple[str, ...] | None) -> set[str]:
    drawers = session.store.drawers
    if field == "room":
        return {room for _, room, _ in drawers.count_by_room(Filter(wings))}
    if field == "branch":
        return {each.branch for each in drawers.conversations(Filter(wings))}
    return {role for role in ROLES if drawers.newest(Filter(wings, speaker=role), 1)}
