"""Sets a host up with the server and the skills, or with a team server beside them, and takes these away again."""

import base64
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NotRequired, TypedDict
from urllib.parse import quote

from hindbrain.base.errors import HindbrainError
from hindbrain.hosts.hook_host import HookHost
from hindbrain.hosts.host import NAME, TOKEN_VARIABLE, Host, ServerCommand, ServerEntry
from hindbrain.hosts.registry import host_named
from hindbrain.install import state, steps
from hindbrain.install.bundles import agents_snippet, document_text
from hindbrain.install.hook_setup import may_hold_our_hooks, uninstall_hooks
from hindbrain.install.remote import TEAM_NAME, server_address
from hindbrain.install.runtime import lasting_python, local_server, planned_python
from hindbrain.install.server_configs import current_receipt, is_read_by, owner_of, sharers
from hindbrain.install.state import Receipt
from hindbrain.install.steps import ChangeAction, InstallStep

_PLACEHOLDER = "YOUR_TOKEN"
_SET_TOKEN = f"Set {TOKEN_VARIABLE} in the environment that it starts from."

_Plan = tuple[list[InstallStep], Receipt]


class FileChange(TypedDict):
    path: str
    action: ChangeAction
    detail: str


class SetupReply(TypedDict):
    host: str
    title: str
    dry_run: bool
    changes: list[FileChange]
    next_step: NotRequired[str]


class SnippetReply(TypedDict):
    host: str
    file: str
    snippet: str
    link: NotRequired[str]
    instructions: NotRequired[str]
    note: NotRequired[str]


def install_host(name: str, source: str | None = None, dry_run: bool = False) -> SetupReply:
    """Everything is checked before anything is built or written, so a refusal leaves no half of an install."""
    host, server = host_named(name), local_server(planned_python(source))
    planned, _ = _plan_install(host, server)
    if not dry_run:
        lasting_python(source)
        planned = _install(host, lambda: _plan_install(host, server))
    return {**_reply(host, planned, dry_run), "next_step": host.next_step}


def install_team(name: str, url: str, allow_http: bool = False, dry_run: bool = False) -> SetupReply:
    host = host_named(name)
    entry = _team_entry(host, url, allow_http)
    if not host.token_reference:
        raise HindbrainError(
            f"{host.title} is not known to read a token from a variable, and Hindbrain writes none to a file."
            " Add --print, and paste the entry yourself."
        )
    planned, _ = _plan_team(host, entry)
    if not dry_run:
        planned = _install(host, lambda: _plan_team(host, entry), team=True)
    return {**_reply(host, planned, dry_run), "next_step": _SET_TOKEN}


def uninstall_host(name: str, dry_run: bool = False) -> SetupReply:
    host = host_named(name)
    expected, others = _as_if_installed(host), state.other_receipts(host)
    written = current_receipt(host) or expected
    planned = list(steps.remove_files(_unshared(written, others), [written, expected, *others]))
    if not (sharing := sharers(host, written.config_file)):
        planned += steps.remove_entry(host, written, NAME)
    planned += _plan_hook_removal(host)
    if not dry_run:
        _carry_out(planned)
        for other, theirs in sharing.items():  # It may know the moved entry only from the receipt that now goes.
            state.write_receipt(other, theirs)
        state.drop_receipt(host, written)
    return _reply(host, planned, dry_run)


def uninstall_team(name: str, dry_run: bool = False) -> SetupReply:
    host = host_named(name)
    written = state.read_receipt(host, team=True) or Receipt()
    planned = list(steps.remove_entry(host, written, TEAM_NAME))
    if not dry_run:
        _carry_out(planned)
        state.drop_receipt(host, written, team=True)
    return _reply(host, planned, dry_run)


def host_snippet(name: str, source: str | None = None) -> SnippetReply:
    """For setting a host up by hand. Nothing is written."""
    host, python = host_named(name), planned_python(source)
    entry = host.entry(local_server(python))
    reply = _snippet(host, NAME, entry)
    if host.link:
        reply["link"] = install_link(host, entry)
    if not host.has_plugin:
        reply["instructions"] = agents_snippet()
    if not os.path.exists(python):
        reply["note"] = f"{python} does not exist yet. `hindbrain install {name}` builds it."
    return reply


def team_snippet(name: str, url: str, allow_http: bool = False) -> SnippetReply:
    host = host_named(name)
    note = _SET_TOKEN if host.token_reference else f"Put your token in place of {_PLACEHOLDER}."
    return {**_snippet(host, TEAM_NAME, _team_entry(host, url, allow_http)), "note": note}


