"""Finds the transcripts that the hosts keep on this machine."""

import os
import re
from collections.abc import Iterator

from hindbrain.base.settings import absolute
from hindbrain.hosts.host import History
from hindbrain.hosts.registry import hosts_with_history


def history_folders() -> dict[str, History]:
    """Those that exist, by their real paths."""
    folders: dict[str, History] = {}
    for history in (history for host in hosts_with_history() for history in host.history()):
        for root in filter(None, history.roots):
            if os.path.isdir(folder := os.path.join(absolute(root), history.below)):
                folders.setdefault(os.path.realpath(folder), history)
    return folders


def transcript_files(folder: str) -> list[str]:
    """The likely transcripts in one of `history_folders`, sorted. No file is opened."""
    return sorted(path for _, paths in walk_history(folder) for path in paths)


def walk_history(folder: str) -> Iterator[tuple[str, list[str]]]:
    """Each folder that is entered, with the likely transcripts in it."""
    history = history_folders()[folder]
    for parent, children, names in os.walk(folder):
        if history.is_flat:
            children.clear()
        elif parent != folder:
            children[:] = [child for child in children if not re.fullmatch(history.skipped, child)]
        paths = (os.path.join(parent, name) for name in names)
        yield parent, [p for p in paths if re.fullmatch(history.layout, p[len(folder) + 1 :].replace(os.sep, "/"))]
