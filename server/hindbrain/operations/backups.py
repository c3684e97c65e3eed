"""Backing a SQLite palace up, reading one that is damaged, and restoring."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple, NotRequired

from hindbrain.base.errors import DamagedPalaceError, HindbrainError, describe_os_error
from hindbrain.base.settings import Settings, absolute, is_inside
from hindbrain.base.times import local_time
from hindbrain.operations.replies import Counts, Done, without_empty
from hindbrain.operations.session import Palace, Session
from hindbrain.operations.transfer import records_of
from hindbrain.palace.records import Filter
from hindbrain.palace.slots import COPIED_AT
from hindbrain.palace.sqlite import copies, files
from hindbrain.transfer.kept_copies import BusyError, KeptCopies, forget_alike, has_shrunk
from hindbrain.transfer.merger import Merger


class BackedUp(Done, Counts):
    path: str


class Restored(Done, Counts):
    backup: NotRequired[str]
    replaced: NotRequired[str]  # Where the file that was there is kept.
    problems: NotRequired[list[str]]


class Rescued(NamedTuple):
    """A palace of its own, with all that could be read of a file."""

    session: Session
    losses: list[str]


@contextmanager
def rescued(settings: Settings, path: str, scratch: str) -> Iterator[Rescued]:
    copy = os.path.join(scratch, os.urandom(8).hex())
    losses = copies.rescue_records(path, copy)
    with Palace(settings._replace(palace=copy)) as palace:
        yield Rescued(Session(palace, ""), losses)
    files.remove(copy)


def counts_of(session: Session) -> Counts:
    store = session.store
    return Counts(
        drawers=store.drawers.count(Filter()), facts=len(store.facts.all(None)), tunnels=len(store.tunnels.all())
    )


def is_empty(session: Session) -> bool:
    return not any(counts_of(session).values())


def refuse_postgres(settings: Settings) -> None:
    if "://" in settings.palace:
        raise HindbrainError("For a PostgreSQL palace, use the database's own tools: pg_dump and pg_restore.")


def back_up(session: Session, path: str = "") -> BackedUp:
    """To `path`, or else among the kept copies."""
    refuse_postgres(session.settings)
    kept = KeptCopies(session.settings)
    if is_empty(session):
        raise HindbrainError(
            f"The palace at {session.settings.palace} is empty or does not exist, so there is nothing to back up."
            + kept.advice()
        )
    with kept.workspace() as scratch:
        path = _back_up(session, kept, scratch, path)
    done = Done(success=True)
    return {**done, **counts_of(session), "path": path}


def back_up_if_due(session: Session) -> str:
    """Makes today's backup. Returns why not, if it should have."""
    if not session.settings.backs_up or session.member or "://" in session.settings.palace:
        return ""
    kept = KeptCopies(session.settings)
    try:
        if not kept.has_one_of_today() and not is_empty(session):
            with suppress(BusyError), kept.workspace(patience=0) as scratch:
                if not kept.has_one_of_today():
                    _back_up(session, kept, scratch, "")
    except (HindbrainError, OSError) as error:
        return f"No backup was made. {describe_os_error(error) if isinstance(error, OSError) else error}"
    return ""


def check_against_backups(session: Session, kept: KeptCopies, scratch: str) -> str:
    """Returns the newest good backup, if any. Raises if the palace lacks much of what that holds."""
    with ExitStack() as stack:
        path, backup = _newest_good(stack, session.settings, kept, scratch, [])
        if backup and has_shrunk(session.store, records_of(backup.session, Filter())):
            raise HindbrainError(
                f"The palace lacks much of what {path} holds, or of its notes."
                " Run `hindbrain restore` to get that back;"
                f" if you meant to start anew, move {kept.folder} away."
            )
    return path


def _back_up(session: Session, kept: KeptCopies, scratch: str, path: str) -> str:
    copies.copy_records(os.path.realpath(session.settings.palace), copy := os.path.join(scratch, "backup"))
    if path:
        _refuse_to_displace(session, path := os.path.realpath(absolute(path)), kept, scratch)
    else:
        check_against_backups(session, kept, scratch)
    try:
        copies.move_into_place(copy, path := path or kept.new_path("backup"))
    except OSError as error:
        raise HindbrainError(f"Cannot write {path}: {error.strerror}. Name another place.") from error
    kept.prune()
    return path


def _refuse_to_displace(session: Session, path: str, kept: KeptCopies, scratch: str) -> None:
    palace = os.path.realpath(session.settings.palace)
    if path in (palace, palace + "-wal", palace + "-shm") or is_inside(path, os.path.realpath(kept.folder)):
        raise HindbrainError(f"{path} is one of the palace's own files. Name another, or none.")
    if not files.size(path):
        return
    if not os.path.isfile(path) or not copies.time_of_copy(path):
        raise HindbrainError(f"{path} exists and is not a backup, so it was left alone. Name another file.")
    with rescued(session.settings, path, scratch) as earlier:
        if has_shrunk(session.store, records_of(earlier.session, Filter())):
            raise HindbrainError(
                f"The palace lacks much of what {path} holds, so that was left alone. Restore it, or name another file."
            )


