"""A tour that drives the real server, as an agent would, on a palace that is thrown away."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hindbrain.base.errors import HindbrainError
from hindbrain.base.git import NoGitError, query_git
from hindbrain.base.settings import absolute, load_settings
from hindbrain.cli.conversations import format_conversations
from hindbrain.cli.hits import format_search
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.cli.why import format_why
from hindbrain.operations.mine import MineReply
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.resume_text import resume_text
from hindbrain.operations.session import Palace
from hindbrain.palace.index.stop_words import STOP_WORDS
from hindbrain.palace.records import Filter
from hindbrain.scripts.locations import PERSONAL_VARIABLE, PROJECT_VARIABLE

if TYPE_CHECKING:
    from mcp import Client

_HITS = 2
_WORDS = 5
_QUESTIONS = 3
_CONVERSATIONS = 5
# Of the invented history.
_PROJECT, _BRANCH, _FILE, _LINE = "tidewatch", "fix/night-sailing", "tidewatch/build.py", 7


@click.command("demo")
@click.argument("path", required=False)
def demo_command(path: str | None) -> None:
    """Try it on a throwaway palace.

    Starts the real server, mines PATH (default: a small invented history), and shows questions and their hits.
    It lists the conversations, resumes one, and traces an invented line of code to the talk that wrote it.
    Then it shows a repeated instruction and a helper that was written again, and saves, finds and runs a script.
    Your own palace and library are not touched.
    """
    import anyio

    from hindbrain.search.model import Model

    if path and not os.path.exists(absolute(path)):
        raise HindbrainError(f"{absolute(path)} does not exist. Name a file or a folder.")
    model = Model(load_settings().model)
    if model.needs_download():
        model.download(show_progress=True)
    with tempfile.TemporaryDirectory(prefix="hindbrain-demo-") as home:
        failure = anyio.run(_tour, home, model.name, path and absolute(path))
    if failure:
        raise failure
    click.echo("\nThe throwaway palace is gone. `hindbrain mine` takes in your own history.")


def _examples() -> Path:
    package = Path(__file__).resolve().parents[1]
    installed = package / "examples"
    return installed if installed.is_dir() else package.parents[1] / "examples"


def _invented_checkout(home: str) -> str | None:
    """None if git is not installed."""
    try:
        query_git(home, "init", "--template=", "--initial-branch", _BRANCH, _PROJECT)
    except NoGitError:
        return None
    checkout = os.path.join(home, _PROJECT)
    query_git(checkout, "fast-import", given=(_examples() / "history" / "repository.txt").read_bytes())
    query_git(checkout, "reset", "--hard")
    return checkout


async def _tour(home: str, model: str, path: str | None) -> Exception | None:
    """A failure is returned, because raising it here would wrap it in the client's exception groups."""
    from mcp import Client, StdioServerParameters

    palace = os.path.join(home, "palace.db")
    environment = {**os.environ, "HINDBRAIN_HOME": home, "HINDBRAIN_PALACE": palace, "HINDBRAIN_MODEL": model}
    environment |= {PERSONAL_VARIABLE: os.path.join(home, "library"), PROJECT_VARIABLE: home}
    checkout = None if path else _invented_checkout(home)
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "hindbrain"], env=environment, cwd=checkout or home
    )
    async with Client(server) as client:
        try:
            await _recall(client, palace, path)
            await _work(client, "" if path else _BRANCH)
            if not path:
                await _why(client, checkout)
            await _scripts(client)
        except (HindbrainError, OSError) as error:
            return error
    return None


async def _recall(client: "Client", palace: str, path: str | None) -> None:
    _step(f"Mining {path or 'a small invented history'}", "mempalace_mine")
    history = _examples() / "history"
    mined: MineReply = json.loads(await _call(client, "mempalace_mine", source=path or str(history / "transcripts")))
    click.echo(indented(printable(mined["output"])))
    for question in _questions_about(palace) if path else json.loads((history / "questions.json").read_bytes()):
        _step(question["question"], f"mempalace_search, {question['shows']}")
        reply = json.loads(await _call(client, "mempalace_search", query=question["question"], limit=_HITS))
        click.echo(indented(format_search(reply, question["question"])))


async def _work(client: "Client", branch: str) -> None:
    listed = json.loads(await _call(client, "mempalace_conversations", limit=_CONVERSATIONS))
    if not listed["conversations"]:
        return
    _step("What have we worked on?", "mempalace_conversations")
    click.echo(indented(format_conversations(listed)))
    _step(f"Where did {branch or 'we'} stop?", "mempalace_resume")
    click.echo(indented(printable(resume_text(json.loads(await _call(client, "mempalace_resume", branch=branch))))))


async def _why(client: "Client", checkout: str | None) -> None:
    _step(f"Why is line {_LINE} of {_FILE} as it is?", "mempalace_why")
    if checkout:
        click.echo(indented(format_why(json.loads(await _call(client, "mempalace_why", path=_FILE, line=_LINE)))))
    else:
        click.echo(indented("Skipped: this step needs git, which is not on PATH."))


async def _scripts(client: "Client") -> None:
    name = "longest_gap.py"
    code, test = ((_examples() / "scripts" / file).read_text(encoding="utf-8") for file in (name, f"test_{name}"))
    usage = "TIME… — the longest wait between departures in a timetable [pure]"
    saved = {"name": name, "code": code, "test": test, "area": "timetables", "usage": usage, "new_area": True}
    await _call(client, "mm_setup", mode="local")
    mentioned = re.findall(r"not saved: (\w+)", await _call(client, "mm_list"))
    steps: list[tuple[str, str, AnyReply]] = [
        ("What does the user keep having to say?", "mm_list", {"suggestion": "rules"}),
        *(("Notice a helper that was written again", "mm_list", {"suggestion": key}) for key in mentioned),
        ("Save a helper, with its test", "mm_save", saved),
        ("Find it by describing it", "mm_list", {"query": "how long passengers wait for the next departure"}),
        ("Run it", "mm_run", {"script": name, "args": ["07:10", "08:40", "13:05", "14:30"]}),
    ]
    for title, tool, arguments in steps:
        _step(title, tool)
        click.echo(indented(printable(await _call(client, tool, **arguments))))


def _questions_about(palace: str) -> list[dict[str, str]]:
    """A few queries made of words from the newest prompts, or from any drawers if there are no prompts."""
    with Palace(load_settings(palace)) as opened:
        drawers = opened.store.drawers
        newest = drawers.newest(Filter(kinds=("message",), speaker="user"), 300) or drawers.newest(Filter(), 300)
    queries = []
    for drawer in newest:
        found = re.findall(r"\b[^\W\d_]{4,20}\b", drawer.text[:300].lower())
        words = [word for word in dict.fromkeys(found) if word not in STOP_WORDS]
        if len(words) >= _WORDS - 2:
            queries.append(" ".join(words[:_WORDS]))
    spread = list(dict.fromkeys(queries[:: max(1, len(queries) // _QUESTIONS)]))[:_QUESTIONS]
    return [{"question": query, "shows": "by words taken from it"} for query in spread]


def _step(title: str, how: str) -> None:
    click.echo(f"\n{styled('▶ ' + title, bold=True)}  {dim(f'({how})')}")


async def _call(client: "Client", tool: str, **arguments: Any) -> str:
    result = await client.call_tool(tool, arguments)
    text: str = getattr(result.content[0], "text", "")
    if result.is_error:
        raise HindbrainError(json.loads(text)["error"] if text.startswith("{") else text)
    return text
