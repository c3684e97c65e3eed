from typing import Unpack, get_args

import click

from hindbrain.base import limits
from hindbrain.cli.options import QueryMayBeAFlag, open_session, palace_command, show
from hindbrain.operations.drawers import Filters
from hindbrain.palace.records import KINDS, Order

_CHARS_PER_RESULT = 1_600


@palace_command("search", cls=QueryMayBeAFlag)
@click.argument("query", nargs=-1, required=True)
@click.option("--wing", default="", help="Search one wing. Default: all, preferring the current project.")
@click.option("--room", default="", help="Search one room.")
@click.option("--kind", type=click.Choice(KINDS), help="Search one kind of drawer.")
@click.option("--branch", default="", help="Only what was said on this git branch.")
@click.option("--speaker", default="", help="Only what user, assistant, subagent or a named person said.")
@click.option("--conversation", default="", help="Search one conversation, named by its id or title.")
@click.option("--order", type=click.Choice(get_args(Order)), default="relevance", help="Default: relevance.")
@click.option("--results", type=click.IntRange(1, limits.RESULTS), default=5, help="How many hits. Default: 5.")
@click.option("--since", default="", metavar="DATE", help="Only what was said on or after this date.")
@click.option("--before", default="", metavar="DATE", help="Only what was said before this date.")
def search_command(query: tuple[str, ...], results: int, order: Order, **filters: Unpack[Filters]) -> None:
    """Find what was said, by words, meaning and date."""
    session = open_session()
    session.palace.model.start_loading()
    # Imported only now, so that the model loads meanwhile.
    from hindbrain.cli.hits import format_search
    from hindbrain.operations.search import search

    text = " ".join(query)
    max_chars = min(max(results, 5) * _CHARS_PER_RESULT, limits.REPLY_CHARS)
    reply = search(session, text, limit=results, max_chars=max_chars, order=order, **filters)
    show(reply, lambda reply: format_search(reply, text))
