import click

from hindbrain.cli.options import open_session, palace_command, show
from hindbrain.cli.styles import printable
from hindbrain.operations.wake_up import wake_up


@palace_command("wake-up")
@click.option("--wing", default="", help="Default: the current project.")
def wake_up_command(wing: str) -> None:
    """Print a short brief: where work stopped, and what is known."""
    show(wake_up(open_session(), wing), lambda reply: printable(reply["brief"]))
