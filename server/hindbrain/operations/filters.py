"""Turns a caller's filter arguments into a Filter, refusing what cannot be meant."""

import os

from hindbrain.operations.session import Session
from hindbrain.palace import times
from hindbrain.palace.errors import HindbrainError
from hindbrain.palace.records import KINDS, Filter
from hindbrain.palace.settings import absolute


def make_filter(
    session: Session,
    wing: str = "",
    room: str = "",
    kind: str = "",
    source_file: str = "",
    since: str = "",
    before: str = "",
) -> Filter:
    kind = kind.strip().lower()
    if kind and kind not in KINDS:
        raise HindbrainError(f"kind is {kind[:40]!r}, but must be one of {', '.join(KINDS)}.")
    start = times.start_of(times.date_or_time(since, "since")) if since.strip() else ""
    end = times.start_of(times.date_or_time(before, "before")) if before.strip() else ""
    if start and end and start >= end:
        raise HindbrainError(f"since ({since}) is not earlier than before ({before}), which is exclusive.")
    if not session.member and (source_file.startswith("~") or os.path.isabs(source_file)):
        source_file = absolute(source_file)
    return Filter(
        wings=session.wings_to_read(wing),
        room=room.strip(),
        kinds=(kind,) if kind else (),
        source=source_file,
        since=start,
        before=end,
    )
