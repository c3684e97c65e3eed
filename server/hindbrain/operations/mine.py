"""Takes conversations, project files and commits into the palace, and reports what came of it."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from typing import NotRequired

from hindbrain.base import limits
from hindbrain.base.cores import usable_cores
from hindbrain.base.errors import HindbrainError
from hindbrain.base.project import find_project, is_in_any
from hindbrain.base.redaction.redactor import PRIVATE
from hindbrain.base.text import counted
from hindbrain.hosts.registry import hosts_with_history
from hindbrain.ingest.chats.amendments import judge_old_calls
from hindbrain.ingest.chats.capture import Capture, CaptureOptions, ReadAhead, no_read_ahead, readings_due
from hindbrain.ingest.plan import MODES, Job, plan_history, plan_path
from hindbrain.ingest.tally import Tally
from hindbrain.operations.backups import back_up_if_due
from hindbrain.operations.erasure import scrub_note
from hindbrain.operations.index import Progress, embed_all, no_progress
from hindbrain.operations.replies import Done, without_empty
from hindbrain.operations.session import Session
from hindbrain.operations.wings import join_projects
from hindbrain.scripts.suggest import scan

_NOUNS = {"message": "message", "tool": "tool call", "file": "file part"}
_PATHS_IN_TEXT = 5
_PROBLEMS_IN_TEXT = 20
_BYTES_WORTH_WORKERS = 8_000_000  # Less is read in about the time that they take to start.
_STEP_BYTES = 4_000_000  # Each commit writes pages all over the indexes, so fewer are quicker.
_MOST_WORKERS = 3  # The one writer cannot keep up with more.


class MineReply(Done):
    mode: str
    dry_run: bool
    added: int
    removed: int
    files_read: int
    files_unchanged: int
    wings: NotRequired[dict[str, int]]
    skipped: NotRequired[dict[str, list[str]]]  # Paths, by reason.
    problems: NotRequired[list[str]]
    output: str  # The whole report, for people.


def mine(
    session: Session,
    paths: Sequence[str],
    mode: str = "",
    *,
    wing: str = "",
    dry_run: bool = False,
    limit: int = 0,
    embed: bool = True,
    download: bool = True,
    brief: bool = False,
    progress: Progress = no_progress,
) -> MineReply:
    """With no paths, mines this machine's agent history. `limit` caps the files read; 0 is no cap."""
    if mode and mode not in MODES:
        raise HindbrainError(f"mode is {mode[:40]!r}, but must be one of {', '.join(MODES)}.")
    limits.check_range(limit, "limit", 0, 10**9)
    tally = Tally()
    jobs = _plan(session, paths, mode, wing, tally)
    wing = session.wing_to_write(wing) if wing.strip() else ""
    taken_out_before = session.writer.taken_out.copy()
    if not dry_run:
        judge_old_calls(session.store, session.writer)
    sizes = [_size(path) for job in jobs for path in job.files]
    total, done, files_done = sum(sizes), 0, 0
    options = CaptureOptions(wing, exclude=session.settings.exclude, dry_run=dry_run, step=_STEP_BYTES)
    with ExitStack() as stack:
        read_ahead = no_read_ahead if dry_run or limit else _start_workers(session, jobs, options, stack)
        for bytes_read in chain.from_iterable(_run(session, job, options, tally, read_ahead) for job in jobs):
            size = sizes[files_done]
            progress("Reading", done + min(bytes_read or size, size), total)
            if not bytes_read:
                done, files_done = done + size, files_done + 1
                if 0 < limit <= tally.files_read and files_done < len(sizes):
                    tally.note("It stopped at the limit of files. Mine again to go on.")
                    break
    progress("Finishing", 0, 1)
    if not dry_run:  # Also with nothing read: a hook, or a mine that was stopped, may have left wings to join.
        _join_projects(session, tally)
    if not dry_run and (note := scrub_note(session)):
        tally.note(note)
    if taken_out := session.writer.taken_out - taken_out_before:
        private = taken_out.pop(PRIVATE, 0)
        counts = {"secret": taken_out.total(), "private passage": private}
        what = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        tally.note(f"{'Would take' if dry_run else 'Took'} out {what}; a [redacted:…] marker stands for each.")
    if not dry_run and session.palace.offers_scripts:
        scan.refresh(session.store, session.folder)
    if not dry_run and (failure := back_up_if_due(session)):
        tally.note(failure)
    progress("Finishing", 1, 1)
    vectors = 0
    if embed and not dry_run:
        vectors, note = embed_all(session.palace, progress, download)
        if note:
            tally.note(note)
    mode = ", ".join(sorted({job.mode for job in jobs})) or "convos"
    reply: MineReply = {
        "success": True,
        "mode": mode,
        "dry_run": dry_run,
        "added": tally.added.total(),
        "removed": tally.removed,
        "files_read": tally.files_read,
        "files_unchanged": tally.files_unchanged,
        "wings": dict(tally.wings),
        "skipped": tally.skipped,
        "problems": tally.problems,
        "output": "\n".join(_brief_lines(tally, mode) if brief else _lines(tally, mode, dry_run, vectors)),
    }
    return without_empty(reply, "wings", "skipped", "problems")


