"""The `mm_*` tools. They return prose."""

from collections.abc import Callable
from typing import Annotated, Any

from hindbrain.base import limits
from hindbrain.base.errors import HindbrainError, NotSetUpError
from hindbrain.mcp.tool import Call, tool
from hindbrain.operations import rules, scripts, suggestions
from hindbrain.scripts.locations import personal_path
from hindbrain.scripts.saves import Submission
from hindbrain.scripts.setup import set_up


def _once_set_up(work: Callable[[], str]) -> str:
    """Having no library yet is a question for the user, not a failure."""
    try:
        return work()
    except NotSetUpError:
        return (
            "The script library is not set up yet. Ask the user once where it should live, then call mm_setup with"
            f" the mode local (a new folder, by default {personal_path()}; git: true keeps its history), existing"
            " (path) or clone (remote). With git, also ask whether saves are to be pushed. If they decline, go on"
            " without it."
        )


@tool("reads", always_load=True)
def mm_list(
    call: Call,
    area: str = "",
    query: Annotated[str, "What the script should do"] = "",
    script: Annotated[str, "Show this one's source, test and record"] = "",
    suggestion: Annotated[str, "An unsaved helper's id, or `rules` for proposed rules"] = "",
    max_chars: Annotated[int, "Default: all"] = 0,
) -> str:
    """Find a saved, tested script. Check before you write any helper code. With no argument, lists the areas."""
    limits.check_range(max_chars, "max_chars", 0, limits.OFFSET)
    text = _listing(call, area, query, script, suggestion)
    cut = len(text) - max_chars if max_chars else 0
    return f"{text[:max_chars]}\n[… {cut:,} characters cut; raise max_chars …]" if cut > 0 else text


def _listing(call: Call, area: str, query: str, script: str, suggestion: str) -> str:
    if suggestion.strip().lower() == "rules":
        return rules.rules_for_agent(call.session)
    if suggestion.strip():
        return suggestions.suggestion_for_agent(call.session, suggestion)
    text = _once_set_up(lambda: scripts.list_scripts(call.session, [area] * bool(area.strip()), query, script))
    line = "" if script.strip() else suggestions.top_suggestions(call.session)
    return f"{text}\n\n{line}" if line else text


@tool("runs")
def mm_run(
    call: Call,
    script: str,
    args: list[str] | None = None,
    stdin: str = "",
    timeout: Annotated[float, "Seconds"] = scripts.DEFAULT_SECONDS,
    confirm: Annotated[bool, "The user agreed to this irreversible run"] = False,
    max_chars: Annotated[int, "Most output; its middle is cut"] = scripts.OUTPUT_CHARS,
) -> str:
    """Run a saved script in the project folder, with no shell. It runs as the user, with no sandbox: heed its tag.
    [write] changes things. [irreversible] needs --dry-run in args first, then the user's consent and confirm."""

    def run() -> str:
        arguments = (script, args or [], stdin, timeout, confirm, call.is_cancelled, max_chars)
        is_ok, output = scripts.run_for_agent(call.session, *arguments)
        if not is_ok:
            raise HindbrainError(output)
        return output

    return _once_set_up(run)


@tool("runs", arguments_of=Submission, hidden=("push",))
def mm_save(call: Call, **fields: Any) -> str:
    """Save a reusable helper, after giving the user their result; never code that is the deliverable. Take paths and
    values as arguments, and secrets from the environment; give irreversible scripts a --dry-run. The test must run
    $MM_SCRIPT on temporary data, touch nothing real, and check the result. Nothing is saved unless it passes, and
    also fails against an empty script."""
    new = Submission(**{name: value for name, value in fields.items() if value != []})  # An empty runner is none.
    return _once_set_up(lambda: scripts.save_script(call.session, new, call.is_cancelled))


@tool("runs", arguments_of=set_up, hidden=("folder",))
def mm_setup(call: Call, **choices: Any) -> str:
    """Set up a script library, only as the user chose: ask first. Run it again to change push. A project library
    also needs the user to run `hindbrain trust --project`; never run that for them."""
    return set_up(call.session.folder, **choices)
