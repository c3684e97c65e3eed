"""`hindbrain wings`: which projects the palace knows, and correcting that."""

import shlex

import click

from hindbrain.base.text import counted
from hindbrain.cli.options import json_option, open_session, palace_command, palace_option, show
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.operations import wings


@click.group("wings", invoke_without_command=True)
@json_option
@palace_option
@click.pass_context
def wings_command(context: click.Context) -> None:
    """List wings with their folders and remotes, and propose merges."""
    if not context.invoked_subcommand:
        show(wings.list_wings(open_session()), _listed)


@palace_command("merge", wings_command)
@click.argument("names", nargs=-1, metavar="[WING]...")
@click.option("--into", metavar="WING", help="The wing that takes them in. It may be new.")
@click.option("--proposed", is_flag=True, help="Make every merge that `wings` proposes.")
def merge_command(names: tuple[str, ...], into: str | None, proposed: bool) -> None:
    """Move all that some wings hold into one. Their names and ids go on answering, and it cannot be undone."""
    if proposed == bool(names) or bool(names) == (into is None):
        raise click.UsageError("Give the wings and --into, or else --proposed.", click.get_current_context())
    session = open_session()
    if into is None:
        reply = wings.merge_proposed(session)
        show(reply, lambda reply: "\n".join(map(_merged, reply["merges"])) or "No merge is proposed.")
    else:
        show(wings.merge_wings(session, names, into), _merged)


@palace_command("rename", wings_command)
@click.argument("old")
@click.argument("new")
def rename_command(old: str, new: str) -> None:
    """Give a wing another name. The old one goes on answering."""
    show(wings.rename_wing(open_session(), old, new), lambda reply: printable(f"{old} is now {reply['wing']}."))


def offer_merges(asks: bool) -> None:
    """For `init`. The question has no default: a merge cannot be undone, and a split hides past work."""
    session = open_session()
    for proposal in wings.proposed_merges(session):
        click.echo("\n" + _split(proposal))
        if asks and click.confirm("Merge them now? It cannot be undone.", default=None):
            click.echo(_merged(wings.merge_wings(session, proposal["wings"], proposal["into"])))
        else:
            click.echo("Not merged. To do it later: `hindbrain wings merge --proposed`.")


def _merged(reply: wings.Merged) -> str:
    size = counted(reply["drawers"], "drawer")
    return printable(f"Merged {', '.join(reply['merged'])} into {reply['wing']}, which now has {size}.")


def _listed(reply: wings.WingList) -> str:
    blocks = []
    for wing in reply["wings"]:
        lines = [*wing["remotes"], *wing["folders"]]
        lines += [f"also answers to {', '.join(wing['former_names'])}"] if wing["former_names"] else []
        title = f"{styled(wing['wing'], 'green', bold=True)}  {dim(counted(wing['drawers'], 'drawer'))}"
        blocks.append("\n".join([title, *(indented(printable(line)) for line in lines)]))
    blocks += map(_split, wings.splits(reply))
    return "\n\n".join(blocks) or "There are no wings yet. `hindbrain mine` takes in this machine's agent history."


def _split(split: wings.Proposal) -> str:
    title, into = printable(wings.describe_split(split)), split["into"]
    moved = [name for name in split["wings"] if name != into]
    command = printable(shlex.join(["hindbrain", "wings", "merge", *moved, "--into", into]))
    if not split["evidence"]:
        return f"{title}\nIf they are one project: {command}"
    evidence = indented(printable("\n".join(split["evidence"])))
    cost = "While they are apart, work in a clone gets the conversations and rules of only one of them."
    return "\n".join([styled(title, "yellow"), evidence, cost, f"To merge them: {command}"])