def _newest_good(
    stack: ExitStack, settings: Settings, kept: KeptCopies, scratch: str, problems: list[str]
) -> tuple[str, Rescued | None]:
    for path in kept.backups():
        backup = stack.enter_context(rescued(settings, path, scratch))
        if not backup.losses:
            return path, backup
        problems.append(f"The backup {path} is damaged, and was passed over.")
    return "", None


def restore(settings: Settings, path: str = "") -> Restored:
    """The palace becomes a backup, plus all that can be read of the palace, less all that is known to be forgotten.

    Nothing may have the palace open in this process, as reading its bytes would drop that connection's locks.
    """
    refuse_postgres(settings)
    palace, kept = os.path.realpath(settings.palace), KeptCopies(settings)
    problems: list[str] = []
    with kept.workspace() as scratch, ExitStack() as stack:
        if path:
            base = _named_backup(stack, settings, path := absolute(path), scratch, problems)
        else:
            path, newest = _newest_good(stack, settings, kept, scratch, problems)
            base = newest or _no_backup(stack, settings, kept, scratch)
        made_at = copies.time_of_copy(path) if path else ""
        # Kept backups may know of forgetting and of revoked tokens that a lost palace cannot tell.
        for other in reversed(kept.backups()):
            if other != path:
                with rescued(settings, other, scratch) as witness:
                    _learn(base.session, witness.session, is_later=copies.time_of_copy(other) > made_at)
        if files.size(palace) != 1:
            files.create_if_missing(palace)
        replaced, old = kept.new_path("replaced"), stack.enter_context(open(palace, "rb"))

        def take_in_palace() -> None:
            has_gap = True
            if files.size(palace):
                copies.copy_files(old, raw := os.path.join(scratch, "palace"))
                with rescued(settings, raw, scratch) as latest:
                    problems.extend(latest.losses)
                    has_gap = bool(latest.losses) or has_shrunk(
                        latest.session.store, records_of(base.session, Filter())
                    )
                    _learn(base.session, latest.session, is_later=True)
                    _take_records(base.session, latest.session)
                for suffix in filter(lambda suffix: os.path.exists(raw + suffix), ("-wal", "")):
                    os.replace(raw + suffix, replaced + suffix)
            if has_gap and made_at:
                problems.append(
                    f"The backup was made at {local_time(made_at)}. Notes and facts from after that"
                    " may be missing, and `hindbrain mine` cannot find those again."
                )
            base.session.store.ledger.set_value(COPIED_AT, None)
            base.session.store.scrub()
            base.session.palace.close()

        while base.session.store.index.build_some():
            pass
        base.session.store.check()
        copies.overwrite(palace, base.session.settings.palace, take_in_palace)
    with Palace(settings) as restored:
        done, counts = Done(success=True), counts_of(Session(restored, ""))
    replaced = replaced if os.path.exists(replaced) else ""
    reply: Restored = {**done, **counts, "backup": path, "replaced": replaced, "problems": problems}
    return without_empty(reply, "backup", "replaced", "problems")


def _named_backup(stack: ExitStack, settings: Settings, path: str, scratch: str, problems: list[str]) -> Rescued:
    if not os.path.isfile(path):
        raise HindbrainError(f"{path} is not a file. Name a backup, or nothing for the newest.")
    backup = stack.enter_context(rescued(settings, path, scratch))
    if is_empty(backup.session):
        raise HindbrainError(f"{path} is not a backup, or holds nothing. An export is read by `hindbrain import`.")
    problems += [f"In {path}: {loss}" for loss in backup.losses]
    return backup


def _no_backup(stack: ExitStack, settings: Settings, kept: KeptCopies, scratch: str) -> Rescued:
    """A damaged palace is then rebuilt from itself."""
    nothing = f"There is no good backup in {kept.folder}"
    try:
        with Palace(settings, create=False) as palace:
            palace.store.check()
    except DamagedPalaceError:
        base = stack.enter_context(rescued(settings, settings.palace, scratch))
        if is_empty(base.session):
            raise HindbrainError(
                f"{nothing}, and nothing can be read of {settings.palace}."
                " Move it away, then `hindbrain import` an export and run `hindbrain mine`."
            ) from None
        # What was lost may still be in its source, so the next `mine` reads everything again.
        with base.session.store.writing():
            for bookmark in base.session.store.ledger.all_bookmarks():
                base.session.store.ledger.put_bookmark(bookmark._replace(signature="", resume=""))
        return base
    raise HindbrainError(f"{nothing}. Name one, or `hindbrain import` an export.")


def _learn(base: Session, other: Session, is_later: bool) -> None:
    forget_alike(base.store, base.writer, other.store)
    base.writer.scrub()
    if is_later:
        copies.take_values(base.settings.palace, other.settings.palace)
        for wing in other.store.wings.all():
            if wing.former_names:
                base.store.wings.merge(wing.former_names, wing)


def _take_records(base: Session, other: Session) -> None:
    for _ in Merger(base.store, base.writer, follows_files=False).merge(records_of(other, Filter())):
        pass
    # The backup's bookmarks stay, and new ones count as unread, so that `mine` finds whatever was lost since.
    with base.store.writing():
        for bookmark in other.store.ledger.all_bookmarks():
            if not base.store.ledger.bookmark(bookmark.path):
                base.store.ledger.put_bookmark(bookmark._replace(signature="", resume=""))
