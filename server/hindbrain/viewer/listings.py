"""What several pages show, read from the palace a page at a time."""

from hindbrain.base import times
from hindbrain.hosts.health import capture_health
from hindbrain.hosts.registry import hook_hosts
from hindbrain.install.hook_setup import installed_hooks
from hindbrain.operations.drawers import Filters, make_filter, taxonomy
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.session import Session
from hindbrain.palace import facts
from hindbrain.palace.records import Filter
from hindbrain.viewer.charts import activity_chart
from hindbrain.work.conversations import title_of


def overview(session: Session, wing: str = "") -> AnyReply:
    """Each wing is its name, size and rooms. Wings and rooms come largest first."""
    wings = [
        (name, sum(rooms.values()), sorted(rooms.items(), key=lambda room: -room[1]))
        for name, rooms in taxonomy(session, wing).items()
    ]
    where, now = Filter(wings=session.wings_to_read(wing)), times.now()
    return {
        "wings": sorted(wings, key=lambda each: -each[1]),
        "drawers": sum(size for _, size, _ in wings),
        "chart": activity_chart(session.store.overview.count_by_day(where)),
        "facts": sum(facts.holds(fact, now) for fact in session.store.facts.all(where.wings)),
    }


def wing_names(session: Session) -> list[str]:
    """Only wings that hold something. A forgotten wing's name stays in the palace, but must not be shown."""
    held = {*taxonomy(session), *(fact.wing for fact in session.store.facts.all(None))}
    return sorted(filter(None, held), key=str.casefold)


def list_conversations(session: Session, wing: str, limit: int, offset: int) -> AnyReply:
    known = session.store.drawers.conversations(Filter(wings=session.wings_to_read(wing)))
    found = [
        {
            **conversation._asdict(),
            "title": title_of(session.store, conversation.host, conversation.name),
            "first_drawer": threads[0].first_drawer,
            "size": sum(summary.size for summary in threads),
        }
        for conversation in known[offset : offset + limit]
        if (threads := session.store.overview.threads_of(conversation.host, conversation.name))
    ]
    return {"conversations": found, "total": len(known)}


def capture_by_host(session: Session) -> list[AnyReply]:
    health, hooked = capture_health(), {hook.host for hook in installed_hooks(session.folder or None)}
    in_use = [name for name, host in hook_hosts().items() if name in hooked or name in health or host.is_present()]
    return [{"host": host, "is_hooked": host in hooked, **health.get(host, {})} for host in in_use]


def newest(session: Session, filters: Filters, window: tuple[int, int]) -> AnyReply:
    table, where = session.store.drawers, make_filter(session, filters)
    return {"drawers": table.newest(where, *window), "total": table.count(where), "window": window}
