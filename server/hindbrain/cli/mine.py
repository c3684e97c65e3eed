"""The commands that fill the palace and its index, and their progress bars."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from hindbrain.base.text import counted
from hindbrain.cli.options import open_session, palace_command, show
from hindbrain.cli.styles import printable
from hindbrain.ingest.plan import MODES
from hindbrain.operations import index, mine
from hindbrain.operations.index import Progress, no_progress

no_embed_option = click.option("--no-embed", is_flag=True, help="Leave the vectors to a server or a later run.")


@palace_command("mine")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--mode", type=click.Choice(MODES), help="Transcripts, files or commits. Default: by content.")
@click.option("--wing", default="", help="File what is new under this wing, not its project's.")
@click.option("--dry-run", is_flag=True, help="Say what would be added, and store nothing.")
@no_embed_option
def mine_command(paths: tuple[str, ...], mode: str | None, wing: str, dry_run: bool, no_embed: bool) -> None:
    """Take in conversations, project files or, with --mode git, commits.

    With no PATH, finds this machine's agent history and files each conversation under its own project.
    Only what is new is read, and the files are never changed.
    """
    session = open_session(writes=not dry_run)
    with progress_bars() as progress:
        reply = mine.mine(session, paths, mode or "", wing=wing, dry_run=dry_run, embed=not no_embed, progress=progress)
    show(reply, lambda reply: printable(reply["output"]))


@palace_command("reindex")
@no_embed_option
def reindex_command(no_embed: bool) -> None:
    """Rebuild the keyword index and the vectors from the text."""
    with progress_bars() as progress:
        reply = index.reindex(open_session(), not no_embed, progress)
    done = f"Indexed {counted(reply['drawers'], 'drawer')} and computed {counted(reply['vectors'], 'vector')}."
    show(reply, lambda _: f"{done} {reply.get('note', '')}".strip())


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar with the time left for each stage, on stderr, and only on a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console
    from rich.text import Text

    class TimeLeft(progress.TimeRemainingColumn):
        def render(self, task: progress.Task) -> Text:
            return Text() if task.time_remaining is None else super().render(task).append(" left")

    columns = ("{task.description}", progress.BarColumn(), progress.TaskProgressColumn(), TimeLeft(compact=True))
    bars = progress.Progress(*columns, console=Console(stderr=True), transient=True)
    tasks: dict[str, progress.TaskID] = {}

    def report(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=None)
        # A stage of one step has no share to show, so its bar only pulses.
        bars.update(tasks[stage], completed=done, total=total if total > 1 else None, visible=done < total)
        # Stopping between stages leaves the line free for a model download's own bar.
        if done < total:
            bars.start()
        else:
            bars.stop()

    try:
        yield report
    finally:
        bars.stop()
