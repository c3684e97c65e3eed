"""Reads a MemPalace palace, without Chroma and without touching it."""

import os
from collections.abc import Callable, Iterator

from hindbrain.ingest.events import Problem, Unreadable
from hindbrain.ingest.files.contents import read_text
from hindbrain.palace.records import IDENTITY_ROOM, NO_WING, Drawer, Fact, Tunnel, make_id
from hindbrain.transfer.mempalace import places
from hindbrain.transfer.mempalace.drawers import UNKNOWN_TIME, precise_time, read_drawers, to_seconds
from hindbrain.transfer.mempalace.graph import read_facts, read_tunnels

Item = Drawer | Fact | Tunnel | Problem


def read_mempalace(path: str, progress: Callable[[int, int], None] = lambda done, total: None) -> Iterator[Item]:
    """Iterating raises `Unreadable` if the drawers cannot be read. A bad file beside them is only a problem."""
    palace = places.palace_at(path)
    if palace is None:
        raise Unreadable(f"not a MemPalace palace, which holds {places.CHROMA} or {places.EXACT}")
    yield from _drawers(palace, path, progress)
    for graph in places.companions("knowledge_graph.sqlite3", palace, path):
        yield from _or_problem(read_facts, graph)
    if os.path.isfile(tunnels := os.path.join(os.path.dirname(palace), "tunnels.json")):
        yield from _or_problem(read_tunnels, tunnels)
    if identity := places.identity_file(palace, path):
        yield from _or_problem(_identity, identity)


def _drawers(palace: str, given: str, progress: Callable[[int, int], None]) -> Iterator[Item]:
    """A palace whose back end was changed holds both databases, and the one written last is in use."""
    databases = places.databases_in(palace)
    named = [path for path in databases if os.path.basename(path) == os.path.basename(given)]
    chosen = max(named or databases, key=os.path.getmtime)
    yield from read_drawers(chosen, progress)
    for other in databases:
        if other != chosen and not named:
            yield Problem(os.path.basename(other), "an older database, which is read only if you name it")


def _identity(path: str) -> Iterator[Drawer]:
    if os.path.getsize(path) and (text := read_text(path).strip()):
        changed = precise_time(os.path.getmtime(path)) or UNKNOWN_TIME
        key = make_id("mempalace", "identity", text)
        yield Drawer(key, NO_WING, IDENTITY_ROOM, "note", text, said_at=to_seconds(changed), changed_at=changed)


def _or_problem(read: Callable[[str], Iterator[Item]], path: str) -> Iterator[Item]:
    try:
        yield from read(path)
    except Unreadable as reason:
        yield Problem(path, str(reason))
    except OSError as error:
        yield Problem(path, (error.strerror or "cannot be read").lower())
