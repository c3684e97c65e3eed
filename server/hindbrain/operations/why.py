"""Says which conversations are behind a line, a file or a commit, and what they were for."""

import os
import re
from collections.abc import Callable
from typing import NotRequired, TypedDict

from hindbrain.base import limits
from hindbrain.base.charsets import whole_characters
from hindbrain.base.errors import HindbrainError
from hindbrain.base.git import NoGitError
from hindbrain.base.project import Project, find_project, shared_git_folder
from hindbrain.base.text import clipped, counted
from hindbrain.operations.replies import compact_json, without_empty
from hindbrain.operations.session import Session
from hindbrain.palace.store import Store
from hindbrain.work.conversations import title_of
from hindbrain.work.provenance.reasons import account_of
from hindbrain.work.provenance.repository import Repository, Revision, without_trailers
from hindbrain.work.provenance.tracer import COMMITTED, Lead, Trace, Tracer

_REPLY_CHARS = 8_800
_NOTE_CHARS = 300
_MOST_LEADS = 4
_MOST_COMMITS = 3
_MOST_PLACES = 6
_FIRST_QUOTE_CHARS = 1_100
_QUOTE_CHARS = 350
_SHORT_QUOTE_CHARS = 220  # In a file's history.
_HASH = r"[0-9a-fA-F]{4,64}"
_Clip = Callable[[str, int], str]


class Origin(TypedDict):
    conversation: str
    title: str
    host: str
    said_at: str
    role: str
    guess: NotRequired[bool]
    request: str
    earlier_request: NotRequired[str]
    go_ahead: NotRequired[str]
    agreed_to: NotRequired[str]
    reason: str
    reason_from: NotRequired[str]
    commits: NotRequired[list[str]]
    drawer_id: str


class WhyReply(TypedDict, total=False):
    path: str
    line: int
    text: str
    commit: str | None
    author: str
    authored_at: str
    message: str
    conversations: list[Origin]
    left_out: int
    note: str


def why(session: Session, path: str = "", line: int | None = None, commit: str = "", clip: _Clip = clipped) -> WhyReply:
    """`path` may end in `:LINE`, and is taken for a commit if it names no file.

    `clip` shortens what the agent said of a line.
    """
    if session.member:
        raise HindbrainError("A team's server has no checkout to look at. Run `hindbrain why` on your own machine.")
    for value, name in ((path, "path"), (commit, "commit")):
        limits.check_length(value, name, limits.PATH_CHARS)
        if re.search(r"[\0\n]", value) or whole_characters(value) != value:
            raise HindbrainError(f"{name} holds a line break or a character that is not text. Check it.")
    if bool(path.strip()) == bool(commit.strip()) or (commit and line is not None):
        raise HindbrainError("Give either a path, with or without a line, or a commit.")
    session.palace.finish_index()
    try:
        return _of_path(session, path, line, clip) if path.strip() else _of_commit(session, commit.strip())
    except NoGitError:
        raise HindbrainError("Tracing code in a repository needs git, which is not on PATH. Install it.") from None


def _of_path(session: Session, given: str, line: int | None, clip: _Clip) -> WhyReply:
    file, notes = _found(session.folder, given), []
    if not file and (place := re.fullmatch(r"(.+?)(?::|#L)(-?\d{1,12})(?::\d+|(-L?\d+))?:?", given)):
        given, line = place[1], int(place[2]) if line is None else line
        notes += [f"Of that range, only line {line} was traced."] * bool(place[3])
        file = _found(session.folder, given)
    if not file:
        if line is not None:
            raise _no_file(session.folder, given)
        return _of_commit(session, given, may_be_path=not re.fullmatch(_HASH, given))
    if not os.path.isfile(file):
        raise HindbrainError(f"{given} is {'a folder' if os.path.isdir(file) else 'not a plain file'}. Name a file.")
    project, repository = project_at(os.path.dirname(file))
    path = os.path.relpath(file, project.checkout).replace(os.sep, "/")
    tracer = Tracer(session.store, project, repository)
    if line is None:
        return _history(session.store, path, tracer.file(path))
    lines = _lines_of(file, given, line)
    trace = tracer.line(path, lines, line - 1)
    if not trace.revision:
        notes.append("This line is not committed." if repository else "This file is in no git repository.")
    if all(lead.is_guess for lead in trace.leads):
        notes.append("No recorded edit wrote this line." + " What is listed is a guess." * bool(trace.leads))
    text = lines[line - 1]
    asked: WhyReply = {"path": path, "line": line, "text": clipped(text, _SHORT_QUOTE_CHARS)}
    return _likeliest(session.store, asked, trace, notes, text, clip)


def _of_commit(session: Session, name: str, may_be_path: bool = False) -> WhyReply:
    project, repository = project_at(session.folder)
    tracer = Tracer(session.store, project, repository)
    if revision := repository.revision(name) if repository else None:
        trace = tracer.commit(revision)
        is_known = any(not lead.is_guess for lead in trace.leads)
        return _likeliest(session.store, {}, trace, [] if is_known else ["No recorded conversation made this commit."])
    if not (makers := tracer.lost_commit(name.lower()) if re.fullmatch(_HASH, name) else []):
        if may_be_path:
            raise _no_file(session.folder, name)
        where = (
            f"The repository at {project.checkout} has" if repository else "This folder is in no repository, so it has"
        )
        raise HindbrainError(f"{where} no commit {name!r}, and no recorded conversation made one. Check it.")
    drawer, made, _ = makers[0]
    revision = Revision(made.hash, "", drawer.said_at, drawer.said_at, without_trailers(made.message), {}, {})
    note = "Git does not have this commit here. It may have been rebased, or belong to another clone."
    return _likeliest(session.store, {}, Trace([Lead(drawer, COMMITTED, revisions=[revision])], revision), [note])


