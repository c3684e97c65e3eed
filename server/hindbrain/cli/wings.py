"""`hindbrain wings`: which projects the palace knows, and correcting that."""

import shlex
from collections.abc import Sequence

import click

from hindbrain.base.project import short_name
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
    """For `init`. Wings that were there before are never merged without a yes."""
    session = open_session()
    for proposal in wings.proposed_merges(session):
        click.echo("\n" + _proposed(proposal))
        if asks and click.confirm("Merge them now?"):
            click.echo(_merged(wings.merge_wings(session, proposal["wings"], proposal["into"])))


def likely_projects(listed: wings.WingList) -> list[list[str]]:
    """The wings, grouped by proposed merge and then by the names of their folders. The largest leads its group."""
    groups: list[tuple[list[str], set[str]]] = []
    proposed = {wing: proposal["into"] for proposal in listed["proposals"] for wing in proposal["wings"]}
    for wing in listed["wings"]:
        signs = {*map(short_name, wing["folders"]), f"wing:{proposed.get(wing['wing'], wing['wing'])}"} - {""}
        if group := next((group for group in groups if group[1] & signs), None):
            group[0].append(wing["wing"])
            group[1].update(signs)
        else:
            groups.append(([wing["wing"]], signs))
    return [names for names, _ in groups]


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
    blocks += map(_proposed, reply["proposals"])
    proposed = {wing for proposal in reply["proposals"] for wing in proposal["wings"]}
    for largest, *others in likely_projects(reply):
        if namesakes := [wing for wing in others if wing not in proposed]:
            blocks.append(_namesakes(namesakes, largest))
    return "\n\n".join(blocks) or "There are no wings yet. `hindbrain mine` takes in this machine's agent history."


def _namesakes(names: list[str], into: str) -> str:
    return printable(
        f"Only the names of their folders link {', '.join(names)} to {into}.\n"
        f"If they are one project: {_merge_command(names, into)}"
    )


def _merge_command(names: Sequence[str], into: str) -> str:
    return shlex.join(["hindbrain", "wings", "merge", *(name for name in names if name != into), "--into", into])


def _proposed(proposal: wings.Proposal) -> str:
    command = _merge_command(proposal["wings"], proposal["into"])
    title = styled(f"These {len(proposal['wings'])} wings look like one project:", "yellow")
    return "\n".join(
        [title, indented(printable("\n".join(proposal["evidence"]))), printable(f"To merge them: {command}")]
    )
