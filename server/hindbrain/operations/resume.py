"""Chooses the conversation to carry on, and fits where it stands into one reply. Light."""

import re
import shlex
from collections.abc import Sequence
from typing import NotRequired, TypedDict

from hindbrain.base import times
from hindbrain.base.errors import HindbrainError
from hindbrain.base.text import both_ends, clipped, counted
from hindbrain.hosts.registry import conversation_in_environment, reopen_command
from hindbrain.operations.replies import REPLY_BUDGET, compact_json, without_empty
from hindbrain.operations.session import Session
from hindbrain.palace.calls.outcomes import failure_start
from hindbrain.palace.calls.steps import was_refused
from hindbrain.palace.records import ConversationSummary, Drawer, Filter
from hindbrain.palace.tool_calls import call_of
from hindbrain.work.conversations import find_conversation, title_of
from hindbrain.work.resume import Standing, by_importance, standing_of

_OTHERS = 3
_LABEL_CHARS = 200
_SHRINKING = 0.88


class Quoted(TypedDict):
    text: str
    drawer_id: str
    after: NotRequired[str]  # What the agent had just offered or asked.
    more: NotRequired[bool]


class Failure(TypedDict):
    command: str
    output: str
    exit_code: int | None
    authored_at: str
    drawer_id: str


class Other(TypedDict):
    conversation: str
    title: str
    branch: str
    ended_at: str


class Resumed(TypedDict):
    conversation: str
    title: str
    wing: str
    host: str
    branch: str
    branches: NotRequired[list[str]]
    started_at: str
    ended_at: str
    parent: NotRequired[str]
    requests: list[Quoted]
    plan: NotRequired[Quoted | None]
    open_tasks: list[str]
    done_tasks: NotRequired[list[str]]
    subagents: NotRequired[list[str]]
    files: list[str]
    commits: list[str]
    pull_requests: NotRequired[list[int]]
    last_failure: Failure | None
    earlier_reply: NotRequired[Quoted | None]
    last_reply: Quoted | None
    cut_off_at: NotRequired[Quoted | None]
    reopen: str
    others: NotRequired[list[Other]]
    note: NotRequired[str]


def resume(session: Session, conversation: str = "", wing: str = "", branch: str = "") -> Resumed:
    session.palace.finish_index()
    branch, others = branch.strip(), []
    if conversation.strip():
        chosen = find_conversation(session.store, conversation, session.wings_to_read(wing))
        if not chosen:
            raise HindbrainError(f"There is no conversation {conversation[:80]!r}. `conversations` lists them.")
    else:
        chosen, *others = _candidates(session, session.wings_of_work(wing), branch)
    before = _left_branch_at(session, chosen, branch) if branch else ""
    standing = standing_of(session.store, chosen, before, is_local=not session.member)
    listed = [
        Other(
            conversation=o.name, title=title_of(session.store, o.host, o.name), branch=o.branch, ended_at=o.last_said_at
        )
        for o in others[:_OTHERS]
    ]
    note = f"It went on to the branch {chosen.branch} until {chosen.last_said_at}, which is left out. " * bool(before)
    if not branch and others and others[0].last_said_at > chosen.last_said_at:
        note += (
            f"This is the latest conversation on {chosen.branch}, the checked-out branch. Newer ones are on others. "
        )
    return fitted(chosen._replace(branch=branch, last_said_at=before) if before else chosen, standing, listed, note)


def fitted(
    summary: ConversationSummary,
    standing: Standing,
    others: Sequence[Other] = (),
    note: str = "",
    room: int = REPLY_BUDGET,
) -> Resumed:
    """Every part has a size at scale 1, and all shrink together until the reply fits."""
    scale = 2.0
    while len(compact_json(reply := _reply(summary, standing, others, note, scale))) > room and scale > 0.02:
        scale *= _SHRINKING
    return reply


def _candidates(session: Session, wings: tuple[str, ...] | None, branch: str) -> list[ConversationSummary]:
    """The one to resume comes first."""
    drawers = session.store.drawers
    asking = session.conversation or ("" if session.member else conversation_in_environment())
    known = [each for each in drawers.conversations(Filter(wings, branch=branch)) if each.name != asking]
    if not known:
        place = f" on the branch {branch[:80]!r}" * bool(branch) + (f" in the wing {wings[0]}" if wings else "")
        raise HindbrainError(f"There is no earlier conversation{place}. `conversations` lists what was mined.")
    if branch:
        return sorted(known, key=lambda each: _last_on(session, each, branch).said_at, reverse=True)
    here = session.branch()
    chosen = next((each for each in known if here and each.branch == here), known[0])
    return [chosen, *(each for each in known if each != chosen)]


def _last_on(session: Session, summary: ConversationSummary, branch: str) -> Drawer:
    found = session.store.drawers.newest(Filter(host=summary.host, conversation=summary.name, branch=branch), 1)
    if not found:
        raise HindbrainError(f"The conversation {summary.name} was never on the branch {branch[:80]!r}.")
    return found[0]