def checkouts_worked_in(session: Session) -> list[str]:
    """The git checkouts on this machine in which stored conversations began, unless they are excluded."""
    found = set()
    folders = {conversation.folder for conversation in session.store.conversations.all()}
    for project in filter(None, map(find_project, filter(os.path.isabs, folders))):
        # A worktree that is gone has left its commits in the main folder.
        places = (place for place in (project.checkout, project.root) if os.path.exists(os.path.join(place, ".git")))
        found.add(next(places, ""))
    return sorted(place for place in found if place and not is_in_any(place, session.settings.exclude))


def _join_projects(session: Session, tally: Tally) -> None:
    if split := join_projects(session):
        tally.note(
            f"Some projects lie in several wings ({', '.join(split)}). `hindbrain wings` shows how to merge them."
        )
    added, tally.wings = tally.wings, Counter()
    for wing, count in added.items():
        tally.wings[session.store.wings.find(wing) or wing] += count


def _plan(session: Session, paths: Sequence[str], mode: str, wing: str, tally: Tally) -> list[Job]:
    if not paths:
        if wing or mode not in ("", "convos"):
            raise HindbrainError("Name a path. Without one, each conversation is filed under its own project's wing.")
        jobs = plan_history(tally)
        if not any(job.files for job in jobs):
            *others, last = sorted((host.title for host in hosts_with_history()), key=str.lower)
            tally.note(f"No history of {', '.join(others)} or {last} was found. Name a path to mine.")
        return jobs
    real = [_real_path(session, path) for path in paths]
    return [plan_path(session.store, path, mode, tally) for path in dict.fromkeys(real)]


def _real_path(session: Session, path: str) -> str:
    # An unset shell variable must not mine the whole working directory.
    if not path.strip():
        raise HindbrainError("A path is blank. Name a file or a folder; `.` is the current one.")
    if "\0" in path:
        raise HindbrainError("A path holds a NUL character. Name a file or a folder.")
    try:
        real = os.path.realpath(os.path.join(session.folder, os.path.expanduser(path)))
    except UnicodeEncodeError:
        raise HindbrainError("A path is not valid as a file name here. Name a file or a folder.") from None
    if not os.path.exists(real):
        raise HindbrainError(f"{real} does not exist. Name a file or a folder.")
    return real


def _start_workers(session: Session, jobs: Sequence[Job], options: CaptureOptions, stack: ExitStack) -> ReadAhead:
    paths = dict.fromkeys(path for job in jobs if job.mode == "convos" for path in job.files)
    due = list(readings_due(paths, session.store, options))
    if usable_cores() < 2 or sum(size for _, size in due) < _BYTES_WORTH_WORKERS:
        return no_read_ahead
    from hindbrain.ingest.chats.workers import Workers

    try:
        return Workers(due, session.writer.preparer(), min(usable_cores(), _MOST_WORKERS), stack).events_of
    except OSError:  # As when the working folder was removed, or no more processes are allowed.
        return no_read_ahead


