"""How the results of a search look to people."""

from collections.abc import Sequence

from hindbrain.base.times import local_time
from hindbrain.cli.facts import format_fact
from hindbrain.cli.how import format_commands, format_fixes
from hindbrain.cli.show import heading
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.operations.search import SearchReply, ShownHit
from hindbrain.palace.index.excerpt import best_window, matching_spans
from hindbrain.palace.index.stop_words import content_terms

_MOST_CHARS = 700
_MOST_LINES = 12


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
