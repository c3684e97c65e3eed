"""Works out what putting our files and our entry in place, or taking them away, would change."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from hindbrain.base.errors import HindbrainError
from hindbrain.hosts.host import Host, ServerCommand, ServerEntry
from hindbrain.install.bundles import bundle_files
from hindbrain.install.config.editor import EditOutcome
from hindbrain.install.server_configs import open_config
from hindbrain.install.state import Receipt, digest, remove_file, write_file

ChangeAction = EditOutcome | Literal["kept"]


class InstallStep(NamedTuple):
    path: Path
    action: ChangeAction
    carry_out: Callable[[], object] | None = None
    detail: str = ""


def wanted_files(host: Host, server: ServerCommand) -> dict[Path, bytes]:
    base = Path(host.path(host.bundle_folder))
    return {base / name: text.encode() for name, text in sorted(bundle_files(host, server).items())}


def place_files(host: Host, files: dict[Path, bytes], receipts: list[Receipt]) -> Iterator[InstallStep]:
    _refuse_foreign_folders(host, files, receipts)
    for path, data in files.items():
        write = partial(write_file, path, data)
        if not os.path.lexists(path):
            yield InstallStep(path, "created", write)
        elif _content(path) != data:
            yield _if_ours(InstallStep(path, "changed", write), receipts)


def remove_files(paths: Iterable[Path], receipts: list[Receipt]) -> Iterator[InstallStep]:
    for path in filter(os.path.lexists, paths):
        yield _if_ours(InstallStep(path, "removed", partial(remove_file, path)), receipts)


def place_entry(host: Host, wanted: Receipt, before: Receipt, name: str) -> Iterator[InstallStep]:
    if not wanted.config_file:
        return
    path, entry, written = Path(wanted.config_file), wanted.entry, before.entry
    config, keys = open_config(host, str(path), name)
    current = config.get(keys)
    if current is not None and current != entry:
        if not written or not isinstance(current, dict):
            raise HindbrainError(
                f"{path} already has a server {name!r} that this command did not write. Remove or rename it first."
            )
        entry = _merged(current, written, entry)
    if current != entry:
        config.set(keys, entry)
        yield InstallStep(path, config.outcome(), config.save, config.diff())
    if os.path.realpath(before.config_file) != os.path.realpath(path):
        yield from remove_entry(host, before, name)


def remove_entry(host: Host, written: Receipt, name: str) -> Iterator[InstallStep]:
    if not written.config_file:
        return
    path = Path(written.config_file)
    config, keys = open_config(host, str(path), name)
    if (current := config.get(keys)) == written.entry:
        config.remove(keys)
        yield InstallStep(path, config.outcome(), config.save, config.diff())
    elif current is not None:
        detail = f"its server {name!r} differs from what Hindbrain wrote; remove that by hand"
        yield InstallStep(path, "kept", detail=detail)


def _merged(current: ServerEntry, written: ServerEntry, wanted: ServerEntry) -> ServerEntry:
    """What the user changed in our entry stays, except where this install changes the same key."""
    merged = dict(current)
    for key in {**written, **wanted}:
        now, before, after = current.get(key), written.get(key, {}), wanted.get(key, {})
        if before == after:
            continue
        if isinstance(now, dict) and isinstance(before, dict) and isinstance(after, dict):
            after = _merged(now, before, after)
        merged[key] = after
        if after == {}:
            del merged[key]
    return merged


def _refuse_foreign_folders(host: Host, files: dict[Path, bytes], receipts: list[Receipt]) -> None:
    base = Path(host.path(host.bundle_folder))
    folders = {base if host.has_plugin else base / path.relative_to(base).parts[0] for path in files}
    recorded = [Path(path) for receipt in receipts for path in receipt.digests]
    for folder in sorted(folders):
        if not os.path.lexists(folder) or any(path.is_relative_to(folder) for path in recorded):
            continue
        found = (path for path in folder.rglob("*") if not path.is_dir())
        if folder.is_symlink() or folder.is_file() or any(p not in files or _content(p) != files[p] for p in found):
            raise HindbrainError(f"{folder} exists, and this command did not write it. Move it away first.")


def _if_ours(step: InstallStep, receipts: list[Receipt]) -> InstallStep:
    """A file that is not as we wrote it is kept instead."""
    data = _content(step.path)
    is_ours = data is not None and any(receipt.digests.get(str(step.path)) == digest(data) for receipt in receipts)
    return step if is_ours else InstallStep(step.path, "kept", detail="it differs from what Hindbrain wrote")


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() and not path.is_symlink() else None
