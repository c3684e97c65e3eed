"""The command that tells how a project is worked on."""

import click

from hindbrain.base.text import counted
from hindbrain.base.times import local_day
from hindbrain.cli.options import open_session, palace_command, show
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.operations.how import HowReply, ShownCommand, how


@palace_command("how")
@click.argument("words", nargs=-1)
@click.option("--wing", default="", help="Default: the current project, if it has a wing.")
def how_command(words: tuple[str, ...], wing: str) -> None:
    """Show the commands that work in a project."""
    show(how(open_session(), " ".join(words), wing), format_how)


def format_how(reply: HowReply) -> str:
    blocks = [format_commands(reply["commands"])] if reply["commands"] else []
    return "\n\n".join([*blocks, styled(reply["note"], "yellow")] if "note" in reply else blocks)


def format_commands(commands: list[ShownCommand]) -> str:
    return "\n".join(["Commands that work:", *(indented(_command(each)) for each in commands)])


def _command(shown: ShownCommand) -> str:
    facts = [
        shown.get("wing"),
        f"in {shown['folder']}/" if "folder" in shown else "",
        counted(shown["conversations"], "conversation"),
        f"last passed {local_day(shown['last_passed'])}",
        shown["drawer_id"],
    ]
    purpose = styled(shown["purpose"].ljust(7), "cyan")
    return f"{purpose} {printable(shown['command'])}  {dim(' · '.join(filter(None, facts)))}"
