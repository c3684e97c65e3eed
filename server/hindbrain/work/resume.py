"""Where a conversation stands: all that another agent needs to carry it on, before any of it is cut to size."""

import re
from typing import NamedTuple

from hindbrain.base.project import find_project
from hindbrain.palace.calls.delegation import Task, brief_in, plan_in
from hindbrain.palace.records import Conversation, ConversationSummary, Drawer, Filter
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of
from hindbrain.work import activity
from hindbrain.work.conversations import is_pasted_plan, is_short, record_of, title_of
from hindbrain.work.failures import unmended_failure

_SHORT_REPLY_CHARS = 350  # "Pushed." concludes a turn, and says nothing of the work.
_LIMITS = r"(?i)\b(?:no|not|never|always|don'?t|do not|stop|instead|wrong|only|must|should|keep|without|revert|undo)\b"
_LATEST_KEPT = 3
_RECENT_TURNS = 4
_ENDING_CHARS = 600
# A sentence that asks or offers something.
_OFFER = r"(?i)(?:^|(?<=[.?!] )|(?<=\n))(?:(?![.?!] ).)*?(?:\?(?!\w)|(?:if you (?:want|like)|I can |let me know).*)"


class Quotation(NamedTuple):
    drawer: Drawer
    text: str


class Request(NamedTuple):
    drawer: Drawer
    after: str  # What the agent had just asked or offered, if the request is too short to stand alone.


class Standing(NamedTuple):
    record: Conversation
    title: str
    requests: list[Request]
    plan: Quotation | None
    tasks: list[Task]
    subagents: list[str]
    files: list[str]
    commits: list[str]
    pull_requests: list[int]
    branches: list[str]
    failure: Drawer | None
    conclusions: list[Drawer]  # The last. If that is very short, a longer one from shortly before comes first.
    cut_off: Drawer | None  # The last step of a turn that never ended.


def standing_of(store: Store, summary: ConversationSummary, before: str = "", is_local: bool = True) -> Standing:
    """`is_local` is false where this machine's folders have nothing to do with the conversation."""
    where = Filter(host=summary.host, conversation=summary.name, before=before)
    record = record_of(store, summary.host, summary.name)
    threads = store.drawers.threads(where)
    main = min(threads, key=lambda thread: bool(thread.agent))
    said = [d for d in store.drawers.each_in(main, where._replace(kinds=("message",))) if not d.is_rewound]
    if main.agent:  # All that is known of it is one subagent's part, such as a review: a brief, and then replies.
        said[1:] = [drawer._replace(speaker="assistant") for drawer in said[1:]]
    requests = _requests(said)
    last_turn_began = requests[-1].drawer.said_at if requests else ""
    cut_off = _cut_off(store, said, before)
    project = find_project(record.folder) if is_local else None
    return Standing(
        record,
        title_of(store, summary.host, summary.name),
        requests,
        _plan(store, where, said),
        activity.tasks_of(store, where),
        [brief_in(call_of(d)) for d in activity.drawers_of(store, store.drawers.tagged("subagent", where))],
        activity.files_changed(store, where, project.checkout if project else record.folder),
        activity.commit_lines(store, where, record),
        activity.pull_requests(store, where, record),
        list(dict.fromkeys(drawer.branch for drawer in said if drawer.branch)),
        unmended_failure(store, where, last_turn_began),
        _conclusions(said, has_ended=not cut_off),
        cut_off,
    )


def by_importance(requests: list[Request]) -> list[int]:
    """Their places: the goal, the latest, those that set limits, and then the rest, with a bare "go on" last."""

    def rank(place: int) -> tuple[bool, bool, bool, bool, int]:
        text = requests[place].drawer.text
        is_limit = bool(re.search(_LIMITS, text[:300]))
        return place == 0, place >= len(requests) - _LATEST_KEPT, is_limit, not is_short(text), place

    return sorted(range(len(requests)), key=rank, reverse=True)


def _is_request(drawer: Drawer) -> bool:
    return drawer.speaker not in ("assistant", "program")


def _requests(said: list[Drawer]) -> list[Request]:
    requests: list[Request] = []
    for earlier, drawer in zip([None, *said], said, strict=False):
        if not _is_request(drawer) or (earlier and earlier.text == drawer.text):
            continue
        ending = earlier.text[-_ENDING_CHARS:] if earlier and not _is_request(earlier) and is_short(drawer.text) else ""
        offers = re.findall(_OFFER, ending)
        requests.append(Request(drawer, offers[-1].strip() if offers else ""))
    return requests


def _plan(store: Store, where: Filter, said: list[Drawer]) -> Quotation | None:
    for drawer in reversed(activity.drawers_of(store, store.drawers.tagged("plan", where)[-3:])):
        if text := plan_in(call_of(drawer)):
            return Quotation(drawer, text)
    return Quotation(said[0], said[0].text) if said and is_pasted_plan(said[0]) else None


def _cut_off(store: Store, said: list[Drawer], before: str) -> Drawer | None:
    if not said:
        return None
    later = [
        d for d in store.drawers.around(said[-1], 200)[1] if not d.is_rewound and not (before and d.said_at >= before)
    ]
    return later[-1] if later else said[-1] if _is_request(said[-1]) else None


def _conclusions(said: list[Drawer], has_ended: bool) -> list[Drawer]:
    ends = [
        drawer
        for drawer, following in zip(said, [*said[1:], None], strict=False)
        if drawer.speaker == "assistant" and (_is_request(following) if following else has_ended)
    ]
    last = next((drawer for drawer in reversed(said) if drawer.speaker == "assistant"), None)
    if not last:
        return []
    telling = [drawer for drawer in (*ends[-_RECENT_TURNS:], last) if len(drawer.text) > _SHORT_REPLY_CHARS][-1:]
    return [last] if telling in ([], [last]) else [*telling, last]
