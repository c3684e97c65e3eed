"""Commands for a palace that a team shares."""

from typing import TYPE_CHECKING

import click

from hindbrain.base.settings import load_settings, local_settings
from hindbrain.base.text import counted
from hindbrain.base.times import local_day
from hindbrain.cli.options import chosen_settings, open_session, palace_command, palace_named, palace_option, show
from hindbrain.cli.styles import dim, printable
from hindbrain.operations.session import Palace, Session
from hindbrain.team import tokens

if TYPE_CHECKING:
    from hindbrain.team.push import Pushed


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes a free one.")
@click.option("--tools", type=click.Choice(["default", "all"]), help="Which tools to offer.")
@click.option(
    "--rate", type=click.IntRange(0), default=1200, show_default=True, help="A token's requests a minute; 0 for any."
)
@palace_option
@click.pass_context
def serve_command(context: click.Context, host: str, port: int, tools: str | None, rate: int) -> None:
    """Serve the palace to a team, as MCP over HTTP. Prints its URL."""
    from hindbrain.team.server import serve

    palace = context.with_resource(Palace(chosen_settings(), offers_scripts=False))
    has_tokens = bool(tokens.list_tokens(Session(palace, "")))

    def announce(url: str) -> None:
        click.echo(url)
        if not has_tokens:
            click.echo("No request gets in until there is a token: hindbrain token create NAME", err=True)

    tools = tools or context.find_root().params.get("tools")
    serve(palace, host, port, "all" if tools == "all" else "default", rate, announce)


@click.group("token")
@palace_option
def token_command() -> None:
    """Create, list and revoke the tokens that `serve` accepts."""


@token_command.command("create")
@click.argument("name")
@click.option("--read-only", is_flag=True, help="It may search and read, but not write.")
@click.option("--wing", "wings", multiple=True, help="Limit it to this wing. May be repeated. Default: every wing.")
@palace_option
def create_command(name: str, read_only: bool, wings: tuple[str, ...]) -> None:
    """Print a new token, which cannot be shown again. NAME is recorded with what it writes."""
    click.echo(tokens.create_token(open_session(writes=True), name, read_only, wings))


@palace_command("list", token_command)
def list_command() -> None:
    """Show each token's name and what it may do."""
    listed = tokens.list_tokens(open_session())
    show({"tokens": listed}, lambda _: "\n".join(map(_token, listed)) or "No tokens.")


def _token(token: tokens.ShownToken) -> str:
    rights = f"{'reads' if token['read_only'] else 'reads and writes'} {', '.join(token['wings'] or ['every wing'])}"
    return f"{printable(token['name']):<20} {dim(local_day(token['created_at']))}  {printable(rights)}"


@token_command.command("revoke")
@click.argument("name")
@palace_option
def revoke_command(name: str) -> None:
    """Withdraw a token, at once and on every server."""
    tokens.revoke_token(open_session(writes=True), name)
    click.echo(f"Revoked {printable(name)}.")


@palace_command("push")
@click.argument("target")
@click.option("--wing", required=True, help="The wing to share.")
@click.option("--conversations", is_flag=True, help="Also send its conversations, with their tool calls.")
@click.option("--token-file", default="", metavar="FILE", help="Read the token from this, not from HINDBRAIN_TOKEN.")
@click.option("--allow-http", is_flag=True, help="Send the token to another machine without TLS.")
def push_command(target: str, wing: str, conversations: bool, token_file: str, allow_http: bool) -> int:
    """Share a wing's notes, diaries and facts with a team.

    TARGET is a team server's URL, or its database's. Only what it lacks is sent, with later edits and forgetting.
    Exits 1 if part of the wing could not be sent.
    """
    from hindbrain.team.push import opened_target, push

    with Palace(load_settings(palace_named()) if palace_named() else local_settings(), create=False) as palace:
        session = Session(palace)
        with opened_target(session, target, token_file, allow_http) as opened:
            reply = push(session, wing, opened, conversations)
    show(reply, _pushed)
    return 0 if reply["success"] else 1


def _pushed(reply: "Pushed") -> str:
    changes = (
        (reply["drawers"], "added", "drawer"),
        (reply["facts"], "added", "fact"),
        (reply["updated"], "updated", "record"),
        (reply["forgotten"], "removed", "forgotten record"),
    )
    done = ", ".join(f"{verb} {counted(number, noun)}" for number, verb, noun in changes if number)
    warnings = [f"Warning: {problem}" for problem in reply.get("problems", [])]
    if kept := reply.get("kept"):
        warnings.insert(0, f"Kept {counted(kept, 'record')} that you forgot but a colleague shared.")
    return printable("\n".join([f"Pushed {reply['wing']}: {done or 'nothing new'}.", *warnings]))
