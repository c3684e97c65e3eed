"""What several pages show, read from the palace a page at a time."""

from collections.abc import Sequence
from typing import TypedDict

from hindbrain.base import times
from hindbrain.hosts.health import capture_health
from hindbrain.hosts.registry import hook_hosts
from hindbrain.install.hook_setup import installed_hooks
from hindbrain.operations.conversations import Chosen, listed
from hindbrain.operations.drawers import Filters, make_filter, taxonomy
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.session import Session
from hindbrain.palace import facts
from hindbrain.palace.records import RULES_ROOM, ConversationSummary, Drawer, Filter
from hindbrain.viewer.charts import Chart, activity_chart
from hindbrain.viewer.edited_files import edited_files


class Overview(TypedDict):
    wings: list[tuple[str, int, list[tuple[str, int]]]]  # Each one's name, size and rooms, all largest first.
    drawers: int
    chart: Chart | None
    facts: int


def overview(session: Session, wing: str = "") -> Overview:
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


def conversation_rows(session: Session, chosen: Chosen, page: Sequence[ConversationSummary]) -> list[AnyReply]:
    rows: list[AnyReply] = []
    for each in page:
        part = chosen.part_of(each)
        rows.append({**listed(session, each, part), "files": list(edited_files(session.store, each.wing, part))})
    return rows


def kept_rules(session: Session, wings: tuple[str, ...] | None) -> list[Drawer]:
    return list(session.store.drawers.each(Filter(wings, RULES_ROOM, ("note",))))


def capture_by_host(session: Session) -> list[AnyReply]:
    health, hooked = capture_health(), {hook.host for hook in installed_hooks(session.folder or None)}
    in_use = [name for name, host in hook_hosts().items() if name in hooked or name in health or host.is_present()]
    return [{"host": host, "is_hooked": host in hooked, **health.get(host, {})} for host in in_use]


def newest(session: Session, filters: Filters, window: tuple[int, int]) -> AnyReply:
    table, where = session.store.drawers, make_filter(session, filters)
    return {"drawers": table.newest(where, *window), "total": table.count(where), "window": window}
