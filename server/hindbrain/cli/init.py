import shutil
import sys
from dataclasses import dataclass

import click

from hindbrain.base.errors import HindbrainError, describe_os_error
from hindbrain.base.settings import load_settings
from hindbrain.base.text import counted
from hindbrain.cli.findings import findings
from hindbrain.cli.hosts import source_option
from hindbrain.cli.mine import progress_bars
from hindbrain.cli.options import open_session
from hindbrain.cli.styles import indented, printable, styled
from hindbrain.cli.transfer import import_command
from hindbrain.cli.wings import offer_merges
from hindbrain.hosts.host import Host
from hindbrain.hosts.registry import hook_hosts, installable_hosts
from hindbrain.ingest.commits.git_log import Repository
from hindbrain.install.following import set_following
from hindbrain.install.hook_setup import install_hooks, installed_hooks
from hindbrain.install.host_setup import install_host
from hindbrain.install.runtime import planned_python
from hindbrain.operations.index import index_all
from hindbrain.operations.mine import checkouts_worked_in, mine
from hindbrain.transfer.mempalace.places import configured_palace

_CHECKOUTS_NAMED = 8


@dataclass
class _HostResult:
    installed: bool = False
    hooks: bool = False
    error: str = ""


@click.command("init")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing: set up, import and mine all that is found.")
@click.option("--hooks", is_flag=True, help="Also install hooks, which capture conversations as they happen.")
@click.option("--follow", is_flag=True, help="Also let running servers take in new history, as `follow on` does.")
@source_option
@click.pass_context
def init_command(context: click.Context, yes: bool, hooks: bool, follow: bool, source: str | None) -> int:
    """Set up this machine's agents, and mine their history and commits.

    It ends once the text can be searched by keyword, and leaves the model and the vectors to a server or to `mine`.
    Exits 2 if a step failed.
    """
    if not yes and not sys.stdin.isatty():
        raise HindbrainError("There is no terminal to ask on. Add --yes to set up every host found.")
    # A bad source is one error now, not one for each host after the questions.
    planned_python(source)
    found = [host for host in installable_hosts().values() if host.is_present()]
    if found:
        click.echo(f"Found {_titles(found)}.")
    else:
        click.echo("Found no host on this machine. `hindbrain install HOST` sets one up regardless.")
    chosen = [host for host in found if yes or click.confirm(f"Set up {host.title}?", default=True)]
    hookable = [host for host in chosen if host.name in hook_hosts()]
    if hookable and not hooks and not yes:
        hooks = click.confirm(
            f"Install hooks in {_titles(hookable)}, to save each turn and open each session with your rules?"
        )
    palace = configured_palace()
    imports = palace and (yes or click.confirm(printable(f"Import the MemPalace palace at {palace}?"), default=True))
    mines = yes or click.confirm("Mine this machine's agent history now?", default=True)
    if not (follow or yes or load_settings().follows):
        history = "new history" if mines else "history, old and new,"
        follow = click.confirm(f"From now on, take in every host's {history} whenever an agent uses the memory?")
    results = {host: _set_up(host, hooks and host in hookable, source) for host in chosen}
    import_failed = palace and imports and not _import(context, palace)
    if mines:
        _mine()
        _mine_commits(asks=not yes)
    if follow:
        context.invoke(follow_command, switch="on")
    offer_merges(asks=not yes)
    session = open_session()
    with progress_bars() as progress:
        index_all(session.palace, progress)  # An older release's palace needs its index built anew.
    click.echo("\nNext:\n" + indented("\n".join(_next_steps(results, mines)), 2))
    if found_lines := findings(session):
        click.echo("\n".join(["", *found_lines]))
    return 2 if import_failed or any(result.error for result in results.values()) else 0


@click.command("follow")
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
def follow_command(switch: str | None) -> None:
    """Let running servers take in new agent history, without hooks.

    Sets capture.follow in config.toml. With no argument, says whether it is on.
    """
    if switch:
        set_following(switch == "on")
    if load_settings().follows:
        click.echo("Following is on: a running server takes in every host's history. To stop: `hindbrain follow off`.")
    else:
        click.echo("Following is off: only `hindbrain mine` and hooks take in history.")


