"""Facts in bulk: in order of time, counted, and those that a query names."""

from hindbrain.operations.facts import describe_fact, facts_about
from hindbrain.operations.session import Reply, Session, without_empty
from hindbrain.palace import facts, limits, times
from hindbrain.palace.names import fold_entity
from hindbrain.palace.records import NO_WING
from hindbrain.recall.entities import possible_entities

_MOST_IN_A_SEARCH = 10


def timeline(session: Session, entity: str = "", limit: int = 100, offset: int = 0, wing: str = "") -> Reply:
    limits.check_range(limit, "limit", 1, limits.RESULTS)
    limits.check_range(offset, "offset", 0, limits.OFFSET)
    limits.check_length(entity, "entity", limits.FACT_PART_CHARS)
    entity, found, note = facts_about(session, entity.strip(), session.wings_to_read(wing))
    page = [describe_fact(fact) for fact in found[offset : offset + limit]]
    sizes = {"count": len(page), "total": len(found), "offset": offset, "limit": limit}
    return {"entity": entity or "all", "timeline": page, **sizes, **without_empty({"note": note})}


def fact_stats(session: Session) -> Reply:
    every, now = session.store.facts.all(None), times.now()
    return {
        "entities": len({fold_entity(name) for fact in every for name in (fact.subject, fact.object)}),
        "triples": len(every),
        "current_facts": sum(facts.holds(fact, now) for fact in every),
        "expired_facts": sum(facts.ends(fact) <= now for fact in every),
        "relationship_types": sorted({fact.predicate for fact in every}),
    }


def facts_named_by(session: Session, query: str, wings: tuple[str, ...] | None) -> list[Reply]:
    """Current facts only. First those that share the most with the query, then the current project's."""
    named, now = possible_entities(query), times.now()
    found = [f for f in session.store.facts.about(sorted(named), wings and (*wings, NO_WING)) if facts.holds(f, now)]
    project = session.project_wing() if found else ""
    found.sort(key=lambda f: (len(named.intersection(facts.claim(f))), f.wing == project, f.changed_at), reverse=True)
    return [without_empty(describe_fact(fact)) for fact in found[:_MOST_IN_A_SEARCH]]
