"""Facts, and the dates between which they held. Only an explicit call ends one."""

from datetime import datetime, timedelta, timezone
from typing import Literal, NotRequired, Required, TypedDict

from hindbrain.base import limits, names, times
from hindbrain.base.errors import HindbrainError
from hindbrain.operations.drawers import Date, find_drawer
from hindbrain.operations.replies import Done, at_most, without_empty
from hindbrain.operations.session import Session, WingToWrite
from hindbrain.palace import facts
from hindbrain.palace.records import NO_WING, Fact, make_id
from hindbrain.search.query import possible_entities

FactState = Literal["current", "ended", "future"]
_DIRECTIONS = ("both", "outgoing", "incoming")
_MOST_IN_A_SEARCH = 10
_FIRST_DAY = "0001-01-01"
_EARLIEST_ZONE = timezone(timedelta(hours=14))


class ShownFact(TypedDict, total=False):
    direction: str
    subject: Required[str]
    predicate: Required[str]
    object: Required[str]
    valid_from: str | None
    valid_to: str | None
    current: Required[bool]
    triple_id: str
    wing: str
    source_drawer_id: str
    author: str
    ended_by: str


class FactsReply(TypedDict):
    entity: str
    as_of: NotRequired[str]
    note: NotRequired[str]
    facts: list[ShownFact]
    active_facts: list[ShownFact]
    historical_facts: list[ShownFact]
    future_facts: list[ShownFact]
    count: int


class FactChange(Done, total=False):
    fact: Required[str]
    triple_id: str
    wing: str
    reason: str
    ended: str
    superseded: str


def add_fact(
    session: Session,
    subject: str,
    predicate: str,
    object: str,
    valid_from: Date = "",
    valid_to: str = "",
    *,
    wing: WingToWrite = "",
    source_file: str = "",
    source_drawer_id: str = "",
) -> FactChange:
    limits.check_length(source_file, "source_file", limits.PATH_CHARS)
    fact = _claim(session, subject, predicate, object)._replace(
        valid_from=_start(session, valid_from, "valid_from"),
        valid_to=fact_date(valid_to, "valid_to"),
        source_file=source_file,
        source_drawer=find_drawer(session, source_drawer_id).id if source_drawer_id.strip() else "",
    )
    _check_order(fact)
    with session.store.writing():
        stored, is_new = _store(session, fact._replace(wing=session.wing_to_write(wing)))
    reply = FactChange(success=True, triple_id=stored.id, fact=facts.sentence(stored), wing=stored.wing)
    return without_empty(reply if is_new else FactChange(**reply, reason="already_exists"))


def invalidate_fact(
    session: Session, subject: str, predicate: str, object: str, ended: str = "", *, wing: str = ""
) -> FactChange:
    ended = fact_date(ended, "ended") or times.now()
    with session.store.writing():
        fact = _end(session, _claim(session, subject, predicate, object), ended, wing)
    return {"success": True, "fact": facts.sentence(fact), "ended": ended}


def end_fact(session: Session, fact_id: str, ended: str = "") -> None:
    """Only this one, where `invalidate_fact` ends every period of a claim."""
    with session.store.writing():
        for fact in session.store.facts.get([fact_id]).values():
            _put_ended(session, fact, fact_date(ended, "ended") or times.now())


def fact_date(value: str, argument: str, is_start: bool = False) -> str:
    """A year of fewer than four digits is a slip, such as 25 for 2025. A start on 0001-01-01 means "always"."""
    date = times.typed(value, argument)
    if date.startswith("0") and (date != _FIRST_DAY or not is_start):
        raise HindbrainError(f"{argument} is in the year {int(date[:4])}. Write the year in full, as in 2025-03-04.")
    return date


