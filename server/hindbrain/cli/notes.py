import click

from hindbrain.base.times import local_time
from hindbrain.cli.options import open_session, palace_command, show, text_from
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.operations import diary, notes


@palace_command("add")
@click.argument("text", required=False)
@click.option("--wing", default="", help="Default: the current project.")
@click.option("--room", default="", help="A topic. Default: notes.")
def add_command(text: str | None, wing: str, room: str) -> None:
    """Keep a note, word for word. Without TEXT, reads it from stdin."""
    content = text_from(text, "the note")
    reply = notes.add_drawer(open_session(writes=True), content, wing, room)
    verb, place = "Already there:" if "reason" in reply else "Added", f"{reply['wing']}/{reply['room']}"
    show(reply, lambda _: printable(f"{verb} {reply['drawer_id']} in {place}. {reply.get('note', '')}".strip()))


@palace_command("diary")
@click.argument("agent", default="")
@click.option("--write", "entry", metavar="TEXT", help="Add this entry to AGENT's diary; - reads it from stdin.")
@click.option("--topic", default="", help="The new entry's topic.")
@click.option("--wing", default="", help="Default: all wings to read, the current project to write.")
@click.option("--last", type=int, default=10, help="How many entries to read. Default: 10.")
def diary_command(agent: str, entry: str | None, topic: str, wing: str, last: int) -> None:
    """Read or write an agent's diary. Without AGENT, reads every diary."""
    if entry is None:
        show(diary.read_diary(open_session(), agent, last, wing), _entries)
    elif not agent:
        raise click.UsageError("Name the AGENT whose diary this is.", click.get_current_context())
    else:
        reply = diary.write_diary(open_session(writes=True), agent, text_from(entry, "the entry"), topic, wing)
        show(reply, lambda reply: f"Added {reply['entry_id']} to the diary of {reply['agent']}.")


def _entries(reply: diary.DiaryReply) -> str:
    blocks = []
    for entry in reply["entries"]:
        about = [local_time(entry["timestamp"]), entry.get("wing"), entry.get("topic"), dim(entry["entry_id"])]
        title = " · ".join([styled(entry.get("agent", reply["agent"]), "cyan", bold=True), *filter(None, about)])
        blocks.append(f"{title}\n{indented(printable(entry['content']))}")
    return "\n\n".join(blocks) or "There are no diary entries."
