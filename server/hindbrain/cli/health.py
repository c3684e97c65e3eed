from hindbrain.cli.doctor import doctor
from hindbrain.cli.options import palace_command, palace_named, show
from hindbrain.cli.styles import printable, styled
from hindbrain.install.checks import Check

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@palace_command("doctor")
def doctor_command() -> int:
    """Check that everything works, and say how to mend it. Exits 1 if a check fails."""
    reply = doctor(palace_named())
    show(reply, lambda reply: "\n".join(map(_check, reply["checks"])))
    return 0 if reply["healthy"] else 1


def _check(check: Check) -> str:
    detail = printable(check["detail"]).replace("\n", "\n" + " " * 18)
    return f"{styled(check['state'].ljust(8), _COLOURS[check['state']])}{check['name'].ljust(9)} {detail}"
