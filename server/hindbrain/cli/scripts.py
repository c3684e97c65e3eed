"""The script library's commands, with Muscle Memory's flags and exit codes."""

import json
from contextlib import suppress
from typing import Any

import click

from hindbrain.base import limits
from hindbrain.base.charsets import decode
from hindbrain.base.errors import HindbrainError
from hindbrain.base.times import local_day
from hindbrain.cli.options import json_option, open_session, palace_command, show
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.ingest.files.contents import is_binary
from hindbrain.operations import rules, scripts, suggestions
from hindbrain.operations.notes import Filed
from hindbrain.scripts import gate, setup
from hindbrain.scripts.libraries import Libraries
from hindbrain.scripts.library import LibraryScope, is_argv
from hindbrain.scripts.saves import Submission

_SCOPE = click.Choice(["personal", "project"])
_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
_LINES_IN_A_LIST = 12
_LINE_CHARS = 160
_QUOTATIONS_IN_A_LIST = 3


class _Suggested(suggestions.Suggestions):
    rules: list[rules.Rule]


@palace_command("suggest")
@click.argument("key", metavar="[ID]", required=False)
@click.option("--wing", default="", help="List only this wing's. Default: this project's rules, and all helpers.")
@click.option("--keep", metavar="ID", help="Make this proposed rule a standing instruction of its wing.")
@click.option("--dismiss", metavar="ID", help="Never suggest this one, or a variant of it, again.")
def suggest_command(key: str | None, wing: str, keep: str | None, dismiss: str | None) -> None:
    """Find instructions that you keep giving, and helpers worth saving.

    With an ID, shows that one in full. Nothing is run, and only --keep saves anything.
    """
    if sum([key is not None, keep is not None, dismiss is not None, bool(wing)]) > 1:
        raise click.UsageError("Give only one of ID, --wing, --keep and --dismiss.")
    session = open_session()
    if keep is not None:
        show(rules.keep(session, keep), _kept)
    elif dismiss is not None:
        show({"dismissed": suggestions.dismiss(session, dismiss)}, lambda reply: f"Dismissed {reply['dismissed']}.")
    elif key is None:
        helpers = suggestions.suggest(session, wing)
        show(_Suggested(**helpers, rules=rules.proposed_rules(session, wing)), _listing)
    elif rule := rules.find_rule(session, key):
        show(rule, lambda reply: _rule_block(reply, reply["quotations"]))
    else:
        show(suggestions.get_suggestion(session, key), lambda reply: _block(reply, reply["code"].rstrip()))


def _argv(context: click.Context, parameter: click.Parameter, value: str | None) -> object:
    if value is None:
        return None
    with suppress(ValueError):
        if is_argv(argv := json.loads(value)):
            return argv
    raise click.BadParameter('it must be a JSON list like \'["deno", "run"]\'.')


def _source(context: click.Context, parameter: click.Parameter, path: str) -> str:
    with click.open_file(path, "rb") as file:
        text = decode(file.read(4 * limits.NOTE_BYTES + 4))
    if is_binary(text):
        raise click.BadParameter("it is not a text file.")
    return text


@click.command("list")
@click.argument("areas", nargs=-1, metavar="[AREA]...")
@click.option("--query", default="", help="Rank scripts by this description.")
@click.option("--script", default="", metavar="NAME", help="Show this script's source, test and record.")
@json_option
def list_command(areas: tuple[str, ...], query: str, script: str) -> None:
    """List script areas, or the scripts in some."""
    text = scripts.list_scripts(open_session(), areas, query, script)
    show({"output": text}, lambda reply: printable(reply["output"]))


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("script")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def run_command(script: str, args: tuple[str, ...]) -> int:
    """Run a saved script, and exit with its exit code."""
    return scripts.run_in_terminal(open_session(), script, args)


@click.command("save")
@click.argument("name")
@click.option("--code", required=True, type=_FILE, callback=_source, help="The script.")
@click.option("--test", required=True, type=_FILE, callback=_source, help="Its test; exit 0 passes.")
@click.option("--area", required=True, help="The index heading to list it under.")
@click.option("--usage", required=True, help="ARGS — purpose [pure|read|write|irreversible]")
@click.option("--scope", type=_SCOPE, default="personal", help="Default: personal.")
@click.option("--replace", is_flag=True, help="Overwrite the script of this name.")
@click.option("--push/--no-push", default=None, help="Override, this once, what was chosen at set-up.")
@click.option("--new-area", is_flag=True, help="Start AREA if there is none.")
@click.option("--test-name", default="", help="test_STEM.EXT, for a test in another language.")
@click.option("--runner", metavar="JSON", callback=_argv, help="The argv that runs the script.")
@click.option("--test-runner", metavar="JSON", callback=_argv, help="The argv that runs the test.")
def save_command(**fields: Any) -> None:
    """Save a script if its test passes. Exits 1 if it does not."""
    click.echo(printable(scripts.save_script(open_session(), Submission(**fields))))


