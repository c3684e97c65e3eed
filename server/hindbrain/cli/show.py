"""The command that prints a drawer, and the heading that any drawer is shown under."""

import sys

import click

from hindbrain.base import limits
from hindbrain.base.times import local_time
from hindbrain.cli.options import open_session, palace_command, show
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.operations.drawers import DrawerReply, Neighbour, ShownDrawer, get_drawer


@palace_command("show")
@click.argument("drawer_id", metavar="ID")
@click.option("--context", type=int, default=0, help="Also show this many drawers either side.")
def show_command(drawer_id: str, context: int) -> None:
    """Print a drawer whole, or a conversation's start, by id or title."""
    session = open_session()
    reply = get_drawer(session, drawer_id, context, max_chars=limits.REPLY_CHARS)
    offset = reply.pop("next_offset", None)
    while offset:
        rest = get_drawer(session, reply["drawer_id"], offset=offset, max_chars=limits.REPLY_CHARS)
        reply["content"] += rest["content"]
        offset = rest.get("next_offset")
    show(reply, _drawer_in_context)


def heading(drawer: ShownDrawer, is_stale: bool = False) -> str:
    kind = drawer["kind"]
    who = f"{'' if kind in ('message', 'tool') else kind} {drawer.get('speaker', '')}"
    if kind == "file":
        who = f"{drawer['source_file']}:{drawer['lines']}"
    parts = [styled(who.strip(), "cyan", bold=True), local_time(drawer["authored_at"])]
    if place := "/".join(name for name in (drawer.get("wing"), drawer.get("room")) if name and name != "conversations"):
        parts.append(styled(place, "green"))
    if branch := drawer.get("branch"):
        parts.append(styled(f"on {branch}", "magenta"))
    if drawer.get("outcome") == "failed":
        parts.append(styled("failed", "red"))
    if drawer.get("rewound"):
        parts.append(styled("rewound", "yellow"))
    if is_stale:
        parts.append(styled("changed since", "yellow"))
    return dim(" · ").join([*parts, dim(drawer["drawer_id"])])


def _drawer_in_context(reply: DrawerReply) -> str:
    def neighbour(drawer: Neighbour) -> str:
        drawer["source_file"] = reply.get("source_file", "")
        return f"{heading(drawer)}\n{indented(printable(drawer['content']))}"

    content = printable(reply["content"]) if sys.stdout.isatty() else reply["content"]
    earlier, later = map(neighbour, reply.get("before", [])), map(neighbour, reply.get("after", []))
    conversation = dim(f" · “{reply['title']}” · conversation {reply['conversation']}") if "title" in reply else ""
    note = [styled(reply["note"], "yellow")] if "note" in reply else []
    return "\n\n".join([*earlier, f"{heading(reply)}{conversation}\n{content}", *later, *note])