def _left_branch_at(session: Session, summary: ConversationSummary, branch: str) -> str:
    """The time of the first request after it left the branch for good, since the turn that leaves still concludes."""
    left_at = times.stamp_of(times.epoch_seconds(_last_on(session, summary, branch).said_at) + 1) or ""
    where = Filter(host=summary.host, conversation=summary.name, kinds=("message",), speaker="user", since=left_at)
    return next((drawer.said_at for drawer in session.store.drawers.oldest(where, 1)), "")


def _reply(
    summary: ConversationSummary, standing: Standing, others: Sequence[Other], note: str, scale: float
) -> Resumed:
    left_out: list[str] = []

    def size(at_scale_1: int, least: int = 1) -> int:
        return max(least, int(at_scale_1 * scale))

    def some(items: Sequence[str], most: int, noun: str, chars: int = 120) -> list[str]:
        if len(items) > size(most):
            left_out.append(counted(len(items) - size(most), noun))
        return [clipped(item, size(chars, chars // 2 + 20)) for item in items[: size(most)]]

    def quoted(drawer: Drawer, chars: int, text: str = "", after: str = "") -> Quoted:
        whole = (text or drawer.text).strip()
        shown = both_ends(whole, size(chars, 100))
        quote = Quoted(text=shown, drawer_id=drawer.id, after=after and clipped(after, 160), more=shown != whole)
        return without_empty(quote, "after", "more")

    requests, plan, cut_off = standing.requests, standing.plan, standing.cut_off
    kept = sorted(by_importance(requests)[: size(30)])
    if len(kept) < len(requests):
        left_out.append(counted(len(requests) - len(kept), "request"))
    if len(standing.pull_requests) > size(20):
        left_out.append(counted(len(standing.pull_requests) - size(20), "earlier pull request"))
    replies = standing.conclusions
    reply = Resumed(
        conversation=summary.name[:_LABEL_CHARS],
        title=standing.title,
        wing=summary.wing,
        host=summary.host[:_LABEL_CHARS],
        branch=summary.branch[:_LABEL_CHARS],
        branches=some(standing.branches[::-1], 8, "branch name")[::-1] if len(standing.branches) > 1 else [],
        started_at=summary.started_at,
        ended_at=summary.last_said_at,
        parent=standing.record.parent[:_LABEL_CHARS],
        requests=[
            quoted(
                requests[place].drawer,
                900 if place in (0, len(requests) - 1) else 260,
                after=requests[place].after if place >= len(requests) - size(6) else "",
            )
            for place in kept
        ],
        plan=plan and quoted(plan.drawer, 900, plan.text),
        open_tasks=some(
            [f"[{task.status}] {task.text}" for task in standing.tasks if task.is_open], 30, "open task", 200
        ),
        done_tasks=some([t.text for t in reversed(standing.tasks) if t.status == "completed"], 4, "finished task")[
            ::-1
        ],
        subagents=some(list(dict.fromkeys(filter(None, reversed(standing.subagents)))), 4, "subagent")[::-1],
        files=some(standing.files, 20, "file", 200),
        commits=some(standing.commits[::-1], 12, "earlier commit")[::-1],
        pull_requests=standing.pull_requests[-size(20) :],
        last_failure=standing.failure and _failure(standing.failure, size(500, 100)),
        earlier_reply=quoted(replies[0], 1_400) if len(replies) > 1 else None,
        last_reply=quoted(replies[-1], 2_400) if replies else None,
        cut_off_at=cut_off and quoted(cut_off, 200, call_of(cut_off).text),
        reopen=_reopen(standing),
        others=list(others),
    )
    if replies and requests and replies[-1].position < requests[-1].drawer.position:
        note += "The last request got no reply. "
    elif replies and cut_off:
        note += "Tool calls followed the last reply, so it may be out of date. "
    if plan and was_refused(call_of(plan.drawer)):
        note += "The plan was not approved in this conversation. "
    if left_out:
        note += f"Left out: {', '.join(left_out)}. `search` with this `conversation` finds them. "
    reply["note"] = note.strip()
    return without_empty(reply, *Resumed.__optional_keys__)


def _failure(drawer: Drawer, chars: int) -> Failure:
    call = call_of(drawer)
    start = failure_start(call.result) if len(call.result) > chars else 0
    return Failure(
        command=both_ends(call.command, chars // 2),
        output=both_ends(call.result[start:].strip(), chars),
        exit_code=call.exit_code,
        authored_at=drawer.said_at,
        drawer_id=drawer.id,
    )


def _reopen(standing: Standing) -> str:
    """Empty where the host has no such command. An id that could pass for an option gives none either."""
    host, name, folder = standing.record.host, standing.record.conversation, standing.record.folder
    command = reopen_command(host) if re.fullmatch(r"\w[\w.-]{0,99}", name) else ""
    enter = f"cd {shlex.quote(folder)} && " if 0 < len(folder) < 2 * _LABEL_CHARS else ""
    return command and f"{enter}{command} {name}"
