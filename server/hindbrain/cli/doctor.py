"""Checks that each part works, and says what to do about any that does not."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from typing import TypedDict

from hindbrain.base.errors import HindbrainError, ReadOnlyError
from hindbrain.base.log import log_path, recent_lines
from hindbrain.base.settings import load_settings
from hindbrain.base.text import counted
from hindbrain.hosts.health import capture_health, describe_health
from hindbrain.ingest.plan import unreadable_history
from hindbrain.install.checks import Check, host_checks
from hindbrain.operations.backups import check_against_backups
from hindbrain.operations.session import Palace, Session
from hindbrain.operations.wings import describe_split, list_wings, splits
from hindbrain.palace.records import Filter
from hindbrain.palace.sqlite import failures, files
from hindbrain.team.checks import team_checks
from hindbrain.transfer.kept_copies import BusyError, KeptCopies

_PATHS_SHOWN = 3
_WAL_RESET_BUG = (
    f"This Python's SQLite, {sqlite3.sqlite_version}, has the WAL-reset bug, unless its packager mended it:"
    " very rarely, writes from two processes damage a database. Keep backups on, or install Hindbrain again with"
    " `--reinstall --python PATH`, naming a Python whose SQLite is 3.51.3 or later."
)


class DoctorReply(TypedDict):
    healthy: bool
    checks: list[Check]


def doctor(location: str | None) -> DoctorReply:
    """Opens the palace by itself, because failing to is one of the things that it reports."""
    checks = list(_checks(location))
    return {"healthy": all(check["state"] != "failed" for check in checks), "checks": checks}


def _checks(location: str | None) -> Iterator[Check]:
    try:
        settings = load_settings(location)
    except HindbrainError as error:
        yield Check(name="config", state="failed", detail=str(error))
        return
    yield _home(settings.home)
    with Palace(settings, patience=5, create=False) as palace:
        session = Session(palace)
        yield (opened := _attempt("palace", _palace, session))
        if opened["state"] == "ok":
            yield _attempt("index", _index, session)
            yield _attempt("model", _model, session)
            yield _attempt("wings", _wings, session)
            if "://" not in settings.palace:
                yield _attempt("backup", _backup, session)
        for reason, paths in unreadable_history(session.store if opened["state"] == "ok" else None).items():
            more = f" and {len(paths) - _PATHS_SHOWN:,} more" * (len(paths) > _PATHS_SHOWN)
            detail = f"Not in the memory ({reason}): {', '.join(paths[:_PATHS_SHOWN])}{more}"
            yield Check(name="history", state="warning", detail=detail)
    if "://" not in settings.palace:
        yield from (
            Check(name="wal", state="warning", detail=text) for text in files.lost_log_warnings(settings.palace)
        )
        if failures.has_wal_reset_bug():
            yield Check(name="sqlite", state="warning", detail=_WAL_RESET_BUG)
    yield from host_checks()
    yield from team_checks()
    for host, health in capture_health().items():
        detail = f"{host}: {describe_health(health)}"
        yield Check(name="capture", state="failed" if "error" in health else "ok", detail=detail)
    if lines := recent_lines(3):
        yield Check(name="log", state="warning", detail=f"The latest failures in {log_path()}:\n" + "\n".join(lines))


def _attempt(name: str, check: Callable[[Session], tuple[bool, str]], session: Session) -> Check:
    try:
        is_fine, detail = check(session)
    except HindbrainError as error:
        is_passing = isinstance(error, BusyError) or (isinstance(error, ReadOnlyError) and name != "palace")
        return Check(name=name, state="warning" if is_passing else "failed", detail=str(error))
    return Check(name=name, state="ok" if is_fine else "warning", detail=detail)


def _home(home: str) -> Check:
    if not os.path.exists(home):
        return Check(name="home", state="ok", detail=f"{home} will be made on first use.")
    if not os.path.isdir(home) or not os.access(home, os.W_OK | os.X_OK):
        detail = f"{home} is read-only or not a folder. Mend that, or set HINDBRAIN_HOME."
        return Check(name="home", state="failed", detail=detail)
    if os.name == "posix" and os.stat(home).st_mode & 0o077:
        detail = f"Other users can look into {home}. Close it with `chmod 700`."
        return Check(name="home", state="warning", detail=detail)
    return Check(name="home", state="ok", detail=home)


def _palace(session: Session) -> tuple[bool, str]:
    session.store.check()
    return True, f"{counted(session.store.drawers.count(Filter()), 'drawer')} in {session.store.location}"


def _index(session: Session) -> tuple[bool, str]:
    session.palace.finish_index()
    session.store.index.check()
    if not session.writer.scrub():
        return False, "Forgotten text is not yet overwritten. Close whatever else reads the palace, and run this again."
    return True, "Every drawer is indexed."


def _backup(session: Session) -> tuple[bool, str]:
    kept = KeptCopies(session.settings)
    if not kept.backups():
        return True, "There is none yet. `hindbrain backup` makes one."
    with kept.workspace(patience=5) as scratch:
        good = check_against_backups(session, kept, scratch)
    if good not in kept.backups()[:1]:
        return False, f"The newest backup in {kept.folder} is damaged. Run `hindbrain backup`."
    return True, f"The newest is {good}"


def _wings(session: Session) -> tuple[bool, str]:
    """Like names alone are no warning, since unrelated projects often have them."""
    if not (found := splits(list_wings(session))):
        return True, "No project looks split."
    lines = [*map(describe_split, found), "`hindbrain wings` shows how to merge them."]
    return not any(split["evidence"] for split in found), "\n".join(lines)


def _model(session: Session) -> tuple[bool, str]:
    model = session.palace.model
    if (embedder := model.embedder()) is None:
        return model.is_off, f"Search goes by keyword only. {model.why_missing()}"
    if pending := session.store.vectors.count_pending(embedder.identity):
        return False, f"{pending:,} passages have no vector yet. A running server or `hindbrain mine` computes them."
    return True, f"{model.name} loads, and every passage has its vector."