def _no_file(folder: str, given: str) -> HindbrainError:
    """It may be a name from the code."""
    repository = project_at(folder)[1]
    places = repository.places_of(given) if repository and given.isidentifier() else []
    lines = ", ".join(f"{path}:{line}" for path, line in sorted(places, key=lambda at: "test" in at[0])[:_MOST_PLACES])
    mend = f"Ask about a line that holds that name: {lines}" if lines else "Check its path."
    return HindbrainError(f"There is no file {given!r} in {folder or 'reach'}. {mend}")


def _found(folder: str, path: str) -> str:
    """A relative path counts from the folder, or else from the top of its checkout."""
    project = find_project(folder)
    places = (os.path.join(top, os.path.expanduser(path)) for top in (folder, project.checkout if project else folder))
    return next((os.path.realpath(place) for place in places if os.path.exists(place)), "")


def project_at(folder: str) -> tuple[Project, Repository | None]:
    project = find_project(folder) or Project(os.path.basename(folder), folder, folder, (f"path:{folder}",))
    is_repository = bool(folder) and os.path.isfile(os.path.join(shared_git_folder(project.checkout), "HEAD"))
    return project, Repository(project.checkout) if is_repository else None


def _lines_of(file: str, given: str, line: int) -> list[str]:
    # Only a line feed ends a line, as for git.
    with open(file, encoding="utf-8", errors="replace", newline="\n") as opened:
        lines = [text.removesuffix("\n") for text in opened]
    if not 1 <= line <= len(lines):
        raise HindbrainError(f"{given} has {counted(len(lines), 'line')}, so it has no line {line}. They count from 1.")
    return lines


def _likeliest(
    store: Store, asked: WhyReply, trace: Trace, notes: list[str], line: str = "", clip: _Clip = clipped
) -> WhyReply:
    reply: WhyReply = {**asked, **_commit(trace.revision), "conversations": []}
    for lead in trace.leads[:_MOST_LEADS]:
        size = _QUOTE_CHARS if reply["conversations"] else _FIRST_QUOTE_CHARS
        if not _is_added(reply, _origin(store, lead, size, clip, line)):
            break
    if left_out := len(trace.leads) - len(reply["conversations"]):
        reply["left_out"] = left_out
        notes.append(f"Left out: {counted(left_out, 'less likely conversation')}.")
    return {**reply, "note": " ".join(notes)} if notes else reply


def _history(store: Store, path: str, trace: Trace) -> WhyReply:
    """The first conversation, and as many of the latest as fit."""
    reply: WhyReply = {"path": path, "commit": trace.revision.hash if trace.revision else None, "conversations": []}
    size = _QUOTE_CHARS if len(trace.leads) <= 2 * _MOST_LEADS else _SHORT_QUOTE_CHARS
    for lead in [*trace.leads[:1], *trace.leads[:0:-1]]:
        if not _is_added(reply, origin_with_commits(store, lead, size)):
            break
    shown = reply["conversations"]
    shown[1:] = shown[:0:-1]
    notes = [] if shown else ["No recorded conversation changed this file."]
    if left_out := len(trace.leads) - len(shown):
        reply["left_out"] = left_out
        notes.append(
            f"Left out, after the first: {counted(left_out, 'conversation')}. `conversations` lists all, by `file`."
        )
    if trace.unexplained:
        notes.append(f"No recorded conversation ran git for {trace.unexplained:,} of its commits.")
    return {**reply, "note": " ".join(notes)} if notes else reply


def origin_with_commits(store: Store, lead: Lead, size: int, clip: _Clip = clipped) -> Origin:
    """An entry in a file's history. `size` is the room for a quotation."""
    origin, more = _origin(store, lead, size, clip), len(lead.revisions) - _MOST_COMMITS
    if commits := [f"{each.hash[:7]} {clipped(each.subject, 72)}" for each in lead.revisions[:_MOST_COMMITS]]:
        origin["commits"] = commits + [f"and {more} more"] * (more > 0)
    return origin


def _is_added(reply: WhyReply, origin: Origin) -> bool:
    fits = len(compact_json(reply)) + len(compact_json(origin)) + _NOTE_CHARS <= _REPLY_CHARS
    reply["conversations"] += [origin] * fits
    return fits


def _commit(revision: Revision | None) -> WhyReply:
    if not revision:
        return {"commit": None}
    subject, _, body = revision.message.partition("\n\n")
    message = f"{clipped(subject, _SHORT_QUOTE_CHARS)}\n\n{clipped(body, _FIRST_QUOTE_CHARS)}".strip()
    author = clipped(revision.author, limits.NAME_CHARS)
    return without_empty(
        WhyReply(commit=revision.hash, author=author, authored_at=revision.authored_at, message=message)
    )


def _origin(store: Store, lead: Lead, size: int, clip: _Clip, line: str = "") -> Origin:
    drawer, account = lead.drawer, account_of(store, lead, size, line)
    origin: Origin = {
        "conversation": drawer.conversation,
        "title": title_of(store, drawer.host, drawer.conversation),
        "host": drawer.host,
        "said_at": drawer.said_at,
        "role": lead.role,
        "guess": lead.is_guess,
        "request": clipped(account.request, size),
        "earlier_request": clipped(account.earlier_request, size // 3),
        "go_ahead": clipped(account.go_ahead, size // 2),
        "agreed_to": clip(account.agreed_to, size // 2) if account.agreed_to not in account.reason.text else "",
        "reason": clip(account.reason.text, size),
        "reason_from": account.reason.source,
        "drawer_id": drawer.id,
    }
    return without_empty(origin, "guess", "earlier_request", "go_ahead", "agreed_to", "reason_from")
