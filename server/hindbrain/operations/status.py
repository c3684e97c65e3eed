"""What a palace holds, and whether capture and the index are healthy."""

from collections import Counter
from typing import NotRequired, TypedDict

from hindbrain.base import times
from hindbrain.base.errors import DamagedIndexError, ReadOnlyError
from hindbrain.hosts.health import CaptureHealth, capture_health
from hindbrain.operations.replies import at_most, without_empty
from hindbrain.operations.session import Session
from hindbrain.palace import facts
from hindbrain.palace.records import Filter
from hindbrain.palace.slots import SCRUB_PENDING
from hindbrain.version import VERSION


class _Health(TypedDict, total=False):
    member: str
    version: str
    # A team's member is not told the rest.
    capture: dict[str, CaptureHealth]
    palace: str
    model: str
    vectors_pending: int
    note: str


class Status(_Health):
    total_drawers: int
    current_facts: int
    current_wing: NotRequired[str]
    wings: dict[str, int]
    rooms: dict[str, int]


def status(session: Session, limit: int = 0) -> Status:
    """The wings and rooms come last, largest first, since a host may cut a long reply."""
    store = session.store
    wings: Counter[str] = Counter()
    rooms: Counter[str] = Counter()
    for wing, room, count in store.drawers.count_by_room(Filter()):
        wings[wing] += count
        rooms[room] += count
    now, shown = times.now(), at_most(limit)
    reply: Status = {
        "total_drawers": wings.total(),
        "current_facts": sum(facts.holds(fact, now) for fact in store.facts.all(None)),
        "current_wing": session.project_wing(),
        **(_Health(member=session.member, version=VERSION) if session.member else _health(session)),
        "wings": dict([(wing, count) for wing, count in wings.most_common() if wing][shown]),
        "rooms": dict(rooms.most_common()[shown]),
    }
    return without_empty(reply, "current_wing")


def _health(session: Session) -> _Health:
    store, model = session.store, session.palace.model
    reply: _Health = {"capture": capture_health(), "palace": store.location, "version": VERSION, "model": model.name}
    identity, notes = model.identity(), []
    if identity is None:
        notes.append(f"Search goes by keyword only. {model.why_missing()}")
    try:
        reply["vectors_pending"] = 0 if model.is_off else store.vectors.count_pending(identity or model.name)
        if store.ledger.value(SCRUB_PENDING) and not session.writer.scrub():
            notes.append("Forgotten text is not yet overwritten, because another process is reading the palace.")
    except (DamagedIndexError, ReadOnlyError) as error:
        notes.append(str(error))
    reply["note"] = " ".join(notes)
    return without_empty(reply, "capture", "note")
