from hindbrain.base.text import counted
from hindbrain.cli.options import open_session, palace_command, show
from hindbrain.cli.styles import dim, styled
from hindbrain.hosts.health import describe_health
from hindbrain.operations.status import Status, status


@palace_command("status")
def status_command() -> None:
    """Say what the palace holds."""
    show(status(open_session()), _status)


def _status(reply: Status) -> str:
    sizes = f"{counted(reply['total_drawers'], 'drawer')} and {counted(reply['current_facts'], 'current fact')}"
    lines = [f"{sizes} in {reply['palace']}"]
    for wing, count in reply["wings"].items():
        here = dim("  (this project)") if wing == reply.get("current_wing") else ""
        lines.append(f"{count:>11,}  {styled(wing, 'green')}{here}")
    if not reply["total_drawers"]:
        lines.append("`hindbrain mine` takes in this machine's agent history.")
    pending = reply.get("vectors_pending")
    lines.append(f"Model: {reply['model']}" + (f"; {counted(pending, 'vector')} pending" if pending else ""))
    for host, health in reply.get("capture", {}).items():
        lines.append(styled(f"Hooks of {host}: {describe_health(health)}", "red" if "error" in health else None))
    if "note" in reply:
        lines.append(styled(reply["note"], "yellow"))
    return "\n".join(lines)
