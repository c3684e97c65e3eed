import click

from hindbrain.base.times import local_time
from hindbrain.cli.options import open_session, palace_command, show
from hindbrain.cli.styles import dim, printable, styled
from hindbrain.operations import facts

_wing_option = click.option("--wing", default="", help="The wing of the fact.")


class _QueryByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[:1] == ["list"]:
            args = args[1:]
        if not args or args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["query", *args]
        return super().parse_args(ctx, args)


@click.group("facts", cls=_QueryByDefault)
def facts_command() -> None:
    """List, add and end dated facts. `facts [ENTITY]` is short for `facts query [ENTITY]`."""


@palace_command("query", facts_command)
@click.argument("entity", default="")
@click.option("--as-of", default="", metavar="DATE", help="Only what held then.")
@click.option("--wing", default="", help="Only this wing's facts.")
def query(entity: str, as_of: str, wing: str) -> None:
    """List the facts about ENTITY, or all of them."""
    show(facts.query_facts(open_session(), entity, as_of, wing=wing), _listed)


@palace_command("add", facts_command)
@click.argument("subject")
@click.argument("predicate")
@click.argument("object")
@click.option("--from", "valid_from", default="", metavar="DATE", help="When it began to hold.")
@click.option("--to", "valid_to", default="", metavar="DATE", help="The last day on which it held.")
@_wing_option
def add(subject: str, predicate: str, object: str, valid_from: str, valid_to: str, wing: str) -> None:
    """Record a fact. It ends no other."""
    reply = facts.add_fact(open_session(writes=True), subject, predicate, object, valid_from, valid_to, wing=wing)
    show(reply, lambda reply: f"{'Already known' if 'reason' in reply else 'Added'}: {reply['fact']}")


@palace_command("invalidate", facts_command)
@click.argument("subject")
@click.argument("predicate")
@click.argument("object")
@click.option("--ended", default="", metavar="DATE", help="The last day on which it held. Default: it ends now.")
@_wing_option
def invalidate(subject: str, predicate: str, object: str, ended: str, wing: str) -> None:
    """End a fact. It stays in the history."""
    reply = facts.invalidate_fact(open_session(), subject, predicate, object, ended, wing=wing)
    show(reply, lambda reply: f"Ended {local_time(reply['ended'])}: {reply['fact']}")


@palace_command("supersede", facts_command)
@click.argument("subject")
@click.argument("predicate")
@click.argument("old")
@click.argument("new")
@click.option("--at", default="", metavar="DATE", help="When NEW took over. Default: now.")
@_wing_option
def supersede(subject: str, predicate: str, old: str, new: str, at: str, wing: str) -> None:
    """End one fact and start its successor at the same instant."""
    reply = facts.supersede_fact(open_session(), subject, predicate, old, new, at, wing=wing)
    show(reply, lambda reply: f"Ended: {reply['superseded']}\nAdded: {reply['fact']}")


def format_fact(fact: facts.ShownFact) -> str:
    start, end = fact.get("valid_from"), fact.get("valid_to")
    dates = " ".join(f"{word} {local_time(date)}" for word, date in (("from", start), ("to", end)) if date)
    about = ", ".join(filter(None, [dates, fact.get("wing"), "" if fact["current"] or end else "not yet"]))
    sentence = (
        f"{styled(fact['subject'], bold=True)} {printable(fact['predicate'])} {styled(fact['object'], bold=True)}"
    )
    return f"{sentence}  {dim(f'({about})')}" if about else sentence


def _listed(reply: facts.FactsReply) -> str:
    lines = [format_fact(fact) for fact in reply["facts"]] or [
        f"There are no facts about {reply['entity']!r}." if reply["entity"] else "There are no such facts."
    ]
    return "\n".join([*lines, printable(reply.get("note", ""))]).strip()