def install_link(host: Host, entry: ServerEntry) -> str:
    bare, named = (json.dumps(data, separators=(",", ":")) for data in (entry, {"name": NAME, **entry}))
    return host.link.format(name=NAME, base64=quote(base64.b64encode(bare.encode()), ""), json=quote(named, ""))


def _snippet(host: Host, server_name: str, entry: ServerEntry) -> SnippetReply:
    document: dict[str, Any] = {server_name: entry}
    for key in reversed(host.server_keys):
        document = {key: document}
    file = host.server_file()
    return {"host": host.name, "file": file, "snippet": document_text(file, document).strip()}


def _team_entry(host: Host, url: str, allow_http: bool) -> ServerEntry:
    return host.team_entry(f"{server_address(url, allow_http)}/mcp", host.token_reference or _PLACEHOLDER)


def _install(host: Host, plan: Callable[[], _Plan], team: bool = False) -> list[InstallStep]:
    """Plans again under the lock, because the host may have changed its files since the first plan."""
    with state.editing_lock():
        planned, receipt = plan()
        sharing = {} if team else sharers(host, receipt.config_file)
        _carry_out(planned)
        for other, theirs in sharing.items():  # So that whichever host goes last knows the entry for ours.
            state.write_receipt(other, replace(theirs, entry=receipt.entry))
        state.write_receipt(host, receipt, team)
    return planned


def _plan_install(host: Host, server: ServerCommand) -> _Plan:
    before, others = current_receipt(host) or Receipt(), state.other_receipts(host)
    files, file = steps.wanted_files(host, server), _config_file(host, before)
    receipt = _receipt(host, before, None if host.has_plugin else owner_of(host, file).entry(server), files)
    if not before.entry and (sharing := sharers(host, receipt.config_file)):
        before = replace(before, config_file=file, entry=next(iter(sharing.values())).entry)
    planned = list(steps.place_files(host, files, [before, *others]))
    planned += steps.remove_files([path for path in _unshared(before, others) if path not in files], [before])
    return [*planned, *steps.place_entry(host, receipt, before, NAME)], receipt


def _plan_team(host: Host, entry: ServerEntry) -> _Plan:
    before = state.read_receipt(host, team=True) or Receipt()
    receipt = _receipt(host, before, entry, {})
    return list(steps.place_entry(host, receipt, before, TEAM_NAME)), receipt


def _receipt(host: Host, before: Receipt, entry: ServerEntry | None, files: dict[Path, bytes]) -> Receipt:
    digests = {str(path): state.digest(data) for path, data in files.items()}
    return Receipt(_config_file(host, before) if entry else "", entry or {}, digests, before.folders_made)


def _config_file(host: Host, before: Receipt) -> str:
    """An entry stays in its file for as long as the host reads that."""
    file = before.config_file
    return file if os.path.exists(file) and is_read_by(host, file) else host.server_file()


def _as_if_installed(host: Host) -> Receipt:
    """Where the receipt is lost, whatever is exactly as this copy would write it still counts as ours."""
    with suppress(HindbrainError):
        server = local_server(planned_python())
        files, base = steps.wanted_files(host, server), Path(host.path(host.bundle_folder))
        limit = base.parent if host.has_plugin else base
        folders = {str(folder) for path in files for folder in path.parents if limit in folder.parents}
        entry = None if host.has_plugin else host.entry(server)
        return _receipt(host, Receipt(folders_made=list(folders)), entry, files)
    return Receipt()


def _unshared(receipt: Receipt, others: list[Receipt]) -> list[Path]:
    return [Path(path) for path in receipt.digests if not any(path in other.digests for other in others)]


def _plan_hook_removal(host: Host) -> list[InstallStep]:
    if not isinstance(host, HookHost) or not may_hold_our_hooks(host):
        return []
    if (plan := uninstall_hooks(host.name, dry_run=True))["outcome"] == "unchanged":
        return []
    return [InstallStep(Path(plan["file"]), plan["outcome"], lambda: uninstall_hooks(host.name), plan["diff"])]


def _carry_out(planned: list[InstallStep]) -> None:
    for step in planned:
        if step.carry_out:
            step.carry_out()


def _reply(host: Host, planned: list[InstallStep], dry_run: bool) -> SetupReply:
    changes = [FileChange(path=str(step.path), action=step.action, detail=step.detail) for step in planned]
    return {"host": host.name, "title": host.title, "dry_run": dry_run, "changes": changes}
