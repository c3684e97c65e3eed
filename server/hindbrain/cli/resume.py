import click

from hindbrain.cli.options import open_session, palace_command, show
from hindbrain.cli.styles import printable
from hindbrain.operations.resume import resume
from hindbrain.operations.resume_text import resume_text


@palace_command("resume")
@click.argument("conversation", nargs=-1)
@click.option("--wing", default="", help="Default: the current project, if it has a wing.")
@click.option("--branch", default="", help="Where work on this branch stopped. Default: the current one, if it can.")
def resume_command(conversation: tuple[str, ...], wing: str, branch: str) -> None:
    """Show where a conversation stopped, for any agent to carry on.

    CONVERSATION is its id, the start of that, its title or one of its drawers' ids. Without it, this is the
    project's latest conversation on the checked-out branch, or else its latest.
    """
    show(resume(open_session(), " ".join(conversation), wing, branch), lambda reply: printable(resume_text(reply)))
