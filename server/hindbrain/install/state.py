"""What installs wrote and made, so that a later run can tell it from the user's own and take it away again.

In our home, `installed/` has a receipt for each host, `launchers.json` the launchers of hooks, and `config-edits.json`
the footprints in users' config files and every folder that we made.
"""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import TypedDict, TypeVar

from filelock import BaseFileLock, FileLock

from hindbrain.base.files import read_state, write_atomically, write_state
from hindbrain.base.settings import home_folder, make_private_folder
from hindbrain.hosts.host import Host, ServerEntry

_EDITS = "config-edits.json"
_LAUNCHERS = "launchers.json"


@dataclass
class Receipt:
    """One install into a host: the entry in its config, and the digest of each file by path."""

    config_file: str = ""
    entry: ServerEntry = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    folders_made: list[str] = field(default_factory=list)  # Those not in the common list, as 0.1.0 kept them here.


@dataclass
class Footprint:
    """What our edits made in one config file. Containers are named by their keys, as JSON. No values are kept."""

    made_file: bool = False
    made: list[str] = field(default_factory=list)
    empty_forms: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)


class LauncherUse(TypedDict):
    host: str
    files: list[str]  # The hook files that named the launcher.


_Record = TypeVar("_Record", Receipt, Footprint)


def editing_lock() -> BaseFileLock:
    """One lock for all config files and for these records. A thread that holds it may take it again."""
    return _lock(os.path.join(make_private_folder(home_folder()), "config-edits.lock"))


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read_receipt(host: Host, team: bool = False) -> Receipt | None:
    """A team server has a receipt of its own, because either install may come and go without the other."""
    return next(filter(None, (_record(Receipt, read_state(path)) for path in _receipt_paths(host, team))), None)


def other_receipts(host: Host) -> list[Receipt]:
    """Two hosts may share a folder of skills."""
    paths = set(_path("installed").glob("*.json")) - set(_receipt_paths(host, team=False))
    return [receipt for path in paths if (receipt := _record(Receipt, read_state(path)))]


def write_receipt(host: Host, receipt: Receipt, team: bool = False) -> None:
    path, *former = _receipt_paths(host, team)
    if not path.exists() and (replaced := next(filter(Path.exists, former), None)):
        replaced.rename(path)
    if receipt != read_receipt(host, team):
        write_state(path, asdict(receipt))


def drop_receipt(host: Host, receipt: Receipt, team: bool = False) -> None:
    """The folders that were made for that install go too, if they are empty."""
    remove_made_folders(filter(None, [*receipt.digests, receipt.config_file]), receipt.folders_made)
    if path := next(filter(Path.exists, _receipt_paths(host, team)), None):
        path.unlink()


def footprint_of(file: Path) -> Footprint:
    return _record(Footprint, read_state(_path(_EDITS)).get("files", {}).get(str(file))) or Footprint()


def keep_footprint(file: Path, footprint: Footprint) -> None:
    files = {**read_state(_path(_EDITS)).get("files", {}), str(file): asdict(footprint)}
    if footprint == Footprint():
        del files[str(file)]
    _update_edits(files=files)


def write_file(file: Path, data: bytes, mode: int | None = None) -> None:
    """Notes the folders that it has to make."""
    if missing := {_canonical(folder) for folder in file.parents if not folder.exists()}:
        _update_edits(folders=sorted(_made_folders() | missing))
    write_atomically(file, data, mode)


def remove_file(file: Path) -> None:
    file.unlink(missing_ok=True)
    remove_made_folders([file])


def remove_made_folders(files: Iterable[str | Path], also_made: Iterable[str] = ()) -> None:
    """Those above these files. Only empty ones go, so a folder that two installs share goes with the second."""
    above = {_canonical(folder) for file in files for folder in Path(file).parents}
    if ours := (above & _made_folders()) | {_canonical(Path(name)) for name in also_made if os.path.isdir(name)}:
        with editing_lock():
            for folder in sorted(ours, key=len, reverse=True):
                with suppress(OSError):
                    os.rmdir(folder)
            _update_edits(folders=sorted(filter(os.path.isdir, _made_folders() | ours)))


def written_launchers() -> dict[str, LauncherUse]:
    return read_state(_path(_LAUNCHERS))


def place_launcher(host: str, launcher: Path, script: bytes, hook_file: str) -> None:
    if not (launcher.is_file() and os.access(launcher, os.X_OK) and launcher.read_bytes() == script):
        write_file(launcher, script, 0o755)
    launchers = written_launchers()
    use = launchers.setdefault(str(launcher), LauncherUse(host=host, files=[]))
    use["files"] = sorted({*use["files"], hook_file})
    write_state(_path(_LAUNCHERS), launchers)


def remove_unused_launchers(host: str, is_used_by: Callable[[str, str], bool]) -> None:
    launchers = written_launchers()
    for launcher, use in list(launchers.items()):
        if use["host"] == host and not any(is_used_by(launcher, file) for file in use["files"]):
            remove_file(Path(launcher))
            del launchers[launcher]
            write_state(_path(_LAUNCHERS), launchers)


def _record(kind: type[_Record], saved: object) -> _Record | None:
    """None for one that is missing or damaged."""
    empty = asdict(kind())
    if isinstance(saved, dict) and all(isinstance(saved.get(key), type(value)) for key, value in empty.items()):
        return kind(**{key: saved[key] for key in empty})
    return None


def _made_folders() -> set[str]:
    return {_canonical(Path(name)) for name in read_state(_path(_EDITS)).get("folders", [])}


def _canonical(folder: Path) -> str:
    """The same for each path to a folder. A link that has taken the folder's own place is not followed."""
    return os.path.join(os.path.realpath(folder.parent), folder.name)


def _update_edits(**parts: object) -> None:
    write_state(_path(_EDITS), {**read_state(_path(_EDITS)), **parts})


def _receipt_paths(host: Host, team: bool) -> list[Path]:
    """Each profile of a host has a receipt. It is at the first of these, unless an earlier release wrote it."""
    stem = f"{host.name}{'-team' if team else ''}"
    return [_path("installed", f"{stem}-{digest(os.fsencode(name))[:8]}.json") for name in host.profile_names()]


def _path(*names: str) -> Path:
    return Path(home_folder(), *names)


@cache
def _lock(path: str) -> BaseFileLock:
    return FileLock(path)
