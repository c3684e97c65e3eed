"""The command that searches, and how its results look to people."""

from collections.abc import Sequence
from typing import Unpack, get_args

import click

from hindbrain.base import limits
from hindbrain.base.times import local_time
from hindbrain.cli.facts import format_fact
from hindbrain.cli.how import format_commands, format_fixes
from hindbrain.cli.options import QueryMayBeAFlag, open_session, palace_command, show
from hindbrain.cli.show import heading
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.operations.drawers import Filters
from hindbrain.operations.search import SearchReply, ShownHit, search
from hindbrain.palace.index.excerpt import best_window, matching_spans
from hindbrain.palace.index.stop_words import content_terms
from hindbrain.palace.records import KINDS
from hindbrain.search.searcher import Order

_CHARS_PER_RESULT = 1_600
_MOST_CHARS = 700
_MOST_LINES = 12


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
    text = " ".join(query)
    max_chars = min(max(results, 5) * _CHARS_PER_RESULT, limits.REPLY_CHARS)
    reply = search(open_session(), text, limit=results, max_chars=max_chars, order=order, **filters)
    show(reply, lambda reply: format_search(reply, text))


def format_search(reply: SearchReply, query: str) -> str:
    terms = content_terms(query)
    blocks = [_hit(number, hit, terms) for number, hit in enumerate(reply["results"], 1)]
    if facts := reply.get("facts"):
        blocks.insert(0, "\n".join(["Current facts:", *(indented(format_fact(fact)) for fact in facts)]))
    if scripts := reply.get("scripts"):
        lines = (indented(f"{printable(script['usage'])}  {dim('(' + script['scope'] + ')')}") for script in scripts)
        blocks.insert(0, "\n".join(["Saved scripts:", *lines]))
    if commands := reply.get("commands"):
        blocks.insert(0, format_commands(commands))
    if fixes := reply.get("fixes"):
        blocks.insert(0, format_fixes(fixes))
    if note := reply.get("note"):
        blocks.insert(0 if reply.get("weak") else len(blocks), styled(note, "yellow"))
    return "\n\n".join(blocks)


def _hit(number: int, hit: ShownHit, terms: Sequence[str]) -> str:
    text = printable(hit["text"]).strip("\n").rstrip()
    start, stop = best_window(text, terms, _MOST_CHARS)
    lines = text[start:stop].split("\n")
    first = next((index for index, line in enumerate(lines) if matching_spans(line, terms)), 0)
    first = max(0, min(first - 2, len(lines) - _MOST_LINES))
    shown = "\n".join(lines[first : first + _MOST_LINES])
    body = [dim(f"in “{hit['title']}”")] if "title" in hit else []
    if mark := hit.get("outdated"):
        facts = [mark["change"], local_time(mark["at"]), mark.get("commit"), mark.get("branch"), mark["drawer_id"]]
        body.append(styled("outdated: " + " · ".join(filter(None, facts)), "yellow"))
    body += [dim(hit["call"])] if "call" in hit else []
    body.append(_highlighted(shown, terms) + (dim(" […]") if hit.get("more") or shown != text else ""))
    if conclusion := hit.get("conclusion"):
        body += [
            dim(f"The turn concluded ({conclusion['drawer_id']}):"),
            indented(printable(conclusion["text"]) + (dim(" […]") if conclusion.get("more") else "")),
        ]
    return f"{number}. {heading(hit, hit.get('stale', False))}\n" + indented("\n".join(body))


def _highlighted(text: str, terms: Sequence[str]) -> str:
    pieces, done = [], 0
    for start, stop in matching_spans(text, terms):
        start = max(start, done)
        pieces += [text[done:start], styled(text[start:stop], "yellow", bold=True)]
        done = max(stop, done)
    return "".join([*pieces, text[done:]])