def _import(context: click.Context, palace: str) -> bool:
    """A damaged palace does not stop the other steps."""
    click.echo(printable(f"Importing the MemPalace palace at {palace}."))
    try:
        return not context.invoke(import_command, path=palace, no_embed=True)
    except HindbrainError as error:
        click.echo(styled(printable(str(error)), "red"), err=True)
        return False


def _mine(paths: tuple[str, ...] = (), mode: str = "") -> None:
    with progress_bars() as progress:
        reply = mine(open_session(writes=True), paths, mode, embed=False, brief=True, progress=progress)
    click.echo(printable(reply["output"]))


def _mine_commits(asks: bool) -> None:
    checkouts = checkouts_worked_in(open_session())
    if not checkouts:
        return
    if not shutil.which("git"):
        click.echo("No commits were mined, since git is not on PATH. Later: `hindbrain mine FOLDER --mode git`.")
        return
    click.echo(f"That history was made in {counted(len(checkouts), 'git checkout')} on this machine:")
    # Whoever is asked sees all that a yes would take in.
    named = checkouts if asks else checkouts[:_CHECKOUTS_NAMED]
    more = [f"and {len(checkouts) - len(named):,} more"] if named != checkouts else []
    click.echo(indented(printable("\n".join([*named, *more])), 2))
    if asks and not click.confirm("Mine the commits too?", default=True):
        return
    if readable := tuple(filter(_is_readable, checkouts)):
        _mine(readable, "git")


def _is_readable(checkout: str) -> bool:
    """A broken repository is named, and does not stop the others."""
    try:
        Repository(checkout).check()
    except HindbrainError as error:
        click.echo(styled(f"Skipped: {error}", "yellow"), err=True)
        return False
    return True


def _set_up(host: Host, hooks: bool, source: str | None) -> _HostResult:
    """A failure is part of the result, so that one host's broken config does not stop the others."""
    result, notes = _HostResult(), []
    try:
        changes = install_host(host.name, source)["changes"]
        result.installed = True
        notes += [f"Kept {c['path']}: {c['detail']}." for c in changes if c["action"] == "kept"]
        if hooks:
            notes += install_hooks(host.name, source=source)["notes"]
            result.hooks = True
    except HindbrainError as error:
        result.error = str(error)
    except OSError as error:
        result.error = describe_os_error(error)
    if result.installed:
        click.echo(f"{host.title} is set up{', with hooks' if result.hooks else ''}.")
    for note in notes:
        click.echo(indented(printable(note), 2))
    if result.error:
        what = f"{host.title}'s hooks" if result.installed else host.title
        click.echo(styled(f"Could not set up {what}: {result.error}", "red"), err=True)
    return result


def _next_steps(results: dict[Host, _HostResult], mined: bool) -> list[str]:
    steps, hooked = [], {hook.host for hook in installed_hooks()}
    for host, result in results.items():
        if not result.installed:
            steps.append(f"{host.title}: mend the failure above, then run `hindbrain install {host.name}`.")
        elif host.name in hook_hosts() and host.name not in hooked:
            steps.append(f"{host.title}: {host.next_step} For hooks: `hindbrain hooks install --host {host.name}`.")
        else:
            steps.append(f"{host.title}: {host.next_step}")
    if not mined:
        steps.append("`hindbrain mine` takes in this machine's agent history.")
    elif not load_settings().follows:
        steps.append("`hindbrain follow on` keeps the memory current, in hosts without hooks too.")
    steps.append("Ask your agent about past work, or use `hindbrain search WORDS`.")
    steps.append("`hindbrain conversations` lists what you worked on, and `hindbrain resume` shows where it stopped.")
    steps.append("`hindbrain ui` shows what is stored, in a browser, where you can correct or forget it.")
    return [*steps, "`hindbrain doctor` checks that everything works."]


def _titles(hosts: list[Host]) -> str:
    return ", ".join(host.title for host in hosts)
