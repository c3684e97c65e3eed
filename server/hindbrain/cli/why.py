"""The command that traces code to the conversations behind it."""

import click

from hindbrain.base.times import local_time
from hindbrain.cli.options import open_session, palace_command, show
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.operations.why import Origin, WhyReply, why


@palace_command("why")
@click.argument("target", metavar="PATH[:LINE]|COMMIT")
def why_command(target: str) -> None:
    """Trace a line, a file or a commit to the talk that wrote it."""
    show(why(open_session(), target), format_why)


def format_why(reply: WhyReply) -> str:
    head = []
    if "path" in reply:
        place = f"{reply['path']}:{reply['line']}" if "line" in reply else reply["path"]
        head.append(f"{styled(place, bold=True)}  {printable(reply.get('text', ''))}".rstrip())
    if "message" in reply:
        about = filter(None, [reply.get("author"), local_time(reply.get("authored_at", ""))])
        head.append(dim(" · ").join([styled(f"commit {str(reply['commit'])[:10]}", "yellow"), *map(printable, about)]))
        head.append(indented(printable(reply["message"].partition("\n")[0])))
    blocks = ["\n".join(head), *(_origin(number, each) for number, each in enumerate(reply["conversations"], 1))]
    return "\n\n".join([*blocks, styled(reply["note"], "yellow")] if "note" in reply else blocks)


def _origin(number: int, origin: Origin) -> str:
    role = styled(f"a guess: {origin['role']}", "yellow") if origin.get("guess") else styled(origin["role"], "green")
    about = [role, local_time(origin["said_at"]), printable(origin["host"]), dim(origin["conversation"])]
    quotes = [
        ("Earlier request", origin.get("earlier_request")),
        ("Request", origin["request"]),
        ("Proposed", origin.get("agreed_to")),
        ("Go-ahead", origin.get("go_ahead")),
        (f"Reason ({origin.get('reason_from')})", origin["reason"]),
        *(("Commit", commit) for commit in origin.get("commits", [])),
        ("Drawer", origin["drawer_id"]),
    ]
    lines = [
        dim(" · ").join(filter(None, about)),
        *(f"{dim(f'{label}:')} {printable(text)}" for label, text in quotes if text),
    ]
    return f"{number}. {styled(origin['title'], 'cyan', bold=True)}\n" + indented("\n".join(lines))
