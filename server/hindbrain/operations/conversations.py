"""Lists conversations: by words, dates, branch, file, pull request or host."""

import posixpath
import re
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple, NotRequired, TypedDict

from hindbrain.base import limits, times
from hindbrain.base.errors import HindbrainError
from hindbrain.base.project import find_project
from hindbrain.base.text import clipped, counted
from hindbrain.operations.drawers import Date, make_filter
from hindbrain.operations.replies import REPLY_BUDGET, compact_json, without_empty
from hindbrain.operations.session import Session
from hindbrain.palace.index.stop_words import content_terms
from hindbrain.palace.records import ConversationSummary, Filter
from hindbrain.search.dates import named_periods
from hindbrain.work import activity, choice
from hindbrain.work.conversations import record_of, title_of

DEFAULT_LIMIT = 30
_LABEL_CHARS = 120
# How many commits each conversation shows, and how much of its last reply and its title: the first of these that fits.
_DETAIL = ((30, 600, 120), (12, 300, 120), (6, 200, 120), (3, 120, 120), (2, 0, 90), (0, 0, 70), (0, 0, 45))
_LOOK_BACK = 8
_MOST_PULLS = 20


class Listed(TypedDict):
    conversation: str
    title: str
    wing: str
    host: str
    branch: str
    started_at: str
    ended_at: str
    pull_requests: NotRequired[list[int]]
    commit_count: NotRequired[int]
    commits: NotRequired[list[str]]  # The latest.
    last_reply: NotRequired[str]


class ConversationList(TypedDict):
    conversations: list[Listed]
    total: int
    note: NotRequired[str]


class Chosen(NamedTuple):
    conversations: list[ConversationSummary]
    where: Filter  # With the dates that the words named.
    is_ranked: bool  # The best match comes first, and not the latest.
    pull_branches: dict[tuple[str, str], str]

    def part_of(self, summary: ConversationSummary) -> Filter:
        """A conversation's drawers on the branch and the dates that were asked for."""
        branch = self.where.branch or self.pull_branches.get(summary[:2], "")
        return self.where._replace(host=summary.host, conversation=summary.name, branch=branch)


def list_conversations(
    session: Session,
    words: str = "",
    wing: Annotated[str, "Default: this project"] = "",
    branch: str = "",
    file: Annotated[str, "A path that it changed"] = "",
    pr: Annotated[str, "Pull request number"] = "",
    host: str = "",
    since: Date = "",
    before: str = "",
    limit: int = DEFAULT_LIMIT,
) -> ConversationList:
    limits.check_range(limit, "limit", 1, limits.OFFSET)
    where = make_filter(session, {"since": since, "before": before})
    where = where._replace(wings=session.wings_of_work(wing), branch=branch.strip(), host=host.strip().lower())
    found = choose_conversations(session, where, words, file, pr)
    chosen = found.conversations
    page = sorted(chosen[:limit], key=lambda each: each.last_said_at, reverse=True)
    rows = [listed(session, each, found.part_of(each)) for each in page]
    room = (REPLY_BUDGET - 200) * max(1, limit / DEFAULT_LIMIT)  # A caller who asks for a long list has room for it.
    for detail in _DETAIL:
        if len(compact_json(shown := [_with_detail(row, *detail) for row in rows])) <= room:
            break
    while len(compact_json(shown)) > room:
        shown.pop()
    more = len(chosen) - len(shown)
    note = _note(session, found.where, more, found.is_ranked) if more or not shown else ""
    return without_empty(ConversationList(total=len(chosen), note=note, conversations=shown), "note")


def choose_conversations(session: Session, where: Filter, words: str = "", file: str = "", pr: str = "") -> Chosen:
    limits.check_length(words, "The words", limits.QUERY_CHARS)
    session.palace.finish_index()
    store = session.store
    where, terms = _with_named_dates(where, words)
    found = store.drawers.conversations(where)
    if file.strip():
        found = choice.changing(store, found, where, _in_checkout(session, file.strip()))
    pull_branches: dict[tuple[str, str], str] = {}
    if pr.strip():
        found, pull_branches = choice.about_pull_request(store, found, where, _number(pr))
    return Chosen(choice.holding(store, found, where, terms) if terms else found, where, bool(terms), pull_branches)


