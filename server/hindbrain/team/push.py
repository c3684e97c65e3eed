"""Shares a wing with a team's palace. What to send is worked out from what the target holds now."""

import getpass
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from hindbrain.base import names
from hindbrain.base.errors import HindbrainError
from hindbrain.operations.session import Palace, Session
from hindbrain.operations.transfer import MergeCounts
from hindbrain.palace.guarded.grant import Grant
from hindbrain.palace.records import Conversation, Drawer, Fact, Stored, conversation_key, make_id
from hindbrain.team import intake
from hindbrain.team.client import TeamClient, token_from
from hindbrain.team.members import MemberSession
from hindbrain.transfer.export_format import VERSION, export_lines

PushTarget = intake.Intake | TeamClient

_BATCH_RECORDS = 500
_BATCH_BYTES = 1_000_000
_LOCAL_PATH = re.compile(r"[/\\~]|[A-Za-z]:[/\\]|file:")


class Pushed(MergeCounts):
    wing: str
    sent: int


@contextmanager
def opened_target(session: Session, url: str, token_file: str = "", allow_http: bool = False) -> Iterator[PushTarget]:
    if url.lower().startswith(("postgresql://", "postgres://")):
        with Palace(session.settings._replace(palace=url)) as palace:
            yield intake.Intake(MemberSession(palace, Grant(_login_name())))
    elif url.lower().startswith(("http://", "https://")):
        with TeamClient(url, token_from(token_file), allow_http) as client:
            yield client
    else:
        raise HindbrainError("The target is not a URL. Give a team server's https:// URL, or a postgresql:// URL.")


def push(session: Session, wing: str, target: PushTarget, conversations: bool = False) -> Pushed:
    (local,) = session.wings_to_read(wing := names.checked(wing, "wing")) or ()
    # A wing that was renamed here is pushed under the name that was given, by which the team knows it.
    wing = local if names.fold(local) == names.fold(wing) else wing
    held = target.holdings(wing, conversations)
    changed = (record._replace(wing=wing) for record in _changed(session, local, held, conversations))
    described = (record._replace(wing=wing) for record in _described(session, local, held) if conversations)
    records = chain(_forgotten(session, wing, held), changed, described)
    version = VERSION if "records" in held else 1
    total = Pushed(success=True, wing=wing, sent=0, drawers=0, facts=0, updated=0, forgotten=0, passed_over=0)
    problems: list[str] = []
    for batch in _batches(records, problems):
        reply = target.receive(b"".join(export_lines(batch, version)))
        total["sent"] += len(batch)
        for key in ("drawers", "facts", "updated", "forgotten", "passed_over"):
            total[key] += reply[key]
        if kept := reply.get("kept"):
            total["kept"] = total.get("kept", 0) + kept
        problems += reply.get("problems", [])
    return {**total, "success": False, "problems": problems} if problems else total


def _forgotten(session: Session, wing: str, held: intake.Holdings) -> Iterator[Stored]:
    """Tombstones of any wing, but only for records that the target holds, so that it learns of no others."""
    edits = {change for changes in held["drawer"].values() for change in changes}
    for kind in ("conversation", "drawer", "fact"):
        for tombstone in session.store.ledger.tombstones(kind, list(held[kind])).values():
            # Conflicting edits, kept as drawers of their own, go first: they are found only by the note's id.
            conflict_ids = (make_id(tombstone.key, change) for change in edits if kind == "drawer")
            for key in (*filter(held["drawer"].__contains__, conflict_ids), tombstone.key):
                yield tombstone._replace(key=key, wing=wing)


def _changed(session: Session, wing: str, held: intake.Holdings, conversations: bool) -> Iterator[Drawer | Fact]:
    gone, shared = set(held["forgotten"]), set(held["drawer"])
    for drawer in session.store.drawers.each(intake.shared_in(wing, conversations)):
        # If this edit conflicted with a later one, the target keeps it under this id.
        conflict_id = make_id(drawer.id, drawer.changed_at)
        is_settled = conflict_id in shared or not gone.isdisjoint((drawer.id, conflict_id, conversation_key(drawer)))
        if not is_settled and _is_ahead(drawer, held):
            shared.add(drawer.id)
            yield _without_local_paths(drawer)
    for fact in session.store.facts.all((wing,)):
        if fact.id not in gone and _is_ahead(fact, held):
            source = fact.source_drawer if fact.source_drawer in shared else ""
            yield fact._replace(source_drawer=source, source_file=_shareable(fact.source_file))


def _described(session: Session, wing: str, held: intake.Holdings) -> Iterator[Conversation]:
    """Titles and pull requests, for a target that keeps them."""
    for record in session.store.conversations.all() if "records" in held else ():
        key = conversation_key(record)
        is_shared = record.wing == wing and (record.title or record.pull_requests) and key not in held["forgotten"]
        if is_shared and held["records"].get(key) != intake.digest_of(record):
            yield intake.shared_part(record)


def _is_ahead(record: Drawer | Fact, held: intake.Holdings) -> bool:
    theirs = (held["fact"] if isinstance(record, Fact) else held["drawer"]).get(record.id)
    if theirs is None:
        return True
    ours = [change for change in intake.versions(record) if change != intake.HAS_ENDED or "records" in held]
    return ours > theirs if isinstance(record, Fact) else not set(ours) <= set(theirs)


def _without_local_paths(drawer: Drawer) -> Drawer:
    if "path" in drawer.details:
        drawer = drawer.with_details({"path": _shareable(drawer.details["path"])})
    return drawer.without_details("aliases", "folder")._replace(
        source="" if drawer.conversation else _shareable(drawer.source)
    )


def _shareable(path: str) -> str:
    return re.split(r"[/\\]", path)[-1] if _LOCAL_PATH.match(path) else path


def _batches(records: Iterable[Stored], problems: list[str]) -> Iterator[list[Stored]]:
    batch: list[Stored] = []
    total = 0
    for record in records:
        size = sum(map(len, export_lines([record])))
        if size > intake.REQUEST_BYTES:
            problems.append(f"{record[0]} is larger than one request may be, and was not sent")
            continue
        if batch and (len(batch) >= _BATCH_RECORDS or total + size > _BATCH_BYTES):
            yield batch
            batch, total = [], 0
        batch.append(record)
        total += size
    if batch:
        yield batch


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "push"
