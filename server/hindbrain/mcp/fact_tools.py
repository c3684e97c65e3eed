"""The tools for facts that `--tools all` adds."""

from typing import Annotated, NotRequired, TypedDict

from hindbrain.base import limits, times
from hindbrain.base.names import fold_entity
from hindbrain.mcp.tool import Call, tool
from hindbrain.operations import facts
from hindbrain.operations.drawers import Date
from hindbrain.operations.replies import AnyReply, Paged, without_empty
from hindbrain.operations.session import WingToRead
from hindbrain.palace.facts import ends, holds


class Timeline(Paged):
    entity: str
    timeline: list[facts.ShownFact]
    note: NotRequired[str]


class FactStats(TypedDict):
    entities: int
    triples: int
    current_facts: int
    expired_facts: int
    relationship_types: list[str]


@tool("adds")
def mempalace_kg_supersede(
    call: Call, subject: str, predicate: str, old_object: str, new_object: str, at: Date = "", wing: str = ""
) -> AnyReply:
    """End one fact and start its successor at the same instant."""
    return facts.supersede_fact(call.session, subject, predicate, old_object, new_object, at, wing=wing)


@tool("reads")
def mempalace_kg_timeline(
    call: Call, entity: str = "", limit: Annotated[int, "1-100"] = 100, offset: int = 0, wing: WingToRead = ""
) -> Timeline:
    """List facts in the order in which they began."""
    limits.check_range(limit, "limit", 1, limits.RESULTS)
    limits.check_range(offset, "offset", 0, limits.OFFSET)
    limits.check_length(entity, "entity", limits.FACT_PART_CHARS)
    entity, found, note = facts.facts_about(call.session, entity.strip(), call.session.wings_to_read(wing))
    page = [facts.describe_fact(fact) for fact in found[offset : offset + limit]]
    sizes = Paged(count=len(page), total=len(found), offset=offset, limit=limit)
    return without_empty(Timeline(entity=entity or "all", **sizes, note=note, timeline=page), "note")


@tool("reads")
def mempalace_kg_stats(call: Call) -> FactStats:
    """Count entities and facts, and list the predicates."""
    every, now = call.session.store.facts.all(None), times.now()
    return {
        "entities": len({fold_entity(name) for fact in every for name in (fact.subject, fact.object)}),
        "triples": len(every),
        "current_facts": sum(holds(fact, now) for fact in every),
        "expired_facts": sum(ends(fact) <= now for fact in every),
        "relationship_types": sorted({fact.predicate for fact in every}),
    }