def supersede_fact(
    session: Session, subject: str, predicate: str, old_object: str, new_object: str, at: str = "", *, wing: str = ""
) -> FactChange:
    """One instant ends the old fact and starts the new, so exactly one of them holds at any time."""
    at = _start(session, at, "at") or times.now()
    claim, successor = (_claim(session, subject, predicate, value) for value in (old_object, new_object))
    if facts.claim(claim) == facts.claim(successor):
        raise HindbrainError("The old and the new object are the same, so there is nothing to supersede.")
    with session.store.writing():
        old = _end(session, claim, times.start_of(at), wing)
        new, _ = _store(session, successor._replace(wing=old.wing, valid_from=at))
    return {"success": True, "triple_id": new.id, "fact": facts.sentence(new), "superseded": facts.sentence(old)}


def query_facts(
    session: Session, entity: str, as_of: str = "", direction: str = "both", wing: str = "", limit: int = 0
) -> FactsReply:
    """A blank entity asks for every fact. A limit keeps those that hold before the others, and then the latest."""
    if direction not in _DIRECTIONS:
        raise HindbrainError(f"direction is {direction[:40]!r}, but must be one of {', '.join(_DIRECTIONS)}.")
    limits.check_length(entity, "entity", limits.FACT_PART_CHARS)
    as_of = times.typed(as_of, "as_of")
    # A bare date asks what held as that day ended, so that a change on that day gives one answer.
    at = times.last_second_of(as_of) if as_of else times.now()
    entity, found, note = facts_about(session, entity.strip(), session.wings_to_read(wing))
    listed: list[ShownFact] = []
    by_state: dict[FactState, list[ShownFact]] = {"current": [], "ended": [], "future": []}
    folded = names.fold_entity(entity)
    sides = {fact.id: "outgoing" if folded in ("", facts.claim(fact)[0]) else "incoming" for fact in found}
    found = [fact for fact in found if direction in ("both", sides[fact.id])]
    ranked = sorted(found, key=lambda fact: state_at(fact, at) == "current")[::-1]
    kept = {fact.id for fact in ranked[at_most(limit)]}
    if len(kept) < len(found):
        note = f"{note} Showing {len(kept):,} of {len(found):,} facts. Raise the limit for more.".strip()
    for fact in found:
        if fact.id in kept:
            shown: ShownFact = {"direction": sides[fact.id], **describe_fact(fact)}
            by_state[state := state_at(fact, at)].append(shown)
            if state == "current" or not as_of:
                listed.append(shown)
    reply = FactsReply(
        entity=entity,
        as_of=as_of,
        note=note,
        count=len(listed),
        active_facts=by_state["current"],
        facts=listed,
        historical_facts=by_state["ended"],
        future_facts=by_state["future"],
    )
    return without_empty(reply, "as_of", "note")


def state_at(fact: Fact, at: str) -> FactState:
    return "current" if facts.holds(fact, at) else "future" if facts.starts(fact) > at else "ended"


def facts_about(session: Session, entity: str, wings: tuple[str, ...] | None) -> tuple[str, list[Fact], str]:
    """The entity that was meant, its facts, and a note if a partial name could mean several."""
    table = session.store.facts
    if not entity:
        return entity, table.all(wings), ""
    if found := table.about([entity], wings):
        return entity, found, ""
    similar = table.entities_like(entity, wings)
    if len(similar) == 1:
        return similar[0], table.about(similar, wings), f"No entity is named {entity!r}; this is the only one like it."
    return entity, [], f"No entity has that name. These are like it: {', '.join(similar[:10])}." if similar else ""


def describe_fact(fact: Fact) -> ShownFact:
    shown = ShownFact(
        subject=fact.subject,
        predicate=fact.predicate,
        object=fact.object,
        valid_from=fact.valid_from or None,
        valid_to=fact.valid_to or None,
        current=facts.holds(fact, times.now()),
        triple_id=fact.id,
        wing=fact.wing,
        source_drawer_id=fact.source_drawer,
        author=fact.added_by,
        ended_by=fact.ended_by,
    )
    return without_empty(shown, "wing", "source_drawer_id", "author", "ended_by")


