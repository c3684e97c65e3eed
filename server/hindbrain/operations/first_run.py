"""Finds the hosts and any MemPalace palace on this machine, and sets up the chosen hosts."""

from hindbrain.hosts.table import HOSTS, Host
from hindbrain.ingest.mempalace.reading import find_mempalace
from hindbrain.operations.hook_installing import install_hooks
from hindbrain.operations.host_installing import install_host
from hindbrain.operations.session import Reply
from hindbrain.palace.errors import HindbrainError, describe_os_error


def hosts_found() -> list[Host]:
    return [host for host in HOSTS.values() if host.is_present()]


def mempalace_found() -> str | None:
    return find_mempalace()


def set_up(host: Host, hooks: bool, source: str | None = None) -> Reply:
    """A failure is part of the reply, so that one host's broken config does not stop the others."""
    reply: Reply = {"installed": False, "hooks": False, "notes": []}
    try:
        changes = install_host(host.name, source)["changes"]
        reply["installed"] = True
        reply["notes"] += [f"Kept {c['path']}: {c['detail']}." for c in changes if c["action"] == "kept"]
        if hooks:
            reply["notes"] += install_hooks(host.name, source=source)["notes"]
            reply["hooks"] = True
    except HindbrainError as error:
        reply["error"] = str(error)
    except OSError as error:
        reply["error"] = describe_os_error(error)
    return reply
