"""The home page, a project's page, and the list of conversations."""

from collections.abc import Sequence
from datetime import timedelta

from starlette.responses import Response

from hindbrain.base.errors import HindbrainError, StorageError
from hindbrain.operations.conversations import choose_conversations
from hindbrain.operations.drawers import make_filter
from hindbrain.operations.how import how
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.session import Session
from hindbrain.operations.wings import describe_split, list_wings, splits
from hindbrain.palace.records import ConversationSummary, Filter
from hindbrain.viewer import listings
from hindbrain.viewer.days import Week, week_of
from hindbrain.viewer.edited_files import edited_files
from hindbrain.viewer.search_filters import choices, filters_of
from hindbrain.viewer.visit import Visit
from hindbrain.work.conversations import title_of

_RECENT = 5
_WINGS = 12
_ROOMS = 60
_ROWS = 25
_FILES = 10
_OPEN_WEEKS = 4
_ROWS_A_WEEK = 6
_QUICK_TO_SUGGEST = 100  # With more conversations, proposing rules would hold up the page, so it links to them.


def home(visit: Visit) -> Response:
    session, window = visit.session, visit.window(_WINGS)
    overview, chosen = listings.overview(session), choose_conversations(session, Filter())
    by_wing: dict[str, list[ConversationSummary]] = {}
    for each in chosen.conversations:
        by_wing.setdefault(each.wing, []).append(each)
    latest = {name: known[0].last_said_at for name, known in by_wing.items()}
    return visit.show(
        "home",
        overview,
        projects=sorted(overview["wings"], key=lambda each: latest.get(each[0], ""), reverse=True),
        by_wing=by_wing,
        total=len(chosen.conversations),
        recent=listings.conversation_rows(session, chosen, chosen.conversations[:_RECENT]),
        hosts=listings.capture_by_host(session),
        follows=session.settings.follows,
        window=window,
        week_of=week_of,
    )


def wing(visit: Visit) -> Response:
    session, store = visit.session, visit.session.store
    if not (wings := session.wings_to_read(visit.text("wing"))):
        return home(visit)
    name, where = wings[0], Filter(wings)
    known = choose_conversations(session, where).conversations
    weeks, files = _weeks(known), edited_files(store, name, where)
    return visit.show(
        "wing",
        {**listings.overview(session, name), **how(session, wing=name)},
        name=name,
        total=len(known),
        weeks=[_work_in(session, name, known, week) for week in weeks[:_OPEN_WEEKS]],
        earlier_weeks=weeks[_OPEN_WEEKS:],
        rules=listings.kept_rules(session, wings),
        shows_suggested=0 < len(known) <= _QUICK_TO_SUGGEST,
        files=list(files.items())[:_FILES],
        file_count=len(files),
        splits=[(each, describe_split(each)) for each in splits(list_wings(session)) if name in each["wings"]],
        window=visit.window(_ROOMS),
    )


def conversations(visit: Visit) -> Response:
    session, window = visit.session, visit.window(_ROWS)
    known = session.store.drawers.conversations(Filter(session.wings_to_read(visit.text("wing"))))
    weeks, dates = _weeks(known), (visit.text("since"), visit.text("until"))
    form = {
        **choices(visit, known),
        "has_any": bool(known),
        "weeks": weeks,
        "week": next((week for week in weeks if (str(week.first), str(week.last)) == dates), None),
        "narrowed_by": list(filter(visit.text, ("words", "branch", "file", "pr", "host", "since", "until"))),
    }
    try:
        given = make_filter(session, filters_of(visit))
        where = Filter(
            given.wings, since=given.since, before=given.before, host=given.host.lower(), branch=given.branch
        )
        chosen = choose_conversations(session, where, *map(visit.text, ("words", "file", "pr")))
    except StorageError:
        raise
    except HindbrainError as error:
        return visit.show("conversations", form, status=400, error=str(error))
    rows = listings.conversation_rows(session, chosen, chosen.conversations[window[1] : sum(window)])
    return visit.show("conversations", form, chosen=chosen, rows=rows, window=window)


def _weeks(known: Sequence[ConversationSummary]) -> list[Week]:
    """Those in which a conversation began or ended, the latest first."""
    return sorted({week_of(at) for each in known for at in (each.started_at, each.last_said_at) if at}, reverse=True)


def _work_in(session: Session, wing: str, known: Sequence[ConversationSummary], week: Week) -> AnyReply:
    """The week's latest conversations by branch, of all in which something was said that week."""
    where = make_filter(session, {"wing": wing, "since": str(week.first), "before": str(week.last + timedelta(1))})
    threads = session.store.drawers.threads(where._replace(kinds=("message", "tool")))
    active = {(thread.host, thread.conversation) for thread in threads}
    found = [each for each in known if each[:2] in active]
    branches: dict[str, list[tuple[ConversationSummary, str]]] = {}
    for each in found[:_ROWS_A_WEEK]:
        branches.setdefault(each.branch, []).append((each, title_of(session.store, each.host, each.name)))
    return {"week": week, "total": len(found), "more": len(found[_ROWS_A_WEEK:]), "branches": branches}


PAGES = {"/": home, "/wing": wing, "/conversations": conversations}
