"""The command that lists conversations."""

from typing import Any

import click

from hindbrain.base import times
from hindbrain.base.text import counted
from hindbrain.cli.options import open_session, palace_command, show
from hindbrain.cli.styles import dim, printable, styled
from hindbrain.operations.conversations import DEFAULT_LIMIT, ConversationList, Listed, list_conversations
from hindbrain.work.conversations import SHORT_ID


@palace_command("conversations")
@click.argument("words", nargs=-1)
@click.option("--wing", default="", help="Default: the current project, if it has a wing.")
@click.option("--branch", default="", help="Only those that were on this branch.")
@click.option("--file", default="", metavar="PATH", help="Only those that changed this file, or one in this folder.")
@click.option("--pr", default="", metavar="NUMBER", help="Only those about this pull request, or on its branch.")
@click.option("--host", default="", help="Only those of one agent, by the name that `install` takes.")
@click.option("--since", default="", metavar="DATE", help="Only those active on or after this date.")
@click.option("--before", default="", metavar="DATE", help="Only those active before this date.")
@click.option("--limit", type=int, default=DEFAULT_LIMIT, help=f"How many. Default: {DEFAULT_LIMIT}.")
def conversations_command(words: tuple[str, ...], **options: Any) -> None:
    """List conversations, newest first.

    WORDS may name a subject, a time such as "last week", or both.
    """
    reply = list_conversations(open_session(), " ".join(words), **options)
    show(reply, lambda reply: format_conversations(reply, in_detail=bool(options["branch"] or options["pr"])))


def format_conversations(reply: ConversationList, in_detail: bool = False) -> str:
    has_wings = len({each["wing"] for each in reply["conversations"]}) > 1
    names = {each["conversation"] for each in reply["conversations"]}
    id_chars = SHORT_ID if len({name[:SHORT_ID] for name in names}) == len(names) else None
    lines = [_line(each, has_wings, in_detail, id_chars) for each in reply["conversations"]]
    return "\n".join([*lines, *([styled(reply["note"], "yellow")] if "note" in reply else [])])


def _line(listed: Listed, with_wing: bool, in_detail: bool, id_chars: int | None) -> str:
    place = [listed["wing"] * with_wing, listed["host"], listed["branch"]]
    done = [f"PR {number}" for number in listed.get("pull_requests", ())]
    if count := listed.get("commit_count"):
        done.append(counted(count, "commit"))
    parts = [
        times.local_time(listed["ended_at"]),
        dim(listed["conversation"][:id_chars]),
        styled(listed["title"], bold=True),
        styled(" · ".join(filter(None, place)), "green"),
        printable(", ".join(done)),
    ]
    details = [*listed.get("commits", ()), *(f"Ended: {text}" for text in [listed.get("last_reply")] if text)]
    return "\n    ".join(["  ".join(filter(None, parts)), *map(printable, details * in_detail)])
