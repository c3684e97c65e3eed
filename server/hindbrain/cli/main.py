"""The `hindbrain` command: its options, and the one place where failures become exit codes."""

import gc
import importlib
import io
import os
import sys

import click

from hindbrain.base.errors import GateError, HindbrainError, NotSetUpError, describe_os_error
from hindbrain.base.log import describe_bug, log
from hindbrain.cli.groups import GROUPS
from hindbrain.cli.options import chosen_settings, palace_option
from hindbrain.cli.shell_words import in_shell_words
from hindbrain.cli.styles import printable
from hindbrain.version import VERSION

TEST_FAILED = 1
FAILURE = 2
NOT_SET_UP = 3
INTERRUPTED = 130

_OBJECTS_PER_COLLECTION = 20_000
_MODULES = {name: module for commands in GROUPS.values() for name, (module, _) in commands.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"hindbrain.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_") + "_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), summary) for name, (_, summary) in commands.items()])


@click.group(
    "hindbrain", cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(VERSION, prog_name="hindbrain", message="%(prog)s %(version)s")
@palace_option
@click.option(
    "--tools",
    type=click.Choice(["default", "all", "palace", "scripts"]),
    default="default",
    envvar="HINDBRAIN_TOOLS",
    help="Which tools the server offers.",
)
@click.pass_context
def cli(context: click.Context, tools: str) -> None:
    """A local memory for coding agents. With no command, serves MCP on stdin and stdout."""
    if context.invoked_subcommand:
        return
    if sys.stdin.isatty():
        click.echo("Serving MCP on stdin and stdout. For the commands, press Ctrl-C and add --help.", err=True)
    # Importing the SDK makes many objects and no garbage. Pausing the collector saves an eighth of the start-up.
    gc.disable()
    from hindbrain.install.runtime import follow_this_runtime
    from hindbrain.mcp.stdio import serve_stdio
    from hindbrain.mcp.tool_sets import TOOL_SETS
    from hindbrain.operations.session import Palace

    gc.freeze()
    gc.enable()
    follow_this_runtime()
    serve_stdio(lambda: Palace(chosen_settings(), offers_scripts=tools != "palace"), TOOL_SETS[tools])


def main() -> None:
    # Stored text must come back exactly, whatever code page the terminal claims.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # The arrays here are small, and a pool of BLAS threads only slows the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, so look for cycles less often, and not among all of them at the exit.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)


def run(arguments: list[str]) -> int:
    try:
        return cli.main(arguments, prog_name="hindbrain", standalone_mode=False, windows_expand_args=False) or 0
    except click.UsageError as error:
        hint = f" See `{error.ctx.command_path} --help`." if error.ctx else ""
        _complain(f"{error.format_message()}{hint}")
    except GateError as error:
        click.echo(printable(str(error)))
        return TEST_FAILED
    except (HindbrainError, click.ClickException) as error:
        _complain(in_shell_words(str(error)))
        return NOT_SET_UP if isinstance(error, NotSetUpError) else FAILURE
    except (click.Abort, KeyboardInterrupt):
        _complain("Stopped. What was stored so far is kept.")
        return INTERRUPTED
    except OSError as error:
        _complain(describe_os_error(error))
    except Exception as error:
        log("cli", describe_bug(error))
        raise
    return FAILURE


def _complain(message: str) -> None:
    """On one line, whatever the names that it quotes hold."""
    click.echo("hindbrain: " + printable(message).replace("\n", "\\n"), err=True)
