"""The command that tells how a project is worked on."""

import click

from hindbrain.base.text import counted
from hindbrain.base.times import local_day
from hindbrain.cli.options import QueryMayBeAFlag, open_session, palace_command, show
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.operations.how import HowReply, ShownCommand, ShownFix, how


@palace_command("how", cls=QueryMayBeAFlag)
@click.argument("words", nargs=-1)
@click.option("--wing", default="", help="Default: the current project, if it has a wing.")
def how_command(words: tuple[str, ...], wing: str) -> None:
    """Show the commands that work in a project, or what mended an error."""
    show(how(open_session(), " ".join(words), wing), format_how)


def format_how(reply: HowReply) -> str:
    blocks = [format_commands(reply["commands"])] if reply["commands"] else []
    blocks += [format_fixes(reply["fixes"])] if reply["fixes"] else []
    return "\n\n".join([*blocks, styled(reply["note"], "yellow")] if "note" in reply else blocks)


def format_commands(commands: list[ShownCommand]) -> str:
    return "\n".join(["Commands that work:", *(indented(_command(each)) for each in commands)])


def format_fixes(fixes: list[ShownFix]) -> str:
    return "\n".join(["Errors and their fixes:", *(indented(_fix(each)) for each in fixes)])


def _fix(shown: ShownFix) -> str:
    record = f"worked {shown['worked']} of {counted(shown['tried'], 'time')} · {shown['drawer_id']}"
    lines = [f"{styled('fix', 'cyan')}  {printable(shown['fix'])}  {dim(record)}"]
    if "command" in shown:
        lines.append(f"$ {printable(shown['command'])}")
    if "explanation" in shown:
        lines.append(f'"{printable(shown["explanation"])}"  {dim(shown["explanation_id"])}')
    if "caution" in shown:
        lines.append(styled(shown["caution"], "yellow"))
    return "\n".join([printable(shown["error"]), *map(indented, lines)])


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
