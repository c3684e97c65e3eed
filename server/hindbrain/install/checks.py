"""Runs each installed hook and server as its host would."""

import json
import os
import shlex
import tempfile
from collections.abc import Iterator
from typing import Literal, TextIO, TypedDict

import anyio

from hindbrain.base.errors import HindbrainError
from hindbrain.hosts.host import NAME, Host, ServerCommand
from hindbrain.hosts.registry import installable_hosts
from hindbrain.install.hook_setup import hook_warnings, installed_hooks
from hindbrain.install.server_configs import current_receipt, entry_in, is_read_by
from hindbrain.install.state import Receipt
from hindbrain.scripts import process

PATIENCE_SECONDS = 30


class Check(TypedDict):
    """One line of `doctor`."""

    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str


def host_checks() -> Iterator[Check]:
    yield from _servers()
    yield from _hooks()
    for warning in hook_warnings(os.getcwd()):
        yield Check(name="hooks", state="warning", detail=warning)


def _servers() -> Iterator[Check]:
    failures: dict[str, str] = {}
    for host in installable_hosts().values():
        if not (receipt := current_receipt(host)):
            continue
        try:
            server = installed_server(host, receipt)
        except HindbrainError as error:
            failure = str(error).rstrip(".")
        else:
            # Most hosts start the same command, and a start takes a second or two.
            if repr(server) not in failures:
                failures[repr(server)] = _server_failure(server)
            failure = failures[repr(server)]
        if failure:
            mend = f"Run `hindbrain install {host.name}`, or `hindbrain uninstall {host.name}`."
            yield Check(name="server", state="failed", detail=f"{host.title}: {failure}. {mend}")
        elif receipt.config_file and not is_read_by(host, receipt.config_file):
            astray = f"it reads {host.server_file()}, but the server is in {receipt.config_file}"
            mend = f"Run `hindbrain install {host.name}`."
            yield Check(name="server", state="warning", detail=f"{host.title}: {astray}. {mend}")
        else:
            yield Check(name="server", state="ok", detail=f"{host.title}: the server starts and offers its tools.")


def installed_server(host: Host, receipt: Receipt) -> ServerCommand:
    if missing := [path for path in receipt.digests if not os.path.exists(path)]:
        raise HindbrainError(f"{missing[0]} is missing")
    files = [receipt.config_file] if receipt.config_file else [p for p in receipt.digests if p.endswith(".json")]
    for file in files:
        if server := _server_in(entry_in(host, file, NAME)):
            return server
    raise HindbrainError(f"{receipt.config_file or 'the plugin'} no longer names the server")


def _server_in(entry: object) -> ServerCommand | None:
    """What an entry of any host's shape would start."""
    if not isinstance(entry, dict):
        return None
    command, arguments = entry.get("command"), entry.get("args", [])
    env = entry.get("env") or entry.get("environment") or {}
    if not command or not isinstance(arguments, list) or not isinstance(env, dict):
        return None
    words = command if isinstance(command, list) else [command, *arguments]
    return ServerCommand([str(word) for word in words], {str(name): str(value) for name, value in env.items()})


def _server_failure(server: ServerCommand) -> str:
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            anyio.run(_shake_hands, server, errors)
        except TimeoutError:
            reason = f"gave no answer in {PATIENCE_SECONDS:g} s"
        except OSError as error:
            reason = f"cannot be started: {error.strerror}"
        # The client wraps whatever went wrong in groups of its own errors; the server's last words say more.
        except Exception:
            errors.seek(0)
            reason = f"failed the handshake: {_last_line(errors.read())}"
        else:
            return ""
    return f"`{shlex.join(server.command)}` {reason}"


async def _shake_hands(server: ServerCommand, errors: TextIO) -> None:
    from mcp import ClientSession, StdioServerParameters, stdio_client

    # A check is no time to start downloading a model.
    env = {**server.env, "HINDBRAIN_MODEL": "none"}
    parameters = StdioServerParameters(command=server.command[0], args=server.command[1:], env=env)
    with anyio.fail_after(PATIENCE_SECONDS):
        async with stdio_client(parameters, errors) as streams, ClientSession(*streams) as session:
            await session.initialize()
            await session.list_tools()


def _hooks() -> Iterator[Check]:
    groups: dict[tuple[str, str], list[list[str]]] = {}
    for hook in installed_hooks(os.getcwd()):
        groups.setdefault((hook.host, hook.scope), []).append(hook.argv)
    for (host, scope), commands in groups.items():
        where = f"{installable_hosts()[host].title}, {scope} scope"
        mend = f"Run `hindbrain hooks install --host {host} --scope {scope}`."
        if failure := next(filter(None, map(_hook_failure, commands)), ""):
            advice = "" if failure.endswith(".") else f". {mend}"
            yield Check(name="hooks", state="failed", detail=f"{where}: {failure}{advice}")
        else:
            yield Check(name="hooks", state="ok", detail=f"{where}: every hook runs.")


def _hook_failure(command: list[str]) -> str:
    """Ends in a full stop only where the hook itself has named the mend."""
    try:
        done = process.run(command, None, {"HINDBRAIN_HOOK_PROBE": "1"}, process.Limits(PATIENCE_SECONDS), "{}")
    except HindbrainError as error:
        return str(error).rstrip(".")
    if not done.is_ok:
        return f"`{shlex.join(command)}` {done.stopped or f'exited with {done.code}: {_last_line(done.stderr)}'}"
    try:
        reply = json.loads(done.stdout)
    except ValueError:
        reply = None
    if not isinstance(reply, dict):
        return f"`{shlex.join(command)}` did not reply with a JSON object"
    if "hindbrain" not in reply:
        return "the launcher finds no Hindbrain to run, so nothing is being captured"
    return f"{str(reply['error']).rstrip('.')}." if reply.get("error") else ""


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:300].rstrip(".") or "no message"