def _run(session: Session, job: Job, options: CaptureOptions, tally: Tally, read_ahead: ReadAhead) -> Iterator[int]:
    """Yields how much of a file is read, and then 0 once that file is done."""
    if job.mode == "convos":
        capture = Capture(session.store, session.writer, tally, options, read_ahead)
        for path in job.files:
            yield from filter(None, capture.transcript(path))
            yield 0
        return
    if job.mode == "git":
        from hindbrain.ingest.commits.commit_capture import CommitCapture

        commits = CommitCapture(session.store, session.writer, tally, job.folder, options.wing, options.dry_run)
        yield from (max(1, int(share * _size(job.folder))) for share in commits.history())
        yield 0
        return
    from hindbrain.ingest.files.file_capture import FileCapture

    files = FileCapture(session.store, session.writer, tally, job.folder, options.wing, options.dry_run)
    files.drop(job.gone)
    for path in job.files:
        files.file(path)
        yield 0


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def _brief_lines(tally: Tally, mode: str) -> Iterator[str]:
    """What was added and what went wrong, without the bookkeeping."""
    yield " ".join(islice(_lines(tally, mode, False, 0), 2))
    for reason, paths in tally.skipped.items():
        yield f"Skipped {len(paths):,} ({reason}){', such as' if paths[1:] else ':'} {paths[0]}"
    if problems := tally.problems:
        places = counted(len(problems), "place")
        yield f"Warning: {places} could not be read as written; the rest was taken. The first:\n  {problems[0]}"
    yield from tally.notes


def _lines(tally: Tally, mode: str, dry_run: bool, vectors: int) -> Iterator[str]:
    unchanged = f"; {tally.files_unchanged:,} unchanged" if tally.files_unchanged else ""
    yield f"Read {counted(tally.files_read, 'git log' if mode == 'git' else 'file')}{unchanged}."
    kinds = ", ".join(counted(number, _NOUNS.get(kind, kind)) for kind, number in tally.added.most_common())
    added = f"{'Would add' if dry_run else 'Added'} {counted(tally.added.total(), 'drawer')}"
    yield f"{added}: {kinds}." if kinds else f"{added}."
    yield from _some([f"{wing}: {number:,}" for wing, number in tally.wings.most_common()], _PROBLEMS_IN_TEXT)
    if tally.known:
        yield f"Passed over {counted(tally.known, 'drawer')} that the palace holds or was told to forget."
    if tally.joined:
        yield f"Joined {counted(tally.joined, 'drawer')} to the originals that a fork or subagent had copied."
    if tally.completed:
        yield f"Completed {counted(tally.completed, 'tool call')} whose result came later."
    if tally.removed:
        verb = "Would remove" if dry_run else "Removed"
        what = "commits that were rewritten" if mode == "git" else "files that changed, went or are now ignored"
        yield f"{verb} {counted(tally.removed, 'drawer')} of {what}."
    if vectors:
        yield f"Computed {counted(vectors, 'vector')}."
    if tally.left_out:
        yield "Left out on purpose: " + ", ".join(f"{why} ({n:,})" for why, n in tally.left_out.most_common()) + "."
    for reason, paths in tally.skipped.items():
        yield f"Skipped {len(paths):,} ({reason}):"
        yield from _some(paths, _PATHS_IN_TEXT)
    if tally.problems:
        yield f"Warning: {counted(len(tally.problems), 'place')} could not be read as written; the rest was taken."
        yield from _some(tally.problems, _PROBLEMS_IN_TEXT)
    yield from tally.notes


def _some(items: Sequence[str], most: int) -> Iterator[str]:
    yield from (f"  {item}" for item in items[:most])
    if len(items) > most:
        yield f"  and {len(items) - most:,} more (`hindbrain mine --json` lists all)"