def facts_named_by(session: Session, query: str, wings: tuple[str, ...] | None) -> list[Fact]:
    """Current facts only. First those that share the most with the query, then the current project's."""
    named, now = possible_entities(query), times.now()
    found = [f for f in session.store.facts.about(sorted(named), wings and (*wings, NO_WING)) if facts.holds(f, now)]
    project = session.project_wing() if found else ""
    found.sort(key=lambda f: (len(named.intersection(facts.claim(f))), f.wing == project, f.changed_at), reverse=True)
    return found[:_MOST_IN_A_SEARCH]


def _claim(session: Session, subject: str, predicate: str, object: str) -> Fact:
    parts = (
        names.checked(session.writer.clean(value), name, limits.FACT_PART_CHARS)
        for name, value in (("subject", subject), ("predicate", predicate), ("object", object))
    )
    return Fact("", NO_WING, *parts)


def _start(session: Session, value: str, argument: str) -> str:
    """A server does not know a member's zone. A day that has begun elsewhere, but not here, is their today."""
    start, now = fact_date(value, argument, is_start=True), times.now()
    if session.member and times.local_day(now) < start == str(datetime.now(_EARLIEST_ZONE).date()):
        return now
    return start


def _check_order(fact: Fact) -> None:
    if facts.ends(fact) < facts.starts(fact):
        raise HindbrainError(
            f"'{facts.sentence(fact)}' would end ({fact.valid_to}) before it starts ({fact.valid_from})."
            " Check the dates."
        )


def _same(session: Session, claim: Fact, wings: tuple[str, ...] | None) -> list[Fact]:
    return [
        fact for fact in session.store.facts.about([claim.subject], wings) if facts.claim(fact) == facts.claim(claim)
    ]


def _store(session: Session, fact: Fact) -> tuple[Fact, bool]:
    """Returns the stored fact, and whether it is new: one that already covers these dates is used instead."""
    earlier = _same(session, fact, (fact.wing,))
    if earlier and not fact.valid_from and not fact.valid_to:
        # It was known before, so without dates this means "it holds now", not "it always held".
        fact = fact._replace(valid_from=times.now())
    for other in earlier:
        if facts.starts(other) <= facts.starts(fact) and facts.ends(fact) <= facts.ends(other):
            return other, False
    fact_id = make_id("fact", names.fold(fact.wing), *facts.claim(fact), fact.valid_from)
    while any(other.id == fact_id for other in earlier) or session.writer.unforgotten("fact", fact_id) != fact_id:
        fact_id = make_id(fact_id)
    return session.writer.put_fact(fact._replace(id=fact_id, changed_at="")), True


def _end(session: Session, claim: Fact, ended: str, wing: str) -> Fact:
    sentence = facts.sentence(claim)
    same = _same(session, claim, session.wings_to_read(wing))
    if not same:
        raise HindbrainError(f"There is no fact '{sentence}'. Query its subject to see what is known.")
    if len({fact.wing for fact in same}) > 1:
        wings = ", ".join(sorted({fact.wing or "(none)" for fact in same}))
        project = session.project_wing()
        same = [fact for fact in same if fact.wing == project] or [fact for fact in same if fact.wing == NO_WING]
        if not same:
            raise HindbrainError(f"'{sentence}' is a fact in several wings ({wings}). Say which with `wing`.")
    now, end = times.now(), facts.ends(claim._replace(valid_to=ended))
    unended = [fact for fact in same if facts.ends(fact) > min(now, end)]
    if not unended:
        raise HindbrainError(f"'{sentence}' already ended, at {max(fact.valid_to for fact in same)}.")
    # A copy that starts after the end is a later period of the same fact. It is left alone if there is another.
    for fact in [fact for fact in unended if facts.starts(fact) <= end] or unended:
        if facts.ends(fact) < end:
            raise HindbrainError(f"'{sentence}' already ends, at {fact.valid_to}. To extend it, add it with new dates.")
        _put_ended(session, fact, ended)
    return fact


def _put_ended(session: Session, fact: Fact, ended: str) -> None:
    fact = fact._replace(valid_to=ended, changed_at="")
    _check_order(fact)
    session.writer.put_fact(fact)
