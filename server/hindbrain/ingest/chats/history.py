"""Finds the transcripts that the hosts keep on this machine."""

import os
import re
from collections.abc import Callable, Iterable, Iterator

from hindbrain.base.settings import absolute
from hindbrain.hosts.host import History
from hindbrain.hosts.registry import hosts_with_history
from hindbrain.hosts.unread import unread_places

OnError = Callable[[OSError], None] | None


def history_folders() -> dict[str, History]:
    """Those that exist, by their real paths."""
    return _existing(history for host in hosts_with_history() for history in host.history())


def transcript_files(folder: str, on_error: OnError = None) -> list[str]:
    """The likely transcripts in one of `history_folders`, sorted. No file is opened."""
    return sorted(path for _, paths in _walk(folder, history_folders()[folder], on_error) for path in paths)


def walk_history(folder: str) -> Iterator[tuple[str, list[str]]]:
    """Each folder that is entered, with the likely transcripts in it."""
    return _walk(folder, history_folders()[folder])


def unread_folders() -> Iterator[tuple[str, str]]:
    """Each folder that holds conversations in a format with no reader, and the reason to give for it."""
    for program, places in unread_places().items():
        for folder, history in _existing(places).items():
            if any(paths for _, paths in _walk(folder, history)):
                yield folder, f"history of {program}, whose format Hindbrain does not read"


def _existing(histories: Iterable[History]) -> dict[str, History]:
    folders: dict[str, History] = {}
    for history in histories:
        for root in filter(None, history.roots):
            if os.path.isdir(folder := os.path.join(absolute(root), history.below)):
                folders.setdefault(os.path.realpath(folder), history)
    return folders


def _walk(folder: str, history: History, on_error: OnError = None) -> Iterator[tuple[str, list[str]]]:
    for parent, children, names in os.walk(folder, onerror=on_error):
        if history.is_flat:
            children.clear()
        elif parent != folder:
            children[:] = [child for child in children if not re.fullmatch(history.skipped, child)]
        paths = (os.path.join(parent, name) for name in names)
        yield parent, [p for p in paths if re.fullmatch(history.layout, p[len(folder) + 1 :].replace(os.sep, "/"))]
