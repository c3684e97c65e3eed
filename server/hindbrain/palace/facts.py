"""When a fact holds."""

from hindbrain.base import times
from hindbrain.base.names import fold_entity
from hindbrain.palace.records import Fact

_NEVER = "9999-99"


def starts(fact: Fact) -> str:
    return times.start_of(fact.valid_from)


def ends(fact: Fact) -> str:
    """The first instant at which the fact no longer holds, as text that only serves for comparing."""
    if not fact.valid_to:
        return _NEVER
    # Anything appended sorts after the day's last second, and before the next.
    return fact.valid_to if "T" in fact.valid_to else times.last_second_of(fact.valid_to) + "+"


def holds(fact: Fact, at: str) -> bool:
    return starts(fact) <= at < ends(fact)


def claim(fact: Fact) -> tuple[str, str, str]:
    return fold_entity(fact.subject), fold_entity(fact.predicate), fold_entity(fact.object)


def sentence(fact: Fact) -> str:
    return f"{fact.subject} → {fact.predicate} → {fact.object}"