@click.command("setup")
@click.option("--target", type=_SCOPE, default="personal", help="Default: personal.")
@click.option("--mode", type=click.Choice(setup.MODES), default="local", help="Default: local.")
@click.option("--path", default="", help="The personal library's folder, which is remembered.")
@click.option("--remote", default="", help="A git URL to clone from or push to.")
@click.option("--git", is_flag=True, help="Make the personal library a git repository.")
@click.option("--shared/--no-shared", default=None, help="Whether a project library is meant for git.")
@click.option("--push/--no-push", default=None, help="Whether each save is pushed.")
def setup_command(**choices: Any) -> None:
    """Create or adopt a script library."""
    click.echo(printable(setup.set_up(open_session().folder, **choices)))


@click.command("test")
@click.argument("name", default="")
def test_command(name: str) -> int:
    """Test one script, or all. Exits 1 if a test fails."""
    libraries = Libraries(open_session().folder)
    results = []
    for result in gate.run_tests(libraries, name):
        results.append(result.passed)
        mark = styled("pass", "green") if result.passed else styled("FAIL", "red")
        click.echo(f"{mark} {printable(result.name)} ({result.scope})")
        if not result.passed:
            click.echo(indented(printable(result.output), 5))
    click.echo(f"{sum(results)} passed, {results.count(False)} failed")
    if libraries.refusal and not name:
        if all(results):
            raise HindbrainError(libraries.refusal)  # Tests that never ran must not look like a pass.
        click.echo(libraries.refusal, err=True)
    return 0 if all(results) else 1


@click.command("trust")
@click.option("--project", is_flag=True, required=True, help="The current project's library.")
@click.option("--pin", is_flag=True, help="Trust only its present contents.")
@click.option("--revoke", is_flag=True, help="Take the trust back.")
def trust_command(project: bool, pin: bool, revoke: bool) -> None:
    """Let a project's scripts run, as you and with no sandbox."""
    if not project or (pin and revoke):
        raise HindbrainError("Write `trust --project`, with at most one of --pin and --revoke.")
    click.echo(printable(setup.set_trust(open_session().folder, revoke, pin)))


@click.command("remove")
@click.argument("name")
@click.option("--scope", type=_SCOPE, help="Default: the library whose script would run.")
def remove_command(name: str, scope: LibraryScope | None) -> None:
    """Delete a script with its test and index line."""
    click.echo(printable(scripts.remove_script(open_session(), name, scope)))


def _kept(note: Filed) -> str:
    return printable(
        f"Kept as the note {note['drawer_id']}. It now opens every brief in the wing {note['wing']},"
        " as `hindbrain wake-up` shows. `hindbrain forget` with that id takes it back.\n"
        "An agent is given that brief only if it has hooks, which `hindbrain hooks status` shows."
    )


def _listing(reply: _Suggested) -> str:
    parts = [_rule_block(rule, rule["quotations"][:_QUOTATIONS_IN_A_LIST]) for rule in reply["rules"]]
    if parts:
        parts.append("`hindbrain suggest --keep ID` makes one a rule, which opens every brief. --dismiss ID drops it.")
    if reply["suggestions"]:
        parts.append(_helper_listing(reply))
    return "\n\n".join(parts) or "Nothing to suggest: no new instruction, and no helper worth saving, was repeated."


def _rule_block(rule: rules.Rule, quotations: list[rules.Quotation]) -> str:
    facts = [styled(rule["id"], "cyan", bold=True), f"rule for {printable(rule['wing'])}"]
    quoted = [dim(f"{local_day(each['said_at'])} > {printable(each['text'])}") for each in quotations]
    heading = dim(" · ").join([*facts, f"{rule['conversations']} conversations"])
    return heading + "\n" + indented("\n".join([printable(rule["rule"]), *quoted]))


def _helper_listing(reply: suggestions.Suggestions) -> str:
    found = reply["suggestions"]
    rest = f"These are the top {len(found)} of {reply['total']}. " if reply["total"] > len(found) else ""
    advice = f"{rest}`hindbrain suggest ID` shows one in full. Ask your agent to save it, or use --dismiss ID."
    return "\n\n".join([*(_block(each, _opening(each["code"])) for each in found), advice])


def _opening(code: str) -> str:
    opening = "\n".join(line[:_LINE_CHARS] for line in code.rstrip().split("\n")[:_LINES_IN_A_LIST])
    return opening if opening == code.rstrip() else f"{opening}\n[…]"


def _block(found: suggestions.Suggestion, code: str) -> str:
    facts = [
        styled(found["id"], "cyan", bold=True),
        found["language"],
        f"{found['conversations']} conversations",
        f"{found['repeated_chars']:,} characters repeated",
        f"{'last worked' if found['outcome'] == 'ok' else 'last written'} {local_day(found['written_at'])}",
    ]
    varied = [f"{styled('varied:', 'yellow')} {printable(' | '.join(values))}" for values in found["varied"]]
    body = [printable(code), "", *varied, dim(f"drawers: {' '.join(found['drawer_ids'])}")]
    return dim(" · ").join(facts) + "\n" + indented("\n".join(body))
