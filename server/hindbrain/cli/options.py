"""What commands share: the `--palace` and `--json` options, and an open session."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

import click

from hindbrain.base import limits
from hindbrain.base.charsets import decode
from hindbrain.base.errors import HindbrainError
from hindbrain.base.settings import Settings, load_settings
from hindbrain.cli.shell_words import in_shell_words

if TYPE_CHECKING:
    from hindbrain.operations.replies import ReplyT
    from hindbrain.operations.session import Session


def _remember(context: click.Context, parameter: click.Parameter, value: object) -> None:
    """Lets an option be given before the command or after it."""
    if value:
        context.meta[f"hindbrain.{parameter.name}"] = value


palace_option = click.option(
    "--palace", metavar="PLACE", expose_value=False, callback=_remember, help="Use this palace, not the default one."
)
json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_remember, help="Print the result as JSON."
)


def palace_command(
    name: str, group: click.Group | None = None, cls: type[click.Command] = click.Command
) -> Callable[[Callable[..., object]], click.Command]:
    """Like `click.command`, with `--json` and `--palace` as its last options."""
    declare = (group.command if group else click.command)(name, cls=cls)
    return lambda function: palace_option(json_option(declare(function)))


def palace_named() -> str | None:
    return click.get_current_context().meta.get("hindbrain.palace")


def chosen_settings() -> Settings:
    return load_settings(palace_named())


def open_session(writes: bool = False) -> "Session":
    """It closes when the command ends. A command that only reads creates no palace."""
    from hindbrain.operations.session import Palace, Session

    return Session(click.get_current_context().with_resource(Palace(chosen_settings(), create=writes)))


def show(reply: "ReplyT", for_people: "Callable[[ReplyT], str]") -> None:
    if click.get_current_context().meta.get("hindbrain.json"):
        from hindbrain.operations.replies import compact_json

        click.echo(compact_json(reply))
        return
    if isinstance(note := reply.get("note"), str):
        reply = cast("ReplyT", {**reply, "note": in_shell_words(note)})
    if text := for_people(reply):
        click.echo(text)


def confirm(question: str, otherwise: str) -> None:
    """Unlike `click.confirm`, the end of the input is a no and nothing reaches stdout."""
    click.echo(f"{question} [y/N] ", err=True, nl=not sys.stdin.isatty())
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise HindbrainError(f"{otherwise} Answer y, or add --yes.")


def text_from(argument: str | None, what: str) -> str:
    """The argument, or else what is piped in."""
    if argument not in (None, "-"):
        return str(argument)
    if argument is None and sys.stdin.isatty():
        raise HindbrainError(f"Give {what} as an argument, or pipe it in.")
    raw = sys.stdin.buffer.read(4 * limits.NOTE_BYTES)
    if sys.stdin.buffer.read(1):
        raise HindbrainError("The input is over the limit of 1 MB. Split it into smaller parts.")
    return decode(raw)


class QueryMayBeAFlag(click.Command):
    """`search --force` looks for that flag, but after a query an unknown flag is a mistake."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name for parameter in self.get_params(ctx) for name in parameter.opts} | {"--"}
        if args and args[0].startswith("-") and args[0].split("=")[0] not in known:
            args = [*args[1:], "--", args[0]]
        return super().parse_args(ctx, args)