def _with_named_dates(where: Filter, words: str) -> tuple[Filter, list[str]]:
    """Words such as "last week" stand for dates, unless dates are given."""
    periods = named_periods(words, datetime.now().astimezone()) if words and not (where.since or where.before) else []
    if periods:
        latest = max(periods)
        where = where._replace(since=times.stamp(latest.start), before=times.stamp(latest.end))
        return where, content_terms(words.replace(latest.words, " "))
    return where, content_terms(words) or words.lower().split()


def _in_checkout(session: Session, file: str) -> str:
    project = None if session.member else find_project(session.folder)
    path = file.replace("\\", "/")
    return posixpath.normpath(path.removeprefix(project.checkout.replace("\\", "/") + "/") if project else path)


def _number(pull_request: str) -> str:
    if found := re.fullmatch(r"(?:\S*/|[A-Za-z]* ?[#!]?)(\d{1,9})(?:/\S*)?", pull_request.strip()):
        return str(int(found[1]))
    raise HindbrainError(f"{pull_request[:40]!r} is not a pull request's number or URL. Write it as 123.")


def listed(session: Session, summary: ConversationSummary, where: Filter) -> Listed:
    """Its commits and its last reply are those in `where`, which is a part of it."""
    store = session.store
    said = where._replace(kinds=("message",))
    replies = store.drawers.newest(said._replace(speaker="assistant"), _LOOK_BACK) or store.drawers.newest(said, 1)
    reply = next(
        (d for d in replies if not d.is_rewound and (d.speaker == "assistant" or (d.agent and d.position))), None
    )
    record = record_of(store, summary.host, summary.name)
    commits = activity.commit_lines(store, where, record)
    return Listed(
        conversation=summary.name,
        title=title_of(store, summary.host, summary.name),
        wing=summary.wing,
        host=summary.host,
        branch=clipped(where.branch or summary.branch, _LABEL_CHARS),
        started_at=summary.started_at,
        ended_at=summary.last_said_at,
        pull_requests=activity.pull_requests(store, where, record)[-_MOST_PULLS:],
        commit_count=len(commits),
        commits=[clipped(commit, _LABEL_CHARS) for commit in commits],
        last_reply=reply.text if reply else "",
    )


def _with_detail(row: Listed, commits: int, chars: int, title_chars: int) -> Listed:
    shown: Listed = {
        **row,
        "title": clipped(row["title"], title_chars),
        "commits": row["commits"][-commits:] if commits else [],
        "last_reply": clipped(row["last_reply"], chars) if chars else "",
    }
    if not shown["commit_count"]:
        del shown["commit_count"]
    return without_empty(shown, "pull_requests", "commits", "last_reply")


def _note(session: Session, where: Filter, more: int, has_words: bool) -> str:
    if more:
        how = "match less well. Raise `limit`" if has_words else "are older. Raise `limit`, or set `before`"
        return f"{counted(more, 'more conversation')} {how}."
    known = session.store.drawers.conversations(Filter(where.wings))
    place = f" in the wing {where.wings[0]}" if where.wings else ""
    if not known:
        return f"No conversation is stored{place}. `mine` takes in past ones."
    if where.host and where.host not in (hosts := sorted({each.host for each in known})):
        return f"No conversation{place} has that host. Its hosts are {', '.join(hosts)}."
    like = list(
        dict.fromkeys(each.branch for each in known if where.branch and where.branch.lower() in each.branch.lower())
    )
    hint = f" Like branches: {', '.join(like[:5])}." if like and where.branch not in like else ""
    latest = known[0].last_said_at
    if where.since > latest:
        week_before = times.local_day(times.stamp(times.parse(latest) - timedelta(days=6)))
        hint += f" For the week up to then, set `since={week_before}`."
    return f"No conversation{place} matches. The latest ended on {times.local_day(latest)}.{hint}"
