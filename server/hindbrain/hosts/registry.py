"""The list of hosts. Each is a class in a module of this folder, which is imported only when it is asked for."""

import os

from hindbrain.base.errors import HindbrainError
from hindbrain.hosts.hook_host import HookHost
from hindbrain.hosts.host import Host

_NAMES = (
    *("cursor", "claude", "codex", "gemini", "copilot", "antigravity", "vscode", "vscode-insiders"),
    *("lmstudio", "opencode", "hermes", "openclaw", "qwen", "pi", "cline"),
)
_MINED_FIRST = "claude"


def installable_hosts() -> dict[str, Host]:
    return {host.name: host for host in map(_load, _NAMES) if host.is_installable}


def hook_hosts() -> dict[str, HookHost]:
    return {name: host for name in _NAMES if (host := find_hook_host(name))}


def hosts_with_history() -> list[Host]:
    return [host for host in map(_load, dict.fromkeys((_MINED_FIRST, *_NAMES))) if host.history()]


def find_hook_host(name: str) -> HookHost | None:
    return host if name in _NAMES and isinstance(host := _load(name), HookHost) else None


def host_named(name: str) -> Host:
    if name not in (hosts := installable_hosts()):
        raise HindbrainError(f"There is no host {name[:40]!r}. The hosts are {', '.join(hosts)}.")
    return hosts[name]


def reopen_command(name: str) -> str:
    return _load(name).reopen if name in _NAMES else ""


def conversation_in_environment() -> str:
    """The id of the conversation whose host started this process, if that host gives one."""
    return next(filter(None, (os.environ.get(_load(name).conversation_variable) for name in _NAMES)), "")


def _load(name: str) -> Host:
    module = __import__(f"hindbrain.hosts.{name.partition('-')[0]}", fromlist=["*"])
    classes = (item for item in vars(module).values() if isinstance(item, type) and issubclass(item, Host))
    return next(kind for kind in classes if getattr(kind, "name", "") == name)()
