"""For each host on this machine that has hooks: whether they are installed, and how capture is going."""

from hindbrain.hosts.hook_events import HOOK_HOSTS
from hindbrain.hosts.table import HOSTS
from hindbrain.operations.capture_health import capture_health
from hindbrain.operations.hook_installing import installed_hooks
from hindbrain.operations.session import Reply, Session


def capture_by_host(session: Session) -> list[Reply]:
    health, hooked = capture_health(), {hook.host for hook in installed_hooks(session.folder or None)}
    in_use = [host for host in HOOK_HOSTS if host in hooked or host in health or HOSTS[host].is_present()]
    return [{"host": host, "is_hooked": host in hooked, **health.get(host, {})} for host in in_use]
