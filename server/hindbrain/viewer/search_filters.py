"""The filters of the search and of the lists. Their refusals are worded for a person, not for an agent."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import cast, get_args

from hindbrain.base.errors import HindbrainError
from hindbrain.operations.drawers import Filters
from hindbrain.operations.replies import AnyReply
from hindbrain.palace.records import KINDS, ConversationSummary, Order
from hindbrain.viewer import listings
from hindbrain.viewer.days import day_in_words
from hindbrain.viewer.visit import Visit
from hindbrain.work.conversations import find_conversation

_FIRST_FULL_YEAR = 1_000


def filters_of(visit: Visit) -> Filters:
    """People expect a range to include its last day, which `before` does not."""
    since, until = _day(visit.text("since")), _day(visit.text("until"))
    if since and until and since > until:
        first, last = map(day_in_words, (since, until))
        raise HindbrainError(f"The first day ({first}) is after the last ({last}). Swap them.")
    kind, speaker = visit.text("kind").strip().lower(), visit.text("speaker").strip()
    if kind and kind not in KINDS:
        raise HindbrainError(f"The kind must be one of {', '.join(KINDS)}.")
    wings = visit.session.wings_to_read(visit.text("wing"))
    return Filters(
        wing=visit.text("wing"),
        room=visit.text("room"),
        kind=kind,
        speaker="user" if speaker.lower() == "you" else speaker,
        host=visit.text("host"),
        branch=visit.text("branch"),
        conversation=_conversation(visit, wings),
        source_file=visit.text("file").strip(),
        since=str(since or ""),
        before=str(until + timedelta(days=1)) if until and until < date.max else "",
    )


def order_of(visit: Visit) -> Order:
    return cast(Order, visit.text("order")) if visit.text("order") in get_args(Order) else "relevance"


def choices(visit: Visit, known: Sequence[ConversationSummary]) -> AnyReply:
    """What the form offers, to narrow these conversations."""
    return {
        "wings": listings.wing_names(visit.session),
        "hosts": sorted({each.host for each in known} - {""}),
        "branches": list(dict.fromkeys(each.branch for each in known if each.branch)),
    }


def _conversation(visit: Visit, wings: tuple[str, ...] | None) -> str:
    if not (named := visit.text("conversation").strip()):
        return ""
    if found := find_conversation(visit.session.store, named, wings):
        return found.name
    place = " in this project" if wings else ""
    raise HindbrainError(f"No conversation{place} has the title or id “{named[:80]}”. Give the whole title.")


def _day(text: str) -> date | None:
    try:
        day = date.fromisoformat(text) if text else None
    except ValueError as error:
        raise HindbrainError(f"“{text[:40]}” is not a date. Write it as 2025-03-04.") from error
    if day and day != date.min and day.year < _FIRST_FULL_YEAR:
        raise HindbrainError("Write the year with all four digits, as in 2025.")
    return day
